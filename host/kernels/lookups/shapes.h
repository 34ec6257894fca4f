/* The shape factors of the elements that are gathered together: where their splines start, and the
 * weights. Those along one coordinate do not depend on the array, so the components of a field
 * share them. */
#ifndef TALLY_HOST_KERNELS_LOOKUPS_SHAPES_H
#define TALLY_HOST_KERNELS_LOOKUPS_SHAPES_H

#include "host/kernels/lookups/places.h"

/* The elements that are gathered together. Placing all their splines before summing any lets the
 * loads of many start early. */
enum { GATHERED = 128, SIDE = TALLY_MAX_SPLINE_ORDER + 1 };

typedef struct shape_factors {
  reals weights[SIDE][GATHERED / LANES];
  reals first[GATHERED / LANES];
  double least, greatest; /* of `first`; `least` is NaN if a coordinate is not finite */
} shape_factors;

/* Where the splines of those elements lie in one array, and their shape factors. */
typedef struct placed_splines {
  const shape_factors *along[DIMS];
  int64_t offsets[GATHERED]; /* of their first entries, in bytes */
} placed_splines;

TALLY_INLINE reals weight_of(int order, int k, reals t) {
  double x[LANES];
  memcpy(x, &t, sizeof x);
  VECTOR_LOOP for (int n = 0; n < LANES; n++) x[n] = tally_spline_weight(order, k, x[n]);
  memcpy(&t, x, sizeof x);
  return t;
}

/* Order 1 keeps only its second weight, which is `t`. The first costs less to compute than to load,
 * since the field leaves little room in L1. */
TALLY_INLINE void keep_weights(shape_factors *s, int vector, int order, reals t) {
  UP_TO(k, order) if (k || order > 1) s->weights[k][vector] = weight_of(order, k, t);
}

TALLY_INLINE reals kept_weight(const shape_factors *s, int vector, int order, int k) {
  return order > 1 ? s->weights[k][vector] : weight_of(1, k, s->weights[1][vector]);
}

TALLY_INLINE void find_shape(shape_factors *s, const tally_word *x, int count, int order) {
  reals least = splat(INFINITY), greatest = splat(-INFINITY);
  integers not_finite = {0};
  for (int n = 0; n < count; n += LANES) {
    const reals start = load(x + n) + tally_spline_start(order, -0.0);
    const reals first = round_down(start), t = start - first;
    s->first[n / LANES] = first;
    keep_weights(s, n / LANES, order, t);
    least = lesser(first, least);
    greatest = greater(first, greatest);
    not_finite |= is_nan(t);
  }
  double lowest = least[0], highest = greatest[0];
  UP_TO(l, LANES - 1) {
    lowest = least[l] < lowest ? least[l] : lowest;
    highest = greatest[l] > highest ? greatest[l] : highest;
  }
  s->least = any(not_finite) ? NAN : lowest;
  s->greatest = highest;
}

/* Whether the shared shape factors serve this array: no spline starts beyond its range. */
TALLY_INLINE bool shapes_fit(const placed_splines *p, const geometry *g, int ndims) {
  bool fit = true;
  UP_TO(d, ndims - 1)
  fit &= (p->along[d]->least >= g->range[d].origin) & (p->along[d]->greatest <= g->range[d].last);
  return fit;
}

/* Finds the offsets from the shared shape factors, if shapes_fit. */
TALLY_INLINE void place_shapes(placed_splines *restrict p, geometry g, int count, int ndims) {
  const reals *first[DIMS];
  UP_TO(d, ndims - 1) first[d] = p->along[d]->first;
  for (int n = 0; n < count; n += LANES) {
    reals offset = splat(ROUNDER);
    UP_TO(d, ndims - 1) offset = step_along(&g, d, first[d][n / LANES], offset);
    const integers bytes = low_bits(offset);
    memcpy(p->offsets + n, &bytes, sizeof bytes);
  }
}

/* Places any splines, and gives them shapes of their `own`. One outside the array has NaN among its
 * weights, and so then is its sum. */
TALLY_INLINE void place_anew(placed_splines *p, shape_factors *own, geometry g,
                             const tally_word *const *x, int count, int order, int ndims) {
  UP_TO(d, ndims - 1) p->along[d] = &own[d];
  for (int n = 0; n < count; n += LANES) {
    const places found = place(&g, x, n, order, ndims);
    memcpy(p->offsets + n, &found.offset, sizeof found.offset);
    UP_TO(d, ndims - 1) {
      const reals t = d ? found.t[d] : nan_where(~found.inside, found.t[d]);
      keep_weights(&own[d], n / LANES, order, t);
    }
  }
}

#endif
