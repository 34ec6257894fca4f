/* Vectors of TALLY_LANES doubles or integers, in the vector extension of GCC and Clang. Only the
 * few operations that it lacks are written per instruction set. */
#ifndef TALLY_HOST_KERNELS_SIMD_H
#define TALLY_HOST_KERNELS_SIMD_H

#include "host/kernels/kernels.h"

#include <string.h>

#if defined(__x86_64__) && TALLY_LANES == 2
#define X86(name) _mm_##name
#elif defined(__AVX2__) && TALLY_LANES == 4
#define X86(name) _mm256_##name
#elif defined(__AVX512F__) && TALLY_LANES == 8
#define X86(name) _mm512_##name
#endif

#ifdef X86
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#if defined(__x86_64__) && !defined(__AVX512F__)
enum { REGISTERS = 16 };
#else
enum { REGISTERS = 32 };
#endif

enum { LANES = TALLY_LANES, GROUP_VECTORS = TALLY_GROUP / LANES };

typedef double reals __attribute__((vector_size(8 * LANES)));
typedef int64_t integers __attribute__((vector_size(8 * LANES))); /* or a comparison's 0 and -1 */
typedef uint64_t wrapping __attribute__((vector_size(8 * LANES)));

/* Precedes a loop over one group, to vectorise it even though `out` may be an operand. Clang would
 * unroll a loop this short first, and then no longer know that to be safe. */
#ifdef __clang__
#define PRAGMA(words) _Pragma(#words)
#define GROUP_LOOP                                                                                 \
  PRAGMA(clang loop vectorize(assume_safety) unroll(disable) vectorize_width(LANES)                \
             interleave_count(GROUP_VECTORS))
#define VECTOR_LOOP                                                                                \
  PRAGMA(clang loop vectorize(assume_safety) unroll(disable) vectorize_width(LANES)                \
             interleave_count(1))
#else
#define GROUP_LOOP _Pragma("omp simd")
#define VECTOR_LOOP _Pragma("omp simd")
#endif

TALLY_INLINE reals load(const tally_word *at) {
  reals x;
  memcpy(&x, at, sizeof x);
  return x;
}

/* Integers that will be compared must be loaded as integers. Where GCC 12 has to split a vector, it
 * compares those that were cast from reals as reals. */
TALLY_INLINE integers load_integers(const void *at) {
  integers x;
  memcpy(&x, at, sizeof x);
  return x;
}

typedef float float_lanes __attribute__((vector_size(4 * LANES)));

/* GCC 12 converts a generic vector in two halves. */
TALLY_INLINE integers widen_floats(float_lanes x) {
#if defined(X86) && TALLY_LANES > 2
  return (integers)X86(cvtps_pd)(x);
#else
  return (integers) __builtin_convertvector(x, reals);
#endif
}

/* Consecutive elements of a column, whose `size` is 8, or 4 for floats. */
TALLY_INLINE integers load_column(const char *at, int size) {
  if (size == sizeof(tally_word)) return load_integers(at);
  float_lanes x;
  memcpy(&x, at, sizeof x);
  return widen_floats(x);
}

TALLY_INLINE void store(tally_word *at, integers x) { memcpy(at, &x, sizeof x); }

TALLY_INLINE integers splat_integer(int64_t x) { return (integers){0} + x; }
TALLY_INLINE reals splat(double x) { return (reals)splat_integer(tally_bits(x)); }

TALLY_INLINE integers choose(integers where, integers a, integers b) {
  return (a & where) | (b & ~where);
}

/* a + b, of reals or of integers that wrap. */
TALLY_INLINE integers plus(integers a, integers b, bool real) {
  return real ? (integers)((reals)a + (reals)b) : (integers)((wrapping)a + (wrapping)b);
}

/* -1 in the lanes that the mask excludes. */
TALLY_INLINE integers excluded_at(const tally_word *mask, int64_t i, bool masked) {
  return masked ? (integers)(load_integers(mask + i) == 0) : (integers){0};
}

// NOLINTNEXTLINE(misc-redundant-expression)
TALLY_INLINE integers is_nan(reals x) { return (integers)(x != x); }
TALLY_INLINE reals magnitude(reals x) { return (reals)((integers)x & INT64_MAX); }
TALLY_INLINE reals zero_where(integers where, reals x) { return (reals)((integers)x & ~where); }
TALLY_INLINE reals nan_where(integers where, reals x) { return (reals)((integers)x | where); }

/* The terms of a sum that applies an operation as it goes: COPY, ABS, ADD, IADD or MUL. */
TALLY_INLINE integers term_of(tally_op op, integers a, integers b) {
  if (op == TALLY_OP_COPY) return a;
  if (op == TALLY_OP_ABS) return (integers)magnitude((reals)a);
  if (op == TALLY_OP_MUL) return (integers)((reals)a * (reals)b);
  assert(op == TALLY_OP_ADD || op == TALLY_OP_IADD);
  return plus(a, b, op == TALLY_OP_ADD);
}

/* x < best ? x : best, and the reverse: a NaN in x is passed over. */
TALLY_INLINE reals lesser(reals x, reals best) {
#ifdef X86
  return X86(min_pd)(x, best);
#else
  return (reals)choose((integers)(x < best), (integers)x, (integers)best);
#endif
}

TALLY_INLINE reals greater(reals x, reals best) {
#ifdef X86
  return X86(max_pd)(x, best);
#else
  return (reals)choose((integers)(x > best), (integers)x, (integers)best);
#endif
}

/* Where one is negative and the other positive. */
TALLY_INLINE integers opposite(reals a, reals b) {
  return (integers)(lesser(a, b) < 0) & (integers)(greater(a, b) > 0);
}

/* a b + c, fused where that is free. */
TALLY_INLINE reals multiply_add(reals a, reals b, reals c) {
#if defined(X86) && defined(__FMA__)
  return X86(fmadd_pd)(a, b, c);
#elif defined(__aarch64__) && TALLY_LANES == 2
  return vfmaq_f64(c, a, b);
#else
  return a * b + c;
#endif
}

/* a + b, as a * 1 + b: on AMD that runs on the units that subtractions, minima and maxima leave
 * idle. The 1 is hidden from Clang, which would undo this. */
TALLY_INLINE reals add_aside(reals a, reals b) {
#if defined(X86) && defined(__FMA__)
  reals one = splat(1);
  __asm__("" : "+v"(one));
  return multiply_add(a, one, b);
#else
  return a + b;
#endif
}

/* Watches integer sums (jobs/watch.h) with one instruction for each addition. Each lane's total
 * starts at `bias` in place of 0, and `bits` is the OR of all the running totals. If that is below
 * twice the bias, no total has moved by more than the bias, and none has wrapped. */
typedef struct watched_sums {
  integers bias, bits;
  int shift; /* the bias is the watch's limit times 2 to this power */
} watched_sums;

/* For lanes that each stand for at least `terms` terms, and so may move by that many limits. */
TALLY_INLINE watched_sums watch_sums(const tally_watch *watch, int64_t terms) {
  const int shift = (int)tally_min(63 - __builtin_clzll(terms | 1),
                                   __builtin_clzll(watch->limit) - TALLY_WATCH_SPARE_BITS);
  return (watched_sums){splat_integer(watch->limit << shift), .shift = shift};
}

TALLY_INLINE void note_sums(tally_watch *watch, const watched_sums *sums) {
  uint64_t all = 0;
  TALLY_UNROLL
  for (int l = 0; l < LANES; l++) all |= sums->bits[l];
  tally_watch_note(watch, all >> sums->shift);
}

TALLY_INLINE integers minus(integers a, integers b) {
  return (integers)((wrapping)a - (wrapping)b);
}

/* Whether a comparison holds in any lane. */
TALLY_INLINE bool any(integers holds) {
#if defined(X86) && TALLY_LANES < 8
  return X86(movemask_pd)((reals)holds) != 0;
#elif defined(X86)
  return _mm512_test_epi64_mask((__m512i)holds, (__m512i)holds) != 0;
#else
  int64_t all = 0;
  for (int l = 0; l < LANES; l++) all |= holds[l];
  return all != 0;
#endif
}

/* KERNEL defines a task's kernel that passes constant arguments on to an inline function. KERNELS
 * defines `name` and `name_masked`, and BOTH lists those two for a table. */
#define KERNEL(name, body, ...)                                                                    \
  static void name(const tally_task *task, const tally_word *const *at, int64_t count) {           \
    body(task, at, count, __VA_ARGS__);                                                            \
  }
#define KERNELS(name, body, ...)                                                                   \
  KERNEL(name, body, __VA_ARGS__, false) KERNEL(name##_masked, body, __VA_ARGS__, true)
#define BOTH(name) {name, name##_masked}

#endif
