/* Running totals within a tile. No result depends on the width of the vectors. */
#ifndef TALLY_HOST_STEPS_KERNELS_SCAN_H
#define TALLY_HOST_STEPS_KERNELS_SCAN_H

#include "host/kernels/simd.h"
#include "host/steps/kernels.h"

TALLY_INLINE int64_t value_after(tally_running_kind kind, tally_running carry, tally_running run) {
  return tally_running_value(kind, tally_running_join(kind, carry, run)).integer;
}

typedef double four __attribute__((vector_size(32), aligned(8)));

/* Four elements are totalled among themselves first, so that one addition for all of them waits for
 * those before. */
TALLY_INLINE void sum_four(double high, double low, four *sums, const double *in, double *out,
                           int64_t i) {
  const four zeros = {0};
  four own = *(const four *)(in + i);
  own += __builtin_shufflevector(zeros, own, 0, 4, 2, 6);
  own += __builtin_shufflevector(zeros, own, 0, 1, 5, 5);
  if (out) *(four *)(out + i) = high + (low + (*sums + own));
  *sums += __builtin_shufflevector(own, own, 3, 3, 3, 3);
}

/* While the total is finite, tally_running_join and tally_running_value come down to adding the
 * carry's two parts. */
TALLY_INLINE double sum_along(tally_running carry, const double *in, double *out, int64_t length,
                              tally_lookahead *ahead) {
  const double high = tally_from_bits(carry.first);
  const double low = tally_from_bits(carry.second);
  four sums = {0};
  int64_t i = 0;
  const int64_t pace = (ahead->end - ahead->next) * TALLY_GROUP;
  for (int64_t due = 0; i + TALLY_GROUP <= length; i += TALLY_GROUP, due -= pace) {
    if (due <= 0) tally_prefetch_next(ahead), due += length;
    TALLY_UNROLL
    for (int j = 0; j < TALLY_GROUP; j += 4) sum_four(high, low, &sums, in, out, i + j);
  }
  for (; i + 4 <= length; i += 4) sum_four(high, low, &sums, in, out, i);
  double sum = sums[0];
  for (; i < length; i++) {
    sum += in[i];
    if (out) out[i] = high + (low + sum);
  }
  if (out && !tally_is_finite(high + sum))
    for (i = 0; i < length; i++) out[i] = tally_canonical(out[i]);
  return sum;
}

/* Returns the run's own total if that rounds, and otherwise the total with the carry. */
TALLY_INLINE tally_running run_along(tally_running_kind kind, tally_running carry,
                                     const tally_word *in, int64_t *out, int64_t length,
                                     tally_lookahead *ahead) {
  if (kind == TALLY_RUNNING_REAL_SUM)
    return tally_running_of(
        kind, tally_word_real(sum_along(carry, &in->real, (double *)out, length, ahead)));
  const bool rounds = kind == TALLY_RUNNING_REAL_PROD;
  tally_running run = rounds ? tally_running_empty(kind) : carry;
  for (int64_t first = 0; first < length; first += 2 * TALLY_GROUP) {
    const int64_t end = tally_op_IMIN(first + 2 * TALLY_GROUP, length, 0);
    tally_prefetch_next(ahead);
    tally_prefetch_next(ahead);
#pragma GCC unroll 4
    for (int64_t i = first; i < end; i++) {
      run = tally_running_add(kind, run, in[i]);
      if (out)
        out[i] = rounds ? value_after(kind, carry, run) : tally_running_value(kind, run).integer;
    }
  }
  return run;
}

TALLY_INLINE void scan_along(tally_running_kind kind, tally_scan_tile t) {
  tally_lookahead ahead = *t.ahead;
  const bool rounds = kind == TALLY_RUNNING_REAL_SUM || kind == TALLY_RUNNING_REAL_PROD;
  for (int64_t s = 0; s < t.sheets; s++) {
    const tally_running carry = t.carries[s];
    const tally_word *in = t.in + s * t.length;
    const tally_running run =
        t.out ? run_along(kind, carry, in, &t.out[s * t.length].integer, t.length, &ahead)
              : run_along(kind, carry, in, NULL, t.length, &ahead);
    t.carries[s] = rounds ? tally_running_join(kind, carry, run) : run;
  }
  *t.ahead = ahead;
}

/* The states of a sheet's lines, taken apart so that loops over the lines vectorise. */
typedef struct states {
  int64_t *first, *second;
} states;

TALLY_INLINE tally_running state_at(states all, int64_t line) {
  return (tally_running){all.first[line], all.second[line]};
}

TALLY_INLINE void set_state(states all, int64_t line, tally_running state) {
  all.first[line] = state.first;
  all.second[line] = state.second;
}

TALLY_INLINE int64_t step_across(tally_running_kind kind, states carries, states runs, int64_t line,
                                 int64_t value) {
  const tally_running run =
      tally_running_add(kind, state_at(runs, line), tally_word_integer(value));
  runs.first[line] = run.first;
  if (kind == TALLY_RUNNING_REAL_PROD) runs.second[line] = run.second;
  return value_after(kind, state_at(carries, line), run);
}

TALLY_INLINE void scan_across(tally_running_kind kind, tally_scan_tile t) {
  const states carries = {t.scratch, t.scratch + t.width};
  const states runs = {t.scratch + 2 * t.width, t.scratch + 3 * t.width};
  for (int64_t s = 0; s < t.sheets; s++, t.carries += t.width) {
    for (int64_t w = 0; w < t.width; w++) {
      set_state(carries, w, t.carries[w]);
      set_state(runs, w, tally_running_empty(kind));
    }
    for (int64_t row = s * t.length; row < (s + 1) * t.length; row++) {
      const int64_t *in = &t.in[row * t.width].integer;
      int64_t *out = t.out ? &t.out[row * t.width].integer : t.scratch + 4 * t.width;
#pragma omp simd
      for (int64_t w = 0; w < t.width; w++) out[w] = step_across(kind, carries, runs, w, in[w]);
    }
    for (int64_t w = 0; w < t.width; w++)
      t.carries[w] = tally_running_join(kind, state_at(carries, w), state_at(runs, w));
  }
}

#define SCAN_KERNEL(name, ...)                                                                     \
  static void scan_##name(const tally_scan_tile *tile) {                                           \
    if (tile->width == 1)                                                                          \
      scan_along(TALLY_RUNNING_##name, *tile);                                                     \
    else                                                                                           \
      scan_across(TALLY_RUNNING_##name, *tile);                                                    \
  }
TALLY_RUNNING_KINDS(SCAN_KERNEL)

static void exclude(tally_word *out, const tally_word *in, const tally_word *mask,
                    tally_word identity, int64_t count) {
  const integers neutral = splat_integer(identity.integer);
  for (int64_t i = 0; i < count; i += LANES)
    *(integers *)(out + i) = choose(excluded_at(mask, i, true), neutral, load_integers(in + i));
}

#define SCAN_ENTRY(name, ...) [TALLY_RUNNING_##name] = scan_##name,
#define SCAN_ENTRIES .scan = {TALLY_RUNNING_KINDS(SCAN_ENTRY)}, .exclude = exclude

#endif
