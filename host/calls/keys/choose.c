/* Chooses the strategy, threads and tiles of a keyed reduction. */
#include "host/calls/keys/call.h"

/* Finding an element's cell and reaching it costs about as much as this many simple operations. */
enum { SCATTER_COST = 6 };

/* A further table must be emptied and merged, so its thread should have this many elements for each
 * cell. The pending words of `cached` (table.h) need as many to pay, and more beyond the cache. */
enum { ELEMENTS_PER_CELL = 4, ELEMENTS_PER_FAR_CELL = 32 };

/* With this many cells for each element, it pays to pass over the states that get none. */
enum { CELLS_PER_ELEMENT = 16 };

/* Tables beyond the first may take this many times a thread's L2 each, or this much in all. */
enum { PRIVATE_L2S = 4, SHARED_ALLOWANCE = 32 << 20 };

/* Partitioning makes an element take about this many times as long: 1.5 with a million keys. */
enum { PARTITIONING_SLOWDOWN = 2 };

static int32_t most_private_tables(const tally_keyed_call *call) {
  const tally_table_job *job = call->job;
  const int64_t bytes = tally_table_bytes(job);
  int64_t most = job->blocks->elements / (1 + ELEMENTS_PER_CELL * job->grid->cells);
  if (bytes > PRIVATE_L2S * call->team.host->cpu.l2_bytes)
    most = tally_min(most, 1 + SHARED_ALLOWANCE / bytes);
  return (int32_t)tally_max(tally_min(most, call->team.size), 1);
}

/* Whether pending words are used often enough to pay, and are within the allowance. */
static bool caching_pays(const tally_keyed_call *call) {
  const tally_plan *plan = call->job->plan;
  const int64_t cells = call->job->grid->cells;
  int64_t words = 0;
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_form *form = &plan->accumulators[a].form;
    const tally_keyed_methods *methods = &tally_keyed_methods_of(call->team.host)[form->primitive];
    if (methods->pending_words) words += methods->pending_words(form);
  }
  const int64_t each = call->job->blocks->elements / call->team.size;
  const int64_t bytes = 1 + words * (int64_t)sizeof(tally_word);
  if (cells <= PRIVATE_L2S * call->team.host->cpu.l2_bytes / bytes)
    return each >= ELEMENTS_PER_CELL * cells;
  return cells <= SHARED_ALLOWANCE / call->team.size / bytes &&
         each >= ELEMENTS_PER_FAR_CELL * cells;
}

/* Takes the strategy that TALLY_STRATEGY names, if it can run the job. */
static bool take_forced(tally_keyed_call *call, bool by_block) {
  const tally_strategy all[] = {TALLY_STRATEGY_BLOCKS, TALLY_STRATEGY_CACHED,
                                TALLY_STRATEGY_PRIVATE, TALLY_STRATEGY_PARTITIONED};
  for (size_t s = !by_block; s < sizeof all / sizeof *all; s++)
    if (tally_forced(&call->team.host->backend, all[s])) {
      call->strategy = all[s];
      return true;
    }
  return false;
}

void tally_choose_keyed_strategy(tally_keyed_call *call, bool by_block) {
  const tally_table_job *job = call->job;
  call->team.size = tally_host_threads(call->team.host);
  if (take_forced(call, by_block)) return;
  call->team.size = tally_threads_worth(call->team.host, job->blocks->elements,
                                        job->plan->cost + (by_block ? 0 : SCATTER_COST));
  const int32_t ntables = most_private_tables(call);
  if (ntables * PARTITIONING_SLOWDOWN < call->team.size) {
    call->strategy = TALLY_STRATEGY_PARTITIONED;
    return;
  }
  call->team.size = ntables;
  if (by_block)
    call->strategy = TALLY_STRATEGY_BLOCKS;
  else
    call->strategy = caching_pays(call) ? TALLY_STRATEGY_CACHED : TALLY_STRATEGY_PRIVATE;
}

static bool is_seldom_reached(const tally_keyed_call *call) {
  const tally_table_job *job = call->job;
  return job->blocks->elements < job->grid->cells / CELLS_PER_ELEMENT &&
         tally_table_bytes(job) > call->team.host->cpu.l2_bytes;
}

bool tally_choose_own_tables(tally_keyed_call *call) {
  if (take_forced(call, false)) return call->strategy != TALLY_STRATEGY_PARTITIONED;
  call->strategy = caching_pays(call) ? TALLY_STRATEGY_CACHED : TALLY_STRATEGY_PRIVATE;
  const bool small = tally_table_bytes(call->job) <= call->team.host->cpu.l1_bytes;
  return small || (most_private_tables(call) * PARTITIONING_SLOWDOWN >= call->team.size &&
                   !is_seldom_reached(call));
}

bool tally_table_is_sparse(const tally_keyed_call *call) {
  return call->strategy == TALLY_STRATEGY_PRIVATE && call->team.size == 1 &&
         is_seldom_reached(call);
}

/* Whether the plan only reduces columns that lie packed in memory, to judge by the first block. The
 * kernels of keys then prefetch those columns themselves, or are slow enough for the hardware to,
 * and the sweep need not. One instruction besides the loads is allowed, for the ones of count(). */
static bool kernels_stream(const tally_table_job *job) {
  const tally_plan *plan = job->plan;
  if (job->grid->naxes || !job->blocks->count ||
      plan->evaluation->program->ninstructions > plan->nloads + 1)
    return false;
  const tally_block_info block = tally_blocks_info(job->blocks, 0);
  tally_nest merged;
  tally_inputs_nest(plan, &block, &merged);
  tally_nest_merge(&merged, tally_inputs_gaps(plan, &block, &merged));
  for (int32_t i = 0; i < plan->ninputs; i++)
    if (tally_input_view(plan, &block, i).strides[merged.dimension[0]] != sizeof(tally_word))
      return false;
  return merged.depth == 1;
}

tally_tiling tally_choose_keyed_tiling(const tally_keyed_call *call) {
  const tally_host *host = call->team.host;
  const bool streams = call->strategy != TALLY_STRATEGY_BLOCKS &&
                       call->strategy != TALLY_STRATEGY_PARTITIONED && kernels_stream(call->job);
  /* Data of no size counts as cached, and so gets long tiles without prefetching. */
  return tally_host_tiling(host, tally_evaluated_plan(call),
                           streams ? 0 : call->job->blocks->elements);
}
