/* From a strip's accumulators to values, and from values to the caller's arrays. The compiler
 * vectorises the scalar definitions. */
#ifndef TALLY_HOST_AXES_KERNELS_FINISH_H
#define TALLY_HOST_AXES_KERNELS_FINISH_H

#include "host/axes/kernels/vectors.h"

TALLY_INLINE const double *high_words(tally_strip_state state, int64_t sum) {
  return &tally_strip_word(state, 2 * sum)->real;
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
                                   int32_t item, tally_strip_state state, int64_t count,
                                   bool same) {
  const double *weight = high_words(state, 0);
  const double *a = high_words(state, tally_moments_mean(accumulator->pairs[item].a));
  const double *b = high_words(state, tally_moments_mean(accumulator->pairs[item].b));
  const double *product = high_words(state, tally_moments_product(accumulator->form.nextras, item));
#pragma omp simd
  for (int64_t l = 0; l < count; l++)
    values[l] = covariance_of(weight[l], a[l], b[l], product[l], same);
}

TALLY_INLINE void read_moments(double *values, const tally_accumulator *accumulator,
                               tally_reading reading, tally_strip_state state, int64_t count) {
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
TALLY_INLINE void read_best(tally_word *values, tally_strip_state state, int64_t word, int64_t none,
                            int64_t count) {
  const tally_word *ranks = tally_strip_word(state, TALLY_BEST_RANK);
  const tally_word *words = tally_strip_word(state, word);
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

static void read_strip(tally_word *values, const tally_accumulator *accumulator,
                       tally_reading reading, bool real, tally_strip_state state, int64_t count) {
  const tally_word *first = tally_strip_word(state, 0), *second = tally_strip_word(state, 1);
  switch (reading.kind) {
  case TALLY_READ_TOTAL:
    for (int64_t l = 0; l < count; l++)
      values[l].real = tally_product_finish((tally_product){first[l].integer, second[l].integer});
    break;
  case TALLY_READ_MIN: read_extremes(values, first, 0, real, count); break;
  case TALLY_READ_MAX: read_extremes(values, second, tally_reversal(real), real, count); break;
  case TALLY_READ_POSITION: read_best(values, state, TALLY_BEST_RANK, -1, count); break;
  case TALLY_READ_PAYLOAD:
    read_best(values, state, TALLY_BEST_PAYLOAD + reading.item, real ? tally_bits(NAN) : 0, count);
    break;
  case TALLY_READ_FOUND:
    for (int64_t l = 0; l < count; l++)
      values[l].integer = tally_strip_word(state, TALLY_BEST_RANK)[l].integer != TALLY_NO_RANK;
    break;
  default: read_moments(&values->real, accumulator, reading, state, count);
  }
}

/* Writing comes in bursts, which the hardware's prefetcher is slow to follow. */
enum { WRITE_PIECE = 64, WRITE_LEAD = 2048 };

TALLY_INLINE bool write_values(char *restrict to, const tally_word *restrict values, int64_t count,
                               bool real, tally_type type, tally_combiner combiner, bool exact) {
  const tally_store_form form = {real, type, combiner, !real && exact};
  int64_t misfits = 0;
  const int64_t size = tally_type_size(type);
  for (int64_t first = 0; first < count; first += WRITE_PIECE) {
    const int64_t end = tally_min(first + WRITE_PIECE, count);
    for (int64_t at = 0; at < WRITE_PIECE * size; at += TALLY_LINE_BYTES)
      tally_prefetch(to + first * size, WRITE_LEAD + at);
#pragma omp simd reduction(| : misfits)
    for (int64_t l = first; l < end; l++)
      misfits |= !tally_store(form, to + l * size,
                              real ? tally_word_real(((const double *)values)[l])
                                   : tally_word_integer(((const int64_t *)values)[l]));
  }
  return !misfits;
}

/* Reals into integers and the reverse are rare, as is combining truths, and are left to
 * tally_store.
 */
// clang-format off
#define COMBINERS(X, real, type)                                                                   \
  X(real, type, OVERWRITE) X(real, type, COMBINE_SUM) X(real, type, COMBINE_PROD)                  \
  X(real, type, COMBINE_MIN) X(real, type, COMBINE_MAX)
#define WRITES(X) COMBINERS(X, 1, F64) COMBINERS(X, 1, F32) COMBINERS(X, 0, I64) COMBINERS(X, 0, I32)
// clang-format on

#define WRITE_KERNEL(real, type, combiner)                                                         \
  static bool write_##type##_##combiner(char *to, const tally_word *values, int64_t count,         \
                                        bool exact) {                                              \
    return write_values(to, values, count, real, TALLY_##type, TALLY_##combiner, exact);           \
  }
WRITES(WRITE_KERNEL)

#define WRITE_ENTRY(real, type, combiner)                                                          \
  [real][TALLY_##type][TALLY_##combiner] = write_##type##_##combiner,
#define FINISH_ENTRIES .read = read_strip, .write = {WRITES(WRITE_ENTRY)}

#endif
