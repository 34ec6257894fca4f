/* Integers wide enough to finish exact sums and moments with one rounding. */
#ifndef TALLY_PLAN_WIDE_H
#define TALLY_PLAN_WIDE_H

#include "ops/exact.h"

/* The widest number is in a skew: a product of six sums with twelve factors between them. */
enum { TALLY_WIDE_DIGITS = (12 * TALLY_DOUBLE_SPAN + 6 * 256) / TALLY_LIMB_BITS + 8 };

/* digit[i] counts units of 2^(52 (low + i)), and is below 2^52. The first and last are not zero, so
 * the work depends on the digits in use and not on the range. Zero has none. */
typedef struct tally_wide {
  bool negative;
  int32_t low, count;
  int64_t digit[TALLY_WIDE_DIGITS];
} tally_wide;

/* The sum of limbs[i] times 2^(52 i), which may be any integers. */
void tally_wide_set(tally_wide *out, const tally_word *limbs, int32_t count);

/* `out` must not be an operand. */
void tally_wide_multiply(tally_wide *out, const tally_wide *a, const tally_wide *b);
void tally_wide_subtract(tally_wide *out, const tally_wide *a, const tally_wide *b);

/* The doubles nearest to a 2^scale and to (a / b) 2^scale, with ties to even. b is positive. */
double tally_wide_round(const tally_wide *a, int32_t scale);
double tally_wide_round_quotient(const tally_wide *a, const tally_wide *b, int32_t scale);

#endif
