/* What a plan does with the edges of bins: it takes their bounds from reductions, and asks for a
 * bin's centre and width. */
#include "language/edges.h"

#include "language/moments.h"

/* ---- Automatic bounds ---- */

static tally_term count_in_scope(const tally_application *call) {
  const tally_application count = {call->graph, call->token, .plan_filter = call->plan_filter,
                                   .scope = call->scope};
  return tally_apply_reduction(&count, &tally_count_function);
}

/* The number of elements that an accumulator of a bound takes. For one over the cells of a table it
 * is that of the bin's own scope, or TALLY_NONE if that has other keys than the bounds. */
static int32_t count_behind(const tally_application *call, tally_node accumulator,
                            tally_term *all) {
  tally_graph *graph = call->graph;
  if (graph->staging->sites[accumulator.site].domain.over) {
    if (all->table != call->scope->table) return TALLY_NONE;
    const tally_term count = count_in_scope(call);
    tally_depend(graph, all, &count);
    return count.node;
  }
  const tally_term mask = {accumulator.arg[TALLY_MASK], TALLY_TERM_INTEGER};
  graph->site = accumulator.site;
  return tally_reduction_count(
      &(tally_application){graph, .filter = mask.node == TALLY_NONE ? NULL : &mask});
}

/* Whether the bounds are those of no data: they are useless, and one of their reductions selected
 * nothing. */
static int32_t are_empty(const tally_application *call, tally_spacing spacing, int32_t lo,
                         int32_t hi, tally_term *all) {
  tally_graph *graph = call->graph;
  tally_charge_traversal(graph, graph->place);
  const int32_t nodes = graph->count;
  bool *used = TALLY_SCRATCH(graph->compiler, bool, nodes);
  used[lo] = used[hi] = true;
  tally_graph_mark_operands(graph, used);
  const int32_t span = tally_graph_binary(graph, TALLY_OP_SUB, hi, lo);
  int32_t empty = tally_graph_binary(graph, TALLY_OP_EQ, span, tally_graph_real(graph, -INFINITY));
  for (int32_t n = 0; n < nodes; n++) {
    if (!used[n] || graph->nodes[n].op != TALLY_OP_ACCUMULATOR) continue;
    const int32_t count = count_behind(call, graph->nodes[n], all);
    if (count != TALLY_NONE)
      empty = tally_graph_binary(graph, TALLY_OP_OR, empty,
                                 tally_negation(graph, tally_term_of(graph, count)).node);
  }
  const int32_t zero = tally_graph_real(graph, 0);
  int32_t usable = tally_both_hold(graph, tally_graph_binary(graph, TALLY_OP_LT, zero, span),
                                   tally_graph_unary(graph, TALLY_OP_ISFINITE, span));
  if (spacing != TALLY_LINEAR)
    usable = tally_both_hold(graph, usable, tally_graph_binary(graph, TALLY_OP_LT, zero, lo));
  return tally_both_hold(graph, empty, tally_negation(graph, tally_term_of(graph, usable)).node);
}

/* A bound that is moved by `halves` of a unit, which for logarithmic bins is a factor of 4. */
static int32_t moved(tally_graph *graph, tally_spacing spacing, int32_t node, int halves) {
  return spacing == TALLY_LINEAR
             ? tally_graph_binary(graph, TALLY_OP_ADD, node, tally_graph_real(graph, 0.5 * halves))
             : tally_graph_binary(graph, TALLY_OP_MUL, node,
                                  tally_graph_real(graph, ldexp(1, halves)));
}

/* As in numpy.histogram, equal bounds move apart by a half each, and those of no data are 0 and 1.
 * If only one bound is automatic, it is then 1 away from the other. */
bool tally_widen_bounds(tally_application *call, tally_spacing spacing) {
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
  const int32_t empty = are_empty(call, spacing, lo, hi, &all);
  const int32_t equal = tally_graph_binary(graph, TALLY_OP_EQ, lo, hi);
  const int32_t least = !automatic[0]  ? lo
                        : automatic[1] ? tally_graph_real(graph, spacing != TALLY_LINEAR)
                                       : moved(graph, spacing, hi, -2);
  const int32_t without_data[] = {least, automatic[1] ? moved(graph, spacing, least, 2) : hi};
  for (int i = 0; i < 2; i++) {
    const int32_t given = i ? hi : lo;
    all.place = bounds[i].place;
    all.node = tally_graph_select(
        graph, empty, without_data[i],
        tally_graph_select(graph, equal, moved(graph, spacing, given, 2 * i - 1), given));
    bounds[i] = all;
  }
  return true;
}

/* ---- Describing bins ---- */

void tally_note_edges(const tally_application *call, tally_spacing spacing,
                      tally_binning *binning) {
  tally_graph *graph = call->graph;
  const tally_term *lo = tally_as_cell(&call->arg[1]);
  const tally_term *hi = tally_as_cell(&call->arg[2]);
  if (!lo || !hi || (lo->keys | hi->keys) ||
      graph->nodes[binning->bounds[2]].level != TALLY_PER_CALL || call->arg[3].stage)
    return;
  tally_term all = {0};
  tally_depend(graph, &all, lo);
  tally_depend(graph, &all, hi);
  binning->edges = (tally_edges){spacing,
                                 tally_as_real(graph, *lo),
                                 tally_as_real(graph, *hi),
                                 binning->bounds[2],
                                 all.table,
                                 call->ends};
  binning->stage = all.stage;
  binning->depth = all.depth;
  if (!graph->staging) return;
  binning->edges.lo = tally_describe_value(graph, binning->edges.lo).value;
  binning->edges.hi = tally_describe_value(graph, binning->edges.hi).value;
}

static bool same_edges(const tally_edges *a, const tally_edges *b) {
  return a->spacing == b->spacing && a->lo == b->lo && a->hi == b->hi && a->bins == b->bins;
}

/* An EDGE names the first binning with these edges, so that equal bins have the same nodes. That
 * may be the one which is about to be noted. */
int32_t tally_edge_of_cell(tally_graph *graph, const tally_binning *binning, int32_t number) {
  int32_t first = 0;
  while (first < graph->nbinnings && !same_edges(&graph->binnings[first].edges, &binning->edges))
    first++;
  return tally_graph_operation(
      graph, (tally_node){TALLY_OP_EDGE, .real = true,
                          .arg = {number, binning->edges.lo, binning->edges.hi}, .source = first});
}

/* ---- centre() and width() ---- */

typedef enum measure { CENTRE, WIDTH } measure;

typedef int32_t edge_fn(tally_graph *graph, const tally_binning *binning, int32_t number);

/* The lower or the `upper` edge of a cell. With `overflow`, the outermost are infinite. */
static int32_t edge_beside(tally_graph *graph, const tally_binning *binning, edge_fn *edge_of,
                           int32_t cell, bool upper) {
  const int outer = tally_outer_cells(binning->ends);
  const int32_t number = upper == outer
                             ? cell
                             : tally_graph_binary(graph, TALLY_OP_IADD, cell,
                                                  tally_graph_integer(graph, upper - outer));
  const int32_t edge = edge_of(graph, binning, number);
  if (!outer) return edge;
  const int32_t before =
      tally_graph_binary(graph, TALLY_OP_ISUB, cell, tally_graph_integer(graph, 1));
  const int32_t outermost = tally_graph_binary(
      graph, TALLY_OP_IEQ, before, upper ? binning->bounds[2] : tally_graph_integer(graph, -1));
  return tally_graph_select(graph, outermost, tally_graph_real(graph, upper ? INFINITY : -INFINITY),
                            edge);
}

static int32_t measured(tally_graph *graph, measure what, const tally_binning *binning,
                        edge_fn *edge_of, int32_t cell) {
  const int32_t lower = edge_beside(graph, binning, edge_of, cell, false);
  const int32_t upper = edge_beside(graph, binning, edge_of, cell, true);
  if (what == WIDTH) return tally_graph_binary(graph, TALLY_OP_SUB, upper, lower);
  const int32_t half = tally_graph_real(graph, 0.5);
  return tally_graph_binary(graph, TALLY_OP_ADD,
                            tally_graph_binary(graph, TALLY_OP_MUL, lower, half),
                            tally_graph_binary(graph, TALLY_OP_MUL, upper, half));
}

static tally_term measure_cell(tally_graph *graph, measure what, const tally_binning *binning,
                               tally_term cell) {
  tally_term term = {measured(graph, what, binning, tally_edge_of_cell, cell.node),
                     TALLY_TERM_REAL,
                     TALLY_USES_CELL | TALLY_USES_EDGES,
                     cell.place,
                     .table = binning->edges.table,
                     .stage = binning->stage,
                     .depth = binning->depth};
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
  edge_fn *edge_of = binning.edges.spacing > TALLY_LINEAR ? tally_uneven_edge : tally_linear_edge;
  const int32_t own = measured(graph, what, &binning, edge_of, bin->node);
  const int32_t outside =
      tally_graph_binary(graph, TALLY_OP_ILT, bin->node, tally_graph_integer(graph, 0));
  tally_term term =
      tally_term_of(graph, tally_graph_select(graph, outside, tally_graph_real(graph, NAN), own));
  tally_depend(graph, &term, bin);
  if (!bin->as_cell || !binning.edges.spacing) return term;
  tally_term *cell = TALLY_SCRATCH(graph->compiler, tally_term, 1);
  *cell = measure_cell(graph, what, &binning, *bin->as_cell);
  term.as_cell = cell;
  return term;
}

tally_term tally_apply_centre(const tally_application *call) { return apply_measure(call, CENTRE); }
tally_term tally_apply_width(const tally_application *call) { return apply_measure(call, WIDTH); }
