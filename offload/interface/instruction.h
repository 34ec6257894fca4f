/* The instructions with which kernels evaluate a plan's expressions.
 *
 * A thread runs each instruction for a group of elements, and holds the results in registers. The
 * next instruction can take its operands from there, so only a value that is needed later goes to a
 * slot. The host has settled where each operand is. */
#ifndef TALLY_OFFLOAD_INTERFACE_INSTRUCTION_H
#define TALLY_OFFLOAD_INTERFACE_INSTRUCTION_H

#include "ops/elementwise.h"

/* Where an operand is, and so what its `arg` means. */
typedef enum tally_place {
  TALLY_PLACE_NONE,     /* it is beyond the operation's arity */
  TALLY_PLACE_HELD,     /* the result of the instruction before */
  TALLY_PLACE_SLOT,     /* a slot */
  TALLY_PLACE_F32_SLOT, /* a slot with an f32 at the start of each word, which is widened when read
                         */
  TALLY_PLACE_CALL,     /* one of the pass's per-call values */
  TALLY_PLACE_BLOCK     /* one of the record's per-block values */
} tally_place;

/* X(outer, inner) is one instruction for outer(a, inner(b, c)). Both operations still round. */
#define TALLY_FUSED_OPS(X) X(ADD, MUL) X(SUB, MUL) X(MUL, ADD) X(MUL, SUB) X(MUL, MUL) X(ADD, DIV)

/* What devices have besides the operations of ops/elementwise.h. */
enum {
  /* Widens the integer at the start of a word. arg[1] has all its bits, and arg[2] any sign bit. */
  TALLY_DEVICE_OP_WIDEN = TALLY_NOPS,
#define TALLY_FUSED_NAME(outer, inner) TALLY_DEVICE_OP_##outer##_##inner,
  TALLY_FUSED_OPS(TALLY_FUSED_NAME)
#undef TALLY_FUSED_NAME
};

/* Two 16-byte loads fetch it. One of TALLY_LIBRARY_OPS neither takes nor leaves a held value. */
typedef struct tally_device_instruction {
  _Alignas(16) int32_t op;
  int32_t place[3];
  int32_t arg[3];
  int32_t out; /* a slot that gets the result too, or negative */
} tally_device_instruction;

#endif
