/* Weighted central moments of the third and fourth order.
 *
 * For each column the state holds the mean, and the sums of w d^2, w d^3 and w d^4, where d is the
 * deviation from that mean. A merge moves both states' sums to their common mean by the binomial
 * theorem, and adds them (Pébay). No term of that exceeds a small multiple of the merged sum of
 * w |d|^k, so little is lost whatever the data. Means, weights and bad input are treated as in
 * ops/moments.h, and tuned kernels choose their shifts by the rule that is given there. */
#ifndef TALLY_OPS_HIGHER_MOMENTS_H
#define TALLY_OPS_HIGHER_MOMENTS_H

#include "ops/moments.h"

/* The most terms in a kernel's plain sums, before it folds them into the state. Within the reach of
 * a shift, centring can magnify the error of the fourth powers 100 times, and equal terms can each
 * add a quarter of an ulp to it. This many keep it below a third of the promised 1e-12. */
enum { TALLY_MOST_POWER_TERMS = 64 };

/* The sums of w, w d, w d^2, w d^3 and w d^4, for deviations d from some point. */
typedef struct tally_powers {
  double weight, first, second, third, fourth;
} tally_powers;

/* What each sum gains if `by` is added to every deviation. */
TALLY_INLINE tally_powers tally_powers_gain(tally_powers s, double by) {
  const double first = s.weight * by;
  return (tally_powers){0, first, by * (2 * s.first + first),
                        by * (3 * s.second + by * (3 * s.first + first)),
                        by * (4 * s.third + by * (6 * s.second + by * (4 * s.first + first)))};
}

/* One column's part of the state, which starts with a tally_sum for the total weight. All zero is
 * the empty state. */
typedef struct __attribute__((may_alias)) tally_central_sums {
  tally_sum mean, second, third, fourth;
} tally_central_sums;

enum { TALLY_CENTRAL_WORDS = sizeof(tally_central_sums) / sizeof(tally_word) };

/* Where they start in the state, in words. */
TALLY_INLINE int tally_central_offset(int column) { return 2 + column * TALLY_CENTRAL_WORDS; }

TALLY_INLINE tally_central_sums *tally_central_at(tally_word *state, int column) {
  return (tally_central_sums *)(state + tally_central_offset(column));
}

TALLY_INLINE tally_powers tally_central_powers(const tally_central_sums *sums, double weight) {
  return (tally_powers){weight, 0, sums->second.high, sums->third.high, sums->fourth.high};
}

/* Adds to one column of a state, which weighs `weight`, some elements that have this `mean` and
 * these sums about it. `blend` is that of the two weights. */
TALLY_INLINE void tally_central_join(tally_central_sums *into, double weight, tally_blend blend,
                                     tally_sum mean, tally_powers from) {
  const double gap = tally_mean_gap(tally_sum_at(&into->mean), mean);
  const double step = gap * blend.light_share; /* from the heavier one's mean to the new one */
  const tally_powers own = tally_powers_gain(tally_central_powers(into, weight),
                                             blend.from_heavier ? step - gap : -step);
  const tally_powers other = tally_powers_gain(from, blend.from_heavier ? step : gap - step);
  into->mean = tally_blend_mean(blend, tally_sum_at(&into->mean), mean);
  into->second =
      tally_sum_add(tally_sum_at(&into->second), from.second + (own.second + other.second));
  into->third = tally_sum_add(tally_sum_at(&into->third), from.third + (own.third + other.third));
  into->fourth =
      tally_sum_add(tally_sum_at(&into->fourth), from.fourth + (own.fourth + other.fourth));
}

/* The same, for elements whose sums are about a `shift`. */
TALLY_INLINE void tally_central_fold(tally_central_sums *into, double weight, tally_blend blend,
                                     double shift, tally_powers from) {
  const double offset = tally_moments_offset(from.weight, from.first);
  const tally_powers gain = tally_powers_gain(from, -offset);
  tally_central_join(into, weight, blend, tally_sum_of(shift, offset),
                     (tally_powers){from.weight, 0, from.second + gain.second,
                                    from.third + gain.third, from.fourth + gain.fourth});
}

/* The primitive TALLY_HIGHER_MOMENTS. Its value is the weight, and its extras are the columns. */

TALLY_INLINE int tally_higher_words(const tally_form *form) {
  return tally_central_offset(form->nextras);
}

TALLY_INLINE void tally_higher_state_add(const tally_form *form, const tally_pair *pairs,
                                         tally_word *state, tally_word value,
                                         tally_element element) {
  (void)pairs;
  const tally_blend blend = tally_blend_of(state->real, value.real);
  TALLY_ROLLED
  for (int c = 0; c < form->nextras; c++)
    tally_central_join(tally_central_at(state, c), state->real, blend,
                       tally_element_mean(element, c), (tally_powers){value.real});
  *(tally_sum *)state = tally_weight_add(tally_sum_at(state), value.real);
}

TALLY_INLINE void tally_higher_state_merge(const tally_form *form, const tally_pair *pairs,
                                           tally_word *into, const tally_word *from) {
  (void)pairs;
  const tally_blend blend = tally_blend_of(into->real, from->real);
  TALLY_ROLLED
  for (int c = 0; c < form->nextras; c++) {
    const tally_central_sums *other = (const tally_central_sums *)(from + tally_central_offset(c));
    tally_central_join(tally_central_at(into, c), into->real, blend, tally_sum_at(&other->mean),
                       tally_central_powers(other, from->real));
  }
  *(tally_sum *)into = tally_weight_merge(tally_sum_at(into), tally_sum_at(from));
}

/* The sum of w d^k over the total weight and the standard deviation to the power k, given that
 * deviation to the power k - 2. It is NaN if the sums have overflowed or have lost digits to
 * underflow. */
TALLY_INLINE double tally_standardised(double sum, double second, double scale) {
  const double value = sum / second / scale;
  const double size = __builtin_fabs(second) * scale;
  return size > 0x1p-960 && tally_is_finite(size) && tally_is_finite(value) ? value + 0.0
                                                                            : __builtin_nan("");
}

TALLY_INLINE double tally_central_finish(tally_powers s, tally_reading_kind kind) {
  if (kind == TALLY_READ_THIRD_MOMENT) return (s.third / s.weight) + 0.0; /* a zero is +0 */
  if (kind == TALLY_READ_FOURTH_MOMENT) return tally_even_moment(s.fourth / s.weight);
  const double variance = tally_even_moment(s.second / s.weight);
  if (variance < 0x1p-1022) return __builtin_nan("");
  const bool skew = kind == TALLY_READ_SKEW;
  return tally_standardised(skew ? s.third : s.fourth, s.second,
                            skew ? __builtin_sqrt(variance) : variance);
}

TALLY_INLINE tally_word tally_higher_state_read(const tally_form *form, const tally_pair *pairs,
                                                const tally_reading *reading, bool real,
                                                const tally_word *state) {
  (void)form, (void)pairs, (void)real;
  const tally_central_sums *sums =
      (const tally_central_sums *)(state + tally_central_offset(reading->item));
  if (!tally_mean_is_defined(state->real, sums->mean.high))
    return tally_word_real(__builtin_nan(""));
  return tally_word_real(
      tally_central_finish(tally_central_powers(sums, state->real), reading->kind));
}

#endif
