/* The single pass over all accumulators, which the CPU runs. */
#include "planner/assemble.h"
#include "program.h"

static void bundle_accumulators(tally_compiler *compiler, tally_plan *plan) {
  /* Per mask, with one more entry for no mask: the latest bundle of ranges. */
  tally_bundle **latest = TALLY_SCRATCH(compiler, tally_bundle *, plan->first[TALLY_NLEVELS] + 1);
  plan->bundles = TALLY_KEEP(compiler, plan, tally_bundle, plan->naccumulators);
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &plan->accumulators[a];
    tally_bundle *alone = NULL;
    tally_bundle **bundle = &alone;
    if (accumulator->form.primitive == TALLY_RANGE && accumulator->form.real)
      bundle = &latest[accumulator->operands[TALLY_MASK] + 1];
    if (!*bundle || (*bundle)->count == TALLY_BUNDLE_SIZE)
      *bundle = &plan->bundles[plan->nbundles++];
    (*bundle)->accumulators[(*bundle)->count++] = a;
  }
}

static tally_demand demand_of(tally_compiler *compiler, const tally_plan *plan,
                              const tally_bundle *bundle) {
  const tally_accumulator *first = &plan->accumulators[bundle->accumulators[0]];
  if (bundle->count == 1)
    return (tally_demand){first->operands, TALLY_EXTRAS + first->form.nextras};
  int32_t *nodes = TALLY_SCRATCH(compiler, int32_t, TALLY_VALUE + bundle->count);
  nodes[TALLY_MASK] = first->operands[TALLY_MASK];
  for (int32_t i = 0; i < bundle->count; i++)
    nodes[TALLY_VALUE + i] = plan->accumulators[bundle->accumulators[i]].operands[TALLY_VALUE];
  return (tally_demand){nodes, TALLY_VALUE + bundle->count};
}

static tally_demand all_loads(tally_compiler *compiler, const tally_plan *plan) {
  int32_t *nodes = TALLY_SCRATCH(compiler, int32_t, 2 * (size_t)plan->ninputs);
  int32_t count = 0;
  for (int32_t n = plan->first[TALLY_PER_ELEMENT]; n < plan->first[TALLY_PER_RESULT]; n++)
    if (plan->nodes[n].op == TALLY_OP_LOAD || plan->nodes[n].op == TALLY_OP_LOAD_REAL)
      nodes[count++] = n;
  return (tally_demand){nodes, count};
}

/* Demanding the loads first and last keeps their slots for the whole pass. The two extra SINK steps
 * are then taken out. */
static void schedule(tally_compiler *compiler, tally_plan *plan) {
  tally_demand *demands = TALLY_SCRATCH(compiler, tally_demand, plan->nbundles + 2);
  demands[0] = demands[plan->nbundles + 1] = all_loads(compiler, plan);
  for (int32_t b = 0; b < plan->nbundles; b++)
    demands[b + 1] = demand_of(compiler, plan, &plan->bundles[b]);
  tally_program *program = tally_compiler_check(
      compiler, tally_program_build(plan, demands, plan->nbundles + 2, false, &plan->arena));

  plan->program = program;
  plan->nloads = demands[0].count;
  program->nsteps -= 2;
  for (int32_t s = plan->nloads; s < program->nsteps; s++) {
    program->steps[s] = program->steps[s + 1];
    if (program->steps[s].op == TALLY_OP_SINK) program->steps[s].source--;
  }
}

void tally_assemble_program(tally_compiler *compiler, tally_plan *plan) {
  bundle_accumulators(compiler, plan);
  schedule(compiler, plan);
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_form *form = &plan->accumulators[a].form;
    plan->cost += 1 + form->nextras + form->npairs / 2;
  }
  for (int32_t n = plan->first[TALLY_PER_ELEMENT]; n < plan->first[TALLY_PER_RESULT]; n++)
    plan->cost += tally_op_cost(plan->nodes[n].op);
}
