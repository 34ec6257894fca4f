/* Copies rows of a column into a slot, as doubles or 64-bit integers. */
#ifndef TALLY_HOST_KERNELS_GATHER_H
#define TALLY_HOST_KERNELS_GATHER_H

#include "host/kernels/simd.h"

#define WIDENED_real double
#define WIDENED_integer int64_t

#define WIDEN_FUNCTION(name, from, to)                                                             \
  TALLY_INLINE void name(tally_word *out, const char *in, int length) {                            \
    typedef from unaligned __attribute__((aligned(1)));                                            \
    GROUP_LOOP for (int i = 0; i < length; i++)((to *)out)[i] = (to)((const unaligned *)in)[i];    \
  }

typedef void widen_function(tally_word *out, const char *in, int length);

/* The last piece of a row overlaps the one before it, so nothing beyond the row is read. */
TALLY_INLINE void gather_pieces(tally_word *out, tally_patch patch, widen_function *widen,
                                int64_t size, int piece) {
  const int64_t last = patch.length - piece;
  for (int64_t r = 0; r < patch.rows; r++, out += patch.length) {
    const char *row = patch.start + r * patch.row_stride;
    for (int64_t i = 0; i < last; i += piece) widen(out + i, row + i * size, piece);
    widen(out + last, row + last * size, piece);
  }
}

TALLY_INLINE void gather(tally_word *out, tally_patch patch, widen_function *widen, int64_t size) {
  enum { SHORT_PIECE = 4 };
  if (patch.stride == size && patch.length >= TALLY_GROUP) {
    gather_pieces(out, patch, widen, size, TALLY_GROUP);
  } else if (patch.stride == size && patch.length >= SHORT_PIECE) {
    gather_pieces(out, patch, widen, size, SHORT_PIECE);
  } else {
    for (int64_t r = 0; r < patch.rows; r++, out += patch.length) {
      const char *row = patch.start + r * patch.row_stride;
#pragma GCC unroll 4
      for (int64_t i = 0; i < patch.length; i++) widen(out + i, row + i * patch.stride, 1);
    }
  }
}

#define GATHER_KERNEL(name, from, to)                                                              \
  WIDEN_FUNCTION(widen_##name, from, to)                                                           \
  static void gather_##name(tally_word *out, const tally_patch *patch) {                           \
    gather(out, *patch, widen_##name, sizeof(from));                                               \
  }
#define GATHER_KERNELS(type, ctype, field)                                                         \
  GATHER_KERNEL(type, ctype, WIDENED_##field) GATHER_KERNEL(type##_as_real, ctype, double)
TALLY_COLUMN_TYPES(GATHER_KERNELS)

#define GATHER_ENTRY(type, ...) [type] = {gather_##type, gather_##type##_as_real},
#define GATHER_ENTRIES .gather = {TALLY_COLUMN_TYPES(GATHER_ENTRY)}

#endif
