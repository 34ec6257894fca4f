/* Array parameters in the graph and in a plan. An array is TALLY_ARRAY_WORDS consecutive leaves
 * (ops/arrays.h), and is named by the first. A lookup has it in its `source`, since all three of
 * its operands may be coordinates. */
#ifndef TALLY_PLANNER_ARRAYS_H
#define TALLY_PLANNER_ARRAYS_H

#include "planner/graph.h"

/* Adds the leaves of an array parameter. `op` is PARAM or BLOCK_PARAM. */
int32_t tally_graph_array(tally_graph *graph, tally_op op, int32_t param);

/* Adds the leaf of a word from TALLY_ARRAY_LENGTH on, for a call's array. */
int32_t tally_graph_array_word(tally_graph *graph, int32_t array, int32_t word);

const tally_param *tally_graph_array_param(const tally_graph *graph, int32_t array);

/* Adds a lookup. `at` has a real node for each of the array's dimensions. */
int32_t tally_graph_lookup(tally_graph *graph, int32_t array, int kind, const int32_t *at);

/* Whether a node is a lookup that fails the call if it leaves its array. */
static inline bool tally_is_checked_lookup(const tally_node *node) {
  return node->op == TALLY_OP_LOOKUP && tally_lookup_kind(node->source) < TALLY_LOOKUP_OUTSIDE;
}

/* In the graph, the `source` of a parameter's leaf has the parameter's number in its low half. Its
 * high half is 0 for a number, and for an array the complement of the word's number. */
static inline int32_t tally_word_of_leaf(const tally_node *leaf) {
  return ~(int32_t)(leaf->source >> 32);
}

/* Lists the plan's arrays, and gives its lookups and its blocks' arrays their `source` in a plan.
 * `renumbered` is as in assemble.h. */
void tally_assemble_arrays(const tally_graph *graph, const int32_t *renumbered, tally_plan *plan);

#endif
