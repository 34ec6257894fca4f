/* Compares the strides of a stencil's columns, in every block. */
#include "offload/calls/whole/stencils.h"

#include "ops/columns.h"

#include <string.h>

static bool is_stencil(const tally_job *job) {
  const tally_plan *plan = job->plan;
  if (plan->exact || job->blocks->memory == TALLY_HOST || plan->ninputs > TALLY_MOST_STENCIL_INPUTS)
    return false;
  for (const tally_input *input = plan->inputs; input < plan->inputs + plan->ninputs; input++)
    if (input->shifted && tally_type_is_real(input->declared.type)) return true;
  return false;
}

/* Whether each element is aligned, and lies within 4 GiB after its block's first. */
static bool is_within_reach(const tally_blocks *blocks, const tally_input *input) {
  const int ndims = blocks->schema.ndims;
  uint64_t bits = 0;
  for (int64_t b = 0; b < blocks->count; b++) {
    const tally_block_info block = tally_blocks_info(blocks, b);
    const tally_view view = tally_block_view(&block, ndims, input->column);
    int64_t last = 0;
    bits |= (uintptr_t)view.data;
    for (int d = 0; d < ndims; d++) {
      if (view.strides[d] < 0) return false;
      bits |= (uint64_t)view.strides[d];
      last += view.strides[d] * (block.extent[d] - 1);
    }
    if (last > UINT32_MAX) return false;
  }
  return bits % (uint64_t)tally_type_size(input->declared.type) == 0;
}

static bool have_same_strides(const tally_blocks *blocks, const tally_input *a,
                              const tally_input *b) {
  const int ndims = blocks->schema.ndims;
  for (int64_t n = 0; n < blocks->count; n++) {
    const tally_block_info block = tally_blocks_info(blocks, n);
    if (memcmp(tally_block_strides(&block, ndims, a->column),
               tally_block_strides(&block, ndims, b->column), ndims * sizeof(int64_t)) != 0)
      return false;
  }
  return true;
}

/* The entry of `strides_of` for an input, given those before it. */
static int32_t strides_of_input(const tally_job *job, int32_t number, const int32_t *strides_of) {
  const tally_input *inputs = job->plan->inputs, *input = &inputs[number];
  for (int32_t i = 0; i < number; i++)
    if (inputs[i].column == input->column) return strides_of[i];
  if (!tally_type_is_real(input->declared.type) || !is_within_reach(job->blocks, input))
    return TALLY_NONE;
  for (int32_t i = 0; i < number; i++)
    if (strides_of[i] == i && have_same_strides(job->blocks, &inputs[i], input)) return i;
  return number;
}

void tally_find_stencil(const tally_job *job, tally_stencil *stencil) {
  stencil->hash = 0;
  if (!is_stencil(job)) return;
  tally_hash hash = {0};
  for (int32_t i = 0; i < job->plan->ninputs; i++) {
    stencil->strides_of[i] = strides_of_input(job, i, stencil->strides_of);
    tally_hash_add(&hash, stencil->strides_of[i]);
  }
  stencil->hash = (int64_t)(hash.a | 1);
}
