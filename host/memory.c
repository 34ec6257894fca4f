/* Arrays laid out for reductions. */
#include "base/error.h"
#include "host/division.h"
#include "host/host.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { LINE_BYTES = 64, PAGE_BYTES = 4096, HUGE_PAGE_BYTES = 2 << 20 };

/* Large arrays from malloc all start at the same offset in a page, so element i of each falls in
 * the same set of L1, and ten columns overflow its eight ways. Each array here starts nine lines
 * further on; nine is odd, so 64 arrays take 64 different sets. */
enum { STAGGER_BYTES = 9 * LINE_BYTES };

/* A smaller array is not worth a parallel region, or the padding. */
enum { LARGE_BYTES = 16 * PAGE_BYTES };

typedef struct array {
  char *start;
  int64_t bytes;
  int32_t nparts;
} array;

/* The same consecutive shares as a reduction over the array gives its threads. */
static void touch(void *data, int32_t part) {
  const array *a = data;
  const int64_t end = tally_share(a->bytes, part + 1, a->nparts);
  for (int64_t at = tally_share(a->bytes, part, a->nparts); at < end; at += PAGE_BYTES)
    a->start[at] = 0;
}

tally_status tally_host_allocate(tally_backend *self, int64_t bytes, void **memory,
                                 tally_error *error) {
  tally_host *host = (tally_host *)self;
  const bool large = bytes >= LARGE_BYTES;
  /* With fewer huge pages than this, they would put one thread's share on another's node. */
  const bool huge = bytes / HUGE_PAGE_BYTES >= 2 * (int64_t)self->threads;
  size_t alignment = large ? PAGE_BYTES : LINE_BYTES;
  if (huge) alignment = HUGE_PAGE_BYTES;
  /* The line before the array holds the address to free. */
  const size_t offset = LINE_BYTES + (large ? host->allocations++ * STAGGER_BYTES % PAGE_BYTES : 0);
  const size_t total = (offset + bytes + alignment - 1) & -alignment;
  char *base = total <= PTRDIFF_MAX / 2 ? aligned_alloc(alignment, total) : NULL;
  if (!base)
    return TALLY_FAIL(error, TALLY_ERROR_MEMORY, "out of memory for an array of %" PRId64 " bytes",
                      bytes);
#ifdef MADV_HUGEPAGE
  if (huge) madvise(base, total, MADV_HUGEPAGE);
#endif
  array made = {base + offset, bytes, tally_host_threads(host)};
  memcpy(made.start - sizeof base, (const void *)&base, sizeof base);
  if (large) tally_host_spread(host, made.nparts, touch, &made);
  *memory = made.start;
  return TALLY_OK;
}

void tally_host_release(tally_backend *self, void *memory) {
  (void)self;
  void *base = NULL;
  memcpy((void *)&base, (char *)memory - sizeof base, sizeof base);
  free(base);
}
