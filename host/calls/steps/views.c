/* Takes a thread from tile to tile, and finds where each view lies at the tile and what to
 * prefetch. */
#include "host/calls/steps/call.h"

void tally_steps_enter(tally_steps_thread *thread, int64_t block) {
  const tally_steps_call *call = thread->call;
  if (thread->block.number == block) return;
  tally_tiled_block_open(&thread->block, call->job, block, call->indexed, call->tile,
                         call->row_tile);
  tally_evaluator_enter(&thread->evaluator, &thread->block.from);
  thread->number = TALLY_NONE;
}

/* Lists what follows a view's first plane in memory, if its elements lie close together. */
static void look_ahead(tally_steps_thread *thread, const tally_tile_view *view) {
  enum { DENSE_BYTES = 16 }; /* for each element */
  const tally_step_tile *tile = &thread->tile;
  if (view->stride <= 0 || view->row_stride < 0) return;
  const int64_t bytes =
      (tile->extent[0] - 1) * view->stride + (tile->extent[1] - 1) * view->row_stride;
  if (bytes > DENSE_BYTES * tally_plane_count(tile)) return;
  const int64_t distance = tally_max(bytes, TALLY_AHEAD_BYTES);
  for (int64_t at = 0; at < bytes && thread->npieces < TALLY_MOST_PIECES; at += TALLY_PIECE_BYTES)
    thread->pieces[thread->npieces++] =
        (tally_prefetch_piece){(const tally_address *)&view->start, distance + at};
}

/* Finds the tile within a view of the whole block. `size` is that of an element, or 0 for a
 * computed column. */
static void open_view(tally_steps_thread *thread, tally_tile_view *view, tally_view whole,
                      int64_t size) {
  const tally_step_tile *tile = &thread->tile;
  const tally_nest *nest = tile->nest;
  const int64_t *strides = whole.strides;
  *view = (tally_tile_view){NULL, strides, strides[nest->dimension[0]],
                            nest->depth > 1 ? strides[nest->dimension[1]] : 0};
  if (size == 0) return;
  view->start = (const char *)whole.data + tally_nest_offset(nest, tile->at, strides);
  view->packed = tile->planes == 1 && view->stride == size &&
                 (tile->extent[1] == 1 || view->row_stride == tile->extent[0] * size) &&
                 (((uintptr_t)view->start | strides[nest->dimension[thread->block.leading]]) &
                  (size - 1)) == 0;
  if (thread->call->prefetches) look_ahead(thread, view);
}

static void open_views(tally_steps_thread *thread) {
  const tally_step_job *job = thread->call->job;
  const int32_t ninputs = job->plan->ninputs;
  thread->npieces = 0;
  for (int32_t i = 0; i < ninputs; i++) {
    const tally_input *input = &job->plan->inputs[i];
    open_view(thread, &thread->inputs[i], tally_input_view(job->plan, &thread->block.from, i),
              input->declared.fill ? 0 : tally_type_size(input->declared.type));
  }
  thread->ninput_pieces = thread->npieces;
  for (int32_t w = 0; w < thread->call->nviews - ninputs; w++)
    open_view(thread, &thread->targets[w], tally_block_view(&thread->block.to, job->plan->ndims, w),
              tally_type_size(job->writes[w].type));
}

/* The next tile along the leading loop mostly has the same shape, and is reached by sliding. Short
 * lines are whole in each tile, so theirs follow the next loop. */
void tally_steps_take_tile(tally_steps_thread *thread, int64_t number) {
  const tally_tiled_block *block = &thread->block;
  const int l = block->short_lines ? 1 : block->leading;
  const int64_t steps = (number - thread->number) * block->side[l];
  const int64_t at = thread->tile.at[l] + steps;
  if (thread->number != TALLY_NONE && thread->tile.extent[l] == block->side[l] && at >= 0 &&
      at + block->side[l] <= block->nest.extent[l]) {
    tally_steps_slide(thread, l, steps);
  } else {
    tally_numbered_tile(&thread->tile, block, number);
    open_views(thread);
  }
  thread->number = number;
}

void tally_steps_take_run(tally_steps_thread *thread, int64_t element, int64_t most) {
  tally_consecutive_tile(&thread->tile, &thread->block.nest, element, most);
  open_views(thread);
}
