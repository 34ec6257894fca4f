/* Lowers quantile() and median() to searches (plan/compound.h), and builds the histogram that each
 * round of a search makes. */
#include "language/compound/quantiles.h"

/* The count of a search's last key only has to be valid: each result chooses its own. */
enum { NOMINAL_BINS = 2 };

static tally_term quantile_of(const tally_application *call, int32_t probability,
                              int weight_place) {
  tally_graph *graph = call->graph;
  tally_require_compound(graph);
  const tally_term number = tally_as_number(graph, call->arg[0]);
  const bool flips = tally_is_unsigned(number);
  const int32_t value = flips ? tally_graph_unary(graph, TALLY_OP_FLIP, number.node) : number.node;
  const int32_t weight =
      call->nargs > weight_place ? tally_as_real(graph, call->arg[weight_place]) : TALLY_NONE;
  const int32_t mask = tally_conjunction(graph, call->plan_filter, call->filter).node;
  const bool real = number.type == TALLY_TERM_REAL;

  tally_node search = {TALLY_OP_ACCUMULATOR,  TALLY_PER_RESULT, real,
                       {mask, value, weight}, TALLY_SEARCH,     graph->site};
  for (int i = 0; i < 3; i++) search.arg[i] = tally_graph_per_element(graph, search.arg[i]);
  const tally_node reading = {TALLY_OP_READING,
                              TALLY_PER_RESULT,
                              real,
                              {tally_graph_intern(graph, search), probability, TALLY_NONE},
                              TALLY_READ_QUANTILE};
  const int32_t node = tally_graph_intern(graph, reading);
  return flips ? tally_unsigned_term(graph, tally_graph_unary(graph, TALLY_OP_FLIP, node))
               : tally_term_of(graph, node);
}

tally_term tally_apply_quantile(const tally_application *call) {
  tally_graph *graph = call->graph;
  const tally_term *given = &call->arg[1];
  if (given->uses)
    TALLY_REJECT(graph->compiler, given->place,
                 "the second argument of quantile(x, p, w) is the probability, which must be a "
                 "constant or a call parameter");
  const int32_t p = tally_as_real(graph, *given);
  const int32_t above = tally_graph_binary(graph, TALLY_OP_LE, tally_graph_real(graph, 0), p);
  const int32_t below = tally_graph_binary(graph, TALLY_OP_LE, p, tally_graph_real(graph, 1));
  const int32_t valid = tally_graph_binary(graph, TALLY_OP_AND, above, below);
  return quantile_of(call, tally_graph_require(graph, p, valid, TALLY_PROBABILITY, given->place),
                     2);
}

tally_term tally_apply_median(const tally_application *call) {
  return quantile_of(call, tally_graph_real(call->graph, 0.5), 1);
}

/* The prefix of quantile `q` in an element's cell. For the cells of a table, index(0) is the number
 * of the cell that they are reduced to. */
static int32_t fetch_prefix(tally_graph *graph, const tally_domain *domain,
                            const tally_search *search, int32_t q, const int32_t *table) {
  const int32_t number = tally_graph_integer(graph, q);
  if (!domain->over)
    return tally_graph_fetch(graph, false, table[0],
                             tally_word_of_element(graph, domain->table, graph->staging->along_axes,
                                                   search->count, number),
                             table[1]);
  const int32_t cell = tally_graph_leaf(graph, TALLY_OP_INDEX, false, 0);
  const int32_t first =
      tally_graph_binary(graph, TALLY_OP_IMUL, cell, tally_graph_integer(graph, search->count));
  return tally_graph_fetch(graph, false, table[0],
                           tally_graph_binary(graph, TALLY_OP_IADD, first, number), table[1]);
}

/* An element's bin, or a negative number. Quantiles with the same prefix share the bins of the
 * first of them. */
static int32_t bin_of(tally_graph *graph, const tally_domain *domain, tally_search *search,
                      int32_t value) {
  search->param = graph->schema->nparams;
  search->fetched = domain->table || domain->over || graph->staging->along_axes;
  const int32_t nparams =
      TALLY_SEARCH_FIRST_BINS + search->count + (search->fetched ? 2 : search->count);
  int32_t *param = TALLY_SCRATCH(graph->compiler, int32_t, nparams);
  for (int32_t p = 0; p < nparams; p++) param[p] = tally_hidden_param(graph, false);
  const int32_t *first_bins = param + TALLY_SEARCH_FIRST_BINS;
  const int32_t *prefixes = first_bins + search->count;

  const int32_t bits = search->real ? tally_graph_unary(graph, TALLY_OP_COPY, value) : value;
  const int32_t prefix =
      tally_graph_binary(graph, TALLY_OP_USHR, bits, param[TALLY_SEARCH_PREFIX_SHIFT]);
  int32_t first = tally_graph_integer(graph, -1);
  for (int32_t q = search->count - 1; q >= 0; q--) {
    const int32_t wanted =
        search->fetched ? fetch_prefix(graph, domain, search, q, prefixes) : prefixes[q];
    first = tally_graph_select(graph, tally_graph_binary(graph, TALLY_OP_IEQ, prefix, wanted),
                               first_bins[q], first);
  }
  const int32_t digit = tally_graph_binary(
      graph, TALLY_OP_AND,
      tally_graph_binary(graph, TALLY_OP_USHR, bits, param[TALLY_SEARCH_DIGIT_SHIFT]),
      param[TALLY_SEARCH_DIGIT_MASK]);
  return tally_graph_binary(graph, TALLY_OP_OR, first, digit);
}

/* A negative weight makes the total NaN, and so the quantiles. */
static int32_t weight_of_bin(tally_graph *graph, int32_t mask, int32_t weight) {
  if (weight == TALLY_NONE)
    return tally_graph_accumulator(graph, TALLY_ADD, mask, tally_graph_integer(graph, 1));
  const int32_t negative =
      tally_graph_binary(graph, TALLY_OP_LT, weight, tally_graph_real(graph, 0));
  weight = tally_graph_select(graph, negative, tally_graph_real(graph, NAN), weight);
  return graph->exact ? tally_graph_exact(graph, mask, TALLY_NONE, weight)
                      : tally_graph_accumulator(graph, TALLY_ADD, mask, weight);
}

void tally_add_histogram(tally_graph *graph, int32_t accumulator, tally_search *search,
                         tally_outputs *outputs) {
  const tally_node node = graph->nodes[accumulator];
  graph->site = node.site;
  graph->place = graph->places[accumulator];
  if (outputs->nkeys == TALLY_MAX_DIMS)
    tally_compiler_fail(graph->compiler, TALLY_ERROR_LIMIT, graph->place,
                        "a quantile takes one key of its own, so its group may have at most %d",
                        TALLY_MAX_DIMS - 1);
  search->real = node.real;
  search->weighted = node.arg[2] != TALLY_NONE;
  const tally_domain domain = graph->staging->sites[node.site].domain;
  int32_t bin = bin_of(graph, &domain, search, node.arg[TALLY_VALUE]);
  /* An element that is not selected has no bin, so that a fault in its value does not matter. */
  if (node.arg[TALLY_MASK] != TALLY_NONE)
    bin = tally_graph_select(graph, node.arg[TALLY_MASK], bin, tally_graph_integer(graph, -1));
  outputs->keys[outputs->nkeys++] = (tally_plan_key){bin, true, NOMINAL_BINS, "", .name = ""};
  const int32_t weight = weight_of_bin(graph, node.arg[TALLY_MASK], node.arg[2]);
  const int32_t range =
      tally_graph_accumulator(graph, TALLY_RANGE, node.arg[TALLY_MASK], node.arg[TALLY_VALUE]);
  tally_add_unnamed_output(
      graph, outputs, tally_graph_reading(graph, TALLY_READ_TOTAL, weight, TALLY_NONE, TALLY_NONE));
  for (tally_reading_kind end = TALLY_READ_MIN; end <= TALLY_READ_MAX; end++)
    tally_add_unnamed_output(graph, outputs,
                             tally_graph_reading(graph, end, range, TALLY_NONE, TALLY_NONE));
}
