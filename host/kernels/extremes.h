/* Ranges and positions. The common path does the least that can tell whether a tile needs a closer
 * look, and the closer look finds the tile still in L1. */
#ifndef TALLY_HOST_KERNELS_EXTREMES_H
#define TALLY_HOST_KERNELS_EXTREMES_H

#include "host/kernels/simd.h"

/* Records the NaNs and zeros of one column. */
TALLY_INLINE void audit(reals *seen, const tally_word *x, const tally_word *mask, int64_t count,
                        bool masked) {
  integers nan = {0};
  integers plus_zero = {0};
  integers minus_zero = {0};
  for (int64_t i = 0; i < count; i += LANES) {
    const integers selected = ~excluded_at(mask, i, masked);
    const reals value = load(x + i);
    nan |= selected & (integers)(value != value);
    plus_zero |= selected & (integers)((integers)value == 0);
    minus_zero |= selected & (integers)((integers)value == INT64_MIN);
  }
  *seen = (reals)((integers)*seen | (nan & TALLY_SEEN_NAN) | (plus_zero & TALLY_SEEN_PLUS_ZERO) |
                  (minus_zero & TALLY_SEEN_MINUS_ZERO));
}

/* SIMD minima and maxima pass over NaN and take the zeros for equal. A sum of the values, which
 * runs on the otherwise idle adders, shows whether there may have been a NaN; the sign of a zero
 * matters only if an extreme is zero. */
TALLY_INLINE void real_ranges(const tally_task *task, const tally_word *const *at, int64_t count,
                              int ncolumns, bool masked) {
  enum { WAYS = 2 }; /* independent chains per column, to cover the latency of min and add */
  const tally_word *mask = at[task->operand[TALLY_MASK]];
  const tally_word *x[TALLY_BUNDLE_SIZE];
  reals min[TALLY_BUNDLE_SIZE][WAYS];
  reals max[TALLY_BUNDLE_SIZE][WAYS];
  reals probe[WAYS] = {0};
  const int ways = ncolumns == 1 ? WAYS : 1;
  TALLY_UNROLL
  for (int c = 0; c < ncolumns; c++) {
    x[c] = at[task->operand[TALLY_VALUE + c]];
    min[c][0] = min[c][1] = *lanes_of(task, c * TALLY_RANGE_VECTORS + TALLY_LANES_MIN);
    max[c][0] = max[c][1] = *lanes_of(task, c * TALLY_RANGE_VECTORS + TALLY_LANES_MAX);
  }
  for (int64_t i = 0; i < count; i += (int64_t)WAYS * LANES) {
    TALLY_UNROLL
    for (int64_t w = 0; w < WAYS; w++) {
      const integers excluded = excluded_at(mask, i + w * LANES, masked);
      reals sum = {0};
      TALLY_UNROLL
      for (int c = 0; c < ncolumns; c++) {
        const reals value = load(x[c] + i + w * LANES);
        sum = c ? sum + value : value;
        min[c][w % ways] = lesser(nan_where(excluded, value), min[c][w % ways]);
        max[c][w % ways] = greater(nan_where(excluded, value), max[c][w % ways]);
      }
      probe[w] += zero_where(excluded, sum);
    }
  }

  /* An extreme that is zero makes this product zero or NaN, as may underflow. */
  reals product = splat(1) + 0 * (probe[0] + probe[1]);
  TALLY_UNROLL
  for (int c = 0; c < ncolumns; c++) {
    const reals least = lesser(min[c][ways - 1], min[c][0]);
    const reals most = greater(max[c][ways - 1], max[c][0]);
    *lanes_of(task, c * TALLY_RANGE_VECTORS + TALLY_LANES_MIN) = least;
    *lanes_of(task, c * TALLY_RANGE_VECTORS + TALLY_LANES_MAX) = most;
    product *= least * most;
  }
  if (__builtin_expect(any(~((integers)(product < 0) | (integers)(product > 0))), 0))
    for (int c = 0; c < ncolumns; c++)
      audit(lanes_of(task, c * TALLY_RANGE_VECTORS + TALLY_LANES_SEEN),
            at[task->operand[TALLY_VALUE + c]], mask, count, masked);
}

TALLY_INLINE void integer_range(const tally_task *task, const tally_word *const *at, int64_t count,
                                bool masked) {
  const tally_word *mask = at[task->operand[TALLY_MASK]];
  const tally_word *x = at[task->operand[TALLY_VALUE]];
  integers min = (integers)*lanes_of(task, TALLY_LANES_MIN);
  integers max = (integers)*lanes_of(task, TALLY_LANES_MAX);
  for (int64_t i = 0; i < count; i += LANES) {
    const integers selected = ~excluded_at(mask, i, masked);
    const integers value = load_integers(x + i);
    min = choose(selected & (integers)(value < min), value, min);
    max = choose(selected & (integers)(value > max), value, max);
  }
  *lanes_of(task, TALLY_LANES_MIN) = (reals)min;
  *lanes_of(task, TALLY_LANES_MAX) = (reals)max;
}

TALLY_INLINE int64_t best_key(const tally_word *x, const tally_word *mask, int64_t count,
                              bool maximum, bool real, bool masked) {
  int64_t best = INT64_MAX;
#pragma omp simd reduction(min : best)
  for (int64_t i = 0; i < count; i++) {
    const int64_t key = tally_key(tally_word_integer(((const int64_t *)x)[i]), real, maximum);
    const int64_t offered = !masked || ((const int64_t *)mask)[i] ? key : INT64_MAX;
    best = offered < best ? offered : best;
  }
  return best;
}

/* The lanes hold the best value so far. Most tiles have nothing that reaches it. */
TALLY_INLINE void position(const tally_task *task, const tally_word *const *at, int64_t count,
                           bool maximum, bool real, bool masked) {
  const tally_word *mask = at[task->operand[TALLY_MASK]];
  const tally_word *x = at[task->operand[TALLY_VALUE]];
  const reals best = *lanes_of(task, 0);
  integers all_lose = splat_integer(-1);
  for (int64_t i = 0; i < count; i += TALLY_GROUP) {
    TALLY_UNROLL
    for (int64_t v = 0; v < GROUP_VECTORS; v++) {
      const reals low = maximum ? load(x + i + v * LANES) : best;
      const reals high = maximum ? best : load(x + i + v * LANES);
      const integers loses =
          real ? (integers)(low < high) : (integers)((integers)low < (integers)high);
      all_lose &= loses | excluded_at(mask, i + v * LANES, masked);
    }
  }
  if (any(~all_lose))
    tally_position_offer(task, at, best_key(x, mask, count, maximum, real, masked));
}

KERNELS(one_range, real_ranges, 1)
KERNELS(two_ranges, real_ranges, 2)
KERNELS(three_ranges, real_ranges, 3)
KERNEL(range_of_integers, integer_range, false)
KERNEL(range_of_integers_masked, integer_range, true)
KERNELS(argmin_integers, position, false, false)
KERNELS(argmin_reals, position, false, true)
KERNELS(argmax_integers, position, true, false)
KERNELS(argmax_reals, position, true, true)

#define EXTREMES_ENTRIES                                                                           \
  .integer_range = BOTH(range_of_integers),                                                        \
  .real_ranges = {BOTH(one_range), BOTH(two_ranges), BOTH(three_ranges)},                          \
  .position = {{BOTH(argmin_integers), BOTH(argmin_reals)},                                        \
               {BOTH(argmax_integers), BOTH(argmax_reals)}}

#endif
