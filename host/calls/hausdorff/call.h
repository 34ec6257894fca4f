/* A call of tally_hausdorff on the CPU: copy the points (layout.c), build trees over large targets
 * and divide the pairs among threads (run.c), and measure each pair (pairs.c). */
#ifndef TALLY_HOST_CALLS_HAUSDORFF_CALL_H
#define TALLY_HOST_CALLS_HAUSDORFF_CALL_H

#include "host/kernels/hausdorff/kernels.h"
#include "host/team/team.h"
#include "jobs/hausdorff/job.h"

enum {
  /* A larger source is shared among threads, a chunk at a time, against this many targets. */
  TALLY_SHARED_SOURCE_POINTS = 4 * TALLY_CHUNK_POINTS,
  TALLY_SHARED_TARGETS = 256
};

/* One thread's memory. */
typedef struct tally_pair_scratch {
  tally_chunk_scratch chunk;
  tally_set_bundle bundle;
  tally_match farthest[TALLY_SHARED_TARGETS]; /* among its chunks of a shared source */
} tally_pair_scratch;

/* A collection in the workspace. It is cut into sections of consecutive sets, and a tile is the
 * pairs between one section of each collection. */
typedef struct tally_packed_collection {
  tally_set *sets;
  int64_t nsets;
  int64_t *sections; /* the first set of each, and then `nsets` */
  int64_t nsections;
} tally_packed_collection;

typedef struct tally_pair_layout {
  tally_packed_collection collections[2];
  const tally_set **large; /* the sets of either side that have trees */
  int64_t nlarge;
  tally_team
      team; /* each thread's memory is a tally_pair_scratch, and the collections are shared */
} tally_pair_layout;

/* Checks the points and copies them to the workspace. The trees are not yet built. */
tally_status tally_lay_out_pairs(tally_host *host, const tally_hausdorff_job *job,
                                 tally_pair_layout *layout, tally_error *error);

/* The pairs of one direction. */
typedef struct tally_direction {
  const tally_hausdorff_kernels *kernels;
  int32_t ndims;
  const tally_packed_collection *sources, *targets;
  tally_distance_matrix matrix;
} tally_direction;

/* Stores the answers of a tile, except for shared sources. */
void tally_measure_tile(const tally_direction *direction, int64_t source_section,
                        int64_t target_section, tally_pair_scratch *scratch);

/* Stores the answer of a pair whose source points have all been offered to `farthest`. */
void tally_finish_pair(const tally_direction *direction, int64_t source, int64_t target,
                       tally_match farthest);

#endif
