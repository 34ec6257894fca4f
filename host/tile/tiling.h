/* Chooses the length of a call's tiles, and how it streams through memory. The choice depends on
 * the caches, the plan and the number of elements. It never depends on the threads, because it
 * decides the order of rounding. */
#ifndef TALLY_HOST_TILE_TILING_H
#define TALLY_HOST_TILE_TILING_H

#include "host/machine/topology.h"

/* A core needs about four streams of addresses to draw its full bandwidth: a sum from one stream
 * took 1.3 times as long as from four, and from eight no less. */
enum { TALLY_STREAMS = 4 };

typedef struct tally_tiling {
  int64_t tile;     /* the most elements in one, a multiple of TALLY_GROUP */
  int64_t row_tile; /* the same or fewer, for the tiles of a long row that is read in place */
  int32_t walkers;  /* distant parts of a range that are read in turn, up to TALLY_STREAMS */
  bool prefetch;
  int64_t chained_tile; /* the same as `tile` or more, for several rows that chains read in place */
} tally_tiling;

/* `asked` is the context's tile, or 0. With 0 elements, the tile is the longest for the plan. */
tally_tiling tally_choose_tiling(const tally_cpu_info *cpu, const tally_plan *plan,
                                 int64_t elements, int64_t asked);

#endif
