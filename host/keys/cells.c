/* Works out the cell of each element of a tile, and finds keys that are out of range. */
#include "host/keys/call.h"
#include "plan/evaluate.h"

#include <string.h>

static void fill_line(tally_word *out, int64_t count, int64_t first, int64_t step) {
  for (int64_t i = 0; i < count; i++) out[i].integer = first + i * step;
}

static void fill_places(const tally_keyed_call *call, tally_keyed_thread *thread) {
  const tally_worker *worker = thread->worker;
  const int ndims = worker->plan->ndims;
  for (tally_runs runs = tally_worker_runs(worker); tally_runs_next(&runs);)
    for (int d = 0; d <= ndims; d++)
      fill_line(thread->places + d * call->tiling.tile + runs.done, runs.tile.count,
                d < ndims ? runs.tile.index[d] : runs.tile.block_id, d == runs.tile.dimension);
}

/* Numbers the elements' cells as if the grid had no keys. */
static void fill_axes(const tally_grid *grid, const tally_worker *worker, tally_word *cells) {
  for (tally_runs runs = tally_worker_runs(worker); tally_runs_next(&runs);) {
    int64_t first = 0;
    int64_t step = 0;
    for (int a = 0; a < grid->naxes; a++) {
      const int d = grid->dimension[a];
      first = first * grid->extent[a] + (runs.tile.index[d] - grid->origin[a]);
      step = step * grid->extent[a] + (d == runs.tile.dimension);
    }
    fill_line(cells + runs.done, runs.tile.count, first, step);
  }
}

static bool is_per_element(const tally_plan *plan, int32_t node) {
  return plan->nodes[node].level == TALLY_PER_ELEMENT;
}

static const tally_word *filter_of(const tally_worker *worker) {
  const int32_t filter = worker->plan->filter;
  return filter == TALLY_NONE ? worker->ones : tally_worker_values(worker, filter);
}

/* Returns whether some key may be bad. */
static bool fill_cells(const tally_keyed_call *call, tally_keyed_thread *thread) {
  const tally_plan *plan = call->job->plan;
  const tally_grid *grid = call->job->grid;
  const tally_keys_kernels *kernels = call->host->kernels->keys;
  const tally_worker *worker = thread->worker;
  const int64_t count = worker->span.count;
  bool suspect = false;
  if (thread->block != worker->span.frame->number)
    tally_evaluate_block(plan, &worker->span.frame->box, thread->values);
  thread->block = worker->span.frame->number;
  if (grid->naxes)
    fill_axes(grid, worker, thread->cells);
  else
    memset(thread->cells, 0, count * sizeof(tally_word));
  for (int32_t k = 0; k < plan->nkeys; k++) {
    const int32_t node = plan->keys[k].node;
    const tally_word *keys = thread->uniform_key;
    if (is_per_element(plan, node))
      keys = tally_worker_values(worker, node);
    else
      fill_line(thread->uniform_key, count, thread->values[node].integer, 0);
    suspect |= kernels->append_key(thread->cells, keys, filter_of(worker), count,
                                   grid->extent[grid->naxes + k], plan->keys[k].binned);
  }
  return suspect && !plan->drop_keys;
}

static bool comes_before(const tally_bad_key *a, const tally_bad_key *b, int ndims) {
  if (a->block != b->block) return a->block < b->block;
  for (int d = 0; d < ndims; d++)
    if (a->index[d] != b->index[d]) return a->index[d] < b->index[d];
  return false;
}

void tally_note_bad_key(tally_bad_key *first, const tally_bad_key *bad, int ndims) {
  if (comes_before(bad, first, ndims)) *first = *bad;
}

static void find_bad_keys(const tally_keyed_call *call, tally_keyed_thread *thread) {
  const tally_plan *plan = call->job->plan;
  const tally_worker *worker = thread->worker;
  const tally_word *filter = filter_of(worker);
  fill_places(call, thread);
  for (int64_t i = 0; i < worker->span.count; i++) {
    if (thread->cells[i].integer >= 0 || !filter[i].integer) continue;
    int64_t keys[TALLY_MAX_DIMS] = {0};
    for (int32_t k = 0; k < plan->nkeys; k++) {
      const int32_t node = plan->keys[k].node;
      keys[k] = is_per_element(plan, node) ? tally_worker_values(worker, node)[i].integer
                                           : thread->values[node].integer;
    }
    tally_bad_key bad = {worker->span.frame->number};
    if (tally_cell_of_keys(call->job, keys, &bad.key) != TALLY_BAD_KEY) continue;
    bad.value = keys[bad.key];
    for (int d = 0; d < plan->ndims; d++)
      bad.index[d] = thread->places[d * call->tiling.tile + i].integer;
    tally_note_bad_key(&thread->bad, &bad, plan->ndims);
  }
}

/* A lone key is the cell as it stands, also beside axes of one cell. */
static bool has_lone_key(const tally_table_job *job) {
  return job->plan->nkeys == 1 && job->grid->cells == job->grid->extent[job->grid->naxes] &&
         is_per_element(job->plan, job->plan->keys[0].node);
}

static void locate(const tally_keyed_call *call, tally_keyed_thread *thread) {
  if (fill_cells(call, thread) && thread->worker->span.frame->number <= thread->bad.block)
    find_bad_keys(call, thread);
}

/* Mostly a filter or a bin's bounds left the elements out, which a glance at the keys shows. */
void tally_check_batch(const tally_keyed_call *call, tally_keyed_thread *thread) {
  const tally_table_job *job = call->job;
  if (!has_lone_key(job) || job->plan->drop_keys) return;
  const tally_keys_kernels *kernels = call->host->kernels->keys;
  const tally_worker *worker = thread->worker;
  const tally_plan_key *key = job->plan->keys;
  if ((key->binned ? kernels->any_beyond : kernels->any_outside)(
          tally_worker_values(worker, key->node), worker->span.count, job->grid->cells))
    locate(call, thread);
}

bool tally_next_batch(const tally_keyed_call *call, tally_keyed_thread *thread,
                      tally_batch *batch) {
  const tally_plan *plan = call->job->plan;
  const tally_worker *worker = thread->worker;
  const bool lone = has_lone_key(call->job);
  do {
    if (!tally_worker_next(thread->worker)) return false;
    if (!lone || thread->bad.block != INT64_MAX) locate(call, thread);
  } while (thread->bad.block != INT64_MAX);

  batch->count = worker->span.count;
  batch->cells = lone ? tally_worker_values(worker, plan->keys[0].node) : thread->cells;
  batch->columns = thread->columns;
  for (int32_t s = 0; s < tally_place_column(plan, 0); s++) batch->columns[s] = worker->at[s];
  if (!call->has_positions) return true;
  fill_places(call, thread);
  for (int w = 0; w <= plan->ndims; w++)
    batch->columns[tally_place_column(plan, w)] = thread->places + w * call->tiling.tile;
  return true;
}
