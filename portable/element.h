/* Finds one element in a call's blocks, and evaluates the plan's nodes for it. */
#ifndef TALLY_PORTABLE_ELEMENT_H
#define TALLY_PORTABLE_ELEMENT_H

#include "jobs/inputs.h"
#include "ops/columns.h"
#include "ops/lookups.h"
#include "plan/evaluate.h"
#include "portable/pass.h"

#include <string.h>

/* One thread's part of the pass's scratch, with a word for each node and each dimension. */
typedef struct element_values {
  tally_word *nodes, *index;
  int64_t pitch;
} element_values;

TALLY_INLINE element_values values_of_thread(const tally_portable_pass *pass, int64_t thread) {
  tally_word *nodes = pass->scratch + thread * pass->thread_pitch;
  if (!nodes) TALLY_UNREACHABLE(); /* or GCC warns of what tally_element_extra would then do */
  return (element_values){nodes, nodes + (int64_t)pass->nnodes * pass->node_pitch,
                          pass->node_pitch};
}

TALLY_INLINE tally_word value_of(element_values values, int32_t node) {
  return values.nodes[node * values.pitch];
}

/* Elements are numbered block by block, with the last dimension fastest. Returns the block of the
 * element with this number, and sets its global index. */
TALLY_INLINE tally_block_info locate_element(const tally_blocks *blocks, int64_t number,
                                             element_values values) {
  const tally_block_info block = tally_blocks_info(blocks, tally_blocks_find(blocks, number));
  int64_t rest = number - block.start;
  for (int d = blocks->schema.ndims - 1; d > 0; d--) {
    values.index[d * values.pitch].integer = block.origin[d] + rest % block.extent[d];
    rest /= block.extent[d];
  }
  values.index[0].integer = block.origin[0] + rest;
  return block;
}

TALLY_INLINE tally_word load_input(const tally_input *input, const tally_block_info *block,
                                   int ndims, element_values values) {
  const tally_view view = tally_shifted_view(input, block, ndims);
  const char *address = view.data;
  for (int d = 0; d < ndims; d++)
    address += (values.index[d * values.pitch].integer - block->origin[d]) * view.strides[d];
  return tally_column_read(input->declared.type, address);
}

TALLY_INLINE tally_word look_up(const tally_node *node, element_values values) {
  const tally_array_words array = {values.nodes + tally_lookup_array(node->source) * values.pitch,
                                   values.pitch};
  double at[3] = {0};
  for (int i = 0; i < 3; i++)
    if (node->arg[i] != TALLY_NONE) at[i] = value_of(values, node->arg[i]).real;
  return tally_lookup_apply(tally_lookup_kind(node->source), array, at[0], at[1], at[2]);
}

TALLY_INLINE tally_word evaluate_node(const tally_portable_pass *pass, const tally_node *node,
                                      const tally_block_info *block, element_values values) {
  if (node->op == TALLY_OP_INDEX) return values.index[node->source * values.pitch];
  if (node->op == TALLY_OP_LOAD || node->op == TALLY_OP_LOAD_REAL) {
    const tally_word loaded =
        load_input(&pass->inputs[node->source], block, pass->blocks.schema.ndims, values);
    return node->op == TALLY_OP_LOAD ? loaded : tally_word_real((double)loaded.integer);
  }
  if (node->op == TALLY_OP_LOOKUP) return look_up(node, values);
  if (node->op > TALLY_OP_REQUIRE) return tally_block_value(node, block);
  return tally_node_apply(node, values.nodes, values.pitch);
}

/* A node's operands come before it. */
TALLY_INLINE void evaluate_nodes(const tally_portable_pass *pass, const tally_block_info *block,
                                 element_values values) {
  for (int32_t n = 0; n < pass->nnodes; n++)
    values.nodes[n * values.pitch] = n < pass->ncall_values
                                         ? pass->call_values[n]
                                         : evaluate_node(pass, &pass->nodes[n], block, values);
}

#endif
