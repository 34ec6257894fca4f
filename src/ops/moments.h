/* Weighted means and centred products.
 *
 * Kernels sum w, w d and w d d', where d = x - shift. The digits lost in centring those sums depend
 * on how far the shift is from the mean. If it is the mean of elements that weigh W0, and elements
 * that weigh W are summed about it, the loss is at most a factor of about W / W0, whatever the
 * data. So a kernel folds its sums into the state, and takes the state's mean as its next shift,
 * before W exceeds TALLY_SHIFT_REACH times W0, unless the sums show that the shift is still close
 * to their own mean. The mean is held in two doubles, which keeps merges accurate when it is far
 * larger than the spread.
 *
 * Weights may all be negative. Every sum then has the other sign, and weights are compared by their
 * magnitudes. Two kinds of bad input must make the outputs NaN: weights of both signs leave a NaN
 * total weight, and a non-finite value leaves its column's mean non-finite. Merges preserve both,
 * even where the weight is 0. */
#ifndef TALLY_OPS_MOMENTS_H
#define TALLY_OPS_MOMENTS_H

#include "ops/sum.h"

/* How far the weight may grow before a kernel renews its shift. The loss described above multiplies
 * the rounding error of a kernel's plain sums, of up to 1,024 terms. On data whose value and weight
 * jump together, a factor of 16 left errors of 7e-13, too near the promised 1e-12. */
enum { TALLY_SHIFT_REACH = 4 };

/* The state is an array of tally_sum: the total weight, each column's mean, then each pair's sum of
 * centred products. All zero is the empty state. */
TALLY_INLINE int tally_moments_mean(int column) { return 1 + column; }
TALLY_INLINE int tally_moments_product(int ncolumns, int pair) { return 1 + ncolumns + pair; }

/* `weight`, or NaN if it has the other sign than the `total` that it joins. */
TALLY_INLINE double tally_joining_weight(double total, double weight) {
  const double along = total < 0 ? -weight : weight;
  return ((along < 0) & (total != 0)) ? __builtin_nan("") : weight;
}

TALLY_INLINE bool tally_is_heavier(double a, double b) {
  return __builtin_fabs(a) > __builtin_fabs(b);
}

TALLY_INLINE tally_sum tally_weight_add(tally_sum total, double weight) {
  return tally_sum_add(total, tally_joining_weight(total.high, weight));
}

TALLY_INLINE tally_sum tally_weight_merge(tally_sum total, tally_sum weight) {
  return tally_sum_merge(total,
                         (tally_sum){tally_joining_weight(total.high, weight.high), weight.low});
}

/* The mean's offset from the shift, given the sums of w and w d. If the total weight is 0, the sum
 * of w d is passed on: it is 0, or NaN if the column had a non-finite value. */
TALLY_INLINE double tally_moments_offset(double weight, double sum) {
  return weight == 0 ? sum : sum / weight;
}

/* Centres a sum of w da db, given the sum of w da and the offset of b's mean. */
TALLY_INLINE double tally_moments_centre(double product, double sum_a, double offset_b) {
  return product - sum_a * offset_b;
}

/* What a merge of two states does to each of their means and products (Chan, Golub and LeVeque). */
typedef struct tally_blend {
  bool from_heavier;
  double light_share; /* the lighter state's share of the total weight */
  double reduced;     /* Wa Wb / (Wa + Wb) */
} tally_blend;

TALLY_INLINE tally_blend tally_blend_of(double into_weight, double from_weight) {
  const bool from_heavier = tally_is_heavier(from_weight, into_weight);
  const double light = from_heavier ? into_weight : from_weight;
  const double heavy = from_heavier ? from_weight : into_weight;
  const double total = light + heavy;
  if (total == 0) return (tally_blend){false, 0, 0};
  return (tally_blend){from_heavier, light / total, light * (heavy / total)};
}

TALLY_INLINE double tally_mean_gap(tally_sum into, tally_sum from) {
  return (from.high - into.high) + (from.low - into.low);
}

/* The merged mean. It is computed as a correction to the mean of the heavier state, so that a
 * light, distant outlier cannot cost it digits. */
TALLY_INLINE tally_sum tally_blend_mean(tally_blend blend, tally_sum into, tally_sum from) {
  const double step = tally_mean_gap(into, from) * blend.light_share;
  return tally_sum_add(blend.from_heavier ? from : into, blend.from_heavier ? -step : step);
}

TALLY_INLINE tally_sum tally_blend_product(tally_blend blend, tally_sum into, tally_sum from,
                                           double gap_a, double gap_b) {
  return tally_sum_add(into, (from.high + from.low) + blend.reduced * gap_a * gap_b);
}

TALLY_INLINE void tally_moments_merge(tally_sum *into, const tally_sum *from, int ncolumns,
                                      int npairs, const tally_pair *pairs) {
  const tally_blend blend = tally_blend_of(into[0].high, from[0].high);
  for (int p = 0; p < npairs; p++) {
    const int a = tally_moments_mean(pairs[p].a);
    const int b = tally_moments_mean(pairs[p].b);
    const int at = tally_moments_product(ncolumns, p);
    const double gap_a = tally_mean_gap(tally_sum_at(into + a), tally_sum_at(from + a));
    const double gap_b = tally_mean_gap(tally_sum_at(into + b), tally_sum_at(from + b));
    into[at] =
        tally_blend_product(blend, tally_sum_at(into + at), tally_sum_at(from + at), gap_a, gap_b);
  }
  for (int c = tally_moments_mean(0); c < tally_moments_mean(ncolumns); c++)
    into[c] = tally_blend_mean(blend, tally_sum_at(into + c), tally_sum_at(from + c));
  into[0] = tally_weight_merge(tally_sum_at(into), tally_sum_at(from));
}

TALLY_INLINE bool tally_mean_is_defined(double weight, double mean) {
  return weight != 0 && tally_is_finite(weight) && tally_is_finite(mean);
}

TALLY_INLINE bool tally_moments_defined(const tally_sum *state, int column) {
  return tally_mean_is_defined(state[0].high, state[tally_moments_mean(column)].high);
}

/* A variance or a fourth moment, as it is reported. With finite values and weights, only powers
 * that overflowed leave a NaN here. */
TALLY_INLINE double tally_even_moment(double value) {
  if (__builtin_isnan(value)) return __builtin_inf();
  return value > 0 ? value : 0;
}

TALLY_INLINE double tally_moments_finish_mean(const tally_sum *state, int column) {
  if (!tally_moments_defined(state, column)) return __builtin_nan("");
  return tally_sum_finish(tally_sum_at(state + tally_moments_mean(column)));
}

TALLY_INLINE double tally_moments_finish_covariance(const tally_sum *state, int ncolumns,
                                                    const tally_pair *pairs, int pair) {
  const tally_pair of = pairs[pair];
  if (!tally_moments_defined(state, of.a) || !tally_moments_defined(state, of.b))
    return __builtin_nan("");
  const double sum = state[tally_moments_product(ncolumns, pair)].high;
  const double value = (sum / state[0].high) + 0.0; /* a zero is +0 */
  return of.a == of.b ? tally_even_moment(value) : value;
}

/* The primitive TALLY_MOMENTS. Its value is the weight, and its extras are the columns. */

TALLY_INLINE int tally_moments_words(const tally_form *form) {
  return 2 * tally_moments_product(form->nextras, form->npairs);
}

TALLY_INLINE tally_sum tally_element_mean(tally_element element, int column) {
  return (tally_sum){tally_element_extra(element, column).real, 0};
}

/* Adds one element, as if merging with a state that holds only that element. */
TALLY_INLINE void tally_moments_state_add(const tally_form *form, const tally_pair *pairs,
                                          tally_word *state, tally_word value,
                                          tally_element element) {
  tally_sum *sums = (tally_sum *)state;
  tally_sum *means = sums + tally_moments_mean(0);
  const tally_blend blend = tally_blend_of(sums[0].high, value.real);
  for (int p = 0; p < form->npairs; p++) {
    const tally_pair of = pairs[p];
    tally_sum *product = sums + tally_moments_product(form->nextras, p);
    *product = tally_blend_product(
        blend, tally_sum_at(product), (tally_sum){0, 0},
        tally_mean_gap(tally_sum_at(means + of.a), tally_element_mean(element, of.a)),
        tally_mean_gap(tally_sum_at(means + of.b), tally_element_mean(element, of.b)));
  }
  for (int c = 0; c < form->nextras; c++)
    means[c] = tally_blend_mean(blend, tally_sum_at(means + c), tally_element_mean(element, c));
  sums[0] = tally_weight_add(tally_sum_at(sums), value.real);
}

TALLY_INLINE void tally_moments_state_merge(const tally_form *form, const tally_pair *pairs,
                                            tally_word *into, const tally_word *from) {
  tally_moments_merge((tally_sum *)into, (const tally_sum *)from, form->nextras, form->npairs,
                      pairs);
}

TALLY_INLINE tally_word tally_moments_state_read(const tally_form *form, const tally_pair *pairs,
                                                 const tally_reading *reading, bool real,
                                                 const tally_word *state) {
  (void)real;
  const tally_sum *sums = (const tally_sum *)state;
  return tally_word_real(
      reading->kind == TALLY_READ_MEAN
          ? tally_moments_finish_mean(sums, reading->item)
          : tally_moments_finish_covariance(sums, form->nextras, pairs, reading->item));
}

/* A panel is the part of an accumulator that one kernel keeps in registers: at most nine products.
 * Three columns a side fit the 16 vector registers of AVX2, and leave a GPU thread room to load. */
enum { TALLY_PANEL_SIDE = 3, TALLY_PANEL_PRODUCTS = TALLY_PANEL_SIDE * TALLY_PANEL_SIDE };

typedef enum tally_panel_shape {
  TALLY_PANEL_DIAGONAL, /* the means of side a, and a[i] with a[i] */
  TALLY_PANEL_TRIANGLE, /* the means of side a, and a[i] with a[j] for i <= j */
  TALLY_PANEL_RECTANGLE /* a[i] with b[j]; the means belong to other panels */
} tally_panel_shape;

typedef struct tally_panel {
  tally_panel_shape shape;
  int32_t na, nb; /* sides a and b are the same unless this is a rectangle */
  int32_t a[TALLY_PANEL_SIDE], b[TALLY_PANEL_SIDE]; /* columns */
  int32_t pair[TALLY_PANEL_SIDE][TALLY_PANEL_SIDE]; /* that of a[i] and b[j], or -1 if unwanted */
} tally_panel;

#endif
