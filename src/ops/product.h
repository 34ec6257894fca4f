/* A real product that keeps its exponent apart. Factors are multiplied in many lanes and in no set
 * order, so a plain product of 100, 0.01, 100, ... would overflow in one lane, underflow in the
 * next, and end as NaN. */
#ifndef TALLY_OPS_PRODUCT_H
#define TALLY_OPS_PRODUCT_H

#include "ops/form.h"

/* The significand is of magnitude 1 up to 2, or else 0, infinite or NaN. Its bits are held XORed
 * with those of 1, so that all zero is the empty product. */
typedef struct __attribute__((may_alias)) tally_product {
  int64_t significand, exponent;
} tally_product;

/* Copies a product out of a state. tally_word_at explains why GPUs need the copy. */
TALLY_INLINE tally_product tally_product_at(const void *state) {
  return *(const tally_product *)state;
}

TALLY_INLINE double tally_significand(tally_product p) {
  return tally_from_bits(p.significand ^ tally_bits(1));
}

/* x times 2 to the `exponent`, where x is not subnormal. */
TALLY_INLINE tally_product tally_normalise(double x, int64_t exponent) {
  enum { FRACTION_BITS = 52, BIAS = 1023, SPECIAL = 2047 };
  const int32_t biased = (int32_t)(tally_bits(x) >> FRACTION_BITS) & SPECIAL;
  const int64_t own = biased == 0 || biased == SPECIAL ? 0 : biased - BIAS;
  const int64_t bits = tally_wrap_sub(tally_bits(x), tally_shift_left(own, FRACTION_BITS));
  return (tally_product){bits ^ tally_bits(1), tally_wrap_add(exponent, own)};
}

TALLY_INLINE tally_product tally_product_of(double x) {
  const bool tiny = __builtin_fabs(x) < 0x1p-1022;
  return tally_normalise(tiny ? x * 0x1p64 : x, tiny ? -64 : 0);
}

TALLY_INLINE tally_product tally_product_merge(tally_product a, tally_product b) {
  return tally_normalise(tally_significand(a) * tally_significand(b),
                         tally_wrap_add(a.exponent, b.exponent));
}

TALLY_INLINE double tally_product_finish(tally_product p) {
  enum { BEYOND = 4096 };
  const int64_t below = p.exponent < BEYOND ? p.exponent : BEYOND;
  return ldexp(tally_significand(p), (int)(below > -BEYOND ? below : -BEYOND));
}

/* The primitive TALLY_PRODUCT. Its state is a tally_product, or one integer that wraps. */

TALLY_INLINE int tally_product_words(const tally_form *form) { return form->real ? 2 : 1; }

TALLY_INLINE tally_word tally_product_identity(const tally_form *form) {
  return tally_word_integer(form->real ? 0 : 1);
}

TALLY_INLINE void tally_product_state_add(const tally_form *form, const tally_pair *pairs,
                                          tally_word *state, tally_word value,
                                          tally_element element) {
  (void)pairs, (void)element;
  if (form->real)
    *(tally_product *)state =
        tally_product_merge(tally_product_at(state), tally_product_of(value.real));
  else
    state->integer = tally_wrap_mul(state->integer, value.integer);
}

TALLY_INLINE void tally_product_state_merge(const tally_form *form, const tally_pair *pairs,
                                            tally_word *into, const tally_word *from) {
  (void)pairs;
  if (form->real)
    *(tally_product *)into = tally_product_merge(tally_product_at(into), tally_product_at(from));
  else
    into->integer = tally_wrap_mul(into->integer, from->integer);
}

TALLY_INLINE tally_word tally_product_state_read(const tally_form *form, const tally_pair *pairs,
                                                 const tally_reading *reading, bool real,
                                                 const tally_word *state) {
  (void)pairs, (void)reading, (void)real;
  return form->real ? tally_word_real(tally_product_finish(tally_product_at(state))) : *state;
}

#endif
