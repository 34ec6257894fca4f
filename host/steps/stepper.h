/* A step on the CPU. Each thread has a stepper: an evaluator of the plan, and the
 * buffers through which the values reach the outputs. */
#ifndef TALLY_HOST_STEPS_STEPPER_H
#define TALLY_HOST_STEPS_STEPPER_H

#include "host/evaluate/evaluator.h"
#include "host/steps/kernels.h"
#include "host/steps/tiles.h"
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
  /* Writing one output in place may destroy what another is made from. */
  bool guards_inputs;
  int64_t held_words; /* in each stepper */
  int32_t nwindows;
  uint64_t *marks; /* of tally_find_all and tally_compact */
} tally_steps_call;

/* One view, at the brick at hand. */
typedef struct tally_window {
  const char *start;
  const int64_t *strides;
  int64_t stride, row_stride;
  bool packed; /* the brick's elements follow each other, and are aligned */
} tally_window;

/* How a load reads the brick. */
typedef struct tally_reader {
  const tally_window *window; /* NULL if only plain copies want it */
  bool direct;                /* kernels may read its packed bricks where they are */
} tally_reader;

typedef struct tally_stepper {
  tally_evaluator evaluator;
  const tally_steps_call *call;
  tally_reader *readers; /* per load */
  int64_t found;         /* by its part of a search */

  tally_wall wall;
  tally_brick brick;
  int64_t number;                 /* of the brick in the wall's grid, or TALLY_NONE */
  tally_window *inputs, *targets; /* per input of the plan, and per write of a map or a scan */

  /* What to prefetch with each brick of this shape, and what is left of that. */
  tally_prefetch_piece pieces[TALLY_MOST_PIECES];
  int32_t npieces, ninput_pieces; /* those of the inputs come first */
  tally_lookahead ahead;
  bool wrapped; /* see tally_scan_tile */

  uint64_t *marks; /* TALLY_MARKED_RUN of them */
  /* The last task of a search, if it is a comparison that makes the marks itself; or else NULL. */
  const tally_task *comparison;
  tally_mark_kernel mark;

  /* Each has room for a tile, unless it says otherwise. */
  tally_word *narrowed;
  tally_word *held;       /* the copies of a map that guards its inputs, or a scan's tiles */
  tally_word *terms;      /* of a scan */
  tally_word *totals;     /* two tiles */
  tally_running *carries; /* a tile for each write */
  tally_running *spans;   /* TALLY_HELD_TOTALS */
} tally_stepper;

/* ---- run.c ---- */

/* A part's stepper. The first spread of a call must start each part's, and the others take it. */
tally_stepper *tally_stepper_start(const tally_steps_call *call, int32_t part);
tally_stepper *tally_stepper_of(const tally_steps_call *call, int32_t part);

/* Whether a callback has failed in any part. */
bool tally_steps_failed(const tally_steps_call *call);

/* The things before an offset, if they are spread evenly over some elements. */
int64_t tally_things_before(int64_t things, int64_t offset, int64_t elements);

/* Calls `work` for each record that a part has a share of, having entered it. The block's things
 * are cut in proportion to the elements, and `count_things` says how many it has. */
void tally_stepper_share(tally_stepper *stepper, int32_t part,
                         int64_t (*count_things)(const tally_stepper *),
                         void (*work)(tally_stepper *, int64_t first, int64_t end));

/* ---- bricks.c ---- */

void tally_stepper_enter(tally_stepper *stepper, int64_t record);

/* These choose the brick at hand: one of the grid, or the longest run from an element on. */
void tally_stepper_take_tile(tally_stepper *stepper, int64_t number);
void tally_stepper_take_run(tally_stepper *stepper, int64_t element, int64_t most);

/* Moves it along a loop, within which it must stay. That costs little enough for short tiles. */
static inline void tally_stepper_slide(tally_stepper *stepper, int l, int64_t steps) {
  const int32_t dimension = stepper->wall.loop.dimension[l];
  stepper->brick.at[l] += steps;
  for (tally_window *w = stepper->inputs, *end = w + stepper->call->nwindows; w < end; w++)
    if (w->start) w->start += steps * w->strides[dimension];
}

/* Where one of the brick's planes starts. */
static inline char *tally_window_plane(const tally_brick *brick, const tally_window *window,
                                       int64_t plane) {
  const char *start = window->start;
  for (int l = 2; plane; l++)
    start +=
        tally_take_digit(&plane, brick->extent[l]) * window->strides[brick->loop->dimension[l]];
  return (char *)start;
}

/* ---- evaluate.c ---- */

void tally_stepper_list_readers(tally_stepper *stepper);

/* Makes tally_tile_values those of the brick. Returns false if a callback has failed. The kernels
 * of a scan or a search are left to do the prefetching. */
bool tally_stepper_evaluate(tally_stepper *stepper);

/* The values of the condition, or NULL if there is none. */
static inline const tally_word *tally_stepper_mask(const tally_stepper *stepper) {
  const int32_t filter = stepper->evaluator.plan->filter;
  return filter == TALLY_NONE ? NULL : tally_tile_values(&stepper->evaluator, filter);
}

static inline const tally_word *tally_stepper_output(const tally_stepper *stepper, int32_t number) {
  return tally_tile_values(&stepper->evaluator, stepper->evaluator.plan->outputs[number].node);
}

/* ---- store.c ---- */

static inline void tally_note_misfit(const tally_stepper *stepper, int32_t write) {
  __atomic_store_n(stepper->call->job->misfit, write, __ATOMIC_RELAXED);
}

/* These write the brick to one column of `to`: from values, from packed elements of its own type,
 * or from the input that it copies. `mask` may be NULL. */
void tally_store_values(const tally_stepper *stepper, int32_t write, const tally_word *values,
                        const tally_word *mask);
void tally_store_packed(const tally_stepper *stepper, int32_t write, const void *elements,
                        const tally_word *mask);
void tally_store_copy(const tally_stepper *stepper, int32_t write, const tally_word *mask);

/* Packs the brick of the input that a write copies. */
void tally_hold_copy(const tally_stepper *stepper, int32_t write, void *elements);

/* ---- map.c, scan.c and select.c ---- */

/* What a stepper needs to hold for the parts to share long lines, or 0 if they will not. */
int64_t tally_scan_held_words(const tally_steps_call *call);

void tally_host_map(tally_steps_call *call);
void tally_host_scan(tally_steps_call *call);
void tally_host_find_first(tally_steps_call *call);
void tally_host_find_all(tally_steps_call *call);
void tally_host_compact(tally_steps_call *call);

#endif
