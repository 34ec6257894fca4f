/* One thread's part of a call: its tasks, slots and lanes, all in its own stretch of workspace. */
#ifndef TALLY_HOST_WORKER_H
#define TALLY_HOST_WORKER_H

#include "host/ways.h"
#include "jobs/backend.h"
#include "plan/program.h"

/* An accumulator, as one worker holds it. */
typedef struct tally_sink {
  const tally_accumulator *accumulator;
  const int32_t *slots; /* of its operands */
  tally_word *lanes;
  double *shifts;   /* of moments, per column */
  tally_sum *spare; /* of moments: room for one state */
} tally_sink;

typedef struct tally_worker {
  /* Set by tally_worker_prepare. */
  const tally_plan *plan;
  const tally_kernels *kernels;
  int64_t tile; /* the longest */
  tally_task *tasks;
  int32_t ntasks;
  tally_route route;     /* whose blocks and tiling are those of the call in progress */
  tally_sink *sinks;     /* per accumulator */
  tally_word *slots;     /* a tile for each slot of the program, then a group for each uniform */
  const tally_word **at; /* per operand of the program, then `edge`: one walker's */
  int32_t edge;          /* the operand that masks the padding of a ragged tile */
  tally_word *ones;      /* a tile of ones and then a group of zeros, into which `edge` points */
  tally_word *states;    /* TALLY_MOST_SUBTREES of them */

  /* The call in progress. */
  tally_span span;
  tally_rows rows;
  int64_t entered; /* the block whose uniforms are in the slots */
  tally_lookahead lookahead;
  tally_word *state;         /* of the unit */
  const tally_input *failed; /* a computed column whose callback refused, or NULL */
  int failure;               /* what it returned */
  int64_t failed_block_id;
  tally_forest forest;
  tally_ways ways;
} tally_worker;

static inline tally_word *tally_worker_slot(const tally_worker *worker, int32_t slot) {
  return worker->slots + slot * worker->tile;
}

static inline tally_runs tally_worker_runs(const tally_worker *worker) {
  const tally_span *span = &worker->span;
  return tally_runs_of(&span->frame->box, &span->frame->ordered, worker->plan->ndims, span->first,
                       span->count);
}

/* ---- worker.c ---- */

/* The bytes that a worker takes, a multiple of a cache line. */
int64_t tally_worker_bytes(const tally_plan *plan, const tally_kernels *kernels, int64_t tile);

/* Lays a worker out at `memory`, which is aligned to a cache line, and binds its tasks. */
tally_worker *tally_worker_prepare(void *memory, const tally_plan *plan,
                                   const tally_kernels *kernels, int64_t tile);

/* ---- bind.c ---- */

void tally_worker_bind(tally_worker *worker);

/* The next step, if it alone reads this one's value: as its first or second operand, or as the
 * value of a sink. Otherwise NULL. */
const tally_step *tally_only_reader(const tally_program *program, const tally_step *step);

/* Makes a task of an operation, and of the next too if a kernel does both. Returns 1 or 2. */
int32_t tally_bind_operations(tally_worker *worker, const tally_step *inner, tally_task *task);

/* ---- sweep.c ---- */

/* Readies the worker for a call with these per-call values. */
void tally_worker_begin(tally_worker *worker, const tally_blocks *blocks, const tally_word *values,
                        tally_tiling tiling);

/* Sets out through the elements from `start` up to `end`. */
static inline void tally_worker_start(tally_worker *worker, tally_mark start, tally_mark end) {
  tally_ways_start(&worker->ways, &worker->route, start, end);
}

/* Runs every task over one more tile of them, which becomes the worker's span. Returns false at the
 * end, or if a callback fails. */
bool tally_worker_next(tally_worker *worker);

/* After that, in a worker for a plan's `evaluation`: the tile's values of a node that has a slot.
 */
static inline const tally_word *tally_worker_values(const tally_worker *worker, int32_t node) {
  return worker->at[worker->plan->slot_of[node]];
}

/* Takes the per-block values from `box`, for work on a piece of it that is block 0 of its route.
 * Returns all values that are not per element. */
const tally_word *tally_worker_enter(tally_worker *worker, const tally_box *box);

/* Adds the elements from `start` up to `end` to `state`, unless a callback fails. */
void tally_worker_reduce(tally_worker *worker, tally_mark start, tally_mark end, tally_word *state);

/* Reduces units `first` to `last` - 1 into the worker's forest, unless a callback fails. */
void tally_worker_sweep(tally_worker *worker, const tally_job *job, const tally_division *division,
                        tally_tiling tiling, int32_t first, int32_t last);

/* ---- load.c ---- */

/* Makes the values of every load available for a tile, which is the worker's span. Each load's
 * operand points to where it starts. */
void tally_load_tile(tally_worker *worker, const tally_cut *tile);

/* Has a computed column's callback fill `values`, unless one has already failed. */
void tally_compute_run(tally_worker *worker, int32_t load, const void *block_data,
                       const tally_tile *run, tally_word *values);

/* Reports the worker's failed callback, if it has one. */
tally_status tally_worker_status(const tally_worker *worker, tally_error *error);

/* The kernel of index(d). */
void tally_fill_index(const tally_task *task, const tally_word *const *at, int64_t count);

/* ---- lanes.c and moments.c ---- */

/* Empties every accumulator's lanes, to go on from the worker's state. */
void tally_lanes_start(const tally_worker *worker);

/* Moves what the lanes hold into the worker's state. They must be started again afterwards. */
void tally_lanes_fold(const tally_worker *worker);

void tally_moments_start(const tally_worker *worker, const tally_sink *sink);
void tally_moments_fold(const tally_worker *worker, const tally_sink *sink);

/* The pair without and with a mask. */
static inline const tally_kernel *tally_panel_kernel(const tally_worker *worker,
                                                     const tally_sink *sink,
                                                     const tally_panel *panel, bool leads) {
  const bool weighted = sink->slots[TALLY_VALUE] != TALLY_NONE;
  return worker->kernels->panel[panel->shape][panel->na - 1][panel->nb - 1][leads][weighted];
}

static inline tally_word *tally_sink_state(const tally_worker *worker, const tally_sink *sink) {
  return worker->state + sink->accumulator->offset;
}

static inline tally_word *tally_sink_vector(const tally_worker *worker, const tally_sink *sink,
                                            int64_t number) {
  return sink->lanes + number * worker->kernels->lanes;
}

static inline void tally_sink_fill(const tally_worker *worker, const tally_sink *sink,
                                   int64_t vector, tally_word value) {
  tally_word *lanes = tally_sink_vector(worker, sink, vector);
  for (int l = worker->kernels->lanes - 1; l >= 0; l--) lanes[l] = value;
}

static inline double tally_sink_total(const tally_worker *worker, const tally_sink *sink,
                                      int64_t vector) {
  const tally_word *lanes = tally_sink_vector(worker, sink, vector);
  double total = 0;
  for (int l = 0; l < worker->kernels->lanes; l += 2) total += lanes[l].real + lanes[l + 1].real;
  return total;
}

#endif
