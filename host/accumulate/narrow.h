/* The path into one state for a plan that only takes extremes of narrow columns: their minima,
 * maxima and positions, or `any` and `all` of integers. A narrow column has elements of fewer than
 * 8 bytes. They are compared where they lie, and only what is kept is widened. */
#ifndef TALLY_HOST_ACCUMULATE_NARROW_H
#define TALLY_HOST_ACCUMULATE_NARROW_H

#include "host/kernels/whole/kernels.h"
#include "host/team/units.h"

/* Whether the plan is such a one. None of its accumulators minds taking an element twice. */
bool tally_plan_is_narrow(const tally_plan *plan);

/* A block whose columns are packed alike. */
typedef struct tally_narrow_block {
  const tally_plan *plan;
  const tally_whole_kernels *kernels;
  tally_block_info info;
  bool in_index_order; /* the last dimension is fastest in memory, and so on */
} tally_narrow_block;

/* Sets `in_index_order`, given the rest. Returns false if the block does not suit this path. */
bool tally_narrow_open(tally_narrow_block *block);

/* Adds some of the block's elements, numbered among those of all blocks, to one accumulator of
 * `state`. A position needs indices and the values of `at` too, so it is not added. Instead the few
 * elements that hold it are returned, for the caller to add in the usual way. */
tally_share tally_narrow_add(const tally_narrow_block *block, const tally_accumulator *accumulator,
                             tally_share elements, tally_word *state);

#endif
