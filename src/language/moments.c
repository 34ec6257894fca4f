/* Lowers the moments, from the mean to the kurtosis. Those with the same filter and weight share
 * their accumulators. */
#include "language/moments.h"

#include <float.h>

/* The nodes of a moment's arguments. With one column, `b` is `a`. `weight` may be TALLY_NONE. */
typedef struct operands {
  int32_t a, b, weight;
} operands;

/* The first `ncolumns` arguments are columns, and the weight may be argument `weight_at`. */
static operands operands_of(const tally_application *call, int ncolumns, int weight_at) {
  tally_graph *graph = call->graph;
  const int32_t a = tally_as_real(graph, call->arg[0]);
  const int32_t b = tally_as_real(graph, call->arg[ncolumns - 1]);
  return (operands){
      a, b, call->nargs > weight_at ? tally_as_real(graph, call->arg[weight_at]) : TALLY_NONE};
}

/* The greatest number of deviations that the reading multiplies. */
static int order_of(tally_reading_kind kind) {
  switch (kind) {
  case TALLY_READ_MEAN: return 1;
  case TALLY_READ_COVARIANCE: return 2;
  case TALLY_READ_THIRD_MOMENT:
  case TALLY_READ_SKEW: return 3;
  default: return 4;
  }
}

/* The sums of w, w a, w b and w a b, or of w times each power of a. Each is built on the one with a
 * factor fewer. */
static int32_t exact_moment(const tally_application *call, tally_reading_kind kind, operands of) {
  tally_graph *graph = call->graph;
  const int32_t mask = tally_reduction_mask(call);
  int32_t total = TALLY_NONE;
  if (of.weight == TALLY_NONE) {
    const int32_t count = tally_reduction_count(call);
    total = graph->nodes[count].arg[0];
  } else {
    total = tally_graph_exact(graph, mask, TALLY_NONE, of.weight);
  }
  const int32_t later = of.a < of.b ? of.b : of.a;
  int32_t sum = tally_graph_exact(graph, mask, total, of.a < of.b ? of.a : of.b);
  const int32_t other =
      kind == TALLY_READ_COVARIANCE ? tally_graph_exact(graph, mask, total, later) : TALLY_NONE;
  for (int factors = 1; factors < order_of(kind); factors++)
    sum = tally_graph_exact(graph, mask, sum, later);
  return tally_graph_reading(graph, kind, sum, other, TALLY_NONE);
}

static int32_t total_of(tally_graph *graph, int32_t accumulator) {
  return tally_graph_reading(graph, TALLY_READ_TOTAL, accumulator, TALLY_NONE, TALLY_NONE);
}

/* Returns `value`, or NaN if the weights had both signs. Their exact sum does not show that, so
 * each sign is counted. */
static int32_t unless_mixed(const tally_application *call, int32_t weight, int32_t value) {
  if (weight == TALLY_NONE) return value;
  tally_graph *graph = call->graph;
  const int32_t zero = tally_graph_real(graph, 0);
  const int32_t negative = tally_graph_binary(graph, TALLY_OP_LT, weight, zero);
  const int32_t counter =
      tally_graph_accumulator(graph, TALLY_ADD, tally_reduction_mask(call), negative);
  const int32_t negatives = total_of(graph, counter);
  const int32_t positive = tally_graph_binary(graph, TALLY_OP_LT, zero, weight);
  const int32_t positives = total_of(graph, tally_graph_companion(graph, counter, positive));
  return tally_graph_select(graph, tally_graph_binary(graph, TALLY_OP_IMIN, negatives, positives),
                            tally_graph_real(graph, NAN), value);
}

static int32_t moment(const tally_application *call, tally_reading_kind kind, operands of) {
  tally_graph *graph = call->graph;
  if (graph->exact) return unless_mixed(call, of.weight, exact_moment(call, kind, of));
  const tally_primitive primitive = order_of(kind) > 2 ? TALLY_HIGHER_MOMENTS : TALLY_MOMENTS;
  const int32_t accumulator =
      tally_graph_accumulator(graph, primitive, tally_reduction_mask(call), of.weight);
  return tally_graph_reading(graph, kind, accumulator, of.a, of.b);
}

/* For a reduction whose arguments are its columns, and then perhaps a weight. */
static tally_term of_columns(const tally_application *call, tally_reading_kind kind, int ncolumns) {
  return tally_term_of(call->graph, moment(call, kind, operands_of(call, ncolumns, ncolumns)));
}

tally_term tally_apply_mean(const tally_application *call) {
  return of_columns(call, TALLY_READ_MEAN, 1);
}

tally_term tally_apply_var(const tally_application *call) {
  return of_columns(call, TALLY_READ_COVARIANCE, 1);
}

tally_term tally_apply_std(const tally_application *call) {
  return tally_term_of(call->graph,
                       tally_graph_unary(call->graph, TALLY_OP_SQRT, tally_apply_var(call).node));
}

tally_term tally_apply_cov(const tally_application *call) {
  return of_columns(call, TALLY_READ_COVARIANCE, 2);
}

tally_term tally_apply_skew(const tally_application *call) {
  return of_columns(call, TALLY_READ_SKEW, 1);
}

tally_term tally_apply_kurtosis(const tally_application *call) {
  return of_columns(call, TALLY_READ_KURTOSIS, 1);
}

tally_term tally_apply_moment(const tally_application *call) {
  static const tally_reading_kind kinds[] = {
      [2] = TALLY_READ_COVARIANCE, [3] = TALLY_READ_THIRD_MOMENT, [4] = TALLY_READ_FOURTH_MOMENT};
  tally_graph *graph = call->graph;
  const int32_t node = tally_as_real(graph, call->arg[1]);
  const double order =
      tally_graph_is_constant(graph, node) ? tally_from_bits(graph->nodes[node].source) : NAN;
  if (order != 2 && order != 3 && order != 4)
    TALLY_REJECT(graph->compiler, call->arg[1].place,
                 "the order k in moment(x, k) or moment(x, k, w) must be the constant 2, 3 or 4; "
                 "for another, write mean((x - m)^k) with m for the mean");
  return tally_term_of(graph, moment(call, kinds[(int)order], operands_of(call, 1, 2)));
}

/* The slope of the regression on one column. It is NaN if that column's variance has overflowed or
 * underflowed, or is 0. */
static int32_t slope(const tally_application *call, int32_t covariance, int32_t column,
                     int32_t weight) {
  tally_graph *graph = call->graph;
  const int32_t variance = moment(call, TALLY_READ_COVARIANCE, (operands){column, column, weight});
  const int32_t not_tiny =
      tally_graph_binary(graph, TALLY_OP_LE, tally_graph_real(graph, DBL_MIN), variance);
  const int32_t finite = tally_graph_unary(graph, TALLY_OP_ISFINITE, variance);
  const int32_t normal = tally_graph_binary(graph, TALLY_OP_IMIN, not_tiny, finite);
  const int32_t quotient = tally_graph_binary(graph, TALLY_OP_DIV, covariance, variance);
  return tally_graph_select(graph, normal, quotient, tally_graph_real(graph, NAN));
}

/* Its square is the product of the two slopes. Unlike the product of the variances, that is always
 * in range. */
tally_term tally_apply_corr(const tally_application *call) {
  tally_graph *graph = call->graph;
  const operands of = operands_of(call, 2, 2);
  const int32_t covariance = moment(call, TALLY_READ_COVARIANCE, of);
  const int32_t on_a = slope(call, covariance, of.a, of.weight);
  const int32_t on_b = slope(call, covariance, of.b, of.weight);
  const int32_t square = tally_graph_binary(graph, TALLY_OP_MUL, on_a, on_b);
  const int32_t bounded =
      tally_graph_binary(graph, TALLY_OP_MIN, square, tally_graph_real(graph, 1));
  const int32_t size = tally_graph_unary(graph, TALLY_OP_SQRT, bounded);
  const int32_t sign = tally_graph_unary(graph, TALLY_OP_SIGN, covariance);
  return tally_term_of(graph, tally_graph_binary(graph, TALLY_OP_MUL, sign, size));
}
