/* Computes the readings of a band's accumulators. The compiler vectorises ops/. */
#ifndef TALLY_HOST_KERNELS_AXES_FINISH_H
#define TALLY_HOST_KERNELS_AXES_FINISH_H

#include "host/kernels/axes/vectors.h"

TALLY_INLINE const double *high_words(tally_band_state state, int64_t sum) {
  return &tally_band_word(state, 2 * sum)->real;
}

/* These two make a state of just the sums that they need. */
TALLY_INLINE double mean_of(double weight, double mean) {
  const tally_sum sums[] = {{weight}, {mean}};
  return tally_moments_finish_mean(sums, 0);
}

TALLY_INLINE double covariance_of(double weight, double a, double b, double product, bool same) {
  const tally_sum sums[] = {{weight}, {a}, {b}, {product}};
  return tally_moments_finish_covariance(sums, 2, &(tally_pair){0, !same}, 0);
}

TALLY_INLINE void read_covariances(double *values, const tally_accumulator *accumulator,
                                   int32_t item, tally_band_state state, int64_t count, bool same) {
  const double *weight = high_words(state, 0);
  const double *a = high_words(state, tally_moments_mean(accumulator->pairs[item].a));
  const double *b = high_words(state, tally_moments_mean(accumulator->pairs[item].b));
  const double *product = high_words(state, tally_moments_product(accumulator->form.nextras, item));
#pragma omp simd
  for (int64_t l = 0; l < count; l++)
    values[l] = covariance_of(weight[l], a[l], b[l], product[l], same);
}

static void read_moments(tally_word *words, const tally_accumulator *accumulator,
                         tally_reading reading, bool real, tally_band_state state, int64_t count) {
  (void)real;
  double *values = &words->real;
  assert(reading.kind == TALLY_READ_MEAN || reading.kind == TALLY_READ_COVARIANCE);
  if (reading.kind == TALLY_READ_MEAN) {
    const double *weight = high_words(state, 0);
    const double *mean = high_words(state, tally_moments_mean(reading.item));
#pragma omp simd
    for (int64_t l = 0; l < count; l++) values[l] = mean_of(weight[l], mean[l]);
  } else if (reading.item < accumulator->form.nextras) {
    read_covariances(values, accumulator, reading.item, state, count, true);
  } else {
    read_covariances(values, accumulator, reading.item, state, count, false);
  }
}

/* A word of a position, or `none` where there is no position. */
TALLY_INLINE void read_best(tally_word *values, tally_band_state state, int64_t word, int64_t none,
                            int64_t count) {
  const tally_word *ranks = tally_band_word(state, TALLY_BEST_RANK);
  const tally_word *words = tally_band_word(state, word);
  for (int64_t l = 0; l < count; l += LANES)
    store(values + l, choose((integers)(load_integers(ranks + l) == TALLY_NO_RANK),
                             splat_integer(none), load_integers(words + l)));
}

/* An extreme that is NaN is made canonical, since later operations may look at its bits. */
TALLY_INLINE void read_extremes(tally_word *values, const tally_word *words, int64_t reversal,
                                bool real, int64_t count) {
  for (int64_t l = 0; l < count; l += LANES) {
    const integers x = load_integers(words + l) ^ reversal;
    store(values + l, real ? choose(is_nan(load(words + l)), (integers)splat(NAN), x) : x);
  }
}

static void read_range(tally_word *values, const tally_accumulator *accumulator,
                       tally_reading reading, bool real, tally_band_state state, int64_t count) {
  (void)accumulator;
  if (reading.kind == TALLY_READ_MAX)
    read_extremes(values, tally_band_word(state, TALLY_RANGE_MAX), tally_reversal(real), real,
                  count);
  else
    read_extremes(values, tally_band_word(state, TALLY_RANGE_MIN), 0, real, count);
}

static void read_position(tally_word *values, const tally_accumulator *accumulator,
                          tally_reading reading, bool real, tally_band_state state, int64_t count) {
  (void)accumulator;
  if (reading.kind == TALLY_READ_POSITION) {
    read_best(values, state, TALLY_BEST_RANK, -1, count);
  } else if (reading.kind == TALLY_READ_PAYLOAD) {
    read_best(values, state, TALLY_BEST_PAYLOAD + reading.item, real ? tally_bits(NAN) : 0, count);
  } else {
    assert(reading.kind == TALLY_READ_FOUND);
    for (int64_t l = 0; l < count; l++)
      values[l].integer = tally_band_word(state, TALLY_BEST_RANK)[l].integer != TALLY_NO_RANK;
  }
}

static void read_product(tally_word *values, const tally_accumulator *accumulator,
                         tally_reading reading, bool real, tally_band_state state, int64_t count) {
  (void)accumulator, (void)reading;
  const tally_word *first = tally_band_word(state, 0), *second = tally_band_word(state, 1);
  if (!real) memcpy(values, first, count * sizeof *values);
  for (int64_t l = 0; real && l < count; l++)
    values[l].real = tally_product_finish((tally_product){first[l].integer, second[l].integer});
}

#define FINISH_ENTRIES                                                                             \
  .read = {[TALLY_PRODUCT] = read_product,                                                         \
           [TALLY_RANGE] = read_range,                                                             \
           [TALLY_ARGMIN] = read_position,                                                         \
           [TALLY_ARGMAX] = read_position,                                                         \
           [TALLY_MOMENTS] = read_moments}

#endif
