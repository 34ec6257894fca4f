/* Runs a keyed reduction: lays out the threads, has them fill their tables, and delivers those. */
#include "base/error.h"
#include "host/calls/calls.h"
#include "host/calls/keys/call.h"
#include "host/calls/matrix/matrix.h"

#include <string.h>

/* Suballocates a table, and returns the state of cell 0, which starts a cache line. A spare state
 * before it is cell -1, to which kernels add the elements that are left out, to save a branch. */
static tally_word *open_states(tally_suballocator *memory, const tally_table_job *job) {
  char *spare = tally_suballocate(memory, job->plan->state_words, sizeof(tally_word));
  char *states = tally_suballocate(memory, tally_table_bytes(job), 1);
  if (spare) memset(spare, 0, states - spare);
  return (tally_word *)states;
}

/* Returns the bytes of a thread's memory. If `base` is not NULL, it also prepares that memory. */
static int64_t open_thread(tally_keyed_thread *thread, void *base, const tally_keyed_call *call) {
  const tally_host *host = call->team.host;
  const tally_plan *plan = call->job->plan;
  const bool by_block = call->strategy == TALLY_STRATEGY_BLOCKS;
  const int64_t tile = call->tiling.tile;
  tally_suballocator memory = {base};
  tally_suballocate(&memory, 1, sizeof *thread);
  tally_reducer_open(
      &thread->reducer, &memory,
      (tally_evaluation){host, tally_evaluated_plan(call), tile, call->has_positions && !by_block});
  const bool shared = call->strategy == TALLY_STRATEGY_PARTITIONED;
  const int64_t cells = call->job->grid->cells;
  thread->table =
      (tally_keyed_table){host,  plan, host->kernels->keys,
                          cells, tile, call->job->blocks->elements / (shared ? 1 : call->team.size),
                          shared};
  thread->bad = (tally_bad_key){INT64_MAX};
  if (!by_block) {
    thread->columns = tally_suballocate(&memory, tally_tile_columns(plan), sizeof(tally_word *));
    thread->cells = tally_suballocate(&memory, tile, sizeof(tally_word));
    thread->uniform_key = tally_suballocate(&memory, tile, sizeof(tally_word));
    tally_keyed_table_open(&thread->table, &memory, call->strategy == TALLY_STRATEGY_CACHED);
  }
  if (call->sparse) {
    const int64_t words = cells / 64 + 1;
    thread->table.touched = tally_suballocate(&memory, words, sizeof(uint64_t));
    if (base) memset(thread->table.touched, 0, words * sizeof(uint64_t));
  }
  if (shared)
    tally_round_open(&thread->outgoing, &memory, call);
  else
    thread->table.states = open_states(&memory, call->job);
  return memory.used;
}

tally_keyed_thread *tally_keyed_thread_start(const tally_keyed_call *call, int32_t number) {
  const tally_table_job *job = call->job;
  tally_keyed_thread *thread = tally_team_memory(&call->team, number);
  tally_sweep *sweep = &thread->reducer.sweep;
  open_thread(thread, thread, call);
  if (call->strategy == TALLY_STRATEGY_PARTITIONED)
    thread->table.states = tally_team_shared(&call->team);
  else if (!call->sparse)
    tally_states_empty(job->plan, thread->table.states, job->grid->cells);
  tally_sweep_begin(sweep, job->blocks, job->values, &call->tiling);
  if (job->blocks->count && call->strategy != TALLY_STRATEGY_BLOCKS)
    tally_sweep_start(sweep, tally_part_start(&call->units, number, call->team.size),
                      tally_part_start(&call->units, number + 1, call->team.size));
  return thread;
}

int64_t tally_keyed_thread_bytes(const tally_keyed_call *call) {
  tally_keyed_thread sizing;
  return open_thread(&sizing, NULL, call);
}

/* Sizes the team for the strategy, with fewer threads if the workspace limit requires that. */
static void fit_team(tally_keyed_call *call) {
  const bool shared = call->strategy == TALLY_STRATEGY_PARTITIONED;
  call->tiling = tally_choose_keyed_tiling(call);
  call->round = shared ? tally_choose_round(call) : 0;
  call->team = tally_team_fit(call->team.host, call->team.size, tally_keyed_thread_bytes(call),
                              shared ? tally_table_bytes(call->job) : 0);
}

/* Reserves the team's memory. If even one thread exceeds the workspace limit, the call changes to
 * `private`, which needs nothing beside its table. */
static tally_status reserve(tally_keyed_call *call, tally_error *error) {
  call->sparse = tally_table_is_sparse(call);
  fit_team(call);
  if (tally_team_spare_bytes(&call->team) < 0 && call->strategy != TALLY_STRATEGY_BLOCKS) {
    call->strategy = TALLY_STRATEGY_PRIVATE;
    call->sparse = false;
    fit_team(call);
  }
  return tally_team_reserve(&call->team, error);
}

void tally_fill_table(const tally_keyed_call *call, tally_keyed_thread *thread) {
  for (tally_keyed_tile tile; tally_next_keyed_tile(call, thread, &tile);)
    if (tally_keyed_table_add(&thread->table, &tile)) tally_check_keys(call, thread);
}

/* The strategies `cached` and `private`: every thread fills a whole table of its own. */
static void fill_own_table(void *data, int32_t number) {
  const tally_keyed_call *call = data;
  tally_keyed_thread *thread = tally_keyed_thread_start(call, number);
  tally_fill_table(call, thread);
  tally_keyed_table_close(&thread->table);
}

static tally_status refuse_bad_keys(const tally_keyed_call *call, tally_error *error) {
  tally_bad_key bad = {INT64_MAX};
  for (int32_t t = 0; t < call->team.size; t++) {
    const tally_keyed_thread *thread = tally_team_memory(&call->team, t);
    tally_note_bad_key(&bad, &thread->bad, call->job->plan->ndims);
  }
  return bad.block == INT64_MAX ? TALLY_OK : tally_table_refuse_key(call->job, &bad, error);
}

tally_status tally_deliver_keys(const tally_keyed_call *call, tally_error *error) {
  TALLY_TRY(refuse_bad_keys(call, error));
  const tally_keyed_thread *first = tally_team_memory(&call->team, 0);
  const int32_t count = call->strategy == TALLY_STRATEGY_PARTITIONED ? 1 : call->team.size;
  tally_deliver_tables(&call->team,
                       &(tally_cell_tables){call->job, first->table.states, call->team.thread_bytes,
                                            count, first->table.touched});
  return TALLY_OK;
}

static bool is_scatter_forced(const tally_backend *backend) {
  return tally_forced(backend, TALLY_STRATEGY_CACHED) ||
         tally_forced(backend, TALLY_STRATEGY_PRIVATE) ||
         tally_forced(backend, TALLY_STRATEGY_PARTITIONED);
}

bool tally_keys_are_scattered(tally_host *host, const tally_table_job *job) {
  const bool forced = is_scatter_forced(&host->backend);
  return !tally_matrix_choose(host, job, forced, &(tally_matrix_sum){0}) &&
         (forced || !tally_block_keys_are_good(job));
}

/* Two kinds of job leave for faster code first: sums of a matrix whose keys are broadcast along the
 * kept axis, and kept axes with keys that are the same throughout each block. */
tally_status tally_host_keys(tally_backend *self, const tally_table_job *job, tally_error *error) {
  tally_host *host = (tally_host *)self;
  const bool forces_scatter = is_scatter_forced(self);
  tally_matrix_sum matrix;
  if (tally_matrix_choose(host, job, forces_scatter, &matrix))
    return tally_matrix_run(&matrix, error);
  const bool by_block = tally_block_keys_are_good(job);
  if (by_block && job->grid->naxes && !forces_scatter) return tally_host_axes(self, job, error);

  tally_keyed_call call = {{host},
                           job,
                           .has_positions = tally_needs_positions(job->plan),
                           .units = tally_units_of(job->blocks, job->plan->cost + 1)};
  tally_choose_keyed_strategy(&call, by_block && !job->grid->naxes);
  TALLY_TRY(reserve(&call, error));
  if (call.strategy == TALLY_STRATEGY_PARTITIONED)
    tally_fill_partitioned(&call);
  else if (call.strategy == TALLY_STRATEGY_BLOCKS)
    tally_team_run(&call.team, tally_fill_by_block, &call);
  else
    tally_team_run(&call.team, fill_own_table, &call);
  TALLY_TRY(tally_team_status(&call.team, error));
  TALLY_TRY(tally_deliver_keys(&call, error));
  tally_team_count_pass(&call.team, call.tiling.tile);
  return TALLY_OK;
}
