/* Copies a plan's nodes within its graph, and replaces each conversion of an integer that may have
 * overflowed with one that falls back on an estimate. */
#include "language/overflow/careful.h"

static int32_t copy_of(const tally_careful *careful, int32_t n) {
  return n == TALLY_NONE ? TALLY_NONE : careful->terms[n].node;
}

static int32_t estimate_of(tally_graph *graph, const tally_term *terms, tally_node node) {
  const tally_term a = terms[node.arg[0]];
  if (node.op == TALLY_OP_TRUNCATE || node.op == TALLY_OP_COPY) return tally_as_real(graph, a);
  const tally_term b = node.arg[1] == TALLY_NONE ? a : terms[node.arg[1]];
  if (node.op != TALLY_OP_SELECT) return tally_estimate(graph, node.op, a, b);
  const int32_t first = tally_as_real(graph, b);
  return tally_graph_select(graph, a.node, first, tally_as_real(graph, terms[node.arg[2]]));
}

/* Returns the copy of one node. The copied plan must have the same layout of states, which depends
 * on the order of the accumulators and on which of their operands are the same node. So every
 * accumulator is copied, and no copy is merged with an equal node. */
static int32_t copy_node(tally_graph *graph, tally_careful *careful, int32_t n) {
  tally_node node = graph->nodes[n];
  if (node.op == TALLY_OP_TO_REAL && node.level == TALLY_PER_ELEMENT &&
      careful->terms[node.arg[0]].may_wrap) {
    careful->differs = true;
    const int32_t real = tally_unwrapped(graph, careful->terms[node.arg[0]]);
    return tally_graph_append(graph, graph->nodes[real]);
  }
  bool changed = node.op == TALLY_OP_ACCUMULATOR;
  for (int i = 0; i < 3; i++) {
    const int32_t copy = copy_of(careful, node.arg[i]);
    changed = changed || copy != node.arg[i];
    node.arg[i] = copy;
  }
  return changed ? tally_graph_append(graph, node) : n;
}

static void copy_outputs(tally_compiler *compiler, const tally_outputs *outputs,
                         tally_careful *careful) {
  tally_outputs *copy = &careful->outputs;
  *copy = *outputs;
  copy->list = TALLY_SCRATCH(compiler, tally_named_output, outputs->count);
  for (int32_t o = 0; o < outputs->count; o++) {
    copy->list[o] = outputs->list[o];
    copy->list[o].node = copy_of(careful, outputs->list[o].node);
    copy->list[o].real_node = copy_of(careful, outputs->list[o].real_node);
  }
  for (int32_t k = 0; k < outputs->nkeys; k++)
    copy->keys[k].node = copy_of(careful, outputs->keys[k].node);
  copy->filter = copy_of(careful, outputs->filter);
}

tally_careful tally_careful_copy(tally_graph *graph, const tally_outputs *outputs,
                                 const int32_t *renumbered, int32_t count) {
  tally_careful careful = {count, renumbered, TALLY_SCRATCH(graph->compiler, tally_term, count)};
  for (int32_t n = 0; n < count; n++) {
    if (renumbered[n] == TALLY_NONE) continue;
    tally_term term = tally_term_of(graph, copy_node(graph, &careful, n));
    term.may_wrap = graph->bounds[n].wraps && graph->nodes[n].level <= TALLY_PER_ELEMENT;
    if (term.may_wrap) term.estimate = estimate_of(graph, careful.terms, graph->nodes[n]);
    careful.terms[n] = term;
  }
  copy_outputs(graph->compiler, outputs, &careful);
  return careful;
}
