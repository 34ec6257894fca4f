/* Brings the operands of an operator or a function together. mixing.h has the rules. */
#include "language/mixing.h"

#include <string.h>

static bool tables_agree(const tally_graph *graph, int32_t a, int32_t b) {
  return tally_is_outer_table(graph, a, b) || tally_is_outer_table(graph, b, a);
}

void tally_depend(const tally_graph *graph, tally_term *term, const tally_term *operand) {
  if (!tables_agree(graph, term->table, operand->table))
    TALLY_REJECT(graph->compiler, operand->place,
                 "this is a table by %s, and the one beside it is by %s; tables combine only if "
                 "they have the same keys, or one has the outer keys of the other",
                 tally_table_text(graph, operand->table).text,
                 tally_table_text(graph, term->table).text);
  if (tally_is_outer_table(graph, term->table, operand->table)) term->table = operand->table;
  if (operand->stage > term->stage) term->stage = operand->stage;
  if (operand->depth > term->depth) term->depth = operand->depth;
  term->uses |= operand->uses;
  term->keys |= operand->keys;
}

void tally_check_table(const tally_graph *graph, const tally_term *term, int32_t table) {
  if (!tally_is_outer_table(graph, term->table, table))
    TALLY_REJECT(
        graph->compiler, term->place,
        "a table by %s stands beside a column or another per-element value, outside the "
        "group of those keys; move this into that group, where each element has a cell, or "
        "reduce the table first, as in max(table)",
        tally_table_text(graph, term->table).text);
  if (tally_table_is_spread(graph, term->table))
    TALLY_REJECT(graph->compiler, term->place,
                 "an element has no one cell in a table by %s, which is spread, so a later stage "
                 "cannot use that table; compute it in a group without spread()",
                 tally_table_text(graph, term->table).text);
  if (term->uses & TALLY_USES_SPREAD)
    TALLY_REJECT(
        graph->compiler, term->place,
        "spread() has no one value for an element, and must be a whole key, as in "
        "by spread(bin(x, 0, 1, 100), 1); for the element's own bin, name the bin inside it");
}

static const tally_term *keep(const tally_graph *graph, tally_term term) {
  tally_term *kept = TALLY_SCRATCH(graph->compiler, tally_term, 1);
  *kept = term;
  return kept;
}

void tally_recognise_key(tally_graph *graph, tally_term *term, int32_t table) {
  const tally_staging *s = graph->staging;
  int32_t found = TALLY_NONE;
  for (int32_t k = 0; s && tally_is_varying(term) && k < s->nkeys; k++)
    if (s->keys[k].written == term->node && (!term->order || s->keys[k].key.order == term->order) &&
        (found == TALLY_NONE || tally_keys_of_table(graph, table) >> k & 1))
      found = k;
  if (found == TALLY_NONE) return;
  const int32_t cell = tally_graph_leaf(graph, TALLY_OP_CELL, false, found);
  if (term->as_cell && term->as_cell->node == cell) return; /* which may know its table */
  graph->bounds[cell] = (tally_bounds){0, s->keys[found].key.count - 1};
  term->as_cell = keep(graph, (tally_term){cell, TALLY_TERM_INTEGER, TALLY_USES_CELL, term->place,
                                           .keys = UINT64_C(1) << found});
}

tally_named_output tally_output_of(tally_graph *graph, tally_term term) {
  const bool finished = !graph->elementwise || tally_is_finished(&term);
  const bool converts = finished && (term.may_wrap || tally_is_unsigned(term));
  const int32_t real = converts ? tally_as_real(graph, term) : TALLY_NONE;
  const bool keeps_bits = !finished && term.type == TALLY_TERM_HUGE;
  const int32_t table = term.table;
  if (term.type != TALLY_TERM_POSITION && !keeps_bits) term = tally_as_number(graph, term);
  if (!finished) term.node = tally_graph_per_element(graph, term.node);
  const tally_kind kind = term.type == TALLY_TERM_REAL       ? TALLY_REAL
                          : term.type == TALLY_TERM_POSITION ? TALLY_POSITION
                                                             : TALLY_INTEGER;
  return (tally_named_output){.kind = kind,
                              .node = term.node,
                              .combiner = term.combiner,
                              .is_unsigned = tally_is_unsigned(term),
                              .real_node = converts ? real : term.node,
                              .table = table};
}

/* Makes an intermediate of a per-result node of the term, and returns the node through which
 * elements read it. */
static int32_t carry_node(tally_graph *graph, const tally_term *term, int32_t node, int32_t valid,
                          tally_requirement requirement) {
  const tally_intermediate intermediate = tally_add_intermediate(
      graph, (tally_intermediate){node, term->table, term->stage, .valid = valid, requirement,
                                  term->place.line, term->place.column});
  if (!intermediate.fetched)
    return tally_graph_leaf(graph, TALLY_OP_PARAM, graph->nodes[node].real, intermediate.param);
  return tally_fetch_intermediate(
      graph, &intermediate,
      tally_word_of_element(graph, term->table, intermediate.per_axis, 1, TALLY_NONE));
}

/* An integer that has overflowed or has no value must fail the call only if an element uses it. So
 * such an element also computes int() of NaN, which the guard reports. */
static int32_t fault_unless(tally_graph *graph, const tally_term *term, int32_t integer,
                            int32_t sound) {
  const int32_t zero_or_nan =
      tally_graph_select(graph, sound, tally_graph_real(graph, 0), tally_graph_real(graph, NAN));
  const int32_t carried = carry_node(graph, term, zero_or_nan, TALLY_NONE, 0);
  const tally_place place = graph->place;
  graph->place = term->place;
  const int32_t unsound = tally_truncated(graph, tally_graph_per_element(graph, carried)).node;
  graph->place = place;
  return tally_graph_select(graph, unsound, tally_graph_integer(graph, 0), integer);
}

static tally_term carry(tally_graph *graph, tally_term term, int32_t valid,
                        tally_requirement requirement) {
  tally_require_compound(graph);
  const tally_term number = tally_as_number(graph, term);
  const tally_value_facts facts = tally_describe_value(graph, number.node);
  const int32_t sound = tally_both_hold(graph, facts.present, facts.fits);
  const int32_t node = carry_node(graph, &term, facts.value, valid, requirement);
  return (tally_term){sound == TALLY_NONE ? node : fault_unless(graph, &term, node, sound),
                      number.type,
                      TALLY_USES_ELEMENT,
                      term.place,
                      .table = term.table,
                      .stage = term.stage,
                      .as_cell = keep(graph, term)};
}

tally_term tally_carry(tally_graph *graph, tally_term term) {
  return tally_is_finished(&term) ? carry(graph, term, TALLY_NONE, 0) : term;
}

tally_term tally_carry_if(tally_graph *graph, tally_term term, int32_t valid,
                          tally_requirement requirement) {
  return carry(graph, term, tally_describe_value(graph, valid).value, requirement);
}

tally_term tally_finished_as_real(tally_graph *graph, tally_term term) {
  if (!tally_is_finished(&term)) return term;
  term.node = tally_as_real(graph, term);
  term.type = TALLY_TERM_REAL;
  term.may_wrap = false;
  return term;
}

/* Whether the call is arithmetic that converts its integers to reals. */
static bool is_real_arithmetic(const tally_application *call) {
  const char *symbol = call->token->symbol;
  if (!symbol || call->nargs != 2 || !strchr("+-*/", *symbol)) return false;
  return *symbol == '/' || call->arg[0].type == TALLY_TERM_REAL ||
         call->arg[1].type == TALLY_TERM_REAL;
}

static tally_term apply_alike(const tally_application *call, tally_apply_fn *apply) {
  tally_term all = {0};
  for (int i = 0; i < call->nargs; i++) tally_depend(call->graph, &all, &call->arg[i]);
  tally_term term = apply(call);
  tally_depend(call->graph, &term, &all);
  term.as_cell = NULL;
  return term;
}

/* Replaces each argument with its value for each cell. Returns false if one has none, or if their
 * tables differ. */
static bool turn_to_cells(tally_application *call) {
  int32_t widest = 0;
  for (int i = 0; i < call->nargs; i++) {
    const tally_term *cell = tally_as_cell(&call->arg[i]);
    if (!cell || !tables_agree(call->graph, widest, cell->table)) return false;
    if (tally_is_outer_table(call->graph, widest, cell->table)) widest = cell->table;
    call->arg[i] = *cell;
  }
  return true;
}

/* Whether the finished arguments of `call` make a table with every key that `cells` uses. */
static bool has_table_of(const tally_application *call, const tally_application *cells) {
  tally_term finished = {0};
  tally_term all = {0};
  for (int i = 0; i < call->nargs; i++) {
    if (tally_is_finished(&call->arg[i])) tally_depend(call->graph, &finished, &call->arg[i]);
    tally_depend(call->graph, &all, &cells->arg[i]);
  }
  return finished.uses && all.table == finished.table &&
         !(all.keys & ~tally_keys_of_table(call->graph, all.table));
}

tally_term tally_apply_mixed(const tally_application *call, tally_apply_fn *apply) {
  bool varying = false;
  bool finished = false;
  for (int i = 0; i < call->nargs; i++) {
    varying |= tally_is_varying(&call->arg[i]);
    finished |= tally_is_finished(&call->arg[i]);
  }
  if (varying && finished) tally_require_compound(call->graph);
  if (!varying || !call->graph->staging) return apply_alike(call, apply);

  tally_application cells = *call;
  const bool has_cells = turn_to_cells(&cells);
  if (has_cells && has_table_of(call, &cells)) return apply_alike(&cells, apply);
  tally_application elements = *call;
  for (int i = 0; i < call->nargs; i++) {
    tally_term *arg = &elements.arg[i];
    if (is_real_arithmetic(call)) *arg = tally_finished_as_real(call->graph, *arg);
    *arg = tally_carry(call->graph, *arg);
  }
  tally_term term = apply_alike(&elements, apply);
  if (!has_cells) return term;
  tally_term cell = apply_alike(&cells, apply);
  cell.place = call->token->place;
  term.as_cell = keep(call->graph, cell);
  return term;
}
