/* Running totals within a tile. No result depends on the width of the vectors. */
#ifndef TALLY_HOST_STEPS_KERNELS_SCAN_H
#define TALLY_HOST_STEPS_KERNELS_SCAN_H

#include "host/steps/kernels/sums.h"

TALLY_INLINE int64_t value_after(tally_running_kind kind, tally_running carry, tally_running run) {
  return tally_running_value(kind, tally_running_join(kind, carry, run)).integer;
}

/* Returns the run's own total if that rounds, and otherwise the total with the carry. */
TALLY_INLINE tally_running run_along(tally_running_kind kind, tally_running carry,
                                     const tally_word *in, int64_t *out, int64_t length,
                                     tally_lookahead *ahead) {
  const bool rounds = kind == TALLY_RUNNING_REAL_PROD;
  tally_running run = rounds ? tally_running_empty(kind) : carry;
  for (int64_t first = 0; first < length; first += TALLY_GROUP) {
    const int64_t end = tally_op_IMIN(first + TALLY_GROUP, length, 0);
    tally_prefetch_next(ahead);
    tally_prefetch_next(ahead);
#pragma GCC unroll 4
    for (int64_t i = first; i < end; i++) {
      run = tally_running_add(kind, run, in[i]);
      out[i] = rounds ? value_after(kind, carry, run) : tally_running_value(kind, run).integer;
    }
  }
  return run;
}

TALLY_INLINE void scan_along(tally_running_kind kind, tally_scan_tile t) {
  tally_lookahead ahead = *t.ahead;
  const bool rounds = kind == TALLY_RUNNING_REAL_PROD;
  for (int64_t s = 0; s < t.sheets; s++) {
    const tally_running carry = t.carries[s];
    const tally_word *in = t.in + s * t.length;
    const tally_running run =
        run_along(kind, carry, in, &t.out[s * t.length].integer, t.length, &ahead);
    t.carries[s] = rounds ? tally_running_join(kind, carry, run) : run;
  }
  *t.ahead = ahead;
}

TALLY_INLINE void scan_lines_of(tally_running_kind kind, tally_scan_tile t, int64_t length) {
  const tally_running carry = *t.carries;
  const int64_t *in = &t.in->integer;
  int64_t *out = &t.out->integer;
  tally_lookahead ahead = *t.ahead;
  for (int64_t s = 0; s < t.sheets; s++, in += length, out += length) {
    if (s % 2 == 0) tally_prefetch_next(&ahead);
    tally_running run = carry;
    for (int64_t i = 0; i < length; i++) {
      run = tally_running_add(kind, run, tally_word_integer(in[i]));
      out[i] = tally_running_value(kind, run).integer;
    }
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
      int64_t *out = &t.out[row * t.width].integer;
#pragma omp simd
      for (int64_t w = 0; w < t.width; w++) out[w] = step_across(kind, carries, runs, w, in[w]);
    }
    for (int64_t w = 0; w < t.width; w++)
      t.carries[w] = tally_running_join(kind, state_at(carries, w), state_at(runs, w));
  }
}

TALLY_INLINE int64_t joined(tally_running_kind kind, tally_running carry, int64_t own) {
  return value_after(kind, carry, tally_running_of(kind, tally_word_integer(own)));
}

TALLY_INLINE void join(tally_running_kind kind, tally_scan_tile t) {
  const int64_t *in = &t.in->integer;
  int64_t *out = &t.out->integer;
  tally_lookahead ahead = *t.ahead;
  for (int64_t s = 0; s < t.sheets; s++, t.carries += t.width) {
    int64_t row = 0;
    const tally_running carry = *t.carries;
    for (; t.width == 1 && row + TALLY_GROUP <= t.length; row += TALLY_GROUP) {
      tally_prefetch_next(&ahead);
      GROUP_LOOP for (int i = 0; i < TALLY_GROUP; i++) out[i] = joined(kind, carry, in[i]);
      in += TALLY_GROUP, out += TALLY_GROUP;
    }
    for (; row < t.length; row++, in += t.width, out += t.width) {
#pragma omp simd
      for (int64_t w = 0; w < t.width; w++) out[w] = joined(kind, t.carries[w], in[w]);
    }
  }
  *t.ahead = ahead;
}

TALLY_INLINE void scan(tally_running_kind kind, const tally_scan_tile *tile, bool joins) {
  if (kind == TALLY_RUNNING_REAL_SUM && tile->width == 1)
    sum_tile(tile, joins);
  else if (joins)
    join(kind, *tile);
  else if (tile->short_lines && kind == TALLY_RUNNING_INTEGER_SUM)
    WITH_SMALL_CONSTANT(tile->length, scan_lines_of, kind, *tile);
  else if (tile->short_lines)
    scan_lines_of(kind, *tile, tile->length);
  else if (tile->width == 1)
    scan_along(kind, *tile);
  else
    scan_across(kind, *tile);
}

#define SCAN_KERNEL(name, ...)                                                                     \
  static void scan_##name(const tally_scan_tile *tile) {                                           \
    scan(TALLY_RUNNING_##name, tile, false);                                                       \
  }                                                                                                \
  static void join_##name(const tally_scan_tile *tile) { scan(TALLY_RUNNING_##name, tile, true); }
TALLY_RUNNING_KINDS(SCAN_KERNEL)

static void exclude(tally_word *out, const tally_word *in, const tally_word *mask,
                    tally_word identity, int64_t count) {
  const integers neutral = splat_integer(identity.integer);
  for (int64_t i = 0; i < count; i += LANES)
    *(integers *)(out + i) = choose(excluded_at(mask, i, true), neutral, load_integers(in + i));
}

#define SCAN_ENTRY(name, ...) [TALLY_RUNNING_##name] = scan_##name,
#define JOIN_ENTRY(name, ...)                                                                      \
  [TALLY_RUNNING_##name] = TALLY_RUNNING_##name == TALLY_RUNNING_REAL_PROD ? NULL : join_##name,
#define SCAN_ENTRIES                                                                               \
  .scan = {TALLY_RUNNING_KINDS(SCAN_ENTRY)}, .join = {TALLY_RUNNING_KINDS(JOIN_ENTRY)},            \
  .exclude = exclude

#endif
