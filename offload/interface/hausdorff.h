/* The arguments of the Hausdorff kernel. Each source set is cut into subsets of consecutive points.
 * One thread measures one subset against one target set, so threads need not combine anything. A
 * second launch then finds the farthest point of each source among its subsets. */
#ifndef TALLY_OFFLOAD_INTERFACE_HAUSDORFF_H
#define TALLY_OFFLOAD_INTERFACE_HAUSDORFF_H

#include "ops/tree.h"

enum {
  /* The default of `team_threads`. Small teams waste fewer threads on the last subsets of a call.
   */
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
  TALLY_HAUSDORFF_READ,   /* widens and checks a collection's points */
  TALLY_HAUSDORFF_SEARCH, /* every subset against a chunk of targets */
  TALLY_HAUSDORFF_FINISH  /* every source against the same chunk */
} tally_hausdorff_phase;

/* Every pointer is to device memory, except that the matrix is pinned for host data. */
typedef struct tally_hausdorff_args {
  int32_t ndims;
  tally_hausdorff_phase phase;

  union {
    struct { /* to read */
      tally_type type;
      const char *data[TALLY_MAX_POINT_DIMS];
      int64_t stride[TALLY_MAX_POINT_DIMS];
      int64_t npoints;
      double *points;      /* [axis][point] */
      uint64_t *first_bad; /* lowered to point * ndims + axis of each bad coordinate */
    };
    struct {                              /* to search and finish */
      const tally_set *sources, *targets; /* targets start at the chunk's first */
      int64_t nsources, ntargets;
      const tally_subset *subsets;
      const int64_t *first_subset; /* of each source, and then `nsubsets` */
      int64_t nsubsets;
      int32_t subset_points; /* the most in one */
      tally_match *partials; /* [target][subset] */
      tally_distance_matrix matrix;
      int64_t first_target; /* the number in the matrix of the chunk's first */
    };
  };
} tally_hausdorff_args;

#endif
