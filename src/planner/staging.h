/* What the graph of a compound plan (plan/compound.h) has besides its nodes. */
#ifndef TALLY_PLANNER_STAGING_H
#define TALLY_PLANNER_STAGING_H

#include "plan/compound.h"
#include "planner/graph.h"

/* In the graph, a search is an ACCUMULATOR with this in place of a primitive, whose third operand
 * is the weight. A quantile is a READING of this kind, whose second operand is the probability. */
enum { TALLY_SEARCH = -1, TALLY_READ_QUANTILE = -1 };

/* The domain of some reductions, and the `where` conditions of the groups that they stand in. */
typedef struct tally_site {
  tally_domain domain;
  int32_t filter; /* or TALLY_NONE */
} tally_site;

typedef struct tally_staged_key {
  tally_plan_key key;
  int32_t written; /* its node as the text gives it */
  int32_t share;   /* of a spread key: an element's share in the cell that the key gives */
} tally_staged_key;

typedef struct tally_staging {
  tally_schema schema; /* the caller's, and then the hidden parameters and columns */
  tally_param *params;
  tally_column *columns;
  int32_t first_hidden_param, first_hidden_column;
  int32_t *hidden_columns;
  bool along_axes;
  int32_t axis_params, axis_cell; /* TALLY_NONE until an element needs that cell */

  tally_staged_key keys[TALLY_MAX_KEYS];
  tally_table *tables;
  tally_site *sites;
  int32_t nkeys, ntables, nsites;
  int64_t cells; /* of all tables */
  int64_t work;  /* see tally_charge_traversal */

  tally_intermediate *intermediates;
  int32_t nintermediates;
} tally_staging;

/* Ends the compilation of an ordinary plan, so that it starts again as a compound one. Does nothing
 * if it is one already. */
void tally_require_compound(const tally_graph *graph);

/* Makes an empty graph that of a compound plan. */
void tally_staging_start(tally_graph *graph, bool along_axes);

/* Notes that something is about to take time and memory in proportion to the whole graph, and
 * refuses a compound plan in which that adds up to too much. */
void tally_charge_traversal(const tally_graph *graph, tally_place place);

/* Each of these returns the number of an equal one, if there is one already. */
int32_t tally_staging_key(tally_graph *graph, tally_staged_key key, tally_place place);
int32_t tally_staging_table(tally_graph *graph, int32_t outer, int32_t key, tally_place place);
int16_t tally_staging_site(tally_graph *graph, tally_site site);

/* Whether table `outer` has the first keys of `inner`. That is always so in an ordinary plan. */
bool tally_is_outer_table(const tally_graph *graph, int32_t outer, int32_t inner);

/* A bit for each of a table's keys. */
uint64_t tally_keys_of_table(const tally_graph *graph, int32_t table);

bool tally_table_is_spread(const tally_graph *graph, int32_t table);

/* For messages: "species, iz". */
tally_advice tally_table_text(const tally_graph *graph, int32_t table);

/* These return a node. A hidden column takes its values from a per-result node. */
int32_t tally_hidden_param(tally_graph *graph, bool real);
int32_t tally_hidden_column(tally_graph *graph, int32_t node);

static inline bool tally_is_hidden_param(const tally_graph *graph, int32_t node) {
  return graph->staging && graph->nodes[node].op == TALLY_OP_PARAM &&
         graph->nodes[node].source >= graph->staging->first_hidden_param;
}

/* The number of an element's cell in a table, times `words`, plus `word`. It means nothing for an
 * element that has no cell. */
int32_t tally_word_of_element(tally_graph *graph, int32_t table, bool per_axis, int64_t words,
                              int32_t word);

/* Adds an intermediate, with its hidden parameters, unless there is an equal one. It sets the
 * fields `per_axis`, `param` and `fetched`. */
tally_intermediate tally_add_intermediate(tally_graph *graph, tally_intermediate intermediate);

/* A word of an intermediate that is fetched. */
int32_t tally_fetch_intermediate(tally_graph *graph, const tally_intermediate *intermediate,
                                 int32_t word);

#endif
