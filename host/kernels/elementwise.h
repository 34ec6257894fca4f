/* A kernel for each row of ops/elementwise.h. The compiler vectorises the scalar definition. */
#ifndef TALLY_HOST_KERNELS_ELEMENTWISE_H
#define TALLY_HOST_KERNELS_ELEMENTWISE_H

#include "host/kernels/simd.h"

/* The first `length` elements of a group. `out` may be one of the operands. */
typedef void group_function(void *out, const void *a, const void *b, const void *c, int length);

/* `loop` is a pragma, or nothing. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define GROUP_FUNCTION(name, loop, in, result)                                                     \
  TALLY_INLINE void group_##name(void *out, const void *a, const void *b, const void *c,           \
                                 int length) {                                                     \
    typedef const TALLY_CTYPE_##in *operand;                                                       \
    loop for (int i = 0; i < length; i++)((TALLY_CTYPE_##result *)out)[i] =                        \
        tally_op_##name(((operand)a)[i], ((operand)b)[i], ((operand)c)[i]);                        \
  }
// NOLINTEND(bugprone-macro-parentheses)

/* Library calls are too slow to spend on padding. */
TALLY_INLINE void apply(const tally_task *task, const tally_word *const *at, int64_t count,
                        group_function *group, bool skip_padding) {
  const tally_word *a = at[task->operand[0]];
  const tally_word *b = at[task->operand[1]];
  const tally_word *c = at[task->operand[2]];
  const int64_t advance[3] = {task->advance[0], task->advance[1], task->advance[2]};
  for (tally_word *out = task->out, *end = out + count; out < end; out += TALLY_GROUP) {
    group(out, a, b, c, skip_padding && end - out < TALLY_GROUP ? (int)(end - out) : TALLY_GROUP);
    a += advance[0];
    b += advance[1];
    c += advance[2];
  }
}

#define ARITHMETIC_KERNEL(name, spelling, arity, in, result, ...)                                  \
  GROUP_FUNCTION(name, GROUP_LOOP, in, result) KERNEL(operation_##name, apply, group_##name, false)
#define LIBRARY_KERNEL(name, spelling, arity, in, result, ...)                                     \
  GROUP_FUNCTION(name, , in, result) KERNEL(operation_##name, apply, group_##name, true)
TALLY_ARITHMETIC_OPS(ARITHMETIC_KERNEL)
TALLY_LIBRARY_OPS(LIBRARY_KERNEL)

/* Two operations in one loop save a store and a load, and a cheap one runs in the shadow of a
 * division. Each still rounds on its own. */
// clang-format off
#define INNER_OPS(X, ...)                                                                          \
  X(ADD, __VA_ARGS__) X(SUB, __VA_ARGS__) X(MUL, __VA_ARGS__) X(DIV, __VA_ARGS__)                  \
  X(ABS, __VA_ARGS__) X(MIN, __VA_ARGS__) X(SQRT, __VA_ARGS__)
/* Outer operations with one form here have one operand, or commute. */
#define PAIRS(X)                                                                                   \
  INNER_OPS(X, ADD, 0) INNER_OPS(X, SUB, 0) INNER_OPS(X, SUB, 1) INNER_OPS(X, MUL, 0)              \
  INNER_OPS(X, DIV, 0) INNER_OPS(X, DIV, 1) INNER_OPS(X, MIN, 0) INNER_OPS(X, SQRT, 0)
// clang-format on

#define PAIR_KERNEL(inner, outer, second)                                                          \
  TALLY_INLINE void group_##outer##second##inner(void *out, const void *a, const void *b,          \
                                                 const void *c, int length) {                      \
    typedef const double *operand;                                                                 \
    GROUP_LOOP for (int i = 0; i < length; i++) {                                                  \
      const double first = tally_op_##inner(((operand)a)[i], ((operand)b)[i], 0);                  \
      const double other = ((operand)c)[i];                                                        \
      ((double *)out)[i] =                                                                         \
          tally_op_##outer((second) ? other : first, (second) ? first : other, 0);                 \
    }                                                                                              \
  }                                                                                                \
  KERNEL(pair_##outer##second##inner, apply, group_##outer##second##inner, false)
PAIRS(PAIR_KERNEL)

#define OPERATION_ENTRY(name, ...) operation_##name,
#define PAIR_ENTRY(inner, outer, second)                                                           \
  [TALLY_OP_##outer][TALLY_OP_##inner][second] = pair_##outer##second##inner,
#define ELEMENTWISE_ENTRIES .operation = {TALLY_OPS(OPERATION_ENTRY)}, .pair = {PAIRS(PAIR_ENTRY)}

#endif
