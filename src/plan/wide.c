/* Multiple-precision arithmetic, and its correct rounding to a double. */
#include "plan/wide.h"

#include <string.h>

typedef unsigned __int128 uint128;

static void trim(tally_wide *x) {
  while (x->count && !x->digit[x->count - 1]) x->count--;
  int32_t zeros = 0;
  while (zeros < x->count && !x->digit[zeros]) zeros++;
  x->low += zeros;
  x->count -= zeros;
  if (zeros) memmove(x->digit, x->digit + zeros, x->count * sizeof *x->digit);
  if (!x->count) x->negative = false;
}

/* Brings every digit into range, and returns what is carried out of the last. */
static int64_t propagate(tally_wide *x) {
  int64_t carry = 0;
  for (int32_t i = 0; i < x->count; i++) {
    const int64_t low = (x->digit[i] & TALLY_LIMB_MASK) + carry;
    carry = (x->digit[i] >> TALLY_LIMB_BITS) + (low >> TALLY_LIMB_BITS);
    x->digit[i] = low & TALLY_LIMB_MASK;
  }
  return carry;
}

/* Turns digits of any sign and size into a valid tally_wide. */
static void normalise(tally_wide *x) {
  const int64_t top = propagate(x);
  x->digit[x->count++] = top;
  x->negative = top < 0;
  if (x->negative) {
    for (int32_t i = 0; i < x->count; i++) x->digit[i] = -x->digit[i];
    propagate(x);
  }
  trim(x);
}

void tally_wide_set(tally_wide *out, const tally_word *limbs, int32_t count) {
  while (count && !limbs[count - 1].integer) count--;
  out->low = 0;
  while (out->low < count && !limbs[out->low].integer) out->low++;
  out->count = count - out->low;
  for (int32_t i = 0; i < out->count; i++) out->digit[i] = limbs[out->low + i].integer;
  normalise(out);
}

void tally_wide_multiply(tally_wide *out, const tally_wide *a, const tally_wide *b) {
  out->negative = a->negative != b->negative;
  out->low = a->low + b->low;
  out->count = a->count + b->count;
  uint128 column = 0;
  for (int32_t k = 0; k < out->count; k++) {
    for (int32_t i = k < b->count ? 0 : k - b->count + 1; i <= k && i < a->count; i++)
      column += (uint128)(uint64_t)a->digit[i] * (uint64_t)b->digit[k - i];
    out->digit[k] = (int64_t)column & TALLY_LIMB_MASK;
    column >>= TALLY_LIMB_BITS;
  }
  trim(out);
}

static int32_t end_of(const tally_wide *x) { return x->low + x->count; }

static int64_t signed_digit(const tally_wide *x, int32_t place) {
  if (place < x->low || place >= end_of(x)) return 0;
  return x->negative ? -x->digit[place - x->low] : x->digit[place - x->low];
}

void tally_wide_subtract(tally_wide *out, const tally_wide *a, const tally_wide *b) {
  /* A zero has no digits, so the other operand alone decides which digits the difference has. */
  const tally_wide *first = a->count ? a : b;
  const tally_wide *second = b->count ? b : a;
  out->low = first->low < second->low ? first->low : second->low;
  out->count = (end_of(first) > end_of(second) ? end_of(first) : end_of(second)) - out->low;
  for (int32_t i = 0; i < out->count; i++)
    out->digit[i] = signed_digit(a, out->low + i) - signed_digit(b, out->low + i);
  normalise(out);
}

/* A magnitude is `bits` times 2^exponent, and less than one such unit more if it is `inexact`. */
typedef struct leading {
  uint128 bits;
  int32_t exponent;
  bool inexact;
} leading;

static int32_t bit_length(uint64_t x) { return 64 - __builtin_clzll(x); }

/* The first `length` bits of a number that is not zero. */
static leading leading_bits(const tally_wide *x, int32_t length) {
  const int32_t end = (end_of(x) - 1) * TALLY_LIMB_BITS + bit_length(x->digit[x->count - 1]);
  leading top = {0, end - length, false};
  for (int32_t i = x->count - 1; i >= 0 && !top.inexact; i--) {
    const uint64_t digit = (uint64_t)x->digit[i];
    const int32_t shift = (x->low + i) * TALLY_LIMB_BITS - top.exponent;
    const int32_t dropped = shift < -TALLY_LIMB_BITS ? TALLY_LIMB_BITS : -shift;
    top.bits |= shift >= 0 ? (uint128)digit << shift : digit >> dropped;
    top.inexact = shift < 0 && digit >> dropped << dropped != digit;
  }
  return top;
}

/* The leading bits that are kept for rounding: more than a double's 53, and few enough for an
 * int64_t even if a quotient has one more. */
enum { ROUNDED_BITS = 56 };

static double nearest(leading x, bool negative, int32_t scale) {
  enum { PRECISION = 53, INFINITE_PLACE = 2046 };
  const uint64_t bits = (uint64_t)x.bits;
  int32_t dropped = bit_length(bits) - PRECISION;
  int32_t place = x.exponent + scale + dropped - TALLY_LOWEST_EXPONENT;
  if (place < 0) {
    dropped = dropped - place < 63 ? dropped - place : 63;
    place = 0;
  }
  const uint64_t kept = bits >> dropped;
  const uint64_t rest = bits - (kept << dropped);
  const uint64_t half = UINT64_C(1) << (dropped - 1);
  const bool up = rest > half || (rest == half && (x.inexact || kept & 1));
  /* The significand's leading bit, and a carry out of it, add to the exponent's field. */
  const double magnitude =
      place < INFINITE_PLACE
          ? tally_from_bits((int64_t)(((uint64_t)place << (PRECISION - 1)) + kept + up))
          : INFINITY;
  return negative ? -magnitude : magnitude;
}

double tally_wide_round(const tally_wide *a, int32_t scale) {
  return a->count ? nearest(leading_bits(a, ROUNDED_BITS), a->negative, scale) : 0;
}

static void set_leading(tally_wide *out, leading x, bool negative) {
  const int32_t shift = (x.exponent % TALLY_LIMB_BITS + TALLY_LIMB_BITS) % TALLY_LIMB_BITS;
  const uint128 bits = x.bits << shift;
  const tally_word limbs[] = {{(int64_t)bits & TALLY_LIMB_MASK},
                              {(int64_t)(bits >> TALLY_LIMB_BITS)}};
  tally_wide_set(out, limbs, 2);
  out->low += (x.exponent - shift) / TALLY_LIMB_BITS;
  out->negative = negative;
}

/* The quotient of the leading bits is the true one's, or one too many. The remainder tells which.
 */
double tally_wide_round_quotient(const tally_wide *a, const tally_wide *b, int32_t scale) {
  if (!a->count) return 0;
  const leading above = leading_bits(a, 64 + ROUNDED_BITS);
  const leading below = leading_bits(b, 64);
  // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): its top bit is set
  leading quotient = {above.bits / below.bits, above.exponent - below.exponent, false};
  tally_wide estimate;
  tally_wide product;
  tally_wide remainder;
  set_leading(&estimate, quotient, a->negative);
  tally_wide_multiply(&product, &estimate, b);
  tally_wide_subtract(&remainder, a, &product);
  quotient.inexact = remainder.count != 0;
  if (quotient.inexact && remainder.negative != a->negative) quotient.bits--;
  return nearest(quotient, a->negative, scale);
}
