/* Correctly rounded sums and moments, from MPFR. A test that calls these skips without it. */
#ifndef TEST_EXACT_ORACLE_H
#define TEST_EXACT_ORACLE_H

#include <stdint.h>

typedef struct rounded {
  double sum, mean, var, cov; /* the sum is of x alone */
} rounded;

/* `w` may be NULL. Only elements whose `keep` is nonzero count, or all if it is NULL. */
rounded rounded_of(const double *x, const double *y, const double *w, const int32_t *keep,
                   int64_t count);

/* The skew is the root of its correctly rounded square. */
typedef struct rounded_shape {
  double third, fourth, skew, kurtosis;
} rounded_shape;

/* The values must be finite, and the weights too, with a positive sum. `w` may be NULL. */
rounded_shape rounded_shape_of(const double *x, const double *w, int64_t count);

#endif
