/* A worker's main loop: load a tile, and run every task over it while the next is prefetched. */
#include "host/worker.h"
#include "plan/evaluate.h"

#include <string.h>

/* Lanes are folded after this many tiles, which bounds the length of any plain sum. */
enum { FOLD_TILES = 256 };

static void spread_uniforms(const tally_worker *worker, const tally_word *values,
                            tally_level level) {
  const tally_plan *plan = worker->plan;
  const tally_program *program = plan->program;
  tally_word *group = tally_worker_slot(worker, program->nslots);
  for (int32_t u = 0; u < program->nuniforms; u++, group += TALLY_GROUP) {
    const int32_t node = program->uniforms[u];
    if (node < plan->first[level] || node >= plan->first[level + 1]) continue;
    const tally_word value = values[node];
    for (int i = 0; i < TALLY_GROUP; i++) group[i] = value;
  }
}

static void enter_block(tally_worker *worker, tally_walker *walker) {
  const tally_frame *frame = walker->now.span.frame;
  if (walker->entered != frame->number)
    tally_evaluate_block(worker->plan, &frame->box, walker->values);
  worker->entered = walker->entered = frame->number;
  spread_uniforms(worker, walker->values, TALLY_PER_BLOCK);
}

/* The pieces that are due while the tile at hand is worked on. */
static const tally_piece *share_of(const tally_ways *ways) {
  return ways->pieces + (int64_t)ways->turn * ways->share;
}

static inline void run_whole(tally_worker *worker, int64_t count) {
  const tally_piece *pieces = share_of(&worker->ways);
  const uint64_t npieces = worker->ways.share;
  tally_lookahead *ahead = &worker->lookahead;
  for (const tally_task *task = worker->tasks, *end = task + worker->ntasks; task < end; task++) {
    ahead->end = pieces + npieces * task->progress / TALLY_ALL_DONE;
    if (!task->lookahead) tally_prefetch_rest(ahead);
    task->run(task, worker->at, count);
  }
  ahead->end = pieces + npieces;
  tally_prefetch_rest(ahead);
}

static void run_ragged(tally_worker *worker, int64_t count) {
  const int64_t padding = -count & (TALLY_GROUP - 1);
  worker->lookahead.end = share_of(&worker->ways) + worker->ways.share;
  tally_prefetch_rest(&worker->lookahead);
  worker->at[worker->edge] = worker->ones + worker->tile - count;
  for (const tally_task *task = worker->tasks, *end = task + worker->ntasks; task < end; task++) {
    if (!task->run_ragged) {
      task->run(task, worker->at, count);
      continue;
    }
    const int32_t mask = task->operand[TALLY_MASK];
    if (mask != worker->edge)
      memset(tally_worker_slot(worker, mask) + count, 0, padding * sizeof(tally_word));
    task->run_ragged(task, worker->at, count);
  }
  worker->at[worker->edge] = worker->ones;
}

TALLY_INLINE void run_tile(tally_worker *worker, tally_walker *walker) {
  const tally_plan *plan = worker->plan;
  const int64_t count = walker->now.span.count;
  worker->span = walker->now.span;
  worker->rows = walker->now.rows;
  worker->at = walker->at;
  if (plan->first[TALLY_PER_BLOCK] != plan->first[TALLY_PER_ELEMENT] &&
      worker->entered != worker->span.frame->number)
    enter_block(worker, walker);
  if (!walker->now.in_place) tally_load_tile(worker, &walker->now);
  if (count % TALLY_GROUP)
    run_ragged(worker, count);
  else
    run_whole(worker, count);
}

TALLY_INLINE bool next_tile(tally_worker *worker) {
  tally_ways *ways = &worker->ways;
  do {
    if (++ways->turn < ways->count) continue;
    if (!tally_ways_next_round(ways, &worker->route)) return false;
    ways->turn = 0;
    worker->lookahead.next = ways->pieces;
  } while (!ways->walkers[ways->turn].now.span.count);
  run_tile(worker, &ways->walkers[ways->turn]);
  return !worker->failed;
}

bool tally_worker_next(tally_worker *worker) { return next_tile(worker); }

void tally_worker_reduce(tally_worker *worker, tally_mark start, tally_mark end,
                         tally_word *state) {
  worker->state = state;
  tally_worker_start(worker, start, end);
  for (int tiles = FOLD_TILES; tiles == FOLD_TILES;) {
    tally_lanes_start(worker);
    for (tiles = 0; tiles < FOLD_TILES && next_tile(worker);) tiles++;
    tally_lanes_fold(worker);
  }
}

void tally_worker_begin(tally_worker *worker, const tally_blocks *blocks, const tally_word *values,
                        tally_tiling tiling) {
  const tally_plan *plan = worker->plan;
  for (int32_t w = 0; w < tiling.ways; w++)
    memcpy(worker->ways.walkers[w].values, values,
           plan->first[TALLY_PER_BLOCK] * sizeof(tally_word));
  spread_uniforms(worker, values, TALLY_PER_CALL);
  worker->entered = TALLY_NONE;
  worker->failed = NULL;
  worker->route.blocks = blocks;
  worker->route.tiling = tiling;
}

const tally_word *tally_worker_enter(tally_worker *worker, const tally_box *box) {
  tally_word *values = worker->ways.walkers[0].values;
  tally_evaluate_block(worker->plan, box, values);
  spread_uniforms(worker, values, TALLY_PER_BLOCK);
  worker->entered = 0;
  return values;
}

void tally_worker_sweep(tally_worker *worker, const tally_job *job, const tally_division *division,
                        tally_tiling tiling, int32_t first, int32_t last) {
  const tally_plan *plan = job->plan;
  tally_worker_begin(worker, job->blocks, job->values, tiling);
  worker->forest.count = 0;
  tally_mark start = tally_part_start(division, first, division->nunits);
  for (int32_t unit = first; unit < last && !worker->failed; unit++) {
    const tally_mark end = tally_part_start(division, unit + 1, division->nunits);
    tally_word *state = worker->states + (int64_t)worker->forest.count * plan->state_words;
    memcpy(state, plan->empty_state, plan->state_words * sizeof(tally_word));
    tally_worker_reduce(worker, start, end, state);
    tally_forest_add(&worker->forest, plan, (tally_subtree){unit, 1, state});
    start = end;
  }
}
