/* A step on the CPU: a map, a scan, a search or a compaction.
 *
 * A thread cuts its blocks into tiles (tiles.h), and finds each view at the tile (views.c). It
 * loads and evaluates the tile (load.c), and hands the values to the step's own sink: map.c, scan.c
 * or select.c. The first two write through store.c. */
#ifndef TALLY_HOST_CALLS_STEPS_CALL_H
#define TALLY_HOST_CALLS_STEPS_CALL_H

#include "host/calls/steps/tiles.h"
#include "host/evaluate/evaluator.h"
#include "host/kernels/steps/kernels.h"
#include "host/team/units.h"

/* The totals of tiles that a thread can hold, while several threads scan one line. */
enum { TALLY_HELD_TOTALS = 1024 };

/* The most elements that a search marks at a time. */
enum { TALLY_MARKED_RUN = 1 << 15 };

typedef struct tally_steps_call {
  tally_team team;
  const tally_step_job *job;
  const tally_steps_kernels *kernels;
  tally_units units;
  int64_t tile, row_tile; /* the most elements in one, and in one of a long row */
  int32_t streams;        /* distant parts of such a row that a search takes in turn */
  bool indexed;
  bool prefetches;
  /* Writing one output in place may destroy what another is made from, so inputs are copied. */
  bool protects_inputs;
  int64_t held_words; /* the size of each thread's `held` */
  int32_t nviews;     /* the inputs, and the writes of a map or a scan */
  uint64_t *marks;    /* of tally_find_all and tally_compact */
} tally_steps_call;

/* One view, at the tile at hand. */
typedef struct tally_tile_view {
  const char *start;
  const int64_t *strides;
  int64_t stride, row_stride;
  bool packed; /* the tile's elements follow each other, and are aligned */
} tally_tile_view;

/* How a load reads the tile. */
typedef struct tally_reader {
  const tally_tile_view *view; /* NULL if the input is only copied, and needs no slot */
  bool direct;                 /* kernels may read its packed tiles where they are */
} tally_reader;

typedef struct tally_steps_thread {
  tally_evaluator evaluator;
  const tally_steps_call *call;
  tally_reader *readers; /* per load */
  int64_t found;         /* in its share of a search: the first element, or the count */

  tally_tiled_block block;
  tally_step_tile tile;
  int64_t number;                    /* of the tile in the block's grid, or TALLY_NONE */
  tally_tile_view *inputs, *targets; /* per input of the plan, and per write of a map or a scan */

  /* What to prefetch with each tile of this shape, and what is left of that. */
  tally_prefetch_piece pieces[TALLY_MOST_PIECES];
  int32_t npieces, ninput_pieces; /* those of the inputs come first */
  tally_lookahead ahead;
  bool wrapped; /* see tally_scan_tile */

  uint64_t *marks; /* TALLY_MARKED_RUN of them */
  /* The last task of a search, if it is a comparison that makes the marks itself; or else NULL. */
  const tally_task *comparison;
  tally_mark_kernel mark;

  /* Each has room for a tile, unless it says otherwise. */
  tally_word *narrowed;       /* values converted to an output's type */
  tally_word *held;           /* the copies of a map that guards its inputs, or a scan's tiles */
  tally_word *terms;          /* of a scan */
  tally_word *totals;         /* two tiles */
  tally_running *carries;     /* a tile for each write */
  tally_running *held_totals; /* TALLY_HELD_TOTALS: the totals of the tiles in `held` */
} tally_steps_thread;

/* ---- run.c ---- */

/* Prepares a thread's memory. The team's first run in a call must do this for every thread. */
tally_steps_thread *tally_steps_thread_start(const tally_steps_call *call, int32_t part);
tally_steps_thread *tally_steps_thread_at(const tally_steps_call *call, int32_t part);

/* Whether a callback has failed on any thread. */
bool tally_steps_failed(const tally_steps_call *call);

/* How many of some items lie before an element, if they are spread evenly over `elements`. */
int64_t tally_items_before(int64_t items, int64_t offset, int64_t elements);

/* Enters each block that the thread has a share of, and calls `work` for its share of that block's
 * items, such as tiles. `count_items` says how many the block has. */
void tally_steps_share(tally_steps_thread *thread, int32_t part,
                       int64_t (*count_items)(const tally_steps_thread *),
                       void (*work)(tally_steps_thread *, int64_t first, int64_t end));

/* ---- views.c ---- */

void tally_steps_enter(tally_steps_thread *thread, int64_t block);

/* These choose the tile at hand: one of the grid, or the longest run from an element on. */
void tally_steps_take_tile(tally_steps_thread *thread, int64_t number);
void tally_steps_take_run(tally_steps_thread *thread, int64_t element, int64_t most);

/* Moves the tile along a loop, within which it must stay. That is much cheaper than taking a new
 * one, which matters for short tiles. */
static inline void tally_steps_slide(tally_steps_thread *thread, int l, int64_t steps) {
  const int32_t dimension = thread->block.nest.dimension[l];
  thread->tile.at[l] += steps;
  for (tally_tile_view *w = thread->inputs, *end = w + thread->call->nviews; w < end; w++)
    if (w->start) w->start += steps * w->strides[dimension];
}

/* Where one of the tile's planes starts. */
static inline char *tally_view_plane(const tally_step_tile *tile, const tally_tile_view *view,
                                     int64_t plane) {
  const char *start = view->start;
  for (int l = 2; plane; l++)
    start += tally_take_digit(&plane, tile->extent[l]) * view->strides[tile->nest->dimension[l]];
  return (char *)start;
}

/* ---- load.c ---- */

void tally_steps_list_readers(tally_steps_thread *thread);

/* Evaluates the tile at hand, for tally_tile_values. Returns false if a callback has failed. The
 * kernels of a scan or a search are left to do the prefetching. */
bool tally_steps_evaluate(tally_steps_thread *thread);

/* The values of the condition, or NULL if there is none. */
static inline const tally_word *tally_steps_mask(const tally_steps_thread *thread) {
  const int32_t filter = thread->evaluator.plan->filter;
  return filter == TALLY_NONE ? NULL : tally_tile_values(&thread->evaluator, filter);
}

static inline const tally_word *tally_steps_output(const tally_steps_thread *thread,
                                                   int32_t number) {
  return tally_tile_values(&thread->evaluator, thread->evaluator.plan->outputs[number].node);
}

/* ---- store.c ---- */

static inline void tally_note_misfit(const tally_steps_thread *thread, int32_t write) {
  __atomic_store_n(thread->call->job->misfit, write, __ATOMIC_RELAXED);
}

/* These write the tile to one column of `to`: from values, from packed elements of its own type,
 * or from the input that it copies. `mask` may be NULL. */
void tally_store_values(const tally_steps_thread *thread, int32_t write, const tally_word *values,
                        const tally_word *mask);
void tally_store_packed(const tally_steps_thread *thread, int32_t write, const void *elements,
                        const tally_word *mask);
void tally_store_copy(const tally_steps_thread *thread, int32_t write, const tally_word *mask);

/* Packs the tile of the input that a write copies. */
void tally_hold_copy(const tally_steps_thread *thread, int32_t write, void *elements);

/* ---- map.c, scan.c and select.c ---- */

/* What a thread needs to hold for the team to share long lines, or 0 if it will not. */
int64_t tally_scan_held_words(const tally_steps_call *call);

void tally_host_map(tally_steps_call *call);
void tally_host_scan(tally_steps_call *call);
void tally_host_find_first(tally_steps_call *call);
void tally_host_find_all(tally_steps_call *call);
void tally_host_compact(tally_steps_call *call);

#endif
