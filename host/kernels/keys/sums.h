/* The kernels that sum one column by cell. */
#ifndef TALLY_HOST_KERNELS_KEYS_SUMS_H
#define TALLY_HOST_KERNELS_KEYS_SUMS_H

#include "host/kernels/keys/cells.h"
#include "host/kernels/keys/states.h"

TALLY_INLINE void add_word(tally_word *sum, tally_word value, bool real) {
  if (real)
    sum->real += value.real;
  else
    sum->integer = tally_wrap_add(sum->integer, value.integer);
}

/* Half of tally_sum_add: the other half is done once for each cell, when it is delivered. */
TALLY_INLINE void add_to_state(tally_word *state, tally_word value, bool real) {
  if (real) {
    const tally_sum sum = tally_sum_of(state[0].real, value.real);
    state[0].real = sum.high;
    state[1].real += sum.low;
  } else {
    add_word(state, value, false);
  }
}

TALLY_INLINE void prefetch_line(const tally_cell_values *s, int64_t i) {
  prefetch_column(s->cells + i);
  prefetch_column(s->values + i);
}

/* The cell, or -1 if it is outside. */
TALLY_INLINE int64_t clamped(const tally_cell_values *s, int64_t i) {
  return s->checked || tally_key_in_range(s->cells[i].integer, s->limit) ? s->cells[i].integer : -1;
}

/* Cells that are not yet checked are checked here. A loop of its own took a quarter as long again.
 */
TALLY_INLINE bool add_pending(tally_cell_values s, int64_t pitch, int64_t replica, bool checked,
                              bool real) {
  tally_word *replicas[TALLY_REPLICAS];
  for (int r = 0; r < TALLY_REPLICAS; r++) replicas[r] = s.sums + r * replica;
  s.checked = checked;
  int64_t inside = 0;
  int64_t i = 0;
  for (; i + LINE_WORDS <= s.count; i += LINE_WORDS) {
    prefetch_line(&s, i);
    TALLY_UNROLL
    for (int r = 0; r < LINE_WORDS; r++) {
      if (!checked) {
        inside += tally_key_in_range(s.cells[i + r].integer, s.limit);
        __asm__("" : "+r"(inside)); /* or Clang would gather the cells into vectors to count them */
      }
      add_word(replicas[r % TALLY_REPLICAS] + clamped(&s, i + r) * pitch, s.values[i + r], real);
    }
  }
  for (; i < s.count; i++) {
    inside += tally_key_in_range(s.cells[i].integer, s.limit);
    add_word(s.sums + clamped(&s, i) * pitch, s.values[i], real);
  }
  return inside < s.count;
}

TALLY_INLINE bool add_any_pending(const tally_cell_values *s, int64_t replica, bool real) {
  if (s->checked)
    return s->pitch == 1 ? add_pending(*s, 1, replica, true, real)
                         : add_pending(*s, s->pitch, 0, true, real);
  return s->pitch == 1 ? add_pending(*s, 1, replica, false, real)
                       : add_pending(*s, s->pitch, 0, false, real);
}

TALLY_INLINE bool add_to_states(tally_cell_values s, bool real) {
  enum { STATES_AHEAD = 64 };
  bool skipped = false;
  s.checked = false; /* a constant, to save testing it */
  for (int64_t i = 0; i < STATES_AHEAD && i < s.count; i++)
    __builtin_prefetch(s.sums + clamped(&s, i) * s.pitch, 1);
  for (int64_t i = 0; i < s.count; i++) {
    if (i % LINE_WORDS == 0) prefetch_line(&s, i);
    if (i + STATES_AHEAD < s.count)
      __builtin_prefetch(s.sums + clamped(&s, i + STATES_AHEAD) * s.pitch, 1);
    if (tally_key_in_range(s.cells[i].integer, s.limit))
      add_to_state(s.sums + s.cells[i].integer * s.pitch, s.values[i], real);
    else
      skipped = true;
  }
  return skipped;
}

/* Adds the groups from `i` on that have only this cell to `total`, and returns where they end. */
TALLY_INLINE int64_t total_groups(const tally_cell_values *s, int64_t i, int64_t cell,
                                  tally_word *total, bool real) {
  const int64_t first = i;
  integers lanes = {0};
  for (; i + TALLY_GROUP <= s->count; i += TALLY_GROUP) {
    integers differ = {0};
    integers group = {0};
    TALLY_UNROLL
    for (int v = 0; v < TALLY_GROUP; v += LANES) {
      if (v % LINE_WORDS == 0) prefetch_line(s, i + v);
      differ |= load_integers(s->cells + i + v) ^ cell;
      group = plus(group, load_integers(s->values + i + v), real);
    }
    if (any((integers)(differ != 0))) break;
    lanes = plus(lanes, group, real);
  }
  for (int l = 0; i > first && l < LANES; l++) add_word(total, tally_word_integer(lanes[l]), real);
  return i;
}

/* 0 if the condition is 1, and x if it is 0. A real stays in its vector register, where the mask
 * takes one cycle. */
TALLY_INLINE tally_word zero_if(int64_t condition, tally_word x, bool real) {
  typedef double pair __attribute__((vector_size(16)));
  typedef int64_t mask __attribute__((vector_size(16)));
  if (!real) return tally_word_integer(x.integer & (condition - 1));
  return tally_word_real(((pair)((mask)(pair){x.real} & (mask){condition - 1}))[0]);
}

/* A group of several cells goes element by element, with no branch to mispredict. */
TALLY_INLINE int64_t total_runs(tally_cell_values s, tally_word *cells, tally_word *totals,
                                bool real) {
  int64_t run = 0;
  int64_t cell = s.cells[0].integer;
  tally_word total = {0};
  for (int64_t i = 0; i < s.count;) {
    i = total_groups(&s, i, cell, &total, real);
    for (const int64_t end = tally_min(i + TALLY_GROUP, s.count); i < end; i++) {
      const int64_t ends = s.cells[i].integer != cell;
      cells[run].integer = cell;
      totals[run] = total;
      run += ends;
      cell = s.cells[i].integer;
      total = zero_if(ends, total, real);
      add_word(&total, s.values[i], real);
    }
  }
  cells[run].integer = cell;
  totals[run] = total;
  return run + 1;
}

TALLY_INLINE void add_all(tally_word *into, const tally_word *from, int64_t count, bool real) {
  int64_t i = 0;
  for (; i + LANES <= count; i += LANES) {
    const integers sum = plus(load_integers(into + i), load_integers(from + i), real);
    memcpy(into + i, &sum, sizeof sum);
  }
  for (; i < count; i++) add_word(into + i, from[i], real);
}

TALLY_INLINE void drain_to_states(tally_word *states, int64_t pitch, tally_word *from,
                                  int64_t count, bool real) {
  for (int64_t i = 0; i < count; i++) add_to_state(states + i * pitch, from[i], real);
  memset(from, 0, count * sizeof *from);
}

static void carry_reals(tally_word *totals, tally_word *from, int64_t count) {
  double *total = &totals->real;
  double *block = &from->real;
#pragma omp simd
  for (int64_t i = 0; i < count; i++) {
    const tally_sum sum = tally_sum_of(total[i], block[i]);
    total[i] = sum.high;
    block[i] = sum.low;
  }
}

static void renormalise(tally_word *state, int64_t pitch, int64_t count) {
  for (; count >= TALLY_GROUP; count -= TALLY_GROUP, state += TALLY_GROUP * pitch) {
    double *states[TALLY_GROUP];
    group_sums sums;
    TALLY_UNROLL
    for (int l = 0; l < TALLY_GROUP; l++) states[l] = &state[l * pitch].real;
    gather_sums(&sums, states, 0);
    GROUP_LOOP
    for (int l = 0; l < TALLY_GROUP; l++)
      set_lane_sum(&sums, l, tally_sum_of(sums.high[l], sums.low[l]));
    scatter_sums(&sums, states, 0);
  }
  for (; count > 0; count--, state += pitch)
    *(tally_sum *)state = tally_sum_of(state[0].real, state[1].real);
}

#define SUM_KERNELS(kind, real)                                                                    \
  static bool add_pending_##kind(const tally_cell_values *scatter, int64_t replica) {              \
    return add_any_pending(scatter, replica, real);                                                \
  }                                                                                                \
  static bool add_to_states_##kind(const tally_cell_values *scatter) {                             \
    return add_to_states(*scatter, real);                                                          \
  }                                                                                                \
  static int64_t total_runs_##kind(const tally_cell_values *scatter, tally_word *cells,            \
                                   tally_word *totals) {                                           \
    return total_runs(*scatter, cells, totals, real);                                              \
  }                                                                                                \
  static void drain_##kind(tally_word *into, tally_word *from, int64_t count) {                    \
    add_all(into, from, count, real);                                                              \
    memset(from, 0, count * sizeof *from);                                                         \
  }                                                                                                \
  static void add_all_##kind(tally_word *into, const tally_word *from, int64_t count) {            \
    add_all(into, from, count, real);                                                              \
  }                                                                                                \
  static void drain_to_states_##kind(tally_word *states, int64_t pitch, tally_word *from,          \
                                     int64_t count) {                                              \
    drain_to_states(states, pitch, from, count, real);                                             \
  }
SUM_KERNELS(integers, false)
SUM_KERNELS(reals, true)

#define BOTH_KINDS(name) .name = {name##_integers, name##_reals}
#define SUMS_ENTRIES                                                                               \
  BOTH_KINDS(add_pending), BOTH_KINDS(add_to_states), BOTH_KINDS(total_runs), BOTH_KINDS(add_all), \
      BOTH_KINDS(drain), BOTH_KINDS(drain_to_states), .carry = {drain_integers, carry_reals},      \
      .renormalise = renormalise

#endif
