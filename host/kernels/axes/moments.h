/* The moments of a band.
 *
 * A tile's rows are summed about their heaviest, which lies within sqrt(rows) standard deviations
 * of their mean. Centring thus magnifies the rounding of a sum of `rows` terms at most `rows`
 * times, and TALLY_MOST_ROWS keeps that near 1e-13. The tile then merges into the lanes like any
 * state. */
#ifndef TALLY_HOST_KERNELS_AXES_MOMENTS_H
#define TALLY_HOST_KERNELS_AXES_MOMENTS_H

#include "host/kernels/axes/vectors.h"

/* REGISTER_LANES of a tile's lanes, from `lane` on. */
typedef struct register_lanes {
  const tally_band_sink *sink;
  tally_band_tile tile;
  int64_t lane;
  const tally_word *mask, *weight;
  bool weighted, masked;
} register_lanes;

TALLY_INLINE register_lanes register_lanes_at(const tally_band_sink *sink,
                                              const tally_band_tile *tile, int64_t lane,
                                              bool weighted, tally_band_input input) {
  return (register_lanes){sink,
                          *tile,
                          lane,
                          operand_of(sink, tile, TALLY_MASK) + lane,
                          operand_of(sink, tile, TALLY_VALUE) + lane,
                          weighted,
                          input == TALLY_FROM_MASKED_WORDS};
}

TALLY_INLINE const tally_word *column_of(const register_lanes *b, int32_t column) {
  return b->tile.at[b->sink->slots.extras[column]] + b->lane;
}

/* A word of the state of these lanes in this tile alone, which is laid out like the band's. */
TALLY_INLINE tally_word *own(const register_lanes *b, int64_t word) {
  return b->sink->scratch + word * TALLY_GROUP;
}

TALLY_INLINE reals weight_at(const register_lanes *b, int64_t i) {
  return zero_where(excluded_at(b->mask, i, b->masked),
                    b->weighted ? load(b->weight + i) : splat(1));
}

/* Totals the weights. Also finds the element of each lane's heaviest row, or INT64_MIN if none has
 * weight. */
TALLY_INLINE void weigh(const register_lanes *b, tally_word *heaviest) {
  for (int64_t l = 0; l < REGISTER_LANES; l += LANES) {
    reals total = {0}, most = {0}, lowest = {0}, highest = {0};
    integers row = splat_integer(INT64_MIN);
    EACH_ROW(i, 0, b->tile) {
      const reals weight = weight_at(b, i + l);
      total += weight;
      row = choose((integers)(magnitude(weight) > most), splat_integer(i), row);
      most = greater(magnitude(weight), most);
      lowest = lesser(weight, lowest);
      highest = greater(weight, highest);
    }
    store(own(b, 0) + l, (integers)nan_where(opposite(lowest, highest), total));
    store(heaviest + l, row);
  }
}

/* Sums w da db, and w da. The shifts are where the means will be. */
TALLY_INLINE void sum_pair(const register_lanes *b, tally_pair pair, reals *products, reals *sums) {
  const tally_word *xa = column_of(b, pair.a), *xb = column_of(b, pair.b);
  const tally_word *shift_a = own(b, 2 * (int64_t)tally_moments_mean(pair.a));
  const tally_word *shift_b = own(b, 2 * (int64_t)tally_moments_mean(pair.b));
  EACH_VECTOR(v) products[v] = sums[v] = (reals){0};
  EACH_ROW(row, 0, b->tile) {
    if (b->tile.ahead && pair.a == pair.b)
      prefetch_piece((const char *)(xa + row), b->tile.ahead, REGISTER_LANES * sizeof *xa,
                     b->lane == 0);
    EACH_VECTOR(v) {
      const int64_t l = v * LANES, i = row + l;
      const integers excluded = excluded_at(b->mask, i, b->masked);
      reals da = load(xa + i) - load(shift_a + l);
      const reals db = zero_where(excluded, load(xb + i) - load(shift_b + l));
      if (b->weighted) da *= load(b->weight + i);
      da = zero_where(excluded, da);
      sums[v] += da;
      products[v] = multiply_add(da, db, products[v]);
    }
  }
}

/* Leaves each column's shift in the high word of its mean, and the mean's offset in the low one. */
TALLY_INLINE void centre_pair(const register_lanes *b, int32_t p, tally_pair pair) {
  reals products[REGISTER_VECTORS], sums[REGISTER_VECTORS];
  sum_pair(b, pair, products, sums);
  const double *weight = &own(b, 0)->real, *product = (double *)products, *sum = (double *)sums;
  double *offset = &own(b, 2 * (int64_t)tally_moments_mean(pair.b) + 1)->real;
  double *centred =
      &own(b, 2 * (int64_t)tally_moments_product(b->sink->accumulator->form.nextras, p))->real;
  if (pair.a == pair.b) {
#pragma omp simd
    for (int l = 0; l < REGISTER_LANES; l++) offset[l] = tally_moments_offset(weight[l], sum[l]);
  }
#pragma omp simd
  for (int l = 0; l < REGISTER_LANES; l++)
    centred[l] = tally_moments_centre(product[l], sum[l], offset[l]);
}

TALLY_INLINE bool is_even(const register_lanes *b) { return !b->weighted && !b->masked; }

/* As `weigh`, but if all rows weigh the same it leaves `heaviest` alone. */
TALLY_INLINE void weigh_rows(const register_lanes *b, tally_word *heaviest) {
  if (is_even(b))
    for (int l = 0; l < REGISTER_LANES; l += LANES)
      store(own(b, 0) + l, (integers)splat((double)b->tile.rows));
  else
    weigh(b, heaviest);
}

TALLY_INLINE void shift_to_heaviest(const register_lanes *b, int32_t column,
                                    const tally_word *heaviest, tally_word *shift) {
  const tally_word *x = column_of(b, column);
  if (is_even(b)) memcpy(shift, x, REGISTER_LANES * sizeof *shift);
  for (int l = 0; !is_even(b) && l < REGISTER_LANES; l++)
    shift[l].real = heaviest[l].integer == INT64_MIN ? 0 : x[heaviest[l].integer + l].real;
}

TALLY_INLINE void sum_rows(const register_lanes *b) {
  const tally_accumulator *accumulator = b->sink->accumulator;
  tally_word heaviest[REGISTER_LANES];
  weigh_rows(b, heaviest);
  for (int32_t c = 0; c < accumulator->form.nextras; c++)
    shift_to_heaviest(b, c, heaviest, own(b, 2 * (int64_t)tally_moments_mean(c)));
  for (int32_t p = 0; p < accumulator->form.npairs; p++)
    centre_pair(b, p, p < accumulator->form.nextras ? (tally_pair){p, p} : accumulator->pairs[p]);
}

/* One tally_sum in each of those lanes. */
typedef struct lane_sums {
  double *high, *low;
} lane_sums;

TALLY_INLINE lane_sums own_sums(const register_lanes *b, int64_t number) {
  return (lane_sums){&own(b, 2 * number)->real, &own(b, 2 * number + 1)->real};
}

TALLY_INLINE lane_sums held_sums(const register_lanes *b, int64_t number) {
  return (lane_sums){&word_of(b->sink, &b->tile, 2 * number)[b->lane].real,
                     &word_of(b->sink, &b->tile, 2 * number + 1)[b->lane].real};
}

TALLY_INLINE tally_sum get(lane_sums sums, int l) { return (tally_sum){sums.high[l], sums.low[l]}; }

TALLY_INLINE void put(lane_sums sums, int l, tally_sum x) {
  sums.high[l] = x.high;
  sums.low[l] = x.low;
}

/* The low words of the tile's own weight and products are always 0. */
static void start_from_own(const register_lanes *b) {
  const tally_form *form = &b->sink->accumulator->form;
  for (int32_t k = 0; k < tally_moments_product(form->nextras, form->npairs); k++) {
    const lane_sums from = own_sums(b, k), into = held_sums(b, k);
#pragma omp simd
    for (int l = 0; l < REGISTER_LANES; l++) put(into, l, tally_sum_of(from.high[l], from.low[l]));
  }
}

TALLY_INLINE void add_own_weight(const register_lanes *b) {
  const lane_sums weight = held_sums(b, 0), own_weight = own_sums(b, 0);
#pragma omp simd
  for (int l = 0; l < REGISTER_LANES; l++)
    put(weight, l, tally_weight_add(get(weight, l), own_weight.high[l]));
}

/* tally_moments_merge, in each lane. */
static void merge_own(const register_lanes *b) {
  const tally_accumulator *accumulator = b->sink->accumulator;
  const int32_t ncolumns = accumulator->form.nextras;
  const lane_sums weight = held_sums(b, 0), own_weight = own_sums(b, 0);
  for (int32_t p = 0; p < accumulator->form.npairs; p++) {
    const int ka = tally_moments_mean(accumulator->pairs[p].a);
    const int kb = tally_moments_mean(accumulator->pairs[p].b);
    const lane_sums into_a = held_sums(b, ka), from_a = own_sums(b, ka);
    const lane_sums into_b = held_sums(b, kb), from_b = own_sums(b, kb);
    const lane_sums into = held_sums(b, tally_moments_product(ncolumns, p));
    const lane_sums from = own_sums(b, tally_moments_product(ncolumns, p));
#pragma omp simd
    for (int l = 0; l < REGISTER_LANES; l++)
      put(into, l,
          tally_blend_product(tally_blend_of(weight.high[l], own_weight.high[l]), get(into, l),
                              get(from, l), tally_mean_gap(get(into_a, l), get(from_a, l)),
                              tally_mean_gap(get(into_b, l), get(from_b, l))));
  }
  for (int32_t c = 0; c < ncolumns; c++) {
    const lane_sums into = held_sums(b, tally_moments_mean(c));
    const lane_sums from = own_sums(b, tally_moments_mean(c));
#pragma omp simd
    for (int l = 0; l < REGISTER_LANES; l++)
      put(into, l,
          tally_blend_mean(tally_blend_of(weight.high[l], own_weight.high[l]), get(into, l),
                           get(from, l)));
  }
  add_own_weight(b);
}

TALLY_INLINE void moments(const tally_band_sink *sink, const tally_band_tile *tile, bool weighted,
                          tally_band_input input) {
  for (int64_t lane = 0; lane < tile->lanes; lane += REGISTER_LANES) {
    const register_lanes b = register_lanes_at(sink, tile, lane, weighted, input);
    const register_lanes copy = b; /* for the merge, so that the flags stay constant here */
    sum_rows(&b);
    (tile->fresh ? start_from_own : merge_own)(&copy);
  }
}

WORD_KERNELS(even_moments, moments, false)
WORD_KERNELS(weighted_moments, moments, true)

#define MOMENTS_ENTRIES                                                                            \
  .add[TALLY_MOMENTS] = {WORD_ENTRY(even_moments), WORD_ENTRY(weighted_moments)}

#endif
