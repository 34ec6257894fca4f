/* Keeps the keys, tables, sites and intermediates of a compound plan, each once and within the
 * limits. */
#include "planner/staging.h"

#include <stdio.h>
#include <string.h>

enum { MOST_SITES = 1024, MOST_WORK = 1 << 24 };

void tally_require_compound(const tally_graph *graph) {
  if (graph->staging) return;
  graph->compiler->needs_compound = true;
  longjmp(graph->compiler->exit, 1);
}

void tally_charge_traversal(const tally_graph *graph, tally_place place) {
  if (!graph->staging) return;
  graph->staging->work += graph->count;
  if (graph->staging->work > MOST_WORK)
    tally_compiler_fail(
        graph->compiler, TALLY_ERROR_LIMIT, place,
        "the plan's operations, times its keys, tables, stages and quantiles, exceed "
        "the limit of %d; divide it into several plans",
        MOST_WORK);
}

static int32_t add_param(tally_graph *graph, tally_param param) {
  tally_staging *s = graph->staging;
  s->schema.params = TALLY_GROW(graph->compiler, s->params, s->schema.nparams);
  s->params[s->schema.nparams] = param;
  return s->schema.nparams++;
}

static int32_t add_column(tally_graph *graph, tally_column column) {
  tally_staging *s = graph->staging;
  s->schema.columns = TALLY_GROW(graph->compiler, s->columns, s->schema.ncolumns);
  s->columns[s->schema.ncolumns] = column;
  return s->schema.ncolumns++;
}

static int32_t add_table(tally_graph *graph, tally_table table) {
  tally_staging *s = graph->staging;
  TALLY_GROW(graph->compiler, s->tables, s->ntables);
  s->tables[s->ntables] = table;
  return s->ntables++;
}

void tally_staging_start(tally_graph *graph, bool along_axes) {
  const tally_schema *callers = graph->schema;
  tally_staging *s = graph->staging = TALLY_SCRATCH(graph->compiler, tally_staging, 1);
  s->schema = *callers;
  s->schema.nparams = s->schema.ncolumns = 0;
  for (int32_t p = 0; p < callers->nparams; p++) add_param(graph, callers->params[p]);
  for (int32_t c = 0; c < callers->ncolumns; c++) add_column(graph, callers->columns[c]);
  s->first_hidden_param = callers->nparams;
  s->first_hidden_column = callers->ncolumns;
  s->along_axes = along_axes;
  s->axis_params = s->axis_cell = TALLY_NONE;
  add_table(graph, (tally_table){.cells = 1});
  graph->schema = &s->schema;
  graph->extends = true;
}

int32_t tally_staging_key(tally_graph *graph, tally_staged_key key, tally_place place) {
  tally_staging *s = graph->staging;
  for (int32_t k = 0; k < s->nkeys; k++)
    if (s->keys[k].key.node == key.key.node && s->keys[k].key.count == key.key.count) return k;
  if (s->nkeys == TALLY_MAX_KEYS)
    tally_compiler_fail(graph->compiler, TALLY_ERROR_LIMIT, place,
                        "the groups have more different keys than the limit of %d", TALLY_MAX_KEYS);
  s->keys[s->nkeys] = key;
  return s->nkeys++;
}

int32_t tally_staging_table(tally_graph *graph, int32_t outer, int32_t key, tally_place place) {
  tally_staging *s = graph->staging;
  tally_table table = s->tables[outer];
  if (table.nkeys == TALLY_MAX_DIMS)
    tally_compiler_fail(graph->compiler, TALLY_ERROR_LIMIT, place,
                        "there are more keys than the limit of %d", TALLY_MAX_DIMS);
  if (tally_keys_of_table(graph, outer) >> key & 1)
    TALLY_REJECT(graph->compiler, place,
                 "the key '%s' applies here already; a table has each key once, so leave this out",
                 s->keys[key].key.text);
  table.keys[table.nkeys++] = key;
  for (int32_t t = 0; t < s->ntables; t++)
    if (s->tables[t].nkeys == table.nkeys && tally_table_within(&table, &s->tables[t])) return t;
  if (__builtin_mul_overflow(table.cells, s->keys[key].key.count, &table.cells) ||
      table.cells > TALLY_MAX_CELLS - s->cells)
    tally_compiler_fail(graph->compiler, TALLY_ERROR_LIMIT, place,
                        "the plan's tables have more cells than the limit of %d", TALLY_MAX_CELLS);
  s->cells += table.cells;
  return add_table(graph, table);
}

static bool same_site(const tally_site *a, const tally_site *b) {
  return a->filter == b->filter && tally_same_domain(&a->domain, &b->domain);
}

int16_t tally_staging_site(tally_graph *graph, tally_site site) {
  tally_staging *s = graph->staging;
  for (int32_t d = s->nsites - 1; d >= 0; d--)
    if (same_site(&s->sites[d], &site)) return (int16_t)d;
  if (site.domain.stage > TALLY_MAX_STAGES || site.domain.depth > TALLY_MAX_STAGES)
    tally_compiler_fail(graph->compiler, TALLY_ERROR_LIMIT, graph->place,
                        "reductions are nested deeper than the limit of %d stages",
                        TALLY_MAX_STAGES);
  if (s->nsites == MOST_SITES)
    tally_compiler_fail(graph->compiler, TALLY_ERROR_LIMIT, graph->place,
                        "the groups have more stages among them than the limit of %d", MOST_SITES);
  TALLY_GROW(graph->compiler, s->sites, s->nsites);
  s->sites[s->nsites] = site;
  return (int16_t)s->nsites++;
}

bool tally_is_outer_table(const tally_graph *graph, int32_t outer, int32_t inner) {
  const tally_staging *s = graph->staging;
  return !outer || tally_table_within(&s->tables[outer], &s->tables[inner]);
}

uint64_t tally_keys_of_table(const tally_graph *graph, int32_t table) {
  uint64_t keys = 0;
  for (int32_t k = 0; table && k < graph->staging->tables[table].nkeys; k++)
    keys |= UINT64_C(1) << graph->staging->tables[table].keys[k];
  return keys;
}

bool tally_table_is_spread(const tally_graph *graph, int32_t table) {
  const tally_staging *s = graph->staging;
  for (int32_t k = 0; table && k < s->tables[table].nkeys; k++)
    if (s->keys[s->tables[table].keys[k]].key.order) return true;
  return false;
}

tally_advice tally_table_text(const tally_graph *graph, int32_t table) {
  const tally_table *own = &graph->staging->tables[table];
  tally_advice list = {""};
  for (int32_t k = 0; k < own->nkeys; k++) {
    const size_t used = strlen(list.text);
    (void)snprintf(list.text + used, sizeof list.text - used, "%s%s", k ? ", " : "",
                   graph->staging->keys[own->keys[k]].key.text);
  }
  return list;
}

int32_t tally_hidden_param(tally_graph *graph, bool real) {
  const int32_t param = add_param(graph, (tally_param){"", real ? TALLY_F64 : TALLY_I64});
  return tally_graph_leaf(graph, TALLY_OP_PARAM, real, param);
}

int32_t tally_hidden_column(tally_graph *graph, int32_t node) {
  tally_staging *s = graph->staging;
  const bool real = graph->nodes[node].real;
  const int32_t hidden = s->schema.ncolumns - s->first_hidden_column;
  TALLY_GROW(graph->compiler, s->hidden_columns, hidden);
  s->hidden_columns[hidden] = node;
  const int32_t column = add_column(graph, (tally_column){"", real ? TALLY_F64 : TALLY_I64});
  return tally_graph_leaf(graph, TALLY_OP_LOAD, real, column);
}

/* `sum` times `factor`, plus `term`. `sum` may be TALLY_NONE, for 0. */
static int32_t multiply_add(tally_graph *graph, int32_t sum, int64_t factor, int32_t term) {
  if (sum == TALLY_NONE) return term;
  if (factor != 1)
    sum = tally_graph_binary(graph, TALLY_OP_IMUL, sum, tally_graph_integer(graph, factor));
  return term == TALLY_NONE ? sum : tally_graph_binary(graph, TALLY_OP_IADD, sum, term);
}

static int32_t axis_cell(tally_graph *graph) {
  tally_staging *s = graph->staging;
  if (s->axis_cell != TALLY_NONE) return s->axis_cell;
  s->axis_params = s->schema.nparams;
  for (int32_t d = 0; d < s->schema.ndims; d++) {
    const int32_t index = tally_graph_leaf(graph, TALLY_OP_INDEX, false, d);
    const int32_t pitch = tally_hidden_param(graph, false);
    s->axis_cell = multiply_add(graph, s->axis_cell, 1,
                                tally_graph_binary(graph, TALLY_OP_IMUL, index, pitch));
  }
  return s->axis_cell = multiply_add(graph, s->axis_cell, 1, tally_hidden_param(graph, false));
}

/* The arithmetic wraps for a key that is out of range. The mask tells the guard that this is
 * harmless. */
int32_t tally_word_of_element(tally_graph *graph, int32_t table, bool per_axis, int64_t words,
                              int32_t word) {
  const tally_staging *s = graph->staging;
  const tally_table *own = &s->tables[table];
  int32_t number = per_axis ? axis_cell(graph) : TALLY_NONE;
  for (int32_t k = 0; k < own->nkeys; k++) {
    const tally_plan_key *key = &s->keys[own->keys[k]].key;
    number = multiply_add(graph, number, key->count, key->node);
  }
  number = multiply_add(graph, number, words, word);
  if (!graph->bounds[number].wraps) return number;
  return tally_graph_binary(graph, TALLY_OP_AND, number, tally_graph_integer(graph, INT64_MAX));
}

tally_intermediate tally_add_intermediate(tally_graph *graph, tally_intermediate intermediate) {
  tally_staging *s = graph->staging;
  for (int32_t n = 0; n < s->nintermediates; n++) {
    const tally_intermediate *i = &s->intermediates[n];
    if (i->node == intermediate.node && i->table == intermediate.table &&
        i->valid == intermediate.valid && i->edges == intermediate.edges)
      return *i;
  }
  if (s->nintermediates == TALLY_MAX_OUTPUTS)
    tally_compiler_fail(graph->compiler, TALLY_ERROR_LIMIT, graph->place,
                        "later stages use more values of earlier ones than the limit of %d",
                        TALLY_MAX_OUTPUTS);
  const int64_t edges = intermediate.edges * s->tables[intermediate.table].cells;
  if (edges > TALLY_MAX_CELLS - s->cells)
    tally_compiler_fail(graph->compiler, TALLY_ERROR_LIMIT, graph->place,
                        "the plan's tables have more cells and edges than the limit of %d",
                        TALLY_MAX_CELLS);
  s->cells += edges;
  intermediate.per_axis = s->along_axes && intermediate.stage;
  intermediate.fetched = intermediate.table || intermediate.per_axis || intermediate.edges;
  intermediate.param = s->schema.nparams;
  tally_hidden_param(graph, !intermediate.fetched && graph->nodes[intermediate.node].real);
  if (intermediate.fetched) tally_hidden_param(graph, false);
  TALLY_GROW(graph->compiler, s->intermediates, s->nintermediates);
  return s->intermediates[s->nintermediates++] = intermediate;
}

int32_t tally_fetch_intermediate(tally_graph *graph, const tally_intermediate *intermediate,
                                 int32_t word) {
  const int32_t address = tally_graph_leaf(graph, TALLY_OP_PARAM, false, intermediate->param);
  const int32_t last = tally_graph_leaf(graph, TALLY_OP_PARAM, false, intermediate->param + 1);
  return tally_graph_fetch(graph, graph->nodes[intermediate->node].real, address, word, last);
}
