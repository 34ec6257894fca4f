/* Chooses the strategy, threads and tiles of a keyed reduction. */
#include "host/calls/keys/call.h"

/* Finding an element's cell and reaching it costs about as much as this many simple operations. */
enum { SCATTER_COST = 6 };

/* A further table must be emptied and merged, so its thread should have this many elements for each
 * cell. The pending words of `cached` (table.h) need as many to pay. */
enum { ELEMENTS_PER_CELL = 4 };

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

/* Whether pending words are used often enough to pay, and stay in cache. */
static bool caching_pays(const tally_keyed_call *call) {
  const tally_plan *plan = call->job->plan;
  const int64_t cells = call->job->grid->cells;
  int64_t words = 0;
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_form *form = &plan->accumulators[a].form;
    const tally_keyed_methods *methods = &tally_keyed_methods_of(call->team.host)[form->primitive];
    if (methods->pending_words) words += methods->pending_words(form);
  }
  return call->job->blocks->elements / call->team.size >= ELEMENTS_PER_CELL * cells &&
         cells <= PRIVATE_L2S * call->team.host->cpu.l2_bytes /
                      (1 + words * (int64_t)sizeof(tally_word));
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

/* Whether the plan only sums columns that lie packed in memory, to judge by the first block. The
 * kernels of sums then prefetch those columns themselves, and the sweep need not. One node besides
 * the loads is allowed, for the ones that count() adds. */
static bool sums_stream(const tally_table_job *job) {
  const tally_plan *plan = job->plan;
  if (job->grid->ndims > 1 || !job->blocks->count ||
      plan->first[TALLY_PER_RESULT] - plan->first[TALLY_PER_ELEMENT] > plan->nloads + 1)
    return false;
  for (int32_t a = 0; a < plan->naccumulators; a++)
    if (plan->accumulators[a].form.primitive != TALLY_ADD) return false;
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
                       call->strategy != TALLY_STRATEGY_PARTITIONED && sums_stream(call->job);
  /* Data of no size counts as cached, and so gets long tiles without prefetching. */
  return tally_host_tiling(host, tally_evaluated_plan(call),
                           streams ? 0 : call->job->blocks->elements);
}
