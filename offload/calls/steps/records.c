/* What a step needs of its records: loops that suit the views it writes, and those views. */
#include "offload/calls/steps/call.h"

#include <string.h>

/* If a map's views are contiguous along different loops, as in a transpose, those two loops are
 * tiled with squares, so that a warp uses whole 32-byte sectors in every view. A block then has up
 * to four parts: the whole squares, the remainder along either loop, and the corner. Bit l of a
 * part's number is set if it has the remainder of loop l. The side has not been tuned on a GPU. */
enum { SQUARE_SIDE = 16, TILED_LOOPS = 2, PARTS = 1 << TILED_LOOPS };

static bool has_elements(const tally_nest *nest, int32_t number) {
  for (int l = 0; l < TILED_LOOPS; l++)
    if (number >> l & 1 ? nest->extent[l] % SQUARE_SIDE == 0 : nest->extent[l] < SQUARE_SIDE)
      return false;
  return true;
}

static int32_t skip_empty_parts(const tally_nest *nest, int32_t number) {
  while (number < PARTS && !has_elements(nest, number)) number++;
  return number;
}

static void add_loop(tally_block_part *part, int32_t dimension, int64_t extent, int64_t pitch) {
  const int l = part->nest.depth++;
  part->nest.dimension[l] = dimension;
  part->nest.extent[l] = extent;
  part->pitch[l] = pitch;
}

/* The loops within a square come first, then those over the squares, then the nest's others. */
static tally_block_part tiled_part(const tally_nest *nest, int32_t number) {
  tally_block_part part = {.next = skip_empty_parts(nest, number + 1) % PARTS};
  for (int l = 0; l < TILED_LOOPS; l++) {
    const int64_t rest = nest->extent[l] % SQUARE_SIDE;
    add_loop(&part, nest->dimension[l], number >> l & 1 ? rest : SQUARE_SIDE, 1);
    if (number >> l & 1) part.corner[nest->dimension[l]] = nest->extent[l] - rest;
  }
  for (int l = 0; l < TILED_LOOPS; l++)
    if (!(number >> l & 1))
      add_loop(&part, nest->dimension[l], nest->extent[l] / SQUARE_SIDE, SQUARE_SIDE);
  for (int l = TILED_LOOPS; l < nest->depth; l++)
    add_loop(&part, nest->dimension[l], nest->extent[l], 1);
  return part;
}

static bool may_tile(const tally_device_step *call) {
  return call->job->kind == TALLY_MAP && !call->host_data && call->job->plan->ndims > 1;
}

static tally_block_part step_part(const void *self, int64_t block, int32_t number) {
  const tally_device_step *call = self;
  const tally_step_job *job = call->job;
  tally_nest nest = tally_steps_nest(job, block, call->traversal.writer.indexed);
  if (job->kind == TALLY_SCAN) tally_nest_move(&nest, tally_nest_find(&nest, job->dimension), 0);
  const int crossing = may_tile(call) && nest.depth + TILED_LOOPS <= TALLY_MAX_DIMS
                           ? tally_steps_crossing(job, block, &nest)
                           : 0;
  if (!crossing) return tally_part_of_nest(&nest);
  tally_nest_move(&nest, crossing, 1);
  return tiled_part(&nest, skip_empty_parts(&nest, number));
}

/* The views that follow the block's indices. add_flat_views sets the others. */
static int64_t strided_view(const void *self, int64_t block, int32_t view, int64_t *strides) {
  const tally_device_step *call = self;
  const tally_step_job *job = call->job;
  if (view == 0) return 0;
  const int32_t write = (view - 1) % call->nwrites;
  const bool source = (view - 1) / call->nwrites == TALLY_ROLE_SOURCE;
  if (source ? job->kind != TALLY_COMPACT : call->ranked) return 0;
  const tally_block_info box = tally_blocks_info(source ? job->from : job->to, block);
  const tally_view column =
      tally_block_view(&box, job->plan->ndims, source ? job->writes[write].source : write);
  memcpy(strides, column.strides, job->plan->ndims * sizeof *strides);
  return (intptr_t)column.data;
}

/* Sets the elements' numbers, and the arrays that are written by rank. A compaction continues after
 * the elements that earlier batches have kept of the block. */
static void add_flat_views(const void *self, int64_t block, tally_index_range elements,
                           tally_record *record, tally_record_list *list) {
  (void)elements, (void)list;
  const tally_device_step *call = self;
  const tally_step_job *job = call->job;
  const tally_record_writer *writer = &call->traversal.writer;
  const tally_block_info from = tally_blocks_info(job->from, block);
  tally_record_set_flat(writer, record, job->plan->ninputs, from.start, 1);
  if (!call->ranked) return;
  const tally_block_info to = job->to ? tally_steps_destination(job, block) : (tally_block_info){0};
  for (int32_t w = 0; w < call->nwrites; w++) {
    int64_t start = (intptr_t)job->numbers;
    int64_t stride = sizeof *job->numbers;
    if (to.count) {
      stride = *tally_block_strides(&to, 1, w);
      start = tally_wrap_add((intptr_t)tally_block_data(&to, 1, w),
                             tally_wrap_mul(job->found[from.number], stride));
    }
    tally_record_set_flat(writer, record, tally_role_view(call, TALLY_ROLE_TARGET, w), start,
                          stride);
    tally_record_set_flat(writer, record, tally_role_view(call, TALLY_ROLE_CALLER, w), start,
                          stride);
  }
}

tally_record_hooks tally_step_hooks(const tally_device_step *call) {
  return (tally_record_hooks){.self = call,
                              .part = step_part,
                              .extra_parts = may_tile(call) ? PARTS - 1 : 0,
                              .extra_loops = may_tile(call) ? TILED_LOOPS : 0,
                              .view = strided_view,
                              .annotate = add_flat_views};
}
