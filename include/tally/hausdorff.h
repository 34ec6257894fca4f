/* Hausdorff distances (docs/hausdorff.md). */
#ifndef TALLY_HAUSDORFF_H
#define TALLY_HAUSDORFF_H

#include "tally/core.h"

TALLY_BEGIN_DECLARATIONS

enum { TALLY_MAX_POINT_DIMS = 3, TALLY_MAX_TEAM_THREADS = 256 };

/* A collection of point sets, such as tracks. Set i is the points from offsets[i] up to, but not
 * including, offsets[i + 1], and may be empty. */
typedef struct tally_point_sets {
  int32_t ndims;       /* 1, 2 or 3; 0 means 1 */
  tally_type type;     /* TALLY_F64 or TALLY_F32; distances are computed in double */
  tally_memory memory; /* of the coordinates, and of the call's outputs */
  int64_t npoints;
  /* One view per dimension, with one stride. Values must be finite. */
  tally_view coordinates[TALLY_MAX_POINT_DIMS];
  int64_t nsets;
  const int64_t *offsets; /* nsets + 1 of them, from 0 to `npoints`; always in host memory */
  int64_t reserved[4];
} tally_point_sets;

/* A callback that is told what fraction of a call is done: 0 first, 1 last, and never less than
 * before. It runs on the calling thread, and must not use the context. Returning nonzero cancels
 * what remains. */
typedef int (*tally_progress)(void *user, double done);

typedef struct tally_hausdorff_options {
  int32_t symmetric;    /* nonzero gives the larger of h(i -> j) and h(j -> i) */
  int32_t team_threads; /* on a device: at most TALLY_MAX_TEAM_THREADS; default: 128 */
  /* Receives two numbers per distance: the points of set i and of set j that attain it, counted
   * within their sets, or -1 and -1 if either set is empty. Ties go to the lowest indices. */
  int64_t *witnesses;
  tally_progress progress;
  void *user; /* passed to `progress` */
  int64_t reserved[8];
} tally_hausdorff_options;

/* Sets distances[i * to->nsets + j] to h(i -> j): the largest Euclidean distance from a point of
 * set i of `from` to its nearest point in set j of `to`. An empty source gives 0, and otherwise an
 * empty target gives infinity. Every target gives the bits that brute force would.
 *
 * `to` may be NULL, which means `from`, and so may `options`. The two collections must have the
 * same `ndims` and `memory`. The workspace is linear in the points and sets.
 *
 * A call that is cancelled (TALLY_ERROR_CALLBACK), or whose device fails (TALLY_ERROR_TARGET), may
 * have written part of the outputs. Other failures leave them as they were. */
tally_status tally_hausdorff(tally_context *context, const tally_point_sets *from,
                             const tally_point_sets *to, const tally_hausdorff_options *options,
                             double *distances, tally_error *error);

TALLY_END_DECLARATIONS

#endif
