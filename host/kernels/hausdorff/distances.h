/* The Hausdorff kernels.
 *
 * Each source point has an upper bound on its distance from the target. A round searches the target
 * for the point with the largest bound, and tightens every bound with the neighbour that it finds.
 * A point is open while its bound exceeds the farthest distance known. Tracks close in two or three
 * rounds. Overlapping clouds do not, so when rounds stop paying, all points are compared with a
 * sample of the target, and those still open are swept over the rest. */
#ifndef TALLY_HOST_KERNELS_HAUSDORFF_DISTANCES_H
#define TALLY_HOST_KERNELS_HAUSDORFF_DISTANCES_H

#include "host/kernels/hausdorff/kernels.h"
#include "host/kernels/simd.h"

enum {
  /* Rounds go on, after the first few, while each closes one open point in this many. */
  FIRST_ROUNDS = 2,
  CLOSING_ONE_IN = 4,
  /* This part of a target closes about three quarters of the points of an overlapping cloud. */
  SAMPLE_ONE_IN = 4,
  /* A sweep holds this many vectors of source points, and asks at intervals if all have closed. */
  SWEEP_VECTORS = 2,
  SWEEP_POINTS = SWEEP_VECTORS * LANES,
  SWEEP_INTERVAL = LANES < 4 ? LANES : 4
};

typedef struct points {
  reals x[TALLY_MAX_POINT_DIMS];
} points;

TALLY_INLINE reals load_reals(const double *at) { return load((const tally_word *)at); }

TALLY_INLINE points load_points(const double *x, int64_t pitch, int ndims) {
  return (points){{load_reals(x), ndims > 1 ? load_reals(x + pitch) : splat(0),
                   ndims > 2 ? load_reals(x + 2 * pitch) : splat(0)}};
}

TALLY_INLINE points splat_point(const tally_set *set, int64_t index, int ndims) {
  const tally_point point = tally_set_point(set, index, ndims);
  return (points){{splat(point.x[0]), splat(point.x[1]), splat(point.x[2])}};
}

TALLY_INLINE reals pick(const double *x, const int32_t *indices) {
  reals picked = {0};
  TALLY_UNROLL
  for (int l = 0; l < LANES; l++) picked[l] = x[indices[l]];
  return picked;
}

TALLY_INLINE points pick_points(tally_set set, const int32_t *indices, int ndims) {
  return (points){{pick(set.x, indices), ndims > 1 ? pick(set.x + set.pitch, indices) : splat(0),
                   ndims > 2 ? pick(set.x + 2 * set.pitch, indices) : splat(0)}};
}

/* With the roundings of tally_squared_distance. */
TALLY_INLINE reals squared_distances(points a, points b, int ndims) {
  reals sum = (a.x[0] - b.x[0]) * (a.x[0] - b.x[0]);
  TALLY_UNROLL
  for (int d = 1; d < ndims; d++) sum = add_aside(sum, (a.x[d] - b.x[d]) * (a.x[d] - b.x[d]));
  return sum;
}

TALLY_INLINE reals square_root(reals x) {
#ifdef X86
  return X86(sqrt_pd)(x);
#else
  for (int l = 0; l < LANES; l++) x[l] = __builtin_sqrt(x[l]);
  return x;
#endif
}

/* The extreme of all lanes, in every lane. */
TALLY_INLINE reals across_lanes(reals x, bool maximum) {
  TALLY_UNROLL
  for (int step = 1; step < LANES; step *= 2) {
    reals other = x;
    TALLY_UNROLL
    for (int l = 0; l < LANES; l++) other[l] = x[l ^ step];
    x = maximum ? greater(x, other) : lesser(x, other);
  }
  return x;
}

/* Each lane's extreme so far, and where the vector that first held it starts. Indices are kept as
 * doubles, which have a maximum in every instruction set. */
typedef struct contest {
  reals squared, start, next;
} contest;

TALLY_INLINE void enter(contest *c, reals squared, bool maximum) {
  const integers loses = (integers)(maximum ? squared <= c->squared : squared >= c->squared);
  c->squared = maximum ? greater(squared, c->squared) : lesser(squared, c->squared);
  c->start = greater(zero_where(loses, c->next), c->start);
  c->next += LANES;
}

TALLY_INLINE tally_match winner(contest c, bool maximum) {
  const reals best = across_lanes(c.squared, maximum);
  reals lane = {0};
  for (int l = 0; l < LANES; l++) lane[l] = l;
  const reals index = (reals)choose((integers)(c.squared == best), (integers)(c.start + lane),
                                    (integers)splat(INFINITY));
  return (tally_match){best[0], (int64_t)across_lanes(index, false)[0]};
}

TALLY_INLINE tally_match find_nearest(const tally_set *source, int64_t index,
                                      const tally_set *target, bool break_ties, int ndims) {
  if (target->tree)
    return tally_host_tree_nearest(target->tree, tally_set_point(source, index, ndims), ndims,
                                   break_ties);
  const points from = splat_point(source, index, ndims);
  contest c = {splat(INFINITY)};
  for (int64_t i = 0; i < target->count; i += LANES)
    enter(&c, squared_distances(from, load_points(target->x + i, target->pitch, ndims), ndims),
          false);
  return winner(c, false);
}

/* Returns the point with the largest bound, and counts the bounds above `farthest`. */
TALLY_INLINE tally_match tighten(tally_set chunk, points neighbour, double farthest, bool first,
                                 double *bounds, int64_t *open, int ndims) {
  contest c = {splat(0)};
  integers above = {0};
  for (int64_t i = 0; i < chunk.count; i += LANES) {
    reals bound = squared_distances(load_points(chunk.x + i, chunk.pitch, ndims), neighbour, ndims);
    if (!first) bound = lesser(bound, load_reals(bounds + i));
    memcpy(bounds + i, &bound, sizeof bound);
    enter(&c, bound, true);
    if (open) above -= (integers)(bound > splat(farthest));
  }
  for (int l = 0; open && l < LANES; l++) *open += above[l];
  return winner(c, true);
}

/* Tightens every bound with the target's first `count` points, and returns the largest. */
TALLY_INLINE tally_match sample(tally_set chunk, const tally_set *target, int64_t count,
                                double *bounds, int ndims) {
  contest c = {splat(0)};
  for (int64_t i = 0; i < chunk.count; i += LANES) {
    const points from = load_points(chunk.x + i, chunk.pitch, ndims);
    reals even = load_reals(bounds + i);
    reals odd = even;
    for (int64_t t = 0; t < count; t += 2) {
      even = lesser(squared_distances(from, splat_point(target, t, ndims), ndims), even);
      odd = lesser(squared_distances(from, splat_point(target, t + 1, ndims), ndims), odd);
    }
    const reals bound = lesser(even, odd);
    memcpy(bounds + i, &bound, sizeof bound);
    enter(&c, bound, true);
  }
  return winner(c, true);
}

/* Compares SWEEP_POINTS points with the target from `first` on, until none of them can be the
 * farthest. */
TALLY_INLINE tally_match sweep(tally_set chunk, const int32_t *open, const double *bounds,
                               const tally_set *target, int64_t first, tally_match farthest,
                               int ndims) {
  points from[SWEEP_VECTORS];
  reals bound[SWEEP_VECTORS];
  TALLY_UNROLL
  for (int64_t v = 0; v < SWEEP_VECTORS; v++) {
    from[v] = pick_points(chunk, open + v * LANES, ndims);
    bound[v] = pick(bounds, open + v * LANES);
  }
  for (int64_t i = first; i < target->count; i += SWEEP_INTERVAL) {
    TALLY_UNROLL
    for (int k = 0; k < SWEEP_INTERVAL; k++) {
      const points to = splat_point(target, i + k, ndims);
      TALLY_UNROLL
      for (int v = 0; v < SWEEP_VECTORS; v++)
        bound[v] = lesser(squared_distances(from[v], to, ndims), bound[v]);
    }
    reals largest = bound[0];
    for (int v = 1; v < SWEEP_VECTORS; v++) largest = greater(bound[v], largest);
    if (!any((integers)(largest >= splat(farthest.squared)))) return farthest;
  }
  double nearest[SWEEP_POINTS];
  memcpy(nearest, bound, sizeof nearest);
  for (int p = 0; p < SWEEP_POINTS; p++)
    farthest = tally_farther((tally_match){nearest[p], open[p]}, farthest);
  return farthest;
}

TALLY_INLINE tally_match close_the_rest(tally_set chunk, const tally_set *target, int64_t sampled,
                                        tally_match farthest, tally_chunk_scratch *scratch,
                                        int ndims) {
  int32_t *open = scratch->open;
  int32_t count = 0;
  for (int32_t i = 0; i < chunk.count; i++) {
    open[count] = i;
    count += scratch->bounds[i] >= farthest.squared;
  }
  if (target->tree) return tally_host_tree_offer(&chunk, open, count, target, ndims, farthest);
  for (int p = 0; p < SWEEP_POINTS; p++) open[count + p] = open[0];
  for (int32_t p = 0; p < count; p += SWEEP_POINTS)
    farthest = sweep(chunk, open + p, scratch->bounds, target, sampled, farthest, ndims);
  return farthest;
}

/* Indices count from the chunk's first point. */
TALLY_INLINE tally_match search_chunk(tally_set chunk, const tally_set *target,
                                      tally_match farthest, tally_chunk_scratch *scratch,
                                      int ndims) {
  double *bounds = scratch->bounds;
  const points middle = splat_point(target, target->count / 2, ndims);
  tally_match largest = tighten(chunk, middle, 0, true, bounds, NULL, ndims);
  int64_t was_open = chunk.count;
  int64_t sampled = 0;
  for (int round = 1; tally_is_farther(largest, farthest); round++) {
    const tally_match nearest = find_nearest(&chunk, largest.index, target, false, ndims);
    farthest = tally_farther((tally_match){nearest.squared, largest.index}, farthest);
    if (sampled) return close_the_rest(chunk, target, sampled, farthest, scratch, ndims);
    int64_t open = 0;
    largest = tighten(chunk, splat_point(target, nearest.index, ndims), farthest.squared, false,
                      bounds, &open, ndims);
    if (round >= FIRST_ROUNDS && (was_open - open) * CLOSING_ONE_IN <= was_open) {
      if (!target->tree && 2 * open > chunk.count)
        sampled = target->count / SAMPLE_ONE_IN / SWEEP_INTERVAL * SWEEP_INTERVAL;
      if (!sampled) return close_the_rest(chunk, target, 0, farthest, scratch, ndims);
      largest = sample(chunk, target, sampled, bounds, ndims);
    }
    was_open = open;
  }
  return farthest;
}

TALLY_INLINE tally_match find_farthest(const tally_set *source, int64_t first,
                                       const tally_set *target, tally_match farthest,
                                       tally_chunk_scratch *scratch, int ndims) {
  const int64_t left = source->count - first;
  const tally_set chunk = {source->x + first, source->pitch,
                           left < TALLY_CHUNK_POINTS ? left : TALLY_CHUNK_POINTS};
  farthest.index -= first;
  farthest = search_chunk(chunk, target, farthest, scratch, ndims);
  farthest.index += first;
  return farthest;
}

/* A bundle is compared in this many chains, each a source point and a vector of targets. */
enum { BUNDLE_CHAINS = 4 };

/* The source points from `first` on, against `vectors` of targets from lane `lane` on. */
TALLY_INLINE void compare_points(const tally_set *source, int64_t first,
                                 const tally_set_bundle *bundle, int64_t lane, int vectors,
                                 reals *farthest, int ndims) {
  points from[BUNDLE_CHAINS];
  reals nearest[BUNDLE_CHAINS];
  TALLY_UNROLL
  for (int c = 0; c < BUNDLE_CHAINS; c++) {
    from[c] = splat_point(source, first + c / vectors, ndims);
    nearest[c] = splat(INFINITY);
  }
  for (int64_t t = 0; t < bundle->length; t++) {
    TALLY_UNROLL
    for (int64_t c = 0; c < BUNDLE_CHAINS; c++) {
      const points to =
          load_points(&bundle->x[t][0][lane + c % vectors * LANES], TALLY_BUNDLE_SETS, ndims);
      nearest[c] = lesser(squared_distances(from[c], to, ndims), nearest[c]);
    }
  }
  TALLY_UNROLL
  for (int c = 0; c < BUNDLE_CHAINS; c++)
    farthest[c % vectors] = greater(nearest[c], farthest[c % vectors]);
}

/* Returns the lane after them. */
TALLY_INLINE int64_t compare_lanes(const tally_set *source, const tally_set_bundle *bundle,
                                   int64_t lane, int vectors, double *distances, int ndims) {
  reals farthest[BUNDLE_CHAINS] = {0};
  for (int64_t s = 0; s < source->count; s += BUNDLE_CHAINS / vectors)
    compare_points(source, s, bundle, lane, vectors, farthest, ndims);
  TALLY_UNROLL
  for (int v = 0; v < vectors; v++, lane += LANES) {
    const reals root = square_root(farthest[v]);
    memcpy(distances + lane, &root, sizeof root);
  }
  return lane;
}

/* With AVX2, one source point against four vectors took a fifth less time than two against two. */
TALLY_INLINE void compare_bundle(const tally_set *source, const tally_set_bundle *bundle,
                                 double *distances, int ndims) {
  int64_t lane = 0;
  while (BUNDLE_CHAINS * LANES <= TALLY_BUNDLE_SETS &&
         bundle->count - lane > BUNDLE_CHAINS * LANES / 2)
    lane = compare_lanes(source, bundle, lane, BUNDLE_CHAINS, distances, ndims);
  while (lane < bundle->count)
    lane = compare_lanes(source, bundle, lane, BUNDLE_CHAINS / 2, distances, ndims);
}

#define HAUSDORFF_KERNELS(ndims)                                                                   \
  static tally_match farthest_##ndims(const tally_set *source, int64_t first,                      \
                                      const tally_set *target, tally_match farthest,               \
                                      tally_chunk_scratch *scratch) {                              \
    return find_farthest(source, first, target, farthest, scratch, ndims);                         \
  }                                                                                                \
  static int64_t nearest_##ndims(const tally_set *source, int64_t index,                           \
                                 const tally_set *target) {                                        \
    return find_nearest(source, index, target, true, ndims).index;                                 \
  }                                                                                                \
  static void bundle_##ndims(const tally_set *source, const tally_set_bundle *bundle,              \
                             double *distances) {                                                  \
    compare_bundle(source, bundle, distances, ndims);                                              \
  }
HAUSDORFF_KERNELS(1)
HAUSDORFF_KERNELS(2)
HAUSDORFF_KERNELS(3)

static const tally_hausdorff_kernels hausdorff_kernels[TALLY_MAX_POINT_DIMS] = {
    {farthest_1, nearest_1, bundle_1},
    {farthest_2, nearest_2, bundle_2},
    {farthest_3, nearest_3, bundle_3}};

#endif
