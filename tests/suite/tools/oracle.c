#include "oracle.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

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

double oracle_sum(const double *x, int64_t count) {
  quad sum = 0;
  for (int64_t i = 0; i < count; i++) sum += x[i];
  return (double)sum;
}
