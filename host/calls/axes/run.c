/* Runs a reduction along axes: splits it, lets each thread reduce its share, and delivers the
 * tables of the parts, if there are any. */
#include "base/error.h"
#include "host/calls/axes/call.h"
#include "host/calls/calls.h"
#include "host/deliver/deliver.h"

typedef struct run {
  tally_axes_call call;
  tally_team team;
  /* If there are fewer tables than parts, the first part goes straight to the job's states or
   * arrays. */
  tally_cell_tables tables;
} run;

static void reduce_share(void *data, int32_t number) {
  const run *r = data;
  const tally_split *split = &r->call.split;
  tally_axes_thread *thread = tally_team_memory(&r->team, number);
  tally_axes_open(thread, thread, &r->call);
  const tally_share items =
      tally_share_of((int64_t)split->nparts * split->nslabs, number, r->team.size);
  for (int64_t item = items.first; item < items.end; item++) {
    const int32_t part = (int32_t)(item / split->nslabs);
    const int32_t table = part - (split->nparts - r->tables.count);
    tally_axes_reduce(thread, part, (int32_t)(item % split->nslabs),
                      table < 0 ? r->call.job->states : tally_table_at(&r->tables, table));
  }
}

static bool reaches(const tally_grid *grid, const tally_block_info *block,
                    const tally_cell_cursor *cell) {
  for (int a = 0; a < grid->naxes; a++) {
    const int64_t offset = cell->at[a] - (block->origin[grid->dimension[a]] - grid->origin[a]);
    if (offset < 0 || offset >= block->extent[grid->dimension[a]]) return false;
  }
  return true;
}

/* Writes the cells of the arrays that lie outside `block`, or all of them if it is NULL. */
static void deliver_unreached(const tally_table_job *job, const tally_block_info *block) {
  const tally_grid *grid = job->grid;
  int64_t reached = block != NULL;
  for (int a = 0; block && a < grid->naxes; a++) reached *= block->extent[grid->dimension[a]];
  tally_cell_cursor cursor = {0};
  for (int64_t cell = 0; reached < grid->cells && cell < grid->cells; cell++) {
    if (!block || !reaches(grid, block, &cursor))
      tally_table_deliver(job, job->values, cell, 1, job->plan->empty_state);
    tally_cell_next(grid, &cursor);
  }
}

/* The first part needs no table if it can go straight to the caller. A result allows that unless a
 * callback may fail, since it must then stay unchanged. Arrays allow it only if nothing else
 * reaches the same cells. */
static int32_t count_tables(const tally_axes_call *call) {
  const int32_t nparts = call->split.nparts;
  const bool straight =
      call->job->states ? !call->computed
                        : nparts == 1 && call->job->blocks->count == 1 && !call->job->plan->nkeys;
  return nparts - straight;
}

static tally_status reserve(tally_host *host, run *r, tally_error *error) {
  const tally_table_job *job = r->call.job;
  tally_axes_thread sizing;
  r->tables = (tally_cell_tables){
      job, NULL, (tally_table_bytes(job) + TALLY_LINE_BYTES - 1) & -TALLY_LINE_BYTES,
      count_tables(&r->call)};
  r->team = tally_team_fit(host, tally_host_threads(host), tally_axes_open(&sizing, NULL, &r->call),
                           r->tables.count * r->tables.bytes_apart);
  r->team.size = tally_split_slabs(&r->call.split, job, r->team.size);
  TALLY_TRY(tally_team_reserve(&r->team, error));
  r->tables.first = tally_team_shared(&r->team);
  return TALLY_OK;
}

tally_status tally_host_axes(tally_backend *self, const tally_table_job *job, tally_error *error) {
  tally_host *host = (tally_host *)self;
  if (!job->blocks->count) {
    deliver_unreached(job, NULL);
    return TALLY_OK;
  }
  run r = {tally_axes_call_of(host, job)};
  r.call.split = tally_split_parts(host, job);
  TALLY_TRY(reserve(host, &r, error));

  if (r.tables.count) tally_empty_tables(&r.team, &r.tables);
  tally_team_run(&r.team, reduce_share, &r);
  TALLY_TRY(tally_team_status(&r.team, error));
  const tally_block_info first = tally_blocks_info(job->blocks, 0);
  if (r.tables.count)
    tally_deliver_tables(&r.team, &r.tables);
  else if (job->arrays)
    deliver_unreached(job, &first);
  tally_team_count_pass(&r.team, r.call.tile);
  return TALLY_OK;
}
