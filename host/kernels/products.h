/* Multiplies reals without overflow or underflow, for whole reductions and along axes. */
#ifndef TALLY_HOST_KERNELS_PRODUCTS_H
#define TALLY_HOST_KERNELS_PRODUCTS_H

#include "host/kernels/simd.h"

/* Rows of a group of factors each. There must be fewer than 1,000, so that a product of their
 * significands cannot overflow. */
typedef struct factors {
  const char *x;
  const tally_word *mask;
  int64_t rows, pitch; /* the pitch is in elements */
  int size;            /* as for load_column */
  bool masked;
} factors;

/* The products of a group, each a value times 2 to an exponent. No value is subnormal, and a
 * significand can still be multiplied into it. */
typedef struct scaled_products {
  double values[TALLY_GROUP];
  int64_t exponents[TALLY_GROUP];
} scaled_products;

TALLY_INLINE reals factors_at(const factors *f, int64_t i) {
  return (reals)choose(excluded_at(f->mask, i, f->masked), (integers)splat(1),
                       load_column(f->x + i * f->size, f->size));
}

/* Returns false if a product came near to either end of the range of doubles. An overflow shows in
 * the last value, but an underflow has to be looked for at each step. */
TALLY_INLINE bool multiply_plainly(double *values, const factors *f) {
  reals products[GROUP_VECTORS], least[2] = {splat(1), splat(1)};
  TALLY_UNROLL
  for (int v = 0; v < GROUP_VECTORS; v++) products[v] = splat(1);
  for (int64_t row = 0; row < f->rows; row++) {
    TALLY_UNROLL
    for (int64_t v = 0; v < GROUP_VECTORS; v++) {
      products[v] *= factors_at(f, row * f->pitch + v * LANES);
      least[v % 2] = lesser(magnitude(products[v]), least[v % 2]);
    }
  }
  integers safe = (integers)(lesser(least[0], least[1]) > 0x1p-1020);
  TALLY_UNROLL
  for (int64_t v = 0; v < GROUP_VECTORS; v++) {
    safe &= (integers)(magnitude(products[v]) < 0x1p1020);
    memcpy(values + v * LANES, &products[v], sizeof(reals));
  }
  return !any(~safe);
}

/* Multiplies down the rows. Only if the plain products are in doubt are the factors' exponents kept
 * apart. Scaling by powers of two is exact, so a product has the same bits either way. */
TALLY_INLINE void multiply_rows(scaled_products *products, factors f) {
  for (int i = 0; i < TALLY_GROUP; i++) products->exponents[i] = 0;
  if (multiply_plainly(products->values, &f)) return;
  for (int i = 0; i < TALLY_GROUP; i++) products->values[i] = 1;
  for (int64_t row = 0; row < f.rows; row++) {
    reals x[GROUP_VECTORS];
    TALLY_UNROLL
    for (int64_t v = 0; v < GROUP_VECTORS; v++) x[v] = factors_at(&f, row * f.pitch + v * LANES);
    GROUP_LOOP
    for (int i = 0; i < TALLY_GROUP; i++) {
      const tally_product factor = tally_product_of(((const double *)x)[i]);
      products->values[i] *= tally_significand(factor);
      products->exponents[i] += factor.exponent;
    }
  }
}

/* `kept` times product `i` of the group. */
TALLY_INLINE tally_product times_product(tally_product kept, const scaled_products *products,
                                         int i) {
  return tally_normalise(tally_significand(kept) * products->values[i],
                         tally_wrap_add(kept.exponent, products->exponents[i]));
}

#endif
