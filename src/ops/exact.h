/* The exact sum of products of up to five doubles, as a fixed-point integer that is wide
 * enough for all of them. Only integer arithmetic is used, so the result depends neither on the
 * order of the terms, nor on how they are divided, nor on the machine.
 *
 * The state is a word of marks and then limbs, lowest first. With n factors, limb i counts units of
 * 2^(52 i - 1074 n). A limb may hold any int64_t: an addition that overflows one carries into the
 * next at once, so nobody has to count additions. All zero is the empty sum. */
#ifndef TALLY_OPS_EXACT_H
#define TALLY_OPS_EXACT_H

#include "ops/form.h"

enum { TALLY_EXACT_MARKS, TALLY_EXACT_LIMBS };

/* Terms that are not finite leave only a mark. A product leaves TALLY_MARK_NAN for any of them. */
enum { TALLY_MARK_PLUS_INFINITY = 1, TALLY_MARK_MINUS_INFINITY = 2, TALLY_MARK_NAN = 4 };

enum {
  TALLY_MOST_FACTORS = 3, /* of the primitive TALLY_EXACT, which has tuned kernels */
  TALLY_MOST_LONG_FACTORS = 5,
  /* The widest at which a double always falls into two limbs. One in 2,048 additions may carry. */
  TALLY_LIMB_BITS = 52,
  TALLY_MANTISSA_BITS = 52,
  TALLY_LOWEST_EXPONENT = -1074, /* of a double's lowest bit */
  TALLY_DOUBLE_SPAN = 1024 - TALLY_LOWEST_EXPONENT
};

#define TALLY_LIMB_MASK ((INT64_C(1) << TALLY_LIMB_BITS) - 1)

/* The size of a state, which has room for 2^64 terms of the greatest magnitude. */
#define TALLY_EXACT_WORDS(nfactors)                                                                \
  (TALLY_EXACT_LIMBS +                                                                             \
   ((nfactors) * TALLY_DOUBLE_SPAN + 64 + TALLY_LIMB_BITS - 1) / TALLY_LIMB_BITS)

/* An exact sum that terms are added to. If it is `shared`, any number of threads may add at
 * once. */
typedef struct tally_exact {
  tally_word *state;
  int32_t nfactors;
  bool shared;
} tally_exact;

TALLY_INLINE void tally_exact_mark(tally_exact sum, int64_t marks) {
  int64_t *word = &sum.state[TALLY_EXACT_MARKS].integer;
  if (sum.shared)
    __atomic_fetch_or(word, marks, __ATOMIC_RELAXED);
  else
    *word |= marks;
}

/* Adds to one word of the state, and returns whether that overflowed. */
TALLY_INLINE bool tally_exact_add_to_word(tally_exact sum, int32_t word, int64_t amount) {
  int64_t *limb = &sum.state[word].integer;
  int64_t total = 0;
  if (sum.shared)
    return amount && __builtin_add_overflow(__atomic_fetch_add(limb, amount, __ATOMIC_RELAXED),
                                            amount, &total);
  return __builtin_add_overflow(*limb, amount, limb);
}

/* Adds `amount` units of one limb. */
TALLY_INLINE void tally_exact_deposit(tally_exact sum, int32_t limb, int64_t amount) {
  enum { WRAP = 1 << (64 - TALLY_LIMB_BITS) };
  int32_t word = TALLY_EXACT_LIMBS + limb;
  while (__builtin_expect(tally_exact_add_to_word(sum, word, amount), false)) {
    amount = amount < 0 ? -WRAP : WRAP;
    if (++word < TALLY_EXACT_WORDS(sum.nfactors)) continue;
    tally_exact_mark(sum, TALLY_MARK_NAN);
    break;
  }
}

/* Adds count times 2^exponent, which must be the place of a bit that some term could have. */
TALLY_INLINE void tally_exact_add_scaled(tally_exact sum, int64_t count, int32_t exponent) {
  const uint32_t place = (uint32_t)(exponent - sum.nfactors * TALLY_LOWEST_EXPONENT);
  const int32_t limb = (int32_t)(place / TALLY_LIMB_BITS);
  const uint32_t shift = place % TALLY_LIMB_BITS;
  tally_exact_deposit(sum, limb, (int64_t)((uint64_t)count << shift) & TALLY_LIMB_MASK);
  tally_exact_deposit(sum, limb + 1, count >> (TALLY_LIMB_BITS - shift));
}

/* The magnitude of a finite double is `significand` times 2^(place - 1074). */
typedef struct tally_factor {
  uint64_t significand;
  uint32_t place;
} tally_factor;

TALLY_INLINE tally_factor tally_factor_of(double x) {
  const uint64_t magnitude = (uint64_t)(tally_bits(x) & INT64_MAX);
  const uint32_t biased = (uint32_t)(magnitude >> TALLY_MANTISSA_BITS);
  const uint32_t place = biased - (biased != 0);
  return (tally_factor){magnitude - ((uint64_t)place << TALLY_MANTISSA_BITS), place};
}

TALLY_INLINE int64_t tally_exact_marks_of(double x, int nfactors) {
  if (nfactors > 1 || __builtin_isnan(x)) return TALLY_MARK_NAN;
  return x > 0 ? TALLY_MARK_PLUS_INFINITY : TALLY_MARK_MINUS_INFINITY;
}

/* Multiplies a number of `count` digits, which gains one. Its top digit may exceed a limb's bits.
 */
TALLY_INLINE void tally_digits_scale(uint64_t *digits, int count, uint64_t by) {
  uint64_t carry = 0;
  TALLY_UNROLL
  for (int d = 0; d < count; d++) {
    const unsigned __int128 product = (unsigned __int128)digits[d] * by + carry;
    digits[d] = (uint64_t)product & TALLY_LIMB_MASK;
    carry = (uint64_t)(product >> TALLY_LIMB_BITS);
  }
  digits[count] = carry;
}

/* Adds a, a b or a b c, or subtracts it if `sign` is -1 and not 0. */
TALLY_INLINE void tally_exact_add_factors(tally_exact sum, tally_factor a, tally_factor b,
                                          tally_factor c, int64_t sign) {
  const uint32_t place = a.place + b.place + c.place;
  const int32_t limb = (int32_t)(place / TALLY_LIMB_BITS);
  const uint32_t shift = place % TALLY_LIMB_BITS;
  uint64_t digits[TALLY_MOST_FACTORS + 1] = {a.significand << shift & TALLY_LIMB_MASK,
                                             a.significand >> (TALLY_LIMB_BITS - shift)};
  if (sum.nfactors > 1) tally_digits_scale(digits, 2, b.significand);
  if (sum.nfactors > 2) tally_digits_scale(digits, 3, c.significand);

  TALLY_UNROLL
  for (int d = 0; d <= TALLY_MOST_FACTORS; d++)
    if (d <= sum.nfactors) tally_exact_deposit(sum, limb + d, ((int64_t)digits[d] ^ sign) - sign);
}

/* Adds x, x y or x y z, unrounded. Factors beyond the sum's number are ignored. */
TALLY_INLINE void tally_exact_add(tally_exact sum, double x, double y, double z) {
  if (sum.nfactors < 2) y = 0;
  if (sum.nfactors < 3) z = 0;
  if (__builtin_expect(!tally_is_finite(x) || !tally_is_finite(y) || !tally_is_finite(z), false)) {
    tally_exact_mark(sum, tally_exact_marks_of(x, sum.nfactors));
    return;
  }
  const int64_t sign = (tally_bits(x) ^ tally_bits(y) ^ tally_bits(z)) >> 63;
  tally_exact_add_factors(sum, tally_factor_of(x), tally_factor_of(y), tally_factor_of(z), sign);
}

/* Adds `from` to `into`, and leaves the sum in canonical form: every limb but the top one is at
 * least -2^51 and below 2^51. So equal sums have equal bytes, and a negative one has few limbs
 * too. */
TALLY_INLINE void tally_exact_merge(tally_word *into, const tally_word *from, int nfactors) {
  const int64_t half = INT64_C(1) << (TALLY_LIMB_BITS - 1);
  const int top = TALLY_EXACT_WORDS(nfactors) - 1;
  int64_t carry = 0;
  for (int w = TALLY_EXACT_LIMBS; w < top; w++) {
    const int64_t a = into[w].integer;
    const int64_t b = from[w].integer;
    if (!(a | b | carry)) continue;
    const int64_t low = (a & TALLY_LIMB_MASK) + (b & TALLY_LIMB_MASK) + half + carry;
    into[w].integer = (low & TALLY_LIMB_MASK) - half;
    carry = (a >> TALLY_LIMB_BITS) + (b >> TALLY_LIMB_BITS) + (low >> TALLY_LIMB_BITS);
  }
  const tally_exact sum = {into, nfactors, false};
  tally_exact_deposit(sum, top - TALLY_EXACT_LIMBS, from[top].integer);
  tally_exact_deposit(sum, top - TALLY_EXACT_LIMBS, carry);
  tally_exact_mark(sum, from[TALLY_EXACT_MARKS].integer);
}

/* The primitive TALLY_EXACT. Its factors are its value and its extras. */

TALLY_INLINE int tally_form_factors(const tally_form *form) { return 1 + form->nextras; }

TALLY_INLINE int tally_exact_words(const tally_form *form) {
  return TALLY_EXACT_WORDS(tally_form_factors(form));
}

/* Any number of threads may add to a `shared` state at once. */
TALLY_INLINE void tally_exact_add_element(const tally_form *form, tally_word *state, bool shared,
                                          double value, tally_element element) {
  const double y = form->nextras > 0 ? tally_element_extra(element, 0).real : 0;
  const double z = form->nextras > 1 ? tally_element_extra(element, 1).real : 0;
  tally_exact_add((tally_exact){state, tally_form_factors(form), shared}, value, y, z);
}

TALLY_INLINE void tally_exact_state_add(const tally_form *form, const tally_pair *pairs,
                                        tally_word *state, tally_word value,
                                        tally_element element) {
  (void)pairs;
  tally_exact_add_element(form, state, false, value.real, element);
}

TALLY_INLINE void tally_exact_state_merge(const tally_form *form, const tally_pair *pairs,
                                          tally_word *into, const tally_word *from) {
  (void)pairs;
  tally_exact_merge(into, from, tally_form_factors(form));
}

/* The low limb of a square, or the rest of it. Its place counts as that of two factors. */
TALLY_INLINE tally_factor tally_part_of_square(tally_factor x, bool high) {
  const unsigned __int128 square = (unsigned __int128)x.significand * x.significand;
  return high ? (tally_factor){(uint64_t)(square >> TALLY_LIMB_BITS), 2 * x.place + TALLY_LIMB_BITS}
              : (tally_factor){(uint64_t)square & TALLY_LIMB_MASK, 2 * x.place};
}

/* The primitive TALLY_LONG_EXACT differs only in this function. Its three or four extras are all
 * the same, so it adds the value times a power. */
TALLY_INLINE void tally_long_exact_state_add(const tally_form *form, const tally_pair *pairs,
                                             tally_word *state, tally_word value,
                                             tally_element element) {
  (void)pairs;
  const tally_exact sum = {state, tally_form_factors(form), false};
  const bool fourth = sum.nfactors == TALLY_MOST_LONG_FACTORS;
  const tally_word x = tally_element_extra(element, 0);
  if (!tally_is_finite(value.real) || !tally_is_finite(x.real)) {
    tally_exact_mark(sum, TALLY_MARK_NAN);
    return;
  }
  const int64_t sign = (fourth ? value.integer : value.integer ^ x.integer) >> 63;
  /* With x^2 in two parts, h + l, these are sums of products of three: w x l + w x h, and
   * w l l + 2 w l h + w h h. One product of five would not fit a GPU's registers. */
  TALLY_ROLLED
  for (uint32_t highs = 0; highs < (uint32_t)form->nextras - 1; highs++) {
    const tally_factor root = tally_factor_of(tally_element_extra(element, 0).real);
    tally_factor b = fourth ? tally_part_of_square(root, highs == 2) : root;
    b.place += fourth && highs == 1;
    tally_exact_add_factors(sum, tally_factor_of(value.real), b,
                            tally_part_of_square(root, highs > 0), sign);
  }
}

/* A mean or a covariance is rounded once, from several of these sums. So plan/exact.c reads them,
 * on the host and from the plan's whole state. */
TALLY_INLINE tally_word tally_exact_state_read(const tally_form *form, const tally_pair *pairs,
                                               const tally_reading *reading, bool real,
                                               const tally_word *state) {
  (void)form, (void)pairs, (void)reading, (void)real, (void)state;
  TALLY_UNREACHABLE();
}

#endif
