/* Builds a plan's `evaluation`: a program that computes the per-element values and accumulates
 * nothing. Tables and steps run it, and pass its slots to their own sinks. */
#include "plan/program.h"
#include "planner/assemble.h"

typedef struct roots {
  const tally_plan *plan;
  int32_t *nodes, count;
  bool *listed; /* per node */
} roots;

static void add_root(roots *r, int32_t node) {
  if (node == TALLY_NONE || !tally_is_per_element(r->plan, node) || r->listed[node]) return;
  r->listed[node] = true;
  r->nodes[r->count++] = node;
}

/* Lists the nodes that must end up in slots. The loads come first, so that they keep slots 0, 1,
 * ... */
static tally_sink_operands list_roots(tally_compiler *compiler, const tally_plan *plan) {
  const int32_t nnodes = plan->first[TALLY_PER_RESULT];
  roots r = {plan, TALLY_SCRATCH(compiler, int32_t, nnodes), 0,
             TALLY_SCRATCH(compiler, bool, nnodes)};
  r.count = tally_list_loads(plan, r.nodes);
  for (int32_t k = 0; k < r.count; k++) r.listed[r.nodes[k]] = true;
  add_root(&r, plan->filter);
  for (const tally_plan_key *key = plan->keys; key < plan->keys + plan->nkeys; key++)
    add_root(&r, key->bin.value == TALLY_NONE ? key->node : key->bin.value);
  for (int32_t o = 0; o < plan->noutputs; o++) add_root(&r, plan->outputs[o].node);
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &plan->accumulators[a];
    for (int32_t i = 0; i < TALLY_EXTRAS + accumulator->form.nextras; i++)
      add_root(&r, accumulator->operands[i]);
  }
  return (tally_sink_operands){r.nodes, r.count};
}

tally_plan *tally_assemble_evaluation(tally_compiler *compiler, tally_plan *plan) {
  const tally_sink_operands sink = list_roots(compiler, plan);
  tally_program *program = tally_compiler_check(
      compiler, tally_program_build(plan, &sink, 1, TALLY_GATHERS_TOGETHER, &plan->arena));
  program->ninstructions--; /* drops the SINK instruction */
  plan->slot_of = TALLY_KEEP(compiler, plan, int32_t, plan->first[TALLY_PER_RESULT]);
  for (int32_t n = 0; n < plan->first[TALLY_PER_RESULT]; n++) plan->slot_of[n] = TALLY_NONE;
  for (int32_t k = 0; k < sink.count; k++) plan->slot_of[sink.nodes[k]] = program->sink_slots[k];

  tally_plan *evaluation = TALLY_KEEP(compiler, plan, tally_plan, 1);
  plan->evaluation = evaluation;
  *evaluation = *plan;
  evaluation->program = program;
  evaluation->naccumulators = evaluation->nbundles = evaluation->state_words = 0;
  return evaluation;
}
