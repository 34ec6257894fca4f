/* The loops over a portion of a block, and the strategy that suits them. */
#ifndef TALLY_HOST_AXES_NEST_H
#define TALLY_HOST_AXES_NEST_H

#include "host/axes/split.h"

/* That of a loop which stands in where nothing is reduced. It has no stride. */
enum { TALLY_NO_DIMENSION = TALLY_MAX_DIMS };

/* An element, by its offsets in a block. A loop over merged dimensions counts in the innermost of
 * them, beyond its extent, which leads to the right address in every array. */
typedef struct tally_spot {
  int64_t at[TALLY_MAX_DIMS + 1];
} tally_spot;

static inline int64_t tally_spot_offset(const tally_spot *spot, const int64_t *strides, int ndims) {
  int64_t offset = 0;
  for (int d = 0; d < ndims; d++) offset += spot->at[d] * strides[d];
  return offset;
}

static inline int64_t tally_stride_along(const int64_t *strides, int32_t dimension) {
  return dimension == TALLY_NO_DIMENSION ? 0 : strides[dimension];
}

typedef struct tally_range {
  int32_t dimension;
  int64_t first, end, step;
  int64_t extent; /* before a slab cut it. Whatever affects rounding must go by this. */
} tally_range;

/* Innermost first. There is always at least one. */
typedef struct tally_ranges {
  int32_t depth;
  tally_range of[TALLY_MAX_DIMS];
} tally_ranges;

static inline void tally_ranges_start(const tally_ranges *ranges, tally_spot *spot) {
  for (int l = 0; l < ranges->depth; l++) spot->at[ranges->of[l].dimension] = ranges->of[l].first;
}

/* Returns false, and is back at the start, after the last. */
static inline bool tally_ranges_next(const tally_ranges *ranges, tally_spot *spot) {
  for (const tally_range *range = ranges->of; range < ranges->of + ranges->depth; range++) {
    int64_t *at = &spot->at[range->dimension];
    if (range->end - *at > range->step) {
      *at += range->step;
      return true;
    }
    *at = range->first;
  }
  return false;
}

typedef enum tally_axes_strategy {
  TALLY_BY_RUNS,  /* one cell at a time, as a whole reduction */
  TALLY_BY_LANES, /* a strip of cells at a time, with a lane for each */
  TALLY_BY_CELLS  /* the same tiles, added element by element to whole states */
} tally_axes_strategy;

typedef struct tally_axes_nest {
  tally_axes_strategy strategy;
  tally_ranges kept, reduced;
  int64_t count; /* elements for each cell */

  /* The rest is for strips. The step of the lane loop is a strip, and that of the first reduced
   * loop the fold. */
  int32_t lane_loop, row_loop; /* among the kept, and among the reduced */
  int64_t tile_lanes, tile_rows;
  /* A row of a tile is this many short rows that follow each other in memory, so that each cell
   * has as many lanes. */
  int64_t fold;
  bool along;
  bool apart;            /* a tile's rows are spread evenly over the row loop, as streams */
  bool in_place, floats; /* kernels read the caller's memory; it holds floats */
  int64_t lead;          /* bytes that prefetches run ahead in each stream; 0 takes the next tile */
} tally_axes_nest;

static inline int64_t tally_whole_groups(int64_t count) {
  return (count + TALLY_GROUP - 1) & -TALLY_GROUP;
}

/* How the kept and the reduced loops interleave in memory. */
typedef struct tally_weave {
  int64_t inner_run;           /* elements of the reduced loops inside every kept one */
  int32_t kept_inside_reduced; /* kept loops inside the outermost reduced one */
} tally_weave;

struct tally_sweeper;

/* These work on the sweeper's block and nest. The first sets the loops, and the second the rest. */
tally_weave tally_axes_loops(struct tally_sweeper *sweeper, const tally_portion *portion);
void tally_axes_choose(struct tally_sweeper *sweeper, tally_weave weave);

/* Whether a step along `outer` is, in every input, the whole of `inner`. */
bool tally_inputs_continue(const struct tally_sweeper *sweeper, const tally_range *inner,
                           int32_t outer);

#endif
