/* The order in which a plan visits the elements of one block. */
#ifndef TALLY_JOBS_LOOP_H
#define TALLY_JOBS_LOOP_H

#include "layout/blocks.h"
#include "plan/plan.h"

/* Nested loops, innermost first. There is always at least one. */
typedef struct tally_loop {
  int32_t depth;
  /* The block's dimension whose stride each loop takes. If the loop runs over several merged
   * dimensions, this is the innermost of them. */
  int32_t dimension[TALLY_MAX_DIMS];
  int64_t extent[TALLY_MAX_DIMS];
} tally_loop;

/* One loop per dimension longer than 1, with the smallest strides of the plan's inputs innermost.
 */
void tally_loop_order(const tally_plan *plan, const tally_box *box, tally_loop *loop);

/* Joins loops that are contiguous in every input. Elements are still visited in the same order. */
void tally_loop_merge(const tally_plan *plan, const tally_box *box, const tally_loop *ordered,
                      tally_loop *merged);

#endif
