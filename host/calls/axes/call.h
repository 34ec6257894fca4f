/* A reduction along axes on the CPU.
 *
 * run.c shares the work among threads (split.h). For its portion of each block, a thread makes the
 * loops (loops.c) and chooses a strategy (choose.c). It then reduces one cell at a time (runs.c),
 * or a band of cells at a time (bands.c). A finished band is merged into a table of states
 * (primitives.c), or goes straight to the caller's arrays (finish.c). */
#ifndef TALLY_HOST_CALLS_AXES_CALL_H
#define TALLY_HOST_CALLS_AXES_CALL_H

#include "host/accumulate/reducer.h"
#include "host/calls/axes/loops.h"
#include "host/kernels/axes/kernels.h"

/* What all the threads of a call go by. */
typedef struct tally_axes_call {
  const tally_host *host;
  const tally_table_job *job;
  tally_split split;
  tally_tiling tiling; /* of runs */
  int64_t tile;        /* the longest */
  /* What the plan has: a computed column; that or index(); positions; moments. */
  bool computed, indexed, positions, moments;
  /* Some primitive has no kernels for bands. Then a band is a run of whole states, and every
   * accumulator is added to those directly. */
  bool whole_states;
  bool exact_sums;    /* the plan has some, so a band may have to be added again to whole states */
  bool exact_means;   /* it divides some of those, which can only be done on whole states */
  int64_t band_lanes; /* the most in a band */
  int64_t nstates;    /* whole states that a thread has room for */
  int64_t chunk;      /* lanes that are finished at a time */
  int64_t cell_pitch[TALLY_MAX_DIMS]; /* cells between neighbours, per dimension of the blocks */
} tally_axes_call;

/* One output's array, as seen from a block. */
typedef struct tally_writer {
  tally_destination destination;
  int64_t strides[TALLY_MAX_DIMS]; /* per dimension of the blocks */
  char *corner;                    /* the element of the block's first cell */
} tally_writer;

typedef struct tally_axes_thread {
  tally_reducer reducer; /* for runs; bands use its evaluator */
  const tally_axes_call *call;
  const tally_plan *plan;
  const tally_axes_kernels *kernels;
  tally_blocks run; /* one cell's elements, as a list of one block */

  /* The plan's program, bound for bands. A task with a `sink` has a tally_band_sink. */
  tally_task_list program;
  tally_band_sink *sinks;        /* per accumulator */
  tally_band_sink **ranges;      /* per load, while binding */
  int32_t nreaders;              /* tasks that read the tile, which count() does not */
  bool only_sinks;               /* no task writes a slot, and all add to lanes */
  bool only_sums;                /* every sink is a sum without a mask */
  bool goes_along, takes_floats; /* every sink has such kernels */
  tally_word *states, *spare;    /* `nstates` whole states, and one more */

  /* For finishing bands into arrays. */
  tally_word *chunks;          /* one for each node that is per call or per result */
  const tally_word **chunk_of; /* per node: where its values are */
  tally_writer *writers;       /* per output */

  /* The block in progress. */
  tally_word *table; /* receives its cells; NULL if they go straight to the arrays */
  tally_block_info block;
  int64_t corner;                     /* its first cell */
  int64_t rank_pitch[TALLY_MAX_DIMS]; /* ranks between neighbours; 0 along a kept dimension */
  tally_axes_loops loops;
} tally_axes_thread;

/* Neighbouring cells along the lane loop. */
typedef struct tally_band {
  tally_offsets corner; /* its first element */
  int64_t lanes;
  bool carried;   /* its real sums are in their high and low words */
  bool lost_bits; /* two doubles did not hold an exact sum, so those are added again to `cells` */
  /* The whole states of its cells, if it has any, and the words from each to the next. */
  tally_word *cells;
  int64_t cell_words;
} tally_band;

/* Where a tile lies in the block: some rows of some of a band's lanes. */
typedef struct tally_area {
  tally_offsets corner;
  int64_t lanes, rows;
  int64_t row_step; /* along the row loop */
} tally_area;

static inline tally_evaluator *tally_axes_evaluator(tally_axes_thread *thread) {
  return &thread->reducer.sweep.evaluator;
}

static inline bool tally_axes_failed(const tally_axes_thread *thread) {
  return tally_evaluator_failed(&thread->reducer.sweep.evaluator);
}

static inline int64_t tally_cell_at(const tally_axes_thread *thread, const tally_offsets *element) {
  return thread->corner +
         tally_strided_offset(element->at, thread->call->cell_pitch, thread->plan->ndims);
}

/* ---- thread.c ---- */

/* Everything but the split. */
tally_axes_call tally_axes_call_of(const tally_host *host, const tally_table_job *job);

/* Returns the bytes of a thread's memory. If `base` is not NULL, it also prepares that memory. */
int64_t tally_axes_open(tally_axes_thread *thread, void *base, const tally_axes_call *call);

/* Reduces one slab of one part into `table`, or into the arrays, unless a callback fails. */
void tally_axes_reduce(tally_axes_thread *thread, int32_t part, int32_t slab, tally_word *table);

/* ---- loops.c, choose.c, runs.c and bands.c: a portion of the block in progress ---- */

void tally_axes_make_loops(tally_axes_thread *thread, const tally_portion *portion);
void tally_axes_choose(tally_axes_thread *thread);
void tally_reduce_runs(tally_axes_thread *thread, const tally_portion *portion);
void tally_reduce_bands(tally_axes_thread *thread);

/* ---- bind.c ---- */

void tally_bind_bands(tally_axes_thread *thread);

/* ---- load.c ---- */

/* Makes an area's inputs the operands of `tile`, and sets its pitch and prefetching. `next` is the
 * corner of the area after it. */
void tally_load_area(tally_axes_thread *thread, const tally_area *area, const tally_offsets *next,
                     bool in_place, tally_band_tile *tile);

/* ---- primitives.c ---- */

/* The words of each lane, or 0 for a primitive that has no kernels for bands. */
int64_t tally_band_words(const tally_form *form);

/* Whether any lane of an exact sum has been rounded (kernels/axes/exact.h). */
bool tally_exact_lanes_lost_bits(const tally_axes_thread *thread, const tally_band *band);

/* Merges the lanes from `lane` on, one into each of the band's cells. Their ranks count from
 * `rank`. */
void tally_merge_lanes(const tally_axes_thread *thread, const tally_band *band, int64_t lane,
                       int64_t rank);

/* ---- finish.c ---- */

void tally_finish_prepare(tally_axes_thread *thread);
void tally_finish_enter_block(tally_axes_thread *thread);

/* Writes a band's cells to the arrays. */
void tally_finish_lanes(tally_axes_thread *thread, const tally_band *band);

#endif
