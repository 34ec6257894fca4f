/* Lets the CPU's kernels vouch that the integers which a job adds are too small for any sum to
 * overflow; see api/totals.h. */
#ifndef TALLY_JOBS_WATCH_H
#define TALLY_JOBS_WATCH_H

#include <stdbool.h>
#include <stdint.h>

typedef struct tally_watch {
  /* A power of two, or 0 if nothing is watched. Terms may run from -limit to limit - 1. */
  int64_t limit;
  bool exceeded; /* a term was outside that, or was added by code that does not watch */
} tally_watch;

/* `bits` is the OR of some terms, each plus the limit. Any thread may call it. */
static inline void tally_watch_note(tally_watch *watch, uint64_t bits) {
  if (watch->limit && bits >= 2 * (uint64_t)watch->limit)
    __atomic_store_n(&watch->exceeded, true, __ATOMIC_RELAXED);
}

#endif
