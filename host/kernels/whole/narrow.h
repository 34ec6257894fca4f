/* The ranges of narrow columns, compared in their own types, so that a vector holds up to eight
 * times as many elements as when they are widened. */
#ifndef TALLY_HOST_KERNELS_WHOLE_NARROW_H
#define TALLY_HOST_KERNELS_WHOLE_NARROW_H

#include "host/kernels/whole/vectors.h"

/* tally_order_bits for a float. NaNs lie beyond the infinities, at either end. */
TALLY_INLINE int32_t order_float_bits(int32_t bits) { return bits ^ (bits >> 31 & INT32_MAX); }

TALLY_INLINE void put_range(tally_word *range, tally_type type, const void *min, const void *max) {
  const tally_form form = {TALLY_RANGE, tally_type_is_real(type)};
  range[TALLY_RANGE_MIN] = range[TALLY_RANGE_MAX] = tally_range_identity(&form);
  tally_range_state_add(&form, NULL, range, tally_column_read(type, min), (tally_element){0});
  tally_range_state_add(&form, NULL, range, tally_column_read(type, max), (tally_element){0});
}

/* X(tally_type, the integer type that is compared, a function to and from such integers) */
#define NARROW_TYPES(X)                                                                            \
  X(TALLY_F32, int32_t, order_float_bits)                                                          \
  X(TALLY_I8, int8_t, )                                                                            \
  X(TALLY_U8, uint8_t, )                                                                           \
  X(TALLY_I16, int16_t, )                                                                          \
  X(TALLY_U16, uint16_t, )                                                                         \
  X(TALLY_I32, int32_t, )                                                                          \
  X(TALLY_U32, uint32_t, )

#define NARROW_KERNEL(type, ctype, order)                                                          \
  static void range_of_##type(tally_word *range, const char *start, int64_t count) {               \
    typedef ctype unaligned __attribute__((aligned(1)));                                           \
    const unaligned *x = (const unaligned *)start;                                                 \
    ctype min = order(x[0]), max = min;                                                            \
    _Pragma("omp simd reduction(min : min) reduction(max : max)") for (int64_t i = 0; i < count;   \
                                                                       i++) {                      \
      const ctype value = order(x[i]);                                                             \
      min = value < min ? value : min;                                                             \
      max = value > max ? value : max;                                                             \
    }                                                                                              \
    put_range(range, type, &(ctype){order(min)}, &(ctype){order(max)});                            \
  }
NARROW_TYPES(NARROW_KERNEL)

#define NARROW_ENTRY(type, ...) [type] = range_of_##type,
#define NARROW_ENTRIES .narrow_range = {NARROW_TYPES(NARROW_ENTRY)}

#endif
