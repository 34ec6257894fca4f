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

#define LIBRARY_KERNEL(name, spelling, arity, in, result, ...)                                     \
  GROUP_FUNCTION(name, , in, result) KERNEL(operation_##name, apply, group_##name, true)
TALLY_LIBRARY_OPS(LIBRARY_KERNEL)

#define OPERATION_ENTRY(name, ...) [TALLY_OP_##name] = operation_##name,
#define ELEMENTWISE_ENTRIES .operation = {TALLY_LIBRARY_OPS(OPERATION_ENTRY)}

#endif
