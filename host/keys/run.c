/* Chooses a keyed reduction's strategy and threads, lays out its workspace, and runs it. */
#include "error.h"
#include "host/keys/matrix.h"

#include <string.h>

/* Threads start on pages of their own, which each touches first. */
enum { PAGE_BYTES = 4096 };

/* A thread is worth starting for this many elements times their cost, or about 10 us. Finding an
 * element's cell and reaching it costs about as much as this many simple operations. */
enum { THREAD_WORK = 1 << 17, SCATTER_COST = 6 };

/* A further table must be emptied and merged, so its thread should have this many elements for each
 * cell. So should one that keeps pending sums. */
enum { ELEMENTS_PER_CELL = 4 };

/* Tables beyond the first may take this many times a thread's L2 each, or this much in all. */
enum { PRIVATE_L2S = 4, SHARED_ALLOWANCE = 32 << 20 };

/* Partitioning makes an element take about this many times as long. */
enum { PARTITIONING_SLOWDOWN = 2 };

int32_t tally_keyed_threads(const tally_host *host, int64_t elements, int64_t cost, bool forced) {
  const int32_t most = tally_host_threads(host);
  const int64_t worthwhile = elements / (1 + THREAD_WORK / cost);
  return forced || worthwhile >= most ? most : (int32_t)tally_op_IMAX(worthwhile, 1, 0);
}

static int64_t table_bytes(const tally_table_job *job) {
  return job->grid->cells * job->plan->state_words * (int64_t)sizeof(tally_word);
}

/* ---- The choice ---- */

static int32_t most_private_tables(const tally_keyed_call *call) {
  const tally_table_job *job = call->job;
  const int64_t bytes = table_bytes(job);
  int64_t most = job->blocks->elements / (1 + ELEMENTS_PER_CELL * job->grid->cells);
  if (bytes > PRIVATE_L2S * call->host->machine.l2_bytes)
    most = tally_op_IMIN(most, 1 + SHARED_ALLOWANCE / bytes, 0);
  return (int32_t)tally_op_IMAX(tally_op_IMIN(most, call->nthreads, 0), 1, 0);
}

static bool caching_pays(const tally_keyed_call *call) {
  const int64_t cells = call->job->grid->cells;
  return call->job->blocks->elements / call->nthreads >= ELEMENTS_PER_CELL * cells &&
         cells <= PRIVATE_L2S * call->host->machine.l2_bytes /
                      (1 + tally_pending_bytes(call->job->plan));
}

static bool take_forced(tally_keyed_call *call, bool by_block) {
  const tally_strategy all[] = {TALLY_STRATEGY_BLOCKS, TALLY_STRATEGY_CACHED,
                                TALLY_STRATEGY_PRIVATE, TALLY_STRATEGY_PARTITIONED};
  for (size_t s = !by_block; s < sizeof all / sizeof *all; s++)
    if (tally_forced(&call->host->backend, all[s])) {
      call->strategy = all[s];
      return true;
    }
  return false;
}

static void choose_strategy(tally_keyed_call *call, bool by_block) {
  const tally_table_job *job = call->job;
  call->forced = take_forced(call, by_block);
  call->nthreads =
      tally_keyed_threads(call->host, job->blocks->elements,
                          job->plan->cost + (by_block ? 0 : SCATTER_COST), call->forced);
  if (call->forced) return;
  const int32_t ntables = most_private_tables(call);
  if (ntables * PARTITIONING_SLOWDOWN < call->nthreads) {
    call->strategy = TALLY_STRATEGY_PARTITIONED;
    return;
  }
  call->nthreads = ntables;
  if (by_block)
    call->strategy = TALLY_STRATEGY_BLOCKS;
  else
    call->strategy = caching_pays(call) ? TALLY_STRATEGY_CACHED : TALLY_STRATEGY_PRIVATE;
}

/* ---- Workspace: the threads one after another, and then a table that they share ---- */

static const tally_plan *pass_of(const tally_keyed_call *call) {
  const tally_plan *plan = call->job->plan;
  return call->strategy == TALLY_STRATEGY_BLOCKS ? plan : plan->evaluation;
}

static int64_t lay_out(const tally_keyed_call *call, void *base, tally_keyed_thread *thread) {
  const tally_plan *plan = call->job->plan;
  const tally_kernels *kernels = call->host->kernels;
  const int64_t tile = call->tiling.tile;
  *thread = (tally_keyed_thread){
      .table = {plan, kernels->keys, kernels->exact, call->job->grid->cells, tile},
      .bad = {INT64_MAX}};
  tally_carver memory = {base, 0};
  tally_carve(&memory, 1, sizeof *thread);
  thread->reader.worker = tally_carve(&memory, tally_worker_bytes(pass_of(call), kernels, tile), 1);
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
    thread->table.states = tally_carve(&memory, table_bytes(call->job), 1);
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
  thread->reader = tally_reader_of(tally_worker_prepare(thread->reader.worker, pass_of(call),
                                                        call->host->kernels, call->tiling.tile),
                                   job, call->tiling);
  if (job->blocks->count && call->strategy != TALLY_STRATEGY_BLOCKS)
    tally_reader_start(&thread->reader, tally_part_start(&call->division, number, call->nthreads),
                       tally_part_start(&call->division, number + 1, call->nthreads).element);
  return thread;
}

/* Whether the kernels of sums read every input where it is, and so prefetch it themselves. The
 * first block stands for all. */
static bool sums_stream(const tally_table_job *job) {
  const tally_plan *plan = job->plan;
  if (job->grid->ndims > 1 || !job->blocks->count ||
      plan->first[TALLY_PER_RESULT] - plan->first[TALLY_PER_ELEMENT] > plan->nloads + 1)
    return false;
  for (int32_t a = 0; a < plan->naccumulators; a++)
    if (plan->accumulators[a].form.primitive != TALLY_ADD) return false;
  const tally_box box = tally_blocks_box(job->blocks, 0);
  tally_loop ordered;
  tally_loop merged;
  tally_loop_order(plan, &box, &ordered);
  tally_loop_merge(plan, &box, &ordered, &merged);
  for (const tally_input *input = plan->inputs; input < plan->inputs + plan->ninputs; input++)
    if (tally_box_strides(&box, plan->ndims, input->column)[merged.dimension[0]] !=
        sizeof(tally_word))
      return false;
  return merged.depth == 1;
}

static tally_tiling choose_tiling(const tally_keyed_call *call) {
  const tally_host *host = call->host;
  const bool streams = call->strategy != TALLY_STRATEGY_BLOCKS &&
                       call->strategy != TALLY_STRATEGY_PARTITIONED && sums_stream(call->job);
  return tally_choose_tiling(&host->machine, pass_of(call),
                             streams ? 0 : call->job->blocks->elements, host->asked_tile);
}

/* INT64_MAX if it overflows. */
static int64_t workspace_for(tally_keyed_call *call) {
  tally_keyed_thread thread;
  const bool shared = call->strategy == TALLY_STRATEGY_PARTITIONED;
  int64_t bytes = 0;
  call->tiling = choose_tiling(call);
  call->round = tally_choose_round(call);
  call->thread_bytes = lay_out(call, NULL, &thread);
  if (__builtin_mul_overflow(call->thread_bytes, call->nthreads, &bytes) ||
      __builtin_add_overflow(bytes, shared ? table_bytes(call->job) : 0, &bytes))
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
  choose_strategy(call, by_block);
  TALLY_TRY(take_workspace(call, error));
  switch (call->strategy) {
  case TALLY_STRATEGY_BLOCKS: tally_fill_by_block(call); break;
  case TALLY_STRATEGY_PARTITIONED: tally_fill_partitioned(call); break;
  default: tally_fill_private(call);
  }
  tally_bad_key bad = {INT64_MAX};
  for (int32_t t = 0; t < call->nthreads; t++) {
    const tally_keyed_thread *thread = tally_keyed_thread_at(call, t);
    TALLY_TRY(tally_worker_status(thread->reader.worker, error));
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
  tally_keyed_call call = {host, job, .division = tally_divide(job->blocks, job->plan->cost + 1)};
  for (int32_t a = 0; a < job->plan->naccumulators; a++)
    call.has_positions |= tally_is_position(&job->plan->accumulators[a].form);
  TALLY_TRY(fill_tables(&call, by_block && !job->grid->naxes, error));
  tally_keyed_deliver(&call);
  tally_keyed_count(host, call.nthreads, call.tiling.tile);
  return TALLY_OK;
}
