/* What the Hausdorff kernels are given. Sources are cut into pieces. One thread measures one piece
 * against one target, so threads combine nothing, and a second kernel joins each set's pieces. */
#ifndef TALLY_OFFLOAD_INTERFACE_HAUSDORFF_H
#define TALLY_OFFLOAD_INTERFACE_HAUSDORFF_H

#include "ops/tree.h"

enum {
  /* The default of `team_threads`. Small teams waste fewer threads on the last pieces of a call. */
  TALLY_HAUSDORFF_TEAM_THREADS = 128,
  /* Source points in a thread's registers, which share each read of team memory. */
  TALLY_HELD_POINTS = 4,
  /* Target points in team memory: 12 KiB. */
  TALLY_STAGED_POINTS = 512
};

typedef struct tally_subset {
  int64_t set, first; /* its first point, counted within the set */
} tally_subset;

typedef enum tally_hausdorff_phase {
  TALLY_HAUSDORFF_READ,   /* widens and checks a side's points */
  TALLY_HAUSDORFF_SEARCH, /* every piece against a batch of targets */
  TALLY_HAUSDORFF_FINISH  /* every source against the same batch */
} tally_hausdorff_phase;

typedef struct tally_hausdorff_outcome {
  int32_t on_device, teams, threads; /* as the kernel saw them */
} tally_hausdorff_outcome;

/* It lies in device memory, as does all that it points at, except the pinned outcome, and a pinned
 * matrix for host data. */
typedef struct tally_hausdorff_args {
  int32_t ndims;
  tally_hausdorff_outcome *outcome;

  /* To read. */
  tally_type type;
  const char *data[TALLY_MAX_POINT_DIMS];
  int64_t stride[TALLY_MAX_POINT_DIMS];
  int64_t npoints;
  double *points;     /* [axis][point] */
  uint64_t first_bad; /* lowered to point * ndims + axis of each bad coordinate */

  /* To search and finish. */
  const tally_set *sources, *targets; /* targets start at the batch's first */
  int64_t nsources, ntargets;
  const tally_subset *pieces;
  const int64_t *first_piece; /* of each source, and then `npieces` */
  int64_t npieces;
  int32_t piece_points;  /* the most in one */
  tally_match *partials; /* [target][piece] */
  tally_matrix matrix;
  int64_t first_target; /* the number in the matrix of the batch's first */
} tally_hausdorff_args;

#endif
