/* Sums splines that have been placed, for a vector of elements at a time. Their entries are loaded
 * in pairs, along whichever of the first and the last dimension is contiguous. */
#ifndef TALLY_HOST_KERNELS_LOOKUPS_SPLINES_H
#define TALLY_HOST_KERNELS_LOOKUPS_SPLINES_H

#include "host/kernels/lookups/shapes.h"
#include "host/kernels/pairs.h"

/* Two neighbouring entries for every other lane, from that of `offsets` on. */
TALLY_INLINE integers lane_pairs(const char *at, const int64_t *offsets, int size) {
#if TALLY_LANES == 8
  integers pairs = {0};
  UP_TO(n, LANES - 1) pairs[n] = load_element(at + offsets[n & -2] + (int64_t)n % 2 * size, size);
  return pairs;
#else
#if defined(X86) && TALLY_LANES == 4
  if (size == sizeof(double)) /* GCC would join generic halves by a slower permutation */
    return (integers)_mm256_loadu2_m128d((const void *)(at + offsets[2]),
                                         (const void *)(at + offsets[0]));
#endif
  return load_pairs(at + offsets[0], offsets[LANES - 2] - offsets[0], size);
#endif
}

typedef struct summation {
  geometry g;
  int order, ndims, size;
  const int64_t *offsets; /* per lane */
  reals weights[DIMS][SIDE];
} summation;

/* For each lane, the order + 1 consecutive entries that lie `bytes` beyond its spline's first. */
TALLY_INLINE void load_row(reals *row, const summation *s, int64_t bytes) {
  UP_TO(pair, s->order / 2) {
    const int k = 2 * pair < s->order ? 2 * pair : s->order - 1; /* never past the last entry */
    const char *at = s->g.data + bytes + (int64_t)k * s->size;
    const integers even = lane_pairs(at, s->offsets, s->size);
    const integers odd = lane_pairs(at, s->offsets + 1, s->size);
    if (k == 2 * pair) row[k] = (reals)firsts(even, odd);
    row[k + 1] = (reals)seconds(even, odd);
  }
}

/* The last of the entries along dimension `d`, which is negative if the array lacks it. */
TALLY_INLINE int last_along(const summation *s, int d) { return d < 0 ? 0 : s->order; }

TALLY_INLINE int64_t bytes_along(const summation *s, int d, int k) {
  return d < 0 ? 0 : k * s->g.stride[d];
}

/* Adds term `k` of a sum along dimension `d`. The first term starts it. */
TALLY_INLINE void add_term(reals *sum, const summation *s, int d, int k, reals value) {
  if (d >= 0) value *= s->weights[d][k];
  *sum = k ? *sum + value : value;
}

/* These two have the order of tally_spline_sum. Here each row is summed as it is loaded. */
TALLY_INLINE reals sum_with_last_fastest(const summation *s) {
  const int inner = s->ndims - 1, middle = inner - 1, outer = middle - 1;
  reals total = {0};
  UP_TO(i, last_along(s, outer)) {
    reals plane = {0};
    UP_TO(j, last_along(s, middle)) {
      reals row[SIDE], sum = {0};
      load_row(row, s, bytes_along(s, outer, i) + bytes_along(s, middle, j));
      UP_TO(k, s->order) add_term(&sum, s, inner, k, row[k]);
      add_term(&plane, s, middle, j, sum);
    }
    add_term(&total, s, outer, i, plane);
  }
  return total;
}

/* Here each entry of a row has sums of its own, until the end. */
TALLY_INLINE reals sum_with_first_fastest(const summation *s) {
  const int inner = s->ndims - 1, middle = s->ndims == 3 ? 1 : -1;
  reals planes[SIDE] = {{0}}, total = {0};
  UP_TO(j, last_along(s, middle)) {
    reals row[SIDE], sums[SIDE] = {{0}};
    UP_TO(k, s->order) {
      load_row(row, s, bytes_along(s, middle, j) + bytes_along(s, inner, k));
      UP_TO(i, s->order) add_term(&sums[i], s, inner, k, row[i]);
    }
    UP_TO(i, s->order) add_term(&planes[i], s, middle, j, sums[i]);
  }
  UP_TO(i, s->order) add_term(&total, s, 0, i, planes[i]);
  return total;
}

TALLY_INLINE void sum_splines(tally_word *out, const placed_splines *p, int count, summation s,
                              bool first_fastest) {
  const shape_factors *along[DIMS];
  UP_TO(d, s.ndims - 1) along[d] = p->along[d];
  for (int n = 0; n < count; n += LANES) {
    s.offsets = p->offsets + n;
    UP_TO(d, s.ndims - 1)
    UP_TO(k, s.order) s.weights[d][k] = kept_weight(along[d], n / LANES, s.order, k);
    store(out + n,
          (integers)(first_fastest ? sum_with_first_fastest(&s) : sum_with_last_fastest(&s)));
  }
}

#endif
