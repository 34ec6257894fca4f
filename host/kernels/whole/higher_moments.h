/* The kernel of third and fourth moments. It takes a tile in stretches. It weighs each, which tells
 * whether the shifts still serve (ops/moments.h), and then sums the powers of each column in turn.
 */
#ifndef TALLY_HOST_KERNELS_WHOLE_HIGHER_MOMENTS_H
#define TALLY_HOST_KERNELS_WHOLE_HIGHER_MOMENTS_H

#include "host/kernels/whole/vectors.h"

/* Vectors take turns among this many sets of sums, which hides the latency of their additions. */
enum { SETS = 2 };

/* Each plain sum in a register has at most 32 terms. ops/higher_moments.h says why so few. */
enum { STRETCH = 32 * SETS * LANES };

typedef struct stretch {
  const tally_word *mask, *weight;
  int64_t first, end;
  bool weighted, masked;
} stretch;

/* Returns the weight in each lane, and notes the extreme weights in the accumulator's lanes. */
TALLY_INLINE reals weigh_stretch(stretch in, reals *lanes) {
  if (!in.weighted && !in.masked) return splat((double)(in.end - in.first) / LANES);
  reals total[SETS] = {0};
  reals lowest[SETS] = {lanes[TALLY_HIGHER_LOWEST]}, highest[SETS] = {lanes[TALLY_HIGHER_HIGHEST]};
  for (int64_t group = in.first; group < in.end; group += TALLY_GROUP) {
    TALLY_UNROLL
    for (int64_t v = 0; v < GROUP_VECTORS; v++) {
      const int64_t e = group + v * LANES, set = v % SETS;
      const reals weight = zero_where(excluded_at(in.mask, e, in.masked),
                                      in.weighted ? load(in.weight + e) : splat(1));
      total[set] = add_aside(total[set], weight);
      lowest[set] = lesser(weight, lowest[set]);
      highest[set] = greater(weight, highest[set]);
    }
  }
  if (in.weighted) {
    lanes[TALLY_HIGHER_LOWEST] = lesser(lowest[0], lowest[1]);
    lanes[TALLY_HIGHER_HIGHEST] = greater(highest[0], highest[1]);
  }
  return total[0] + total[1];
}

/* `lanes` are the column's. */
TALLY_INLINE void add_powers(stretch in, const tally_word *x, reals *lanes,
                             tally_lookahead *ahead) {
  const reals shift = lanes[TALLY_COLUMN_SHIFT];
  reals first[SETS] = {0}, second[SETS] = {0}, third[SETS] = {0}, fourth[SETS] = {0};
  for (int64_t group = in.first; group < in.end; group += TALLY_GROUP) {
    tally_prefetch_next(ahead);
    TALLY_UNROLL
    for (int64_t v = 0; v < GROUP_VECTORS; v++) {
      const int64_t e = group + v * LANES, set = v % SETS;
      const integers excluded = excluded_at(in.mask, e, in.masked);
      const reals d = zero_where(excluded, load(x + e) - shift);
      const reals wd = in.weighted ? zero_where(excluded, load(in.weight + e)) * d : d;
      const reals wdd = wd * d, wddd = wdd * d;
      first[set] += wd;
      second[set] += wdd;
      third[set] += wddd;
      fourth[set] = multiply_add(wddd, d, fourth[set]);
    }
  }
  lanes[TALLY_COLUMN_FIRST] += first[0] + first[1];
  lanes[TALLY_COLUMN_SECOND] += second[0] + second[1];
  lanes[TALLY_COLUMN_THIRD] += third[0] + third[1];
  lanes[TALLY_COLUMN_FOURTH] += fourth[0] + fourth[1];
}

TALLY_INLINE void higher_moments(const tally_task *task, const tally_word *const *at, int64_t count,
                                 bool weighted, bool masked) {
  tally_lane_sink *sink = task->sink;
  const int32_t ncolumns = sink->accumulator->form.nextras;
  reals *lanes = lanes_of(task, 0);
  stretch in = {at[task->operand[TALLY_MASK]], at[task->operand[TALLY_VALUE]], .weighted = weighted,
                .masked = masked};
  tally_lookahead ahead = *task->lookahead;
  for (; in.first < count; in.first = in.end) {
    in.end = tally_min(in.first + STRETCH, count);
    const reals weight = weigh_stretch(in, lanes);
    const reals pending = magnitude(lanes[TALLY_HIGHER_WEIGHT] + weight);
    if (__builtin_expect(any((integers)(pending > lanes[TALLY_HIGHER_REACH])) ||
                             sink->stretches == TALLY_MOST_POWER_TERMS,
                         0)) {
      double size = 0;
      for (int l = 0; l < LANES; l++) size += fabs(weight[l]);
      tally_higher_reshift(task, at, in.first, in.end, size);
    }
    lanes[TALLY_HIGHER_WEIGHT] += weight;
    sink->stretches++;
    for (int32_t c = 0; c < ncolumns; c++)
      add_powers(in, at[sink->slots.extras[c]], lanes + tally_column_vector(c), &ahead);
  }
  task->lookahead->next = ahead.next;
}

KERNELS(even_higher_moments, higher_moments, false)
KERNELS(weighted_higher_moments, higher_moments, true)

#define HIGHER_MOMENTS_ENTRIES                                                                     \
  .higher_moments = {BOTH(even_higher_moments), BOTH(weighted_higher_moments)}

#endif
