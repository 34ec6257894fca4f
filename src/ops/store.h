/* How an output of a reduction is stored in the caller's array: combined with what the array holds,
 * and then converted to its type and checked to fit, by ops/narrow.h. */
#ifndef TALLY_OPS_STORE_H
#define TALLY_OPS_STORE_H

#include "ops/extreme.h"
#include "ops/narrow.h"

/* How an output joins what an array holds. */
typedef enum tally_combiner {
  TALLY_OVERWRITE,
  TALLY_COMBINE_SUM,
  TALLY_COMBINE_PROD,
  TALLY_COMBINE_MIN,
  TALLY_COMBINE_MAX,
  TALLY_COMBINE_ANY,
  TALLY_COMBINE_ALL
} tally_combiner;

/* The value that marks an integer output whose true value does not fit 64 bits. The choice is
 * arbitrary: an output that really has this value is refused too, which is safe. */
#define TALLY_OVERFLOWED INT64_C(-0x6f766572666c6f77)

/* The `flags` of a store: the value may be TALLY_OVERFLOWED; the value is a u64; the array is of
 * u64. */
enum { TALLY_MAY_OVERFLOW = 1, TALLY_FROM_UNSIGNED = 2, TALLY_TO_UNSIGNED = 4 };

/* Everything that decides how a value is stored, apart from the address. */
typedef struct tally_store_form {
  int32_t real;    /* of the value */
  tally_type type; /* of the array: F64, F32, I32, or I64, which stands for U64 too */
  tally_combiner combiner;
  /* Set if the value counts or identifies something, so that a real array may not round it.
   * INT64_MIN and INT64_MAX then stand for empty input, and become the ends of a narrower type. */
  int16_t exact;
  int16_t flags;
} tally_store_form;

TALLY_INLINE double tally_combine_reals(tally_combiner combiner, double held, double value) {
  switch (combiner) {
  case TALLY_COMBINE_SUM: return held + value + 0.0;
  case TALLY_COMBINE_PROD: return held * value;
  case TALLY_COMBINE_MIN: return tally_op_MIN(held, value, 0);
  case TALLY_COMBINE_MAX: return tally_op_MAX(held, value, 0);
  case TALLY_COMBINE_ANY: return held != 0 || value != 0;
  case TALLY_COMBINE_ALL: return held != 0 && value != 0;
  case TALLY_OVERWRITE: return value;
  }
  TALLY_UNREACHABLE();
}

TALLY_INLINE int64_t tally_combine_integers(tally_combiner combiner, int64_t held, int64_t value) {
  switch (combiner) {
  case TALLY_COMBINE_SUM: return tally_wrap_add(held, value);
  case TALLY_COMBINE_PROD: return tally_wrap_mul(held, value);
  case TALLY_COMBINE_MIN: return tally_min(held, value);
  case TALLY_COMBINE_MAX: return tally_max(held, value);
  case TALLY_COMBINE_ANY: return held || value;
  case TALLY_COMBINE_ALL: return held && value;
  case TALLY_OVERWRITE: return value;
  }
  TALLY_UNREACHABLE();
}

/* Combines two integers, signed or unsigned. Only min and max depend on which, and flipping the top
 * bit lets a signed comparison order u64 values. */
TALLY_INLINE int64_t tally_store_integer(tally_store_form form, int64_t held, int64_t value) {
  const bool orders = form.combiner == TALLY_COMBINE_MIN || form.combiner == TALLY_COMBINE_MAX;
  const int64_t flip = orders && form.flags & TALLY_TO_UNSIGNED ? INT64_MIN : 0;
  return tally_combine_integers(form.combiner, held ^ flip, value ^ flip) ^ flip;
}

TALLY_INLINE double tally_canonical(double x) { return __builtin_isnan(x) ? __builtin_nan("") : x; }

/* One element of the caller's array, of any type that an output can have. */
typedef union tally_stored {
  double f64;
  float f32;
  int32_t i32;
  int64_t i64;
} tally_stored;

/* The element that replaces `held`, which is ignored when overwriting. */
TALLY_INLINE tally_stored tally_store_value(tally_store_form form, tally_stored held,
                                            tally_word value) {
  const bool wide = tally_type_size(form.type) == sizeof held;
  if (tally_type_is_real(form.type)) {
    const double real = tally_canonical(tally_combine_reals(
        form.combiner, wide ? held.f64 : held.f32, form.real ? value.real : (double)value.integer));
    return wide ? (tally_stored){.f64 = real} : (tally_stored){.f32 = (float)real};
  }
  const int64_t before = wide ? held.i64 : held.i32;
  const int64_t integer =
      form.real ? tally_narrow_real(TALLY_I64,
                                    tally_combine_reals(form.combiner, (double)before, value.real))
                : tally_store_integer(form, before, value.integer);
  return wide ? (tally_stored){.i64 = integer}
              : (tally_stored){.i32 = (int32_t)tally_narrow_integer(TALLY_I32, integer)};
}

/* Whether an array of reals holds the value of an `exact` form without rounding it. */
TALLY_INLINE bool tally_store_is_exact(tally_store_form form, double held, tally_word value) {
  const double given = form.real ? value.real : (double)value.integer;
  const double total = tally_combine_reals(form.combiner, held, given);
  const bool whole = form.real ? !(__builtin_fabs(given) >= 0x1p53)
                               : !tally_integer_rounds(TALLY_F64, value.integer);
  return whole &&
         (form.type == TALLY_F64 || !(__builtin_fabs(total) > 0x1p24) || (float)total == total);
}

/* Whether combining two signed integers neither overflows nor exceeds the array's type. The test
 * has no branch on the values, so that loops vectorise. */
TALLY_INLINE bool tally_store_fits_signed(tally_store_form form, int64_t held, int64_t value) {
  const int64_t total = tally_combine_integers(form.combiner, held, value);
  bool wrapped = false;
  if (form.combiner == TALLY_COMBINE_SUM) wrapped = tally_add_wraps(held, value);
  if (form.combiner == TALLY_COMBINE_PROD) wrapped = tally_mul_wraps(held, value);
  const bool empty = (form.exact != 0) & ((total == INT64_MIN) | (total == INT64_MAX));
  return (!wrapped) & ((form.type == TALLY_I64) | (total == (int32_t)total) | empty);
}

/* The same test for a form that has flags. */
TALLY_INLINE bool tally_store_fits_flagged(tally_store_form form, int64_t held, int64_t value) {
  const bool to_unsigned = form.flags & TALLY_TO_UNSIGNED;
  if (form.flags & TALLY_MAY_OVERFLOW && value == TALLY_OVERFLOWED) return false;
  const tally_limits limits =
      tally_limits_of(to_unsigned ? TALLY_U64 : TALLY_I64, form.flags & TALLY_FROM_UNSIGNED);
  if (!tally_integer_fits(limits, value)) return false;
  if (!to_unsigned) return tally_store_fits_signed(form, held, value);
  const int64_t total = tally_store_integer(form, held, value);
  if (form.combiner == TALLY_COMBINE_SUM) return (uint64_t)total >= (uint64_t)held;
  return form.combiner != TALLY_COMBINE_PROD ||
         tally_unsigned_to_real(held) * tally_unsigned_to_real(value) <
             tally_unsigned_to_real(total) + 0x1p63;
}

/* Whether tally_store_value stores the true value. Rounding and truncation are allowed, unless the
 * form is `exact`. */
TALLY_INLINE bool tally_store_fits(tally_store_form form, tally_stored held, tally_word value) {
  const bool wide = tally_type_size(form.type) == sizeof held;
  if (tally_type_is_real(form.type))
    return !form.exact || tally_store_is_exact(form, wide ? held.f64 : held.f32, value);
  const int64_t before = wide ? held.i64 : held.i32;
  if (form.flags) return tally_store_fits_flagged(form, before, value.integer);
  if (!form.real) return tally_store_fits_signed(form, before, value.integer);
  const tally_type type = wide ? TALLY_I64 : TALLY_I32;
  return tally_real_fits(type, tally_limits_of(type, false),
                         tally_combine_reals(form.combiner, (double)before, value.real));
}

TALLY_INLINE bool tally_store_always_fits(tally_store_form form) {
  if (tally_type_is_real(form.type)) return !form.exact;
  return !form.real && !form.flags && form.type == TALLY_I64 &&
         form.combiner != TALLY_COMBINE_SUM && form.combiner != TALLY_COMBINE_PROD;
}

/* Reads the element that a store will combine with, at any alignment. It reads nothing if the store
 * overwrites. */
TALLY_INLINE tally_stored tally_store_held(tally_store_form form, const char *address) {
  const bool wide = tally_type_size(form.type) == sizeof(int64_t);
  tally_stored held = {0};
  if (form.combiner && wide) __builtin_memcpy(&held, address, sizeof held.i64);
  if (form.combiner && !wide) __builtin_memcpy(&held, address, sizeof held.i32);
  return held;
}

/* Stores a value at any alignment, and returns whether it fitted. */
TALLY_INLINE bool tally_store(tally_store_form form, char *address, tally_word value) {
  const tally_stored held = tally_store_held(form, address);
  const tally_stored element = tally_store_value(form, held, value);
  if (tally_type_size(form.type) == sizeof(int64_t))
    __builtin_memcpy(address, &element, sizeof element.i64);
  else
    __builtin_memcpy(address, &element, sizeof element.i32);
  return tally_store_fits(form, held, value);
}

/* Numbers the elements of a box over its reduced dimensions. The others have a pitch of 0. */
typedef struct tally_numbering {
  int64_t origin[TALLY_MAX_DIMS], pitch[TALLY_MAX_DIMS];
} tally_numbering;

/* The single integer by which an array holds a position: the element's number in the box, or -1 if
 * none was found. */
TALLY_INLINE int64_t tally_position_number(const tally_numbering *numbering,
                                           const tally_word *position, int ndims) {
  int64_t number = 0;
  for (int d = 0; d < ndims; d++) {
    const int64_t offset =
        tally_wrap_sub(position[TALLY_POSITION_INDEX + d].integer, numbering->origin[d]);
    number = tally_wrap_add(number, tally_wrap_mul(offset, numbering->pitch[d]));
  }
  return position[TALLY_POSITION_FOUND].integer ? number : -1;
}

#endif
