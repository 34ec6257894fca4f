/* Sizes and lays out the memory of one thread, and takes the thread through its blocks. */
#include "host/calls/axes/call.h"

#include <string.h>

/* A band's accumulators may take L2, or a workspace limit, divided by BAND_SHARE. Wide bands are
 * good: they read long rows, and a tile of eight rows outweighs its visit to the accumulators. Even
 * a small table gets FOLDED_LANES, so that it has room to fold. */
enum { BAND_SHARE = 4, FEWEST_LANES = 64, FOLDED_LANES = 1024 };

/* A thread's whole states, and its chunks for finishing, each take about half of L1. */
enum { STATE_WORDS = 2048, MOST_STATES = 128, CHUNK_WORDS = 2048 };

/* The lanes of `each` words that fit a budget, within bounds and in whole groups. */
static int64_t lanes_within(int64_t budget, int64_t each, int64_t fewest, int64_t most) {
  return tally_max(tally_min(budget / (each ? each : 1), most), fewest) & -TALLY_GROUP;
}

/* Nodes that have values when finishing: those that are per call or per result. */
static int64_t finished_nodes(const tally_plan *plan) {
  return plan->first[TALLY_PER_BLOCK] + plan->first[TALLY_NLEVELS] - plan->first[TALLY_PER_RESULT];
}

static bool is_moments(const tally_form *form) {
  return form->primitive == TALLY_MOMENTS || form->primitive == TALLY_HIGHER_MOMENTS;
}

tally_axes_call tally_axes_call_of(const tally_host *host, const tally_table_job *job) {
  const tally_plan *plan = job->plan;
  tally_axes_call call = {host, job};
  call.tile = tally_host_tiling(host, plan, 0).tile;
  call.tiling = tally_host_tiling(host, plan, job->blocks->elements);
  call.computed = tally_inputs_computed(plan);
  call.indexed = tally_inputs_indexed(plan);
  call.positions = tally_needs_positions(plan);
  call.whole_states =
      tally_forced(&host->backend, TALLY_STRATEGY_CELLS) || !tally_host_is_tuned(host);
  int64_t words = 0;
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_form *form = &plan->accumulators[a].form;
    call.moments |= is_moments(form);
    call.whole_states |= !tally_band_words(form);
    call.exact_sums |= form->primitive == TALLY_EXACT;
    call.exact_means |= form->primitive == TALLY_EXACT && plan->accumulators[a].base != TALLY_NONE;
    words += tally_band_words(form);
  }
  call.whole_states |= call.exact_sums && call.computed; /* a callback is not called twice */
  call.nstates = lanes_within(STATE_WORDS, plan->state_words, TALLY_GROUP, MOST_STATES);
  /* An odd number of groups keeps an accumulator's words in different sets of the cache. */
  const int64_t budget = tally_min(host->cpu.l2_bytes, host->backend.common->workspace_limit) /
                         BAND_SHARE / (int64_t)sizeof(tally_word);
  const int64_t most_lanes = tally_max(tally_whole_groups(job->grid->cells), FOLDED_LANES);
  /* Bands of exact sums seldom touch their whole states, so those may be as large as L2. */
  if (call.exact_sums && !call.whole_states && !call.exact_means)
    call.nstates = lanes_within(BAND_SHARE * budget, plan->state_words, TALLY_GROUP,
                                tally_whole_groups(job->grid->cells));
  call.band_lanes = call.whole_states || call.exact_sums
                        ? call.nstates
                        : lanes_within(budget, words, FEWEST_LANES, most_lanes) | TALLY_GROUP;
  call.chunk = lanes_within(CHUNK_WORDS, finished_nodes(plan), TALLY_GROUP, CHUNK_WORDS);
  for (int a = 0; a < job->grid->naxes; a++)
    call.cell_pitch[job->grid->dimension[a]] = job->grid->pitch[a];
  return call;
}

static void open_sink(tally_axes_thread *thread, tally_suballocator *memory, int32_t a) {
  const tally_accumulator *accumulator = &thread->plan->accumulators[a];
  const int64_t lanes = thread->call->band_lanes;
  const int64_t words = thread->call->whole_states ? 0 : tally_band_words(&accumulator->form);
  const int64_t scratch = is_moments(&accumulator->form) ? words * TALLY_GROUP : 0;
  tally_band_sink sink = {.accumulator = accumulator};
  sink.state =
      (tally_band_state){tally_suballocate(memory, words * lanes, sizeof(tally_word)), lanes};
  sink.scratch = tally_suballocate(memory, scratch, sizeof(tally_word));
  if (!memory->base) return;
  memset(sink.scratch, 0, scratch * sizeof(tally_word));
  thread->sinks[a] = sink;
}

int64_t tally_axes_open(tally_axes_thread *thread, void *base, const tally_axes_call *call) {
  const tally_table_job *job = call->job;
  const tally_plan *plan = job->plan;
  tally_suballocator memory = {base};
  tally_suballocate(&memory, 1, sizeof *thread);
  tally_reducer_open(&thread->reducer, &memory, (tally_evaluation){call->host, plan, call->tile});
  thread->call = call;
  thread->plan = plan;
  thread->kernels = call->host->kernels->axes;
  thread->run = *job->blocks;
  thread->run.count = 1;
  thread->run.records = tally_suballocate(&memory, job->blocks->record_words, sizeof(int64_t));
  thread->program = tally_suballocate_tasks(&memory, plan, 0);
  thread->sinks = tally_suballocate(&memory, plan->naccumulators, sizeof *thread->sinks);
  for (int32_t a = 0; a < plan->naccumulators; a++) open_sink(thread, &memory, a);
  thread->ranges = tally_suballocate(&memory, plan->nloads, sizeof(tally_band_sink *));
  thread->states =
      tally_suballocate(&memory, call->nstates * plan->state_words, sizeof(tally_word));
  thread->spare = tally_suballocate(&memory, plan->state_words, sizeof(tally_word));
  /* Finishing reads a sink's sums in whole strips, and so up to a strip beyond its lanes. The
   * chunks must come after the sinks, to keep that read within the workspace. */
  thread->chunks =
      tally_suballocate(&memory, finished_nodes(plan) * call->chunk, sizeof(tally_word));
  thread->chunk_of = tally_suballocate(&memory, plan->first[TALLY_NLEVELS], sizeof(tally_word *));
  thread->writers = tally_suballocate(&memory, plan->noutputs, sizeof *thread->writers);
  if (!base) return memory.used;

  tally_sweep_begin(&thread->reducer.sweep, &thread->run, job->values, &call->tiling);
  tally_bind_bands(thread);
  if (job->arrays) tally_finish_prepare(thread);
  return memory.used;
}

/* Returns false if the block's keys leave it out. Any keys are per block, and have been checked. */
static bool enter_block(tally_axes_thread *thread) {
  const tally_block_info *block = &thread->block;
  tally_sweep_enter_piece(&thread->reducer.sweep, block);
  const int64_t cell = tally_cell_of_block(thread->call->job, tally_axes_evaluator(thread)->values);
  assert(cell != TALLY_BAD_KEY);
  if (cell == TALLY_LEFT_OUT) return false;
  thread->corner = tally_grid_corner(thread->call->job->grid, block) + cell;
  int64_t pitch = 1;
  for (int d = thread->plan->ndims - 1; d >= 0; d--) {
    const bool kept = thread->call->split.kept >> d & 1;
    thread->rank_pitch[d] = kept ? 0 : pitch;
    if (!kept) pitch *= block->extent[d];
  }
  if (!thread->table) tally_finish_enter_block(thread);
  return true;
}

void tally_axes_reduce(tally_axes_thread *thread, int32_t part, int32_t slab, tally_word *table) {
  const tally_table_job *job = thread->call->job;
  const tally_split *split = &thread->call->split;
  const tally_boundary start = tally_part_start(&split->units, part, split->nparts);
  const tally_boundary end = tally_part_start(&split->units, part + 1, split->nparts);
  thread->table = table;
  for (int64_t b = start.block; b <= end.block && b < job->blocks->count; b++) {
    tally_portion portion;
    thread->block = tally_blocks_info(job->blocks, b);
    if (tally_axes_failed(thread)) return;
    if (!tally_portion_of(split, job, &thread->block, start.element, end.element, slab, &portion))
      continue;
    if (!enter_block(thread)) continue;
    tally_axes_make_loops(thread, &portion);
    tally_axes_choose(thread);
    if (thread->loops.by_runs)
      tally_reduce_runs(thread, &portion);
    else
      tally_reduce_bands(thread);
  }
}
