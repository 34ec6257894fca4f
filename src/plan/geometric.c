/* The edges of logarithmic bins: lo times the powers of the ratio (hi / lo)^(1 / bins).
 *
 * They must have the same bits on every machine, so only operations that IEEE 754 rounds correctly
 * are used, and none from the maths library. The arithmetic has about 100 bits, so each edge is the
 * double nearest to its true value. */
#include "ops/sum.h"
#include "plan/edges.h"

#include <math.h>

/* (high + low) * 2^exponent, with `high` from 0.5 to 1, so that no product overflows. */
typedef struct scaled {
  double high, low;
  int exponent;
} scaled;

static scaled scaled_of(double high, double low, int exponent) {
  const tally_sum sum = tally_sum_of(high, low);
  int shift = 0;
  const double fraction = frexp(sum.high, &shift);
  return (scaled){fraction, sum.low * (fraction / sum.high), exponent + shift};
}

static double leading_half(double x) {
  const double spread = x * (0x1p27 + 1);
  return spread - (spread - x);
}

/* Dekker's product. */
static scaled times(scaled a, scaled b) {
  const double a1 = leading_half(a.high), a2 = a.high - a1;
  const double b1 = leading_half(b.high), b2 = b.high - b1;
  const double high = a.high * b.high;
  const double error = ((a1 * b1 - high) + a1 * b2 + a2 * b1) + a2 * b2;
  return scaled_of(high, error + (a.high * b.low + a.low * b.high), a.exponent + b.exponent);
}

static scaled times_power(scaled factor, scaled base, int64_t power) {
  for (; power; power >>= 1) {
    if (power & 1) factor = times(factor, base);
    if (power > 1) base = times(base, base);
  }
  return factor;
}

/* A value that is halfway between two doubles, as 1e23 is, must not be moved off the tie by the
 * errors in its last bits. Shortening `low` removes them. */
static double rounded(scaled x) { return ldexp(x.high + leading_half(x.low), x.exponent); }

static scaled times_ten_to(double x, int power) {
  const scaled tenth = scaled_of(0.1, -0x1.999999999999ap-58, 0);
  return power < 0 ? times_power(scaled_of(x, 0, 0), tenth, -power)
                   : times_power(scaled_of(x, 0, 0), scaled_of(10, 0, 0), power);
}

/* A bound such as 1e-3 stands for that decimal number, and not for the double beside it, if it has
 * at most six digits. Otherwise the decades between two bounds could miss their own doubles. */
static scaled as_typed(double bound) {
  const scaled exact = scaled_of(bound, 0, 0);
  const int last_digit = (int)floor((exact.exponent - 1) * 0.30103) - 6;
  const scaled decimal = times_ten_to(rint(rounded(times_ten_to(bound, -last_digit))), last_digit);
  return rounded(decimal) == bound ? decimal : exact;
}

/* The ratio to about 45 bits: a product of repeated square roots, one for each binary digit of
 * 1 / bins. */
static double rough_ratio(double lo, double hi, int64_t bins) {
  double ratio = 1;
  double root = sqrt(hi) / sqrt(lo);
  int64_t remainder = 1;
  while (root > 1) {
    remainder *= 2;
    if (remainder >= bins) ratio *= root;
    remainder %= bins;
    root = sqrt(root);
  }
  return ratio;
}

/* One step of Newton's method for lo * ratio^bins = hi. */
static scaled refined(scaled ratio, scaled lo, scaled hi, int64_t bins) {
  const scaled reached = times_power(lo, ratio, bins);
  const double unit = ldexp(1, hi.exponent - reached.exponent);
  const double lacking = (hi.high * unit - reached.high) + (hi.low * unit - reached.low);
  return times(ratio, scaled_of(1, lacking / reached.high / (double)bins, 0));
}

void tally_geometric_edges(double lo, double hi, int64_t bins, double *row, int64_t count) {
  enum { NEWTON_STEPS = 2 };
  const bool valid = isnormal(lo) && 0 < lo && lo < hi && isfinite(hi);
  for (int64_t k = 0; k < count; k++) row[k] = !valid ? NAN : k ? hi : lo;
  if (!valid || bins < 2) return;
  scaled edge = as_typed(lo);
  const scaled last = as_typed(hi);
  scaled ratio = scaled_of(rough_ratio(lo, hi, bins), 0, 0);
  for (int step = 0; step < NEWTON_STEPS; step++) ratio = refined(ratio, edge, last, bins);
  for (int64_t k = 1; k < count && k < bins; k++) {
    edge = times(edge, ratio);
    row[k] = rounded(edge);
  }
}
