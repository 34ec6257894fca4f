/* How a finished value reaches the caller's array. */
#ifndef TALLY_OPS_STORE_H
#define TALLY_OPS_STORE_H

#include "ops/columns.h"
#include "ops/elementwise.h"
#include "ops/extreme.h"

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

/* All that a store depends on, but the address. */
typedef struct tally_store_form {
  int32_t real;    /* of the value */
  tally_type type; /* of the array: F64, F32, I32 or I64 */
  tally_combiner combiner;
} tally_store_form;

TALLY_INLINE double tally_combine_reals(tally_combiner combiner, double held, double value) {
  switch (combiner) {
  case TALLY_COMBINE_SUM: return held + value + 0.0;
  case TALLY_COMBINE_PROD: return held * value;
  case TALLY_COMBINE_MIN: return tally_op_MIN(held, value, 0);
  case TALLY_COMBINE_MAX: return tally_op_MAX(held, value, 0);
  case TALLY_COMBINE_ANY: return held != 0 || value != 0;
  case TALLY_COMBINE_ALL: return held != 0 && value != 0;
  default: return value;
  }
}

TALLY_INLINE int64_t tally_combine_integers(tally_combiner combiner, int64_t held, int64_t value) {
  switch (combiner) {
  case TALLY_COMBINE_SUM: return tally_wrap_add(held, value);
  case TALLY_COMBINE_PROD: return tally_wrap_mul(held, value);
  case TALLY_COMBINE_MIN: return tally_op_IMIN(held, value, 0);
  case TALLY_COMBINE_MAX: return tally_op_IMAX(held, value, 0);
  case TALLY_COMBINE_ANY: return held || value;
  case TALLY_COMBINE_ALL: return held && value;
  default: return value;
  }
}

TALLY_INLINE double tally_canonical(double x) { return __builtin_isnan(x) ? __builtin_nan("") : x; }

TALLY_INLINE int32_t tally_saturate_i32(int64_t x) {
  return (int32_t)tally_op_IMAX(tally_op_IMIN(x, INT32_MAX, 0), INT32_MIN, 0);
}

/* An element of an array, in the first bytes. */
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
      form.real ? tally_truncate(tally_combine_reals(form.combiner, (double)before, value.real))
                : tally_combine_integers(form.combiner, before, value.integer);
  return wide ? (tally_stored){.i64 = integer} : (tally_stored){.i32 = tally_saturate_i32(integer)};
}

/* At any alignment. */
TALLY_INLINE void tally_store(tally_store_form form, char *address, tally_word value) {
  const bool wide = tally_type_size(form.type) == sizeof(int64_t);
  tally_stored element = {0};
  if (form.combiner && wide) __builtin_memcpy(&element, address, sizeof element.i64);
  if (form.combiner && !wide) __builtin_memcpy(&element, address, sizeof element.i32);
  element = tally_store_value(form, element, value);
  if (wide)
    __builtin_memcpy(address, &element, sizeof element.i64);
  else
    __builtin_memcpy(address, &element, sizeof element.i32);
}

/* Numbers the elements of a box over its reduced dimensions. The others have a pitch of 0. */
typedef struct tally_numbering {
  int64_t origin[TALLY_MAX_DIMS], pitch[TALLY_MAX_DIMS];
} tally_numbering;

/* What an array holds for the state of a position. */
TALLY_INLINE int64_t tally_place_number(const tally_numbering *numbering, const tally_word *place,
                                        int ndims) {
  int64_t number = 0;
  for (int d = 0; d < ndims; d++) {
    const int64_t offset =
        tally_wrap_sub(place[TALLY_PLACE_INDEX + d].integer, numbering->origin[d]);
    number = tally_wrap_add(number, tally_wrap_mul(offset, numbering->pitch[d]));
  }
  return place[TALLY_PLACE_FOUND].integer ? number : -1;
}

#endif
