/* An axis reduction on the CPU: split it, let each thread sweep its share, and deliver the tables
 * of the parts, if there are any. */
#include "base/error.h"
#include "host/axes/sweeper.h"

#include <string.h>

/* Sweepers start on pages of their own, which each touches first. */
enum { PAGE_BYTES = 4096 };

/* Emptying or delivering this many words is worth a thread. */
enum { WORDS_PER_THREAD = 1 << 13 };

typedef struct run {
  tally_axes_call call;
  int64_t sweeper_bytes;
  /* Tables in the workspace, after the sweepers. If there are fewer than parts, the first part
   * goes straight to the job's states or arrays. */
  int32_t ntables;
  int32_t table_threads;
} run;

static tally_sweeper *sweeper_at(const run *r, int32_t number) {
  return (tally_sweeper *)(r->call.host->workspace + number * r->sweeper_bytes);
}

/* Tables start on cache lines of their own. */
static int64_t table_bytes(const tally_table_job *job) {
  const int64_t bytes = job->grid->cells * job->plan->state_words * (int64_t)sizeof(tally_word);
  return (bytes + TALLY_LINE_BYTES - 1) & -TALLY_LINE_BYTES;
}

static tally_word *table_at(const run *r, int32_t number) {
  return (tally_word *)((char *)sweeper_at(r, r->call.split.nthreads) +
                        number * table_bytes(r->call.job));
}

static void empty_tables(void *data, int32_t thread) {
  const run *r = data;
  const tally_table_job *job = r->call.job;
  const int64_t first = tally_share(job->grid->cells, thread, r->table_threads);
  const int64_t end = tally_share(job->grid->cells, thread + 1, r->table_threads);
  for (int32_t t = 0; t < r->ntables; t++)
    tally_states_empty(job->plan, table_at(r, t) + first * job->plan->state_words, end - first);
}

static void sweep_share(void *data, int32_t thread) {
  const run *r = data;
  const tally_split *split = &r->call.split;
  const int64_t nitems = (int64_t)split->nparts * split->nslabs;
  tally_sweeper *sweeper = tally_sweeper_prepare(sweeper_at(r, thread), &r->call);
  for (int64_t item = tally_share(nitems, thread, split->nthreads);
       item < tally_share(nitems, thread + 1, split->nthreads); item++) {
    const int32_t part = (int32_t)(item / split->nslabs);
    const int32_t table = part - (split->nparts - r->ntables);
    tally_sweep(sweeper, part, (int32_t)(item % split->nslabs),
                table < 0 ? r->call.job->states : table_at(r, table));
  }
}

static void deliver_tables(void *data, int32_t thread) {
  const run *r = data;
  const tally_table_job *job = r->call.job;
  const int64_t words = job->plan->state_words;
  const int64_t first = tally_share(job->grid->cells, thread, r->table_threads);
  const int64_t end = tally_share(job->grid->cells, thread + 1, r->table_threads);
  tally_word *total = table_at(r, 0);
  for (int32_t t = 1; t < r->ntables; t++)
    for (int64_t cell = first; cell < end; cell++)
      tally_state_merge(job->plan, total + cell * words, table_at(r, t) + cell * words);
  tally_table_deliver(job, sweeper_at(r, thread)->values, first, end - first,
                      total + first * words);
}

static bool reaches(const tally_grid *grid, const tally_box *box, const tally_cell_cursor *cell) {
  for (int a = 0; a < grid->naxes; a++) {
    const int64_t offset = cell->at[a] - (box->origin[grid->dimension[a]] - grid->origin[a]);
    if (offset < 0 || offset >= box->extent[grid->dimension[a]]) return false;
  }
  return true;
}

/* Writes the cells of the arrays that lie outside `box`, or all of them if it is NULL. */
static void deliver_unreached(const tally_table_job *job, const tally_box *box) {
  const tally_grid *grid = job->grid;
  int64_t reached = box != NULL;
  for (int a = 0; box && a < grid->naxes; a++) reached *= box->extent[grid->dimension[a]];
  tally_cell_cursor cursor = {0};
  for (int64_t cell = 0; reached < grid->cells && cell < grid->cells; cell++) {
    if (!box || !reaches(grid, box, &cursor))
      tally_table_deliver(job, job->values, cell, 1, job->plan->empty_state);
    tally_cell_next(grid, &cursor);
  }
}

/* A result must not change before every callback has succeeded. Arrays can take a cell only once.
 */
static int32_t count_tables(const tally_axes_call *call) {
  const int32_t nparts = call->split.nparts;
  const bool straight =
      call->job->states ? !call->computed
                        : nparts == 1 && call->job->blocks->count == 1 && !call->job->plan->nkeys;
  return nparts - straight;
}

/* Makes room for the tables, and for as many sweepers as the workspace limit allows. */
static tally_status make_room(tally_host *host, run *r, tally_error *error) {
  const tally_table_job *job = r->call.job;
  const int64_t tables = r->ntables * table_bytes(job);
  r->sweeper_bytes = (tally_sweeper_bytes(&r->call) + PAGE_BYTES - 1) & -PAGE_BYTES;
  const int64_t allowed =
      (tally_ledger_room(host->backend.ledger) + host->workspace_bytes - tables) / r->sweeper_bytes;
  tally_split_slabs(&r->call.split, job,
                    (int32_t)tally_max(tally_min(allowed, tally_host_threads(host)), 1));
  const int64_t worth = 1 + tables / (int64_t)sizeof(tally_word) / WORDS_PER_THREAD;
  r->table_threads = (int32_t)tally_min(worth, r->call.split.nthreads);
  return tally_host_take_workspace(host, r->call.split.nthreads * r->sweeper_bytes + tables, error);
}

tally_status tally_host_axes(tally_backend *self, const tally_table_job *job, tally_error *error) {
  tally_host *host = (tally_host *)self;
  if (!job->blocks->count) {
    deliver_unreached(job, NULL);
    return TALLY_OK;
  }
  run r = {tally_axes_call_of(host, job)};
  r.call.split = tally_split_parts(host, job);
  r.ntables = count_tables(&r.call);
  TALLY_TRY(make_room(host, &r, error));

  if (r.ntables) tally_host_spread(host, r.table_threads, empty_tables, &r);
  tally_host_spread(host, r.call.split.nthreads, sweep_share, &r);
  for (int32_t t = 0; t < r.call.split.nthreads; t++)
    TALLY_TRY(tally_worker_status(sweeper_at(&r, t)->worker, error));
  const tally_box first = tally_blocks_box(job->blocks, 0);
  if (r.ntables)
    tally_host_spread(host, r.table_threads, deliver_tables, &r);
  else if (job->arrays)
    deliver_unreached(job, &first);

  tally_statistics *statistics = &self->ledger->statistics;
  statistics->passes++;
  statistics->teams = 1;
  statistics->threads = r.call.split.nthreads;
  statistics->tile = r.call.tile;
  return TALLY_OK;
}
