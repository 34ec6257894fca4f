/* Works out how the loads of a plan lie in a block. */
#include "host/tile/block.h"

#include "plan/program.h"

#include <string.h>

/* A block with gaps of at most this many bytes between its planes is still dense. Prefetching such
 * gaps too, which are mostly ghost cells, keeps the hardware's own prefetching going: the benchmark
 * mesh5 in boxes of 16^3 took two thirds of the time. */
enum { LONGEST_GAP = 2560 };

static bool is_word_aligned(const tally_load_layout *load, const tally_nest *nest) {
  uint64_t bits = (uintptr_t)load->data;
  for (int l = 0; l < nest->depth; l++) bits |= (uint64_t)load->strides[nest->dimension[l]];
  return bits % sizeof(tally_word) == 0;
}

static double dense_bytes_of(const tally_load_layout *load, const tally_nest *nest) {
  if (load->stride <= 0 || load->stride > TALLY_PIECE_BYTES) return 0;
  int64_t stride = load->stride;
  int64_t inner = 1; /* elements for each step of the loop */
  for (int l = 1; l < nest->depth; l++) {
    const int64_t bytes = stride * nest->extent[l - 1];
    const int64_t longest = l == 1 ? TALLY_LINE_BYTES : tally_min(bytes, LONGEST_GAP);
    stride = load->strides[nest->dimension[l]];
    if (stride < bytes || stride - bytes > longest) return 0;
    inner *= nest->extent[l - 1];
  }
  return inner == 1 ? (double)stride : (double)stride / (double)inner;
}

static void mark_trailing(tally_block_layout *block, const tally_plan *plan) {
  tally_load_layout *loads = block->loads, *end = loads + plan->nloads;
  for (tally_load_layout *a = loads; a < end; a++) {
    const tally_input *input = &plan->inputs[a->input];
    for (tally_load_layout *b = loads; input->shifted && b < end; b++)
      if (plan->inputs[b->input].column == input->column && a->data != b->data)
        (a->data < b->data ? a : b)->trails = true;
  }
}

static void lay_out(tally_block_layout *block, const tally_plan *plan) {
  const tally_block_info *info = &block->indexed.info;
  tally_nest *nest = &block->merged;
  tally_inputs_nest(plan, info, nest);
  block->indexed.nest = *nest;
  block->indexed.row_step = 1;
  if (nest->depth > 1) tally_nest_merge(nest, tally_inputs_gaps(plan, info, nest));
  memcpy(block->extent, info->extent, plan->ndims * sizeof *info->extent);
  block->in_place = true;
  bool same_pitch = true;
  for (int32_t k = 0; k < plan->nloads; k++) {
    const tally_instruction *instruction = &plan->program->instructions[k];
    const tally_column *column = &plan->inputs[instruction->source].declared;
    const tally_view view = tally_input_view(plan, info, instruction->source);
    tally_load_layout *load = &block->loads[k];
    load->input = instruction->source;
    load->data = view.data;
    load->strides = block->strides + (int64_t)k * plan->ndims;
    memcpy(load->strides, view.strides, plan->ndims * sizeof *view.strides);
    load->stride = view.strides[nest->dimension[0]];
    load->row_stride = nest->depth > 1 ? view.strides[nest->dimension[1]] : 0;
    load->dense_bytes = dense_bytes_of(load, nest);
    load->trails = false;
    load->computed = column->fill != NULL;
    load->in_place = load->stride == sizeof(tally_word) && instruction->op == TALLY_OP_LOAD &&
                     tally_type_size(column->type) == sizeof(tally_word) &&
                     is_word_aligned(load, nest);
    block->in_place = block->in_place && load->in_place;
    same_pitch = same_pitch && load->row_stride == block->loads[0].row_stride;
  }
  mark_trailing(block, plan);
  const bool has_pitch =
      block->in_place && same_pitch && plan->nloads && block->loads[0].row_stride > 0;
  block->pitch = has_pitch ? block->loads[0].row_stride / (int64_t)sizeof(tally_word) : 0;
}

/* Most blocks of a mesh differ in their addresses alone, and most calls have the blocks of the last
 * one. This moves the loads to the new block, and returns whether the rest of the layout still
 * holds.
 */
static bool move_loads(tally_block_layout *block, const tally_plan *plan) {
  const tally_block_info *info = &block->indexed.info;
  const int ndims = plan->ndims;
  int64_t differs = 0;
  for (int d = 0; d < ndims; d++) differs |= info->extent[d] ^ block->extent[d];
  for (int32_t k = 0; !differs && k < plan->nloads; k++) {
    tally_load_layout *load = &block->loads[k];
    const tally_view view = tally_input_view(plan, info, load->input);
    differs |= (int64_t)(((uintptr_t)view.data ^ (uintptr_t)load->data) % sizeof(tally_word));
    for (int d = 0; d < ndims; d++) differs |= view.strides[d] ^ load->strides[d];
    load->data = view.data;
  }
  return !differs;
}

void tally_block_open(tally_block_layout *block, const tally_plan *plan, const tally_blocks *blocks,
                      int64_t number) {
  enum { PREFETCHED_WORDS = 64 }; /* of the description of the block after the next */
  tally_block_info *info = &block->indexed.info;
  assert(number < blocks->count);
  block->number = number;
  *info = tally_blocks_info(blocks, number);
  for (int64_t word = 0; word < blocks->record_words && word < PREFETCHED_WORDS;
       word += TALLY_LINE_BYTES / sizeof word)
    tally_prefetch(info->origin, (2 * blocks->record_words + word) * (int64_t)sizeof word);
  if (!move_loads(block, plan)) lay_out(block, plan);
}
