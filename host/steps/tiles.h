/* Cuts a block into the tiles of a step. A tile is a box within the block's loops, so that it can
 * be square where two layouts cross, and can follow the lines of a scan. */
#ifndef TALLY_HOST_STEPS_TILES_H
#define TALLY_HOST_STEPS_TILES_H

#include "jobs/steps/job.h"

/* A block, ready to be cut. */
typedef struct tally_wall {
  int64_t record;
  tally_box from, to;
  tally_nest loop;
  /* For a map or a scan, tiles form a grid. They are numbered along the leading loop first. */
  int32_t leading;
  int64_t side[TALLY_MAX_DIMS], tiles[TALLY_MAX_DIMS]; /* per loop */
  int64_t ntiles;
  bool short_lines; /* of a scan: each tile has whole ones, end to end */
} tally_wall;

/* Its elements are in the order of the loops, and the first two of these make a plane. */
typedef struct tally_brick {
  const tally_nest *loop;
  int64_t at[TALLY_MAX_DIMS], extent[TALLY_MAX_DIMS];
  int64_t count, planes;
} tally_brick;

/* `tile` is the most elements that one may have, and `row_tile` the most where rows are longer than
 * that. The grid does not depend on the threads. */
void tally_wall_open(tally_wall *wall, const tally_step_job *job, int64_t record, bool indexed,
                     int64_t tile, int64_t row_tile);

static inline int64_t tally_plane_count(const tally_brick *brick) {
  return brick->extent[0] * brick->extent[1];
}

/* Removes a number's lowest digit and returns it. Most numbers have only one. */
static inline int64_t tally_take_digit(int64_t *number, int64_t base) {
  const int64_t whole = *number;
  *number = whole < base ? 0 : whole / base;
  return whole - *number * base;
}

void tally_grid_brick(tally_brick *brick, const tally_wall *wall, int64_t number);

/* The longest run of at most `most` consecutive elements, from `element` on, that is a box. */
void tally_run_brick(tally_brick *brick, const tally_nest *loop, int64_t element, int64_t most);

/* The bytes from the start of a block to that of the brick, in a view with these strides. */
int64_t tally_brick_offset(const tally_brick *brick, const int64_t *strides);

#endif
