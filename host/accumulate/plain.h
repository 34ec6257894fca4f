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

void tally_add_plainly(const tally_elements *elements);

/* Does the same for an exact sum without a mask, partly in SIMD. */
void tally_add_exactly(const tally_kernels *kernels, const tally_elements *elements);

#endif
