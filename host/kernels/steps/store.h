/* Converts values to elements, and copies elements between any two layouts. */
#ifndef TALLY_HOST_KERNELS_STEPS_STORE_H
#define TALLY_HOST_KERNELS_STEPS_STORE_H

#include "host/kernels/simd.h"
#include "host/kernels/steps/kernels.h"
#include "ops/narrow.h"

#define BITS_OF_double uint64_t
#define BITS_OF_float uint32_t
#define BITS_OF_int8_t uint8_t
#define BITS_OF_uint8_t uint8_t
#define BITS_OF_int16_t uint16_t
#define BITS_OF_uint16_t uint16_t
#define BITS_OF_int32_t uint32_t
#define BITS_OF_uint32_t uint32_t
#define BITS_OF_int64_t uint64_t

#define NARROW_KERNEL(type, bits, kind, value)                                                     \
  static void narrow_##type##_##kind(void *out, const tally_word *in, int64_t count) {             \
    typedef bits unaligned __attribute__((aligned(1)));                                            \
    _Pragma("omp simd") for (int64_t i = 0; i < count; i++)((unaligned *)out)[i] =                 \
        (bits)tally_narrow_##kind(type, ((const value *)in)[i]);                                   \
  }
#define NARROW_KERNELS(type, ctype, field)                                                         \
  NARROW_KERNEL(type, BITS_OF_##ctype, integer, int64_t)                                           \
  NARROW_KERNEL(type, BITS_OF_##ctype, real, double)
TALLY_COLUMN_TYPES(NARROW_KERNELS)

/* The last piece of a row overlaps the one before it, so nothing beyond the row is touched. */
TALLY_INLINE void copy_pieces(tally_transfer t, int64_t bytes, int piece) {
  for (int64_t r = 0; r < t.rows; r++) {
    char *to = t.to + r * t.to_row_stride;
    const char *from = t.from + r * t.from_row_stride;
    for (int64_t at = 0; at < bytes - piece; at += piece) memcpy(to + at, from + at, piece);
    memcpy(to + bytes - piece, from + bytes - piece, piece);
  }
}

TALLY_INLINE tally_transfer turned(tally_transfer t) {
  return (tally_transfer){
      t.to,         t.from, t.rows, t.length, t.to_row_stride, t.to_stride, t.from_row_stride,
      t.from_stride};
}

TALLY_INLINE void copy_each(tally_transfer t, int size) {
  enum { SHORT_ROW = 8 };
  if (t.length < SHORT_ROW && t.rows > t.length) t = turned(t);
  for (int64_t r = 0; r < t.rows; r++) {
    char *to = t.to + r * t.to_row_stride;
    const char *from = t.from + r * t.from_row_stride;
#pragma GCC unroll 4
    for (int64_t i = 0; i < t.length; i++)
      memmove(to + i * t.to_stride, from + i * t.from_stride, size);
  }
}

/* Excluded elements are written to the stack, since a branch would often be mispredicted. */
TALLY_INLINE void copy_masked(tally_transfer t, int size) {
  tally_word unwanted;
  for (int64_t r = 0; r < t.rows; r++, t.mask += t.length) {
    char *to = t.to + r * t.to_row_stride;
    const char *from = t.from + r * t.from_row_stride;
    for (int64_t i = 0; i < t.length; i++) {
      char *const places[] = {(char *)&unwanted, to + i * t.to_stride};
      memmove(places[t.mask[i].integer != 0], from + i * t.from_stride, size);
    }
  }
}

enum { SQUARE = 4 };

#define TRANSPOSE_FUNCTION(bits)                                                                   \
  TALLY_INLINE void transpose_##bits(char *to, int64_t to_step, const char *from,                  \
                                     int64_t from_step) {                                          \
    typedef uint##bits##_t row __attribute__((vector_size(SQUARE * (bits) / 8), aligned(1)));      \
    row in[SQUARE];                                                                                \
    TALLY_UNROLL for (int i = 0; i < SQUARE; i++) in[i] = *(const row *)(from + i * from_step);    \
    const row even[] = {__builtin_shufflevector(in[0], in[1], 0, 4, 2, 6),                         \
                        __builtin_shufflevector(in[2], in[3], 0, 4, 2, 6)};                        \
    const row odd[] = {__builtin_shufflevector(in[0], in[1], 1, 5, 3, 7),                          \
                       __builtin_shufflevector(in[2], in[3], 1, 5, 3, 7)};                         \
    *(row *)to = __builtin_shufflevector(even[0], even[1], 0, 1, 4, 5);                            \
    *(row *)(to + to_step) = __builtin_shufflevector(odd[0], odd[1], 0, 1, 4, 5);                  \
    *(row *)(to + 2 * to_step) = __builtin_shufflevector(even[0], even[1], 2, 3, 6, 7);            \
    *(row *)(to + 3 * to_step) = __builtin_shufflevector(odd[0], odd[1], 2, 3, 6, 7);              \
  }
TRANSPOSE_FUNCTION(32)
TRANSPOSE_FUNCTION(64)

/* `to` is packed along the rows, and `from` across them. The last squares overlap the others. */
TALLY_INLINE void copy_squares(tally_transfer t, int size) {
  for (int64_t r = 0; r < t.rows; r += SQUARE) {
    const int64_t row = r < t.rows - SQUARE ? r : t.rows - SQUARE;
    for (int64_t i = 0; i < t.length; i += SQUARE) {
      const int64_t column = i < t.length - SQUARE ? i : t.length - SQUARE;
      char *to = t.to + row * t.to_row_stride + column * size;
      const char *from = t.from + row * size + column * t.from_stride;
      if (size == 4)
        transpose_32(to, t.to_row_stride, from, t.from_stride);
      else
        transpose_64(to, t.to_row_stride, from, t.from_stride);
    }
  }
}

TALLY_INLINE void copy(tally_transfer t, int size) {
  enum { LONG_PIECE = 2 * sizeof(reals), SHORT_PIECE = 16 };
  if (t.to == t.from) return;
  if (t.mask) {
    copy_masked(t, size);
    return;
  }
  if (t.to_stride != size && t.to_row_stride == size) t = turned(t);
  const bool packed = t.to_stride == size && t.from_stride == size;
  const bool crossed = t.to_stride == size && t.from_row_stride == size;
  if (packed && t.length * size >= LONG_PIECE)
    copy_pieces(t, t.length * size, LONG_PIECE);
  else if (packed && t.length * size >= SHORT_PIECE)
    copy_pieces(t, t.length * size, SHORT_PIECE);
  else if (crossed && size >= 4 && t.length >= SQUARE && t.rows >= SQUARE)
    copy_squares(t, size);
  else
    copy_each(t, size);
}

#define COPY_KERNEL(size)                                                                          \
  static void copy_##size(const tally_transfer *transfer) { copy(*transfer, size); }
COPY_KERNEL(1)
COPY_KERNEL(2)
COPY_KERNEL(4)
COPY_KERNEL(8)

#define NARROW_ENTRY(type, ...) [type] = {narrow_##type##_integer, narrow_##type##_real},
#define STORE_ENTRIES                                                                              \
  .narrow = {TALLY_COLUMN_TYPES(NARROW_ENTRY)}, .copy = {copy_1, copy_2, copy_4, copy_8}

#endif
