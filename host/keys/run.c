/* Lays out the workspace of a keyed reduction, and runs it. */
#include "base/error.h"
#include "host/keys/matrix.h"

#include <string.h>

/* Threads start on pages of their own, which each touches first. */
enum { PAGE_BYTES = 4096 };

/* ---- Workspace: the threads one after another, and then a table that they share ---- */

static int64_t lay_out(const tally_keyed_call *call, void *base, tally_keyed_thread *thread) {
  const tally_plan *plan = call->job->plan;
  const tally_kernels *kernels = call->host->kernels;
  const int64_t tile = call->tiling.tile;
  *thread = (tally_keyed_thread){
      .table = {plan, kernels->keys, kernels->exact, call->job->grid->cells, tile},
      .block = TALLY_NONE,
      .bad = {INT64_MAX}};
  tally_carver memory = {base, 0};
  tally_carve(&memory, 1, sizeof *thread);
  thread->worker =
      tally_carve(&memory, tally_worker_bytes(tally_keyed_pass(call), kernels, tile), 1);
  thread->values = tally_carve(&memory, plan->first[TALLY_NLEVELS], sizeof(tally_word));
  if (call->strategy != TALLY_STRATEGY_BLOCKS) {
    thread->columns = tally_carve(&memory, tally_batch_width(plan), sizeof(tally_word *));
    thread->cells = tally_carve(&memory, tile, sizeof(tally_word));
    thread->uniform_key = tally_carve(&memory, tile, sizeof(tally_word));
    thread->places = tally_carve(&memory, (plan->ndims + 1) * tile, sizeof(tally_word));
    tally_keyed_table_lay_out(&memory, &thread->table, call->strategy == TALLY_STRATEGY_CACHED);
  }
  if (call->strategy == TALLY_STRATEGY_PARTITIONED)
    tally_outbox_lay_out(&memory, call, &thread->outbox);
  else
    thread->table.states = tally_carve(&memory, tally_keyed_table_bytes(call->job), 1);
  return (memory.used + PAGE_BYTES - 1) & -PAGE_BYTES;
}

tally_keyed_thread *tally_keyed_thread_start(const tally_keyed_call *call, int32_t number) {
  const tally_table_job *job = call->job;
  tally_keyed_thread *thread = tally_keyed_thread_at(call, number);
  lay_out(call, thread, thread);
  memcpy(thread->values, job->values, job->plan->first[TALLY_PER_BLOCK] * sizeof(tally_word));
  if (call->strategy == TALLY_STRATEGY_PARTITIONED)
    thread->table.states = (tally_word *)tally_keyed_thread_at(call, call->nthreads);
  else
    tally_states_empty(job->plan, thread->table.states, job->grid->cells);
  tally_worker_prepare(thread->worker, tally_keyed_pass(call), call->host->kernels,
                       call->tiling.tile);
  tally_worker_begin(thread->worker, job->blocks, job->values, call->tiling);
  if (job->blocks->count && call->strategy != TALLY_STRATEGY_BLOCKS)
    tally_worker_start(thread->worker, tally_part_start(&call->division, number, call->nthreads),
                       tally_part_start(&call->division, number + 1, call->nthreads));
  return thread;
}

/* INT64_MAX if it overflows. */
static int64_t workspace_for(tally_keyed_call *call) {
  tally_keyed_thread thread;
  const bool shared = call->strategy == TALLY_STRATEGY_PARTITIONED;
  int64_t bytes = 0;
  call->tiling = tally_choose_keyed_tiling(call);
  call->round = tally_choose_round(call);
  call->thread_bytes = lay_out(call, NULL, &thread);
  if (__builtin_mul_overflow(call->thread_bytes, call->nthreads, &bytes) ||
      __builtin_add_overflow(bytes, shared ? tally_keyed_table_bytes(call->job) : 0, &bytes))
    return INT64_MAX;
  return bytes;
}

/* Under a limit, gives up threads and then whatever else one bare table does not need. */
static tally_status take_workspace(tally_keyed_call *call, tally_error *error) {
  const int64_t room = tally_keyed_room(call->host);
  while (call->nthreads > 1 && workspace_for(call) > room) call->nthreads /= 2;
  if (workspace_for(call) > room && call->strategy != TALLY_STRATEGY_BLOCKS)
    call->strategy = TALLY_STRATEGY_PRIVATE;
  return tally_host_take_workspace(call->host, workspace_for(call), error);
}

/* ---- The call ---- */

static tally_status fill_tables(tally_keyed_call *call, bool by_block, tally_error *error) {
  tally_choose_keyed_strategy(call, by_block);
  TALLY_TRY(take_workspace(call, error));
  switch (call->strategy) {
  case TALLY_STRATEGY_BLOCKS: tally_fill_by_block(call); break;
  case TALLY_STRATEGY_PARTITIONED: tally_fill_partitioned(call); break;
  default: tally_fill_private(call);
  }
  tally_bad_key bad = {INT64_MAX};
  for (int32_t t = 0; t < call->nthreads; t++) {
    const tally_keyed_thread *thread = tally_keyed_thread_at(call, t);
    TALLY_TRY(tally_worker_status(thread->worker, error));
    tally_note_bad_key(&bad, &thread->bad, call->job->plan->ndims);
  }
  return bad.block == INT64_MAX ? TALLY_OK : tally_table_refuse_key(call->job, &bad, error);
}

void tally_keyed_count(tally_host *host, int32_t nthreads, int64_t tile) {
  tally_statistics *statistics = &host->backend.ledger->statistics;
  statistics->passes++;
  statistics->teams = 1;
  statistics->threads = nthreads;
  statistics->tile = tile;
}

tally_status tally_host_keys(tally_backend *self, const tally_table_job *job, tally_error *error) {
  tally_host *host = (tally_host *)self;
  tally_matrix_sum matrix;
  if (tally_matrix_choose(host, job, &matrix)) return tally_matrix_run(&matrix, error);

  const bool by_block = tally_block_keys_are_good(job);
  if (by_block && job->grid->naxes && !tally_general_is_forced(self))
    return tally_host_axes(self, job, error);
  tally_keyed_call call = {host, job, .division = tally_divide(job->blocks, job->plan->cost + 1)};
  for (int32_t a = 0; a < job->plan->naccumulators; a++)
    call.has_positions |= tally_is_position(&job->plan->accumulators[a].form);
  TALLY_TRY(fill_tables(&call, by_block && !job->grid->naxes, error));
  tally_keyed_deliver(&call);
  tally_keyed_count(host, call.nthreads, call.tiling.tile);
  return TALLY_OK;
}
