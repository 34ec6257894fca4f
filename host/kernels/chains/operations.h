/* The arithmetic operations of a chain. Each rounds on its own. */
#ifndef TALLY_HOST_KERNELS_CHAINS_OPERATIONS_H
#define TALLY_HOST_KERNELS_CHAINS_OPERATIONS_H

#include "host/kernels/chains/strip.h"

/* ---- Every row of ops/elementwise.h. The compiler vectorises its scalar definition. ---- */

typedef reals vector_function(reals a, reals b, reals c);

// NOLINTBEGIN(bugprone-macro-parentheses)
#define VECTOR_FUNCTION(name, in, result)                                                          \
  TALLY_INLINE reals vector_##name(reals a, reals b, reals c) {                                    \
    TALLY_CTYPE_##in x[LANES], y[LANES], z[LANES];                                                 \
    TALLY_CTYPE_##result out[LANES];                                                               \
    memcpy(x, &a, sizeof x), memcpy(y, &b, sizeof y), memcpy(z, &c, sizeof z);                     \
    VECTOR_LOOP for (int l = 0; l < LANES; l++) out[l] = tally_op_##name(x[l], y[l], z[l]);        \
    memcpy(&a, out, sizeof a);                                                                     \
    return a;                                                                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

/* Vector `k` of an operand that may be a slot or a uniform, which has only one group. */
TALLY_INLINE reals vector_of(place p, int n, int64_t k) {
  const int64_t group = p.i + k / GROUP_VECTORS * GROUP_VECTORS * (int64_t)sizeof(reals);
  return load(past(p.op->at[n], group & p.op->varies[n]) + k % GROUP_VECTORS * LANES);
}

TALLY_INLINE strip general(place p, strip x, vector_function *function, int in_registers) {
  EACH_VECTOR(k) {
    x.v[k] = function(in_registers == 1 ? x.v[k] : vector_of(p, 0, k),
                      in_registers == 2 ? x.v[k] : vector_of(p, 1, k),
                      in_registers == 3 ? x.v[k] : vector_of(p, 2, k));
  }
  return stored(p, x);
}

/* An operation with none to pass its value to is a plain loop, which starts faster than a chain. */
TALLY_INLINE void alone(const tally_task *task, const tally_word *const *at, int64_t count,
                        vector_function *function) {
  const tally_word *a = at[task->operand[0]], *b = at[task->operand[1]], *c = at[task->operand[2]];
  const int64_t advance[3] = {task->advance[0], task->advance[1], task->advance[2]};
  for (tally_word *out = task->out, *end = out + count; out < end; out += TALLY_GROUP) {
    TALLY_UNROLL
    for (int i = 0; i < TALLY_GROUP; i += LANES)
      store(out + i, (integers)function(load(a + i), load(b + i), load(c + i)));
    a += advance[0], b += advance[1], c += advance[2];
  }
}

#define FORMS_1(X, name) X(name, 0) X(name, 1)
#define FORMS_2(X, name) FORMS_1(X, name) X(name, 2)
#define FORMS_3(X, name) FORMS_2(X, name) X(name, 3)
#define GENERAL_FUNCTION(name, n) CHAIN_FUNCTION(general_##name##_##n, general, vector_##name, n)
#define GENERAL_FUNCTIONS(name, spelling, arity, in, result, ...)                                  \
  VECTOR_FUNCTION(name, in, result)                                                                \
  KERNEL(alone_##name, alone, vector_##name) FORMS_##arity(GENERAL_FUNCTION, name)
#define GENERAL_ENTRY(name, n) [TALLY_OP_##name][n] = CODE(general_##name##_##n),
#define GENERAL_ENTRIES(name, spelling, arity, ...) FORMS_##arity(GENERAL_ENTRY, name)
#define ALONE_ENTRY(name, ...) [TALLY_OP_##name] = alone_##name,
TALLY_ARITHMETIC_OPS(GENERAL_FUNCTIONS)

/* ---- The basic operations, which are compiled for each source of their operands ---- */

TALLY_INLINE strip basic(place p, strip x, vector_function *function, tally_source a,
                         tally_source b) {
  const tally_word *from_a = operand_at(p, 0, a), *from_b = operand_at(p, 1, b);
  EACH_VECTOR(k) {
    const reals first = vector_from(from_a, a, k, x.v[k]);
    x.v[k] =
        function(first, vector_from(from_b, b, k, b == TALLY_IN_FIRST ? first : x.v[k]), first);
  }
  return stored(p, x);
}

TALLY_INLINE strip with_side(place p, strip x, vector_function *function, bool second,
                             vector_function *side, tally_source a, tally_source b) {
  const tally_word *from_a = operand_at(p, 0, a), *from_b = operand_at(p, 1, b);
  EACH_VECTOR(k) {
    const reals first = vector_from(from_a, a, k, x.v[k]);
    const reals other = side(first, vector_from(from_b, b, k, first), first);
    x.v[k] = second ? function(other, x.v[k], other) : function(x.v[k], other, other);
  }
  return stored(p, x);
}

TALLY_INLINE strip difference(place p, strip x, tally_difference_form form) {
  const tally_word *a = operand_at(p, 0, TALLY_IN_SLOT), *b = operand_at(p, 1, TALLY_IN_SLOT);
  const reals factor = load(operand_at(p, 2, TALLY_IN_UNIFORM));
  EACH_VECTOR(k) {
    const reals term = (load(a + k * LANES) - load(b + k * LANES)) * factor;
    x.v[k] = form == TALLY_DIFFERENCE_ALONE        ? term
             : form == TALLY_HELD_PLUS_DIFFERENCE  ? x.v[k] + term
             : form == TALLY_HELD_MINUS_DIFFERENCE ? x.v[k] - term
                                                   : term - x.v[k];
  }
  return stored(p, x);
}

CHAIN_FUNCTION(difference_alone, difference, TALLY_DIFFERENCE_ALONE)
CHAIN_FUNCTION(held_plus_difference, difference, TALLY_HELD_PLUS_DIFFERENCE)
CHAIN_FUNCTION(held_minus_difference, difference, TALLY_HELD_MINUS_DIFFERENCE)
CHAIN_FUNCTION(difference_minus_held, difference, TALLY_DIFFERENCE_MINUS_HELD)

/* The binder puts the operands of + and * in the order of tally_source. */
// clang-format off
#define ORDERED_SOURCES(X, op)                                                                     \
  X(op, REGISTERS, REGISTERS) X(op, REGISTERS, SLOT) X(op, REGISTERS, UNIFORM)                     \
  X(op, SLOT, SLOT) X(op, SLOT, UNIFORM)
#define ALL_SOURCES(X, op)                                                                         \
  ORDERED_SOURCES(X, op) X(op, SLOT, REGISTERS) X(op, UNIFORM, REGISTERS) X(op, UNIFORM, SLOT)
#define WITH_UNIFORM(X, op)                                                                        \
  X(op, REGISTERS, UNIFORM) X(op, SLOT, UNIFORM) X(op, UNIFORM, REGISTERS) X(op, UNIFORM, SLOT)
#define BASIC_FORMS(X)                                                                             \
  ORDERED_SOURCES(X, ADD) ALL_SOURCES(X, SUB) ORDERED_SOURCES(X, MUL) X(MUL, SLOT, FIRST)         \
  ALL_SOURCES(X, DIV) WITH_UNIFORM(X, LT) WITH_UNIFORM(X, LE) WITH_UNIFORM(X, MIN)                 \
  WITH_UNIFORM(X, MAX) WITH_UNIFORM(X, IEQ)

#define SIDES(X, op, second)                                                                       \
  X(op, second, MUL, SLOT, SLOT) X(op, second, MUL, SLOT, UNIFORM) X(op, second, MUL, SLOT, FIRST) \
  X(op, second, ADD, SLOT, SLOT) X(op, second, ADD, SLOT, UNIFORM)                                 \
  X(op, second, SUB, SLOT, SLOT) X(op, second, SUB, SLOT, UNIFORM) X(op, second, SUB, UNIFORM, SLOT)
#define SIDE_FORMS(X) SIDES(X, ADD, 0) SIDES(X, SUB, 0) SIDES(X, SUB, 1) SIDES(X, MUL, 0)
// clang-format on

#define BASIC_FUNCTION(op, a, b)                                                                   \
  CHAIN_FUNCTION(op##_##a##_##b, basic, vector_##op, TALLY_IN_##a, TALLY_IN_##b)
#define BASIC_ENTRY(op, a, b) [TALLY_OP_##op][TALLY_IN_##a][TALLY_IN_##b] = CODE(op##_##a##_##b),
BASIC_FORMS(BASIC_FUNCTION)

#define SIDE_FUNCTION(op, second, side, a, b)                                                      \
  CHAIN_FUNCTION(op##second##_##side##_##a##_##b, with_side, vector_##op, second, vector_##side,   \
                 TALLY_IN_##a, TALLY_IN_##b)
#define SIDE_ENTRY(op, second, side, a, b)                                                         \
  [TALLY_OP_##op][second][TALLY_OP_##side][TALLY_IN_##a][TALLY_IN_##b] =                           \
      CODE(op##second##_##side##_##a##_##b),
SIDE_FORMS(SIDE_FUNCTION)

#define OPERATION_ENTRIES                                                                          \
  .alone = {TALLY_ARITHMETIC_OPS(ALONE_ENTRY)},                                                    \
  .general = {TALLY_ARITHMETIC_OPS(GENERAL_ENTRIES)}, .basic = {BASIC_FORMS(BASIC_ENTRY)},         \
  .with_side = {SIDE_FORMS(SIDE_ENTRY)},                                                           \
  .difference = {CODE(difference_alone), CODE(held_plus_difference), CODE(held_minus_difference),  \
                 CODE(difference_minus_held)}

#endif
