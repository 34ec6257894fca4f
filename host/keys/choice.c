/* Chooses the strategy, threads and tiles of a keyed reduction. */
#include "host/keys/call.h"

/* A thread is worth starting for this many elements times their cost, or about 10 us. Finding an
 * element's cell and reaching it costs about as much as this many simple operations. */
enum { THREAD_WORK = 1 << 17, SCATTER_COST = 6 };

/* A further table must be emptied and merged, so its thread should have this many elements for each
 * cell. So should one that keeps pending sums. */
enum { ELEMENTS_PER_CELL = 4 };

/* Tables beyond the first may take this many times a thread's L2 each, or this much in all. */
enum { PRIVATE_L2S = 4, SHARED_ALLOWANCE = 32 << 20 };

/* Partitioning makes an element take about this many times as long: 1.5 with a million keys. */
enum { PARTITIONING_SLOWDOWN = 2 };

int32_t tally_keyed_threads(const tally_host *host, int64_t elements, int64_t cost, bool forced) {
  const int32_t most = tally_host_threads(host);
  const int64_t worthwhile = elements / (1 + THREAD_WORK / cost);
  return forced || worthwhile >= most ? most : (int32_t)tally_max(worthwhile, 1);
}

static int32_t most_private_tables(const tally_keyed_call *call) {
  const tally_table_job *job = call->job;
  const int64_t bytes = tally_keyed_table_bytes(job);
  int64_t most = job->blocks->elements / (1 + ELEMENTS_PER_CELL * job->grid->cells);
  if (bytes > PRIVATE_L2S * call->host->machine.l2_bytes)
    most = tally_min(most, 1 + SHARED_ALLOWANCE / bytes);
  return (int32_t)tally_max(tally_min(most, call->nthreads), 1);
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

void tally_choose_keyed_strategy(tally_keyed_call *call, bool by_block) {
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

/* Whether the kernels of sums read every input where it is, and so prefetch it themselves. One node
 * may be the ones that count() adds. The first block stands for all. */
static bool sums_stream(const tally_table_job *job) {
  const tally_plan *plan = job->plan;
  if (job->grid->ndims > 1 || !job->blocks->count ||
      plan->first[TALLY_PER_RESULT] - plan->first[TALLY_PER_ELEMENT] > plan->nloads + 1)
    return false;
  for (int32_t a = 0; a < plan->naccumulators; a++)
    if (plan->accumulators[a].form.primitive != TALLY_ADD) return false;
  const tally_box box = tally_blocks_box(job->blocks, 0);
  tally_nest merged;
  tally_inputs_nest(plan, &box, &merged);
  tally_nest_merge(&merged, tally_inputs_gaps(plan, &box, &merged));
  for (const tally_input *input = plan->inputs; input < plan->inputs + plan->ninputs; input++)
    if (tally_box_strides(&box, plan->ndims, input->column)[merged.dimension[0]] !=
        sizeof(tally_word))
      return false;
  return merged.depth == 1;
}

tally_tiling tally_choose_keyed_tiling(const tally_keyed_call *call) {
  const tally_host *host = call->host;
  const bool streams = call->strategy != TALLY_STRATEGY_BLOCKS &&
                       call->strategy != TALLY_STRATEGY_PARTITIONED && sums_stream(call->job);
  return tally_choose_tiling(&host->machine, tally_keyed_pass(call),
                             streams ? 0 : call->job->blocks->elements, host->asked_tile);
}
