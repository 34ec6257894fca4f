/* Divides one buffer into several arrays, so that a call needs only one allocation. The caller runs
 * its layout code twice: with a NULL `base` to learn the total size from `used`, and then with the
 * buffer to get the pointers. */
#ifndef TALLY_BASE_SUBALLOCATOR_H
#define TALLY_BASE_SUBALLOCATOR_H

#include <stddef.h>
#include <stdint.h>

typedef struct tally_suballocator {
  char *base;
  int64_t used;
} tally_suballocator;

/* Returns the next array, of `count` items. Each array takes whole cache lines. */
static inline void *tally_suballocate(tally_suballocator *from, int64_t count, size_t size) {
  enum { LINE_BYTES = 64 };
  void *part = from->base ? from->base + from->used : NULL;
  from->used += (count * (int64_t)size + LINE_BYTES - 1) & -LINE_BYTES;
  return part;
}

#endif
