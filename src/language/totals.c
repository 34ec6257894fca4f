/* Compiles the extended plan of plan/totals.h, which keeps integer sums and products right beyond
 * 64 bits. */
#include "language/totals.h"

#include "language/overflow/guard.h"
#include "plan/totals.h"
#include "planner/assemble.h"

#include <assert.h>

/* The bits of a sum that a double holds exactly. */
enum { EXACT_BITS = 53 };

static int32_t with_constant(tally_graph *graph, tally_op op, int32_t node, int64_t constant) {
  return tally_graph_binary(graph, op, node, tally_graph_integer(graph, constant));
}

static int32_t companion_total(tally_graph *graph, int32_t reading, int32_t value) {
  const int32_t accumulator = tally_graph_companion(graph, graph->nodes[reading].arg[0], value);
  graph->nodes[accumulator].late = true;
  return tally_graph_reading(graph, TALLY_READ_TOTAL, accumulator, TALLY_NONE, TALLY_NONE);
}

/* Adds the carry from `below` to a limb: with_carry of plan/totals.c, as nodes of the graph. */
static int32_t carried(tally_graph *graph, int32_t limb, int32_t below) {
  const int32_t kept = with_constant(graph, TALLY_OP_SHL, limb, TALLY_TOTAL_SHIFT);
  const int32_t dropped = tally_graph_binary(graph, TALLY_OP_ISUB, below, kept);
  return tally_graph_binary(graph, TALLY_OP_IADD, limb,
                            with_constant(graph, TALLY_OP_SHR, dropped, TALLY_TOTAL_SHIFT));
}

/* The double nearest to the sum: its high and low bits convert exactly, and are added once. */
static int32_t nearest_to_sum(tally_graph *graph, int32_t reading, tally_term value) {
  const tally_op shift = tally_is_unsigned(value) ? TALLY_OP_USHR : TALLY_OP_SHR;
  int32_t top = reading;
  /* Each limb builds on the last, so that equal limbs are not shared. */
  int32_t limb = reading;
  for (int64_t n = 1; n <= TALLY_UPPER_LIMBS; n++) {
    const int32_t terms = with_constant(graph, shift, value.node, n * TALLY_TOTAL_SHIFT);
    limb = companion_total(graph, limb, terms);
    top = carried(graph, limb, top);
  }
  const int32_t high =
      with_constant(graph, TALLY_OP_SHR, top, EXACT_BITS - TALLY_UPPER_LIMBS * TALLY_TOTAL_SHIFT);
  const int32_t low = with_constant(graph, TALLY_OP_AND, reading, (INT64_C(1) << EXACT_BITS) - 1);
  const int32_t scaled =
      tally_graph_binary(graph, TALLY_OP_MUL, tally_graph_unary(graph, TALLY_OP_TO_REAL, high),
                         tally_graph_real(graph, ldexp(1, EXACT_BITS)));
  const int32_t sum = tally_graph_binary(graph, TALLY_OP_ADD, scaled,
                                         tally_graph_unary(graph, TALLY_OP_TO_REAL, low));
  const int32_t known = with_constant(
      graph, TALLY_OP_ILT, tally_graph_unary(graph, TALLY_OP_IABS, top), TALLY_TOP_LIMB_LIMIT);
  return tally_graph_select(graph, known, sum, tally_graph_real(graph, NAN));
}

tally_term tally_integer_total(tally_graph *graph, int32_t reading, tally_term value) {
  tally_term total = tally_term_of(graph, reading);
  if (value.type == TALLY_TERM_TRUTH) return total;
  if (tally_is_unsigned(value)) total.type = TALLY_TERM_WIDENED;
  graph->has_totals = true;
  if (!graph->extends) return total;
  const bool product = graph->nodes[graph->nodes[reading].arg[0]].source == TALLY_PRODUCT;
  total.may_wrap = true;
  total.estimate = product ? companion_total(graph, reading, tally_as_real(graph, value))
                           : nearest_to_sum(graph, reading, value);
  return total;
}

/* Adds the total whose first companion is this ACCUMULATOR node, and the outputs that measure its
 * terms. */
static void add_total(tally_graph *graph, int32_t companion, const int32_t *renumbered,
                      tally_totals *totals, tally_outputs *extremes) {
  const tally_node node = graph->nodes[companion];
  const tally_accumulator *accumulators = totals->extended.accumulators;
  const tally_total total = {accumulators[renumbered[node.arg[2]]].offset,
                             accumulators[renumbered[companion]].offset,
                             node.source == TALLY_PRODUCT};
  totals->list[totals->count++] = total;
  if (total.product) return;

  int32_t shifted = node.arg[TALLY_VALUE];
  if (graph->nodes[shifted].op == TALLY_OP_COPY) shifted = graph->nodes[shifted].arg[0];
  totals->any_unsigned |= graph->nodes[shifted].op == TALLY_OP_USHR;
  const int32_t terms = graph->nodes[node.arg[2]].arg[TALLY_VALUE];
  const tally_bounds bounds = graph->bounds[terms];
  totals->largest_term =
      tally_max(totals->largest_term,
                tally_max(tally_size_of_integer(bounds.lo), tally_size_of_integer(bounds.hi)));
  const int32_t range = tally_graph_accumulator(graph, TALLY_RANGE, node.arg[TALLY_MASK], terms);
  for (tally_reading_kind end = TALLY_READ_MIN; end <= TALLY_READ_MAX; end++)
    tally_add_unnamed_output(graph, extremes,
                             tally_graph_reading(graph, end, range, TALLY_NONE, TALLY_NONE));
}

void tally_totals_create(tally_graph *graph, const tally_outputs *extended, tally_plan *plan) {
  tally_totals *totals = plan->totals = TALLY_KEEP(graph->compiler, plan, tally_totals, 1);
  totals->extended.drop_keys = plan->drop_keys;
  totals->extended.reordered = plan->reordered;
  const int32_t count = graph->count;
  const int32_t *renumbered = tally_assemble(graph, *extended, &totals->extended);
  tally_guard_create(graph, extended, renumbered, &totals->extended);

  totals->list = TALLY_KEEP(graph->compiler, plan, tally_total, plan->naccumulators);
  tally_outputs extremes = {.filter = TALLY_NONE};
  int32_t next = plan->state_words;
  for (int32_t n = 0; n < count; n++) {
    if (graph->nodes[n].op != TALLY_OP_ACCUMULATOR || renumbered[n] == TALLY_NONE ||
        totals->extended.accumulators[renumbered[n]].offset != next)
      continue;
    add_total(graph, n, renumbered, totals, &extremes);
    next += TALLY_UPPER_LIMBS;
  }
  assert(next == totals->extended.state_words); /* the plain state, then only upper limbs */
  if (!totals->count) {
    tally_totals_free(totals);
    plan->totals = NULL;
    return;
  }
  /* Measuring the terms can rule out overflow only for sums, and only if the guard has no careful
   * plan, which may add other terms than the plain plan does. */
  const bool only_sums = extremes.count == 2 * totals->count;
  if (only_sums && !(plan->guard && plan->guard->careful.nodes))
    tally_assemble(graph, extremes, &totals->extremes);
}

void tally_totals_free(tally_totals *totals) {
  if (!totals) return;
  tally_guard_free(totals->extended.guard);
  tally_arena_free(&totals->extended.arena);
  tally_arena_free(&totals->extremes.arena);
}
