/* The fast way into an exact sum, for doubles of similar size.
 *
 * Adding the anchor 1.5 * 2^(unit + 52) to x rounds x to a whole number of units. If the result has
 * the anchor's exponent, their bits differ by that number, which can be summed as an integer. What
 * the rounding left over is exact, and is cut in the same way with a unit 51 bits lower. A value
 * fits a window of such slices if nothing is left after the last. Any other goes the slow way, so
 * the choice of window affects only the speed. */
#ifndef TALLY_OPS_SLICES_H
#define TALLY_OPS_SLICES_H

#include "ops/exact.h"

enum {
  TALLY_SLICE_BITS = 51,
  TALLY_SLICE_TERMS = 1 << (63 - TALLY_SLICE_BITS), /* the most that an int64_t can sum */
  TALLY_HIGHEST_UNIT = 1023 - TALLY_MANTISSA_BITS
};

/* The exponent of x's highest bit. It is -1023 for zero and subnormals, and 1024 if x is not
 * finite. */
TALLY_INLINE int32_t tally_exponent_of(double x) {
  return (int32_t)(tally_bits(x) >> TALLY_MANTISSA_BITS & 2047) - 1023;
}

TALLY_INLINE double tally_anchor(int32_t unit) {
  return tally_from_bits((int64_t)(2 * (unit + TALLY_MANTISSA_BITS + 1023) + 1)
                         << (TALLY_MANTISSA_BITS - 1));
}

/* The first slice's unit, in a window for magnitudes below 2^top, or as near as doubles allow. */
TALLY_INLINE int32_t tally_window_unit(int32_t top, int nslices) {
  const int32_t lowest = TALLY_LOWEST_EXPONENT + (nslices - 1) * TALLY_SLICE_BITS;
  const int32_t unit = top - TALLY_SLICE_BITS;
  if (unit < lowest) return lowest;
  return unit < TALLY_HIGHEST_UNIT ? unit : TALLY_HIGHEST_UNIT;
}

/* A product of n doubles is the sum of 2^(n - 1) terms, since each multiplication yields its
 * rounded value and its error. That needs every bit to be within the range of doubles. A term that
 * overflows fits no window, and none underflows if each factor is 0 or at least this large. */
enum { TALLY_MOST_TERMS = 1 << (TALLY_MOST_FACTORS - 1) };
#define TALLY_SMALLEST_FACTOR 0x1p-300

/* How many slices below the rounded product a term starts. Each set bit of the term's number means
 * that it is the rounding error of one multiplication, which puts it one slice lower. */
TALLY_INLINE int tally_term_depth(int term) { return (term & 1) + (term >> 1); }

#endif
