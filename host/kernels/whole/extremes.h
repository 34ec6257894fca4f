/* The kernels of ranges and positions.
 *
 * Their main loops only find out whether a tile needs a second look: for a range, if it may hold a
 * NaN or a zero, and for a position, if it may hold a new extreme. The tile is then still in L1. */
#ifndef TALLY_HOST_KERNELS_WHOLE_EXTREMES_H
#define TALLY_HOST_KERNELS_WHOLE_EXTREMES_H

#include "host/kernels/whole/vectors.h"

/* The second look at one column of a range: records its NaNs and the signs of its zeros. */
TALLY_INLINE void note_nans_and_zeros(const tally_task *task, const tally_word *const *at,
                                      int column, bool masked) {
  const tally_word *mask = at[task->operand[TALLY_MASK]];
  const tally_word *x = at[task->operand[TALLY_VALUE + column]];
  reals *seen = lanes_of(task, column * TALLY_RANGE_VECTORS + TALLY_LANES_SEEN);
  integers nan = {0};
  integers plus_zero = {0};
  integers minus_zero = {0};
  FOR_EACH_GROUP(group, *task->rows) {
    for (int64_t i = group; i < group + TALLY_GROUP; i += LANES) {
      const integers selected = ~excluded_at(mask, i, masked);
      const integers bits = load_integers(x + i);
      nan |= selected & is_nan(load(x + i));
      plus_zero |= selected & (integers)(bits == 0);
      minus_zero |= selected & (integers)(bits == INT64_MIN);
    }
  }
  *seen = (reals)((integers)*seen | (nan & TALLY_SEEN_NAN) | (plus_zero & TALLY_SEEN_PLUS_ZERO) |
                  (minus_zero & TALLY_SEEN_MINUS_ZERO));
}

/* One column's extremes in registers, as two chains to cover the latency of an instruction. SIMD
 * minima and maxima pass over NaN, which also serves to exclude an element. */
typedef struct extremes {
  reals min[2], max[2];
} extremes;

TALLY_INLINE extremes take_extremes(const tally_task *task, int column) {
  const reals *lanes = lanes_of(task, column * TALLY_RANGE_VECTORS);
  return (extremes){{lanes[TALLY_LANES_MIN], lanes[TALLY_LANES_MIN]},
                    {lanes[TALLY_LANES_MAX], lanes[TALLY_LANES_MAX]}};
}

/* Takes one vector into the extremes, and returns its values with 0 for those excluded. */
TALLY_INLINE reals extend(extremes *e, int chain, const tally_word *x, const tally_word *mask,
                          int64_t i, bool masked) {
  const integers excluded = excluded_at(mask, i, masked);
  const reals value = load(x + i);
  e->min[chain] = lesser(nan_where(excluded, value), e->min[chain]);
  e->max[chain] = greater(nan_where(excluded, value), e->max[chain]);
  return zero_where(excluded, value);
}

/* Stores the extremes, and returns the lanes that need a second look: those where `probe` is NaN,
 * as it is if any value was, and those with an extreme of zero, whose sign SIMD does not tell. */
TALLY_INLINE integers put_extremes(const tally_task *task, int column, const extremes *e,
                                   int chains, reals probe) {
  reals *lanes = lanes_of(task, column * TALLY_RANGE_VECTORS);
  const reals min = chains == 1 ? e->min[0] : lesser(e->min[1], e->min[0]);
  const reals max = chains == 1 ? e->max[0] : greater(e->max[1], e->max[0]);
  lanes[TALLY_LANES_MIN] = min;
  lanes[TALLY_LANES_MAX] = max;
  return is_nan(probe) | (integers)(min == 0) | (integers)(max == 0);
}

/* Up to three ranges. The probe for NaN is a sum of products of the values, which takes half an
 * instruction per vector. */
TALLY_INLINE void real_ranges(const tally_task *task, const tally_word *const *at, int64_t count,
                              int ncolumns, bool masked) {
  (void)count;
  const int chains = ncolumns == 1 ? 2 : 1;
  const tally_word *mask = at[task->operand[TALLY_MASK]];
  const tally_word *x[TALLY_BUNDLE_SIZE];
  extremes e[TALLY_BUNDLE_SIZE];
  reals probe[TALLY_BUNDLE_SIZE][2] = {0};
  TALLY_UNROLL
  for (int c = 0; c < ncolumns; c++) {
    x[c] = at[task->operand[TALLY_VALUE + c]];
    e[c] = take_extremes(task, c);
  }
  const tally_rows rows = *task->rows;
  tally_lookahead ahead = *task->lookahead;
  FOR_EACH_GROUP(i, rows) {
    TALLY_UNROLL
    for (int64_t v = 0; v < GROUP_VECTORS; v += 2) {
      prefetch_at(&ahead, v);
      prefetch_at(&ahead, v + 1);
      TALLY_UNROLL
      for (int c = 0; c < ncolumns; c++) {
        const reals even = extend(&e[c], 0, x[c], mask, i + v * LANES, masked);
        const reals odd = extend(&e[c], chains - 1, x[c], mask, i + (v + 1) * LANES, masked);
        probe[c][v / 2 % chains] = multiply_add(even, odd, probe[c][v / 2 % chains]);
      }
    }
  }
  task->lookahead->next = ahead.next;

  integers doubtful = {0};
  TALLY_UNROLL
  for (int c = 0; c < ncolumns; c++)
    doubtful |=
        put_extremes(task, c, &e[c], chains, chains == 1 ? probe[c][0] : probe[c][0] + probe[c][1]);
  if (__builtin_expect(any(doubtful), 0))
    for (int c = 0; c < ncolumns; c++) note_nans_and_zeros(task, at, c, masked);
}

/* A range with the sum and the 1-norm of its column. The 1-norm is also the probe for NaN. */
TALLY_INLINE void range_and_sums(const tally_task *task, const tally_word *const *at, int64_t count,
                                 bool masked) {
  enum { CHAINS = GROUP_VECTORS < 4 ? GROUP_VECTORS : 4 };
  (void)count;
  const tally_word *mask = at[task->operand[TALLY_MASK]];
  const tally_word *x = at[task->operand[TALLY_VALUE]];
  extremes e = take_extremes(task, 0);
  reals sums[CHAINS] = {0};
  reals magnitudes[CHAINS] = {0};
  const tally_rows rows = *task->rows;
  tally_lookahead ahead = *task->lookahead;
  FOR_EACH_GROUP(i, rows) {
    TALLY_UNROLL
    for (int v = 0; v < GROUP_VECTORS; v++) {
      prefetch_at(&ahead, v);
      const reals value = extend(&e, v % 2, x, mask, i + (int64_t)v * LANES, masked);
      sums[v % CHAINS] = add_aside(value, sums[v % CHAINS]);
      magnitudes[v % CHAINS] = add_aside(magnitude(value), magnitudes[v % CHAINS]);
    }
  }
  task->lookahead->next = ahead.next;

  TALLY_UNROLL
  for (int c = 1; c < CHAINS; c++) {
    sums[0] += sums[c];
    magnitudes[0] += magnitudes[c];
  }
  *byproduct_of(lanes_of(task, 0), TALLY_BYPRODUCT_SUM) += sums[0];
  *byproduct_of(lanes_of(task, 0), TALLY_BYPRODUCT_MAGNITUDES) += magnitudes[0];
  if (__builtin_expect(any(put_extremes(task, 0, &e, 2, magnitudes[0])), 0))
    note_nans_and_zeros(task, at, 0, masked);
}

TALLY_INLINE void integer_range(const tally_task *task, const tally_word *const *at, int64_t count,
                                bool masked) {
  const tally_word *mask = at[task->operand[TALLY_MASK]];
  const tally_word *x = at[task->operand[TALLY_VALUE]];
  integers min = load_integers(lanes_of(task, TALLY_LANES_MIN));
  integers max = load_integers(lanes_of(task, TALLY_LANES_MAX));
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
    const int64_t key =
        tally_order_code(tally_word_integer(((const int64_t *)x)[i]), real, maximum);
    const int64_t offered = !masked || ((const int64_t *)mask)[i] ? key : INT64_MAX;
    best = offered < best ? offered : best;
  }
  return best;
}

/* -1 in the lanes in which every selected element of a group is worse than the best so far, which
 * the task's lanes hold; or, with `or_ties`, no better. */
TALLY_INLINE integers losing_lanes(const tally_word *best, const tally_word *x,
                                   const tally_word *mask, int64_t group, bool maximum, bool real,
                                   bool masked, bool or_ties) {
  integers all = splat_integer(-1);
  TALLY_UNROLL
  for (int64_t i = group; i < group + TALLY_GROUP; i += LANES) {
    const tally_word *low = maximum ? x + i : best, *high = maximum ? best : x + i;
    const integers loses = real ? (integers)(load(low) < load(high))
                                : (integers)(load_integers(low) < load_integers(high));
    const integers ties = (integers)(load_integers(low) == load_integers(high));
    all &= (or_ties ? loses | ties : loses) | excluded_at(mask, i, masked);
  }
  return all;
}

/* Most tiles have nothing that reaches the best, and in flat data most others only equal it. */
TALLY_INLINE void position(const tally_task *task, const tally_word *const *at, int64_t count,
                           bool maximum, bool real, bool masked) {
  const tally_word *mask = at[task->operand[TALLY_MASK]];
  const tally_word *x = at[task->operand[TALLY_VALUE]];
  enum { TESTED_TOGETHER = 8 * TALLY_GROUP };
  int64_t i = 0;
  for (; i < count; i += TESTED_TOGETHER) {
    integers worse = splat_integer(-1);
    for (int64_t g = i; g < i + TESTED_TOGETHER && g < count; g += TALLY_GROUP)
      worse &= losing_lanes(task->out, x, mask, g, maximum, real, masked, false);
    if (any(~worse)) break;
  }
  if (i >= count) return;
  integers no_better = splat_integer(-1);
  for (; i < count; i += TALLY_GROUP)
    no_better &= losing_lanes(task->out, x, mask, i, maximum, real, masked, true);
  tally_position_offer(task, at,
                       any(~no_better) ? best_key(x, mask, count, maximum, real, masked)
                                       : tally_order_code(*task->out, real, maximum));
}

KERNELS(one_range, real_ranges, 1)
KERNELS(two_ranges, real_ranges, 2)
KERNELS(three_ranges, real_ranges, 3)
KERNEL(range_with_byproducts, range_and_sums, false)
KERNEL(range_with_byproducts_masked, range_and_sums, true)
KERNEL(range_of_integers, integer_range, false)
KERNEL(range_of_integers_masked, integer_range, true)
KERNELS(argmin_integers, position, false, false)
KERNELS(argmin_reals, position, false, true)
KERNELS(argmax_integers, position, true, false)
KERNELS(argmax_reals, position, true, true)

#define EXTREMES_ENTRIES                                                                           \
  .add[TALLY_RANGE] = {BOTH(range_of_integers), BOTH(one_range)},                                  \
  .add[TALLY_ARGMIN] = {BOTH(argmin_integers), BOTH(argmin_reals)},                                \
  .add[TALLY_ARGMAX] = {BOTH(argmax_integers), BOTH(argmax_reals)},                                \
  .ranges = {BOTH(one_range), BOTH(two_ranges), BOTH(three_ranges)},                               \
  .range_with_byproducts = BOTH(range_with_byproducts)

#endif
