/* The layout of the data in gathers.c, which its peers share. The mesh is a row of boxes along x.
 * Each has six components with ghost cells, first index fastest, and AMReX's default tiles. */
#ifndef BENCH_GATHERS_H
#define BENCH_GATHERS_H

#include "contender.h"

enum { GATHER_W = 3, GATHER_FIELDS }; /* the inputs, after x, y and z */
enum { GATHER_COMPONENTS = 6, GATHER_BOX = 32, GATHER_TILE = 8, GATHER_GHOSTS = 2 };
enum {
  GATHER_PITCH = GATHER_BOX + 1 + 2 * GATHER_GHOSTS,
  GATHER_TILES = (GATHER_BOX / GATHER_TILE) * (GATHER_BOX / GATHER_TILE), /* in a box */
  GATHER_PER_BOX = 8 * GATHER_BOX * GATHER_BOX * GATHER_BOX               /* particles, at most */
};

#define GATHER_LOW (-0.3)
#define GATHER_CELLS_PER_UNIT 50.0

BENCH_INLINE int64_t gather_boxes(int64_t particles) {
  return (particles + GATHER_PER_BOX - 1) / GATHER_PER_BOX;
}

/* The first particle of a tile. Tiles are numbered through all the boxes. */
BENCH_INLINE int64_t gather_first(int64_t particles, int64_t tile) {
  return particles * tile / (gather_boxes(particles) * GATHER_TILES);
}

/* These two count entries: within one component of a box, and up to its start. */
BENCH_INLINE int64_t gather_entry(int64_t i, int64_t j, int64_t k) {
  return i + GATHER_PITCH * (j + GATHER_PITCH * k);
}

BENCH_INLINE int64_t gather_field(int64_t box, int component) {
  return (box * GATHER_COMPONENTS + component) * gather_entry(0, 0, GATHER_PITCH);
}

/* E lies on edges, and B on faces. */
BENCH_INLINE bool gather_is_centred(int component, int d) {
  return (component % 3 == d) == (component < 3);
}

#endif
