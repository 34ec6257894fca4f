/* Sums and moments in 113-bit arithmetic. */
#ifndef TEST_ORACLE_H
#define TEST_ORACLE_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __SIZEOF_FLOAT128__
typedef __float128 quad;
#else
typedef long double quad; /* 113 bits on AArch64 */
#endif

/* The promised accuracy of variances and covariances, relative to the spread. */
#define MOMENT_TOLERANCE 1e-12

typedef struct oracle_moments {
  double mean_x, mean_y, var_x, var_y, cov;
} oracle_moments;

/* `w` may be NULL. A moment is NaN where the contracts say so. */
oracle_moments oracle_moments_of(const double *x, const double *y, const double *w, int64_t count);

/* The errors allowed in mean_x and in cov. */
double oracle_mean_tolerance(const oracle_moments *moments);
double oracle_cov_tolerance(const oracle_moments *moments);

/* A right value, and the error that is allowed in it. */
typedef struct oracle_value {
  double value, tolerance;
} oracle_value;

typedef struct oracle_shape {
  oracle_value third, fourth, skew, kurtosis;
  /* Whether weighted powers of the deviations come near overflow or underflow, where the default
   * mode promises no accuracy. */
  bool extreme;
} oracle_shape;

/* The central moments beyond the variance. `w` may be NULL. */
oracle_shape oracle_shape_of(const double *x, const double *w, int64_t count);

oracle_value oracle_correlation(const oracle_moments *moments);

double oracle_sum(const double *x, int64_t count);

#endif
