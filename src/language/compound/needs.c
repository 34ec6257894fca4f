/* One sweep from the last node to the first. Whatever a node needs was made before it, also where
 * the two are linked through a hidden parameter, a hidden column or the keys of a group. */
#include "language/compound/needs.h"

#include "planner/inexact.h"

typedef struct finder {
  const tally_graph *graph;
  const tally_staging *staging;
  tally_needs needs;
  int32_t *owner; /* per hidden parameter: 1 + the intermediate that it is the first of, or 0 */
} finder;

static void need(const finder *f, int32_t node, unsigned what) {
  if (node != TALLY_NONE) f->needs.nodes[node] |= what;
}

static void need_edges(const finder *f, const tally_edges *edges) {
  if (!edges->spacing) return;
  need(f, edges->lo, TALLY_NEEDED_ON_HOST);
  need(f, edges->hi, TALLY_NEEDED_ON_HOST);
  need(f, edges->bins, TALLY_NEEDED_ON_HOST);
}

/* A result describes the keys of its outputs, so it needs their edges. */
static void need_output(finder *f, const tally_named_output *output) {
  const unsigned what = f->graph->elementwise ? TALLY_NEEDED_BY_PART : TALLY_NEEDED_ON_HOST;
  need(f, output->node, what);
  need(f, output->real_node, what);
  const tally_table *table = &f->staging->tables[output->table];
  for (int32_t k = 0; k < table->nkeys; k++)
    need_edges(f, &f->staging->keys[table->keys[k]].key.edges);
  f->needs.keys |= tally_keys_of_table(f->graph, output->table);
}

/* Returns what the accumulator's operands are needed for. */
static unsigned need_site(finder *f, const tally_node *accumulator) {
  const tally_site *site = &f->staging->sites[accumulator->site];
  const tally_table *table = &f->staging->tables[site->domain.table];
  if (site->domain.over) return TALLY_NEEDED_FOR_CELLS;
  need(f, site->filter, TALLY_NEEDED_BY_PART);
  for (int32_t k = 0; k < table->nkeys; k++)
    need(f, f->staging->keys[table->keys[k]].key.node, TALLY_NEEDED_BY_PART);
  f->needs.keys |= tally_keys_of_table(f->graph, site->domain.table);
  return TALLY_NEEDED_BY_PART;
}

static void need_intermediate(const finder *f, int64_t param) {
  const int32_t number = f->owner[param - f->staging->first_hidden_param] - 1;
  if (number == TALLY_NONE) return;
  f->needs.intermediates[number] = true;
  need(f, f->staging->intermediates[number].node, TALLY_NEEDED_ON_HOST | TALLY_NEEDED_LATER);
  need(f, f->staging->intermediates[number].valid, TALLY_NEEDED_ON_HOST);
}

static void need_operands(finder *f, int32_t n) {
  const tally_staging *s = f->staging;
  const tally_node *node = &f->graph->nodes[n];
  const unsigned later = f->needs.nodes[n] & TALLY_NEEDED_LATER;
  unsigned what = f->needs.nodes[n];
  if (node->op == TALLY_OP_ACCUMULATOR) what = later | need_site(f, node);
  if (node->op == TALLY_OP_READING) what = later | need_site(f, &f->graph->nodes[node->arg[0]]);
  for (int i = 0; i < 3; i++) need(f, node->arg[i], what);

  if (node->op == TALLY_OP_READING && node->source == TALLY_READ_QUANTILE)
    need(f, node->arg[1], TALLY_NEEDED_ON_HOST);
  for (int32_t w = 0; node->op == TALLY_OP_LOOKUP && w < TALLY_ARRAY_WORDS; w++)
    need(f, tally_lookup_array(node->source) + w, what);
  if (node->op == TALLY_OP_EDGE) need_edges(f, &f->graph->binnings[node->source].edges);
  if (tally_is_hidden_param(f->graph, n))
    need_intermediate(f, node->source);
  else if (node->op == TALLY_OP_PARAM && what & TALLY_NEEDED_FOR_CELLS)
    need(f, n, TALLY_NEEDED_ON_HOST);
  if (tally_is_load(node) && node->source >= s->first_hidden_column)
    need(f, s->hidden_columns[node->source - s->first_hidden_column], TALLY_NEEDED_ON_HOST | later);
}

tally_needs tally_find_needs(const tally_graph *graph, const tally_outputs *outputs) {
  tally_compiler *compiler = graph->compiler;
  const tally_staging *s = graph->staging;
  finder f = {graph,
              s,
              {TALLY_SCRATCH(compiler, unsigned char, graph->count),
               TALLY_SCRATCH(compiler, bool, s->nintermediates)},
              TALLY_SCRATCH(compiler, int32_t, s->schema.nparams - s->first_hidden_param)};
  for (int32_t i = 0; i < s->nintermediates; i++)
    f.owner[s->intermediates[i].param - s->first_hidden_param] = i + 1;
  for (int32_t o = 0; o < outputs->count; o++) need_output(&f, &outputs->list[o]);
  need(&f, outputs->filter, TALLY_NEEDED_BY_PART);
  for (int32_t n = graph->count - 1; n >= 0; n--) {
    if (f.needs.nodes[n]) need_operands(&f, n);
    if (graph->exact && f.needs.nodes[n] & TALLY_NEEDED_LATER) tally_refuse_inexact(graph, n);
  }
  return f.needs;
}
