/* The language's operations where they differ from C's, written from its definition. The tests
 * share no code with the library. */
#ifndef TEST_SCALAR_H
#define TEST_SCALAR_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

static inline int64_t wrapping_add(int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t wrapping_subtract(int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a - (uint64_t)b);
}

static inline int64_t wrapping_multiply(int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a * (uint64_t)b);
}

static inline int64_t integer_modulo(int64_t a, int64_t b) {
  if (b == 0 || b == -1) return 0;
  const int64_t remainder = a % b;
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

static inline double real_modulo(double a, double b) {
  const double remainder = fmod(a, b);
  if (remainder == 0) return copysign(0, b);
  return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

static inline int64_t shift_left(int64_t a, int64_t b) {
  return b < 0 || b > 63 ? 0 : (int64_t)((uint64_t)a << b);
}

static inline int64_t shift_right(int64_t a, int64_t b) { return a >> (b < 0 || b > 63 ? 63 : b); }

static inline int64_t shift_right_logical(int64_t a, int64_t b) {
  return b < 0 || b > 63 ? 0 : (int64_t)((uint64_t)a >> b);
}

/* <, with -0 below +0. */
static inline bool is_below(double a, double b) {
  return a < b || (a == b && signbit(a) && !signbit(b));
}

static inline double real_min(double a, double b) { return isnan(a) || is_below(a, b) ? a : b; }
static inline double real_max(double a, double b) { return isnan(a) || is_below(b, a) ? a : b; }

#endif
