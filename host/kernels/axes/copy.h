/* Copies a patch of 8-byte values or floats into a slot, transposing it if its rows are what is
 * consecutive in memory. For each line that it reads, it prefetches one further on. */
#ifndef TALLY_HOST_KERNELS_AXES_COPY_H
#define TALLY_HOST_KERNELS_AXES_COPY_H

#include "host/kernels/axes/vectors.h"

/* The last vector of a row overlaps the one before it, so nothing beyond the row is read. */
TALLY_INLINE void copy_rows(tally_word *out, int64_t pitch, tally_patch s, int size) {
  const int64_t last = s.length - LANES;
  for (int64_t r = 0; r < s.rows; r++, out += pitch) {
    const char *row = s.start + r * s.row_stride;
    int64_t l = 0;
    for (; l + REGISTER_LANES <= s.length; l += REGISTER_LANES) {
      prefetch_piece(row + l * size, s.ahead, REGISTER_LANES * size, l == 0);
      EACH_VECTOR(v) store(out + l + v * LANES, load_column(row + (l + v * LANES) * size, size));
    }
    if (l == s.length) continue;
    tally_prefetch(row + l * size, s.ahead);
    tally_prefetch(row + (s.length - 1) * size, s.ahead);
    for (; l < last; l += LANES) store(out + l, load_column(row + l * size, size));
    store(out + last, load_column(row + last * size, size));
  }
}

TALLY_INLINE void transpose_two_rows(tally_word *out, int64_t pitch, const char *at, int64_t stride,
                                     int size) {
  const integers even = load_pairs(at, 2 * stride, size);
  const integers odd = load_pairs(at + stride, 2 * stride, size);
  store(out, firsts(even, odd));
  store(out + pitch, seconds(even, odd));
}

/* Each lane's rows are consecutive in memory. The last two rows, and the last vector of lanes, may
 * overlap those before. A constant `rows` unrolls the loop over them. */
TALLY_INLINE void transpose(tally_word *out, int64_t pitch, tally_patch s, int64_t rows, int size) {
  const int64_t line_rows = TALLY_LINE_BYTES / size;
  const bool dense = s.stride == rows * size;
  for (int64_t next = 0; next < s.length; next += LANES) {
    const int64_t l = next < s.length - LANES ? next : s.length - LANES;
    const char *at = s.start + l * s.stride;
    if (dense)
      for (int64_t i = 0; i < LANES * rows; i += line_rows) tally_prefetch(at, s.ahead + i * size);
    else
      for (int64_t r = 0; r < rows; r += line_rows)
        for (int64_t k = 0; k < LANES; k++) tally_prefetch(at, s.ahead + k * s.stride + r * size);
    for (int64_t r = 0; r < rows - 2; r += 2)
      transpose_two_rows(out + r * pitch + l, pitch, at + r * size, s.stride, size);
    transpose_two_rows(out + (rows - 2) * pitch + l, pitch, at + (rows - 2) * size, s.stride, size);
  }
}

TALLY_INLINE void broadcast(tally_word *out, int64_t pitch, tally_patch s, int size) {
  for (int64_t r = 0; r < s.rows; r++, out += pitch) {
    const integers x = splat_integer(load_element(s.start + r * s.row_stride, size));
    for (int64_t l = 0; l < s.length; l += LANES) store(out + l, x);
  }
}

TALLY_INLINE void copy_singly(tally_word *out, int64_t pitch, tally_patch s, int size) {
  for (int64_t r = 0; r < s.rows; r++, out += pitch)
    for (int64_t l = 0; l < s.length; l++) {
      const char *at = s.start + r * s.row_stride + l * s.stride;
      tally_prefetch(at, s.ahead);
      out[l].integer = load_element(at, size);
    }
}

TALLY_INLINE void copy(tally_word *out, int64_t pitch, tally_patch s, int size) {
  const bool vectors = s.length >= LANES;
  if (s.row_stride == 0 && s.stride != size && s.rows > 1) {
    const int64_t rows = s.rows;
    s.rows = 1;
    copy_singly(out, pitch, s, size);
    for (int64_t r = 1; r < rows; r++) memcpy(out + r * pitch, out, s.length * sizeof *out);
  } else if (s.stride == 0 && pitch % LANES == 0)
    broadcast(out, pitch, s, size);
  else if (vectors && s.stride == size)
    copy_rows(out, pitch, s, size);
  else if (!vectors || s.row_stride != size || s.rows == 1)
    copy_singly(out, pitch, s, size);
  else if (s.rows == 2)
    transpose(out, pitch, s, 2, size);
  else if (s.rows == 3)
    transpose(out, pitch, s, 3, size);
  else
    transpose(out, pitch, s, s.rows, size);
}

static void copy_words(tally_word *out, int64_t pitch, const tally_patch *patch) {
  copy(out, pitch, *patch, sizeof(tally_word));
}

static void copy_floats(tally_word *out, int64_t pitch, const tally_patch *patch) {
  copy(out, pitch, *patch, sizeof(float));
}

#define COPY_ENTRIES                                                                               \
  .copy = {[TALLY_F64] = copy_words,                                                               \
           [TALLY_F32] = copy_floats,                                                              \
           [TALLY_I64] = copy_words,                                                               \
           [TALLY_U64] = copy_words}

#endif
