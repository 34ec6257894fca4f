/* A worker's main loop: load a tile, and run every task over it while the next is prefetched. */
#include "evaluate.h"
#include "host/worker.h"

#include <string.h>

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
  const tally_frame *frame = walker->span.frame;
  if (walker->entered != frame->number)
    tally_evaluate_block(worker->plan, &frame->box, walker->values);
  worker->entered = walker->entered = frame->number;
  spread_uniforms(worker, walker->values, TALLY_PER_BLOCK);
}

static inline void run_whole(tally_worker *worker, const tally_walker *walker, int64_t count) {
  const tally_word *const *at = worker->at;
  const uint32_t npieces = walker->npieces;
  tally_lookahead *ahead = &worker->lookahead;
  /* Both ends, for a plan with no tasks: the last tile may have been another walker's. */
  *ahead = (tally_lookahead){walker->pieces, walker->pieces + (worker->ntasks ? 0 : npieces)};
  for (const tally_task *task = worker->tasks, *end = task + worker->ntasks; task < end; task++) {
    ahead->end = walker->pieces + npieces * task->progress / TALLY_ALL_DONE;
    if (!task->lookahead) tally_prefetch_rest(ahead);
    task->run(task, at, count);
  }
  tally_prefetch_rest(ahead);
}

static void run_ragged(tally_worker *worker, const tally_walker *walker, int64_t count) {
  const int64_t padding = -count & (TALLY_GROUP - 1);
  worker->lookahead = (tally_lookahead){walker->pieces, walker->pieces + walker->npieces};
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

TALLY_INLINE void run_tile(tally_worker *worker, tally_walker *walker, const tally_route *route) {
  const tally_plan *plan = route->plan;
  const int64_t count = walker->span.count;
  worker->span = walker->span;
  if (plan->first[TALLY_PER_BLOCK] != plan->first[TALLY_PER_ELEMENT] &&
      worker->entered != walker->span.frame->number)
    enter_block(worker, walker);
  if (walker->in_place)
    for (int32_t k = 0, n = plan->nloads; k < n; k++)
      worker->at[k] = (const tally_word *)walker->starts[k];
  else
    tally_load_tile(worker, walker);
  tally_walker_advance(walker, route);
  if (count % TALLY_GROUP)
    run_ragged(worker, walker, count);
  else
    run_whole(worker, walker, count);
}

/* The walkers take turns, a tile each. */
static void run_unit(tally_worker *worker, const tally_route *route, int32_t ways) {
  int32_t unfolded = 0;
  tally_lanes_start(worker);
  for (bool more = true; more && !worker->failed;) {
    more = false;
    for (tally_walker *walker = worker->walkers; walker < worker->walkers + ways; walker++) {
      if (!walker->span.count) continue;
      more = true;
      run_tile(worker, walker, route);
    }
    unfolded += ways;
    if (unfolded < TALLY_FOLD_TILES) continue;
    unfolded = 0;
    tally_lanes_fold(worker);
    tally_lanes_start(worker);
  }
  tally_lanes_fold(worker);
}

void tally_worker_run_tile(tally_worker *worker, tally_walker *walker, const tally_route *route) {
  run_tile(worker, walker, route);
}

tally_route tally_worker_begin(tally_worker *worker, const tally_blocks *blocks,
                               const tally_word *values, tally_tiling tiling) {
  const tally_plan *plan = worker->plan;
  for (int32_t w = 0; w < tiling.ways; w++)
    memcpy(worker->walkers[w].values, values, plan->first[TALLY_PER_BLOCK] * sizeof(tally_word));
  spread_uniforms(worker, values, TALLY_PER_CALL);
  worker->entered = TALLY_NONE;
  worker->failed = NULL;
  return (tally_route){
      plan,        worker->kernels,     blocks,
      tiling.tile, worker->first_reads, tiling.prefetch ? worker->nfirst_reads : 0};
}

void tally_worker_enter(tally_worker *worker, const tally_box *box) {
  tally_evaluate_block(worker->plan, box, worker->walkers[0].values);
  spread_uniforms(worker, worker->walkers[0].values, TALLY_PER_BLOCK);
  worker->entered = 0;
}

void tally_worker_reduce(tally_worker *worker, const tally_route *route, int32_t ways,
                         tally_word *state) {
  const int64_t count = route->blocks->elements;
  const int64_t each = ways == 1 ? count : count / ways / route->tile * route->tile;
  for (int32_t w = 0; w < ways; w++)
    tally_walker_start(&worker->walkers[w], route, (tally_mark){0, w * each},
                       w + 1 < ways ? (w + 1) * each : count);
  worker->state = state;
  run_unit(worker, route, ways);
}

void tally_worker_sweep(tally_worker *worker, const tally_job *job, const tally_division *division,
                        tally_tiling tiling, int32_t first, int32_t last) {
  const tally_plan *plan = job->plan;
  const tally_route route = tally_worker_begin(worker, job->blocks, job->values, tiling);
  worker->forest.count = 0;

  const int32_t nparts = division->nunits * tiling.ways;
  tally_mark mark = tally_part_start(division, first * tiling.ways, nparts);
  for (int32_t unit = first; unit < last && !worker->failed; unit++) {
    for (int32_t w = 0; w < tiling.ways; w++) {
      const tally_mark end = tally_part_start(division, unit * tiling.ways + w + 1, nparts);
      tally_walker_start(&worker->walkers[w], &route, mark, end.element);
      mark = end;
    }
    worker->state = worker->states + (int64_t)worker->forest.count * plan->state_words;
    memcpy(worker->state, plan->empty_state, plan->state_words * sizeof(tally_word));
    run_unit(worker, &route, tiling.ways);
    tally_forest_add(&worker->forest, plan, (tally_subtree){unit, 1, worker->state});
  }
}
