/* Turns the per-element nodes of a plan into steps over a few reusable slots. A slot holds one
 * value for each element of a tile. */
#ifndef TALLY_PLAN_PROGRAM_H
#define TALLY_PLAN_PROGRAM_H

#include "plan/plan.h"

/* Per-element nodes that a consumer needs in slots at the same time. Some may be TALLY_NONE. */
typedef struct tally_demand {
  const int32_t *nodes;
  int32_t count;
} tally_demand;

/* An operand is a slot if it is below the program's `nslots`. Otherwise it is the same for the
 * whole tile, and operand - nslots is an entry of `uniforms`. Operands beyond the arity repeat the
 * first. `out` may be one of the operands. */
typedef struct tally_step {
  tally_op op; /* from the table, or INDEX, LOAD, LOAD_REAL or SINK */
  int32_t out; /* a slot; for SINK, where the demand's slots start in `sink_slots` */
  int32_t arg[3];
  int32_t source; /* see tally_op */
  bool used_once; /* one operand of one later step reads its value */
} tally_step;

typedef struct tally_program {
  tally_step *steps;
  int32_t nsteps;
  int32_t nslots;
  int32_t *uniforms; /* per-call and per-block nodes */
  int32_t nuniforms;
  int32_t *sink_slots; /* for every demand in turn, the slot of each node, or TALLY_NONE */
} tally_program;

/* Schedules the demands in order, with a SINK step as soon as each is ready. With `loads_first`,
 * the loads that a demand needs come together before its other steps, which takes more slots.
 * Returns NULL if memory runs out. */
tally_program *tally_program_build(const tally_plan *plan, const tally_demand *demands,
                                   int32_t ndemands, bool loads_first, tally_arena *arena);

#endif
