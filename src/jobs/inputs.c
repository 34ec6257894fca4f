/* Applies the nest to the inputs of a plan. */
#include "jobs/inputs.h"

bool tally_inputs_computed(const tally_plan *plan) {
  for (int32_t i = 0; i < plan->ninputs; i++)
    if (plan->inputs[i].declared.fill) return true;
  return false;
}

bool tally_inputs_indexed(const tally_plan *plan) {
  for (int32_t n = plan->first[TALLY_PER_ELEMENT]; n < plan->first[TALLY_PER_RESULT]; n++)
    if (plan->nodes[n].op == TALLY_OP_INDEX) return true;
  return tally_inputs_computed(plan);
}

bool tally_needs_positions(const tally_plan *plan) {
  for (int32_t a = 0; a < plan->naccumulators; a++)
    if (tally_form_needs_position(&plan->accumulators[a].form)) return true;
  return false;
}

/* The bytes that one step along a dimension moves through, over all inputs. It saturates. */
static uint64_t distance_along(const tally_plan *plan, const tally_block_info *block,
                               int dimension) {
  uint64_t total = 0;
  for (int32_t i = 0; i < plan->ninputs; i++) {
    const int64_t stride = tally_input_view(plan, block, i).strides[dimension];
    if (__builtin_add_overflow(total, tally_stride_distance(stride), &total)) return UINT64_MAX;
  }
  return total;
}

void tally_inputs_nest(const tally_plan *plan, const tally_block_info *block, tally_nest *nest) {
  uint64_t distances[TALLY_MAX_DIMS] = {0};
  for (int d = 0; d < plan->ndims; d++) /* a lone loop has nothing to be compared with */
    if (block->extent[d] > 1 && block->extent[d] < block->count)
      distances[d] = distance_along(plan, block, d);
  tally_nest_order(nest, plan->ndims, block->extent, distances, 0);
}

uint32_t tally_inputs_gaps(const tally_plan *plan, const tally_block_info *block,
                           const tally_nest *nest) {
  const uint32_t everywhere = (1U << nest->depth) - 2;
  uint32_t gaps = 0;
  for (int32_t i = 0; i < plan->ninputs && gaps != everywhere; i++)
    gaps |= tally_nest_gaps(nest, tally_input_view(plan, block, i).strides);
  return gaps;
}
