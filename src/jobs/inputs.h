/* A plan's inputs in one block: where they lie, and the nest that suits them. */
#ifndef TALLY_JOBS_INPUTS_H
#define TALLY_JOBS_INPUTS_H

#include "layout/blocks.h"
#include "layout/nest.h"
#include "plan/plan.h"

/* The view of an input's column, moved by its offset. A computed column's strides are 0. */
TALLY_INLINE tally_view tally_shifted_view(const tally_input *input, const tally_block_info *block,
                                           int ndims) {
  tally_view view = tally_block_view(block, ndims, input->column);
  if (!input->shifted || !view.data) return view;
  int64_t bytes = 0;
  for (int d = 0; d < ndims; d++) bytes += input->offset[d] * view.strides[d];
  view.data = (const char *)view.data + bytes;
  return view;
}

/* Where an input lies in a block. Its `data` is the input's value for the block's first element, or
 * for a computed column what the callback is passed. */
static inline tally_view tally_input_view(const tally_plan *plan, const tally_block_info *block,
                                          int32_t input) {
  return tally_shifted_view(&plan->inputs[input], block, plan->ndims);
}

/* Whether an input is a computed column. */
bool tally_inputs_computed(const tally_plan *plan);

/* Whether evaluating the plan needs each element's indices, so that its loops cannot be merged. */
bool tally_inputs_indexed(const tally_plan *plan);

/* Whether any accumulator of the plan needs the positions of its elements. */
bool tally_needs_positions(const tally_plan *plan);

/* One loop for each dimension longer than 1, with the inputs' shortest strides innermost. */
void tally_inputs_nest(const tally_plan *plan, const tally_block_info *block, tally_nest *nest);

/* tally_nest_gaps, of all inputs together. */
uint32_t tally_inputs_gaps(const tally_plan *plan, const tally_block_info *block,
                           const tally_nest *nest);

/* The words of one block's array, in its record. */
static inline const int64_t *tally_block_array(const tally_plan *plan,
                                               const tally_plan_array *array,
                                               const tally_blocks *blocks, int64_t block) {
  return tally_blocks_info(blocks, block).params + plan->nodes[array->node].source;
}

#endif
