/* The running totals of scans, defined once for the host and for devices.
 *
 * A line is cut into runs. Each run is totalled from nothing, and an element's value is that of the
 * carry from all earlier runs joined with its own run so far. So runs can be totalled apart, and
 * the rounding of a sum does not grow with the length of the line. */
#ifndef TALLY_JOBS_STEPS_RUNNING_H
#define TALLY_JOBS_STEPS_RUNNING_H

#include "ops/extreme.h"
#include "ops/product.h"
#include "ops/store.h"
#include "ops/sum.h"
#include "tally.h"

/* X(name, tally_scan_op, whether its values are real) */
#define TALLY_RUNNING_KINDS(X)                                                                     \
  X(INTEGER_SUM, TALLY_SCAN_SUM, false)                                                            \
  X(REAL_SUM, TALLY_SCAN_SUM, true)                                                                \
  X(INTEGER_PROD, TALLY_SCAN_PROD, false)                                                          \
  X(REAL_PROD, TALLY_SCAN_PROD, true)                                                              \
  X(INTEGER_MIN, TALLY_SCAN_MIN, false)                                                            \
  X(REAL_MIN, TALLY_SCAN_MIN, true)                                                                \
  X(INTEGER_MAX, TALLY_SCAN_MAX, false)                                                            \
  X(REAL_MAX, TALLY_SCAN_MAX, true)

typedef enum tally_running_kind {
#define TALLY_RUNNING_NAME(name, op, real) TALLY_RUNNING_##name = 2 * (op) + (real),
  TALLY_RUNNING_KINDS(TALLY_RUNNING_NAME)
#undef TALLY_RUNNING_NAME
} tally_running_kind;

enum { TALLY_NRUNNING_KINDS = 2 * (TALLY_SCAN_MAX + 1) };

TALLY_INLINE tally_running_kind tally_running_kind_of(tally_scan_op op, bool real) {
  return (tally_running_kind)(2 * op + real);
}

TALLY_INLINE tally_scan_op tally_running_op(tally_running_kind kind) {
  return (tally_scan_op)(kind / 2); // NOLINT(clang-analyzer-optin.core.EnumCastOutOfRange)
}

TALLY_INLINE bool tally_running_is_real(tally_running_kind kind) { return kind % 2; }

/* A running total: the bits of a tally_sum or a tally_product, or in `first` alone an integer or an
 * order code (ops/extreme.h). */
typedef struct tally_running {
  int64_t first, second;
} tally_running;

/* The value that changes no total, which stands for an excluded element. */
TALLY_INLINE tally_word tally_running_identity(tally_running_kind kind) {
  const bool real = tally_running_is_real(kind);
  const tally_scan_op op = tally_running_op(kind);
  if (op == TALLY_SCAN_SUM) return tally_word_integer(0);
  if (op == TALLY_SCAN_PROD) return real ? tally_word_real(1) : tally_word_integer(1);
  return tally_order_decode(tally_order_empty(real), real, op == TALLY_SCAN_MAX);
}

/* The total of one value. A sum's low part is -0, because the compiler can drop an addition of -0
 * and not one of +0. */
TALLY_INLINE tally_running tally_running_of(tally_running_kind kind, tally_word value) {
  const tally_scan_op op = tally_running_op(kind);
  if (op == TALLY_SCAN_MIN || op == TALLY_SCAN_MAX)
    return (tally_running){
        tally_order_code(value, tally_running_is_real(kind), op == TALLY_SCAN_MAX)};
  if (kind != TALLY_RUNNING_REAL_PROD) return (tally_running){value.integer, tally_bits(-0.0)};
  const tally_product product = tally_product_of(value.real);
  return (tally_running){product.significand, product.exponent};
}

TALLY_INLINE tally_running tally_running_empty(tally_running_kind kind) {
  return tally_running_of(kind, tally_running_identity(kind));
}

/* The total of a's elements followed by b's. A sum rounds once, and only to b's own precision. */
TALLY_INLINE tally_running tally_running_join(tally_running_kind kind, tally_running a,
                                              tally_running b) {
  if (kind == TALLY_RUNNING_REAL_SUM) {
    const double lows = tally_from_bits(a.second) + tally_from_bits(b.second);
    const tally_sum sum = tally_sum_of(tally_from_bits(a.first), tally_from_bits(b.first) + lows);
    return (tally_running){tally_bits(sum.high), tally_bits(sum.low)};
  }
  if (kind == TALLY_RUNNING_REAL_PROD) {
    const tally_product product =
        tally_product_merge((tally_product){a.first, a.second}, (tally_product){b.first, b.second});
    return (tally_running){product.significand, product.exponent};
  }
  if (kind == TALLY_RUNNING_INTEGER_SUM) return (tally_running){tally_wrap_add(a.first, b.first)};
  if (kind == TALLY_RUNNING_INTEGER_PROD) return (tally_running){tally_wrap_mul(a.first, b.first)};
  return (tally_running){tally_order_merge(a.first, b.first)};
}

/* Takes one more element into a run, which is short enough for a plain sum. */
TALLY_INLINE tally_running tally_running_add(tally_running_kind kind, tally_running run,
                                             tally_word value) {
  if (kind == TALLY_RUNNING_REAL_SUM)
    return tally_running_of(kind, tally_word_real(tally_from_bits(run.first) + value.real));
  return tally_running_join(kind, run, tally_running_of(kind, value));
}

/* Whether adding or multiplying by `value` overflows an integer total. `total` must cover the line
 * from its start: that of a single run may wrap harmlessly. */
TALLY_INLINE bool tally_running_wraps(tally_running_kind kind, tally_running total,
                                      tally_word value) {
  if (kind == TALLY_RUNNING_INTEGER_SUM) return tally_add_wraps(total.first, value.integer);
  return kind == TALLY_RUNNING_INTEGER_PROD && tally_mul_wraps(total.first, value.integer);
}

/* A scan finishes a product at every element, and most of them need no ldexp. */
TALLY_INLINE double tally_running_product(tally_product product) {
  enum { FRACTION_BITS = 52, BIAS = 1023 };
  if (product.exponent <= -BIAS || product.exponent > BIAS) return tally_product_finish(product);
  return tally_significand(product) * tally_from_bits((product.exponent + BIAS) << FRACTION_BITS);
}

/* As for reductions, a zero sum is +0, and every NaN is the positive quiet one. */
TALLY_INLINE tally_word tally_running_value(tally_running_kind kind, tally_running total) {
  const tally_scan_op op = tally_running_op(kind);
  tally_word value = tally_word_integer(total.first);
  if (op == TALLY_SCAN_MIN || op == TALLY_SCAN_MAX)
    value = tally_order_decode(total.first, tally_running_is_real(kind), op == TALLY_SCAN_MAX);
  if (!tally_running_is_real(kind)) return value;
  double real = value.real;
  if (op == TALLY_SCAN_SUM) real = tally_sum_finish((tally_sum){real});
  if (op == TALLY_SCAN_PROD)
    real = tally_running_product((tally_product){total.first, total.second});
  return tally_word_real(tally_canonical(real));
}

#endif
