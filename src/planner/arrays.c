/* Adds array parameters and their lookups to the graph, and carries them over into a plan. */
#include "planner/arrays.h"

#include "layout/arrays.h"
#include "planner/assemble.h"

#include <string.h>

static int64_t source_of_word(int32_t param, int64_t word) {
  return ~word * (INT64_C(1) << 32) + param;
}

int32_t tally_graph_array(tally_graph *graph, tally_op op, int32_t param) {
  int32_t last = TALLY_NONE;
  for (int64_t w = 0; w < TALLY_ARRAY_WORDS; w++) {
    const int32_t leaf = tally_graph_leaf(graph, op, false, source_of_word(param, w));
    assert(w == 0 || leaf == last + 1);
    last = leaf;
  }
  return last - (TALLY_ARRAY_WORDS - 1);
}

int32_t tally_graph_array_word(tally_graph *graph, int32_t array, int32_t word) {
  return tally_graph_leaf(graph, TALLY_OP_PARAM, word >= TALLY_ARRAY_ENTRIES,
                          source_of_word((int32_t)graph->nodes[array].source, word));
}

const tally_param *tally_graph_array_param(const tally_graph *graph, int32_t array) {
  const tally_node *leaf = &graph->nodes[array];
  const tally_schema *schema = graph->schema;
  return &(leaf->op == TALLY_OP_PARAM ? schema->params
                                      : schema->block_params)[(int32_t)leaf->source];
}

int32_t tally_graph_lookup(tally_graph *graph, int32_t array, int kind, const int32_t *at) {
  const tally_type declared = tally_graph_array_param(graph, array)->type;
  const bool real = kind == TALLY_LOOKUP_COUNT || (!tally_lookup_is_outside(kind) &&
                                                   tally_type_is_real(tally_entry_type(declared)));
  tally_node node = {TALLY_OP_LOOKUP, .real = real, .arg = {TALLY_NONE, TALLY_NONE, TALLY_NONE},
                     .source = tally_lookup_source(array, kind)};
  for (int d = 0; d < tally_array_ndims(declared); d++)
    node.arg[d] = tally_graph_per_element(graph, at[d]);
  return tally_graph_operation(graph, node);
}

static void list_array(const tally_graph *graph, int32_t array, int32_t node, tally_plan *plan) {
  const tally_node *leaf = &graph->nodes[array];
  tally_plan_array *own = &plan->arrays[plan->narrays++];
  *own = (tally_plan_array){*tally_graph_array_param(graph, array), (int32_t)leaf->source, node,
                            leaf->op == TALLY_OP_BLOCK_PARAM};
  const char *name = own->declared.name;
  own->declared.name =
      tally_compiler_check(graph->compiler, tally_arena_text(&plan->arena, name, strlen(name)));
}

static bool is_array_word(const tally_node *node) {
  return (node->op == TALLY_OP_PARAM || node->op == TALLY_OP_BLOCK_PARAM) &&
         tally_word_of_leaf(node) != TALLY_NONE;
}

/* A compound plan lists its parts' arrays, and has none of their lookups. So this goes by the
 * graph.
 */
static void note_bisected(const tally_node *lookup, const int32_t *renumbered, tally_plan *plan) {
  if (tally_lookup_kind(lookup->source) != TALLY_LOOKUP_COUNT) return;
  for (tally_plan_array *a = plan->arrays; a < plan->arrays + plan->narrays; a++)
    a->bisected |= a->node == renumbered[tally_lookup_array(lookup->source)];
}

void tally_assemble_arrays(const tally_graph *graph, const int32_t *renumbered, tally_plan *plan) {
  plan->arrays = TALLY_KEEP(graph->compiler, plan, tally_plan_array,
                            plan->first[TALLY_PER_ELEMENT] / TALLY_ARRAY_WORDS);
  for (int32_t n = 0; n < graph->count; n++) {
    const tally_node *node = &graph->nodes[n];
    if (node->op == TALLY_OP_LOOKUP) note_bisected(node, renumbered, plan);
    if (renumbered[n] == TALLY_NONE) continue;
    if (node->op == TALLY_OP_LOOKUP)
      plan->nodes[renumbered[n]].source = tally_lookup_source(
          renumbered[tally_lookup_array(node->source)], tally_lookup_kind(node->source));
    if (!is_array_word(node)) continue;
    const int32_t word = tally_word_of_leaf(node);
    if (word == TALLY_ARRAY_ADDRESS) list_array(graph, n, renumbered[n], plan);
    if (node->op == TALLY_OP_BLOCK_PARAM)
      plan->nodes[renumbered[n]].source =
          tally_block_array_start(graph->schema, (int32_t)node->source) + word;
  }
}
