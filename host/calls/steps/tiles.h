/* Cuts a block into the tiles of a step. A tile is a box within the block's loops, so that it can
 * be square where two layouts cross, and can follow the lines of a scan. */
#ifndef TALLY_HOST_CALLS_STEPS_TILES_H
#define TALLY_HOST_CALLS_STEPS_TILES_H

#include "jobs/steps/job.h"

/* A block, ready to be cut. */
typedef struct tally_tiled_block {
  int64_t number; /* in the list `from` */
  tally_block_info from, to;
  tally_nest nest;
  /* The tiles of a map or a scan form a grid, and are numbered along the leading loop first. That
   * is the loop that a scan runs along. */
  int32_t leading;
  int64_t side[TALLY_MAX_DIMS];  /* per loop: the length of a tile */
  int64_t tiles[TALLY_MAX_DIMS]; /* per loop: their number */
  int64_t ntiles;
  bool short_lines; /* of a scan: each tile has whole ones, end to end */
} tally_tiled_block;

/* A tile. Its elements are in the order of the loops, and the first two loops make a plane. */
typedef struct tally_step_tile {
  const tally_nest *nest;
  int64_t at[TALLY_MAX_DIMS], extent[TALLY_MAX_DIMS];
  int64_t count, planes;
} tally_step_tile;

/* `tile` is the most elements that a tile may have, and `row_tile` the most where rows are longer
 * than that. The grid does not depend on the threads. */
void tally_tiled_block_open(tally_tiled_block *block, const tally_step_job *job, int64_t number,
                            bool indexed, int64_t tile, int64_t row_tile);

static inline int64_t tally_plane_count(const tally_step_tile *tile) {
  return tile->extent[0] * tile->extent[1];
}

/* Returns `*number` modulo `base`, and leaves the quotient. The slow division is seldom needed. */
static inline int64_t tally_take_digit(int64_t *number, int64_t base) {
  const int64_t whole = *number;
  *number = whole < base ? 0 : whole / base;
  return whole - *number * base;
}

/* One tile of the grid. */
void tally_numbered_tile(tally_step_tile *tile, const tally_tiled_block *block, int64_t number);

/* The largest tile of at most `most` consecutive elements, from `element` on. */
void tally_consecutive_tile(tally_step_tile *tile, const tally_nest *nest, int64_t element,
                            int64_t most);

#endif
