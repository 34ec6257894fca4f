/* The splines of ops/lookups.h for a vector of elements at a time. Their entries are loaded in
 * pairs, along whichever of the first and the last dimension is contiguous. */
#ifndef TALLY_HOST_KERNELS_LOOKUPS_SPLINES_H
#define TALLY_HOST_KERNELS_LOOKUPS_SPLINES_H

#include "host/kernels/pairs.h"
#include "ops/lookups.h"

enum { DIMS = TALLY_MAX_ARRAY_DIMS, SIDE = TALLY_MAX_SPLINE_ORDER + 1 };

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

/* ---- Placing them ---- */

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
    offset = multiply_add(first - range.origin, splat((double)g->stride[d]), offset);
  }
  p.offset = low_bits(offset) & p.inside;
  return p;
}

/* ---- Summing them ---- */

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

typedef struct stencil {
  const geometry *g;
  int order, ndims, size;
  const int64_t *offsets; /* per lane */
  reals weights[DIMS][SIDE];
} stencil;

/* For each lane, the order + 1 consecutive entries that lie `bytes` beyond its spline's first. */
TALLY_INLINE void load_row(reals *row, const stencil *s, int64_t bytes) {
  UP_TO(pair, s->order / 2) {
    const int k = 2 * pair < s->order ? 2 * pair : s->order - 1; /* never past the last entry */
    const char *at = s->g->data + bytes + (int64_t)k * s->size;
    const integers even = lane_pairs(at, s->offsets, s->size);
    const integers odd = lane_pairs(at, s->offsets + 1, s->size);
    if (k == 2 * pair) row[k] = (reals)firsts(even, odd);
    row[k + 1] = (reals)seconds(even, odd);
  }
}

TALLY_INLINE reals weight_of(int order, int k, reals t) {
  double x[LANES];
  memcpy(x, &t, sizeof x);
  VECTOR_LOOP for (int n = 0; n < LANES; n++) x[n] = tally_spline_weight(order, k, x[n]);
  memcpy(&t, x, sizeof x);
  return t;
}

/* The last of the entries along dimension `d`, which is negative if the array lacks it. */
TALLY_INLINE int last_along(const stencil *s, int d) { return d < 0 ? 0 : s->order; }

TALLY_INLINE int64_t bytes_along(const stencil *s, int d, int k) {
  return d < 0 ? 0 : k * s->g->stride[d];
}

/* Adds term `k` of a sum along dimension `d`. The first term starts it. */
TALLY_INLINE void add_term(reals *sum, const stencil *s, int d, int k, reals value) {
  if (d >= 0) value *= s->weights[d][k];
  *sum = k ? *sum + value : value;
}

/* These two have the order of tally_spline_sum. Here each row is summed as it is loaded. */
TALLY_INLINE reals sum_with_last_fastest(const stencil *s) {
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
TALLY_INLINE reals sum_with_first_fastest(const stencil *s) {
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

/* Placing a batch of splines before summing any lets the loads of many start early. */
enum { BATCH = 64 };

typedef struct batch {
  int64_t offsets[BATCH];
  reals t[BATCH / LANES][DIMS]; /* the first is NaN outside the array, and so then is the sum */
} batch;

TALLY_INLINE void place_batch(batch *b, const geometry *g, const tally_word *const *x,
                              int64_t first, int count, int order, int ndims) {
  for (int n = 0; n < count; n += LANES) {
    const places p = place(g, x, first + n, order, ndims);
    memcpy(b->offsets + n, &p.offset, sizeof p.offset);
    UP_TO(d, ndims - 1) b->t[n / LANES][d] = d ? p.t[d] : nan_where(~p.inside, p.t[d]);
  }
}

TALLY_INLINE void sum_batch(tally_word *out, const batch *b, int count, stencil s,
                            bool first_fastest) {
  for (int n = 0; n < count; n += LANES) {
    s.offsets = b->offsets + n;
    UP_TO(d, s.ndims - 1)
    UP_TO(k, s.order) s.weights[d][k] = weight_of(s.order, k, b->t[n / LANES][d]);
    store(out + n,
          (integers)(first_fastest ? sum_with_first_fastest(&s) : sum_with_last_fastest(&s)));
  }
}

#endif
