/* A worker's main loop: cut the next tile, load it, and run every task over it while the tile after
 * it is prefetched. */
#include "evaluate.h"
#include "host/worker.h"

#include <string.h>

/* A row with at least this many elements left gets tiles of its own, which can be read in place.
 * Shorter rows are gathered, several to a tile. */
enum { LONG_ROW = 128 };

/* Lanes are folded into the state after this many tiles, which bounds the length of any plain sum.
 */
enum { FOLD_TILES = 128 };

typedef struct sweep {
  tally_worker *worker;
  const tally_division *division;
  bool prefetch;
  /* The tile ahead, its unit, and where that ends. There is none once `unit` is `last_unit`. */
  tally_span ahead;
  int32_t unit, last_unit;
  int64_t unit_end;
  int32_t unfolded; /* tiles */
} sweep;

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static int64_t left_in_row(const tally_span *span) {
  return span->frame->merged.extent[0] - span->cursor.at[0];
}

/* Sizes the tile ahead, whose start is known, and moves on to its unit and its block. */
static void cut_ahead(sweep *s) {
  tally_worker *worker = s->worker;
  tally_span *ahead = &s->ahead;
  const int64_t element = ahead->frame->box.start + ahead->first;
  while (element == s->unit_end) {
    if (++s->unit == s->last_unit) return;
    s->unit_end = tally_unit_start(s->division, s->unit + 1).element;
  }
  if (ahead->first == ahead->frame->box.count) {
    tally_frame *other = &worker->frames[ahead->frame == &worker->frames[0]];
    tally_frame_open(other, worker->plan, s->division->blocks, ahead->frame->number + 1);
    *ahead = (tally_span){.frame = other};
  }
  ahead->count =
      least(worker->tile, least(ahead->frame->box.count - ahead->first, s->unit_end - element));
  const int64_t in_row = left_in_row(ahead);
  if (in_row < ahead->count && in_row >= LONG_ROW) ahead->count = in_row & -TALLY_GROUP;
}

static void skip_ahead(sweep *s, int64_t count) {
  tally_span *ahead = &s->ahead;
  const tally_loop *loop = &ahead->frame->merged;
  ahead->first += count;
  while (count) {
    const tally_stretch stretch = tally_cursor_stretch(&ahead->cursor, loop, count);
    tally_cursor_skip(&ahead->cursor, loop, stretch);
    count -= stretch.length * stretch.rows;
  }
  cut_ahead(s);
}

static void spread_uniforms(const tally_worker *worker, int32_t first_node, int32_t end_node) {
  const tally_program *program = worker->plan->program;
  tally_word *group = tally_worker_slot(worker, program->nslots);
  for (int32_t u = 0; u < program->nuniforms; u++, group += TALLY_GROUP) {
    const int32_t node = program->uniforms[u];
    if (node < first_node || node >= end_node) continue;
    const tally_word value = worker->values[node];
    for (int i = 0; i < TALLY_GROUP; i++) group[i] = value;
  }
}

static void enter_block(const tally_worker *worker, const tally_box *box) {
  const int32_t *first = worker->plan->first;
  if (first[TALLY_PER_BLOCK] == first[TALLY_PER_ELEMENT]) return;
  tally_evaluate_block(worker->plan, box, worker->values);
  spread_uniforms(worker, first[TALLY_PER_BLOCK], first[TALLY_PER_ELEMENT]);
}

/* Prefetches are spread between the tasks. In one burst they would fill the core's miss queue and
 * stall it, and memory would then idle while the tasks run. */
static inline void run_whole(const tally_worker *worker, int64_t count, int64_t displacement) {
  const tally_word *const *at = worker->at;
  const int32_t npieces = worker->npieces;
  int32_t piece = 0;
  for (const tally_task *task = worker->tasks, *end = task + worker->ntasks; task < end; task++) {
    for (; piece * TALLY_ALL_DONE < npieces * task->progress; piece++) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie outside any object
      const char *start = (const char *)(worker->pieces[piece] + displacement);
      TALLY_UNROLL
      for (int line = 0; line < TALLY_PIECE_BYTES; line += TALLY_LINE_BYTES)
        __builtin_prefetch(start + line, 0, 3);
    }
    task->run(task, at, count);
  }
}

static void run_ragged(tally_worker *worker, int64_t count) {
  const int64_t padding = -count & (TALLY_GROUP - 1);
  for (int32_t piece = 0; piece < worker->npieces; piece++)
    for (int line = 0; line < TALLY_PIECE_BYTES; line += TALLY_LINE_BYTES)
      __builtin_prefetch((const char *)(worker->pieces[piece] + line), 0, 3);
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

/* How many tiles from the one ahead are read in place, each followed by another in the same row. */
static int64_t streak_length(const sweep *s) {
  const tally_span *ahead = &s->ahead;
  if (!ahead->frame->in_place) return 0;
  const int64_t in_unit = s->unit_end - (ahead->frame->box.start + ahead->first);
  const int64_t elements = least(left_in_row(ahead), in_unit);
  if (elements < 3 * s->worker->tile) return 0;
  return least(elements / s->worker->tile - 1, FOLD_TILES - s->unfolded);
}

/* Within a streak, all that changes from tile to tile is one displacement. */
static void run_streak(sweep *s, int64_t ntiles) {
  tally_worker *worker = s->worker;
  const int64_t tile = worker->tile;
  const int32_t nloads = worker->plan->nloads;
  const tally_word **at = worker->at;
  if (s->prefetch) tally_list_pieces(worker, &worker->span);
  tally_load_tile(worker);
  for (int64_t t = 1; t <= ntiles; t++) {
    run_whole(worker, tile, t * tile * (int64_t)sizeof(tally_word));
    for (int32_t k = 0; k < nloads; k++) at[k] += tile;
    worker->span.first += tile;
  }
  s->unfolded += (int32_t)ntiles;
  skip_ahead(s, ntiles * tile);
}

static void run_tile(sweep *s) {
  tally_worker *worker = s->worker;
  const int64_t count = worker->span.count;
  skip_ahead(s, count);
  worker->npieces = 0;
  if (s->prefetch && s->unit < s->last_unit) tally_list_pieces(worker, &s->ahead);
  tally_load_tile(worker);
  if (count % TALLY_GROUP)
    run_ragged(worker, count);
  else
    run_whole(worker, count, 0);
  s->unfolded++;
}

static void run_unit(sweep *s, int32_t unit) {
  tally_worker *worker = s->worker;
  while (s->unit == unit && !worker->failed) {
    tally_lanes_start(worker);
    for (s->unfolded = 0; s->unfolded < FOLD_TILES && s->unit == unit && !worker->failed;) {
      if (s->ahead.frame != worker->span.frame) enter_block(worker, &s->ahead.frame->box);
      worker->span = s->ahead;
      const int64_t streak = streak_length(s);
      if (streak)
        run_streak(s, streak);
      else
        run_tile(s);
    }
    tally_lanes_fold(worker);
  }
}

static void start(sweep *s, const tally_job *job) {
  tally_worker *worker = s->worker;
  const int32_t ncall = job->plan->first[TALLY_PER_BLOCK];
  memcpy(worker->values, job->values, ncall * sizeof(tally_word));
  spread_uniforms(worker, 0, ncall);
  worker->span.frame = NULL;
  worker->forest.count = worker->npieces = 0;
  worker->failed = NULL;

  /* Units at the very end may be empty, and start past the last block. */
  const tally_mark mark = tally_unit_start(s->division, s->unit);
  tally_frame *frame = &worker->frames[0];
  tally_frame_open(frame, job->plan, job->blocks, least(mark.block, job->blocks->count - 1));
  const int64_t first = mark.element - frame->box.start;
  s->ahead = (tally_span){frame, first, 0, tally_cursor_seek(&frame->merged, first)};
  s->unit_end = tally_unit_start(s->division, s->unit + 1).element;
  cut_ahead(s);
}

void tally_worker_sweep(tally_worker *worker, const tally_job *job, const tally_division *division,
                        int32_t first, int32_t last, bool prefetch) {
  const tally_plan *plan = job->plan;
  sweep s = {worker, division, prefetch, .unit = first, .last_unit = last};
  start(&s, job);
  for (int32_t unit = first; unit < last && !worker->failed; unit++) {
    worker->state = worker->states + (int64_t)worker->forest.count * plan->state_words;
    memcpy(worker->state, plan->empty_state, plan->state_words * sizeof(tally_word));
    run_unit(&s, unit);
    tally_forest_add(&worker->forest, plan, (tally_subtree){unit, 1, worker->state});
  }
}
