/* Resolves the names of a syntax tree, and builds its graph. */
#ifndef TALLY_LANGUAGE_BIND_H
#define TALLY_LANGUAGE_BIND_H

#include "language/syntax.h"
#include "planner/graph.h"

/* In the order of the text. The names are in the compiler's arena, and the nodes in the graph. */
typedef struct tally_outputs {
  tally_named_output *list;
  int32_t count;
  /* What they are grouped and filtered by, as in tally_plan. */
  tally_plan_key keys[TALLY_MAX_DIMS];
  int32_t nkeys, filter;
} tally_outputs;

tally_outputs tally_bind(tally_graph *graph, const tally_syntax *syntax);

#endif
