/* Running totals within a tile. No result depends on the width of the vectors. */
#ifndef TALLY_HOST_STEPS_KERNELS_SCAN_H
#define TALLY_HOST_STEPS_KERNELS_SCAN_H

#include "host/steps/kernels/sums.h"

TALLY_INLINE int64_t value_after(tally_running_kind kind, tally_running carry, tally_running run) {
  return tally_running_value(kind, tally_running_join(kind, carry, run)).integer;
}

/* tally_running_add, in a loop that goes along a line. The branch costs a sum one instruction. */
TALLY_INLINE tally_running add_watching(tally_running_kind kind, tally_running total,
                                        tally_word value, bool *wrapped) {
  int64_t sum = 0;
  if (kind == TALLY_RUNNING_INTEGER_SUM ? __builtin_add_overflow(total.first, value.integer, &sum)
                                        : tally_running_wraps(kind, total, value))
    *wrapped = true;
  return kind == TALLY_RUNNING_INTEGER_SUM ? (tally_running){sum}
                                           : tally_running_add(kind, total, value);
}

/* Returns the run's own total if that rounds, and otherwise the total with the carry. */
TALLY_INLINE tally_running run_along(tally_running_kind kind, tally_running carry,
                                     const tally_word *in, int64_t *out, int64_t length,
                                     tally_lookahead *ahead, bool *wrapped) {
  const bool rounds = kind == TALLY_RUNNING_REAL_PROD;
  tally_running run = rounds ? tally_running_empty(kind) : carry;
  for (int64_t first = 0; first < length; first += TALLY_GROUP) {
    const int64_t end = tally_min(first + TALLY_GROUP, length);
    tally_prefetch_next(ahead);
    tally_prefetch_next(ahead);
#pragma GCC unroll 4
    for (int64_t i = first; i < end; i++) {
      run = add_watching(kind, run, in[i], wrapped);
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
        run_along(kind, carry, in, &t.out[s * t.length].integer, t.length, &ahead, t.wrapped);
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
      run = add_watching(kind, run, tally_word_integer(in[i]), t.wrapped);
      out[i] = tally_running_value(kind, run).integer;
    }
  }
  *t.ahead = ahead;
}

/* The states of a band of lines, taken apart so that loops over the lines vectorise. */
typedef struct states {
  int64_t first[TALLY_GROUP], second[TALLY_GROUP];
  int64_t wrapped[TALLY_GROUP]; /* of runs of integers: negative once a total has overflowed */
} states;

TALLY_INLINE tally_running state_at(const states *all, int64_t line) {
  return (tally_running){all->first[line], all->second[line]};
}

TALLY_INLINE int64_t step_across(tally_running_kind kind, const states *carries, states *runs,
                                 int64_t line, int64_t value) {
  const tally_running before =
      tally_running_join(kind, state_at(carries, line), state_at(runs, line));
  if (!tally_running_is_real(kind))
    runs->wrapped[line] |=
        tally_running_wraps(kind, before, tally_word_integer(value)) ? INT64_MIN : 0;
  const tally_running run =
      tally_running_add(kind, state_at(runs, line), tally_word_integer(value));
  runs->first[line] = run.first;
  if (kind == TALLY_RUNNING_REAL_PROD) runs->second[line] = run.second;
  return value_after(kind, state_at(carries, line), run);
}

TALLY_INLINE void join_across(tally_running_kind kind, states *carries, const states *runs,
                              int64_t line) {
  const tally_running carry =
      tally_running_join(kind, state_at(carries, line), state_at(runs, line));
  carries->first[line] = carry.first;
  carries->second[line] = carry.second;
}

TALLY_INLINE void step_row(tally_running_kind kind, const states *carries, states *runs,
                           const char *in, char *out, int64_t count, bool from_floats,
                           bool to_floats) {
#pragma omp simd simdlen(LANES)
  for (int64_t w = 0; w < count; w++) {
    const int64_t value =
        from_floats ? tally_bits(((const float *)in)[w]) : ((const int64_t *)in)[w];
    const int64_t total = step_across(kind, carries, runs, w, value);
    if (to_floats)
      ((float *)out)[w] = (float)tally_from_bits(total);
    else
      ((int64_t *)out)[w] = total;
  }
}

/* Compilers vectorise a loop that mixes floats and doubles poorly, so this converts them apart. */
TALLY_INLINE void step_group(tally_running_kind kind, const states *carries, states *runs,
                             const char *in, char *out, bool from_floats, bool to_floats) {
  _Alignas(double) quad wide[TALLY_GROUP / QUAD];
  TALLY_UNROLL
  for (int64_t q = 0; from_floats && q < TALLY_GROUP / QUAD; q++)
    wide[q] = quad_at(in + q * sizeof(float_quad), true);
  const int64_t *values = from_floats ? (int64_t *)wide : (const int64_t *)in;
  int64_t *totals = to_floats ? (int64_t *)wide : (int64_t *)out;
  GROUP_LOOP for (int w = 0; w < TALLY_GROUP; w++) totals[w] =
      step_across(kind, carries, runs, w, values[w]);
  TALLY_UNROLL
  for (int64_t q = 0; to_floats && q < TALLY_GROUP / QUAD; q++)
    put_quad(out + q * sizeof(float_quad), wide[q], true);
}

/* Goes down `count` lines of a sheet, which are at most a group. Prefetching the
 * next tile only slowed it. */
TALLY_INLINE void scan_band(tally_running_kind kind, const tally_scan_tile *t, int64_t sheet,
                            int64_t line, int64_t count, bool from_floats, bool to_floats) {
  const int64_t in_size = size_of(from_floats), out_size = size_of(to_floats);
  const char *in = (const char *)t->in + (sheet * t->length * t->in_pitch + line) * in_size;
  char *out = (char *)t->out + (sheet * t->length * t->out_pitch + line) * out_size;
  tally_running *kept = t->carries + sheet * t->width + line;
  const tally_running empty = tally_running_empty(kind);
  states carries, runs;
  GROUP_LOOP for (int64_t w = 0; w < count; w++) {
    carries.first[w] = kept[w].first, carries.second[w] = kept[w].second;
    runs.first[w] = empty.first, runs.second[w] = empty.second, runs.wrapped[w] = 0;
  }
  for (int64_t row = 0; row < t->length;
       row++, in += t->in_pitch * in_size, out += t->out_pitch * out_size) {
    if (count == TALLY_GROUP)
      step_group(kind, &carries, &runs, in, out, from_floats, to_floats);
    else
      step_row(kind, &carries, &runs, in, out, count, from_floats, to_floats);
  }
  int64_t wrapped = 0;
  for (int64_t w = 0; !tally_running_is_real(kind) && w < count; w++) wrapped |= runs.wrapped[w];
  if (wrapped) *t->wrapped = true;
  GROUP_LOOP for (int64_t w = 0; w < count; w++) join_across(kind, &carries, &runs, w);
  GROUP_LOOP for (int64_t w = 0; w < count; w++) kept[w].first = carries.first[w],
                                                 kept[w].second = carries.second[w];
}

TALLY_INLINE void scan_across(tally_running_kind kind, tally_scan_tile t, bool from_floats,
                              bool to_floats) {
  for (int64_t s = 0; s < t.sheets; s++) {
    int64_t w = 0;
    for (; w + TALLY_GROUP <= t.width; w += TALLY_GROUP)
      scan_band(kind, &t, s, w, TALLY_GROUP, from_floats, to_floats);
    if (w < t.width)
      scan_band(kind, &t, s, w, (t.width - w) & (TALLY_GROUP - 1), from_floats, to_floats);
  }
}

TALLY_INLINE int64_t joined(tally_running_kind kind, tally_running carry, int64_t own) {
  return value_after(kind, carry, tally_running_of(kind, tally_word_integer(own)));
}

/* Of one sheet of joined sums. Each term is the difference of two totals, even if they wrapped. */
TALLY_INLINE bool sums_wrapped(const tally_scan_tile *t, const int64_t *sums) {
  int64_t wrapped = 0;
  for (int64_t w = 0; w < t->width; w++)
    wrapped |= tally_add_wraps(t->carries[w].first, tally_wrap_sub(sums[w], t->carries[w].first));
  const int64_t *next = sums + t->width;
#pragma omp simd reduction(| : wrapped)
  for (int64_t i = 0; i < (t->length - 1) * t->width; i++)
    wrapped |= tally_add_wraps(sums[i], tally_wrap_sub(next[i], sums[i]));
  return wrapped;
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
    if (kind == TALLY_RUNNING_INTEGER_SUM && sums_wrapped(&t, out - t.length * t.width))
      *t.wrapped = true;
  }
  *t.ahead = ahead;
}

TALLY_INLINE void scan(tally_running_kind kind, const tally_scan_tile *tile, bool joins) {
  if (kind == TALLY_RUNNING_REAL_SUM && tile->width == 1)
    sum_tile(*tile, joins);
  else if (joins)
    join(kind, *tile);
  else if (tile->short_lines && kind == TALLY_RUNNING_INTEGER_SUM)
    WITH_SMALL_CONSTANT(tile->length, scan_lines_of, kind, *tile);
  else if (tile->short_lines)
    scan_lines_of(kind, *tile, tile->length);
  else if (tile->width == 1)
    scan_along(kind, *tile);
  else if (kind == TALLY_RUNNING_REAL_SUM)
    WITH_FORMATS(tile, scan_across, kind, *tile);
  else
    scan_across(kind, *tile, false, false);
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
  [TALLY_RUNNING_##name] = TALLY_RUNNING_##name / 2 == TALLY_SCAN_PROD ? NULL : join_##name,
#define SCAN_ENTRIES                                                                               \
  .scan = {TALLY_RUNNING_KINDS(SCAN_ENTRY)}, .join = {TALLY_RUNNING_KINDS(JOIN_ENTRY)},            \
  .exclude = exclude

#endif
