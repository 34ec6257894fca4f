/* Lays out a sweeper's memory, and takes it through its blocks. */
#include "host/axes/sweeper.h"

#include "base/carver.h"

#include <string.h>

/* A strip's accumulators may take this part of L2, or of a workspace limit. A wide strip reads long
 * rows, and a tile of eight rows outweighs its visit to them. A small table still gets room to
 * fold.
 */
enum { STRIP_SHARE = 4, FEWEST_LANES = 64, FOLDED_LANES = 1024 };

/* Words for a batch of whole states, and for the values of all nodes when finishing. */
enum { BATCH_WORDS = 2048, MOST_STATES = 128, CHUNK_WORDS = 2048 };

/* Whole groups. */
static int64_t lanes_within(int64_t budget, int64_t each, int64_t fewest, int64_t most) {
  return tally_max(tally_min(budget / (each ? each : 1), most), fewest) & -TALLY_GROUP;
}

/* Nodes that have values when finishing: those that are per call or per result. */
static int64_t finished_nodes(const tally_plan *plan) {
  return plan->first[TALLY_PER_BLOCK] + plan->first[TALLY_NLEVELS] - plan->first[TALLY_PER_RESULT];
}

tally_axes_call tally_axes_call_of(const tally_host *host, const tally_table_job *job) {
  const tally_plan *plan = job->plan;
  tally_axes_call call = {host, job};
  call.tile = tally_choose_tiling(&host->machine, plan, 0, host->asked_tile).tile;
  call.tiling = tally_choose_tiling(&host->machine, plan, job->blocks->elements, host->asked_tile);
  for (int32_t i = 0; i < plan->ninputs; i++)
    call.computed |= plan->inputs[i].declared.fill != NULL;
  call.indexed = call.computed;
  for (int32_t s = 0; s < plan->program->nsteps; s++)
    call.indexed |= plan->program->steps[s].op == TALLY_OP_INDEX;
  call.whole_states = tally_forced(&host->backend, TALLY_STRATEGY_CELLS);
  int64_t words = 0;
  for (const tally_accumulator *a = plan->accumulators;
       a < plan->accumulators + plan->naccumulators; a++) {
    call.positions |= a->form.primitive == TALLY_ARGMIN || a->form.primitive == TALLY_ARGMAX;
    call.moments |= a->form.primitive == TALLY_MOMENTS;
    call.whole_states |= !tally_strip_words(&a->form);
    words += tally_strip_words(&a->form);
  }
  call.batch = lanes_within(BATCH_WORDS, plan->state_words, TALLY_GROUP, MOST_STATES);
  /* An odd number of groups keeps an accumulator's words in different sets of the cache. */
  const int64_t budget = tally_min(host->machine.l2_bytes, host->backend.ledger->workspace_limit) /
                         STRIP_SHARE / (int64_t)sizeof(tally_word);
  const int64_t most_lanes = tally_max(tally_whole_groups(job->grid->cells), FOLDED_LANES);
  call.room = call.whole_states
                  ? call.batch
                  : lanes_within(budget, words, FEWEST_LANES, most_lanes) | TALLY_GROUP;
  call.chunk = lanes_within(CHUNK_WORDS, finished_nodes(plan), TALLY_GROUP, CHUNK_WORDS);
  for (int a = 0; a < job->grid->naxes; a++)
    call.cell_pitch[job->grid->dimension[a]] = job->grid->pitch[a];
  return call;
}

static void lay_out_feed(tally_carver *memory, tally_sweeper *sweeper, int32_t a) {
  const tally_accumulator *accumulator = &sweeper->plan->accumulators[a];
  const int64_t room = sweeper->call->room;
  const int64_t words = sweeper->call->whole_states ? 0 : tally_strip_words(&accumulator->form);
  const int64_t scratch = accumulator->form.primitive == TALLY_MOMENTS ? words * TALLY_GROUP : 0;
  tally_feed feed = {.accumulator = accumulator};
  feed.state = (tally_strip_state){tally_carve(memory, words * room, sizeof(tally_word)), room};
  feed.scratch = tally_carve(memory, scratch, sizeof(tally_word));
  if (!memory->base) return;
  memset(feed.scratch, 0, scratch * sizeof(tally_word));
  sweeper->feeds[a] = feed;
}

static int64_t lay_out(void *base, tally_sweeper *sweeper) {
  const tally_axes_call *call = sweeper->call;
  const tally_plan *plan = sweeper->plan;
  const int32_t nnodes = plan->first[TALLY_NLEVELS];
  tally_carver memory = {base, 0};
  tally_carve(&memory, 1, sizeof *sweeper);
  sweeper->worker =
      tally_carve(&memory, tally_worker_bytes(plan, call->host->kernels, call->tile), 1);
  sweeper->run.records = tally_carve(&memory, call->job->blocks->record_words, sizeof(int64_t));
  sweeper->steps =
      tally_carve(&memory, plan->program->nsteps + plan->naccumulators, sizeof *sweeper->steps);
  sweeper->feeds = tally_carve(&memory, plan->naccumulators, sizeof *sweeper->feeds);
  for (int32_t a = 0; a < plan->naccumulators; a++) lay_out_feed(&memory, sweeper, a);
  sweeper->ranges = tally_carve(&memory, plan->nloads, sizeof(tally_feed *));
  sweeper->batch = tally_carve(&memory, call->batch * plan->state_words, sizeof(tally_word));
  sweeper->extras = tally_carve(&memory, nnodes, sizeof(tally_word *));
  sweeper->values = tally_carve(&memory, nnodes, sizeof(tally_word));
  sweeper->chunks = tally_carve(&memory, finished_nodes(plan) * call->chunk, sizeof(tally_word));
  sweeper->chunk_of = tally_carve(&memory, nnodes, sizeof(tally_word *));
  sweeper->writers = tally_carve(&memory, plan->noutputs, sizeof *sweeper->writers);
  return memory.used;
}

int64_t tally_sweeper_bytes(const tally_axes_call *call) {
  return lay_out(NULL, &(tally_sweeper){call, call->job->plan});
}

tally_sweeper *tally_sweeper_prepare(void *memory, const tally_axes_call *call) {
  const tally_table_job *job = call->job;
  tally_sweeper *sweeper = memory;
  *sweeper = (tally_sweeper){call, job->plan, call->host->kernels->axes, .run = *job->blocks};
  sweeper->run.count = 1;
  lay_out(memory, sweeper);
  tally_worker_prepare(sweeper->worker, job->plan, call->host->kernels, call->tile);
  tally_worker_begin(sweeper->worker, &sweeper->run, job->values, call->tiling);
  tally_bind_feeds(sweeper);
  if (job->arrays) tally_finish_prepare(sweeper);
  return sweeper;
}

/* Returns false if its keys leave it out. Any keys are per block, and have been checked. */
static bool enter_block(tally_sweeper *sweeper) {
  const tally_box *box = &sweeper->box;
  const int64_t cell =
      tally_cell_of_block(sweeper->call->job, tally_worker_enter(sweeper->worker, box));
  if (cell == TALLY_LEFT_OUT) return false;
  sweeper->corner = tally_grid_corner(sweeper->call->job->grid, box) + cell;
  int64_t pitch = 1;
  for (int d = sweeper->plan->ndims - 1; d >= 0; d--) {
    if (sweeper->call->split.kept >> d & 1) continue;
    sweeper->rank_pitch[d] = pitch;
    pitch *= box->extent[d];
  }
  if (!sweeper->table) tally_finish_enter_block(sweeper);
  return true;
}

void tally_sweep(tally_sweeper *sweeper, int32_t part, int32_t slab, tally_word *table) {
  const tally_table_job *job = sweeper->call->job;
  const tally_split *split = &sweeper->call->split;
  const tally_mark start = tally_part_start(&split->division, part, split->nparts);
  const tally_mark end = tally_part_start(&split->division, part + 1, split->nparts);
  sweeper->table = table;
  for (int64_t b = start.block; b <= end.block && b < job->blocks->count; b++) {
    tally_portion portion;
    sweeper->box = tally_blocks_box(job->blocks, b);
    if (sweeper->worker->failed) return;
    if (!tally_portion_of(split, job, &sweeper->box, start.element, end.element, slab, &portion))
      continue;
    if (!enter_block(sweeper)) continue;
    tally_axes_choose(sweeper, tally_axes_loops(sweeper, &portion));
    if (sweeper->nest.strategy == TALLY_BY_RUNS)
      tally_sweep_runs(sweeper, &portion);
    else
      tally_sweep_strips(sweeper);
  }
}
