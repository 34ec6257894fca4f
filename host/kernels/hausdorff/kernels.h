/* The Hausdorff kernels, which distances.h defines, and what they are given. Each set is padded to
 * whole vectors with copies of its last point. */
#ifndef TALLY_HOST_KERNELS_HAUSDORFF_KERNELS_H
#define TALLY_HOST_KERNELS_HAUSDORFF_KERNELS_H

#include "ops/tree.h"

enum {
  /* A source is taken in chunks whose points and bounds stay in L1. */
  TALLY_CHUNK_POINTS = 1024,
  /* Pruning a pair costs about as much as comparing every point of two sets of this size. */
  TALLY_BUNDLE_POINTS = 32,
  TALLY_BUNDLE_SETS = 16
};

/* Small targets, one in each lane, so that nothing is ever combined across lanes. The shorter ones
 * repeat their last point. */
typedef struct tally_set_bundle {
  _Alignas(64) double x[TALLY_BUNDLE_POINTS][TALLY_MAX_POINT_DIMS][TALLY_BUNDLE_SETS];
  int64_t count, length; /* sets, and points of the longest */
} tally_set_bundle;

typedef struct tally_chunk_scratch {
  _Alignas(64) double bounds[TALLY_CHUNK_POINTS];
  int32_t open[2 * TALLY_CHUNK_POINTS];
} tally_chunk_scratch;

/* For one number of dimensions. No target is empty. */
typedef struct tally_hausdorff_kernels {
  /* Offers the chunk of `source` that starts at point `first` to `farthest`. */
  tally_match (*farthest)(const tally_set *source, int64_t first, const tally_set *target,
                          tally_match farthest, tally_chunk_scratch *scratch);
  /* The lowest index among the nearest points. */
  int64_t (*nearest)(const tally_set *source, int64_t index, const tally_set *target);
  /* The distances to all the targets of a bundle. It may write TALLY_BUNDLE_SETS of them. */
  void (*bundle)(const tally_set *source, const tally_set_bundle *bundle, double *distances);
} tally_hausdorff_kernels;

/* For a target with a tree: tally_tree_nearest, and tally_tree_offer for `count` points. */
tally_match tally_host_tree_nearest(const tally_tree *tree, tally_point from, int ndims,
                                    bool break_ties);
tally_match tally_host_tree_offer(const tally_set *chunk, const int32_t *open, int32_t count,
                                  const tally_set *target, int ndims, tally_match farthest);

#endif
