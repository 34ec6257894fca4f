/* Finds whether a plan is still right if a coarse element is added to several cells of a table,
 * with share() as its part in each (api/meshes/levels.c). */
#include "planner/assemble.h"

/* Whether an element that is added twice changes no output. */
static bool ignores_repeats(const tally_accumulator *accumulator) {
  return accumulator->only_tested || accumulator->form.primitive == TALLY_RANGE ||
         tally_form_needs_position(&accumulator->form);
}

/* Its value is a term or a weight. The extras of an exact sum are further factors of that. */
static bool has_share(const tally_accumulator *accumulator, const bool *shared) {
  const tally_form *form = &accumulator->form;
  const int32_t end = TALLY_EXTRAS + (form->primitive == TALLY_EXACT ? form->nextras : 0);
  for (int32_t i = TALLY_VALUE; i < end; i++)
    if (accumulator->operands[i] != TALLY_NONE && shared[accumulator->operands[i]]) return true;
  return false;
}

/* The checks of integer overflow and of subscripts take share() as 1. So no lookup may depend on
 * it, and no integer but the sign of a weight, which exact moments count. */
static bool may_be_shared(const tally_plan *plan, const tally_node *node) {
  if (node->real) return node->op != TALLY_OP_LOOKUP;
  if (node->op == TALLY_OP_COPY) node = &plan->nodes[node->arg[0]];
  for (int i = 0; node->op == TALLY_OP_LT && i < 2; i++) {
    const tally_node *operand = &plan->nodes[node->arg[i]];
    if (operand->op == TALLY_OP_CONSTANT && operand->source == 0) return true;
  }
  return false;
}

void tally_assemble_shares(tally_compiler *compiler, tally_plan *plan) {
  bool *shared = TALLY_SCRATCH(compiler, bool, plan->first[TALLY_PER_RESULT]);
  plan->weighs_by_share = true;
  for (int32_t n = plan->first[TALLY_PER_BLOCK]; n < plan->first[TALLY_PER_RESULT]; n++) {
    const tally_node *node = &plan->nodes[n];
    shared[n] = node->op == TALLY_OP_SHARE;
    for (int i = 0; i < 3 && node->arg[i] != TALLY_NONE; i++) shared[n] |= shared[node->arg[i]];
    if (shared[n] && !may_be_shared(plan, node)) plan->weighs_by_share = false;
  }
  for (int32_t a = 0; a < plan->naccumulators; a++)
    plan->weighs_by_share &=
        ignores_repeats(&plan->accumulators[a]) || has_share(&plan->accumulators[a], shared);
}
