/* Runs a pass's instructions over a strip. A thread evaluates the elements that it loaded, so no
 * barrier is needed, and it decodes each instruction once for all of them. */
#ifndef TALLY_OFFLOAD_KERNELS_TILE_EVALUATE_H
#define TALLY_OFFLOAD_KERNELS_TILE_EVALUATE_H

#include "offload/kernels/tile/slots.h"
#include "ops/columns.h"

typedef struct operand {
  optional_slot slot;
  tally_word uniform; /* if there is no slot */
} operand;

TALLY_INLINE operand find_operand(const tally_pass_args *pass, const tally_record *record,
                                  tile slots, int32_t code) {
  operand found = {tile_optional(slots, code)};
  if (code >= 0) return found;
  const int64_t *values = tally_uniform_is_per_block(code) ? record->words + pass->layout.values
                                                           : &pass->values->integer;
  found.uniform.integer = values[tally_uniform_number(code)];
  return found;
}

TALLY_INLINE tally_word operand_at(const operand *from, int32_t i) {
  return from->slot.present ? from->slot.words[i] : from->uniform;
}

/* `op` is a constant. */
TALLY_INLINE void apply(tally_op op, const operand *in, thread_elements mine, tally_word *out) {
  TALLY_ROLLED
  for (int32_t i = mine.first; i < mine.end; i += mine.step)
    out[i] =
        tally_op_apply(op, operand_at(&in[0], i), operand_at(&in[1], i), operand_at(&in[2], i));
}

#define APPLY_CASE(name, ...)                                                                      \
  case TALLY_OP_##name: apply(TALLY_OP_##name, in, mine, out); break;

TALLY_INLINE void apply_arithmetic(tally_op op, const operand *in, thread_elements mine,
                                   tally_word *out) {
  switch (op) {
    TALLY_ARITHMETIC_OPS(APPLY_CASE)
  default: assert(!"not an arithmetic operation");
  }
}

#undef APPLY_CASE

/* An exact plan cannot have an operation whose result varies between targets. */
TALLY_INLINE tally_word library_value(tally_op op, tally_word a, tally_word b) {
#define VALUE_CASE(name, ...)                                                                      \
  case TALLY_OP_##name:                                                                            \
    return KERNEL_EXACT && tally_op_varies(TALLY_OP_##name)                                        \
               ? a                                                                                 \
               : tally_op_apply(TALLY_OP_##name, a, b, b);
  switch (op) {
    TALLY_LIBRARY_OPS(VALUE_CASE)
  default: assert(!"not a library operation"); return a;
  }
#undef VALUE_CASE
}

/* A function such as pow needs every register that the sinks leave free. So instruction `s` is read
 * again for each element, and nothing of it is held during the call. */
TALLY_INLINE void apply_library(const tally_pass_args *pass, const tally_record *record, int32_t s,
                                thread_elements mine, tile slots) {
  TALLY_ROLLED
  for (int32_t i = mine.first; i < mine.end; i += mine.step) {
    const tally_device_instruction *instruction = &pass->instructions[opaque(s)];
    const operand a = find_operand(pass, record, slots, instruction->arg[0]);
    const operand b = find_operand(pass, record, slots, instruction->arg[1]);
    const tally_word value = library_value(instruction->op, operand_at(&a, i), operand_at(&b, i));
    tile_slot(slots, pass->instructions[opaque(s)].out)[i] = value;
  }
}

TALLY_INLINE void widen(tally_type type, thread_elements mine, tally_word *slot) {
#define WIDEN_CASE(name, ctype, field)                                                             \
  case name:                                                                                       \
    TALLY_ROLLED                                                                                   \
    for (int32_t i = mine.first; i < mine.end; i += mine.step) {                                   \
      ctype element;                                                                               \
      __builtin_memcpy(&element, &slot[i], sizeof element);                                        \
      slot[i].field = element;                                                                     \
    }                                                                                              \
    break;
  // NOLINTNEXTLINE(bugprone-signed-char-misuse,cert-str34-c,bugprone-branch-clone): i8 is a number
  switch (type) { TALLY_COLUMN_TYPES(WIDEN_CASE) }
#undef WIDEN_CASE
}

/* `slots` starts at the strip. */
TALLY_INLINE void run_program(const tally_pass_args *pass, const tally_record *record,
                              thread_elements mine, tile slots) {
  TALLY_ROLLED
  for (int32_t s = 0; s < pass->ninstructions; s++) {
    const tally_device_instruction instruction = pass->instructions[s];
    tally_word *out = tile_slot(slots, instruction.out);
    if (instruction.op == TALLY_OP_LOAD) {
      widen((tally_type)instruction.arg[0], mine, out);
    } else if (KERNEL_GENERAL && tally_op_is_library(instruction.op)) {
      apply_library(pass, record, s, mine, slots);
    } else {
      const operand in[3] = {find_operand(pass, record, slots, instruction.arg[0]),
                             find_operand(pass, record, slots, instruction.arg[1]),
                             find_operand(pass, record, slots, instruction.arg[2])};
      apply_arithmetic(instruction.op, in, mine, out);
    }
  }
}

#endif
