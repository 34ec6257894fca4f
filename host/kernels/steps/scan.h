/* Running totals within a tile. No result depends on the width of the vectors. */
#ifndef TALLY_HOST_KERNELS_STEPS_SCAN_H
#define TALLY_HOST_KERNELS_STEPS_SCAN_H

#include "host/kernels/steps/columns.h"

TALLY_INLINE int64_t value_after(tally_running_kind kind, tally_running carry, tally_running run) {
  return tally_running_value(kind, tally_running_join(kind, carry, run)).integer;
}

/* A run of a kind that rounds starts empty, and its carry is joined to each value. Any other run
 * starts from its carry. */
TALLY_INLINE bool rounds(tally_running_kind kind) {
  return kind == TALLY_RUNNING_REAL_SUM || kind == TALLY_RUNNING_REAL_PROD;
}

static const int64_t DOUBT_BIAS = INT64_C(1) << 62;

/* Negative if an integer total may have overflowed on taking `value`; kernels OR these together. A
 * sum cannot have while all its totals are within 2^62, which is cheaper to test. */
TALLY_INLINE int64_t doubt(tally_running_kind kind, tally_running before, tally_word value) {
  if (kind != TALLY_RUNNING_INTEGER_SUM) return -(int64_t)tally_running_wraps(kind, before, value);
  return tally_wrap_add(tally_wrap_add(before.first, value.integer), DOUBT_BIAS);
}

TALLY_INLINE int64_t first_doubt(tally_running_kind kind, tally_running carry) {
  return doubt(kind, carry, tally_running_identity(kind));
}

/* Settles a doubt about one line, from its totals. Each term of a sum is the difference of two of
 * them, even if they have wrapped. */
static __attribute__((noinline, cold)) void settle_doubt(tally_running_kind kind, bool *wrapped,
                                                         int64_t before, const int64_t *totals,
                                                         int64_t length, int64_t pitch) {
  if (kind != TALLY_RUNNING_INTEGER_SUM) *wrapped = true;
  for (int64_t i = 0; i < length; before = totals[i++ * pitch])
    if (tally_add_wraps(before, tally_wrap_sub(totals[i * pitch], before))) *wrapped = true;
}

/* For one plane of running sums that started from these carries. */
TALLY_INLINE void check_sums(const tally_scan_tile *t, const tally_running *carries,
                             const int64_t *sums) {
  const tally_running_kind kind = TALLY_RUNNING_INTEGER_SUM;
  const int64_t count = t->length * t->width;
  int64_t each[TALLY_GROUP] = {0}, doubts = 0, i = 0;
  for (; i + TALLY_GROUP <= count; i += TALLY_GROUP) {
    GROUP_LOOP for (int k = 0; k < TALLY_GROUP; k++) each[k] |=
        first_doubt(kind, (tally_running){sums[i + k]});
  }
  for (int k = 0; k < TALLY_GROUP; k++) doubts |= each[k];
  for (; i < count; i++) doubts |= first_doubt(kind, (tally_running){sums[i]});
  for (int64_t w = 0; w < t->width; w++) doubts |= first_doubt(kind, carries[w]);
  for (int64_t w = 0; doubts < 0 && w < t->width; w++)
    settle_doubt(kind, t->wrapped, carries[w].first, sums + w, t->length, t->width);
}

/* Running sums of integers, four at a time, as take_four does for reals. It returns how many
 * elements it has done, and adds to the doubts about them. */
TALLY_INLINE int64_t sum_integer_groups(int64_t *total, int64_t *doubts, const tally_word *in,
                                        int64_t *out, int64_t length, tally_lookahead *ahead) {
  bit_quad before = (bit_quad){0} + (uint64_t)*total, each = {0};
  int64_t i = 0;
  for (; i + TALLY_GROUP <= length; i += TALLY_GROUP) {
    tally_prefetch_next(ahead);
    tally_prefetch_next(ahead);
    TALLY_UNROLL
    for (int64_t at = i; at < i + TALLY_GROUP; at += QUAD) {
      const bit_quad x = (bit_quad)quad_at((const char *)(in + at), false);
      const bit_quad pairs = x + __builtin_shufflevector(x, (bit_quad){0}, 4, 0, 6, 2);
      const bit_quad both = __builtin_shufflevector(pairs, pairs, 1, 1, 3, 3);
      const bit_quad others = (bit_quad)swap_halves((quad)both);
      const bit_quad totals =
          before + (pairs + (others & (bit_quad){0, 0, UINT64_MAX, UINT64_MAX}));
      before += both + others;
      each |= totals + DOUBT_BIAS;
      put_quad((char *)(out + at), (quad)totals, false);
    }
  }
  *total = (int64_t)before[0];
  *doubts |= (int64_t)(each[0] | each[1] | each[2] | each[3]);
  return i;
}

TALLY_INLINE tally_running sum_integers_along(tally_running carry, const tally_word *in,
                                              int64_t *out, int64_t length, tally_lookahead *ahead,
                                              bool *wrapped) {
  const tally_running_kind kind = TALLY_RUNNING_INTEGER_SUM;
  tally_running run = carry;
  int64_t doubts = first_doubt(kind, carry);
  for (int64_t i = sum_integer_groups(&run.first, &doubts, in, out, length, ahead); i < length;
       i++) {
    doubts |= doubt(kind, run, in[i]);
    out[i] = run.first = tally_wrap_add(run.first, in[i].integer);
  }
  if (doubts < 0) settle_doubt(kind, wrapped, carry.first, out, length, 1);
  return run;
}

/* Returns the run's own total if that rounds, and otherwise the total with the carry. */
TALLY_INLINE tally_running run_along(tally_running_kind kind, tally_running carry,
                                     const tally_word *in, int64_t *out, int64_t length,
                                     tally_lookahead *ahead, bool *wrapped) {
  if (kind == TALLY_RUNNING_INTEGER_SUM)
    return sum_integers_along(carry, in, out, length, ahead, wrapped);
  tally_running run = rounds(kind) ? tally_running_empty(kind) : carry;
  for (int64_t first = 0; first < length; first += TALLY_GROUP) {
    const int64_t end = tally_min(first + TALLY_GROUP, length);
    tally_prefetch_next(ahead);
    tally_prefetch_next(ahead);
#pragma GCC unroll 4
    for (int64_t i = first; i < end; i++) {
      if (kind == TALLY_RUNNING_INTEGER_PROD && tally_running_wraps(kind, run, in[i]))
        *wrapped = true;
      run = tally_running_add(kind, run, in[i]);
      out[i] =
          rounds(kind) ? value_after(kind, carry, run) : tally_running_value(kind, run).integer;
    }
  }
  return run;
}

TALLY_INLINE void scan_along(tally_running_kind kind, tally_scan_tile t) {
  tally_lookahead ahead = *t.ahead;
  for (int64_t s = 0; s < t.planes; s++) {
    const tally_running carry = t.carries[s];
    const tally_word *in = t.in + s * t.length;
    const tally_running run =
        run_along(kind, carry, in, &t.out[s * t.length].integer, t.length, &ahead, t.wrapped);
    t.carries[s] = rounds(kind) ? tally_running_join(kind, carry, run) : run;
  }
  *t.ahead = ahead;
}

TALLY_INLINE void scan_lines_of(tally_running_kind kind, tally_scan_tile t, int64_t length) {
  const tally_running carry = *t.carries;
  const int64_t *in = &t.in->integer;
  int64_t *out = &t.out->integer;
  tally_lookahead ahead = *t.ahead;
  int64_t doubts = first_doubt(kind, carry);
  for (int64_t s = 0; s < t.planes; s++, in += length, out += length) {
    if (s % 2 == 0) tally_prefetch_next(&ahead);
    tally_running run = carry;
    for (int64_t i = 0; i < length; i++) {
      doubts |= doubt(kind, run, tally_word_integer(in[i]));
      run = tally_running_add(kind, run, tally_word_integer(in[i]));
      out[i] = tally_running_value(kind, run).integer;
    }
  }
  for (int64_t s = 0; doubts < 0 && s < t.planes; s++)
    settle_doubt(kind, t.wrapped, carry.first, &t.out[s * length].integer, length, 1);
  *t.ahead = ahead;
}

/* The states of a group of lines, taken apart so that loops over the lines vectorise. */
typedef struct states {
  int64_t first[TALLY_GROUP], second[TALLY_GROUP];
  int64_t doubts[TALLY_GROUP]; /* of runs of integers */
} states;

TALLY_INLINE tally_running state_at(const states *all, int64_t line) {
  return (tally_running){all->first[line], all->second[line]};
}

TALLY_INLINE bool any_doubt(const states *runs) {
  integers doubts = {0};
  TALLY_UNROLL
  for (int64_t v = 0; v < GROUP_VECTORS; v++) doubts |= load_integers(&runs->doubts[v * LANES]);
  return any((integers)(doubts < 0));
}

TALLY_INLINE int64_t step_across(tally_running_kind kind, const states *carries, states *runs,
                                 int64_t line, int64_t value) {
  if (!tally_running_is_real(kind))
    runs->doubts[line] |= doubt(kind, state_at(runs, line), tally_word_integer(value));
  const tally_running run =
      tally_running_add(kind, state_at(runs, line), tally_word_integer(value));
  runs->first[line] = run.first;
  if (kind == TALLY_RUNNING_REAL_PROD) runs->second[line] = run.second;
  return rounds(kind) ? value_after(kind, state_at(carries, line), run)
                      : tally_running_value(kind, run).integer;
}

TALLY_INLINE void join_across(tally_running_kind kind, states *carries, const states *runs,
                              int64_t line) {
  const tally_running carry =
      rounds(kind) ? tally_running_join(kind, state_at(carries, line), state_at(runs, line))
                   : state_at(runs, line);
  carries->first[line] = carry.first;
  carries->second[line] = carry.second;
}

TALLY_INLINE void step_row(tally_running_kind kind, const states *carries, states *runs,
                           const int64_t *in, int64_t *out, int64_t count) {
#pragma omp simd simdlen(LANES)
  for (int64_t w = 0; w < count; w++) out[w] = step_across(kind, carries, runs, w, in[w]);
}

/* Compilers vectorise a loop that mixes floats and doubles poorly, so this converts them apart. */
TALLY_INLINE void step_group(tally_running_kind kind, const states *carries, states *runs,
                             const char *in, char *out, bool from_floats, bool to_floats) {
  _Alignas(double) quad wide[TALLY_GROUP / QUAD];
  TALLY_UNROLL
  for (int64_t q = 0; q < TALLY_GROUP / QUAD; q++)
    if (from_floats) wide[q] = quad_at(in + q * sizeof(float_quad), true);
  const int64_t *values = from_floats ? (int64_t *)wide : (const int64_t *)in;
  int64_t *totals = to_floats ? (int64_t *)wide : (int64_t *)out;
  GROUP_LOOP for (int w = 0; w < TALLY_GROUP; w++) totals[w] =
      step_across(kind, carries, runs, w, values[w]);
  TALLY_UNROLL
  for (int64_t q = 0; q < TALLY_GROUP / QUAD; q++)
    if (to_floats) put_quad(out + q * sizeof(float_quad), wide[q], true);
}

/* Goes down `count` lines of a plane, which are at most a group, and a whole group if they are
 * floats. Prefetching the next tile only slowed it. */
TALLY_INLINE void scan_side_by_side(tally_running_kind kind, const tally_scan_tile *t,
                                    int64_t plane, int64_t line, int64_t count, bool from_floats,
                                    bool to_floats) {
  const int64_t in_size = size_of(from_floats), out_size = size_of(to_floats);
  const char *in = (const char *)t->in + (plane * t->length * t->in_pitch + line) * in_size;
  char *out = (char *)t->out + (plane * t->length * t->out_pitch + line) * out_size;
  tally_running *kept = t->carries + plane * t->width + line;
  const tally_running empty = tally_running_empty(kind);
  states carries, runs;
  GROUP_LOOP for (int w = 0; w < TALLY_GROUP; w++) runs.doubts[w] = 0;
  GROUP_LOOP for (int64_t w = 0; w < count; w++) {
    carries.first[w] = kept[w].first, carries.second[w] = kept[w].second;
    runs.first[w] = rounds(kind) ? empty.first : kept[w].first, runs.second[w] = empty.second;
    runs.doubts[w] = first_doubt(kind, state_at(&carries, w));
  }
  for (int64_t row = 0; row < t->length;
       row++, in += t->in_pitch * in_size, out += t->out_pitch * out_size) {
    if (count == TALLY_GROUP)
      step_group(kind, &carries, &runs, in, out, from_floats, to_floats);
    else
      step_row(kind, &carries, &runs, (const int64_t *)in, (int64_t *)out, count);
  }
  if (!tally_running_is_real(kind) && any_doubt(&runs))
    for (int64_t w = 0; w < count; w++)
      settle_doubt(kind, t->wrapped, kept[w].first, (int64_t *)out - t->length * t->out_pitch + w,
                   t->length, t->out_pitch);
  GROUP_LOOP for (int64_t w = 0; w < count; w++) join_across(kind, &carries, &runs, w);
  GROUP_LOOP for (int64_t w = 0; w < count; w++) kept[w].first = carries.first[w],
                                                 kept[w].second =
                                                     rounds(kind) ? carries.second[w] : 0;
}

/* The same for a whole group of integer sums, which stay in registers. */
TALLY_INLINE void sum_integers_across(const tally_scan_tile *t, int64_t plane, int64_t line) {
  const tally_word *in = t->in + plane * t->length * t->in_pitch + line;
  tally_word *first = t->out + plane * t->length * t->out_pitch + line, *out = first;
  tally_running *kept = t->carries + plane * t->width + line;
  const integers bias = splat_integer(DOUBT_BIAS);
  integers totals[GROUP_VECTORS], doubts = {0};
  TALLY_UNROLL
  for (int v = 0; v < GROUP_VECTORS; v++) {
    integers carries = {0};
    TALLY_UNROLL
    for (int l = 0; l < LANES; l++) carries[l] = kept[v * LANES + l].first;
    doubts |= plus(totals[v] = carries, bias, false);
  }
  for (int64_t row = 0; row < t->length; row++, in += t->in_pitch, out += t->out_pitch) {
    TALLY_UNROLL
    for (int64_t v = 0; v < GROUP_VECTORS; v++) {
      totals[v] = plus(totals[v], load_integers(in + v * LANES), false);
      doubts |= plus(totals[v], bias, false);
      store(out + v * LANES, totals[v]);
    }
  }
  for (int w = 0; any((integers)(doubts < 0)) && w < TALLY_GROUP; w++)
    settle_doubt(TALLY_RUNNING_INTEGER_SUM, t->wrapped, kept[w].first, &first[w].integer, t->length,
                 t->out_pitch);
  TALLY_UNROLL
  for (int w = 0; w < TALLY_GROUP; w++) kept[w].first = totals[w / LANES][w % LANES];
}

TALLY_INLINE void scan_across(tally_running_kind kind, tally_scan_tile t, bool from_floats,
                              bool to_floats) {
  for (int64_t s = 0; s < t.planes; s++) {
    int64_t w = 0;
    for (; w + TALLY_GROUP <= t.width; w += TALLY_GROUP)
      kind == TALLY_RUNNING_INTEGER_SUM
          ? sum_integers_across(&t, s, w)
          : scan_side_by_side(kind, &t, s, w, TALLY_GROUP, from_floats, to_floats);
    if (kind == TALLY_RUNNING_REAL_SUM)
      sum_columns_from(&t, s, w, false, from_floats, to_floats);
    else if (w < t.width)
      scan_side_by_side(kind, &t, s, w, (t.width - w) & (TALLY_GROUP - 1), false, false);
  }
}

TALLY_INLINE int64_t joined(tally_running_kind kind, tally_running carry, int64_t own) {
  return value_after(kind, carry, tally_running_of(kind, tally_word_integer(own)));
}

TALLY_INLINE void join(tally_running_kind kind, tally_scan_tile t) {
  const int64_t *in = &t.in->integer;
  int64_t *out = &t.out->integer;
  tally_lookahead ahead = *t.ahead;
  for (int64_t s = 0; s < t.planes; s++, t.carries += t.width) {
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
    if (kind == TALLY_RUNNING_INTEGER_SUM) check_sums(&t, t.carries, out - t.length * t.width);
  }
  *t.ahead = ahead;
}

TALLY_INLINE void join_sums(tally_scan_tile t, bool to_floats) {
  for (int64_t s = 0; s < t.planes; s++) sum_columns_from(&t, s, 0, true, false, to_floats);
}

TALLY_INLINE void scan(tally_running_kind kind, const tally_scan_tile *tile, bool joins) {
  if (kind == TALLY_RUNNING_REAL_SUM && tile->width == 1)
    sum_tile(*tile, joins);
  else if (kind == TALLY_RUNNING_REAL_SUM && joins)
    tile->to_floats ? join_sums(*tile, true) : join_sums(*tile, false);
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
