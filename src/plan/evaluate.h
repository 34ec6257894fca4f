/* Evaluates the nodes that are not per element, into an array with one word per node. */
#ifndef TALLY_PLAN_EVALUATE_H
#define TALLY_PLAN_EVALUATE_H

#include "layout/blocks.h"
#include "plan/plan.h"

/* The nodes of the plan's bindings must already hold the parameters' values. */
void tally_evaluate_call(const tally_plan *plan, tally_word *values);

/* These two need the per-call values. */
void tally_evaluate_block(const tally_plan *plan, const tally_box *box, tally_word *values);
void tally_evaluate_result(const tally_plan *plan, const tally_word *state, tally_word *values);

/* One per-result node, whose operands are set. */
void tally_evaluate_node(const tally_plan *plan, int32_t n, const tally_word *state,
                         tally_word *values);

#endif
