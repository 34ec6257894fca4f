/* Lowers the bins of unequal width: logbin(), and bin() with a list or an array of edges.
 *
 * The host writes their edges to a table, which is an intermediate, and each element is compared
 * with edges that it fetches from there. So it belongs where the reported edges put it. */
#include "language/arrays.h"
#include "language/edges.h"
#include "planner/arrays.h"

#include <float.h>

/* Each listed edge takes a few nodes, and each logarithmic one a word of the table. */
enum { MOST_LISTED_BINS = 1 << 16, MOST_GEOMETRIC_BINS = 1 << 24 };

static tally_intermediate table_of_edges(tally_graph *graph, const tally_binning *binning) {
  const int32_t first = tally_edge_of_cell(graph, binning, tally_graph_integer(graph, 0));
  return tally_add_intermediate(graph, (tally_intermediate){first, binning->edges.table,
                                                            binning->stage, .valid = TALLY_NONE,
                                                            .edges = binning->operands.bins + 1});
}

int32_t tally_uneven_edge(tally_graph *graph, const tally_binning *binning, int32_t number) {
  if (!binning->fetches) return tally_edge_of_cell(graph, binning, number);
  const tally_intermediate table = table_of_edges(graph, binning);
  return tally_fetch_intermediate(
      graph, &table,
      tally_word_of_element(graph, table.table, table.per_axis, table.edges, number));
}

static int64_t constant_bins(const tally_application *call, tally_term given, int64_t most) {
  tally_graph *graph = call->graph;
  const tally_term n = tally_as_number(graph, given);
  const int64_t bins = graph->nodes[n.node].source;
  if (n.type == TALLY_TERM_REAL || !tally_graph_is_constant(graph, n.node) || bins < 1)
    TALLY_REJECT(graph->compiler, given.place,
                 "the number of uneven bins must be a constant, positive integer");
  if (bins > most)
    tally_compiler_fail(graph->compiler, TALLY_ERROR_LIMIT, given.place,
                        "there are more uneven bins than the limit of %d", (int)most);
  return bins;
}

static tally_binning start_binning(const tally_application *call, int64_t bins) {
  tally_binning binning = {.step = TALLY_NONE,
                           .x = tally_as_real(call->graph, call->arg[0]),
                           .ends = call->ends,
                           .operands = {.lo = TALLY_NONE,
                                        .step = TALLY_NONE,
                                        .bins_per_unit = TALLY_NONE,
                                        .last_edge = TALLY_NONE,
                                        .table = TALLY_NONE,
                                        .bins = bins}};
  for (int i = 0; i < call->nargs; i++) binning.fetches |= tally_is_varying(&call->arg[i]);
  return binning;
}

/* The bin is per element, or else per result, even if its arguments change less often. */
static tally_term conclude(tally_graph *graph, tally_binning *binning, int32_t value,
                           int32_t integer, int32_t real) {
  const int32_t edge = tally_uneven_edge(graph, binning, integer);
  tally_term term = tally_conclude_bin(graph, binning, value, edge, real);
  term.uses = binning->fetches ? TALLY_USES_ELEMENT : TALLY_USES_CELL;
  return term;
}

/* A constant or a parameter may be wanted beside elements or beside cells, so it is binned for
 * both. */
static tally_term apply_to_any(tally_application call, tally_apply_fn *apply) {
  if (!call.arg[0].uses) {
    tally_term *cell = TALLY_SCRATCH(call.graph->compiler, tally_term, 1);
    *cell = call.arg[0];
    call.arg[0].uses = TALLY_USES_ELEMENT;
    call.arg[0].as_cell = cell;
  }
  return tally_apply_mixed(&call, apply);
}

static int32_t both(tally_graph *graph, int32_t a, int32_t b) {
  return tally_graph_binary(graph, TALLY_OP_AND, a, b);
}

/* ---- Logarithmic bins ---- */

/* Whether lo is positive, hi is finite, and each edge exceeds the one before by at least 2^-36 of
 * it. The error of a logarithm is then far less than a bin. */
static int32_t are_geometric(tally_graph *graph, int32_t lo, int32_t hi, int64_t bins) {
  const int32_t positive =
      tally_graph_binary(graph, TALLY_OP_LE, tally_graph_real(graph, DBL_MIN), lo);
  const int32_t shrunk = tally_graph_binary(graph, TALLY_OP_MUL, hi,
                                            tally_graph_real(graph, 1 - (double)bins * 0x1p-36));
  return both(graph, both(graph, positive, tally_graph_unary(graph, TALLY_OP_ISFINITE, hi)),
              tally_graph_binary(graph, TALLY_OP_LT, lo, shrunk));
}

static int32_t rough_log(tally_graph *graph, int32_t x) {
  return tally_graph_operation(graph, (tally_node){TALLY_OP_LOG, .real = true,
                                                   .arg = {x, TALLY_NONE, TALLY_NONE},
                                                   .source = TALLY_ESTIMATE});
}

/* A whole real from 0 to 2^31 as an integer, by the method of tally_nearest_edge. */
static int32_t as_integer(tally_graph *graph, int32_t real) {
  const int32_t sum =
      tally_graph_binary(graph, TALLY_OP_ADD, real, tally_graph_real(graph, 0x1p52));
  return both(graph, tally_graph_unary(graph, TALLY_OP_COPY, sum),
              tally_graph_integer(graph, INT32_MAX));
}

/* A sink can bin by one table for all elements, and can itself keep those outside the ends. */
static void describe_for_sinks(tally_graph *graph, tally_binning *binning) {
  tally_bin_operands *operands = &binning->operands;
  if (binning->ends == TALLY_ENDS_CLAMP || binning->ends == TALLY_ENDS_OVERFLOW)
    operands->value = binning->x;
  if (binning->fetches && !tally_graph_is_uniform(graph, binning->x) &&
      tally_graph_is_uniform(graph, operands->bins_per_unit))
    operands->table =
        tally_graph_leaf(graph, TALLY_OP_PARAM, false, table_of_edges(graph, binning).param);
  else
    operands->value = TALLY_NONE;
}

static tally_term number_of_logbin(const tally_application *call) {
  tally_graph *graph = call->graph;
  const int64_t bins = constant_bins(call, call->arg[3], MOST_GEOMETRIC_BINS);
  const int32_t lo = tally_as_real(graph, call->arg[1]);
  const int32_t hi = tally_as_real(graph, call->arg[2]);
  tally_binning binning = start_binning(call, bins);
  binning.bounds[0] = lo;
  binning.bounds[1] = hi;
  binning.bounds[2] = tally_graph_integer(graph, bins);
  if (!(call->arg[1].uses | call->arg[2].uses))
    binning.bounds[2] =
        tally_graph_require(graph, binning.bounds[2], are_geometric(graph, lo, hi, bins),
                            TALLY_BOUNDS_GEOMETRIC, call->token->place);
  tally_note_edges(call, TALLY_GEOMETRIC, &binning);

  tally_bin_operands *operands = &binning.operands;
  const int32_t value = tally_value_to_bin(graph, &binning, lo, hi, hi);
  operands->lo = rough_log(graph, lo);
  operands->bins_per_unit = tally_graph_binary(
      graph, TALLY_OP_DIV, tally_graph_real(graph, (double)bins),
      tally_graph_binary(graph, TALLY_OP_SUB, rough_log(graph, hi), operands->lo));
  const int32_t nearest =
      tally_graph_binary(graph, TALLY_OP_MIN, tally_graph_real(graph, (double)(bins - 1)),
                         tally_graph_ternary(graph, TALLY_OP_NEAR_EDGE, rough_log(graph, value),
                                             operands->lo, operands->bins_per_unit));
  describe_for_sinks(graph, &binning);
  return conclude(graph, &binning, value, as_integer(graph, nearest), nearest);
}

/* A bound that is computed from reductions becomes finished again, if it has been carried. */
static void take_bound(const tally_graph *graph, tally_term *bound) {
  const tally_term *cell = tally_as_cell(bound);
  if (!cell || cell->keys)
    TALLY_REJECT(graph->compiler, bound->place,
                 "the bounds of logbin() cannot come from columns, blocks or keys; use constants, "
                 "call parameters or reductions, or scale the value instead");
  *bound = *cell;
}

tally_term tally_apply_logbin(const tally_application *call) {
  tally_graph *graph = call->graph;
  tally_require_compound(graph);
  tally_application own = *call;
  for (int i = 1; i <= 2; i++) take_bound(graph, &own.arg[i]);
  if (!tally_is_finished(&own.arg[0]) && tally_widen_bounds(&own, TALLY_GEOMETRIC)) {
    const int64_t bins = constant_bins(call, call->arg[3], MOST_GEOMETRIC_BINS);
    own.arg[1] = tally_carry_if(graph, own.arg[1],
                                are_geometric(graph, own.arg[1].node, own.arg[2].node, bins),
                                TALLY_AUTOMATIC_GEOMETRIC);
  }
  return apply_to_any(own, number_of_logbin);
}

/* ---- Listed edges ---- */

/* The edges as per-call reals, and a condition on them besides their order. */
typedef struct edge_list {
  int32_t *nodes;
  int64_t bins;
  int32_t valid;
} edge_list;

static edge_list edges_of_list(const tally_application *call) {
  tally_graph *graph = call->graph;
  const tally_term count = {tally_graph_integer(graph, call->nitems - 1), TALLY_TERM_INTEGER,
                            .place = call->arg[1].place};
  if (call->nitems < 2)
    TALLY_REJECT(graph->compiler, count.place, "a list of edges needs at least two, as in [0, 1]");
  const edge_list list = {TALLY_SCRATCH(graph->compiler, int32_t, call->nitems),
                          constant_bins(call, count, MOST_LISTED_BINS),
                          tally_graph_integer(graph, 1)};
  for (int32_t k = 0; k < call->nitems; k++) {
    if (call->items[k].uses)
      TALLY_REJECT(graph->compiler, call->items[k].place,
                   "a listed edge may use only constants and call parameters; scale the value "
                   "instead, as in bin(x / max(x), [0, 0.1, 1])");
    list.nodes[k] = tally_as_real(graph, call->items[k]);
  }
  return list;
}

static edge_list edges_of_array(const tally_application *call) {
  tally_graph *graph = call->graph;
  const int32_t array = tally_array_argument(call, 1, 1);
  const char *name = tally_graph_array_param(graph, array)->name;
  if (graph->nodes[array].op != TALLY_OP_PARAM)
    TALLY_REJECT(graph->compiler, call->arg[1].place,
                 "'%s' is a block parameter, and an array of edges must be a call parameter", name);
  if (call->nargs < 3 && !call->cells)
    TALLY_REJECT(graph->compiler, call->arg[1].place,
                 "a plan must know how many bins the array '%s' makes; write bin(x, %s, n), or "
                 "follow the key with `into` and a number or a name",
                 name, name);
  edge_list list = {.bins = call->nargs < 3 ? constant_bins(call, *call->cells, MOST_LISTED_BINS) -
                                                  INT64_C(2) * tally_outer_cells(call->ends)
                                            : constant_bins(call, call->arg[2], MOST_LISTED_BINS)};
  if (list.bins < 1)
    TALLY_REJECT(
        graph->compiler, call->cells->place,
        "the count after `into` includes the two cells of `overflow`, so it is at least 3");
  list.nodes = TALLY_SCRATCH(graph->compiler, int32_t, list.bins + 1);
  for (int32_t k = 0; k <= list.bins; k++)
    list.nodes[k] = tally_graph_array_word(graph, array, TALLY_ARRAY_ENTRIES + k);
  list.valid = tally_graph_binary(graph, TALLY_OP_IEQ, tally_graph_integer(graph, list.bins + 1),
                                  tally_graph_array_word(graph, array, TALLY_ARRAY_LENGTH));
  return list;
}

/* The number of bins, with the requirements on their edges. */
static int32_t checked_bins(const tally_application *call, edge_list list) {
  tally_graph *graph = call->graph;
  const tally_place place = call->arg[1].place;
  int32_t bins = tally_graph_require(graph, tally_graph_integer(graph, list.bins), list.valid,
                                     TALLY_EDGES_COUNTED, place);
  int32_t increasing = tally_graph_integer(graph, 1);
  for (int64_t k = 0; k < list.bins; k++)
    increasing = both(graph, increasing,
                      tally_graph_binary(graph, TALLY_OP_LT, list.nodes[k], list.nodes[k + 1]));
  bins = tally_graph_require(graph, bins, increasing, TALLY_EDGES_INCREASING, place);
  if (call->ends != TALLY_ENDS_WRAP) return bins;
  const int32_t period =
      tally_graph_binary(graph, TALLY_OP_SUB, list.nodes[list.bins], list.nodes[0]);
  return tally_graph_require(graph, bins, tally_graph_unary(graph, TALLY_OP_ISFINITE, period),
                             TALLY_PERIOD_FINITE, place);
}

static bool has_edges(const tally_graph *graph, const tally_edges *edges, edge_list list) {
  bool same = edges->spacing == TALLY_LISTED && edges->hi - edges->lo == list.bins;
  for (int64_t k = 0; same && k <= list.bins; k++)
    same = graph->nodes[edges->lo + k].arg[1] == list.nodes[k];
  return same;
}

/* Copies the edges to consecutive nodes, and returns the first. Each copy is a SELECT that passes
 * over the one before, so that whatever needs the last keeps them all. */
static int32_t consecutive(tally_graph *graph, edge_list list) {
  for (int32_t b = 0; b < graph->nbinnings; b++)
    if (has_edges(graph, &graph->binnings[b].edges, list)) return graph->binnings[b].edges.lo;
  const int32_t always = tally_graph_integer(graph, 1);
  const int32_t first = graph->count;
  for (int32_t k = 0; k <= list.bins; k++)
    tally_graph_append(graph,
                       (tally_node){TALLY_OP_SELECT,
                                    TALLY_PER_CALL,
                                    true,
                                    {always, list.nodes[k], k ? first + k - 1 : *list.nodes}});
  return first;
}

/* A bisection finds the last lower edge that the value reaches, or else the first. */
static tally_term number_of_listed_bin(const tally_application *call) {
  tally_graph *graph = call->graph;
  const edge_list list = call->items ? edges_of_list(call) : edges_of_array(call);
  tally_charge_traversal(graph, call->token->place);
  tally_binning binning = start_binning(call, list.bins);
  binning.bounds[2] = checked_bins(call, list);
  binning.bounds[0] = consecutive(graph, list);
  binning.bounds[1] = binning.bounds[0] + (int32_t)list.bins;
  binning.edges = (tally_edges){TALLY_LISTED, binning.bounds[0], binning.bounds[1],
                                binning.bounds[2], .ends = call->ends};

  const int32_t hi = list.nodes[list.bins];
  const int32_t value = tally_value_to_bin(graph, &binning, list.nodes[0], hi, hi);
  int32_t number = tally_graph_integer(graph, 0);
  for (int64_t left = list.bins; left > 1; left -= left / 2) {
    const int32_t further =
        tally_graph_binary(graph, TALLY_OP_IADD, number, tally_graph_integer(graph, left / 2));
    const int32_t reached =
        tally_graph_binary(graph, TALLY_OP_LE, tally_uneven_edge(graph, &binning, further), value);
    number = tally_graph_select(graph, reached, further, number);
  }
  binning.operands.value = TALLY_NONE;
  return conclude(graph, &binning, value, number,
                  tally_graph_unary(graph, TALLY_OP_TO_REAL, number));
}

tally_term tally_apply_listed_bin(const tally_application *call) {
  tally_require_compound(call->graph);
  if (call->items ? call->nargs != 2 : call->nargs > 3 || call->arg[1].type != TALLY_TERM_ARRAY)
    TALLY_REJECT(call->graph->compiler, call->token->place,
                 "bin() takes (x, lo, hi, n), (x, [edges]) or (x, array of edges, n), and then may "
                 "take half_open, clamp, overflow or wrap");
  return apply_to_any(*call, number_of_listed_bin);
}
