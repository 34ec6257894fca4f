/* What a step needs of its records: loops that suit the views it writes, and those views. */
#include "offload/calls/steps/call.h"

#include <string.h>

/* ---- Squares ---- */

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

/* ---- Bands ---- */

/* The loop across a scan's lines, if they lie side by side in some view; otherwise TALLY_NONE. */
static int loop_across(const tally_step_job *job, int64_t block, const tally_nest *nest) {
  if (nest->dimension[0] != job->dimension) return 0;
  const int crossing = tally_steps_crossing(job, block, nest);
  return crossing ? crossing : TALLY_NONE;
}

/* Host data is packed line by line, and so needs no bands. */
int32_t tally_step_band(const tally_step_job *job) {
  const int ndims = job->plan->ndims;
  if (job->kind != TALLY_SCAN || job->from->memory == TALLY_HOST || ndims == 1 ||
      ndims == TALLY_MAX_DIMS)
    return 1;
  int32_t band = 1;
  for (int64_t block = 0; block < job->from->count && band < TALLY_MAX_BAND; block++) {
    const tally_nest nest = tally_steps_nest(job, block, tally_inputs_indexed(job->plan));
    const int across = loop_across(job, block, &nest);
    while (across != TALLY_NONE && band < tally_min(nest.extent[across], TALLY_MAX_BAND)) band *= 2;
  }
  return band;
}

/* The loops go across a band, along its lines, over the bands, and then as in the nest. If the last
 * band is narrower than the others, it is part 1. */
static tally_block_part banded_part(const tally_device_step *call, int64_t block,
                                    const tally_nest *nest, int32_t number) {
  const int along = tally_nest_find(nest, call->job->dimension);
  const int across = loop_across(call->job, block, nest);
  const int32_t dimension = nest->dimension[across == TALLY_NONE ? along : across];
  const int64_t lines = across == TALLY_NONE ? 1 : nest->extent[across];
  const int64_t band = tally_min(lines, call->args.band), rest = lines % band;
  tally_block_part part = {.next = number == 0 && rest};
  if (number) part.corner[dimension] = lines - rest;
  add_loop(&part, dimension, number ? rest : band, 1);
  add_loop(&part, call->job->dimension, nest->extent[along], 1);
  if (!number && lines / band > 1) add_loop(&part, dimension, lines / band, band);
  for (int l = 0; l < nest->depth; l++)
    if (l != along && l != across) add_loop(&part, nest->dimension[l], nest->extent[l], 1);
  return part;
}

/* ---- Hooks ---- */

static tally_block_part step_part(const void *self, int64_t block, int32_t number) {
  const tally_device_step *call = self;
  const tally_step_job *job = call->job;
  tally_nest nest = tally_steps_nest(job, block, call->traversal.writer.indexed);
  if (call->args.band > 1) return banded_part(call, block, &nest, number);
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
  const tally_block_info info = tally_blocks_info(source ? job->from : job->to, block);
  const tally_view column =
      tally_block_view(&info, job->plan->ndims, source ? job->writes[write].source : write);
  memcpy(strides, column.strides, job->plan->ndims * sizeof *strides);
  return (intptr_t)column.data;
}

/* Sets the elements' numbers, and the arrays that are written by rank. The address of
 * tally_find_all's device array is an argument of the launch, so that the records suit any such
 * array. */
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
    int64_t start = call->host_data ? (intptr_t)job->numbers : 0;
    int64_t stride = sizeof *job->numbers;
    if (to.count) {
      stride = *tally_block_strides(&to, 1, w);
      start = (intptr_t)tally_block_data(&to, 1, w);
    }
    tally_record_set_flat(writer, record, tally_role_view(call, TALLY_ROLE_TARGET, w), start,
                          stride);
    tally_record_set_flat(writer, record, tally_role_view(call, TALLY_ROLE_CALLER, w), start,
                          stride);
  }
}

tally_record_hooks tally_step_hooks(const tally_device_step *call) {
  const bool banded = call->args.band > 1;
  tally_hash key = {0};
  tally_hash_add(&key, call->job->dimension);
  return (tally_record_hooks){.self = call,
                              .key = key,
                              .written = call->job->to,
                              .part = step_part,
                              .extra_parts = may_tile(call) ? PARTS - 1 : banded,
                              .extra_loops = may_tile(call) ? TILED_LOOPS : banded,
                              .view = strided_view,
                              .annotate = add_flat_views};
}
