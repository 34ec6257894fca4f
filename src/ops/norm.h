/* The primitive behind norm and rms: the sum of the weights, and of w x^2 for each column x.
 *
 * The square of a double may lie far outside a double's range, so each term is kept as a
 * significand and an exponent, and added to a fixed-point number. The bit positions are divided
 * into bins of 64, and only the three highest bins that any term has reached are kept (after Demmel
 * and Nguyen). Bins do not carry into each other, so the sum does not depend on the order of its
 * terms. Each term loses less than 2^-116 of the largest. */
#ifndef TALLY_OPS_NORM_H
#define TALLY_OPS_NORM_H

#include "ops/product.h"

enum {
  TALLY_KEPT_BINS = 3,
  TALLY_BIN_BITS = 64,
  /* Bit 0 of bin 0 stands for 2 to minus this. It is even, and below any product of three doubles.
   */
  TALLY_BINS_BIAS = 4096
};

/* What a sum has met besides finite terms of one sign. */
enum { TALLY_MET_POSITIVE = 1, TALLY_MET_NEGATIVE = 2, TALLY_MET_INFINITY = 4, TALLY_MET_NAN = 8 };

/* A sum of magnitudes. All zero is the empty one. */
typedef struct __attribute__((may_alias)) tally_binned_sum {
  uint64_t met;
  uint64_t top; /* the highest bin */
  struct {
    uint64_t low, high;
  } bins[TALLY_KEPT_BINS]; /* bin b is entry b % TALLY_KEPT_BINS */
} tally_binned_sum;

/* Adds a 128-bit amount to one bin. A new highest bin takes the entry of the lowest. */
TALLY_INLINE void tally_binned_deposit(tally_binned_sum *sum, uint64_t bin, uint64_t low,
                                       uint64_t high) {
  TALLY_ROLLED
  for (uint64_t k = 0; k < TALLY_KEPT_BINS && bin > sum->top + k; k++)
    sum->bins[(bin - k) % TALLY_KEPT_BINS].low = sum->bins[(bin - k) % TALLY_KEPT_BINS].high = 0;
  if (bin > sum->top) sum->top = bin;
  if (sum->top - bin >= TALLY_KEPT_BINS) return;
  const uint64_t entry = bin % TALLY_KEPT_BINS;
  sum->bins[entry].low += low;
  sum->bins[entry].high += high + (sum->bins[entry].low < low);
}

TALLY_INLINE void tally_binned_add(tally_binned_sum *sum, tally_product term) {
  const double significand = tally_significand(term);
  if (significand == 0) return;
  if (!tally_is_finite(significand)) {
    sum->met |= __builtin_isnan(significand) ? TALLY_MET_NAN : TALLY_MET_INFINITY;
    return;
  }
  sum->met |= significand < 0 ? TALLY_MET_NEGATIVE : TALLY_MET_POSITIVE;
  const uint64_t bits = (uint64_t)(int64_t)(__builtin_fabs(significand) * 0x1p52);
  const uint64_t place = (uint64_t)(term.exponent - 52 + TALLY_BINS_BIAS);
  const uint64_t bin = place / TALLY_BIN_BITS;
  const uint64_t shift = place % TALLY_BIN_BITS;
  tally_binned_deposit(sum, bin + 1, shift ? bits >> (TALLY_BIN_BITS - shift) : 0, 0);
  tally_binned_deposit(sum, bin, bits << shift, 0);
}

/* The sum, in units of its highest bin. */
TALLY_INLINE double tally_binned_value(const tally_binned_sum *sum) {
  if (sum->met & TALLY_MET_NAN) return __builtin_nan("");
  if (sum->met & TALLY_MET_INFINITY) return __builtin_inf();
  double value = 0;
  TALLY_ROLLED
  for (uint64_t k = 1; k <= TALLY_KEPT_BINS; k++) { /* from the lowest bin up */
    const uint64_t entry = (sum->top + k) % TALLY_KEPT_BINS;
    value =
        value * 0x1p-64 + ((double)sum->bins[entry].high * 0x1p64 + (double)sum->bins[entry].low);
  }
  return value;
}

/* The primitive TALLY_NORM. Its value is the weight, and its extras are the columns. Its state is a
 * tally_binned_sum for the weight, and then one for each column. */

TALLY_INLINE int tally_norm_words(const tally_form *form) {
  return (1 + form->nextras) * (int)(sizeof(tally_binned_sum) / sizeof(tally_word));
}

TALLY_INLINE void tally_norm_state_add(const tally_form *form, const tally_pair *pairs,
                                       tally_word *state, tally_word value, tally_element element) {
  (void)pairs;
  const tally_product weight = tally_product_of(value.real);
  TALLY_ROLLED
  for (int s = 0; s <= form->nextras; s++) {
    const tally_product x = tally_product_of(s ? tally_element_extra(element, s - 1).real : 1);
    tally_binned_add((tally_binned_sum *)state + s,
                     tally_product_merge(weight, tally_product_merge(x, x)));
  }
}

TALLY_INLINE void tally_norm_state_merge(const tally_form *form, const tally_pair *pairs,
                                         tally_word *into, const tally_word *from) {
  (void)pairs;
  TALLY_ROLLED
  for (int s = 0; s <= form->nextras; s++) {
    tally_binned_sum *sum = (tally_binned_sum *)into + s;
    const tally_binned_sum *other = (const tally_binned_sum *)from + s;
    sum->met |= other->met;
    TALLY_ROLLED
    for (uint64_t k = 0; k < TALLY_KEPT_BINS && other->top > k; k++) {
      const uint64_t bin = other->top - k;
      tally_binned_deposit(sum, bin, other->bins[bin % TALLY_KEPT_BINS].low,
                           other->bins[bin % TALLY_KEPT_BINS].high);
    }
  }
}

/* As for moments, weights that are all negative count by their magnitudes. */
TALLY_INLINE tally_word tally_norm_state_read(const tally_form *form, const tally_pair *pairs,
                                              const tally_reading *reading, bool real,
                                              const tally_word *state) {
  (void)form, (void)pairs, (void)real;
  const tally_binned_sum *weight = (const tally_binned_sum *)state;
  const tally_binned_sum *squares = weight + 1 + reading->item;
  const uint64_t both_signs = TALLY_MET_POSITIVE | TALLY_MET_NEGATIVE;
  if ((weight->met & both_signs) == both_signs || weight->met & ~both_signs)
    return tally_word_real(__builtin_nan(""));
  const bool rms = reading->kind == TALLY_READ_RMS;
  const double square = tally_binned_value(squares) / (rms ? tally_binned_value(weight) : 1);
  const int bins = (int16_t)(squares->top - (rms ? weight->top : TALLY_BINS_BIAS / TALLY_BIN_BITS));
  return tally_word_real(ldexp(__builtin_sqrt(square), bins * TALLY_BIN_BITS / 2));
}

#endif
