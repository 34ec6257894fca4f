/* The work of one thread in each phase of the Hausdorff kernel. */
#ifndef TALLY_OFFLOAD_KERNELS_HAUSDORFF_SEARCH_H
#define TALLY_OFFLOAD_KERNELS_HAUSDORFF_SEARCH_H

#include "offload/interface/hausdorff.h"
#include "offload/kernels/team.h"
#include "ops/integers.h"

/* Target points in team memory. A point's coordinates are adjacent, so one wide load reads two. */
typedef struct staged_points {
  _Alignas(16) double x[TALLY_STAGED_POINTS * TALLY_MAX_POINT_DIMS];
} staged_points;

TALLY_INLINE void read_points(const tally_hausdorff_args *args) {
  TALLY_UNROLL
  for (int d = 0; d < TALLY_MAX_POINT_DIMS; d++) {
    for (int64_t p = launch_thread(); d < args->ndims && p < args->npoints; p += launch_threads()) {
      const double x = tally_read_coordinate(args->data[d] + p * args->stride[d], args->type);
      args->points[d * args->npoints + p] = x;
      if (!tally_is_coordinate(x))
        __atomic_fetch_min(args->first_bad, p * args->ndims + d, __ATOMIC_RELAXED);
    }
  }
}

/* The whole team calls it, to copy some of the target's points to team memory. */
TALLY_INLINE void stage(const tally_set *target, int64_t first, int32_t count,
                        staged_points *staged, int ndims) {
#pragma omp barrier
  for (int32_t i = omp_get_thread_num(); i < count; i += omp_get_num_threads())
    for (int d = 0; d < ndims; d++)
      staged->x[i * ndims + d] = target->x[d * target->pitch + first + i];
#pragma omp barrier
}

TALLY_INLINE void compare_staged(const tally_point *held, double *nearest,
                                 const staged_points *staged, int32_t count, int ndims) {
#pragma unroll 4
  for (int32_t i = 0; i < count; i++) {
    const int32_t at = i * ndims;
    const tally_point to = {
        {staged->x[at], ndims > 1 ? staged->x[at + 1] : 0, ndims > 2 ? staged->x[at + 2] : 0}};
    TALLY_UNROLL
    for (int h = 0; h < TALLY_HELD_POINTS; h++) {
      const double squared = tally_squared_distance(held[h], to, ndims);
      /* Distances are ordered as their bits, and comparing those spares the FP64 units. */
      if (tally_bits(squared) < tally_bits(nearest[h])) nearest[h] = squared;
    }
  }
}

/* Compares each thread's subset, which may be short or empty, with every point of one target. The
 * whole team calls it. */
TALLY_INLINE tally_match search_staged(const tally_set *subset, int32_t longest,
                                       const tally_set *target, staged_points *staged, int ndims) {
  tally_match farthest = {0, 0};
  for (int32_t first = 0; first < longest; first += TALLY_HELD_POINTS) {
    const bool working = first < subset->count;
    tally_point held[TALLY_HELD_POINTS] = {0};
    double nearest[TALLY_HELD_POINTS];
    TALLY_UNROLL
    for (int h = 0; h < TALLY_HELD_POINTS; h++) {
      if (working)
        held[h] = tally_set_point(subset, tally_min(first + h, subset->count - 1), ndims);
      nearest[h] = __builtin_inf();
    }
    for (int64_t t = 0; t < target->count; t += TALLY_STAGED_POINTS) {
      const int32_t count = (int32_t)tally_min(target->count - t, TALLY_STAGED_POINTS);
      if (first == 0 || count < target->count) stage(target, t, count, staged, ndims);
      if (working) compare_staged(held, nearest, staged, count, ndims);
    }
    /* `held` is padded with copies of the last point, which lose their tie with it. */
    TALLY_UNROLL
    for (int h = 0; h < TALLY_HELD_POINTS; h++)
      if (working) farthest = tally_farther((tally_match){nearest[h], first + h}, farthest);
  }
  return farthest;
}

TALLY_INLINE tally_match search_tree(const tally_set *subset, const tally_set *target, int ndims) {
  tally_match farthest = {0, 0};
  int64_t neighbour = 0;
  for (int64_t i = 0; i < subset->count; i++)
    farthest =
        tally_tree_offer(target, tally_set_point(subset, i, ndims), i, ndims, farthest, &neighbour);
  return farthest;
}

/* A team takes one target at a time, with a subset for each thread. */
TALLY_INLINE void search_subsets(const tally_hausdorff_args *args, staged_points *staged,
                                 int ndims) {
  const int64_t groups = (args->nsubsets + omp_get_num_threads() - 1) / omp_get_num_threads();
  for (int64_t item = omp_get_team_num(); item < groups * args->ntargets;
       item += omp_get_num_teams()) {
    const int64_t number = item % groups * omp_get_num_threads() + omp_get_thread_num();
    const bool present = number < args->nsubsets;
    const tally_subset place = args->subsets[present ? number : 0];
    const tally_set target = args->targets[item / groups];
    tally_set subset = args->sources[place.set];
    subset.x += place.first;
    subset.count = present ? tally_min(subset.count - place.first, args->subset_points) : 0;
    tally_match farthest =
        target.tree ? search_tree(&subset, &target, ndims)
                    : search_staged(&subset, args->subset_points, &target, staged, ndims);
    farthest.index += place.first;
    if (present) args->partials[item / groups * args->nsubsets + number] = farthest;
  }
}

TALLY_INLINE int64_t nearest_index(tally_point from, const tally_set *target, int ndims) {
  if (target->tree) return tally_tree_nearest(target->tree, from, ndims, 0, true).index;
  tally_match best = tally_no_nearest();
  for (int64_t i = 0; i < target->count; i++) {
    const tally_point to = tally_set_point(target, i, ndims);
    const tally_match match = {tally_squared_distance(from, to, ndims), i};
    if (tally_is_nearer(match, best)) best = match;
  }
  return best.index;
}

TALLY_INLINE tally_answer join_subsets(const tally_hausdorff_args *args, int64_t s, int64_t t) {
  const tally_set *source = &args->sources[s];
  const tally_set *target = &args->targets[t];
  if (!source->count || !target->count) return tally_empty_answer(source->count);
  tally_match farthest = tally_no_farthest();
  for (int64_t p = args->first_subset[s]; p < args->first_subset[s + 1]; p++)
    farthest = tally_farther(args->partials[t * args->nsubsets + p], farthest);
  tally_answer answer = {__builtin_sqrt(farthest.squared), farthest.index, -1};
  if (args->matrix.witnesses)
    answer.target =
        nearest_index(tally_set_point(source, farthest.index, args->ndims), target, args->ndims);
  return answer;
}

TALLY_INLINE void finish_pairs(const tally_hausdorff_args *args) {
  for (int64_t pair = launch_thread(); pair < args->nsources * args->ntargets;
       pair += launch_threads()) {
    const int64_t s = pair / args->ntargets;
    const int64_t t = pair % args->ntargets;
    tally_distances_store(&args->matrix, s, args->first_target + t, join_subsets(args, s, t));
  }
}

#endif
