/* Lowers each reduction to primitive accumulators, and arithmetic on their readings. */
#include "language/compound/quantiles.h"
#include "language/moments.h"
#include "language/spread.h"
#include "language/totals.h"

static tally_term mask_of(const tally_application *call) {
  return tally_conjunction(call->graph, call->plan_filter, call->filter);
}

/* The argument of a sum or a product. Arithmetic on a u64 may be negative, so it counts as signed.
 */
static tally_term number(const tally_application *call) {
  tally_graph *graph = call->graph;
  const tally_term term = tally_as_operand(graph, call->arg[0]);
  return term.type == TALLY_TERM_UNSIGNED ? term : tally_checked(graph, tally_widened(graph, term));
}

/* A node whose values are ordered as the argument's. Accumulators compare integers as signed, so a
 * u64 has its top bit flipped. */
static int32_t ordered(const tally_application *call) {
  const tally_term term = tally_as_number(call->graph, call->arg[0]);
  return tally_is_unsigned(term) ? tally_graph_unary(call->graph, TALLY_OP_FLIP, term.node)
                                 : term.node;
}

static int32_t reduce(const tally_application *call, tally_primitive primitive, int32_t value,
                      tally_reading_kind kind) {
  const int32_t accumulator =
      tally_graph_accumulator(call->graph, primitive, mask_of(call).node, value);
  return tally_graph_reading(call->graph, kind, accumulator, TALLY_NONE, TALLY_NONE);
}

static tally_term total(const tally_application *call, tally_primitive primitive,
                        tally_term value) {
  const int32_t reading = reduce(call, primitive, value.node, TALLY_READ_TOTAL);
  return value.type == TALLY_TERM_REAL ? tally_term_of(call->graph, reading)
                                       : tally_integer_total(call->graph, reading, value);
}

static tally_term sum_of(const tally_application *call, tally_term value) {
  tally_graph *graph = call->graph;
  if (!graph->exact || value.type != TALLY_TERM_REAL) return total(call, TALLY_ADD, value);
  const int32_t sum = tally_graph_exact(graph, mask_of(call).node, TALLY_NONE, value.node);
  return tally_term_of(graph,
                       tally_graph_reading(graph, TALLY_READ_TOTAL, sum, TALLY_NONE, TALLY_NONE));
}

static tally_term apply_sum(const tally_application *call) {
  return sum_of(call, call->share ? tally_times_share(call, call->arg[0]) : number(call));
}

static tally_term apply_prod(const tally_application *call) {
  return total(call, TALLY_PRODUCT, number(call));
}

static tally_term extreme(const tally_application *call, tally_reading_kind kind) {
  tally_graph *graph = call->graph;
  const int32_t reading = reduce(call, TALLY_RANGE, ordered(call), kind);
  if (!tally_is_unsigned(tally_as_number(graph, call->arg[0])))
    return tally_term_of(graph, reading);
  return tally_unsigned_term(graph, tally_graph_unary(graph, TALLY_OP_FLIP, reading));
}

static tally_term apply_min(const tally_application *call) { return extreme(call, TALLY_READ_MIN); }

/* The largest magnitude is at one end of the range, so it shares that of min(x) and max(x). */
static int32_t largest_magnitude(const tally_application *call, int32_t x) {
  tally_graph *graph = call->graph;
  const int32_t min = reduce(call, TALLY_RANGE, x, TALLY_READ_MIN);
  const int32_t max = reduce(call, TALLY_RANGE, x, TALLY_READ_MAX);
  const int32_t empty = tally_graph_binary(graph, TALLY_OP_LT, max, min);
  const int32_t low = tally_graph_unary(graph, TALLY_OP_ABS, min);
  const int32_t high = tally_graph_unary(graph, TALLY_OP_ABS, max);
  return tally_graph_select(graph, empty, max, tally_graph_binary(graph, TALLY_OP_MAX, low, high));
}

static tally_term apply_max(const tally_application *call) {
  const int32_t value = ordered(call);
  const tally_node node = call->graph->nodes[value];
  if (node.op != TALLY_OP_ABS) return extreme(call, TALLY_READ_MAX);
  return tally_term_of(call->graph, largest_magnitude(call, node.arg[0]));
}

static tally_term position(const tally_application *call, tally_primitive primitive) {
  return (tally_term){.node = reduce(call, primitive, ordered(call), TALLY_READ_POSITION),
                      .type = TALLY_TERM_POSITION};
}

static tally_term apply_argmin(const tally_application *call) {
  return position(call, TALLY_ARGMIN);
}
static tally_term apply_argmax(const tally_application *call) {
  return position(call, TALLY_ARGMAX);
}

static int32_t count_true(const tally_application *call, tally_term truth) {
  return reduce(call, TALLY_ADD, truth.node, TALLY_READ_TOTAL);
}

static int32_t count_selected(const tally_application *call) {
  tally_graph *graph = call->graph;
  const tally_term mask = mask_of(call);
  const tally_application unfiltered = {.graph = graph};
  const tally_term selected = mask.node == TALLY_NONE
                                  ? tally_term_of(graph, tally_graph_integer(graph, 1))
                                  : tally_as_truth(graph, mask);
  return count_true(&unfiltered, selected);
}

int32_t tally_reduction_mask(const tally_application *call) { return mask_of(call).node; }
int32_t tally_reduction_count(const tally_application *call) { return count_selected(call); }

static tally_term sum_of_shares(const tally_application *call) {
  tally_application selecting = *call;
  const tally_term filter =
      tally_conjunction(call->graph, call->filter, call->nargs ? call->arg : NULL);
  selecting.filter = filter.node == TALLY_NONE ? NULL : &filter;
  return sum_of(&selecting, *call->share);
}

static tally_term apply_count(const tally_application *call) {
  tally_graph *graph = call->graph;
  if (call->share) return sum_of_shares(call);
  return tally_term_of(graph, call->nargs ? count_true(call, tally_as_truth(graph, call->arg[0]))
                                          : count_selected(call));
}

static tally_term apply_any(const tally_application *call) {
  return tally_as_truth(call->graph, apply_count(call));
}

static tally_term apply_all(const tally_application *call) {
  const int32_t failures = count_true(call, tally_negation(call->graph, call->arg[0]));
  return tally_negation(call->graph, tally_term_of(call->graph, failures));
}

/* As with moments, all that have the same filter and weight share one accumulator. */
static tally_term root_of_squares(const tally_application *call, tally_reading_kind kind) {
  tally_graph *graph = call->graph;
  const int32_t x = tally_as_real(graph, call->arg[0]);
  const int32_t weight = call->nargs > 1 ? tally_as_real(graph, call->arg[1]) : TALLY_NONE;
  const int32_t accumulator =
      tally_graph_accumulator(graph, TALLY_NORM, mask_of(call).node, weight);
  return tally_term_of(graph, tally_graph_reading(graph, kind, accumulator, x, TALLY_NONE));
}

static tally_term apply_norm(const tally_application *call) {
  return root_of_squares(call, TALLY_READ_NORM);
}
static tally_term apply_rms(const tally_application *call) {
  return root_of_squares(call, TALLY_READ_RMS);
}

const tally_function tally_reductions[] = {
    {"sum", 1, 1, apply_sum, TALLY_COMBINE_SUM, .shares = true},
    {"prod", 1, 1, apply_prod, TALLY_COMBINE_PROD},
    {"min", 1, 1, apply_min, TALLY_COMBINE_MIN},
    {"max", 1, 1, apply_max, TALLY_COMBINE_MAX},
    {"argmin", 1, 1, apply_argmin, .gives_position = true},
    {"argmax", 1, 1, apply_argmax, .gives_position = true},
    {"count", 0, 1, apply_count, TALLY_COMBINE_SUM, .shares = true},
    {"any", 1, 1, apply_any, TALLY_COMBINE_ANY},
    {"all", 1, 1, apply_all, TALLY_COMBINE_ALL},
    {"mean", 1, 2, tally_apply_mean, .weighted = true},
    {"var", 1, 2, tally_apply_var, .weighted = true},
    {"std", 1, 2, tally_apply_std, .weighted = true},
    {"cov", 2, 3, tally_apply_cov, .weighted = true},
    {"corr", 2, 3, tally_apply_corr, .weighted = true},
    {"moment", 2, 3, tally_apply_moment, .weighted = true},
    {"skew", 1, 2, tally_apply_skew, .weighted = true},
    {"kurtosis", 1, 2, tally_apply_kurtosis, .weighted = true},
    {"norm", 1, 2, apply_norm, .weighted = true},
    {"rms", 1, 2, apply_rms, .weighted = true},
    {"quantile", 2, 3, tally_apply_quantile, .weighted = true, .keeps_type = true},
    {"median", 1, 2, tally_apply_median, .weighted = true, .keeps_type = true},
    {NULL}};

const tally_function tally_sum_function = {.apply = apply_sum};
const tally_function tally_count_function = {.apply = apply_count, .shares = true};
