/* How a value becomes an element of an array of each type, and whether it fits there. It is the
 * reverse of tally_column_read. Maps and scans write with it, and so does ops/store.h. */
#ifndef TALLY_OPS_NARROW_H
#define TALLY_OPS_NARROW_H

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
  return tally_min(tally_max(x, tally_type_lowest(type)), tally_type_highest(type));
}

/* The integers that a column takes. */
typedef struct tally_limits {
  int64_t lowest, highest;
  /* One more value that the column takes: the identity of a running minimum or maximum, which is
   * stored as the end of the type's range. For other writes this equals `lowest`. */
  int64_t identity;
} tally_limits;

/* The limits of a type, for values that are u64 if `from_unsigned` and otherwise signed. A value
 * whose top bit is set fits only a type of its own signedness. */
TALLY_INLINE tally_limits tally_limits_of(tally_type type, bool from_unsigned) {
  const bool narrow = !tally_type_is_real(type) && !tally_type_holds(type, false);
  int64_t lowest = narrow ? tally_type_lowest(type) : INT64_MIN;
  if (from_unsigned != (type == TALLY_U64)) lowest = 0;
  return (tally_limits){lowest, narrow ? tally_type_highest(type) : INT64_MAX, lowest};
}

/* The tests below have no branch on the value, so that loops vectorise. */

TALLY_INLINE bool tally_integer_fits(tally_limits limits, int64_t n) {
  return (n >= limits.lowest) & (n <= limits.highest);
}

/* Whether a type of reals would round an integer. */
TALLY_INLINE bool tally_integer_rounds(tally_type type, int64_t n) {
  return tally_truncate(type == TALLY_F32 ? (float)n : (double)n) != n;
}

/* Whether the integer part of a real fits a type of integers. NaN does not. */
TALLY_INLINE bool tally_real_fits(tally_type type, tally_limits limits, double x) {
  if (type == TALLY_I64) return (x >= -0x1p63) & (x < 0x1p63);
  const double beyond = type == TALLY_U64 ? 0x1p64 : (double)limits.highest + 1;
  return (x > (double)limits.lowest - 1) & (x < beyond);
}

/* Whether a map or a scan may write the value to a column. Rounding or truncating a real is
 * allowed, and so is rounding an integer to a double. */
TALLY_INLINE bool tally_value_fits(tally_type type, bool real, tally_limits limits,
                                   tally_word value) {
  if (real) return tally_type_is_real(type) || tally_real_fits(type, limits, value.real);
  const int64_t n = value.integer;
  const bool rounds = type == TALLY_F32 && tally_integer_rounds(TALLY_F32, n);
  return (tally_integer_fits(limits, n) & !rounds) | (n == limits.identity);
}

#endif
