/* Works out where overflow in an element, or a lookup outside its array, affects the result.
 *
 * A wrapped sum or product still has the right low bits, and converts to the right real. So it is a
 * fault only where it is used as a whole integer, and only if that use matters. For example, if a *
 * b wraps, then (a * b) & 255 and 1.0 * (a * b) are right, but (a * b) > 0 is a fault unless a
 * filter excludes the element. */
#include "language/overflow/faults.h"

#include "planner/arrays.h"

typedef struct finder {
  tally_graph *graph;
  const tally_term *terms; /* per original node */
  int32_t *faults;         /* per original node: those that spoil even its low bits */
  int32_t none;            /* the constant 0 */
  tally_fault_test test;
  tally_op join;    /* of two faults */
  int32_t nlookups; /* that are checked, so far */
} finder;

/* Whether `b` is among the first few faults that were joined to make `a`. Many reductions use the
 * same few lookups, and this keeps them from each adding a test. */
static bool includes(const finder *f, int32_t a, int32_t b) {
  enum { MOST = 32 };
  int32_t parts[MOST] = {a};
  for (int next = 0, count = 1; next < count; next++) {
    const tally_node *node = &f->graph->nodes[parts[next]];
    if (parts[next] == b) return true;
    for (int i = 0; node->op == f->join && i < 2 && count < MOST; i++)
      parts[count++] = node->arg[i];
  }
  return false;
}

static int32_t either(const finder *f, int32_t a, int32_t b) {
  if (a == f->none || includes(f, b, a)) return b;
  return b == f->none || includes(f, a, b) ? a : tally_graph_binary(f->graph, f->join, a, b);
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

static int32_t fault_of_lookup(finder *f, int32_t n) {
  tally_graph *graph = f->graph;
  const tally_node node = graph->nodes[f->terms[n].node];
  if (f->test == TALLY_ANY_MISSING && node.real)
    return tally_graph_unary(graph, TALLY_OP_ISNAN, f->terms[n].node);
  const int32_t outside =
      tally_graph_lookup(graph, tally_lookup_array(node.source),
                         TALLY_LOOKUP_OUTSIDE + tally_lookup_kind(node.source), node.arg);
  if (f->test != TALLY_WHICH_FAULT) return outside;
  return choose(f, outside, tally_graph_integer(graph, tally_fault_of_lookup(f->nlookups++)),
                f->none);
}

/* The faults that spoil even the low bits of a node. A per-call or per-block integer has none
 * unless it may wrap, since the plan's requirements have checked it. */
static int32_t fault_of_node(finder *f, int32_t n) {
  const tally_node node = f->graph->nodes[n];
  if (node.level != TALLY_PER_ELEMENT && !f->terms[n].may_wrap) return f->none;
  const int32_t fault = fault_of_operands(f, node);
  if (tally_is_checked_lookup(&node)) return either(f, fault, fault_of_lookup(f, n));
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

/* The fault in the values that the accumulators take, for themselves or for their readings. Those
 * with the same mask are joined before it is applied. */
static int32_t fault_of_feeds(const finder *f, const tally_careful *careful) {
  /* Per mask plus 1: its fault plus 1, or 0 if no accumulator has that mask. */
  int32_t *joined = TALLY_SCRATCH(f->graph->compiler, int32_t, careful->count + 1);
  for (int32_t n = 0; n < careful->count; n++) {
    const tally_node node = f->graph->nodes[n];
    if (careful->renumbered[n] == TALLY_NONE ||
        (node.op != TALLY_OP_ACCUMULATOR && node.op != TALLY_OP_READING))
      continue;
    const int32_t accumulator = node.op == TALLY_OP_ACCUMULATOR ? n : node.arg[0];
    int32_t *entry = &joined[f->graph->nodes[accumulator].arg[TALLY_MASK] + 1];
    const int32_t own = either(f, whole_fault(f, node.arg[1]), whole_fault(f, node.arg[2]));
    *entry = either(f, *entry ? *entry - 1 : f->none, own) + 1;
  }
  int32_t fault = f->none;
  for (int32_t mask = TALLY_NONE; mask < careful->count; mask++)
    if (joined[mask + 1]) fault = either(f, fault, where(f, mask, joined[mask + 1] - 1));
  return fault;
}

/* The condition that a key drops the element, or TALLY_NONE if it drops none. */
static int32_t is_dropped(const finder *f, const tally_plan_key *key, bool drop_keys) {
  if (!drop_keys) return key->binned ? is_negative(f, key->node) : TALLY_NONE;
  const int32_t beyond = tally_graph_binary(
      f->graph, TALLY_OP_ILE, tally_graph_integer(f->graph, key->count), f->terms[key->node].node);
  return tally_graph_binary(f->graph, TALLY_OP_OR, is_negative(f, key->node), beyond);
}

/* The terms of the plan's own nodes, none of which is taken to overflow. */
static const tally_term *plain_terms(const tally_graph *graph, int32_t count) {
  tally_term *terms = TALLY_SCRATCH(graph->compiler, tally_term, count);
  for (int32_t n = 0; n < count; n++) terms[n].node = n;
  return terms;
}

int32_t tally_element_fault(tally_graph *graph, const tally_outputs *outputs,
                            const tally_careful *careful, bool drop_keys, tally_fault_test test) {
  const bool which = test == TALLY_WHICH_FAULT;
  finder f = {graph,
              which ? careful->terms : plain_terms(graph, careful->count),
              TALLY_SCRATCH(graph->compiler, int32_t, careful->count),
              tally_graph_integer(graph, 0),
              test,
              which ? TALLY_OP_IMAX : TALLY_OP_OR};
  for (int32_t n = 0; n < careful->count; n++)
    if (careful->renumbered[n] != TALLY_NONE) f.faults[n] = fault_of_node(&f, n);
  int32_t fault = fault_of_feeds(&f, careful);
  for (int32_t o = 0; graph->elementwise && o < outputs->count; o++)
    fault = either(&f, fault, whole_fault(&f, outputs->list[o].node));
  const tally_plan_key *end = outputs->keys + outputs->nkeys;
  for (const tally_plan_key *key = outputs->keys; key < end; key++)
    fault = either(&f, fault, whole_fault(&f, key->node));
  for (const tally_plan_key *key = outputs->keys; key < end; key++) {
    const int32_t dropped = is_dropped(&f, key, drop_keys);
    if (dropped != TALLY_NONE) fault = choose(&f, dropped, whole_fault(&f, key->node), fault);
  }
  fault = where(&f, outputs->filter, fault);
  return fault == f.none ? TALLY_NONE : fault;
}
