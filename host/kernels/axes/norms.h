/* The range of a column, with its sum, the sum of its magnitudes and that of its squares, in one
 * loop. As four sinks they took twice as long.
 *
 * It uses plain SIMD minima and maxima. Where these may have passed over a NaN, or met a zero whose
 * sign they do not tell, it takes the range again. */
#ifndef TALLY_HOST_KERNELS_AXES_NORMS_H
#define TALLY_HOST_KERNELS_AXES_NORMS_H

#include "host/kernels/axes/ranges.h"
#include "host/kernels/axes/totals.h"

/* As many vectors as 16 registers have room for. */
enum { NORM_VECTORS = 2 };

#define EACH_NORM_VECTOR(v) TALLY_UNROLL for (int64_t v = 0; (v) < NORM_VECTORS; (v)++)

typedef struct norms {
  reals min, max, sums[TALLY_NORM_SUMS];
} norms;

TALLY_INLINE norms no_norms(void) { return (norms){splat(INFINITY), splat(-INFINITY)}; }

TALLY_INLINE void add_to_norms(norms *n, reals x, integers seen) {
  n->min = lesser(x, n->min);
  n->max = greater(x, n->max);
  x = zero_where(seen, x);
  n->sums[TALLY_NORM_SUM] += x;
  n->sums[TALLY_NORM_MAGNITUDES] += magnitude(x);
  n->sums[TALLY_NORM_SQUARES] += x * x;
}

TALLY_INLINE integers is_doubtful(const norms *n) {
  return is_nan(n->sums[TALLY_NORM_MAGNITUDES]) | (integers)(n->min == 0) | (integers)(n->max == 0);
}

TALLY_INLINE void commit_norms(const tally_band_sink *sink, const tally_band_tile *t, int64_t l,
                               const norms *n, const operands *in) {
  integers min = (integers)n->min, max = (integers)-n->max;
  if (__builtin_expect(any(is_doubtful(n)), 0)) {
    min = max = splat_integer(tally_order_empty(true));
    EACH_ROW(i, l, *t) {
      min = least(candidates(in, i, true, false), min, true);
      max = least(candidates(in, i, true, true), max, true);
    }
  }
  tally_word *mins = word_of(sink, t, TALLY_RANGE_MIN) + l;
  tally_word *maxes = word_of(sink, t, TALLY_RANGE_MAX) + l;
  store(mins, t->fresh ? min : least(min, load_integers(mins), true));
  store(maxes, t->fresh ? max : least(max, load_integers(maxes), true));
  TALLY_UNROLL
  for (int k = 0; k < TALLY_NORM_SUMS; k++) {
    if (!sink->sums[k]) continue;
    tally_word *total = sink->sums[k] + t->lane + l;
    store(total, (integers)(t->fresh ? n->sums[k] : load(total) + n->sums[k]));
  }
}

TALLY_INLINE void norms_across(const tally_band_sink *shared, const tally_band_tile *tile,
                               tally_band_input input) {
  const tally_band_sink sink = *shared;
  const tally_band_tile t = *tile;
  const operands in = operands_of(&sink, tile, t.lanes, input);
  for (int64_t l = 0; l < t.lanes; l += (int64_t)NORM_VECTORS * LANES) {
    norms n[NORM_VECTORS];
    const int64_t lead = distance_at(&in, l);
    EACH_NORM_VECTOR(v) n[v] = no_norms();
    EACH_ROW(row, l, t) {
      prefetch_piece(in.a + row * in.size, lead, NORM_VECTORS * LANES * in.size, l == 0);
      EACH_NORM_VECTOR(v)
      add_to_norms(&n[v], (reals)values_at(&in, row + v * LANES), (integers){0});
    }
    EACH_NORM_VECTOR(v) commit_norms(&sink, &t, l + v * LANES, &n[v], &in);
  }
}

TALLY_INLINE void take_norms(void *accumulators, int64_t w, const operands *in, int64_t i,
                             integers seen) {
  add_to_norms((norms *)accumulators + w, (reals)values_at(in, i), seen);
}

/* Its sets have only two lanes, for lack of registers. */
TALLY_INLINE void norms_along(const tally_band_sink *sink, const tally_band_tile *tile,
                              tally_band_input input) {
  const tally_band_tile t = *tile;
  const operands in = operands_of(sink, tile, t.rows, input);
  for (int64_t l = 0; l < set_gap(&t, NORM_VECTORS); l++) {
    const lane_set two = {&t, l, NORM_VECTORS};
    norms n[NORM_VECTORS] = {no_norms(), no_norms()};
    go_along(two, &in, LANES, take_norms, n);
    set_ranges ranges = {
        true, {(integers)n[0].min, (integers)n[1].min}, {(integers)-n[0].max, (integers)-n[1].max}};
    if (__builtin_expect(any(is_doubtful(&n[0]) | is_doubtful(&n[1])), 0))
      ranges = ranges_along(two, &in, true);
    fold_into(word_of(sink, &t, TALLY_RANGE_MIN), two, ranges.min, least, true);
    fold_into(word_of(sink, &t, TALLY_RANGE_MAX), two, ranges.max, least, true);
    TALLY_UNROLL
    for (int k = 0; k < TALLY_NORM_SUMS; k++)
      if (sink->sums[k])
        fold_into(sink->sums[k] + t.lane, two,
                  (const integers[]){(integers)n[0].sums[k], (integers)n[1].sums[k]}, plus, true);
  }
}

BAND_KERNEL(norms_of_words, norms_across, TALLY_FROM_WORDS)
BAND_KERNEL(norms_of_floats, norms_across, TALLY_FROM_FLOATS)
BAND_KERNEL(norms_along_words, norms_along, TALLY_FROM_WORDS)
BAND_KERNEL(norms_along_floats, norms_along, TALLY_FROM_FLOATS)

#define NORMS_ENTRIES                                                                              \
  .norms = {                                                                                       \
      {{norms_of_words, NULL, norms_of_floats}, {norms_along_words, NULL, norms_along_floats}}}

#endif
