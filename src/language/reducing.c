/* Decides what a reduction runs over, and in which stage: the elements of its scope, or the cells
 * of a table. reductions.c then lowers it in the same way for both. */
#include "language/spread.h"

/* A call's arguments, and then its filter if it has one. */
typedef struct operands {
  tally_application call;
  tally_term filter, share;
  tally_term *list[TALLY_MAX_ARGUMENTS + 1];
  int32_t count;
} operands;

static void list_operands(operands *o, const tally_application *call) {
  o->call = *call;
  for (o->count = 0; o->count < call->nargs; o->count++) o->list[o->count] = &o->call.arg[o->count];
  if (!call->filter) return;
  o->filter = *call->filter;
  o->call.filter = o->list[o->count++] = &o->filter;
}

static tally_term finished_in(tally_term term, tally_domain domain) {
  return (tally_term){term.node,
                      term.type,
                      TALLY_USES_REDUCTION,
                      term.place,
                      term.may_wrap,
                      term.estimate,
                      .table = domain.table,
                      .stage = domain.stage,
                      .depth = domain.depth};
}

/* ---- Over elements ---- */

/* Carries the operand if it is finished, and returns the stage in which it can be reduced. */
static int32_t take_for_elements(tally_graph *graph, tally_term *operand, int32_t table) {
  *operand = tally_carry(graph, *operand);
  tally_check_table(graph, operand, table);
  return operand->stage + 1;
}

static void refuse_table_in_its_group(const operands *o) {
  const tally_term *table = NULL;
  for (int32_t i = 0; i < o->count; i++) {
    if (tally_is_varying(o->list[i])) return;
    if (o->list[i]->table) table = o->list[i];
  }
  if (table)
    TALLY_REJECT(
        o->call.graph->compiler, table->place,
        "inside its group, a table by %s has one value, so %.*s() has nothing to run over; "
        "to reduce its cells, write this after the group's closing brace",
        tally_table_text(o->call.graph, table->table).text, TALLY_SHOW(o->call.token->text));
}

static tally_term reduce_elements(operands *o, const tally_function *reduction) {
  tally_graph *graph = o->call.graph;
  const tally_scope *scope = o->call.scope;
  refuse_table_in_its_group(o);
  tally_site site = {{scope->table, .stage = scope->stage + 1},
                     o->call.plan_filter ? o->call.plan_filter->node : TALLY_NONE};
  for (int32_t i = 0; i < o->count; i++)
    site.domain.stage =
        (int32_t)tally_max(site.domain.stage, take_for_elements(graph, o->list[i], scope->table));
  if (graph->staging) graph->site = tally_staging_site(graph, site);
  tally_apply_share(&o->call, reduction, &o->share);
  return finished_in(reduction->apply(&o->call), site.domain);
}

/* ---- Over cells ---- */

/* The operand that makes a reduction run over cells, or NULL. */
static const tally_term *wider_table(const operands *o) {
  const tally_term *wider = NULL;
  for (int32_t i = 0; i < o->count; i++) {
    const tally_term *cell = tally_as_cell(o->list[i]);
    if (!cell) return NULL;
    if (!tally_is_outer_table(o->call.graph, cell->table, o->call.scope->table)) wider = o->list[i];
  }
  return wider;
}

/* Turns an operand into its value for each cell, and adds what that depends on to `all`. */
static void take_for_cells(const tally_graph *graph, tally_term *operand, tally_term *all) {
  const tally_place place = operand->place;
  if (!tally_as_cell(operand))
    TALLY_REJECT(graph->compiler, place,
                 "a column or another per-element value stands beside a table, where each cell "
                 "needs one value; reduce it first, inside the table's group");
  *operand = *tally_as_cell(operand);
  operand->place = place;
  tally_depend(graph, all, operand);
}

static void check_keys(const operands *o, int32_t table) {
  const tally_graph *graph = o->call.graph;
  for (int32_t i = 0; i < o->count; i++)
    if (o->list[i]->keys & ~tally_keys_of_table(graph, table))
      TALLY_REJECT(graph->compiler, o->list[i]->place,
                   "this is computed from a key that the table beside it lacks: its keys are %s",
                   tally_table_text(graph, table).text);
}

/* Turns a finished operand into a hidden column. Returns a truth that holds in the cells where its
 * integer has overflowed or is missing, or TALLY_NONE. */
static int32_t make_column(tally_graph *graph, tally_term *operand) {
  if (!tally_is_finished(operand)) return TALLY_NONE;
  const tally_term number = tally_as_number(graph, *operand);
  const tally_value_facts facts = tally_describe_value(graph, number.node);
  *operand = (tally_term){tally_hidden_column(graph, facts.value), number.type, TALLY_USES_ELEMENT,
                          operand->place};
  const int32_t valid = tally_both_hold(graph, facts.present, facts.fits);
  return valid == TALLY_NONE ? valid : tally_negation(graph, tally_term_of(graph, valid)).node;
}

static int32_t either(tally_graph *graph, int32_t a, int32_t b) {
  if (a == TALLY_NONE || b == TALLY_NONE) return a == TALLY_NONE ? b : a;
  return tally_graph_binary(graph, TALLY_OP_OR, a, b);
}

/* Turns all operands into columns. Returns a further column, which is nonzero in the cells that
 * spoil the reduction, or TALLY_NONE. */
static int32_t make_columns(operands *o) {
  tally_graph *graph = o->call.graph;
  int32_t spoilt = TALLY_NONE;
  for (int32_t i = 0; i < o->call.nargs; i++)
    spoilt = either(graph, spoilt, make_column(graph, o->list[i]));
  if (o->call.filter && spoilt != TALLY_NONE) {
    const int32_t selected =
        tally_describe_value(graph, tally_as_truth(graph, o->filter).node).value;
    spoilt = tally_graph_binary(graph, TALLY_OP_AND, spoilt, selected);
  }
  if (o->call.filter) spoilt = either(graph, spoilt, make_column(graph, &o->filter));
  return spoilt == TALLY_NONE ? spoilt : tally_hidden_column(graph, spoilt);
}

/* Makes a real NaN, and an integer count as overflowed, where the reading `spoilt` is nonzero. */
static tally_term unless_spoilt(tally_graph *graph, tally_term term, int32_t spoilt) {
  const int32_t nan = tally_graph_real(graph, NAN);
  if (term.type == TALLY_TERM_REAL) {
    term.node = tally_graph_select(graph, spoilt, nan, term.node);
    return term;
  }
  if (term.may_wrap) term.estimate = tally_graph_select(graph, spoilt, nan, term.estimate);
  term.node = tally_graph_require(graph, term.node,
                                  tally_negation(graph, tally_term_of(graph, spoilt)).node,
                                  TALLY_INTEGER_FITS, graph->place);
  return term;
}

/* An integer that may have overflowed, or have no value, can be ordered only as a real, which may
 * be rounded. So its position is first sought among the reals. This then narrows the filter to the
 * cells that tie with that one, where the integers decide. */
static void select_ties(operands *o, const tally_function *reduction, tally_term *all) {
  tally_graph *graph = o->call.graph;
  tally_term *value = o->list[0];
  const tally_term number = tally_as_number(graph, *value);
  const tally_value_facts facts = tally_describe_value(graph, number.node);
  const int32_t sound = tally_both_hold(graph, facts.present, facts.fits);
  if (sound == TALLY_NONE) return;

  tally_application rough = o->call;
  const tally_term real = rough.arg[0] = rough.arg[1] = tally_finished_as_real(graph, *value);
  rough.arg[0] = tally_apply_reduction(&rough, reduction);
  const tally_term extreme = tally_apply_at(&rough);
  tally_depend(graph, all, &extreme);
  const tally_term ties = {either(graph,
                                  tally_graph_binary(graph, TALLY_OP_EQ, real.node, extreme.node),
                                  tally_graph_unary(graph, TALLY_OP_ISNAN, real.node)),
                           TALLY_TERM_TRUTH, TALLY_USES_REDUCTION};
  o->filter = tally_conjunction(graph, &ties, o->call.filter);
  o->call.filter = &o->filter;

  const int64_t least = tally_is_unsigned(number) ? 0 : INT64_MIN;
  const int32_t saturated = tally_graph_select(
      graph, tally_graph_binary(graph, TALLY_OP_LT, real.node, tally_graph_real(graph, 0)),
      tally_graph_integer(graph, least), tally_graph_integer(graph, ~least));
  *value = (tally_term){tally_graph_select(graph, sound, facts.value, saturated), number.type,
                        value->uses, value->place};
}

/* A group's `where` selects elements. So a table that is reduced in the group must have been filled
 * under that condition, or else the condition would be ignored. */
static void check_group_filter(const operands *o, int32_t table) {
  const tally_graph *graph = o->call.graph;
  const tally_staging *s = graph->staging;
  const tally_scope *scope = o->call.scope;
  tally_charge_traversal(graph, graph->place);
  bool *used = TALLY_SCRATCH(graph->compiler, bool, graph->count);
  for (int32_t i = 0; i < o->count; i++) used[o->list[i]->node] = true;
  bool reduces = false;
  for (int32_t n = graph->count - 1; n >= 0; n--) {
    const tally_node *node = &graph->nodes[n];
    if (!used[n]) continue;
    reduces |= node->op == TALLY_OP_ACCUMULATOR && !s->sites[node->site].domain.over;
    for (int i = 0; i < 3; i++)
      if (node->arg[i] != TALLY_NONE) used[node->arg[i]] = true;
    if (tally_is_load(node) && node->source >= s->first_hidden_column)
      used[s->hidden_columns[node->source - s->first_hidden_column]] = true;
  }
  if (reduces ? !used[scope->filter.node] : scope->tested_keys & tally_keys_of_table(graph, table))
    TALLY_REJECT(graph->compiler, o->call.token->place,
                 "a group's `where` selects elements, and this table was not filled under it; to "
                 "select cells, move this out of the group, as in sum(table where k > 0)");
}

static tally_term reduce_cells(operands *o, const tally_function *reduction, bool running) {
  tally_graph *graph = o->call.graph;
  const int32_t scope = o->call.scope->table;
  tally_term all = {.table = scope};
  for (int32_t i = 0; i < o->count; i++) take_for_cells(graph, o->list[i], &all);
  if (!all.table)
    TALLY_REJECT(graph->compiler, o->call.token->place,
                 "cumsum() runs along the last key of a table, and this is a single value; put it "
                 "in a `by` group, or use tally_scan for a running total of the elements");
  check_keys(o, all.table);
  if (o->call.scope->narrowed) check_group_filter(o, all.table);
  if (reduction->gives_position) select_ties(o, reduction, &all);
  for (int32_t i = reduction->keeps_type; reduction->weighted && i < o->call.nargs; i++)
    *o->list[i] = tally_finished_as_real(graph, *o->list[i]);
  const tally_domain domain = {running ? all.table : scope, all.table, all.stage, all.depth + 1,
                               running};
  const int32_t spoilt = make_columns(o);
  graph->site = tally_staging_site(graph, (tally_site){domain, TALLY_NONE});
  o->call.plan_filter = NULL;
  const tally_term term = finished_in(reduction->apply(&o->call), domain);
  if (spoilt == TALLY_NONE || reduction->gives_position) return term;
  const int32_t counter = tally_graph_accumulator(graph, TALLY_ADD, TALLY_NONE, spoilt);
  return unless_spoilt(
      graph, term, tally_graph_reading(graph, TALLY_READ_TOTAL, counter, TALLY_NONE, TALLY_NONE));
}

/* ---- The calls ---- */

tally_term tally_apply_reduction(const tally_application *call, const tally_function *reduction) {
  operands o;
  list_operands(&o, call);
  if (call->graph->elementwise) tally_require_compound(call->graph);
  if (wider_table(&o)) return reduce_cells(&o, reduction, false);
  tally_term term = reduce_elements(&o, reduction);
  term.combiner = reduction->combiner;
  return term;
}

tally_term tally_apply_cumsum(const tally_application *call) {
  operands o;
  list_operands(&o, call);
  tally_require_compound(call->graph);
  if (!tally_as_cell(o.list[0]))
    TALLY_REJECT(
        call->graph->compiler, o.list[0]->place,
        "cumsum() takes a table, as in cumsum(sum(w)) in a `by` group; for a running total "
        "of the elements, use tally_scan");
  const tally_term *cell = tally_as_cell(o.list[0]);
  if (!tally_is_finished(cell)) o.list[0]->uses |= TALLY_USES_CELL; /* a constant in every cell */
  return reduce_cells(&o, &tally_sum_function, true);
}

/* If the expression is known later than the position, the position is found again at that time. */
tally_term tally_apply_at(const tally_application *call) {
  tally_graph *graph = call->graph;
  if (call->arg[0].type != TALLY_TERM_POSITION)
    TALLY_REJECT(graph->compiler, call->arg[0].place,
                 "the first argument of at() must be a position, from argmin() or argmax()");
  const tally_node position = graph->nodes[graph->nodes[call->arg[0].node].arg[0]];
  tally_site site = {{.stage = 1}};
  if (graph->staging) site = graph->staging->sites[position.site];
  operands o = {.call = *call, .count = 1};
  tally_term *value = o.list[0] = &o.call.arg[1];
  int32_t spoilt = TALLY_NONE;
  if (site.domain.over) {
    tally_term all = {.table = site.domain.over};
    take_for_cells(graph, value, &all);
    if (all.table != site.domain.over)
      TALLY_REJECT(graph->compiler, value->place,
                   "this is a table by %s, and the position is a cell of one by %s",
                   tally_table_text(graph, all.table).text,
                   tally_table_text(graph, site.domain.over).text);
    check_keys(&o, all.table);
    site.domain.stage = (int32_t)tally_max(site.domain.stage, all.stage);
    site.domain.depth = (int32_t)tally_max(site.domain.depth, all.depth + 1);
    spoilt = make_column(graph, value);
  } else {
    site.domain.stage =
        (int32_t)tally_max(site.domain.stage, take_for_elements(graph, value, site.domain.table));
  }
  if (graph->staging) graph->site = tally_staging_site(graph, site);
  tally_term term = tally_as_number(graph, *value);
  const int32_t accumulator = tally_graph_accumulator(graph, (tally_primitive)position.source,
                                                      position.arg[0], position.arg[1]);
  term.node = tally_graph_reading(graph, TALLY_READ_PAYLOAD, accumulator, term.node, TALLY_NONE);
  term = finished_in(term, site.domain);
  if (spoilt == TALLY_NONE) return term;
  return unless_spoilt(graph, term,
                       tally_graph_reading(graph, TALLY_READ_PAYLOAD, accumulator,
                                           tally_hidden_column(graph, spoilt), TALLY_NONE));
}
