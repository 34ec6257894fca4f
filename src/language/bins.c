/* Lowers bin(x, lo, hi, n) to the operations of ops/bins.h, and follows its -1 into keys. */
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

/* An f32 is compared with edges that are rounded to f32, as in NumPy 2. Automatic bounds are
 * not rounded, since they may differ from cell to cell. */
static int32_t capped(tally_graph *graph, int32_t x, int32_t last_edge, int32_t hi) {
  if (!tally_graph_is_f32(graph, x) || !tally_graph_is_uniform(graph, last_edge) ||
      tally_is_hidden_param(graph, hi))
    return tally_graph_ternary(graph, TALLY_OP_CAP, x, last_edge, hi);
  const int32_t rounded = tally_graph_unary(graph, TALLY_OP_TO_F32, hi);
  return tally_graph_ternary(
      graph, TALLY_OP_CAP_F32, x, last_edge,
      tally_graph_binary(graph, TALLY_OP_MIN, rounded, tally_graph_real(graph, FLT_MAX)));
}

static int32_t edge(tally_graph *graph, int32_t number, int32_t lo, int32_t step) {
  return tally_graph_binary(graph, TALLY_OP_ADD,
                            tally_graph_binary(graph, TALLY_OP_MUL, number, step), lo);
}

int32_t tally_edge_of_element(tally_graph *graph, const tally_binning *binning, int32_t number) {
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
  const int32_t count = tally_as_real(graph, n);
  const int32_t one = tally_graph_real(graph, 1);
  const int32_t last = tally_graph_binary(graph, TALLY_OP_SUB, count, one);
  const int32_t value = capped(graph, x, edge(graph, last, lo, step), hi);
  const int32_t nearest = tally_graph_ternary(graph, TALLY_OP_NEAR_EDGE, value, lo,
                                              tally_graph_binary(graph, TALLY_OP_DIV, one, step));
  const int64_t most = graph->bounds[n.node].hi;
  const tally_node bin = {TALLY_OP_BIN, .arg = {value, edge(graph, nearest, lo, step), nearest},
                          .source = most > 0 ? most - 1 : 0};
  tally_term term = tally_term_of(graph, tally_graph_operation(graph, bin));
  tally_binning binning = {term.node, {lo, hi, n.node}, step};
  tally_note_edges(call, &binning);
  tally_graph_note_binning(graph, binning);
  term.bins = tally_graph_is_constant(graph, n.node) ? graph->nodes[n.node].source : TALLY_NONE;
  return term;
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
  tally_application own = *call;
  if (tally_is_varying(&call->arg[0]) && tally_widen_bounds(&own))
    own.arg[1] = tally_carry_if(call->graph, own.arg[1], are_valid(&own), TALLY_AUTOMATIC_BOUNDS);
  return tally_apply_mixed(&own, number_of_bin);
}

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
  tally_count_sweep(graph, graph->place);
  bool *needed = TALLY_SCRATCH(graph->compiler, bool, graph->count);
  int32_t *outside = TALLY_SCRATCH(graph->compiler, int32_t, node + 1);
  needed[node] = true;
  tally_graph_mark_operands(graph, needed);
  for (int32_t n = 0; n <= node; n++)
    if (needed[n]) outside[n] = outside_of(graph, n, outside);
  return outside[node];
}
