#include "oracle.h"

#include <float.h>
#include <math.h>

static bool all_finite(const double *x, int64_t count) {
  for (int64_t i = 0; i < count; i++)
    if (!isfinite(x[i])) return false;
  return true;
}

/* -1 if the weights make every moment NaN. */
static int64_t heaviest_of(const double *w, int64_t count) {
  if (count == 0) return -1;
  if (!w) return 0;
  int64_t heaviest = 0;
  for (int64_t i = 0; i < count; i++) {
    if (!isfinite(w[i]) || w[i] < 0) return -1;
    if (w[i] > w[heaviest]) heaviest = i;
  }
  return w[heaviest] > 0 ? heaviest : -1;
}

/* The heaviest element lies within sqrt(count) deviations of the mean. Measuring from it therefore
 * cancels at most log2(count) of the 113 bits, and constant data has a variance of exactly 0. */
oracle_moments oracle_moments_of(const double *x, const double *y, const double *w, int64_t count) {
  const int64_t heaviest = heaviest_of(w, count);
  if (heaviest < 0) return (oracle_moments){NAN, NAN, NAN, NAN, NAN};
  quad total = 0, sx = 0, sy = 0, sxx = 0, syy = 0, sxy = 0;
  for (int64_t i = 0; i < count; i++) {
    const quad weight = w ? w[i] : 1, dx = (quad)x[i] - x[heaviest], dy = (quad)y[i] - y[heaviest];
    const quad wx = weight * dx, wy = weight * dy;
    total += weight, sx += wx, sy += wy;
    sxx += wx * dx, syy += wy * dy, sxy += wx * dy;
  }
  const quad mx = sx / total, my = sy / total;
  oracle_moments moments = {(double)(x[heaviest] + mx), (double)(y[heaviest] + my),
                            (double)(sxx / total - mx * mx), (double)(syy / total - my * my),
                            (double)(sxy / total - mx * my)};
  if (!all_finite(x, count)) moments.mean_x = moments.var_x = moments.cov = NAN;
  if (!all_finite(y, count)) moments.mean_y = moments.var_y = moments.cov = NAN;
  return moments;
}

double oracle_mean_tolerance(const oracle_moments *moments) {
  return 2 * DBL_EPSILON * fabs(moments->mean_x) + MOMENT_TOLERANCE * sqrt(moments->var_x);
}

double oracle_cov_tolerance(const oracle_moments *moments) {
  return MOMENT_TOLERANCE * sqrt(moments->var_x) * sqrt(moments->var_y);
}

static bool is_extreme(quad sum) { return sum != 0 && !(sum > 1e-280 && sum < 1e280); }

/* In two passes. An odd moment may cancel, so its error is relative to the mean of |d|^3. */
oracle_shape oracle_shape_of(const double *x, const double *w, int64_t count) {
  const int64_t heaviest = heaviest_of(w, count);
  if (heaviest < 0 || !all_finite(x, count)) return (oracle_shape){{NAN}, {NAN}, {NAN}, {NAN}};
  quad total = 0, first = 0, second = 0, third = 0, cubes = 0, fourth = 0;
  for (int64_t i = 0; i < count; i++) {
    total += w ? w[i] : 1;
    first += (w ? w[i] : 1) * ((quad)x[i] - x[heaviest]);
  }
  const quad offset = first / total;
  for (int64_t i = 0; i < count; i++) {
    const quad d = ((quad)x[i] - x[heaviest]) - offset, square = (w ? w[i] : 1) * d * d;
    second += square, third += square * d, fourth += square * d * d;
    cubes += square * (d < 0 ? -d : d);
  }
  const quad variance = second / total, scale = second * (quad)sqrtl((long double)variance);
  const double m4 = (double)(fourth / total), kurtosis = (double)(fourth / second / variance);
  return (oracle_shape){{(double)(third / total), MOMENT_TOLERANCE * (double)(cubes / total)},
                        {m4, MOMENT_TOLERANCE * m4},
                        {(double)(third / scale), MOMENT_TOLERANCE * (double)(cubes / scale)},
                        {kurtosis, MOMENT_TOLERANCE * kurtosis},
                        is_extreme(fourth) || is_extreme(second) || is_extreme(second * variance) ||
                            is_extreme(variance * variance)};
}

oracle_value oracle_correlation(const oracle_moments *moments) {
  const bool defined = isnormal(moments->var_x) && isnormal(moments->var_y);
  return (oracle_value){defined ? moments->cov / sqrt(moments->var_x) / sqrt(moments->var_y) : NAN,
                        MOMENT_TOLERANCE};
}

double oracle_sum(const double *x, int64_t count) {
  quad sum = 0;
  for (int64_t i = 0; i < count; i++) sum += x[i];
  return (double)sum;
}
