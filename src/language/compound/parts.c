/* Sorts the readings that a compound plan needs into parts, assembles each part as an ordinary
 * plan, and then the compound plan's own nodes. */
#include "language/compound/parts.h"

#include "language/compound/joints.h"
#include "language/compound/needs.h"
#include "language/compound/quantiles.h"
#include "language/overflow/guard.h"
#include "language/spread.h"
#include "language/totals.h"
#include "plan/totals.h"

#include <stdlib.h>
#include <string.h>

/* A part while its readings are collected. */
typedef struct draft {
  tally_domain domain;
  int32_t search; /* its ACCUMULATOR, or TALLY_NONE */
  int32_t *readings, nreadings;
  int32_t *filters, nfilters; /* of the sites that it has readings from */
} draft;

typedef struct builder {
  tally_graph *graph;
  tally_plan *plan;
  tally_compound *compound;
  tally_needs needs;
  draft *drafts;
  tally_link *links;          /* per node that is a needed READING */
  tally_part_source *sources; /* per part */
} builder;

/* ---- Collecting the readings ---- */

static draft *draft_for(builder *b, int32_t accumulator) {
  tally_graph *graph = b->graph;
  const tally_node *node = &graph->nodes[accumulator];
  const draft wanted = {graph->staging->sites[node->site].domain,
                        node->source == TALLY_SEARCH ? accumulator : TALLY_NONE};
  int32_t *count = &b->compound->nparts;
  for (int32_t n = 0; n < *count; n++) {
    draft *d = &b->drafts[n];
    if (d->search == wanted.search && tally_same_domain(&d->domain, &wanted.domain)) return d;
  }
  tally_charge_traversal(graph, graph->places[accumulator]);
  TALLY_GROW(graph->compiler, b->drafts, *count);
  b->drafts[*count] = wanted;
  return &b->drafts[(*count)++];
}

static void add_reading(builder *b, int32_t reading) {
  tally_graph *graph = b->graph;
  const int32_t accumulator = graph->nodes[reading].arg[0];
  draft *d = draft_for(b, accumulator);
  TALLY_GROW(graph->compiler, d->readings, d->nreadings);
  d->readings[d->nreadings++] = reading;
  const int32_t filter = graph->staging->sites[graph->nodes[accumulator].site].filter;
  for (int32_t f = 0; f < d->nfilters; f++)
    if (d->filters[f] == filter) return;
  TALLY_GROW(graph->compiler, d->filters, d->nfilters);
  d->filters[d->nfilters++] = filter;
}

/* The order of plan/compound.h. Ties go by the first reading, so that the order is the text's. */
static int compare_drafts(const void *first, const void *second) {
  const draft *both[] = {first, second};
  int64_t rank[2];
  for (int i = 0; i < 2; i++) {
    const draft *d = both[i];
    const int64_t turn = d->domain.stage * (TALLY_MAX_STAGES + 1) + d->domain.depth;
    rank[i] = (2 * turn + (d->search != TALLY_NONE)) << 32 | d->readings[0];
  }
  return (rank[0] > rank[1]) - (rank[0] < rank[1]);
}

/* ---- Assembling the parts ---- */

/* The elements whose keys are checked are those that any of the part's groups selects. */
static int32_t filter_of(tally_graph *graph, const draft *d) {
  int32_t any = TALLY_NONE;
  for (int32_t f = 0; f < d->nfilters; f++) {
    if (d->filters[f] == TALLY_NONE) return TALLY_NONE;
    any = f ? tally_graph_binary(graph, TALLY_OP_OR, any, d->filters[f]) : d->filters[f];
  }
  return tally_graph_per_element(graph, any);
}

static bool is_late(const tally_graph *graph, int32_t reading) {
  return graph->nodes[graph->nodes[reading].arg[0]].late;
}

static void add_outputs(builder *b, int32_t part, bool late, tally_outputs *outputs) {
  const draft *d = &b->drafts[part];
  for (int32_t r = 0; r < d->nreadings; r++) {
    if (is_late(b->graph, d->readings[r]) != late) continue;
    b->links[d->readings[r]] = (tally_link){part, outputs->count};
    tally_add_unnamed_output(b->graph, outputs, d->readings[r]);
  }
}

/* The probabilities are the graph's nodes for now. */
static void add_search(builder *b, int32_t part, tally_outputs *outputs) {
  const draft *d = &b->drafts[part];
  tally_search *search = TALLY_KEEP(b->graph->compiler, b->plan, tally_search, 1);
  search->probabilities = TALLY_KEEP(b->graph->compiler, b->plan, int32_t, d->nreadings);
  for (int32_t r = 0; r < d->nreadings; r++) {
    const tally_node *reading = &b->graph->nodes[d->readings[r]];
    const bool quantile = reading->source == TALLY_READ_QUANTILE;
    b->links[d->readings[r]] = (tally_link){part, quantile ? search->count : TALLY_NONE};
    if (quantile) search->probabilities[search->count++] = reading->arg[1];
  }
  if (!search->count) /* the plan only asks whether a quantile exists */
    search->probabilities[search->count++] = TALLY_NONE;
  tally_add_histogram(b->graph, d->search, search, outputs);
  b->compound->parts[part].search = search;
}

/* The compound result remembers the parameters, and its parts do not. */
static void forget_params(const tally_plan *plan) {
  for (int32_t i = 0; i < plan->nbindings; i++)
    plan->bindings[i].in_outputs = plan->bindings[i].in_bounds = false;
}

static void assemble_part(builder *b, int32_t number) {
  tally_graph *graph = b->graph;
  tally_staging *s = graph->staging;
  const draft *d = &b->drafts[number];
  tally_plan *plan = &b->compound->parts[number].plan;
  b->compound->parts[number].domain = d->domain;
  /* The bins of a search are never bad keys, so they need not be checked. */
  plan->drop_keys = b->plan->drop_keys || (d->search != TALLY_NONE && !d->domain.table);

  tally_outputs outputs = {.filter = TALLY_NONE};
  const tally_table *table = &s->tables[d->domain.table];
  for (; !d->domain.over && outputs.nkeys < table->nkeys; outputs.nkeys++)
    outputs.keys[outputs.nkeys] = s->keys[table->keys[outputs.nkeys]].key;
  if (outputs.nkeys) outputs.filter = filter_of(graph, d);
  if (d->search == TALLY_NONE)
    add_outputs(b, number, false, &outputs);
  else
    add_search(b, number, &outputs);
  tally_outputs extended = outputs;
  if (d->search == TALLY_NONE) add_outputs(b, number, true, &extended);

  /* The position of a cell has an index for each key. */
  const int32_t ndims = s->schema.ndims;
  if (d->domain.over) s->schema.ndims = s->tables[d->domain.over].nkeys;
  const int32_t *renumbered = tally_assemble(graph, outputs, plan);
  b->sources[number] = (tally_part_source){outputs, renumbered, graph->count};
  if (!d->domain.over) tally_guard_create(graph, &outputs, renumbered, plan);
  if (extended.count > outputs.count) tally_totals_create(graph, &extended, plan);
  s->schema.ndims = ndims;
  tally_add_deposit(graph, outputs, renumbered, b->sources[number].nnodes,
                    &b->compound->parts[number]);
  forget_params(plan);
  forget_params(tally_extended(plan));
  if (!d->domain.over && (!number || d->domain.stage != d[-1].domain.stage || d[-1].domain.over))
    b->compound->nstages++;
}

/* ---- The compound plan's own nodes ---- */

/* Besides its arithmetic, it has every column and parameter of the caller's that a part reads, so
 * that a call can check them all before it starts. */
static unsigned char *mark_own(const builder *b, int32_t count) {
  const tally_graph *graph = b->graph;
  unsigned char *own = TALLY_SCRATCH(graph->compiler, unsigned char, graph->count);
  for (int32_t n = 0; n < count; n++) {
    const tally_node *node = &graph->nodes[n];
    const bool callers = tally_is_load(node) ? node->source < graph->staging->first_hidden_column
                         : node->op == TALLY_OP_PARAM ? !tally_is_hidden_param(graph, n)
                                                      : node->op == TALLY_OP_BLOCK_PARAM;
    if (b->needs.nodes[n] && callers) own[n] = TALLY_FOR_REDUCING;
    if (b->needs.nodes[n] & TALLY_NEEDED_ON_HOST) own[n] = TALLY_FOR_FINISHING;
  }
  return own;
}

static void *keep_array(const builder *b, const void *items, size_t count, size_t size) {
  void *kept =
      tally_compiler_check(b->graph->compiler, tally_arena_take(&b->plan->arena, count, size));
  return count ? memcpy(kept, items, count * size) : kept;
}

static int32_t own_node(const int32_t *renumbered, int32_t node) {
  return node == TALLY_NONE ? TALLY_NONE : renumbered[node];
}

static void keep_keys(const builder *b, const int32_t *renumbered) {
  const tally_graph *graph = b->graph;
  const tally_staging *s = graph->staging;
  tally_compound *c = b->compound;
  c->tables = keep_array(b, s->tables, s->ntables, sizeof *s->tables);
  c->cells = tally_max(s->cells, 1);
  for (int32_t t = 0; t < s->ntables; t++)
    c->most_keys = (int32_t)tally_max(c->most_keys, s->tables[t].nkeys);
  for (const tally_part *part = c->parts; part < c->parts + c->nparts; part++)
    if (part->search)
      c->most_keys = (int32_t)tally_max(c->most_keys, s->tables[part->domain.table].nkeys + 1);
  c->keys = TALLY_KEEP(graph->compiler, b->plan, tally_plan_key, s->nkeys);
  for (int32_t k = 0; k < s->nkeys; k++)
    c->keys[k] = tally_keep_key(graph->compiler, &s->keys[k].key, renumbered, b->plan);
}

static void keep_edges(const builder *b, const int32_t *renumbered) {
  const tally_graph *graph = b->graph;
  tally_compound *c = b->compound;
  c->edges = TALLY_KEEP(graph->compiler, b->plan, tally_edges, graph->nbinnings);
  c->edge_caches = TALLY_KEEP(graph->compiler, b->plan, int64_t, graph->nbinnings);
  for (int32_t n = 0; n < b->plan->first[TALLY_NLEVELS]; n++) {
    const int64_t e = b->plan->nodes[n].source;
    if (b->plan->nodes[n].op != TALLY_OP_EDGE || c->edges[e].spacing) continue;
    c->edges[e] = tally_edges_renumbered(graph->binnings[e].edges, renumbered);
    c->edge_caches[e] = c->edge_cache_words;
    if (c->edges[e].spacing == TALLY_GEOMETRIC)
      c->edge_cache_words += graph->binnings[e].operands.bins + 1;
  }
}

static void keep_hidden(const builder *b, const int32_t *renumbered) {
  const tally_staging *s = b->graph->staging;
  tally_compound *c = b->compound;
  c->first_hidden_param = s->first_hidden_param;
  c->nparams = s->schema.nparams;
  c->axis_params = s->axis_params;
  c->first_hidden_column = s->first_hidden_column;
  const int32_t ncolumns = s->schema.ncolumns - s->first_hidden_column;
  c->hidden_columns = TALLY_KEEP(b->graph->compiler, b->plan, int32_t, ncolumns);
  for (int32_t h = 0; h < ncolumns; h++) c->hidden_columns[h] = renumbered[s->hidden_columns[h]];
  c->intermediates = TALLY_KEEP(b->graph->compiler, b->plan, tally_intermediate, s->nintermediates);
  for (int32_t i = 0; i < s->nintermediates; i++) {
    if (!b->needs.intermediates[i]) continue;
    tally_intermediate *kept = &c->intermediates[c->nintermediates++];
    *kept = s->intermediates[i];
    kept->node = renumbered[kept->node];
    kept->valid = own_node(renumbered, kept->valid);
  }
  for (const tally_part *part = c->parts; part < c->parts + c->nparts; part++)
    for (int32_t q = 0; part->search && q < part->search->count; q++)
      part->search->probabilities[q] = own_node(renumbered, part->search->probabilities[q]);
}

static void link_readings(const builder *b, const int32_t *renumbered, int32_t count) {
  tally_plan *plan = b->plan;
  tally_link *links = TALLY_KEEP(b->graph->compiler, plan, tally_link, plan->first[TALLY_NLEVELS]);
  for (int32_t n = 0; n < count; n++) {
    if (renumbered[n] == TALLY_NONE || b->graph->nodes[n].op != TALLY_OP_READING) continue;
    links[renumbered[n]] = b->links[n];
    plan->nodes[renumbered[n]].source = renumbered[n];
  }
  b->compound->links = links;
}

static void assemble_own(const builder *b, tally_outputs outputs, int32_t count) {
  const tally_graph *graph = b->graph;
  const tally_staging *s = graph->staging;
  tally_plan *plan = b->plan;
  tally_plan_key keys[TALLY_MAX_KEYS];
  int32_t nkeys = 0;
  for (int32_t k = 0; k < s->nkeys; k++)
    if (b->needs.keys >> k & 1) keys[nkeys++] = s->keys[k].key;
  const int32_t *renumbered = tally_assemble_nodes(graph, outputs, mark_own(b, count),
                                                   tally_mark_bounds(graph, keys, nkeys), plan);
  for (tally_binding *binding = plan->bindings; binding < plan->bindings + plan->nbindings;
       binding++)
    binding->in_outputs &= !binding->in_bounds;
  link_readings(b, renumbered, count);
  keep_keys(b, renumbered);
  keep_edges(b, renumbered);
  keep_hidden(b, renumbered);
  for (int32_t p = 0; p < b->compound->nparts; p++)
    tally_hash_add(&plan->identity, (int64_t)b->compound->parts[p].plan.identity.a);
  for (int32_t o = 0; o < plan->noutputs; o++)
    for (int32_t k = 0; k < s->tables[plan->outputs[o].table].nkeys; k++)
      tally_hash_add(&plan->identity,
                     o + s->keys[s->tables[plan->outputs[o].table].keys[k]].key.count);
}

void tally_assemble_compound(tally_graph *graph, tally_outputs outputs, tally_plan *plan) {
  tally_compiler *compiler = graph->compiler;
  tally_compound *compound = TALLY_KEEP(compiler, plan, tally_compound, 1);
  builder b = {graph, plan, compound, tally_find_needs(graph, &outputs)};
  const int32_t count = graph->count;
  b.links = TALLY_SCRATCH(compiler, tally_link, count);
  TALLY_GROW(compiler, b.drafts, 0); /* so that even an empty list has an address */
  for (int32_t n = 0; n < count; n++)
    if (b.needs.nodes[n] && graph->nodes[n].op == TALLY_OP_READING) add_reading(&b, n);
  qsort(b.drafts, compound->nparts, sizeof *b.drafts, compare_drafts);
  compound->parts = TALLY_KEEP(compiler, plan, tally_part, compound->nparts);
  plan->compound = compound;
  b.sources = TALLY_SCRATCH(compiler, tally_part_source, compound->nparts);

  const bool elementwise = graph->elementwise;
  graph->elementwise = false;
  for (int32_t p = 0; p < compound->nparts; p++) assemble_part(&b, p);
  tally_assemble_joints(graph, b.sources, plan);
  assemble_own(&b, elementwise ? (tally_outputs){.filter = TALLY_NONE} : outputs, count);
  graph->elementwise = elementwise;
}

void tally_parts_free(const tally_compound *compound) {
  for (tally_part *part = compound->parts; part < compound->parts + compound->nparts; part++) {
    tally_guard_free(part->plan.guard);
    tally_totals_free(part->plan.totals);
    tally_arena_free(&part->plan.arena);
    tally_guard_free(part->deposit.guard);
    tally_arena_free(&part->deposit.arena);
  }
  for (tally_joint *joint = compound->joints; joint; joint = joint->next) {
    tally_arena_free(&joint->plan.arena);
    for (int32_t m = 0; m < joint->nmembers; m++)
      tally_arena_free(&joint->members[m].aligned.arena);
  }
}
