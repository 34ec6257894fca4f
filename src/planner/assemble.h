/* From the graph of a whole text to the plan for the outputs that were selected. */
#ifndef TALLY_PLANNER_ASSEMBLE_H
#define TALLY_PLANNER_ASSEMBLE_H

#include "planner/graph.h"

/* A text's outputs, in its order. The names are in the compiler's arena, and the nodes in the
 * graph. */
typedef struct tally_outputs {
  tally_named_output *list;
  int32_t count;
  /* What they are grouped and filtered by, as in tally_plan. */
  tally_plan_key keys[TALLY_MAX_DIMS];
  int32_t nkeys, filter;
} tally_outputs;

#define TALLY_KEEP(compiler, plan, type, count)                                                    \
  ((type *)tally_compiler_check(compiler, TALLY_NEW(&(plan)->arena, type, count)))

/* Finds which integer outputs are exact or optional, and adds the nodes that the latter need. */
void tally_describe_integers(tally_graph *graph, tally_outputs outputs);

/* A per-result node as an output would have it, and the conditions that an integer has a value and
 * has not overflowed. A condition that always holds is TALLY_NONE. */
typedef struct tally_value_facts {
  int32_t value, present, fits;
} tally_value_facts;

tally_value_facts tally_describe_value(tally_graph *graph, int32_t node);
int32_t tally_both_hold(tally_graph *graph, int32_t a, int32_t b);

/* Adds an output to an internal plan, such as one of the overflow guard's. */
void tally_add_unnamed_output(tally_graph *graph, tally_outputs *outputs, int32_t node);

/* Fills in all of `plan`, which must be zero. Returns `renumbered`, as below. */
const int32_t *tally_assemble(const tally_graph *graph, tally_outputs outputs, tally_plan *plan);

/* Who needs a node: an accumulator, the finishing of outputs, or both. */
enum { TALLY_FOR_REDUCING = 1, TALLY_FOR_FINISHING = 2 };

/* Marks the nodes that the bounds and the count of a key's bin() are computed from. A result must
 * remember the parameters among them, since they decide what its cells mean. */
const bool *tally_mark_bounds(const tally_graph *graph, const tally_plan_key *keys, int32_t nkeys);

/* The first half of tally_assemble: the nodes that `needed` marks, the inputs, parameters, outputs
 * and requirements among them, and the keys. */
const int32_t *tally_assemble_nodes(const tally_graph *graph, tally_outputs outputs,
                                    const unsigned char *needed, const bool *in_bounds,
                                    tally_plan *plan);

/* A key as a plan keeps it. */
tally_plan_key tally_keep_key(tally_compiler *compiler, const tally_plan_key *key,
                              const int32_t *renumbered, tally_plan *plan);

/* Makes the plan's accumulators and readings. `renumbered` gives, for each node of the graph, its
 * number in the plan, or for an ACCUMULATOR among the accumulators; TALLY_NONE if it is unused. */
void tally_assemble_accumulators(const tally_graph *graph, const int32_t *renumbered,
                                 tally_plan *plan);

/* Covers an accumulator of moments with panels. */
void tally_assemble_panels(tally_compiler *compiler, tally_accumulator *accumulator,
                           tally_plan *plan);

/* Sets the plan's `weighs_by_share`. */
void tally_assemble_shares(tally_compiler *compiler, tally_plan *plan);

/* Bundles the accumulators, and schedules the plan's own pass. */
void tally_assemble_program(tally_compiler *compiler, tally_plan *plan);

/* Makes the plan's `evaluation`, all but its hashes. */
tally_plan *tally_assemble_evaluation(tally_compiler *compiler, tally_plan *plan);

/* Lists the plan's loads in `nodes`, which has room for two per input, and returns their number. */
int32_t tally_list_loads(const tally_plan *plan, int32_t *nodes);

#endif
