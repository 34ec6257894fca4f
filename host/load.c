/* Brings a tile's inputs to the kernels: in place, gathered into slots, or from a callback. */
#include "host/worker.h"

static const tally_input *input_of(const tally_plan *plan, int32_t load) {
  return &plan->inputs[plan->program->steps[load].source];
}

static bool converts(const tally_plan *plan, int32_t load) {
  return plan->program->steps[load].op == TALLY_OP_LOAD_REAL;
}

static bool is_word_aligned(const tally_source *source, const tally_loop *loop) {
  uint64_t bits = (uintptr_t)source->data;
  for (int l = 0; l < loop->depth; l++) bits |= (uint64_t)source->strides[loop->dimension[l]];
  return bits % sizeof(tally_word) == 0;
}

void tally_frame_open(tally_frame *frame, const tally_plan *plan, const tally_blocks *blocks,
                      int64_t number) {
  const tally_loop *loop = &frame->merged;
  frame->number = number;
  frame->box = tally_blocks_box(blocks, number);
  tally_loop_order(plan, &frame->box, &frame->ordered);
  tally_loop_merge(plan, &frame->box, &frame->ordered, &frame->merged);
  frame->in_place = true;
  for (int32_t k = 0; k < plan->nloads; k++) {
    const tally_input *input = input_of(plan, k);
    tally_source *source = &frame->sources[k];
    source->data = tally_box_data(&frame->box, plan->ndims, input->column);
    source->strides = tally_box_strides(&frame->box, plan->ndims, input->column);
    source->stride = source->strides[loop->dimension[0]];
    source->row_stride = loop->depth > 1 ? source->strides[loop->dimension[1]] : 0;
    source->in_place = source->stride == sizeof(tally_word) && !converts(plan, k) &&
                       tally_type_size(input->declared.type) == sizeof(tally_word) &&
                       is_word_aligned(source, loop);
    frame->in_place = frame->in_place && source->in_place;
  }
}

static inline tally_patch patch_at(const tally_source *source, const tally_loop *loop,
                                   const tally_cursor *cursor, tally_stretch stretch) {
  int64_t offset = cursor->at[0] * source->stride;
  for (int l = 1; l < loop->depth; l++)
    offset += cursor->at[l] * source->strides[loop->dimension[l]];
  return (tally_patch){source->data + offset, stretch.length, source->stride, stretch.rows,
                       source->row_stride};
}

static void compute_column(tally_worker *worker, int32_t load) {
  const tally_input *input = input_of(worker->plan, load);
  const tally_frame *frame = worker->span.frame;
  for (tally_runs runs = tally_worker_runs(worker); !worker->failed && tally_runs_next(&runs);) {
    worker->failure = input->declared.fill(input->declared.user, frame->sources[load].data,
                                           &runs.tile, tally_worker_slot(worker, load) + runs.done);
    worker->failed = worker->failure ? input : NULL;
    worker->failed_block_id = frame->box.id;
  }
}

void tally_load_tile(tally_worker *worker) {
  const tally_plan *plan = worker->plan;
  const tally_span *span = &worker->span;
  const tally_loop *loop = &span->frame->merged;
  tally_cursor cursor = span->cursor;
  for (int64_t done = 0; done < span->count;) {
    const tally_stretch stretch = tally_cursor_stretch(&cursor, loop, span->count - done);
    /* Kernels read whole groups, so a ragged tile is copied even if it is contiguous. */
    const bool one_row = stretch.length == span->count && span->count % TALLY_GROUP == 0;
    for (int32_t k = 0; k < plan->nloads; k++) {
      const tally_source *source = &span->frame->sources[k];
      const tally_column *column = &input_of(plan, k)->declared;
      tally_word *slot = tally_worker_slot(worker, k);
      worker->at[k] = slot;
      if (column->fill) {
        if (done == 0) compute_column(worker, k);
        continue;
      }
      const tally_patch patch = patch_at(source, loop, &cursor, stretch);
      if (one_row && source->in_place)
        worker->at[k] = (const tally_word *)patch.start;
      else
        worker->kernels->gather[column->type][converts(plan, k)](slot + done, &patch);
    }
    done += stretch.length * stretch.rows;
    tally_cursor_skip(&cursor, loop, stretch);
  }
}

static void list_bytes(tally_worker *worker, uintptr_t start, int64_t bytes) {
  int32_t count = worker->npieces;
  for (int64_t at = 0; at < bytes && count < TALLY_MOST_PIECES; at += TALLY_PIECE_BYTES)
    worker->pieces[count++] = start + at;
  worker->npieces = count;
}

/* Sparse elements and rows are left to the hardware: most of a piece would be fetched in vain. */
static void list_patch(tally_worker *worker, const tally_patch *patch) {
  if (patch->stride < -TALLY_PIECE_BYTES || patch->stride > TALLY_PIECE_BYTES) return;
  const int64_t row_bytes = patch->length * (patch->stride < 0 ? -patch->stride : patch->stride);
  const uintptr_t start = (uintptr_t)patch->start - (patch->stride < 0 ? row_bytes : 0);
  if (patch->rows == 1) {
    list_bytes(worker, start, row_bytes);
  } else if (patch->row_stride >= 0 && patch->row_stride <= row_bytes + TALLY_LINE_BYTES) {
    const int64_t skew = (int64_t)(start % TALLY_LINE_BYTES);
    list_bytes(worker, start, skew + (patch->rows - 1) * patch->row_stride + row_bytes);
  } else if (row_bytes >= TALLY_LINE_BYTES) {
    for (int64_t r = 0; r < patch->rows; r++)
      list_bytes(worker, start + r * patch->row_stride, row_bytes);
  }
}

/* Whether two columns are fields of the same array of structs. */
static bool interleaved(const tally_source *a, const tally_source *b) {
  const uintptr_t gap = (uintptr_t)a->data - (uintptr_t)b->data;
  return a->stride == b->stride && a->stride > 0 && (gap < -gap ? gap : -gap) < (uint64_t)a->stride;
}

void tally_list_pieces(tally_worker *worker, const tally_span *span) {
  const tally_source *sources = span->frame->sources;
  const tally_loop *loop = &span->frame->merged;
  tally_cursor cursor = span->cursor;
  worker->npieces = 0;
  for (int64_t done = 0; done < span->count;) {
    const tally_stretch stretch = tally_cursor_stretch(&cursor, loop, span->count - done);
    for (int32_t k = 0; k < worker->plan->nloads; k++) {
      if (!sources[k].data || (k > 0 && interleaved(&sources[k], &sources[k - 1]))) continue;
      const tally_patch patch = patch_at(&sources[k], loop, &cursor, stretch);
      list_patch(worker, &patch);
    }
    done += stretch.length * stretch.rows;
    tally_cursor_skip(&cursor, loop, stretch);
  }
}

void tally_fill_index(const tally_task *task, const tally_word *const *at, int64_t count) {
  (void)at, (void)count;
  const int32_t dimension = task->operand[0];
  for (tally_runs runs = tally_worker_runs(task->worker); tally_runs_next(&runs);) {
    int64_t *out = &task->out[runs.done].integer;
    const int64_t first = runs.tile.index[dimension];
    const int64_t length = runs.tile.count;
    const int64_t along = runs.tile.dimension == dimension ? -1 : 0;
    for (int64_t i = 0; i < length; i++) out[i] = first + (i & along);
  }
}
