/* A kernel for each of TALLY_LIBRARY_OPS. The elementary functions work on vectors, and give each
 * element the bits of the scalar definition. The others apply that definition to each element. */
#ifndef TALLY_HOST_KERNELS_LIBRARY_H
#define TALLY_HOST_KERNELS_LIBRARY_H

#include "host/kernels/simd.h"
#include "ops/sine.h"

#include <sleef.h>

/* Computes at least the first `length` elements of a group. `out` may be one of the operands. */
typedef void library_group(tally_word *out, const tally_word *a, const tally_word *b, int length);

TALLY_INLINE void apply_by_groups(const tally_task *task, const tally_word *const *at,
                                  int64_t count, library_group *group) {
  const tally_word *a = at[task->operand[0]], *b = at[task->operand[1]];
  const int64_t advance[2] = {task->advance[0], task->advance[1]};
  for (tally_word *out = task->out, *end = out + count; out < end; out += TALLY_GROUP) {
    group(out, a, b, (int)tally_min(end - out, TALLY_GROUP));
    a += advance[0];
    b += advance[1];
  }
}

typedef double scalar_definition(double a, double b, double c);

/* Replaces the excepted lanes of `out` by the scalar definition's values. */
static __attribute__((noinline)) void redo_lanes(tally_word *out, integers excepted, reals a,
                                                 reals b, scalar_definition *definition) {
  for (int l = 0; l < LANES; l++)
    if (excepted[l]) out[l].real = definition(a[l], b[l], 0);
}

TALLY_INLINE void store_except(tally_word *out, reals values, integers excepted, reals a, reals b,
                               scalar_definition *definition) {
  store(out, (integers)values);
  if (__builtin_expect(any(excepted), false)) redo_lanes(out, excepted, a, b, definition);
}

/* ---- SLEEF ---- */

/* The build that tests eight lanes without AVX-512 makes several calls for a vector. */
#ifdef X86
#define SLEEF_LANES TALLY_LANES
#else
#define SLEEF_LANES 2
#endif
typedef double sleef_reals __attribute__((vector_size(8 * SLEEF_LANES)));
typedef union sleef_parts {
  reals whole;
  sleef_reals part[LANES / SLEEF_LANES];
} sleef_parts;

#define SLEEF_JOIN(function, lanes, accuracy) Sleef_##function##d##lanes##accuracy
#define SLEEF_NAME(function, lanes, accuracy) SLEEF_JOIN(function, lanes, accuracy)
#define SLEEF_FUNCTION(function, arity, accuracy)                                                  \
  TALLY_INLINE reals sleef_##function(reals a, reals b) {                                          \
    sleef_parts x[2] = {{a}, {b}};                                                                 \
    for (int p = 0; p < LANES / SLEEF_LANES; p++)                                                  \
      x[0].part[p] = SLEEF_NAME(function, SLEEF_LANES,                                             \
                                accuracy)(TALLY_FIRST_##arity(x[0].part[p], x[1].part[p]));        \
    return x[0].whole;                                                                             \
  }

/* `exceptions` is as in ops/maths.h. Operands that it excepts are kept from `function`, so that
 * they cannot change how it treats their neighbours. */
#define VECTOR_KERNEL(op, function, exceptions)                                                    \
  TALLY_INLINE void vectors_of_##op(tally_word *out, const tally_word *first,                      \
                                    const tally_word *second, int length) {                        \
    for (int i = 0; i < length; i += LANES) {                                                      \
      const reals a = load(first + i), b = load(second + i);                                       \
      reals r = {0};                                                                               \
      r = function(zero_where((integers){0} | (exceptions), a), b);                                \
      store_except(out + i, r, (integers){0} | (exceptions), a, b, tally_op_##op);                 \
    }                                                                                              \
  }                                                                                                \
  KERNEL(vector_##op, apply_by_groups, vectors_of_##op)

#define SLEEF_KERNEL(op, function, arity, accuracy, exceptions)                                    \
  SLEEF_FUNCTION(function, arity, accuracy) VECTOR_KERNEL(op, sleef_##function, exceptions)
TALLY_SLEEF_OPS(SLEEF_KERNEL)

/* Remainders are exact, so SLEEF's are the C library's, except where a / b is huge. */
SLEEF_FUNCTION(fmod, 2, )

TALLY_INLINE reals floored_remainder(reals a, reals b) {
  reals r = sleef_fmod(a, b);
  for (int l = 0; l < LANES; l++) r[l] = tally_floor_remainder(r[l], b[l]);
  return r;
}

TALLY_INLINE integers is_hard_remainder(reals a, reals b) {
  return (magnitude(a) * 0x1p-100 > magnitude(b)) | (magnitude(b) < 0x1p-900);
}

VECTOR_KERNEL(FMOD, sleef_fmod, is_hard_remainder(a, b))
VECTOR_KERNEL(MOD, floored_remainder, is_hard_remainder(a, b))

/* ---- Powers with one exponent for the whole tile ---- */

TALLY_INLINE void simple_powers(tally_word *out, const tally_word *a, int64_t count,
                                double exponent) {
  for (const tally_word *end = out + count; out < end; out += TALLY_GROUP, a += TALLY_GROUP) {
    GROUP_LOOP
    for (int i = 0; i < TALLY_GROUP; i++)
      ((double *)out)[i] = tally_real_power(((const double *)a)[i], exponent);
  }
}

/* Returns false, having done nothing, unless the task has such an exponent and it is a simple one.
 * Inlined beside calls to SLEEF, its loops would keep their pointers in memory. */
static __attribute__((noinline)) bool
try_simple_powers(const tally_task *task, const tally_word *const *at, int64_t count) {
  if (!task->advance[0] || task->advance[1]) return false;
#define POWER_CASE(exponent, power)                                                                \
  if (at[task->operand[1]]->real == (exponent)) {                                                  \
    simple_powers(task->out, at[task->operand[0]], count, exponent);                               \
    return true;                                                                                   \
  }
  TALLY_SIMPLE_POWERS(POWER_CASE)
#undef POWER_CASE
  return false;
}

/* ---- Sine and cosine ---- */

/* As two loops it takes a fifth less time, since the processor overlaps more of their vectors. */
TALLY_INLINE void sines(tally_word *out, const tally_word *x, bool cosine) {
  double high[TALLY_GROUP], low[TALLY_GROUP], values[TALLY_GROUP];
  uint64_t quarters[TALLY_GROUP];
  GROUP_LOOP
  for (int i = 0; i < TALLY_GROUP; i++) {
    const tally_angle angle = tally_angle_of(((const double *)x)[i], cosine);
    high[i] = angle.high, low[i] = angle.low, quarters[i] = angle.quarters;
  }
  GROUP_LOOP
  for (int i = 0; i < TALLY_GROUP; i++)
    values[i] = tally_sine_of((tally_angle){high[i], low[i], quarters[i]});
  TALLY_UNROLL
  for (int i = 0; i < TALLY_GROUP; i += LANES) {
    const reals a = load(x + i);
    store_except(out + i, load((const tally_word *)values + i), magnitude(a) > TALLY_LARGEST_ANGLE,
                 a, a, cosine ? tally_op_COS : tally_op_SIN);
  }
}

#define SINE_KERNEL(op)                                                                            \
  TALLY_INLINE void vectors_of_##op(tally_word *out, const tally_word *a, const tally_word *b,     \
                                    int length) {                                                  \
    (void)b, (void)length;                                                                         \
    sines(out, a, TALLY_OP_##op == TALLY_OP_COS);                                                  \
  }                                                                                                \
  KERNEL(vector_##op, apply_by_groups, vectors_of_##op)
SINE_KERNEL(SIN)
SINE_KERNEL(COS)

/* ---- Every operation ---- */

#define VECTOR_ENTRY(op, ...) [TALLY_OP_##op] = vector_##op,
static const tally_task_kernel vector_kernels[TALLY_NOPS] = {TALLY_SLEEF_OPS(
    VECTOR_ENTRY) VECTOR_ENTRY(FMOD, ) VECTOR_ENTRY(MOD, ) VECTOR_ENTRY(SIN, ) VECTOR_ENTRY(COS, )};

#define LIBRARY_KERNEL(op, spelling, arity, in, result, ...)                                       \
  TALLY_INLINE void scalars_of_##op(tally_word *out, const tally_word *a, const tally_word *b,     \
                                    int length) {                                                  \
    for (int i = 0; i < length; i++)                                                               \
      out[i].TALLY_FIELD_##result =                                                                \
          tally_op_##op(a[i].TALLY_FIELD_##in, b[i].TALLY_FIELD_##in, 0);                          \
  }                                                                                                \
  static void operation_##op(const tally_task *task, const tally_word *const *at, int64_t count) { \
    if (TALLY_OP_##op == TALLY_OP_POW && try_simple_powers(task, at, count)) return;               \
    if (vector_kernels[TALLY_OP_##op])                                                             \
      vector_kernels[TALLY_OP_##op](task, at, count);                                              \
    else                                                                                           \
      apply_by_groups(task, at, count, scalars_of_##op);                                           \
  }
TALLY_LIBRARY_OPS(LIBRARY_KERNEL)

#define LIBRARY_ENTRY(op, ...) [TALLY_OP_##op] = operation_##op,
#define LIBRARY_ENTRIES .operation = {TALLY_LIBRARY_OPS(LIBRARY_ENTRY)}

#endif
