/* Runs a pass's instructions (interface/instruction.h) for one group of elements. A thread
 * evaluates the elements that it loaded, so no barrier is needed. */
#ifndef TALLY_OFFLOAD_KERNELS_TILE_EVALUATE_H
#define TALLY_OFFLOAD_KERNELS_TILE_EVALUATE_H

#include "offload/kernels/tile/direct.h"
#include "ops/lookups.h"

/* A kernel that defines this as true runs only unstaged passes; see translate.h. */
#ifndef KERNEL_UNSTAGED
#define KERNEL_UNSTAGED false
#endif

/* All that the operands of a thread's first group come from. */
typedef struct evaluation {
  const tally_pass_args *pass;
  const tally_record *record;
  tile slots;
  thread_elements mine;
  group where;
  /* In a direct pass. */
  int64_t first; /* the strip's first element, by its number in the block */
  group_offsets offsets;
} evaluation;

TALLY_INLINE evaluation start_evaluation(const tally_pass_args *pass, const tally_record *record,
                                         thread_elements mine, tile slots) {
  return (evaluation){pass, record, slots, mine, first_group(slots, mine)};
}

TALLY_INLINE tally_device_instruction read_instruction(const tally_device_instruction *from) {
  const int32_quad head = ((const int32_quad *)from)[0];
  const int32_quad tail = ((const int32_quad *)from)[1];
  return (tally_device_instruction){
      head[0], {head[1], head[2], head[3]}, {tail[0], tail[1], tail[2]}, tail[3]};
}

/* ---- Operands -------------------------------------------------------------------------------- */

TALLY_INLINE tally_word widen_f32(int32_t bits) {
  float element;
  __builtin_memcpy(&element, &bits, sizeof element);
  return tally_word_real(element);
}

TALLY_INLINE group_values widen_f32_group(group_values values) {
  EACH_IN_GROUP(k) values.of[k] = widen_f32((int32_t)values.of[k].integer);
  return values;
}

TALLY_INLINE const int64_t *uniforms_in(const evaluation *e, int32_t place) {
  return place == TALLY_PLACE_CALL ? &e->pass->values->integer
                                   : e->record->words + e->pass->layout.values;
}

TALLY_INLINE tally_word uniform_value(const evaluation *e, int32_t place, int32_t number) {
  return tally_word_integer(uniforms_in(e, place)[number]);
}

TALLY_INLINE group_values repeated(tally_word value) {
  group_values values;
  EACH_IN_GROUP(k) values.of[k] = value;
  return values;
}

/* `likely` is a constant: the place to test for first. */
TALLY_INLINE group_values fetch_operand(const evaluation *e, int32_t place, tally_place likely,
                                        int32_t number, group_values held) {
  if (KERNEL_DIRECT && place >= TALLY_PLACE_VIEW) {
    const uint64_t address = view_address(e->pass, &(strip){e->record}, number);
    if (place == TALLY_PLACE_VIEW) return read_direct(address, &e->offsets, sizeof(double));
    return widen_f32_group(read_direct(address, &e->offsets, sizeof(float)));
  }
  switch (__builtin_expect(place, likely)) {
  case TALLY_PLACE_HELD:
    if (likely != TALLY_PLACE_HELD) KEEP_CASE(0);
    return held;
  case TALLY_PLACE_SLOT: return read_group(e->slots, &e->where, number);
  case TALLY_PLACE_F32_SLOT:
    KEEP_CASE(1);
    return widen_f32_group(read_group(e->slots, &e->where, number));
  default: /* TALLY_PLACE_CALL or TALLY_PLACE_BLOCK; an absent operand is never fetched */
    return repeated(uniform_value(e, place, number));
  }
}

/* ---- Arithmetic ------------------------------------------------------------------------------ */

/* `arity` is a constant. A switch for each keeps the search for the case short,
 * and gives registers only to the operands that there are. Beyond the arity, `c` must
 * repeat `b`. */
TALLY_INLINE group_values apply(int arity, const tally_device_instruction *instruction,
                                group_values a, group_values b, group_values c) {
#define PLAIN_CASE(name, spelling, operands, in, out, cost, ...)                                   \
  case TALLY_OP_##name:                                                                            \
    if ((operands) != arity || (KERNEL_UNSTAGED && (cost) > TALLY_UNSTAGED_COST)) break;           \
    EACH_IN_GROUP(k)                                                                               \
    a.of[k].TALLY_FIELD_##out = tally_op_##name(                                                   \
        a.of[k].TALLY_FIELD_##in, b.of[k].TALLY_FIELD_##in, c.of[k].TALLY_FIELD_##in);             \
    return a;
#define FUSED_CASE(outer, inner, side)                                                             \
  case TALLY_DEVICE_OP_##outer##_##inner##_##side:                                                 \
    if (KERNEL_UNSTAGED ||                                                                         \
        arity != tally_op_arity(TALLY_OP_##outer) + tally_op_arity(TALLY_OP_##inner) - 1)          \
      break;                                                                                       \
    EACH_IN_GROUP(k)                                                                               \
    b.of[k].real = (side) ? tally_op_##inner(b.of[k].real, c.of[k].real, 0)                        \
                          : tally_op_##inner(a.of[k].real, b.of[k].real, 0);                       \
    EACH_IN_GROUP(k)                                                                               \
    a.of[k].real = (side) ? tally_op_##outer(a.of[k].real, b.of[k].real, 0)                        \
                          : tally_op_##outer(b.of[k].real, c.of[k].real, 0);                       \
    return a;
  switch (instruction->op) {
    TALLY_ARITHMETIC_OPS(PLAIN_CASE)
    TALLY_FUSED_OPS(FUSED_CASE)
  case TALLY_DEVICE_OP_WIDEN: {
    if (arity != 1) break;
    const int64_t bits = (uint32_t)instruction->arg[1];
    const int64_t sign = (uint32_t)instruction->arg[2];
    EACH_IN_GROUP(k) a.of[k].integer = ((a.of[k].integer & bits) ^ sign) - sign;
    return a;
  }
  default: break;
  }
#undef PLAIN_CASE
#undef FUSED_CASE
  TALLY_UNREACHABLE();
}

/* The first operand is fetched last, so that it can take the held value's registers. */
TALLY_INLINE group_values run_arithmetic(const evaluation *e,
                                         const tally_device_instruction *instruction,
                                         group_values held) {
#define OPERAND(i)                                                                                 \
  fetch_operand(e, instruction->place[i], (i) ? TALLY_PLACE_SLOT : TALLY_PLACE_HELD,               \
                instruction->arg[i], held)
  if (instruction->place[1] == TALLY_PLACE_NONE)
    return apply(1, instruction, OPERAND(0), held, held);
  const group_values b = OPERAND(1);
  if (instruction->place[2] != TALLY_PLACE_NONE) {
    const group_values c = OPERAND(2);
    return apply(3, instruction, OPERAND(0), b, c);
  }
  return apply(2, instruction, OPERAND(0), b, b);
#undef OPERAND
}

/* A second group would not fit the registers here, so each use of a uniform has its own code. */
TALLY_INLINE group_values run_unstaged(const evaluation *e,
                                       const tally_device_instruction *instruction,
                                       group_values held) {
  const bool first_held = instruction->place[0] == TALLY_PLACE_HELD;
  const int other = first_held ? instruction->place[1] : instruction->place[0];
  if (other == TALLY_PLACE_NONE) return apply(1, instruction, held, held, held);
  if (other == TALLY_PLACE_HELD)
    return apply(2, &(tally_device_instruction){TALLY_OP_MUL}, held, held, held);
  const group_values uniform =
      repeated(uniform_value(e, other, first_held ? instruction->arg[1] : instruction->arg[0]));
  if (first_held) return apply(2, instruction, held, uniform, uniform);
  return instruction->op == TALLY_OP_COPY ? uniform : apply(2, instruction, uniform, held, held);
}

/* ---- Library functions ----------------------------------------------------------------------- */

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

TALLY_INLINE tally_word library_operand(const evaluation *e, int32_t place, int32_t number,
                                        int32_t i) {
  if (place == TALLY_PLACE_NONE) return tally_word_integer(0);
  if (place >= TALLY_PLACE_CALL) return uniform_value(e, place, number);
  const tally_word word = tile_slot(e->slots, number)[i];
  return place == TALLY_PLACE_F32_SLOT ? widen_f32((int32_t)word.integer) : word;
}

TALLY_INLINE tally_word lookup_value(const evaluation *e,
                                     const tally_device_instruction *instruction, double a,
                                     double b, int32_t i) {
  const int64_t *words = uniforms_in(e, instruction[1].place[0]) + instruction[1].arg[0];
  return tally_lookup_apply(instruction[1].arg[1],
                            (tally_array_words){(const tally_word *)words, 1}, a, b,
                            library_operand(e, instruction->place[2], instruction->arg[2], i).real);
}

/* A function such as pow needs every register that the sinks leave free. So it takes one element at
 * a time from slots, and the instruction is read again for each. */
TALLY_INLINE void run_library(const evaluation *e, int32_t s) {
  TALLY_ROLLED
  for (int k = 0; k < GROUP; k++) {
    const int32_t i = group_element(e->mine, k);
    if (i - k % UNIT >= e->mine.end) break;
    const tally_device_instruction *instruction = &e->pass->instructions[opaque(s)];
    const tally_word a = library_operand(e, instruction->place[0], instruction->arg[0], i);
    const tally_word b = library_operand(e, instruction->place[1], instruction->arg[1], i);
    const tally_word value = instruction->op == TALLY_DEVICE_OP_LOOKUP
                                 ? lookup_value(e, instruction, a.real, b.real, i)
                                 : library_value(instruction->op, a, b);
    tile_slot(e->slots, e->pass->instructions[opaque(s)].out)[i] = value;
  }
}

/* ---- Programs -------------------------------------------------------------------------------- */

/* Runs the instructions from `first` up to `end`. Takes and returns the held value. */
TALLY_INLINE group_values run_instructions(evaluation *e, int32_t first, int32_t end,
                                           group_values held) {
  TALLY_ROLLED
  for (int32_t s = first; s < end; s++) {
    const tally_device_instruction instruction = read_instruction(&e->pass->instructions[s]);
    // NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): only general kernels read it
    const bool looks_up = instruction.op == TALLY_DEVICE_OP_LOOKUP;
    if (KERNEL_GENERAL && (looks_up || tally_op_is_library(instruction.op))) {
      run_library(e, s);
      s += looks_up; /* its second instruction */
      /* Set again, so that neither takes registers meanwhile. */
      e->mine.first = opaque(e->mine.first);
      e->where = first_group(e->slots, e->mine);
      held = (group_values){0};
      continue;
    }
    if (KERNEL_DIRECT && instruction.op == TALLY_DEVICE_OP_LOCATE) {
      e->offsets = locate_group(e->pass, e->record, e->first, e->mine, instruction.arg[0]);
      continue;
    }
    held = KERNEL_UNSTAGED ? run_unstaged(e, &instruction, held)
                           : run_arithmetic(e, &instruction, held);
    if (!KERNEL_UNSTAGED && instruction.out >= 0)
      write_group(e->slots, &e->where, instruction.out, held);
  }
  return held;
}

#endif
