/* The loops over a portion of a block, both kept and reduced, and how tiles cut them. */
#ifndef TALLY_HOST_CALLS_AXES_LOOPS_H
#define TALLY_HOST_CALLS_AXES_LOOPS_H

#include "host/calls/axes/split.h"

/* The dimension of a loop that stands in where nothing is reduced. It has no stride. */
enum { TALLY_NO_DIMENSION = TALLY_MAX_DIMS };

static inline int64_t tally_stride_along(const int64_t *strides, int32_t dimension) {
  return dimension == TALLY_NO_DIMENSION ? 0 : strides[dimension];
}

/* An element, by its offset in each dimension of a block. A merged loop counts in its innermost
 * dimension, beyond that one's extent, which leads to the right address in every array. */
typedef struct tally_offsets {
  int64_t at[TALLY_MAX_DIMS + 1];
} tally_offsets;

typedef struct tally_axes_loop {
  int32_t dimension;
  int64_t first, end, step;
  /* Its length before threads shared its cells. Whatever affects rounding must go by this. */
  int64_t extent;
} tally_axes_loop;

/* Innermost first. There is always at least one. */
typedef struct tally_loop_list {
  int32_t depth;
  tally_axes_loop of[TALLY_MAX_DIMS];
} tally_loop_list;

static inline void tally_loops_start(const tally_loop_list *list, tally_offsets *offsets) {
  for (int l = 0; l < list->depth; l++) offsets->at[list->of[l].dimension] = list->of[l].first;
}

/* Returns false, and is back at the start, after the last. */
static inline bool tally_loops_next(const tally_loop_list *list, tally_offsets *offsets) {
  for (const tally_axes_loop *loop = list->of; loop < list->of + list->depth; loop++) {
    int64_t *at = &offsets->at[loop->dimension];
    if (loop->end - *at > loop->step) {
      *at += loop->step;
      return true;
    }
    *at = loop->first;
  }
  return false;
}

typedef struct tally_axes_loops {
  tally_loop_list kept, reduced;
  int64_t count;               /* elements for each cell */
  int64_t inner_run;           /* those of them that lie inside every kept loop */
  int32_t kept_inside_reduced; /* kept loops that lie inside the outermost reduced one */

  /* tally_axes_choose sets the rest. */
  bool by_runs; /* one cell at a time, as a whole reduction; otherwise a band at a time */

  /* A tile's lanes run along one kept loop, whose step is a band, and its rows along one reduced
   * loop. */
  int32_t lane_loop, row_loop;
  int64_t tile_lanes, tile_rows;
  /* A row of a tile is this many short rows that follow each other in memory, so each cell has this
   * many lanes. It is the step of the first reduced loop. */
  int64_t fold;
  bool along;            /* see kernels/axes/kernels.h */
  bool rows_apart;       /* a tile's rows are spread evenly over the row loop, as streams */
  bool in_place, floats; /* kernels read the caller's memory; it holds floats */
  int64_t ahead;         /* bytes that prefetches run ahead in each stream; 0 takes the next tile */
} tally_axes_loops;

static inline int32_t tally_lane_dimension(const tally_axes_loops *loops) {
  return loops->kept.of[loops->lane_loop].dimension;
}

static inline int32_t tally_row_dimension(const tally_axes_loops *loops) {
  return loops->reduced.of[loops->row_loop].dimension;
}

#endif
