/* Translates some of a plan's nodes into the loads and instructions of one pass. */
#ifndef TALLY_OFFLOAD_TRANSLATE_H
#define TALLY_OFFLOAD_TRANSLATE_H

#include "offload/interface/pass.h"
#include "plan/plan.h"

/* Besides nodes, a pass can be asked for a global index, or for the value of one of the call's own
 * views. These get consecutive slots in the order in which they are first asked for. */
static inline int32_t tally_index_operand(int32_t dimension) { return -2 - dimension; }
static inline int32_t tally_view_operand(int32_t view) { return -2 - TALLY_MAX_DIMS - view; }

typedef struct tally_pass_request {
  /* Each is a node of any level but TALLY_PER_RESULT, or one of the above. It is overwritten with
   * the slot that the pass leaves it in. TALLY_NONE is skipped. */
  int32_t *const *operands;
  int32_t count;
  /* May be NULL. An operand that is true here is wanted in registers. It is overwritten with the
   * number of instructions after which it is held, and all those before it are in their slots. */
  const bool *held;
  bool indexed;         /* the records need the views of global indices, even if no load does */
  bool may_be_unstaged; /* see tally_pass */
  /* NULL unless the pass may be direct. For each input: the first that has the same strides in
   * every block, or TALLY_NONE if it must be loaded into a slot. */
  const int32_t *strides_of;
} tally_pass_request;

typedef struct tally_pass {
  int32_t first_load, ncolumns, nloads;
  int32_t first_instruction, ninstructions;
  int32_t nslots;
  bool library; /* it has a lookup, or one of TALLY_LIBRARY_OPS */
  /* It has one column, which the first instruction expects to be held, and widened if it is f32. No
   * instruction uses a slot, and one with two operands is a square or has a uniform. */
  bool unstaged;
  /* Its instructions read some inputs straight from their views. It is not `library`, and its slots
   * fit team memory. */
  bool direct;
} tally_pass;

typedef struct tally_translation {
  tally_pass pass; /* with its first load and its first instruction at 0 */
  tally_load *loads;
  tally_device_instruction *instructions;
  bool indexed; /* it needs the views of global indices */
} tally_translation;

/* `nviews` counts the call's own views. The arrays are in the arena. Fails if memory runs out. */
bool tally_translate(const tally_plan *plan, int32_t nviews, const tally_pass_request *request,
                     tally_arena *arena, tally_translation *made);

#endif
