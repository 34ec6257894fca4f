/* The plain path: adds elements to states one at a time, with tally_form_add. Whole, axis and keyed
 * reductions all take it for a primitive that they have no tuned kernel for. */
#ifndef TALLY_HOST_ACCUMULATE_PLAIN_H
#define TALLY_HOST_ACCUMULATE_PLAIN_H

#include "host/evaluate/evaluator.h"

/* Rows of elements for one accumulator, and the states that they go to. */
typedef struct tally_elements {
  const tally_accumulator *accumulator;
  int64_t count;           /* in each row */
  int64_t rows, row_pitch; /* element i of row r is word r * row_pitch + i of each operand */

  const tally_word *mask;   /* NULL selects them all */
  const tally_word *values; /* NULL if the accumulator has no value */
  bool magnitudes;          /* are to be added, and not the values themselves */
  const tally_word *const *extras;
  /* For a primitive that needs them: columns like an evaluator's `positions`, `position_pitch`
   * words apart. Or else, if the rows are those of one block, that block. */
  const tally_word *positions;
  int32_t position_pitch;
  const tally_indexed_block *indexed;

  /* Element i of each row goes to the state at states + cells[i] * pitch. Without `cells` its cell
   * is i, so with a pitch of 0 all go to one state. */
  tally_word *states;
  const tally_word *cells;
  int64_t pitch;
} tally_elements;

/* The operands of an accumulator in the evaluator's tile. The caller sets the shape, the states and
 * any positions. */
tally_elements tally_tile_elements(const tally_evaluator *evaluator,
                                   const tally_accumulator *accumulator,
                                   const tally_operand_slots *slots);

/* For elements with `cells`: prefetches the state of a later one than `i`, and at the start those
 * before that too. */
TALLY_INLINE void tally_prefetch_state(const tally_elements *e, int64_t i) {
  enum { STATES_AHEAD = 64 };
  for (int64_t j = 0; __builtin_expect(i == 0, 0) && j < tally_min(STATES_AHEAD, e->count); j++)
    __builtin_prefetch(e->states + e->cells[j].integer * e->pitch, 1);
  if (i + STATES_AHEAD < e->count)
    __builtin_prefetch(e->states + e->cells[i + STATES_AHEAD].integer * e->pitch, 1);
}

void tally_add_plainly(const tally_elements *elements);

/* Does the same for one row with `cells` and no mask, extras or positions. It is for a caller that
 * can give the accumulator's form as a constant. */
TALLY_INLINE void tally_add_to_cells(tally_elements e, tally_form form) {
  for (int64_t i = 0; i < e.count; i++) {
    tally_prefetch_state(&e, i);
    tally_form_add(&form, NULL, e.states + e.cells[i].integer * e.pitch, e.values[i],
                   (tally_element){0});
  }
}

/* Does the same for an exact sum without a mask, partly in SIMD. */
void tally_add_exactly(const tally_kernels *kernels, const tally_elements *elements);

#endif
