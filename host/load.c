/* Brings a tile's inputs to the kernels: in place, gathered into slots, or from a callback. */
#include "base/error.h"
#include "host/worker.h"

#include <inttypes.h>

void tally_compute_run(tally_worker *worker, int32_t load, const void *block_data,
                       const tally_tile *run, tally_word *values) {
  const tally_plan *plan = worker->plan;
  const tally_input *input = &plan->inputs[plan->program->steps[load].source];
  if (worker->failed) return;
  worker->failure = input->declared.fill(input->declared.user, block_data, run, values);
  worker->failed = worker->failure ? input : NULL;
  worker->failed_block_id = run->block_id;
}

tally_status tally_worker_status(const tally_worker *worker, tally_error *error) {
  if (!worker->failed) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_CALLBACK,
                    "the callback of computed column '%s' returned %d in the block with id "
                    "%" PRId64,
                    worker->failed->declared.name, worker->failure, worker->failed_block_id);
}

static void compute_column(tally_worker *worker, int32_t load) {
  for (tally_runs runs = tally_worker_runs(worker); tally_runs_next(&runs);)
    tally_compute_run(worker, load, worker->span.frame->sources[load].data, &runs.tile,
                      tally_worker_slot(worker, load) + runs.done);
}

/* Gathers what follows the tile's first stretch. */
static void gather_rest(const tally_worker *worker, const tally_cut *tile) {
  const tally_frame *frame = tile->span.frame;
  tally_cursor cursor = tile->first;
  tally_stretch stretch = tile->shape;
  for (int64_t done = 0; (done += stretch.length * stretch.rows) < tile->span.count;) {
    tally_cursor_skip(&cursor, &frame->merged, stretch);
    stretch = tally_cursor_stretch(&cursor, &frame->merged, tile->span.count - done);
    for (int32_t k = 0; k < worker->plan->nloads; k++) {
      const tally_source *source = &frame->sources[k];
      const tally_patch patch =
          tally_source_patch(source, tally_frame_address(frame, k, &cursor), stretch);
      if (source->gather) source->gather(tally_worker_slot(worker, k) + done, &patch);
    }
  }
}

void tally_load_tile(tally_worker *worker, const tally_cut *tile) {
  const tally_stretch shape = tile->shape;
  const int64_t count = tile->span.count;
  const tally_source *sources = tile->span.frame->sources;
  /* Kernels read whole groups, so a ragged tile is copied even if it is contiguous. */
  const bool one_row = shape.length == count && count % TALLY_GROUP == 0;
  for (int32_t k = 0, nloads = worker->plan->nloads; k < nloads; k++) {
    if (one_row && sources[k].in_place) continue;
    tally_word *slot = tally_worker_slot(worker, k);
    const tally_patch patch = tally_source_patch(&sources[k], (const char *)worker->at[k], shape);
    worker->at[k] = slot;
    if (sources[k].gather)
      sources[k].gather(slot, &patch);
    else
      compute_column(worker, k);
  }
  if (shape.length * shape.rows < count) gather_rest(worker, tile);
}

void tally_fill_index(const tally_task *task, const tally_word *const *at, int64_t count) {
  (void)at, (void)count;
  const int32_t dimension = task->dimension;
  for (tally_runs runs = tally_worker_runs(task->worker); tally_runs_next(&runs);) {
    int64_t *out = &task->out[runs.done].integer;
    const int64_t first = runs.tile.index[dimension];
    const int64_t length = runs.tile.count;
    const int64_t along = runs.tile.dimension == dimension ? -1 : 0;
    for (int64_t i = 0; i < length; i++) out[i] = first + (i & along);
  }
}
