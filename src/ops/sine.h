/* The CPU's sine and cosine, to 1 ulp. They have no branch or fused multiply-add, so they vectorise
 * and give the same bits in every instruction set. Beyond a few periods SLEEF's take over twice as
 * long, and their last digit depends on the other lanes of the vector. */
#ifndef TALLY_OPS_SINE_H
#define TALLY_OPS_SINE_H

#include "ops/word.h"

/* Up to here an angle has fewer than 2^20 quarter turns, so their products below are exact. */
#define TALLY_LARGEST_ANGLE 1.6e6

/* An angle is `quarters` times pi / 2, plus high + low, which is within about pi / 4 of 0. */
typedef struct tally_angle {
  double high, low;
  uint64_t quarters; /* only the low bits count */
} tally_angle;

/* Cody and Waite's reduction of |x|, with pi / 2 in three parts of 33 bits and one of 53. */
TALLY_INLINE tally_angle tally_reduce_angle(double x) {
  const double size = __builtin_fabs(x);
  const double shifted = size * M_2_PI + 0x1.8p52; /* which rounds to an integer */
  const double n = shifted - 0x1.8p52;
  const double second = n * 0x1.0b4611a6p-34, third = n * 0x1.3198a2ep-69;
  const double less_one = size - n * 0x1.921fb544p0;
  const double less_two = less_one - second;
  const double high = less_two - third;
  const double lost = ((less_one - less_two) - second) + ((less_two - high) - third);
  return (tally_angle){high, lost - n * 0x1.b839a252049c1p-104, (uint64_t)tally_bits(shifted)};
}

/* The sine of an angle, from the Taylor series of sine and cosine up to the 17th power. In each,
 * the last addition joins the leading terms to a much smaller rest. */
TALLY_INLINE double tally_sine_of(tally_angle angle) {
  const double r = angle.high, z = r * r, z2 = z * z, z4 = z2 * z2;
  const double odd =
      (1 / 120. - z * (1 / 5040.)) + z2 * (1 / 362880. - z * (1 / 39916800.)) +
      z4 * (1 / 6227020800. - z * (1 / 1307674368000.) + z2 * (1 / 355687428096000.));
  const double even = (1 / 24. - z * (1 / 720.)) + z2 * (1 / 40320. - z * (1 / 3628800.)) +
                      z4 * (1 / 479001600. - z * (1 / 87178291200.) + z2 * (1 / 20922789888000.));
  const double half = 0.5 * z, leading = 1 - half;
  const double sine = r + (r * z * (z * odd - 1 / 6.) + angle.low * leading);
  const double cosine = leading + (((1 - leading) - half) + (z2 * even - r * angle.low));
  const uint64_t swap = -(angle.quarters & 1);
  const uint64_t bits =
      ((uint64_t)tally_bits(cosine) & swap) | ((uint64_t)tally_bits(sine) & ~swap);
  return tally_from_bits((int64_t)(bits ^ angle.quarters >> 1 << 63));
}

/* The angle whose sine is sin(x), or cos(x). */
TALLY_INLINE tally_angle tally_angle_of(double x, bool cosine) {
  tally_angle angle = tally_reduce_angle(x);
  angle.quarters += cosine ? 1 : (uint64_t)tally_bits(x) >> 63 << 1;
  return angle;
}

#endif
