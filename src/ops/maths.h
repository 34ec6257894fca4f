/* The elementary functions. A device takes them from its own library. The CPU takes them from SLEEF
 * and sine.h, and gets the same bits from a vector (host/kernels/library.h) as from the scalar
 * versions here, which serve constants, parameters and finished results. */
#ifndef TALLY_OPS_MATHS_H
#define TALLY_OPS_MATHS_H

#include "ops/word.h"

#include <float.h>

#ifndef TALLY_CPU_MATHS
#define TALLY_MATHS(function) function
#define tally_real_power pow
#else
#define TALLY_MATHS(function) tally_maths_##function

/* X(operation, function, arity, accuracy, exceptions)
 *
 * The exceptions are a condition on the operands a and b and on SLEEF's result r, which may all be
 * vectors. Where it holds, the C library gives the value instead. It covers the arguments for which
 * SLEEF overflows too soon, for which it misrounds a subnormal if it has no fused multiply-add, and
 * for which its tangent changes method for the whole vector. */
// clang-format off
#define TALLY_SLEEF_OPS(X)                                                                         \
  X(POW,   pow,   2, _u10, (r > DBL_MAX) | (r < -DBL_MAX) TALLY_SIMPLE_POWERS(TALLY_OR_EXPONENT))  \
  X(EXP,   exp,   1, _u10, a > 709)                                                                \
  X(EXPM1, expm1, 1, _u10, a > 709)                                                                \
  X(LOG,   log,   1, _u10, 0)                                                                      \
  X(LOG2,  log2,  1, _u10, 0)                                                                      \
  X(LOG10, log10, 1, _u10, 0)                                                                      \
  X(LOG1P, log1p, 1, _u10, a > 1e307)                                                              \
  X(TAN,   tan,   1, _u10, (a * a < 15 * 15) == 0)                                                 \
  X(ASIN,  asin,  1, _u10, 0)                                                                      \
  X(ACOS,  acos,  1, _u10, 0)                                                                      \
  X(ATAN,  atan,  1, _u10, 0)                                                                      \
  X(ATAN2, atan2, 2, _u10, (a != 0) & ((a * a < 1e-200) | (b * b > 1e200)))                        \
  X(SINH,  sinh,  1, _u10, (a > 709) | (a < -709))                                                 \
  X(COSH,  cosh,  1, _u10, (a > 709) | (a < -709))                                                 \
  X(TANH,  tanh,  1, _u10, 0)                                                                      \
  X(ASINH, asinh, 1, _u10, (a > 1e154) | (a < -1e154))                                             \
  X(ACOSH, acosh, 1, _u10, a > 1e154)                                                              \
  X(ATANH, atanh, 1, _u10, 0)                                                                      \
  X(CBRT,  cbrt,  1, _u10, 0)                                                                      \
  X(ERF,   erf,   1, _u10, (a != 0) & (a * a == 0))                                                \
  X(HYPOT, hypot, 2, _u05, (a != 0) & (a * a + b * b == 0))

/* X(exponent, power of a): the powers that one operation gives, correctly rounded. Unlike a square
 * root, a power is +0 at -0 and +inf at -inf. */
#define TALLY_SIMPLE_POWERS(X)                                                                     \
  X(2, a * a)                                                                                      \
  X(1, a)                                                                                          \
  X(-1, 1 / a)                                                                                     \
  X(0.5, __builtin_sqrt(a < -DBL_MAX ? -a : a + 0.0))
#define TALLY_OR_EXPONENT(exponent, power) | (b == (exponent))
// clang-format on

/* The first `arity` of two. */
#define TALLY_FIRST_1(a, b) a
#define TALLY_FIRST_2(a, b) a, b

#define TALLY_DECLARE_MATHS(op, function, arity, ...)                                              \
  double tally_maths_##function(TALLY_FIRST_##arity(double a, double b));
TALLY_SLEEF_OPS(TALLY_DECLARE_MATHS)
#undef TALLY_DECLARE_MATHS
double tally_maths_sin(double a);
double tally_maths_cos(double a);

TALLY_INLINE double tally_real_power(double a, double b) {
#define TALLY_POWER_CASE(exponent, power)                                                          \
  if (b == (exponent)) return power;
  TALLY_SIMPLE_POWERS(TALLY_POWER_CASE)
#undef TALLY_POWER_CASE
  return tally_maths_pow(a, b);
}

#endif
#endif
