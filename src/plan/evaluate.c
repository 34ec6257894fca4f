/* Computes a plan's per-call, per-block and per-result nodes on the host, one value at a time. */
#include "plan/evaluate.h"

#include "plan/exact.h"

#include <string.h>

static tally_word read_accumulator(const tally_plan *plan, const tally_node *node,
                                   const tally_word *whole_state) {
  const tally_reading *reading = &plan->readings[node->source];
  const tally_accumulator *accumulator = &plan->accumulators[reading->accumulator];
  const tally_form *form = &accumulator->form;
  if (tally_is_exact_sum(form))
    return tally_word_real(tally_exact_read(plan, reading, whole_state));
  if (reading->kind == TALLY_READ_POSITION) return tally_word_integer(accumulator->offset);
  return tally_form_read(form, accumulator->pairs, reading, node->real,
                         whole_state + accumulator->offset);
}

static __attribute__((noinline)) tally_word apply(const tally_node *node,
                                                  const tally_word *values) {
  return tally_node_apply(node, values, 1);
}

void tally_evaluate_call(const tally_plan *plan, tally_word *values) {
  for (int32_t n = 0; n < plan->first[TALLY_PER_BLOCK]; n++) {
    const tally_node *node = &plan->nodes[n];
    if (node->op == TALLY_OP_CONSTANT)
      values[n].integer = node->source;
    else if (node->op != TALLY_OP_PARAM)
      values[n] = apply(node, values);
  }
}

void tally_bind_words(const tally_plan *plan, const tally_word *params, tally_word *values) {
  for (int32_t b = 0; b < plan->nbindings; b++) values[plan->bindings[b].node] = params[b];
  tally_evaluate_call(plan, values);
}

void tally_evaluate_block(const tally_plan *plan, const tally_block_info *block,
                          tally_word *values) {
  for (int32_t n = plan->first[TALLY_PER_BLOCK]; n < plan->first[TALLY_PER_ELEMENT]; n++) {
    const tally_node *node = &plan->nodes[n];
    values[n] = node->op <= TALLY_OP_REQUIRE ? apply(node, values) : tally_block_value(node, block);
  }
}

void tally_evaluate_node(const tally_plan *plan, int32_t n, const tally_word *state,
                         tally_word *values) {
  const tally_node *node = &plan->nodes[n];
  values[n] =
      node->op == TALLY_OP_READING ? read_accumulator(plan, node, state) : apply(node, values);
}

void tally_evaluate_result(const tally_plan *plan, const tally_word *state, tally_word *values) {
  for (int32_t n = plan->first[TALLY_PER_RESULT]; n < plan->first[TALLY_NLEVELS]; n++)
    tally_evaluate_node(plan, n, state, values);
}

void tally_clear_marks(const tally_plan *plan, int32_t *list) {
  memset(list, 0, plan->first[TALLY_NLEVELS] * sizeof *list);
}

int32_t tally_list_marked(const tally_plan *plan, int32_t *list) {
  const int32_t first = plan->first[TALLY_PER_RESULT];
  for (int32_t n = plan->first[TALLY_NLEVELS] - 1; n >= first; n--)
    for (int i = 0; list[n] && i < 3; i++)
      if (plan->nodes[n].arg[i] != TALLY_NONE) list[plan->nodes[n].arg[i]] = true;
  int32_t count = 0;
  for (int32_t n = first; n < plan->first[TALLY_NLEVELS]; n++)
    if (list[n]) list[count++] = n;
  return count;
}

int32_t tally_list_needed(const tally_plan *plan, const int32_t *roots, int32_t nroots,
                          int32_t *list) {
  tally_clear_marks(plan, list);
  for (int32_t r = 0; r < nroots; r++)
    if (roots[r] != TALLY_NONE) list[roots[r]] = true;
  return tally_list_marked(plan, list);
}
