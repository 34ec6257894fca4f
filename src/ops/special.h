/* Bessel functions and elliptic integrals. They are short loops, since the GPU libraries' routines
 * would double the size of the kernels and take more registers than those can spare. */
#ifndef TALLY_OPS_SPECIAL_H
#define TALLY_OPS_SPECIAL_H

#include "ops/word.h"

/* A Bessel function takes time in proportion to its order, so higher orders give NaN. */
enum { TALLY_MAX_BESSEL_ORDER = 10000 };

/* J or Y, at orders 0 and 1. */
typedef struct tally_bessel_start {
  double zeroth, first;
} tally_bessel_start;

/* From here on, the asymptotic series reaches a double's precision. */
enum { TALLY_BESSEL_FAR = 25 };

/* Miller's downward recurrence, on J(k) k! / (x / 2)^k so that nothing overflows. The sums are that
 * of the even orders, which is 1, and Neumann's for Y (Abramowitz and Stegun, 9.1.46 and 9.1.88).
 */
TALLY_INLINE tally_bessel_start tally_bessel_near(double x, bool second_kind) {
  const double logarithm = second_kind ? log(x) - 0.11593151565841245 : 0; /* log(2) - gamma */
  const double half = 0.5 * x;
  double value = 1;
  double above = 0;
  double norm = 0;
  double even = 0;
  double odd = 0;
  TALLY_ROLLED
  for (int32_t k = 3 * TALLY_BESSEL_FAR; k > 0; k--) {
    const double term = k > 1 ? (k & 2 ? -4.0 : 4.0) * k / (k * k - (k & 1)) * value : 0;
    const double factor = half / k;
    norm = (norm + (k & 1 ? 0 : 2 * value)) * factor;
    even = (even + (k & 1 ? 0 : term)) * factor;
    odd = (odd + (k & 1 ? term : 0)) * factor;
    const double below = value - above * (factor * half / (k + 1));
    above = value;
    value = below;
  }
  const double scale = 1 / (norm + value);
  const tally_bessel_start j = {value * scale, above * half * scale};
  if (!second_kind) return j;
  return (tally_bessel_start){M_2_PI * (logarithm * j.zeroth - even * scale),
                              M_2_PI * ((logarithm - 1) * j.first - odd * scale) -
                                  M_2_PI * j.zeroth / x};
}

/* Hankel's series (9.2.5 and 9.2.6), given the cosine and sine of its phase, in any scale. */
TALLY_INLINE double tally_hankel(int32_t order, double x, double cosine, double sine) {
  double sum = 0;
  TALLY_ROLLED
  for (int32_t k = 1; k <= TALLY_BESSEL_FAR; k++) {
    const double factor = (4 * order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x);
    const double turned = -sine * factor;
    sum += cosine;
    sine = cosine * factor;
    cosine = turned;
  }
  return sum;
}

/* One tangent gives the sine and the cosine. Each further order, and Y, lags by a quarter turn. */
TALLY_INLINE tally_bessel_start tally_bessel_far(double x, bool second_kind) {
  const double t = tan(0.5 * x);
  const double scale = 0.5 * M_2_SQRTPI / (__builtin_sqrt(x) * (1 + t * t));
  const double ahead = (2 * t + (1 - t * t)) * scale;
  const double behind = (2 * t - (1 - t * t)) * scale;
  const double cosine = second_kind ? behind : ahead;
  const double sine = second_kind ? -ahead : behind;
  return (tally_bessel_start){tally_hankel(0, x, cosine, sine), tally_hankel(1, x, sine, -cosine)};
}

/* Steps a Bessel function from its values at orders 0 and 1 up to order n. This is stable for Y,
 * and for J while n <= x. */
TALLY_INLINE double tally_bessel_upward(int32_t n, double x, bool second_kind) {
  if (x == __builtin_inf()) return 0;
  const tally_bessel_start start =
      x < TALLY_BESSEL_FAR ? tally_bessel_near(x, second_kind) : tally_bessel_far(x, second_kind);
  double value = start.zeroth;
  double next = x == 0 && second_kind ? value : start.first;
  TALLY_ROLLED
  for (int32_t k = 1; k <= n; k++) {
    const double after = tally_is_finite(next) ? 2 * k / x * next - value : next;
    value = next;
    next = after;
  }
  return value;
}

/* J(n) / J(below), for below <= x < below + 1 <= n. The ratio of neighbouring orders is a continued
 * fraction, which has converged to a double's precision when it starts this far above n. */
TALLY_INLINE double tally_bessel_decay(int32_t n, int32_t below, double x) {
  double ratio = 0;
  double product = 1;
  TALLY_ROLLED
  for (int32_t k = n + 40 + n / 16; k > below; k--) {
    ratio = x / (2 * k - x * ratio);
    if (k <= n) product *= ratio;
  }
  return product;
}

/* As the C library's jn() and yn(), the order is truncated. */
TALLY_INLINE double tally_bessel_j(double order, double x) {
  if (!(__builtin_fabs(order) <= TALLY_MAX_BESSEL_ORDER)) return __builtin_nan("");
  const int32_t n = (int32_t)__builtin_fabs(order);
  const double size = __builtin_fabs(x);
  const int32_t below = size < n ? (int32_t)size : n;
  double value = tally_bessel_upward(below, size, false);
  if (below < n) value *= tally_bessel_decay(n, below, size);
  return n & 1 && (order < 0) != (tally_bits(x) < 0) ? -value : value;
}

TALLY_INLINE double tally_bessel_y(double order, double x) {
  if (!(__builtin_fabs(order) <= TALLY_MAX_BESSEL_ORDER)) return __builtin_nan("");
  const int32_t n = (int32_t)__builtin_fabs(order);
  const double value = tally_bessel_upward(n, x, true);
  return n & 1 && order < 0 ? -value : value;
}

/* The complete elliptic integral of the first or the second kind, of modulus k, by the
 * arithmetic-geometric mean (DLMF 19.8.5 and 19.8.6). The modulus nearest to 1 takes 8 steps. */
TALLY_INLINE double tally_elliptic(double k, bool second_kind) {
  if (__builtin_fabs(k) == 1) return second_kind ? 1 : __builtin_inf();
  double arithmetic = 1;
  double geometric = __builtin_sqrt((1 - k) * (1 + k));
  double factor = 1 - 0.5 * k * k;
  TALLY_ROLLED
  for (int32_t weight = 1; weight < 1 << 9; weight *= 2) {
    const double half_gap = 0.5 * (arithmetic - geometric);
    factor -= weight * half_gap * half_gap;
    geometric = __builtin_sqrt(arithmetic * geometric);
    arithmetic -= half_gap;
  }
  return M_PI_2 / arithmetic * (second_kind ? factor : 1);
}

#endif
