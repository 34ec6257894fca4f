/* Sums of one column by cell, and their way into the caller's array. */
#ifndef TALLY_HOST_KEYS_KERNELS_SUMS_H
#define TALLY_HOST_KEYS_KERNELS_SUMS_H

#include "host/kernels/simd.h"
#include "host/keys/kernels.h"

TALLY_INLINE void add_word(tally_word *sum, tally_word value, bool real) {
  if (real)
    sum->real += value.real;
  else
    sum->integer = tally_wrap_add(sum->integer, value.integer);
}

TALLY_INLINE integers add_vectors(integers a, integers b, bool real) {
  return real ? (integers)((reals)a + (reals)b) : (integers)((wrapping)a + (wrapping)b);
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

TALLY_INLINE void add_plain(tally_scatter s, int64_t replica, bool real) {
  int64_t i = 0;
#pragma GCC unroll 2
  for (; i + TALLY_REPLICAS <= s.count; i += TALLY_REPLICAS) {
    TALLY_UNROLL
    for (int r = 0; r < TALLY_REPLICAS; r++)
      add_word(s.sums + r * replica + s.cells[i + r].integer, s.values[i + r], real);
  }
  for (; i < s.count; i++) add_word(s.sums + s.cells[i].integer, s.values[i], real);
}

TALLY_INLINE void add_to_states(tally_scatter s, bool real) {
  enum { AHEAD = 32 };
  for (int64_t i = 0; i < AHEAD && i < s.count; i++)
    __builtin_prefetch(s.sums + s.cells[i].integer * s.pitch, 1);
  for (int64_t i = 0; i < s.count; i++) {
    if (i + AHEAD < s.count) __builtin_prefetch(s.sums + s.cells[i + AHEAD].integer * s.pitch, 1);
    add_to_state(s.sums + s.cells[i].integer * s.pitch, s.values[i], real);
  }
}

TALLY_INLINE tally_word total_of(const tally_word *values, int64_t count, bool real) {
  integers totals[GROUP_VECTORS] = {0};
  int64_t i = 0;
  for (; i + TALLY_GROUP <= count; i += TALLY_GROUP) {
    TALLY_UNROLL
    for (int64_t v = 0; v < GROUP_VECTORS; v++)
      totals[v] = add_vectors(totals[v], load_integers(values + i + v * LANES), real);
  }
  TALLY_UNROLL
  for (int v = 1; v < GROUP_VECTORS; v++) totals[0] = add_vectors(totals[0], totals[v], real);
  tally_word total = {0};
  for (; i < count; i++) add_word(&total, values[i], real);
  for (int l = 0; l < LANES; l++) add_word(&total, tally_word_integer(totals[0][l]), real);
  return total;
}

TALLY_INLINE void add_runs(tally_scatter s, const int32_t *ends, bool real) {
  for (int64_t first = 0; first < s.count; first = *ends++)
    add_to_state(s.sums + s.cells[first].integer * s.pitch,
                 total_of(s.values + first, *ends - first, real), real);
}

TALLY_INLINE void drain(tally_word *into, tally_word *from, int64_t count, bool real) {
  int64_t i = 0;
  for (; i + LANES <= count; i += LANES) {
    const integers sum = add_vectors(load_integers(into + i), load_integers(from + i), real);
    memcpy(into + i, &sum, sizeof sum);
  }
  for (; i < count; i++) add_word(into + i, from[i], real);
  memset(from, 0, count * sizeof *from);
}

TALLY_INLINE void drain_to_states(tally_word *states, int64_t pitch, tally_word *from,
                                  int64_t count, bool real) {
  for (int64_t i = 0; i < count; i++) add_to_state(states + i * pitch, from[i], real);
  memset(from, 0, count * sizeof *from);
}

#define SUM_KERNELS(kind, real)                                                                    \
  static void add_plain_##kind(const tally_scatter *scatter, int64_t replica) {                    \
    add_plain(*scatter, replica, real);                                                            \
  }                                                                                                \
  static void add_to_states_##kind(const tally_scatter *scatter) {                                 \
    add_to_states(*scatter, real);                                                                 \
  }                                                                                                \
  static void add_runs_##kind(const tally_scatter *scatter, const int32_t *ends) {                 \
    add_runs(*scatter, ends, real);                                                                \
  }                                                                                                \
  static void drain_##kind(tally_word *into, tally_word *from, int64_t count) {                    \
    drain(into, from, count, real);                                                                \
  }                                                                                                \
  static void drain_to_states_##kind(tally_word *states, int64_t pitch, tally_word *from,          \
                                     int64_t count) {                                              \
    drain_to_states(states, pitch, from, count, real);                                             \
  }
SUM_KERNELS(integers, false)
SUM_KERNELS(reals, true)

TALLY_INLINE void store_sums(char *array, const double *sums, int64_t pitch, int64_t count,
                             bool floats, bool combine) {
  typedef float any_float __attribute__((aligned(1)));
  typedef double any_double __attribute__((aligned(1)));
#pragma omp simd
  for (int64_t i = 0; i < count; i++) {
    double held = 0;
    if (combine) held = floats ? ((any_float *)array)[i] : ((any_double *)array)[i];
    const double sum =
        tally_canonical(tally_combine_reals(TALLY_COMBINE_SUM, held, sums[i * pitch]));
    if (floats)
      ((any_float *)array)[i] = (float)sum;
    else
      ((any_double *)array)[i] = sum;
  }
}

#define STORE_KERNEL(name, ...)                                                                    \
  static void name(char *array, const double *sums, int64_t pitch, int64_t count) {                \
    if (pitch == 1)                                                                                \
      store_sums(array, sums, 1, count, __VA_ARGS__);                                              \
    else                                                                                           \
      store_sums(array, sums, pitch, count, __VA_ARGS__);                                          \
  }
STORE_KERNEL(store_doubles, false, false)
STORE_KERNEL(combine_doubles, false, true)
STORE_KERNEL(store_floats, true, false)
STORE_KERNEL(combine_floats, true, true)

#define BOTH_KINDS(name) .name = {name##_integers, name##_reals}
#define SUMS_ENTRIES                                                                               \
  BOTH_KINDS(add_plain), BOTH_KINDS(add_to_states), BOTH_KINDS(add_runs), BOTH_KINDS(drain),       \
      BOTH_KINDS(drain_to_states),                                                                 \
      .store_sums = {{store_doubles, combine_doubles}, {store_floats, combine_floats}}

#endif
