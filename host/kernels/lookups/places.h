/* Where the splines of ops/lookups.h lie in an array, for a vector of elements at a time. */
#ifndef TALLY_HOST_KERNELS_LOOKUPS_PLACES_H
#define TALLY_HOST_KERNELS_LOOKUPS_PLACES_H

#include "host/kernels/simd.h"
#include "ops/lookups.h"

enum { DIMS = TALLY_MAX_ARRAY_DIMS };

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `k`
#define UP_TO(k, last) TALLY_UNROLL for (int k = 0; (k) <= (last); (k)++)

/* Adding this to a real within TALLY_ARRAY_LIMIT leaves the nearest integer in its low bits. */
#define ROUNDER 0x1.8p52

TALLY_INLINE integers low_bits(reals rounded) {
  return minus((integers)rounded, (integers)splat(ROUNDER));
}

TALLY_INLINE reals round_down(reals x) {
#if defined(X86) && TALLY_LANES > 2
  return X86(floor_pd)(x);
#else
  const reals nearest = (x + ROUNDER) - ROUNDER;
  return nearest - zero_where((integers)(nearest <= x), splat(1));
#endif
}

typedef struct geometry {
  const char *data;
  int64_t stride[DIMS];
  tally_spline_range range[DIMS];
} geometry;

TALLY_INLINE geometry geometry_of(tally_array_words array, int order, int ndims) {
  geometry g = {tally_array_data(array)};
  UP_TO(d, ndims - 1) {
    g.stride[d] = tally_array_word(array, TALLY_ARRAY_STRIDE + d);
    g.range[d] = tally_spline_range_of(array, order, d);
  }
  return g;
}

/* Adds the bytes from the array's origin to the index `first` of dimension `d`. */
TALLY_INLINE reals step_along(const geometry *g, int d, reals first, reals offset) {
  return multiply_add(first - g->range[d].origin, splat((double)g->stride[d]), offset);
}

/* A spline that leaves the array is moved to its origin, so the array must have room for one. */
typedef struct places {
  integers inside, offset; /* in bytes */
  reals t[DIMS];
} places;

/* tally_place_spline in each dimension, for the elements from `i` on. */
TALLY_INLINE places place(const geometry *g, const tally_word *const *x, int64_t i, int order,
                          int ndims) {
  places p = {splat_integer(-1)};
  reals offset = splat(ROUNDER);
  UP_TO(d, ndims - 1) {
    const tally_spline_range range = g->range[d];
    const reals start = load(x[d] + i) + tally_spline_start(order, -0.0);
    const reals first = lesser(round_down(start), splat(range.last));
    p.inside &= (integers)(start >= range.origin) & (integers)(start <= range.last + 1);
    p.t[d] = start - first;
    offset = step_along(g, d, first, offset);
  }
  p.offset = low_bits(offset) & p.inside;
  return p;
}

#endif
