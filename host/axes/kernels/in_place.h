/* Sums of a column that read the caller's memory, with no slot in between. A lane's total must not
 * depend on where in a sheet it lies, because that changes with the thread count. */
#ifndef TALLY_HOST_AXES_KERNELS_IN_PLACE_H
#define TALLY_HOST_AXES_KERNELS_IN_PLACE_H

#include "host/axes/kernels/totals.h"

/* It rounds as `add` does. */
TALLY_INLINE void total_band(integers *totals, tally_sheet s, int64_t lane, bool real, int size) {
  EACH_VECTOR(v) totals[v] = (integers){0};
  for (int64_t r = 0; r < s.rows; r++) {
    const char *at = s.start + lane * size + r * s.row_stride;
    prefetch_band(at, s.ahead, size);
    EACH_VECTOR(v) totals[v] = plus(totals[v], load_column(at + v * LANES * size, size), real);
  }
}

/* -1 in the elements from `first` on. */
TALLY_INLINE integers from_element(int64_t first) {
  integers numbers = {0};
  TALLY_UNROLL
  for (int k = 0; k < LANES; k++) numbers[k] = k;
  return (integers)(numbers >= first);
}

/* Lanes are consecutive in memory. The last band overlaps the one before it, which may lie before
 * the sheet. */
TALLY_INLINE void add_down(tally_word *state, tally_sheet s, bool fresh, bool real, int size) {
  integers totals[ABREAST];
  int64_t l = 0;
  for (; l + BAND <= s.lanes; l += BAND) {
    total_band(totals, s, l, real, size);
    EACH_VECTOR(v) {
      tally_word *at = state + l + v * LANES;
      store(at, fresh ? totals[v] : plus(load_integers(at), totals[v], real));
    }
  }
  if (l == s.lanes) return;
  const int64_t last = s.lanes - BAND;
  total_band(totals, s, last, real, size);
  EACH_VECTOR(v) {
    tally_word *at = state + last + v * LANES;
    const integers before = load_integers(at);
    store(at, choose(from_element(l - last - v * LANES),
                     fresh ? totals[v] : plus(before, totals[v], real), before));
  }
}

TALLY_INLINE two_words plus_two(two_words a, two_words b, bool real) {
  typedef double two_reals __attribute__((vector_size(16)));
  typedef uint64_t two_wrapping __attribute__((vector_size(16)));
  return real ? (two_words)((two_reals)a + (two_reals)b)
              : (two_words)((two_wrapping)a + (two_wrapping)b);
}

/* The total of a's elements, and that of b's. */
TALLY_INLINE two_words totals_of(integers a, integers b, bool real) {
  const integers pairs = plus(firsts(a, b), seconds(a, b), real);
  two_words totals = {pairs[0], pairs[1]};
  TALLY_UNROLL
  for (int p = 2; p < LANES; p += 2)
    totals = plus_two(totals, (two_words){pairs[p], pairs[p + 1]}, real);
  return totals;
}

/* Each lane's rows are consecutive in memory, and fill at least a vector. The last vector overlaps
 * the one before it, and counts only in its unseen elements. Lanes beyond the last repeat it. */
TALLY_INLINE void add_along(tally_word *state, tally_sheet s, bool fresh, bool real, int size) {
  enum { WAYS = TALLY_LANES_TOGETHER };
  const int64_t step = (int64_t)LANES * size, last = s.rows * size - step;
  const integers unseen = from_element(-s.rows & (LANES - 1));
  for (int64_t l = 0; l < s.lanes; l += WAYS) {
    const char *lane[WAYS];
    integers totals[WAYS];
    TALLY_UNROLL
    for (int w = 0; w < WAYS; w++) {
      lane[w] = s.start + (l + w < s.lanes ? l + w : s.lanes - 1) * s.lane_stride;
      totals[w] = (integers){0};
    }
    int64_t at = 0;
    for (; at + TALLY_LINE_BYTES - step < last; at += TALLY_LINE_BYTES) {
      TALLY_UNROLL
      for (int w = 0; w < WAYS; w++) {
        prefetch(lane[w] + at, s.ahead);
        TALLY_UNROLL
        for (int64_t k = 0; k < TALLY_LINE_BYTES; k += step)
          totals[w] = plus(totals[w], load_column(lane[w] + at + k, size), real);
      }
    }
    for (; at < last; at += step) {
      TALLY_UNROLL
      for (int w = 0; w < WAYS; w++)
        totals[w] = plus(totals[w], load_column(lane[w] + at, size), real);
    }
    TALLY_UNROLL
    for (int w = 0; w < WAYS; w++) {
      prefetch(lane[w] + last, s.ahead);
      totals[w] = plus(totals[w], load_column(lane[w] + last, size) & unseen, real);
    }
    TALLY_UNROLL
    for (int w = 0; w < WAYS; w += 2) {
      two_words both = totals_of(totals[w], totals[w + 1], real);
      if (!fresh) both = plus_two(load_two_words((const char *)(state + l + w)), both, real);
      memcpy(state + l + w, &both, sizeof both);
    }
  }
}

#define IN_PLACE_KERNELS(name, real, size)                                                         \
  static void name##_down(tally_word *state, const tally_sheet *sheet, bool fresh) {               \
    add_down(state, *sheet, fresh, real, size);                                                    \
  }                                                                                                \
  static void name##_along(tally_word *state, const tally_sheet *sheet, bool fresh) {              \
    add_along(state, *sheet, fresh, real, size);                                                   \
  }
IN_PLACE_KERNELS(add_f64, true, sizeof(double))
IN_PLACE_KERNELS(add_f32, true, sizeof(float))
IN_PLACE_KERNELS(add_i64, false, sizeof(int64_t))

#define IN_PLACE_ENTRIES                                                                           \
  .add_in_place = {[TALLY_F64] = {add_f64_down, add_f64_along},                                    \
                   [TALLY_F32] = {add_f32_down, add_f32_along},                                    \
                   [TALLY_I64] = {add_i64_down, add_i64_along}}

#endif
