/* Turns the per-element nodes of a plan into a program: a list of instructions over a few reusable
 * slots. A slot holds one value for each element of a tile. */
#ifndef TALLY_PLAN_PROGRAM_H
#define TALLY_PLAN_PROGRAM_H

#include "plan/plan.h"

/* The operands of one sink: per-element nodes that must be in slots at the same time. Some may be
 * TALLY_NONE. */
typedef struct tally_sink_operands {
  const int32_t *nodes;
  int32_t count;
} tally_sink_operands;

/* One operation on a whole tile. An operand below the program's `nslots` is a slot. Any other has
 * one value for the whole tile, that of the node `uniforms[operand - nslots]`. Operands beyond the
 * arity repeat the first. `out` may be one of the operands. */
typedef struct tally_instruction {
  tally_op op; /* from the table, or LOOKUP, INDEX, LOAD, LOAD_REAL or SINK */
  int32_t out; /* a slot; for SINK, where its operands start in `sink_slots` */
  int32_t arg[3];
  int32_t source; /* see tally_op */
  int32_t uses;   /* by operands of later instructions and of sinks */
} tally_instruction;

static inline int32_t tally_instruction_cost(const tally_instruction *instruction) {
  const int32_t *arg = instruction->arg;
  const int noperands = 1 + (arg[1] != arg[0]) + (arg[2] != arg[0]);
  return tally_cost_of(instruction->op, instruction->source, noperands);
}

typedef struct tally_program {
  tally_instruction *instructions;
  int32_t ninstructions;
  int32_t nslots;
  int32_t *uniforms; /* per-call and per-block nodes */
  int32_t nuniforms;
  int32_t *sink_slots; /* for every sink in turn, the slot of each operand, or TALLY_NONE */
  /* In a joint plan's own program: the slot that each output is left in, if it is per element. */
  const int32_t *output_slots;
} tally_program;

/* What is moved ahead of the instructions that need it. Either takes more slots. */
typedef enum tally_program_order {
  TALLY_GATHERS_TOGETHER, /* gathers that have a coordinate in common, for the CPU */
  TALLY_LOADS_FIRST       /* the loads for each sink, for a device */
} tally_program_order;

/* Builds the program that feeds the sinks in order, with a SINK instruction as soon as the operands
 * of each are ready. Returns NULL if memory runs out. */
tally_program *tally_program_build(const tally_plan *plan, const tally_sink_operands *sinks,
                                   int32_t nsinks, tally_program_order order, tally_arena *arena);

#endif
