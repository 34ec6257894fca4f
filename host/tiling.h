/* How a call goes through memory. It depends on the machine, the plan and the number of elements,
 * and never on the threads, because it decides the order of rounding. */
#ifndef TALLY_HOST_TILING_H
#define TALLY_HOST_TILING_H

#include "host/topology.h"

/* A core needs about four streams of addresses to draw its full bandwidth: a sum from one stream
 * took 1.3 times as long as from four, and from eight no less. */
enum { TALLY_STREAMS = 4 };

typedef struct tally_tiling {
  int64_t tile;  /* elements, a multiple of TALLY_GROUP */
  int64_t visit; /* at most that: the elements of a tile of a long row that is read in place */
  int32_t ways;  /* distant parts of a unit that are walked in turn, up to TALLY_STREAMS */
  bool prefetch;
} tally_tiling;

/* `asked` is the context's tile, or 0. The tile for no elements is the longest. */
tally_tiling tally_choose_tiling(const tally_machine *machine, const tally_plan *plan,
                                 int64_t elements, int64_t asked);

#endif
