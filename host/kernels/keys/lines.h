/* Sums of whole lines of a matrix, read in place. Every instruction set works in fours here: the
 * loops wait for memory, and a wider transposition would only need more rows. */
#ifndef TALLY_HOST_KERNELS_KEYS_LINES_H
#define TALLY_HOST_KERNELS_KEYS_LINES_H

#include "host/kernels/keys/cells.h"
#include "host/kernels/quads.h"

_Static_assert(QUAD - TALLY_SQUARE_SIDE == 0, "a square is four quads");

/* Where line `i`'s sums start, in words. */
TALLY_INLINE int64_t place_of(int64_t pitch, int64_t replica, const tally_lines *lines, int64_t i) {
  return (i & (TALLY_REPLICAS - 1)) * replica + lines->cells[i].integer * pitch;
}

/* Lines from `first` on, of any strides. */
TALLY_INLINE void add_lines_from(double *sums, int64_t pitch, int64_t replica, tally_lines lines,
                                 int64_t first, bool floats) {
  enum { BYTES_AHEAD = 2048 };
  const int64_t size = size_of(floats);
  const int64_t packed = lines.value_stride == size ? lines.width : 0;
  const int64_t per_cache_line = TALLY_LINE_BYTES / size;
  const int64_t ahead = (1 + BYTES_AHEAD / (lines.width * size)) * lines.line_stride;
  for (int64_t i = first; i < lines.count; i++) {
    const char *line = lines.values + i * lines.line_stride;
    const double weight = lines.weights ? lines.weights[i].real : 1;
    double *sum = sums + place_of(pitch, replica, &lines, i);
    const double *later =
        sums + place_of(pitch, replica, &lines, tally_min(i + 2, lines.count - 1));
    int64_t j = 0;
    for (; j + per_cache_line <= packed; j += per_cache_line) {
      tally_prefetch(later + j, 0);
      if (floats) tally_prefetch(later + j, TALLY_LINE_BYTES);
      tally_prefetch(line + j * size, ahead);
      TALLY_UNROLL
      for (int64_t q = j; q < j + per_cache_line; q += QUAD)
        *(quad *)(sum + q) += weight * quad_at(line + q * size, floats);
    }
    for (; j + QUAD <= packed; j += QUAD)
      *(quad *)(sum + j) += weight * quad_at(line + j * size, floats);
    for (; j < lines.width; j++) sum[j] += weight * value_at(line + j * lines.value_stride, floats);
  }
}

TALLY_INLINE void transpose(quad *q) {
  const quad even01 = __builtin_shufflevector(q[0], q[1], 0, 4, 2, 6);
  const quad odd01 = __builtin_shufflevector(q[0], q[1], 1, 5, 3, 7);
  const quad even23 = __builtin_shufflevector(q[2], q[3], 0, 4, 2, 6);
  const quad odd23 = __builtin_shufflevector(q[2], q[3], 1, 5, 3, 7);
  q[0] = __builtin_shufflevector(even01, even23, 0, 1, 4, 5);
  q[1] = __builtin_shufflevector(odd01, odd23, 0, 1, 4, 5);
  q[2] = __builtin_shufflevector(even01, even23, 2, 3, 6, 7);
  q[3] = __builtin_shufflevector(odd01, odd23, 2, 3, 6, 7);
}

/* GCC 12 would compare a vector that is wider than the machine's one element at a time. */
TALLY_INLINE bit_quad nans_of(quad x) {
#ifdef __AVX__
  return (bit_quad)(x != x); // NOLINT(misc-redundant-expression)
#else
  return -(((uint64_t)tally_bits(INFINITY) - ((bit_quad)x & INT64_MAX)) >> 63);
#endif
}

TALLY_INLINE void store_quad(char *address, quad sums, bool floats, bool combine) {
  if (combine) sums += quad_at(address, floats);
  const bit_quad nan = nans_of(sums);
  sums = (quad)(((bit_quad)sums & ~nan) | ((uint64_t)tally_bits(tally_canonical(NAN)) & nan));
  put_quad(address, sums, floats);
}

TALLY_INLINE void store_squares(tally_squares s, bool floats, bool combine) {
  for (int64_t k = 0; k < s.nkeys; k += QUAD)
    for (int64_t j = 0; j < s.width; j += QUAD) {
      quad q[QUAD];
      TALLY_UNROLL
      for (int i = 0; i < QUAD; i++) q[i] = *(const quad *)(&s.sums->real + (k + i) * s.pitch + j);
      transpose(q);
      TALLY_UNROLL
      for (int i = 0; i < QUAD; i++)
        store_quad(s.rows + (j + i) * s.row_stride + k * size_of(floats), q[i], floats, combine);
    }
}

/* Four columns, from column `i` on. */
TALLY_INLINE void add_columns(double *const *replicas, const char *const *rows,
                              const tally_lines *lines, int64_t i, int nrows, bool weighted,
                              bool floats) {
  double *sums[QUAD];
  TALLY_UNROLL
  for (int c = 0; c < QUAD; c++) sums[c] = replicas[c] + lines->cells[i + c].integer * nrows;
  TALLY_UNROLL
  for (int first = 0; first < nrows; first += QUAD) {
    quad q[QUAD];
    TALLY_UNROLL
    for (int r = 0; r < QUAD; r++) q[r] = quad_at(rows[first + r] + i * size_of(floats), floats);
    transpose(q);
    TALLY_UNROLL
    for (int c = 0; c < QUAD; c++)
      *(quad *)(sums[c] + first) += weighted ? lines->weights[i + c].real * q[c] : q[c];
  }
}

/* With fewer than `nrows` rows, it repeats the last one, into sums that nobody reads. */
TALLY_INLINE void add_squares(double *sums, int64_t replica, tally_lines lines, int nrows,
                              bool weighted, bool floats) {
  enum { BYTES_AHEAD = 512 };
  const int64_t size = size_of(floats);
  double *const replicas[] = {sums, sums + replica, sums + 2 * replica, sums + 3 * replica};
  const char *rows[TALLY_TRANSPOSED_ROWS];
  TALLY_UNROLL
  for (int r = 0; r < nrows; r++)
    rows[r] = lines.values + (r < lines.width ? r : lines.width - 1) * lines.value_stride;
  for (int64_t i = 0; i + QUAD <= lines.count; i += QUAD) {
    if (i * size % TALLY_LINE_BYTES == 0) {
      TALLY_UNROLL
      for (int r = 0; r < nrows; r++) tally_prefetch(rows[r] + i * size, BYTES_AHEAD);
    }
    add_columns(replicas, rows, &lines, i, nrows, weighted, floats);
  }
}

TALLY_INLINE void add_transposed(double *sums, int64_t pitch, int64_t replica, tally_lines lines,
                                 bool floats) {
  if (pitch > QUAD && lines.weights)
    add_squares(sums, replica, lines, TALLY_TRANSPOSED_ROWS, true, floats);
  else if (pitch > QUAD)
    add_squares(sums, replica, lines, TALLY_TRANSPOSED_ROWS, false, floats);
  else if (lines.weights)
    add_squares(sums, replica, lines, QUAD, true, floats);
  else
    add_squares(sums, replica, lines, QUAD, false, floats);
}

/* `together` lines at once, which saves loads and stores of the sums. */
TALLY_INLINE void add_some_entries(double *sums, int64_t offset, int64_t width,
                                   const tally_listed_line *entries, int together, bool floats) {
  const int64_t size = size_of(floats);
  tally_listed_line now[QUAD];
  const char *later[QUAD];
  TALLY_UNROLL
  for (int e = 0; e < together; e++) {
    now[e] = (tally_listed_line){entries[e].values + offset, entries[e].weight};
    later[e] = entries[e + TALLY_ENTRIES_AHEAD].values;
    tally_prefetch(later[e], offset + width * size - 1);
  }
  int64_t j = 0;
  for (; j + QUAD <= width; j += QUAD) {
    if (j * size % TALLY_LINE_BYTES == 0) {
      TALLY_UNROLL
      for (int e = 0; e < together; e++) tally_prefetch(later[e], offset + j * size);
    }
    quad sum = *(quad *)(sums + j);
    TALLY_UNROLL
    for (int e = 0; e < together; e++)
      sum += now[e].weight * quad_at(now[e].values + j * size, floats);
    *(quad *)(sums + j) = sum;
  }
  for (; j < width; j++)
    for (int e = 0; e < together; e++)
      sums[j] += now[e].weight * value_at(now[e].values + j * size, floats);
}

TALLY_INLINE void add_entries(double *sums, int64_t offset, int64_t width,
                              const tally_listed_line *entries, int64_t count, bool floats) {
  int64_t e = 0;
  for (; e + QUAD <= count; e += QUAD)
    add_some_entries(sums, offset, width, entries + e, QUAD, floats);
  for (; e < count; e++) add_some_entries(sums, offset, width, entries + e, 1, floats);
}

TALLY_INLINE void add_integers(tally_word *sums, int64_t pitch, int64_t replica, tally_lines lines,
                               bool weighted) {
  typedef uint64_t words __attribute__((vector_size(sizeof(quad)), aligned(1), may_alias));
  const tally_word *line = (const tally_word *)lines.values;
  for (int64_t i = 0; i < lines.count; i++, line += lines.width) {
    const int64_t weight = weighted ? lines.weights[i].integer : 1;
    tally_word *sum = sums + place_of(pitch, replica, &lines, i);
    int64_t j = 0;
    for (; j + QUAD <= lines.width; j += QUAD)
      *(words *)(sum + j) += (uint64_t)weight * *(const words *)(line + j);
    for (; j < lines.width; j++)
      sum[j].integer = tally_wrap_add(sum[j].integer, tally_wrap_mul(weight, line[j].integer));
  }
}

static void add_integer_lines(tally_word *sums, int64_t pitch, int64_t replica,
                              const tally_lines *lines) {
  if (lines->weights)
    add_integers(sums, pitch, replica, *lines, true);
  else
    add_integers(sums, pitch, replica, *lines, false);
}

#define LINES_KERNELS(type, floats)                                                                \
  static void add_lines_##type(tally_word *sums, int64_t pitch, int64_t replica,                   \
                               const tally_lines *lines) {                                         \
    add_lines_from(&sums->real, pitch, replica, *lines, 0, floats);                                \
  }                                                                                                \
  static void add_transposed_##type(tally_word *sums, int64_t pitch, int64_t replica,              \
                                    const tally_lines *lines) {                                    \
    add_transposed(&sums->real, pitch, replica, *lines, floats);                                   \
    if (lines->count % QUAD)                                                                       \
      add_lines_from(&sums->real, pitch, replica, *lines, lines->count & -QUAD, floats);           \
  }                                                                                                \
  static void add_entries_##type(tally_word *sums, int64_t offset, int64_t width,                  \
                                 const tally_listed_line *entries, int64_t count) {                \
    add_entries(&sums->real, offset, width, entries, count, floats);                               \
  }                                                                                                \
  static void store_##type(const tally_squares *squares) {                                         \
    store_squares(*squares, floats, false);                                                        \
  }                                                                                                \
  static void combine_##type(const tally_squares *squares) {                                       \
    store_squares(*squares, floats, true);                                                         \
  }
LINES_KERNELS(doubles, false)
LINES_KERNELS(floats, true)

#define BOTH_TYPES(name) .name = {name##_doubles, name##_floats}
#define LINES_ENTRIES                                                                              \
  BOTH_TYPES(add_lines), BOTH_TYPES(add_transposed), BOTH_TYPES(add_entries),                      \
      .add_integer_lines = add_integer_lines,                                                      \
      .store_squares = {{store_doubles, combine_doubles}, {store_floats, combine_floats}}

#endif
