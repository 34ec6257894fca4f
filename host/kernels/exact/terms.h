/* Products of doubles as sums of doubles, a vector at a time (ops/slices.h). */
#ifndef TALLY_HOST_KERNELS_EXACT_TERMS_H
#define TALLY_HOST_KERNELS_EXACT_TERMS_H

#include "host/kernels/simd.h"
#include "ops/slices.h"

/* The factors of at most a tile of elements. A window takes only whole groups of them. */
typedef struct run {
  const tally_word *factor[TALLY_MOST_FACTORS];
  int64_t count;
} run;

/* product_error() is a b - product, exactly. */
#if defined(__FMA__) || (defined(__aarch64__) && TALLY_LANES == 2)

enum { ERRORS_MAY_OVERFLOW = false };

TALLY_INLINE reals product_error(reals a, reals b, reals product) {
  return multiply_add(a, b, -product);
}

#else

/* Dekker's product, from halves of 26 bits. */
enum { ERRORS_MAY_OVERFLOW = true };

TALLY_INLINE reals upper_half(reals x) {
  const reals scaled = x * (0x1p27 + 1);
  return scaled - (scaled - x);
}

TALLY_INLINE reals product_error(reals a, reals b, reals product) {
  const reals a1 = upper_half(a);
  const reals b1 = upper_half(b);
  return (((a1 * b1 - product) + a1 * (b - b1)) + (a - a1) * b1) + (a - a1) * (b - b1);
}

#endif

/* Term t becomes the rounded product, and term t + `apart` its error. */
TALLY_INLINE void multiply_term(reals *terms, int t, int apart, reals by) {
  const reals product = terms[t] * by;
  terms[t + apart] = product_error(terms[t], by, product);
  terms[t] = product;
}

TALLY_INLINE void load_terms(reals *terms, const run *x, int nfactors, int64_t i) {
  terms[0] = load(x->factor[0] + i);
  if (nfactors > 1) multiply_term(terms, 0, 1, load(x->factor[1] + i));
  if (nfactors > 2) {
    multiply_term(terms, 0, 2, load(x->factor[2] + i));
    multiply_term(terms, 1, 2, load(x->factor[2] + i));
  }
}

/* The double just below the magnitude. For 0 that is a NaN, which a minimum passes over. */
TALLY_INLINE reals just_below(reals x) { return (reals)((integers)magnitude(x) - 1); }

#endif
