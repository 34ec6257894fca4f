/* Finds one element in a call's blocks, and evaluates the plan's nodes for it. */
#ifndef TALLY_PORTABLE_ELEMENT_H
#define TALLY_PORTABLE_ELEMENT_H

#include "ops/columns.h"
#include "plan/evaluate.h"
#include "portable/pass.h"

#include <string.h>

/* Elements are numbered block by block, with the last dimension fastest. Returns the block of the
 * element with this number, and sets its global index. */
TALLY_INLINE tally_box locate_element(const tally_blocks *blocks, int64_t number,
                                      tally_word *index) {
  int64_t first = 0;
  for (int64_t end = blocks->count; end - first > 1;) {
    const int64_t middle = first + (end - first) / 2;
    if (tally_blocks_box(blocks, middle).start <= number)
      first = middle;
    else
      end = middle;
  }
  const tally_box box = tally_blocks_box(blocks, first);
  int64_t rest = number - box.start;
  for (int d = blocks->schema.ndims - 1; d > 0; d--) {
    index[d].integer = box.origin[d] + rest % box.extent[d];
    rest /= box.extent[d];
  }
  index[0].integer = box.origin[0] + rest;
  return box;
}

TALLY_INLINE tally_word load_input(const tally_input *input, const tally_box *box, int ndims,
                                   const tally_word *index) {
  const char *address = tally_box_data(box, ndims, input->column);
  const int64_t *strides = tally_box_strides(box, ndims, input->column);
  for (int d = 0; d < ndims; d++) address += (index[d].integer - box->origin[d]) * strides[d];
  return tally_column_read(input->declared.type, address);
}

TALLY_INLINE tally_word value_of(const tally_portable_pass *pass, const tally_word *values,
                                 int32_t node) {
  return values[(int64_t)node * pass->node_pitch];
}

TALLY_INLINE tally_word evaluate_node(const tally_portable_pass *pass, const tally_node *node,
                                      const tally_box *box, const tally_word *index,
                                      const tally_word *values) {
  if (node->op == TALLY_OP_INDEX) return index[node->source];
  if (node->op == TALLY_OP_LOAD || node->op == TALLY_OP_LOAD_REAL) {
    const tally_word loaded =
        load_input(&pass->inputs[node->source], box, pass->blocks.schema.ndims, index);
    return node->op == TALLY_OP_LOAD ? loaded : tally_word_real((double)loaded.integer);
  }
  if (node->op > TALLY_OP_REQUIRE) return tally_block_value(node, box);
  return tally_node_apply(node, values, pass->node_pitch);
}

/* A node's operands come before it. */
TALLY_INLINE void evaluate_nodes(const tally_portable_pass *pass, const tally_box *box,
                                 const tally_word *index, tally_word *values) {
  for (int32_t n = 0; n < pass->nnodes; n++)
    values[(int64_t)n * pass->node_pitch] =
        n < pass->ncall_values ? pass->call_values[n]
                               : evaluate_node(pass, &pass->nodes[n], box, index, values);
}

#endif
