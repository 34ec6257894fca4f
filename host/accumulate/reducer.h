/* A reducer adds a range of the blocks' elements to one state. It is a sweep whose program ends in
 * the plan's accumulators. A whole reduction uses it for each unit, and a table for each cell that
 * has many elements together. */
#ifndef TALLY_HOST_ACCUMULATE_REDUCER_H
#define TALLY_HOST_ACCUMULATE_REDUCER_H

#include "host/evaluate/sweep.h"
#include "host/kernels/whole/kernels.h"

typedef struct tally_reducer {
  tally_sweep sweep;
  tally_lane_sink *sinks; /* per accumulator */
  bool narrow;            /* blocks that suit it take the path of narrow.h */
} tally_reducer;

/* Also binds the plan. The sweep must then be begun for each call. */
void tally_reducer_open(tally_reducer *reducer, tally_suballocator *memory, tally_evaluation what);

/* Adds the elements from `start` up to `end` to `state`, unless a callback fails. */
void tally_reducer_add(tally_reducer *reducer, tally_boundary start, tally_boundary end,
                       tally_word *state);

/* Whether no further element can change the outputs. Other threads may be sharing their decisions
 * in `state`. */
static inline bool tally_is_decided(const tally_plan *plan, const tally_word *state) {
  for (int32_t w = 0; plan->may_stop_early && w < plan->state_words; w++)
    if (!__atomic_load_n(&state[w].integer, __ATOMIC_RELAXED)) return false;
  return plan->may_stop_early;
}

/* Merges a state into one that threads share, for a plan that may stop early. Each count ends as 0
 * or 1, wherever the threads stop. */
static inline void tally_share_decisions(const tally_plan *plan, tally_word *shared,
                                         const tally_word *state) {
  for (int32_t w = 0; w < plan->state_words; w++)
    if (state[w].integer) __atomic_store_n(&shared[w].integer, 1, __ATOMIC_RELAXED);
}

#endif
