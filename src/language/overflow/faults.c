/* Works out where overflow in an element affects the result.
 *
 * A wrapped sum or product still has the right low bits, and converts to the right real. So it is a
 * fault only where it is used as a whole integer, and only if that use matters. For example, if a *
 * b wraps, then (a * b) & 255 and 1.0 * (a * b) are right, but (a * b) > 0 is a fault unless a
 * filter excludes the element. */
#include "language/overflow/faults.h"

typedef struct finder {
  tally_graph *graph;
  const tally_term *terms; /* per original node */
  int32_t *faults;         /* per original node: those that spoil even its low bits */
  int32_t none;            /* the constant 0 */
} finder;

static int32_t either(const finder *f, int32_t a, int32_t b) {
  if (a == f->none || a == b) return b;
  return b == f->none ? a : tally_graph_binary(f->graph, TALLY_OP_IMAX, a, b);
}

static int32_t choose(const finder *f, int32_t condition, int32_t a, int32_t b) {
  return a == b ? a : tally_graph_select(f->graph, condition, a, b);
}

static int32_t is_negative(const finder *f, int32_t n) {
  return tally_graph_binary(f->graph, TALLY_OP_ILT, f->terms[n].node, f->none);
}

/* 0 where the condition holds, and otherwise the fault that names node n's place in the text. */
static int32_t unless(const finder *f, int32_t condition, int32_t n) {
  return choose(f, condition, f->none,
                tally_graph_integer(f->graph, tally_fault_at(f->graph->places[n])));
}

static int32_t wrapping(const finder *f, int32_t n) {
  return f->terms[n].may_wrap ? unless(f, tally_is_true_value(f->graph, f->terms[n]), n) : f->none;
}

/* The fault if the node is used as a whole integer: that of its low bits, or its own wrapping. */
static int32_t whole_fault(const finder *f, int32_t n) {
  return n == TALLY_NONE ? f->none : either(f, f->faults[n], wrapping(f, n));
}

/* The fault that operand `n` brings to `n & mask`. There is none if the mask is truly 0. Wrapping
 * in `n` is harmless if the mask is not negative, since that keeps only low bits. */
static int32_t fault_under_mask(const finder *f, int32_t n, int32_t mask, bool low_bits) {
  int32_t wraps = low_bits ? f->none : wrapping(f, n);
  if (!f->terms[mask].may_wrap) wraps = choose(f, is_negative(f, mask), wraps, f->none);
  const int32_t matters =
      tally_graph_binary(f->graph, TALLY_OP_OR, f->terms[mask].node, whole_fault(f, mask));
  return choose(f, matters, either(f, f->faults[n], wraps), f->none);
}

/* The fault that operand `n` brings to `n or other`. There is none if `other` is truly 1. */
static int32_t fault_beside(const finder *f, int32_t n, int32_t other) {
  const int32_t fault = whole_fault(f, n);
  return choose(f, f->terms[other].node, choose(f, whole_fault(f, other), fault, f->none), fault);
}

static bool is_truth(const finder *f, int32_t n) {
  return f->graph->bounds[n].lo >= 0 && f->graph->bounds[n].hi <= 1;
}

static int32_t fault_of_operands(const finder *f, tally_node node) {
  const int32_t a = node.arg[0];
  const int32_t b = node.arg[1];
  if (node.op == TALLY_OP_AND)
    return either(f, fault_under_mask(f, a, b, node.source == TALLY_LOW_BITS),
                  fault_under_mask(f, b, a, false));
  if (node.op == TALLY_OP_OR && is_truth(f, a) && is_truth(f, b))
    return either(f, fault_beside(f, a, b), fault_beside(f, b, a));
  if (node.op == TALLY_OP_SELECT)
    return either(f, whole_fault(f, a),
                  choose(f, f->terms[a].node, f->faults[b], f->faults[node.arg[2]]));
  int32_t fault = f->none;
  for (int i = 0; i < 3 && node.arg[i] != TALLY_NONE; i++) {
    const bool harmless = node.op == TALLY_OP_TO_REAL || tally_passes_low_bits(node.op, i);
    fault = either(f, fault, harmless ? f->faults[node.arg[i]] : whole_fault(f, node.arg[i]));
  }
  return fault;
}

/* The faults that spoil even the low bits of a node. A per-call or per-block integer has none
 * unless it may wrap, since the plan's requirements have checked it. */
static int32_t fault_of_node(const finder *f, int32_t n) {
  const tally_node node = f->graph->nodes[n];
  if (node.level != TALLY_PER_ELEMENT && !f->terms[n].may_wrap) return f->none;
  const int32_t fault = fault_of_operands(f, node);
  if (node.op != TALLY_OP_TRUNCATE || !f->terms[n].may_wrap) return fault;
  return either(f, fault,
                unless(f, tally_graph_unary(f->graph, TALLY_OP_ISFINITE, f->terms[n].estimate), n));
}

/* Keeps a fault only where the mask selects the element, and adds the mask's own. `mask` may be
 * TALLY_NONE. */
static int32_t where(const finder *f, int32_t mask, int32_t fault) {
  if (mask == TALLY_NONE) return fault;
  return either(f, whole_fault(f, mask), choose(f, f->terms[mask].node, fault, f->none));
}

/* The fault in the values that an accumulator takes, for itself or for one of its readings. */
static int32_t fault_of_feed(const finder *f, int32_t n) {
  const tally_node node = f->graph->nodes[n];
  if (node.op != TALLY_OP_ACCUMULATOR && node.op != TALLY_OP_READING) return f->none;
  const int32_t accumulator = node.op == TALLY_OP_ACCUMULATOR ? n : node.arg[0];
  return where(f, f->graph->nodes[accumulator].arg[TALLY_MASK],
               either(f, whole_fault(f, node.arg[1]), whole_fault(f, node.arg[2])));
}

int32_t tally_element_fault(tally_graph *graph, const tally_outputs *outputs,
                            const tally_careful *careful) {
  const finder f = {graph, careful->terms, TALLY_SCRATCH(graph->compiler, int32_t, careful->count),
                    tally_graph_integer(graph, 0)};
  int32_t fault = f.none;
  for (int32_t n = 0; n < careful->count; n++) {
    if (careful->renumbered[n] == TALLY_NONE) continue;
    f.faults[n] = fault_of_node(&f, n);
    fault = either(&f, fault, fault_of_feed(&f, n));
  }
  for (int32_t o = 0; graph->elementwise && o < outputs->count; o++)
    fault = either(&f, fault, whole_fault(&f, outputs->list[o].node));
  const tally_plan_key *end = outputs->keys + outputs->nkeys;
  for (const tally_plan_key *key = outputs->keys; key < end; key++)
    fault = either(&f, fault, whole_fault(&f, key->node));
  for (const tally_plan_key *key = outputs->keys; key < end; key++)
    if (key->binned)
      fault = choose(&f, is_negative(&f, key->node), whole_fault(&f, key->node), fault);
  fault = where(&f, outputs->filter, fault);
  return fault == f.none ? TALLY_NONE : fault;
}
