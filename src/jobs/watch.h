/* Lets kernels report whether every integer that they added was small enough that no sum
 * can have overflowed. api/totals.h says when this is used. */
#ifndef TALLY_JOBS_WATCH_H
#define TALLY_JOBS_WATCH_H

#include <stdbool.h>
#include <stdint.h>

/* The bits above the highest limit. A total within that limit cannot wrap back into it in one
 * addition. */
enum { TALLY_WATCH_SPARE_BITS = 2 };

typedef struct tally_watch {
  /* A power of two, or 0 if nothing is watched. Terms may run from -limit to limit - 1, or a sum of
   * n terms over n times that range. */
  int64_t limit;
  bool exceeded; /* a term was outside that, or was added by code that does not watch */
} tally_watch;

/* Reports some terms. `bits` is the OR of term + limit over them, which is below 2 * limit only if
 * all were in range. Any thread may call this. */
static inline void tally_watch_note(tally_watch *watch, uint64_t bits) {
  if (watch->limit && bits >= 2 * (uint64_t)watch->limit)
    __atomic_store_n(&watch->exceeded, true, __ATOMIC_RELAXED);
}

#endif
