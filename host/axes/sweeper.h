/* One thread's share of an axis reduction. It extends a worker, whose slots and tasks it uses. */
#ifndef TALLY_HOST_AXES_SWEEPER_H
#define TALLY_HOST_AXES_SWEEPER_H

#include "host/axes/kernels.h"
#include "host/axes/nest.h"
#include "host/worker.h"

/* What all sweepers of a call go by. */
typedef struct tally_axes_call {
  const tally_host *host;
  const tally_table_job *job;
  tally_split split;
  tally_tiling tiling; /* of runs */
  int64_t tile;        /* the longest */
  bool computed;       /* the plan has a computed column */
  bool indexed;        /* it has one, or index() */
  bool positions, moments;
  bool whole_states;                  /* strips add to them, element by element */
  int64_t room;                       /* lanes in a strip */
  int64_t batch;                      /* whole states that a sweeper has room for */
  int64_t chunk;                      /* lanes that are finished at a time */
  int64_t cell_pitch[TALLY_MAX_DIMS]; /* per dimension of the blocks */
} tally_axes_call;

/* An operation or an accumulator of the plan's pass. */
typedef struct tally_strip_step {
  tally_task task;
  tally_feed *feed; /* or NULL */
} tally_strip_step;

typedef struct tally_writer {
  tally_destination destination;
  int64_t strides[TALLY_MAX_DIMS]; /* per dimension of the blocks */
  char *corner;                    /* the element of the block's first cell */
} tally_writer;

typedef struct tally_sweeper {
  const tally_axes_call *call;
  const tally_plan *plan;
  const tally_axes_kernels *kernels;
  tally_worker *worker;
  tally_blocks run; /* one cell's elements, as a list of one block */

  tally_strip_step *steps;
  int32_t nsteps, nreaders;      /* all but counts read the tile */
  bool only_feeds;               /* no step writes a slot */
  bool only_sums;                /* every feed is one, without a mask */
  bool goes_along, takes_floats; /* every feed has those kernels */
  tally_feed *feeds;             /* per accumulator */
  tally_feed **ranges;           /* per load, while binding */
  tally_word *batch;             /* whole states */
  const tally_word **extras;

  /* For finishing. All but the writers are per node. */
  tally_word *values;
  tally_word *chunks;
  const tally_word **chunk_of;
  tally_writer *writers;

  /* The block in progress. */
  tally_word *table; /* receives its cells; NULL if they go straight to the arrays */
  tally_box box;
  int64_t corner; /* its first cell */
  int64_t rank_pitch[TALLY_MAX_DIMS];
  tally_axes_nest nest;
} tally_sweeper;

/* Some lanes, along the nest's lane loop. */
typedef struct tally_strip {
  tally_spot corner; /* its first element */
  int64_t lanes;
  bool carried; /* its real sums are in their high and low words */
  /* The whole states of its cells, if it has any, and the words from each to the next. */
  tally_word *cells;
  int64_t cell_words;
} tally_strip;

/* Some rows of some of a strip's lanes. */
typedef struct tally_area {
  tally_spot corner;
  int64_t lanes, rows;
  int64_t row_step; /* along the row loop */
} tally_area;

static inline int32_t tally_lane_dimension(const tally_axes_nest *nest) {
  return nest->kept.of[nest->lane_loop].dimension;
}

static inline int32_t tally_row_dimension(const tally_axes_nest *nest) {
  return nest->reduced.of[nest->row_loop].dimension;
}

static inline int64_t tally_cell_at(const tally_sweeper *sweeper, const tally_spot *spot) {
  return sweeper->corner + tally_spot_offset(spot, sweeper->call->cell_pitch, sweeper->plan->ndims);
}

static inline const tally_input *tally_input_of(const tally_plan *plan, int32_t load) {
  return &plan->inputs[plan->program->steps[load].source];
}

static inline const int64_t *tally_input_strides(const tally_sweeper *sweeper, int32_t input) {
  return tally_box_strides(&sweeper->box, sweeper->plan->ndims,
                           sweeper->plan->inputs[input].column);
}

/* ---- sweeper.c ---- */

/* Everything but the split. */
tally_axes_call tally_axes_call_of(const tally_host *host, const tally_table_job *job);

int64_t tally_sweeper_bytes(const tally_axes_call *call);

/* Lays a sweeper out at `memory`, which is aligned to a cache line. */
tally_sweeper *tally_sweeper_prepare(void *memory, const tally_axes_call *call);

/* Reduces one slab of one part into `table`, or into the arrays, unless a callback fails. */
void tally_sweep(tally_sweeper *sweeper, int32_t part, int32_t slab, tally_word *table);

/* ---- runs.c and strips.c: the nest's portion of the block in progress ---- */

void tally_sweep_runs(tally_sweeper *sweeper, const tally_portion *portion);
void tally_sweep_strips(tally_sweeper *sweeper);

/* ---- feeds.c ---- */

int64_t tally_strip_words(const tally_form *form);
void tally_bind_feeds(tally_sweeper *sweeper);

/* ---- load.c ---- */

/* Both make an area's inputs the operands of `tile`. `next` is the corner of the area after it. */
void tally_point_at_area(tally_sweeper *sweeper, const tally_area *area, const tally_spot *next,
                         tally_strip_tile *tile);
void tally_load_area(tally_sweeper *sweeper, const tally_area *area, const tally_spot *next,
                     tally_strip_tile *tile);

/* Runs a task of index(d). */
void tally_index_area(const tally_sweeper *sweeper, const tally_task *task, const tally_area *area,
                      int64_t pitch);

/* ---- cells.c and merge.c: into the whole states of a strip ---- */

void tally_add_to_cells(const tally_sweeper *sweeper, const tally_feed *feed,
                        const tally_strip *strip, const tally_area *area,
                        const tally_strip_tile *tile);

/* Merges the lanes from `lane` on, one into each cell. They have the ranks of `strip`'s corner plus
 * `rank`. */
void tally_merge_lanes(const tally_sweeper *sweeper, const tally_strip *strip, int64_t lane,
                       int64_t rank);

/* ---- finish.c ---- */

void tally_finish_prepare(tally_sweeper *sweeper);
void tally_finish_enter_block(tally_sweeper *sweeper);

/* Writes a strip's cells to the arrays. */
void tally_finish_lanes(tally_sweeper *sweeper, const tally_strip *strip);

#endif
