/* The main loop of whole and keyed reductions: take a tile, load it, and run its tasks. */
#include "host/evaluate/sweep.h"

#include "plan/evaluate.h"

#include <string.h>

/* ---- Setting up ---- */

void tally_sweep_open(tally_sweep *sweep, tally_suballocator *memory,
                      const tally_evaluation *what) {
  const tally_plan *plan = what->plan;
  tally_evaluator *evaluator = &sweep->evaluator;
  tally_evaluator_open(evaluator, memory, what);
  sweep->settings = (tally_walk_settings){
      plan, .prefetched = tally_suballocate(memory, plan->nloads, sizeof(int32_t))};
  sweep->listed = tally_suballocate(memory, plan->nloads, sizeof(bool));
  sweep->only_chained = tally_suballocate(memory, plan->nloads, sizeof(bool));
  if (memory->base) memset(&sweep->rounds, 0, sizeof sweep->rounds);
  for (tally_walker *w = sweep->rounds.walkers, *end = w + TALLY_STREAMS; w < end; w++) {
    w->at = tally_suballocate(memory, evaluator->ones + 1, sizeof(tally_word *));
    w->loads = tally_suballocate(memory, plan->nloads, sizeof(tally_load_addresses));
    w->values = tally_suballocate(memory, plan->first[TALLY_PER_ELEMENT], sizeof(tally_word));
    for (int b = 0; b < 2; b++) {
      w->blocks[b].loads = tally_suballocate(memory, plan->nloads, sizeof(tally_load_layout));
      w->blocks[b].strides = tally_suballocate(memory, plan->nloads, plan->ndims * sizeof(int64_t));
    }
    if (!memory->base) continue;
    w->loads_end = w->loads + plan->nloads;
    memcpy((void *)w->at, (const void *)evaluator->at, (evaluator->ones + 1) * sizeof *w->at);
  }
}

/* Whether the last few loads are first read so late in a tile that they can be prefetched during
 * it. That matters with more columns than L1 has ways: if they come from malloc, two whole tiles of
 * them do not fit. The benchmark beam46 took 5% less time. */
static bool last_loads_can_wait(const tally_sweep *sweep) {
  enum { L1_WAYS = 8 };
  const int32_t nloads = sweep->settings.nprefetched;
  if (nloads <= L1_WAYS) return false;
  const int32_t first_late = sweep->settings.prefetched[nloads - TALLY_RANGES_TOGETHER];
  int32_t done = 0;
  for (const tally_task *task = sweep->evaluator.program.tasks;
       done * nloads < TALLY_RANGES_TOGETHER * TALLY_ALL_DONE; task++) {
    if (task->chain) return false;
    for (int i = 0; i < TALLY_TASK_OPERANDS; i++)
      if (task->operand[i] == first_late) return false;
    done = task->progress;
  }
  return true;
}

/* Whether the call has a sink of its own, which reads slots after the program. */
static bool reads_slots_after(const tally_sweep *sweep) {
  return !sweep->settings.plan->naccumulators || sweep->evaluator.nlast_tasks;
}

static void prefetch_load(tally_sweep *sweep, int32_t load) {
  if (!sweep->listed[load]) sweep->settings.prefetched[sweep->settings.nprefetched++] = load;
  sweep->listed[load] = true;
}

static void note_reader(tally_sweep *sweep, int32_t slot) {
  if (slot >= 0 && slot < sweep->settings.plan->nloads) sweep->only_chained[slot] = false;
}

/* Besides tasks, an accumulator may read its operands' slots itself. The call's own sink may read
 * any load. */
static void find_only_chained(tally_sweep *sweep) {
  const tally_plan *plan = sweep->settings.plan;
  const tally_program *program = plan->program;
  const tally_task_list *list = &sweep->evaluator.program;
  memset(sweep->only_chained, !reads_slots_after(sweep), plan->nloads * sizeof(bool));
  for (const tally_task *task = list->tasks; task < list->tasks + list->count; task++)
    for (int i = 0; i < TALLY_TASK_OPERANDS; i++) note_reader(sweep, task->operand[i]);
  for (int32_t n = plan->nloads; n < program->ninstructions; n++) {
    const tally_instruction *sink = &program->instructions[n];
    if (sink->op != TALLY_OP_SINK) continue;
    const tally_bundle *bundle = &plan->bundles[sink->source];
    const int32_t nextras = plan->accumulators[bundle->accumulators[0]].form.nextras;
    for (int32_t i = 0; i < TALLY_VALUE + bundle->count + nextras; i++)
      note_reader(sweep, program->sink_slots[sink->out + i]);
  }
  if (plan->nloads && !memchr(sweep->only_chained, false, plan->nloads))
    sweep->settings.chained_strip = (int64_t)TALLY_STRIP_VECTORS * sweep->evaluator.kernels->lanes;
}

/* A load that is no task's operand is not prefetched: only an at() reads it, and that rarely. But
 * the call's own sink may read every load. */
void tally_sweep_bind(tally_sweep *sweep, const tally_sink_binder *binder) {
  tally_walk_settings *settings = &sweep->settings;
  tally_task_list *program = &sweep->evaluator.program;
  const tally_plan *plan = settings->plan;
  tally_bind_program(&sweep->evaluator, program, binder);
  find_only_chained(sweep);
  memset(sweep->listed, 0, plan->nloads * sizeof(bool));
  settings->steps_rows = plan->naccumulators > 0;
  for (const tally_task *task = program->tasks; task < program->tasks + program->count; task++) {
    settings->steps_rows &= task->rows != NULL;
    for (int i = 0; i < TALLY_TASK_OPERANDS; i++)
      if (task->operand[i] < plan->nloads) prefetch_load(sweep, task->operand[i]);
    for (const tally_chain_input *input = task->inputs; input != task->inputs_end; input++)
      prefetch_load(sweep, input->load);
  }
  if (!reads_slots_after(sweep) && last_loads_can_wait(sweep))
    settings->nlate = TALLY_RANGES_TOGETHER;
  for (int32_t k = 0; reads_slots_after(sweep) && k < plan->nloads; k++) prefetch_load(sweep, k);
}

static bool has_block_values(const tally_plan *plan) {
  return plan->first[TALLY_PER_BLOCK] != plan->first[TALLY_PER_ELEMENT];
}

void tally_sweep_begin(tally_sweep *sweep, const tally_blocks *blocks, const tally_word *values,
                       const tally_tiling *tiling) {
  const tally_plan *plan = sweep->settings.plan;
  assert(tiling->tile <= sweep->evaluator.tile && tiling->walkers <= TALLY_STREAMS);
  tally_evaluator_begin(&sweep->evaluator, values);
  for (int32_t w = 0; has_block_values(plan) && w < tiling->walkers; w++)
    memcpy(sweep->rounds.walkers[w].values, values, plan->first[TALLY_PER_BLOCK] * sizeof *values);
  sweep->entered = TALLY_NONE;
  sweep->follows = false;
  sweep->values = sweep->evaluator.values;
  sweep->settings.blocks = blocks;
  sweep->settings.tiling = *tiling;
  sweep->settings.tiling.chained_tile = tally_min(tiling->chained_tile, sweep->evaluator.tile);
}

/* ---- One tile ---- */

/* Walkers in different blocks take turns, so each keeps the values of its own block. */
static void enter_block(tally_sweep *sweep, tally_walker *walker) {
  const tally_block_layout *block = walker->now.block;
  if (walker->evaluated != block->number)
    tally_evaluate_block(sweep->settings.plan, &block->indexed.info, walker->values);
  sweep->entered = walker->evaluated = block->number;
  sweep->values = walker->values;
  tally_evaluator_set_uniforms(&sweep->evaluator, walker->values, TALLY_PER_BLOCK);
}

/* Gathers what follows the tile's first rectangle. */
static void load_rest(tally_evaluator *evaluator, const tally_walked_tile *tile) {
  const tally_block_layout *block = tile->block;
  tally_cursor cursor = tile->start;
  tally_rectangle shape = tile->shape;
  for (int64_t done = 0; (done += shape.length * shape.rows) < tile->count;) {
    tally_cursor_skip(&cursor, &block->merged, shape);
    shape = tally_cursor_rectangle(&cursor, &block->merged, tile->count - done);
    for (int32_t k = 0; k < evaluator->plan->nloads; k++) {
      const tally_patch patch =
          tally_load_patch(&block->loads[k], tally_block_address(block, k, &cursor), shape);
      tally_load_column(evaluator, k, done, &patch);
    }
  }
}

/* Loads a tile of several rows that are whole strips. What only chains read stays where it is. */
static void load_rows(tally_sweep *sweep, const tally_walked_tile *tile) {
  tally_evaluator *evaluator = &sweep->evaluator;
  const tally_load_layout *loads = tile->block->loads;
  const int64_t length = tile->shape.length;
  for (int32_t k = 0, nloads = evaluator->plan->nloads; k < nloads; k++) {
    if (loads[k].in_place && sweep->only_chained[k]) {
      evaluator->chains.gaps[k] = loads[k].row_stride - length * (int64_t)sizeof(tally_word);
      evaluator->chains.row_length = length;
      continue;
    }
    const tally_patch patch = tally_load_patch(&loads[k], (uintptr_t)evaluator->at[k], tile->shape);
    tally_load_column(evaluator, k, 0, &patch);
    evaluator->chains.gaps[k] = 0;
  }
}

/* The walker has pointed each load's operand at the tile's first element. */
static void load_tile(tally_sweep *sweep, const tally_walked_tile *tile) {
  tally_evaluator *evaluator = &sweep->evaluator;
  const tally_rectangle shape = tile->shape;
  const tally_load_layout *loads = tile->block->loads;
  if (shape.rows > 1 && shape.length * shape.rows == tile->count &&
      !(shape.length & (TALLY_STRIP_VECTORS * evaluator->kernels->lanes - 1))) {
    load_rows(sweep, tile);
    return;
  }
  /* Kernels read whole groups, so a ragged tile is copied even if it is contiguous. */
  const bool one_row = shape.length == tile->count && tile->count % TALLY_GROUP == 0;
  for (int32_t k = 0, nloads = evaluator->plan->nloads; k < nloads; k++) {
    if (one_row && loads[k].in_place) continue;
    const tally_patch patch = tally_load_patch(&loads[k], (uintptr_t)evaluator->at[k], shape);
    if (!one_row || !tally_load_in_strips(evaluator, k, &patch))
      tally_load_column(evaluator, k, 0, &patch);
  }
  if (shape.length * shape.rows < tile->count) load_rest(evaluator, tile);
}

/* Accumulators take a ragged tile with their masked kernels. Those with a mask get zeros in its
 * padding. The others get `ones` as their mask, moved so that its zeros fall on the padding. */
static void run_ragged(tally_evaluator *evaluator, int64_t count) {
  const int64_t npadded = tally_whole_groups(count) - count;
  const tally_task *task = evaluator->program.tasks;
  evaluator->at[evaluator->ones] = evaluator->padding + evaluator->tile - count;
  for (const tally_task *end = task + evaluator->program.count; task < end; task++) {
    const int32_t mask = task->operand[TALLY_MASK];
    if (task->run_ragged && mask != evaluator->ones)
      memset(tally_slot(evaluator, mask) + count, 0, npadded * sizeof(tally_word));
    (task->run_ragged ? task->run_ragged : task->run)(task, evaluator->at, count);
  }
  evaluator->at[evaluator->ones] = evaluator->padding;
}

TALLY_INLINE void run_tile(tally_sweep *sweep, tally_walker *walker) {
  tally_evaluator *evaluator = &sweep->evaluator;
  const tally_walked_tile *tile = &walker->now;
  const int64_t count = tile->count;
  evaluator->place = (tally_tile_place){&tile->block->indexed, tile->first, count};
  evaluator->rows = tile->rows;
  evaluator->at = walker->at;
  if (has_block_values(evaluator->plan) && sweep->entered != tile->block->number)
    enter_block(sweep, walker);
  if (!tile->in_place) load_tile(sweep, tile);

  const int32_t npieces = sweep->rounds.pieces_per_turn;
  const tally_prefetch_piece *pieces = sweep->rounds.pieces + (int64_t)sweep->rounds.turn * npieces;
  if (count % TALLY_GROUP == 0) {
    tally_evaluator_run(evaluator, count, pieces, npieces);
    evaluator->chains.row_length = 0;
    return;
  }
  evaluator->lookahead.end = pieces + npieces;
  tally_prefetch_rest(&evaluator->lookahead);
  run_ragged(evaluator, count);
}

void tally_sweep_hand_over(tally_sweep *sweep, const tally_sweep *leader, const int32_t *slots) {
  tally_evaluator *evaluator = &sweep->evaluator;
  const tally_block_layout *block = leader->rounds.walkers[leader->rounds.turn].now.block;
  for (int32_t s = 0, nslots = evaluator->plan->program->nslots; s < nslots; s++)
    if (slots[s] != TALLY_NONE) evaluator->at[s] = leader->evaluator.at[slots[s]];
  evaluator->place = leader->evaluator.place;
  sweep->rounds.walkers[sweep->rounds.turn].now.block = block;
  if (has_block_values(evaluator->plan) && sweep->entered != block->number)
    tally_evaluator_enter(evaluator, &block->indexed.info);
  sweep->entered = block->number;
  sweep->follows = sweep->handed = true;
}

int32_t tally_sweep_run(tally_sweep *sweep, int32_t most) {
  if (sweep->follows) {
    const bool handed = sweep->handed;
    sweep->handed = false;
    return handed;
  }
  tally_rounds *rounds = &sweep->rounds;
  for (int32_t done = 0; done < most; done++) {
    do {
      if (++rounds->turn < rounds->nwalkers) continue;
      if (!tally_rounds_next(rounds, &sweep->settings)) return done;
      rounds->turn = 0;
      sweep->evaluator.lookahead.next = rounds->pieces;
    } while (!rounds->walkers[rounds->turn].now.count);
    run_tile(sweep, &rounds->walkers[rounds->turn]);
    if (tally_evaluator_failed(&sweep->evaluator)) return done;
  }
  return most;
}
