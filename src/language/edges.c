/* What a plan does with the edges of bins: it takes their bounds from reductions, and asks for a
 * bin's centre and width. */
#include "language/edges.h"

/* ---- Automatic bounds ---- */

static tally_term count_in_scope(const tally_application *call) {
  const tally_application count = {call->graph, call->token, .plan_filter = call->plan_filter,
                                   .scope = call->scope};
  return tally_apply_reduction(&count, &tally_count_function);
}

/* Whether the bounds are those of no elements: the scope has none, or min() or max() found none. */
static int32_t are_empty(const tally_application *call, int32_t lo, int32_t hi, tally_term *all) {
  tally_graph *graph = call->graph;
  const int32_t infinity = tally_graph_real(graph, INFINITY);
  const int32_t reversed = tally_graph_binary(
      graph, TALLY_OP_EQ, tally_graph_binary(graph, TALLY_OP_SUB, lo, hi), infinity);
  if (all->table != call->scope->table) return reversed;
  const tally_term count = count_in_scope(call);
  tally_depend(graph, all, &count);
  return tally_graph_binary(graph, TALLY_OP_OR, reversed, tally_negation(graph, count).node);
}

static int32_t plus(tally_graph *graph, int32_t node, double constant) {
  return tally_graph_binary(graph, TALLY_OP_ADD, node, tally_graph_real(graph, constant));
}

/* As in numpy.histogram, equal bounds move apart by a half each, and those of no data are 0 and 1.
 * If only one bound is automatic, it is then 1 away from the other. */
bool tally_widen_bounds(tally_application *call) {
  tally_graph *graph = call->graph;
  tally_term *bounds = &call->arg[1];
  const bool automatic[] = {tally_is_finished(&bounds[0]), tally_is_finished(&bounds[1])};
  if (!(automatic[0] || automatic[1]) || tally_is_varying(&bounds[0]) ||
      tally_is_varying(&bounds[1]))
    return false;
  tally_require_compound(graph);
  tally_term all = {.type = TALLY_TERM_REAL};
  for (int i = 0; i < 2; i++) tally_depend(graph, &all, &bounds[i]);
  const int32_t lo = tally_as_real(graph, bounds[0]);
  const int32_t hi = tally_as_real(graph, bounds[1]);
  const int32_t empty = are_empty(call, lo, hi, &all);
  const int32_t equal = tally_graph_binary(graph, TALLY_OP_EQ, lo, hi);
  const int32_t least = !automatic[0]  ? lo
                        : automatic[1] ? tally_graph_real(graph, 0)
                                       : plus(graph, hi, -1);
  const int32_t without_data[] = {least, automatic[1] ? plus(graph, least, 1) : hi};
  for (int i = 0; i < 2; i++) {
    const int32_t given = i ? hi : lo;
    all.place = bounds[i].place;
    all.node =
        tally_graph_select(graph, empty, without_data[i],
                           tally_graph_select(graph, equal, plus(graph, given, i - 0.5), given));
    bounds[i] = all;
  }
  return true;
}

/* ---- Describing bins ---- */

void tally_note_edges(const tally_application *call, tally_binning *binning) {
  tally_graph *graph = call->graph;
  const tally_term *lo = tally_as_cell(&call->arg[1]);
  const tally_term *hi = tally_as_cell(&call->arg[2]);
  if (!lo || !hi || (lo->keys | hi->keys) ||
      graph->nodes[binning->bounds[2]].level != TALLY_PER_CALL || call->arg[3].stage)
    return;
  tally_term all = {0};
  tally_depend(graph, &all, lo);
  tally_depend(graph, &all, hi);
  binning->edges = (tally_edges){TALLY_LINEAR, tally_as_real(graph, *lo), tally_as_real(graph, *hi),
                                 binning->bounds[2], all.table};
  binning->stage = all.stage;
  binning->depth = all.depth;
  if (!graph->staging) return;
  binning->edges.lo = tally_describe_value(graph, binning->edges.lo).value;
  binning->edges.hi = tally_describe_value(graph, binning->edges.hi).value;
}

/* ---- centre() and width() ---- */

typedef enum measure { CENTRE, WIDTH } measure;

static int32_t measured(tally_graph *graph, measure what, int32_t lower, int32_t upper) {
  if (what == WIDTH) return tally_graph_binary(graph, TALLY_OP_SUB, upper, lower);
  const int32_t half = tally_graph_real(graph, 0.5);
  return tally_graph_binary(graph, TALLY_OP_ADD,
                            tally_graph_binary(graph, TALLY_OP_MUL, lower, half),
                            tally_graph_binary(graph, TALLY_OP_MUL, upper, half));
}

static int32_t next_number(tally_graph *graph, int32_t k) {
  return tally_graph_binary(graph, TALLY_OP_IADD, k, tally_graph_integer(graph, 1));
}

static tally_term measure_cell(tally_graph *graph, measure what, int32_t number, tally_term cell) {
  const tally_binning binning = graph->binnings[number];
  int32_t edge[2];
  for (int i = 0; i < 2; i++)
    edge[i] = tally_graph_operation(
        graph, (tally_node){TALLY_OP_EDGE, .real = true,
                            .arg = {i ? next_number(graph, cell.node) : cell.node, binning.edges.lo,
                                    binning.edges.hi},
                            .source = number});
  tally_term term = {measured(graph, what, edge[0], edge[1]),
                     TALLY_TERM_REAL,
                     TALLY_USES_CELL | TALLY_USES_EDGES,
                     cell.place,
                     .table = binning.edges.table,
                     .stage = binning.stage,
                     .depth = binning.depth};
  tally_depend(graph, &term, &cell);
  return term;
}

static tally_term apply_measure(const tally_application *call, measure what) {
  tally_graph *graph = call->graph;
  const tally_term *bin = &call->arg[0];
  tally_require_compound(graph);
  const int32_t number = tally_graph_find_binning(graph, bin->node);
  if (number == TALLY_NONE)
    TALLY_REJECT(graph->compiler, bin->place,
                 "%.*s() takes a bin, or the name of one, as in iz = bin(z, 0, 1, 100)",
                 TALLY_SHOW(call->token->text));
  const tally_binning binning = graph->binnings[number];
  const int32_t lower = tally_edge_of_element(graph, &binning, bin->node);
  const int32_t upper = tally_edge_of_element(graph, &binning, next_number(graph, bin->node));
  const int32_t outside =
      tally_graph_binary(graph, TALLY_OP_ILT, bin->node, tally_graph_integer(graph, 0));
  tally_term term =
      tally_term_of(graph, tally_graph_select(graph, outside, tally_graph_real(graph, NAN),
                                              measured(graph, what, lower, upper)));
  tally_depend(graph, &term, bin);
  if (!bin->as_cell || !binning.edges.spacing) return term;
  tally_term *cell = TALLY_SCRATCH(graph->compiler, tally_term, 1);
  *cell = measure_cell(graph, what, number, *bin->as_cell);
  term.as_cell = cell;
  return term;
}

tally_term tally_apply_centre(const tally_application *call) { return apply_measure(call, CENTRE); }
tally_term tally_apply_width(const tally_application *call) { return apply_measure(call, WIDTH); }
