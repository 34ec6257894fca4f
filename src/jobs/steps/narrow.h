/* How a map or a scan converts a value to an element of each type of column, on the host and on
 * devices. It is the reverse of tally_column_read. ops/store.h stores the outputs of reductions. */
#ifndef TALLY_JOBS_STEPS_NARROW_H
#define TALLY_JOBS_STEPS_NARROW_H

#include "ops/columns.h"
#include "ops/elementwise.h"

/* Whether a column of this type stores the value's 64 bits unchanged. */
TALLY_INLINE bool tally_type_holds(tally_type type, bool real) {
  return real ? type == TALLY_F64 : type == TALLY_I64 || type == TALLY_U64;
}

TALLY_INLINE int64_t tally_float_bits(float x) {
  const union {
    float real;
    uint32_t bits;
  } single = {x};
  return single.bits;
}

/* These two return the element in the low bits. Reals round to nearest, and integers truncate.
 * A value that fails tally_value_fits saturates, so that nothing is undefined. */

TALLY_INLINE int64_t tally_narrow_real(tally_type type, double x) {
  if (type == TALLY_F64) return tally_bits(x);
  if (type == TALLY_F32) return tally_float_bits((float)x);
  if (type == TALLY_I64) return tally_truncate(x);
  if (type == TALLY_U64) return x >= 0x1p64 ? -1 : (int64_t)(uint64_t)(x > 0 ? x : 0);
  const double lowest = (double)tally_type_lowest(type);
  const double highest = (double)tally_type_highest(type);
  const double number = __builtin_isnan(x) ? 0 : x;
  const double above = number > lowest ? number : lowest;
  const double within = above < highest ? above : highest;
  return type == TALLY_U32 ? (int64_t)within : (int32_t)within; /* the second one vectorises */
}

TALLY_INLINE int64_t tally_narrow_integer(tally_type type, int64_t x) {
  if (type == TALLY_F64) return tally_bits((double)x);
  if (type == TALLY_F32) return tally_float_bits((float)x);
  if (tally_type_holds(type, false)) return x;
  return tally_saturate(type, x);
}

/* The integers that a column takes. */
typedef struct tally_limits {
  int64_t lowest, highest;
  /* One more value that the column takes: the identity of a running minimum or maximum, which is
   * stored as the end of the type's range. For other writes this equals `lowest`. */
  int64_t identity;
} tally_limits;

/* Whether a column can hold the value. Rounding or truncating a real is allowed, and so is rounding
 * an integer to a double. The test has no branch on the value, so that loops vectorise. */
TALLY_INLINE bool tally_value_fits(tally_type type, bool real, tally_limits limits,
                                   tally_word value) {
  if (real) {
    const double x = value.real;
    if (type == TALLY_I64) return tally_truncation_fits(x, true);
    const double beyond = type == TALLY_U64 ? 0x1p64 : (double)limits.highest + 1;
    return tally_type_is_real(type) | ((x > (double)limits.lowest - 1) & (x < beyond));
  }
  const int64_t n = value.integer;
  const bool rounds = type == TALLY_F32 && tally_truncate((float)n) != n;
  return ((n >= limits.lowest) & (n <= limits.highest) & !rounds) | (n == limits.identity);
}

#endif
