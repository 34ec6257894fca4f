/* Clears, copies and merges a cell's state, for any primitives. States stay in memory, so that one
 * kernel serves a plan of any size and the registers are left to loading and evaluating. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_STATE_H
#define TALLY_OFFLOAD_KERNELS_TABLES_STATE_H

#include "offload/interface/tables.h"
#include "offload/kernels/tile/slots.h"

TALLY_INLINE const tally_pair *pairs_of(const tally_cell_plan *plan,
                                        const tally_cell_accumulator *accumulator) {
  return (const tally_pair *)(plan->lists + accumulator->pairs);
}

TALLY_INLINE void clear_state(const tally_cell_plan *plan, tally_word *state) {
  TALLY_ROLLED
  for (int32_t f = 0; f < plan->naccumulators; f++) {
    const tally_cell_accumulator *accumulator = &plan->accumulators[f];
    const tally_word identity = tally_form_identity(&accumulator->form);
    const int32_t end = accumulator->offset + tally_form_words(&accumulator->form);
    TALLY_ROLLED
    for (int32_t w = accumulator->offset; w < end; w++) state[w] = identity;
  }
}

TALLY_INLINE void copy_state(const tally_cell_plan *plan, tally_word *to, const tally_word *from) {
  const int32_t words = plan->words;
  TALLY_ROLLED
  for (int32_t w = 0; w < words; w++) to[w] = from[w];
}

TALLY_INLINE void merge_state(const tally_cell_plan *plan, tally_word *into,
                              const tally_word *from) {
  TALLY_ROLLED
  for (int32_t f = 0; f < plan->naccumulators; f++) {
    const tally_cell_accumulator accumulator = plan->accumulators[f];
    tally_form_merge(&accumulator.form, pairs_of(plan, &accumulator), into + accumulator.offset,
                     from + accumulator.offset);
  }
}

/* Several copies of the states of some items. */
typedef struct state_copies {
  tally_word *states;
  int64_t item_pitch, copy_pitch; /* words */
  int32_t items, copies;
} state_copies;

/* Merges each item's copies into its first, in a fixed tree. The whole team calls it, after a
 * barrier, and all may read the results on return. */
TALLY_INLINE void fold_copies(const tally_cell_plan *plan, state_copies all) {
  TALLY_ROLLED
  for (uint32_t left = all.copies; left > 1;) {
    const uint32_t merges = left / 2;
    left -= merges;
    TALLY_ROLLED
    for (uint32_t m = omp_get_thread_num(); m < merges * all.items; m += omp_get_num_threads()) {
      const uint32_t copy = m / all.items;
      tally_word *into =
          all.states + (m - copy * all.items) * all.item_pitch + copy * all.copy_pitch;
      merge_state(plan, into, into + left * all.copy_pitch);
    }
#pragma omp barrier
  }
}

#endif
