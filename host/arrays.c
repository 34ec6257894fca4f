/* Places the arrays of tally_allocate where reductions read them fastest. */
#include "host/arrays.h"

#include "base/error.h"
#include "host/machine/pages.h"
#include "host/team/team.h"
#include "host/team/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Large arrays from malloc all start at the same offset in a page, so element i of each falls in
 * the same set of L1, and ten columns overflow its eight ways. Each array here starts nine lines
 * further on; nine is odd, so 64 arrays take 64 different sets. */
enum { STAGGER_BYTES = 9 * TALLY_LINE_BYTES };

/* A smaller array is not worth a parallel region, or the padding. */
enum { LARGE_BYTES = 16 * TALLY_PAGE_BYTES };

typedef struct array {
  char *start;
  int64_t bytes;
  int32_t nthreads;
} array;

/* Linux puts a page on the NUMA node of the thread that touches it first. So each thread touches
 * the share of the array that a reduction will give it. */
static void touch(void *data, int32_t thread) {
  const array *a = data;
  const tally_share mine = tally_share_of(a->bytes, thread, a->nthreads);
  for (int64_t at = mine.first; at < mine.end; at += TALLY_PAGE_BYTES) a->start[at] = 0;
}

tally_status tally_host_allocate(tally_backend *self, int64_t bytes, void **memory,
                                 tally_error *error) {
  tally_host *host = (tally_host *)self;
  const bool large = bytes >= LARGE_BYTES;
  /* With fewer huge pages than this, they would put one thread's share on another's node. */
  const bool huge = bytes / TALLY_HUGE_PAGE_BYTES >= 2 * (int64_t)self->threads;
  const int64_t alignment = huge    ? TALLY_HUGE_PAGE_BYTES
                            : large ? TALLY_PAGE_BYTES
                                    : TALLY_LINE_BYTES;
  /* The line before the array holds the address to free. */
  const size_t offset =
      TALLY_LINE_BYTES + (large ? host->allocations++ * STAGGER_BYTES % TALLY_PAGE_BYTES : 0);
  char *base = tally_allocate_pages(offset + bytes, alignment);
  if (!base)
    return TALLY_FAIL(error, TALLY_ERROR_MEMORY, "out of memory for an array of %" PRId64 " bytes",
                      bytes);
  array made = {base + offset, bytes, tally_host_threads(host)};
  memcpy(made.start - sizeof base, (const void *)&base, sizeof base);
  if (large) tally_team_run_placed(&(tally_team){host, made.nthreads}, touch, &made);
  *memory = made.start;
  return TALLY_OK;
}

void tally_host_release(tally_backend *self, void *memory) {
  (void)self;
  void *base = NULL;
  memcpy((void *)&base, (char *)memory - sizeof base, sizeof base);
  free(base);
}
