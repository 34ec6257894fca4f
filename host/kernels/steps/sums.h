/* Running sums of reals along a line, from and to floats or doubles. */
#ifndef TALLY_HOST_KERNELS_STEPS_SUMS_H
#define TALLY_HOST_KERNELS_STEPS_SUMS_H

#include "host/kernels/quads.h"
#include "host/kernels/steps/kernels.h"

/* One run of a line. While its totals are finite, tally_running_join and tally_running_value come
 * down to adding the carry's two parts. */
typedef struct run_of_sums {
  const char *in;
  char *out;
  int64_t length;
  double high, low;
  bool from_floats, to_floats;
} run_of_sums;

/* Four elements, with their running totals among themselves. Only one addition for all four then
 * has to wait for the elements before. */
typedef struct four {
  quad own, total;
} four;

TALLY_INLINE four take_four(const run_of_sums *run, int64_t i, bool joins) {
  const quad x = quad_at(run->in + i * size_of(run->from_floats), run->from_floats);
  if (joins) return (four){x};
  const quad pairs = x + __builtin_shufflevector(x, x, 1, 0, 3, 2);
  const quad others = swap_halves(pairs);
  const quad first_pair = (quad)((bit_quad)others & (bit_quad){0, 0, UINT64_MAX, UINT64_MAX});
  return (four){__builtin_shufflevector(x, pairs, 0, 5, 2, 7) + first_pair, pairs + others};
}

TALLY_INLINE void put_four(const run_of_sums *run, int64_t i, four f, quad *sums, bool joins) {
  const quad totals = joins ? f.own : *sums + f.own;
  if (!joins) *sums += f.total;
  put_quad(run->out + i * size_of(run->to_floats),
           add_quads(add_quads(totals, quad_of(run->low)), quad_of(run->high)), run->to_floats);
}

/* From a load to its store takes some 35 cycles, more than a core can look ahead. So each group is
 * taken while the one before it is put. Returns the elements that it has done. */
TALLY_INLINE int64_t sum_groups(const run_of_sums *run, quad *sums, tally_lookahead *ahead,
                                bool joins) {
  enum { FOURS = TALLY_GROUP / QUAD };
  if (run->length < TALLY_GROUP) return 0;
  four taken[FOURS];
  TALLY_UNROLL
  for (int64_t f = 0; f < FOURS; f++) taken[f] = take_four(run, f * QUAD, joins);
  int64_t i = 0;
  for (; i + 2 * (int64_t)TALLY_GROUP <= run->length; i += TALLY_GROUP) {
    tally_prefetch_next(ahead);
    if (!joins && !run->from_floats) tally_prefetch_next(ahead);
    TALLY_UNROLL
    for (int64_t f = 0; f < FOURS; f++) {
      put_four(run, i + f * QUAD, taken[f], sums, joins);
      taken[f] = take_four(run, i + TALLY_GROUP + f * QUAD, joins);
    }
  }
  TALLY_UNROLL
  for (int64_t f = 0; f < FOURS; f++) put_four(run, i + f * QUAD, taken[f], sums, joins);
  return i + TALLY_GROUP;
}

static void make_canonical(char *out, int64_t count, bool floats) {
  for (; count; count--, out += size_of(floats))
    put_value(out, tally_canonical(value_at(out, floats)), floats);
}

/* If it `joins`, the input is the run's own totals. Returns the last of those. */
TALLY_INLINE double sum_along(run_of_sums run, tally_lookahead *ahead, bool joins) {
  const int64_t size = size_of(run.to_floats);
  const double last =
      value_at(run.in + (run.length - 1) * size_of(run.from_floats), run.from_floats);
  quad sums = {0};
  int64_t i = sum_groups(&run, &sums, ahead, joins);
  for (; i + QUAD <= run.length; i += QUAD)
    put_four(&run, i, take_four(&run, i, joins), &sums, joins);
  double sum = sums[0];
  for (; i < run.length; i++) {
    sum = (joins ? 0 : sum) + value_at(run.in + i * size_of(run.from_floats), run.from_floats);
    put_value(run.out + i * size, run.high + (run.low + sum), run.to_floats);
  }
  if (joins) sum = last;
  if (!tally_is_finite(run.high + sum)) make_canonical(run.out, run.length, run.to_floats);
  return sum;
}

/* Calls a function with one more argument, as a constant if it is 2 or 3. */
#define WITH_SMALL_CONSTANT(n, function, ...)                                                      \
  ((n) == 2   ? function(__VA_ARGS__, 2)                                                           \
   : (n) == 3 ? function(__VA_ARGS__, 3)                                                           \
              : function(__VA_ARGS__, n))

/* The running totals of quad `k` of four lines of 2 or 3 elements, which start at `lines`. Each
 * element gets those before it from the quads that start one and two elements earlier. */
TALLY_INLINE quad short_totals(const char *lines, int64_t k, int64_t length, bool floats) {
  const int64_t size = size_of(floats);
  const char *at = lines + k * QUAD * size;
  const quad x = quad_at(at, floats);
  const quad two_back = k ? quad_at(at - 2 * size, floats) : swap_halves(x);
  const quad one_back =
      k ? quad_at(at - size, floats) : __builtin_shufflevector(two_back, x, 1, 4, 3, 6);
  bit_quad has_one = {0}, has_two = {0};
  TALLY_UNROLL
  for (int i = 0; i < QUAD; i++) {
    has_one[i] = (k * QUAD + i) % length >= 1 ? UINT64_MAX : 0;
    has_two[i] = (k * QUAD + i) % length >= 2 ? UINT64_MAX : 0;
  }
  quad before = (quad)((bit_quad)one_back & has_one);
  if (length > 2) before = add_quads(before, (quad)((bit_quad)two_back & has_two));
  return add_quads(before, x);
}

/* Whole short lines, end to end. The sum of all the values shows whether any needs to be made the
 * one NaN. */
TALLY_INLINE void sum_lines_of(tally_scan_tile t, bool from_floats, bool to_floats,
                               int64_t length) {
  enum { LONGEST_IN_QUADS = 3 };
  const double initial = tally_running_value(TALLY_RUNNING_REAL_SUM, *t.carries).real;
  const char *in = (const char *)t.in;
  char *out = (char *)t.out;
  tally_lookahead ahead = *t.ahead;
  quad all = {0};
  int64_t s = 0;
  for (; length > 1 && length <= LONGEST_IN_QUADS && s + QUAD <= t.planes; s += QUAD) {
    tally_prefetch_next(&ahead);
    if (!from_floats || !to_floats) tally_prefetch_next(&ahead);
    quad totals[LONGEST_IN_QUADS] = {0};
    TALLY_UNROLL
    for (int64_t k = 0; k < length; k++) totals[k] = short_totals(in, k, length, from_floats);
    TALLY_UNROLL
    for (int64_t k = 0; k < length; k++, out += QUAD * size_of(to_floats))
      put_quad(out, add_quads(totals[k], quad_of(initial)), to_floats);
    all += length == 2 ? totals[0] + totals[1] : totals[0] + totals[1] + totals[2];
    in += QUAD * length * size_of(from_floats);
  }
  if (!tally_is_finite(initial + all[0] + all[1] + all[2] + all[3]))
    make_canonical((char *)t.out, s * length, to_floats);
  for (; s < t.planes; s++) {
    if (s % 2 == 0) tally_prefetch_next(&ahead);
    double sum = -0.0;
    for (int64_t i = 0; i < length; i++, in += size_of(from_floats), out += size_of(to_floats)) {
      sum += value_at(in, from_floats);
      put_value(out, initial + sum, to_floats);
    }
    if (__builtin_expect(!tally_is_finite(initial + sum), 0))
      make_canonical(out - length * size_of(to_floats), length, to_floats);
  }
  *t.ahead = ahead;
}

TALLY_INLINE void sum_planes(tally_scan_tile t, bool joins, bool from_floats, bool to_floats) {
  if (!joins && t.short_lines) {
    WITH_SMALL_CONSTANT(t.length, sum_lines_of, t, from_floats, to_floats);
    return;
  }
  const tally_running_kind kind = TALLY_RUNNING_REAL_SUM;
  tally_lookahead ahead = *t.ahead;
  for (int64_t s = 0; s < t.planes; s++) {
    const tally_running carry = t.carries[s];
    const run_of_sums run = {(const char *)t.in + s * t.length * size_of(from_floats),
                             (char *)t.out + s * t.length * size_of(to_floats),
                             t.length,
                             tally_from_bits(carry.first),
                             tally_from_bits(carry.second),
                             from_floats,
                             to_floats};
    const double sum = sum_along(run, &ahead, joins);
    if (!joins)
      t.carries[s] = tally_running_join(kind, carry, tally_running_of(kind, tally_word_real(sum)));
  }
  *t.ahead = ahead;
}

/* Calls a function with a tile's `from_floats` and `to_floats` as further, constant arguments. */
#define WITH_FORMATS(tile, function, ...)                                                          \
  ((tile)->from_floats ? ((tile)->to_floats ? function(__VA_ARGS__, true, true)                    \
                                            : function(__VA_ARGS__, true, false))                  \
                       : ((tile)->to_floats ? function(__VA_ARGS__, false, true)                   \
                                            : function(__VA_ARGS__, false, false)))

TALLY_INLINE void sum_tile(tally_scan_tile tile, bool joins) {
  if (joins) tile.from_floats = false;
  WITH_FORMATS(&tile, sum_planes, tile, joins);
}

#endif
