/* Evaluates the nodes that are not per element, into an array with one word per node. */
#ifndef TALLY_PLAN_EVALUATE_H
#define TALLY_PLAN_EVALUATE_H

#include "layout/blocks.h"
#include "plan/plan.h"

/* The value of a node that is an operation. That of node n is `values[n * pitch]`. */
TALLY_INLINE tally_word tally_node_apply(const tally_node *node, const tally_word *values,
                                         int64_t pitch) {
  tally_word arg[3] = {0};
  for (int i = 0; i < 3; i++)
    if (node->arg[i] != TALLY_NONE) arg[i] = values[node->arg[i] * pitch];
  return tally_op_apply(node->op, arg[0], arg[1], arg[2]);
}

/* The value of a block parameter, or of lo(), hi() or share(). */
TALLY_INLINE tally_word tally_block_value(const tally_node *node, const tally_block_info *block) {
  if (node->op == TALLY_OP_BLOCK_PARAM) return tally_word_integer(block->params[node->source]);
  if (node->op == TALLY_OP_SHARE) return tally_word_real(block->share);
  const int64_t lo = block->origin[node->source];
  return tally_word_integer(node->op == TALLY_OP_LO ? lo : lo + (block->extent[node->source] - 1));
}

/* Computes the per-call nodes. Those of the parameters must already hold their values. */
void tally_evaluate_call(const tally_plan *plan, tally_word *values);

/* Sets them from a word for each binding, and computes the rest. */
void tally_bind_words(const tally_plan *plan, const tally_word *params, tally_word *values);

/* Compute the nodes of one block, or the outputs of one state. The per-call nodes must be set. */
void tally_evaluate_block(const tally_plan *plan, const tally_block_info *block,
                          tally_word *values);
void tally_evaluate_result(const tally_plan *plan, const tally_word *state, tally_word *values);

/* Computes one per-result node, whose operands must be set. */
void tally_evaluate_node(const tally_plan *plan, int32_t n, const tally_word *state,
                         tally_word *values);

/* These find the per-result nodes that some others need. `list` has an entry for each node of the
 * plan. The caller clears it and marks the nodes that it wants, or gives them as `roots`, where
 * TALLY_NONE is passed over. It then receives the nodes in order, and their number is returned. */
void tally_clear_marks(const tally_plan *plan, int32_t *list);
int32_t tally_list_marked(const tally_plan *plan, int32_t *list);
int32_t tally_list_needed(const tally_plan *plan, const int32_t *roots, int32_t nroots,
                          int32_t *list);

#endif
