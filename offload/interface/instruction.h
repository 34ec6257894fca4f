/* The instructions with which kernels evaluate a plan's expressions.
 *
 * A thread runs each instruction for a group of elements, and holds the results in registers. The
 * next instruction can take its operands from there, so only a value that is needed later goes to a
 * slot. The host has settled where each operand is. */
#ifndef TALLY_OFFLOAD_INTERFACE_INSTRUCTION_H
#define TALLY_OFFLOAD_INTERFACE_INSTRUCTION_H

#include "ops/arrays.h"
#include "ops/elementwise.h"

/* Where an operand is, and so what its `arg` means. */
typedef enum tally_place {
  TALLY_PLACE_NONE,     /* it is beyond the operation's arity */
  TALLY_PLACE_HELD,     /* the result of the instruction before */
  TALLY_PLACE_SLOT,     /* a slot */
  TALLY_PLACE_F32_SLOT, /* a slot with an f32 at the start of each word, which is widened when read
                         */
  TALLY_PLACE_CALL,     /* one of the pass's per-call values */
  TALLY_PLACE_BLOCK,    /* one of the record's per-block values */
  /* Only in a direct pass: a view of f64, or of f32, with the strides that were last located. */
  TALLY_PLACE_VIEW,
  TALLY_PLACE_F32_VIEW
} tally_place;

/* Pairs of real operations that are one instruction, in which both still round. X(outer, inner,
 * side) has the inner one as the outer one's first (0) or second (1) operand. The instruction's
 * operands are in the order in which they are written: X(SUB, MUL, 0) is a * b - c. */
// clang-format off
#define TALLY_FUSED_OPS(X)                                                                         \
  X(ADD, MUL, 0) X(ADD, MUL, 1) X(SUB, MUL, 0) X(SUB, MUL, 1)                                      \
  X(MUL, ADD, 0) X(MUL, SUB, 0) X(MUL, MUL, 0)                                                     \
  X(DIV, MUL, 0) X(DIV, SUB, 0) X(DIV, ADD, 1)                                                     \
  X(ABS, SUB, 0) X(ADD, ABS, 1) X(MUL, ABS, 1) X(MAX, ABS, 1) X(DIV, ABS, 0)
// clang-format on

/* What devices have besides the operations of ops/elementwise.h. */
enum {
  /* Widens the integer at the start of a word. arg[1] has all its bits, and arg[2] any sign bit. */
  TALLY_DEVICE_OP_WIDEN = TALLY_NOPS,
#define TALLY_FUSED_NAME(outer, inner, side) TALLY_DEVICE_OP_##outer##_##inner##_##side,
  TALLY_FUSED_OPS(TALLY_FUSED_NAME)
#undef TALLY_FUSED_NAME
  /* A lookup is two instructions. The first has its coordinates and its result. The second has the
   * first word of its array as an operand, and its kind in arg[1]. */
  TALLY_DEVICE_OP_LOOKUP,
  TALLY_DEVICE_OP_ARRAY,
  /* Finds where the group lies in views with the strides of view arg[0]. It keeps the held value.
   */
  TALLY_DEVICE_OP_LOCATE
};

/* The elements of a group, in a direct pass and in most others. */
enum { TALLY_DIRECT_GROUP = 8, TALLY_USUAL_GROUP = 4 };

/* The costliest operation, by the table in ops/elementwise.h, that an unstaged pass may have. A
 * division or a square root needs too many registers beside a whole strip. */
enum { TALLY_UNSTAGED_COST = 4 };

/* Two 16-byte loads fetch it. A lookup, or one of TALLY_LIBRARY_OPS, neither takes nor leaves a
 * held value. */
typedef struct tally_device_instruction {
  _Alignas(16) int32_t op;
  int32_t place[3];
  int32_t arg[3];
  int32_t out; /* a slot that gets the result too, or negative */
} tally_device_instruction;

#endif
