/* Cuts a block into the tiles of a step. A tile is a box within the block's loops, so that it can
 * be square where two layouts cross, and can follow the lines of a scan. */
#ifndef TALLY_HOST_STEPS_TILES_H
#define TALLY_HOST_STEPS_TILES_H

#include "steps/job.h"

/* A block, ready to be cut. */
typedef struct tally_wall {
  int64_t record;
  tally_box from, to;
  tally_loop loop;
  /* For a map or a scan, tiles form a grid. They are numbered along the leading loop first. */
  int32_t leading;
  int64_t side[TALLY_MAX_DIMS], tiles[TALLY_MAX_DIMS]; /* per loop */
  int64_t ntiles;
} tally_wall;

/* Its elements are in the order of the loops, and the first two of these make a plane. */
typedef struct tally_brick {
  const tally_loop *loop;
  int64_t at[TALLY_MAX_DIMS], extent[TALLY_MAX_DIMS];
  int64_t count, planes;
} tally_brick;

/* `tile` is the most elements that one may have. The grid does not depend on the threads. */
void tally_wall_open(tally_wall *wall, const tally_step_job *job, int64_t record, bool indexed,
                     int64_t tile);

tally_brick tally_grid_brick(const tally_wall *wall, int64_t number);

/* The longest run of at most `most` consecutive elements, from `element` on, that is a box. */
tally_brick tally_run_brick(const tally_loop *loop, int64_t element, int64_t most);

/* One plane of a brick, in one view. */
typedef struct tally_plane {
  char *start;
  int64_t stride, row_stride;
} tally_plane;

static inline tally_plane tally_brick_plane(const tally_brick *brick, const tally_box *box,
                                            int ndims, int32_t column, int64_t plane) {
  const tally_loop *loop = brick->loop;
  const int64_t *strides = tally_box_strides(box, ndims, column);
  int64_t offset = 0;
  for (int l = 0; l < loop->depth; l++) {
    int64_t at = brick->at[l];
    if (l >= 2 && plane) {
      const int64_t further = plane < brick->extent[l] ? 0 : plane / brick->extent[l];
      at += plane - further * brick->extent[l];
      plane = further;
    }
    offset += at * strides[loop->dimension[l]];
  }
  return (tally_plane){(char *)tally_box_data(box, ndims, column) + offset,
                       strides[loop->dimension[0]],
                       loop->depth > 1 ? strides[loop->dimension[1]] : 0};
}

static inline int64_t tally_plane_count(const tally_brick *brick) {
  return brick->extent[0] * brick->extent[1];
}

#endif
