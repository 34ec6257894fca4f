/* Lowers bin(x, lo, hi, n) to the operations of ops/bins.h, treats the ends of every kind of bin,
 * and follows a bin's -1 into keys. */
#include "language/edges.h"

#include <float.h>

static int32_t scaled(tally_graph *graph, double factor, int32_t node) {
  return tally_graph_binary(graph, TALLY_OP_MUL, tally_graph_real(graph, factor), node);
}

/* The narrowest bin for which tally_bin is right: twice the distance by which rounding can move an
 * edge and an element's estimate apart. The reciprocal of the width must be finite too. */
static int32_t least_step(tally_graph *graph, int32_t lo, int32_t hi, int32_t width) {
  const int32_t below = tally_graph_unary(graph, TALLY_OP_NEG, lo);
  const int32_t largest =
      scaled(graph, 0x1p-52, tally_graph_binary(graph, TALLY_OP_MAX, below, hi));
  const int32_t sum =
      tally_graph_binary(graph, TALLY_OP_ADD, largest, scaled(graph, 0x1p-49, width));
  return tally_graph_binary(graph, TALLY_OP_MAX, sum, tally_graph_real(graph, DBL_MIN));
}

/* The width of one bin, with the requirements on its bounds. Bounds that vary by element cannot
 * fail the call, so bad ones make the width NaN, and the element is in no bin. */
static int32_t step_of(const tally_application *call, int32_t lo, int32_t hi, tally_term n) {
  tally_graph *graph = call->graph;
  const tally_place place = call->token->place;
  const int32_t zero = tally_graph_real(graph, 0);
  const int32_t span = tally_graph_binary(graph, TALLY_OP_SUB, hi, lo);
  const int32_t finite = tally_graph_unary(graph, TALLY_OP_ISFINITE, span);
  int32_t width = tally_graph_require(graph, span, finite, TALLY_BOUNDS_FINITE, place);
  width = tally_graph_require(graph, width, tally_graph_binary(graph, TALLY_OP_LT, lo, hi),
                              TALLY_BOUNDS_ORDERED, call->arg[2].place);
  int32_t count = tally_as_real(graph, n);
  count = tally_graph_require(graph, count, tally_graph_binary(graph, TALLY_OP_LT, zero, count),
                              TALLY_BINS_POSITIVE, n.place);
  const int32_t step = tally_graph_binary(graph, TALLY_OP_DIV, width, count);
  const int32_t wide =
      tally_graph_binary(graph, TALLY_OP_LT, least_step(graph, lo, hi, span), step);
  if (tally_graph_is_uniform(graph, step))
    return tally_graph_require(graph, step, wide, TALLY_BINS_DISTINCT, place);
  const int32_t ordered = tally_graph_binary(graph, TALLY_OP_LT, lo, hi);
  return tally_graph_select(graph, tally_graph_binary(graph, TALLY_OP_AND, ordered, wide), step,
                            tally_graph_real(graph, NAN));
}

/* ---- What all kinds of bin share ---- */

static int32_t between(tally_graph *graph, int32_t x, int32_t lo, int32_t hi) {
  return tally_graph_binary(graph, TALLY_OP_MIN, tally_graph_binary(graph, TALLY_OP_MAX, x, lo),
                            hi);
}

int32_t tally_graph_wrap(tally_graph *graph, int32_t x, int32_t lo, int32_t hi) {
  const int32_t period = tally_graph_binary(graph, TALLY_OP_SUB, hi, lo);
  const int32_t quotient =
      tally_graph_unary(graph, TALLY_OP_FLOOR,
                        tally_graph_binary(graph, TALLY_OP_DIV,
                                           tally_graph_binary(graph, TALLY_OP_SUB, x, lo), period));
  const int32_t periods = tally_graph_select(
      graph, tally_graph_binary(graph, TALLY_OP_LT, x, lo),
      tally_graph_binary(graph, TALLY_OP_MIN, quotient, tally_graph_real(graph, -1)),
      tally_graph_select(graph, tally_graph_binary(graph, TALLY_OP_LT, x, hi),
                         tally_graph_real(graph, 0), quotient));
  const int32_t distance = tally_graph_binary(graph, TALLY_OP_MUL, periods, period);
  return between(graph, tally_graph_binary(graph, TALLY_OP_SUB, x, distance), lo, hi);
}

/* Changes a value so that bins which drop what lies outside them give it the bin that it should
 * have. With `overflow`, tally_conclude_bin does the rest. */
static int32_t with_ends(tally_graph *graph, tally_ends ends, bool f32, int32_t x, int32_t lo,
                         int32_t hi) {
  if (ends == TALLY_ENDS_DROP) return x;
  if (ends == TALLY_ENDS_HALF_OPEN)
    return tally_graph_select(graph, tally_graph_binary(graph, TALLY_OP_LT, x, hi), x,
                              tally_graph_real(graph, NAN));
  if (ends == TALLY_ENDS_OVERFLOW) return tally_graph_binary(graph, TALLY_OP_MIN, x, hi);
  if (f32) lo = tally_graph_unary(graph, TALLY_OP_TO_F32, lo);
  if (ends == TALLY_ENDS_CLAMP) return between(graph, x, lo, hi);
  x = tally_graph_wrap(graph, x, lo, hi);
  return f32 ? tally_graph_unary(graph, TALLY_OP_TO_F32, x) : x;
}

/* An f32 is compared with edges that are rounded to f32, as in NumPy 2, unless they come from
 * columns. The binning's `edges` must be set. Only a listed edge may be infinite. */
int32_t tally_value_to_bin(tally_graph *graph, tally_binning *binning, int32_t lo, int32_t hi,
                           int32_t last_edge) {
  tally_bin_operands *operands = &binning->operands;
  operands->f32 = tally_graph_is_f32(graph, binning->x) &&
                  (tally_graph_is_uniform(graph, last_edge) ||
                   (binning->edges.spacing && graph->nodes[binning->x].level == TALLY_PER_ELEMENT));
  operands->hi = operands->f32 ? tally_graph_unary(graph, TALLY_OP_TO_F32, hi) : hi;
  if (operands->f32 && binning->edges.spacing != TALLY_LISTED)
    operands->hi =
        tally_graph_binary(graph, TALLY_OP_MIN, operands->hi, tally_graph_real(graph, FLT_MAX));
  operands->value = with_ends(graph, binning->ends, operands->f32, binning->x, lo, operands->hi);
  return tally_graph_ternary(graph, operands->f32 ? TALLY_OP_CAP_F32 : TALLY_OP_CAP,
                             operands->value, last_edge, operands->hi);
}

/* What `overflow` adds to a bin's number: 1, or 2 above the edges, and 0 to keep NaN's -1. */
static int32_t overflow_shift(tally_graph *graph, const tally_binning *binning, int32_t value) {
  const int32_t above = tally_graph_binary(graph, TALLY_OP_LT, binning->operands.hi, binning->x);
  const int32_t shift =
      tally_graph_select(graph, above, tally_graph_real(graph, 2), tally_graph_real(graph, 1));
  return tally_graph_select(graph, tally_graph_unary(graph, TALLY_OP_ISNAN, value),
                            tally_graph_real(graph, 0), shift);
}

tally_term tally_conclude_bin(tally_graph *graph, tally_binning *binning, int32_t value,
                              int32_t edge, int32_t number) {
  const int64_t outer = INT64_C(2) * tally_outer_cells(binning->ends);
  if (outer)
    number = tally_graph_binary(graph, TALLY_OP_ADD, number, overflow_shift(graph, binning, value));
  const int64_t most = tally_max(graph->bounds[binning->bounds[2]].hi, 1);
  const int64_t cells = tally_min(most, INT64_MAX - outer) + outer;
  binning->node = tally_graph_operation(
      graph, (tally_node){TALLY_OP_BIN, .arg = {value, edge, number}, .source = cells - 1,
                          .site = (int16_t)binning->ends});
  tally_graph_note_binning(graph, *binning);
  tally_term term = tally_term_of(graph, binning->node);
  term.bins = binning->operands.bins ? cells : TALLY_NONE;
  return term;
}

/* ---- Linear bins ---- */

static int32_t edge(tally_graph *graph, int32_t number, int32_t lo, int32_t step) {
  return tally_graph_binary(graph, TALLY_OP_ADD,
                            tally_graph_binary(graph, TALLY_OP_MUL, number, step), lo);
}

int32_t tally_linear_edge(tally_graph *graph, const tally_binning *binning, int32_t number) {
  const int32_t within = edge(graph, tally_graph_unary(graph, TALLY_OP_TO_REAL, number),
                              binning->bounds[0], binning->step);
  return tally_graph_select(graph,
                            tally_graph_binary(graph, TALLY_OP_IEQ, number, binning->bounds[2]),
                            binning->bounds[1], within);
}

static tally_term number_of_bin(const tally_application *call) {
  tally_graph *graph = call->graph;
  const int32_t x = tally_as_real(graph, call->arg[0]);
  const int32_t lo = tally_as_real(graph, call->arg[1]);
  const int32_t hi = tally_as_real(graph, call->arg[2]);
  const tally_term n = tally_as_number(graph, call->arg[3]);
  if (n.type == TALLY_TERM_REAL)
    TALLY_REJECT(graph->compiler, n.place, "%s", tally_requirement_text(TALLY_BINS_POSITIVE));

  const int32_t step = step_of(call, lo, hi, n);
  tally_binning binning = {.bounds = {lo, hi, n.node}, step, x, call->ends};
  tally_bin_operands *operands = &binning.operands;
  *operands = (tally_bin_operands){.lo = lo, .step = step, .table = TALLY_NONE};
  if (tally_graph_is_constant(graph, n.node)) operands->bins = graph->nodes[n.node].source;
  const int32_t count = tally_as_real(graph, n);
  const int32_t one = tally_graph_real(graph, 1);
  operands->last_edge = edge(graph, tally_graph_binary(graph, TALLY_OP_SUB, count, one), lo, step);
  tally_note_edges(call, TALLY_LINEAR, &binning);
  const int32_t value = tally_value_to_bin(graph, &binning, lo, hi, operands->last_edge);
  operands->bins_per_unit = tally_graph_binary(graph, TALLY_OP_DIV, one, step);
  const int32_t nearest =
      tally_graph_ternary(graph, TALLY_OP_NEAR_EDGE, value, lo, operands->bins_per_unit);
  if (!tally_graph_is_uniform(graph, step) || call->ends == TALLY_ENDS_OVERFLOW)
    operands->value = TALLY_NONE;
  return tally_conclude_bin(graph, &binning, value, edge(graph, nearest, lo, step), nearest);
}

/* Whether finished bounds meet the requirements of step_of. */
static int32_t are_valid(const tally_application *call) {
  tally_graph *graph = call->graph;
  const int32_t lo = call->arg[1].node;
  const int32_t hi = call->arg[2].node;
  const int32_t span = tally_graph_binary(graph, TALLY_OP_SUB, hi, lo);
  const int32_t count =
      call->arg[3].uses ? tally_graph_real(graph, 1) : tally_as_real(graph, call->arg[3]);
  return tally_graph_binary(graph, TALLY_OP_LT, least_step(graph, lo, hi, span),
                            tally_graph_binary(graph, TALLY_OP_DIV, span, count));
}

tally_term tally_apply_bin(const tally_application *call) {
  if (call->nargs < 4 || call->items) return tally_apply_listed_bin(call);
  tally_application own = *call;
  if (tally_is_varying(&call->arg[0]) && tally_widen_bounds(&own, TALLY_LINEAR))
    own.arg[1] = tally_carry_if(call->graph, own.arg[1], are_valid(&own), TALLY_AUTOMATIC_BOUNDS);
  return tally_apply_mixed(&own, number_of_bin);
}

/* ---- Elements outside the bins ---- */

/* Whether the node only tests if a bin is -1, as b < 0 does. The user then wants the elements
 * outside the bins, so they are not dropped. */
static bool tests_for_outside(const tally_graph *graph, const tally_node *node) {
  if (node->op < TALLY_OP_ILT || node->op > TALLY_OP_INE) return false;
  const bool bin_first = graph->nodes[node->arg[0]].op == TALLY_OP_BIN;
  const tally_node *other = &graph->nodes[node->arg[bin_first]];
  if (graph->nodes[node->arg[!bin_first]].op != TALLY_OP_BIN || other->op != TALLY_OP_CONSTANT)
    return false;
  int64_t answers[3];
  for (int bin = -1; bin <= 1; bin++) {
    const tally_word sides[] = {{bin}, {other->source}};
    answers[bin + 1] =
        tally_op_apply(node->op, sides[!bin_first], sides[bin_first], sides[0]).integer;
  }
  return answers[0] != answers[1] && answers[1] == answers[2];
}

static int32_t either(tally_graph *graph, int32_t a, int32_t b) {
  if (a == TALLY_NONE || a == b) return b;
  return b == TALLY_NONE ? a : tally_graph_binary(graph, TALLY_OP_OR, a, b);
}

/* tally_outside_bins for one node, given `outside` for its operands. */
static int32_t outside_of(tally_graph *graph, int32_t n, const int32_t *outside) {
  const tally_node node = graph->nodes[n];
  if (tests_for_outside(graph, &node)) return TALLY_NONE;
  int32_t of[3];
  for (int i = 0; i < 3; i++) of[i] = node.arg[i] == TALLY_NONE ? TALLY_NONE : outside[node.arg[i]];
  if (node.op == TALLY_OP_SELECT && of[1] != of[2]) {
    const int32_t never = tally_graph_integer(graph, 0);
    return either(graph, of[0],
                  tally_graph_select(graph, node.arg[0], of[1] == TALLY_NONE ? never : of[1],
                                     of[2] == TALLY_NONE ? never : of[2]));
  }
  const int32_t operands = either(graph, either(graph, of[0], of[1]), of[2]);
  return node.op == TALLY_OP_BIN ? either(graph, operands, n) : operands;
}

int32_t tally_outside_bins(tally_graph *graph, int32_t node) {
  tally_charge_traversal(graph, graph->place);
  bool *needed = TALLY_SCRATCH(graph->compiler, bool, graph->count);
  int32_t *outside = TALLY_SCRATCH(graph->compiler, int32_t, node + 1);
  needed[node] = true;
  tally_graph_mark_operands(graph, needed);
  for (int32_t n = 0; n <= node; n++)
    if (needed[n]) outside[n] = outside_of(graph, n, outside);
  return outside[node];
}
