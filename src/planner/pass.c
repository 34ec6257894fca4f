/* The single pass over all accumulators, which the CPU runs. Accumulators that can share a loop,
 * and so their operands in registers, are bundled. */
#include "plan/program.h"
#include "planner/assemble.h"

#include <assert.h>

/* The cost of an exact sum of one factor, in the unit of ops/elementwise.h. */
enum { EXACT_COST = 3 };

static bool is_real(const tally_accumulator *accumulator, tally_primitive primitive) {
  return accumulator->form.primitive == (int32_t)primitive && accumulator->form.real;
}

/* Makes sum(x) a byproduct of the range of x or of the moments weighted by x, or sum(abs(x)) a
 * byproduct of that range. Returns false if there is no such accumulator with the same mask. */
static bool attach_byproduct(const tally_plan *plan, tally_bundle *const *producer_of,
                             int32_t sum) {
  const int32_t *operands = plan->accumulators[sum].operands;
  const tally_node *value = &plan->nodes[operands[TALLY_VALUE]];
  const bool magnitude = !producer_of[operands[TALLY_VALUE]] && value->op == TALLY_OP_ABS;
  tally_bundle *bundle = producer_of[magnitude ? value->arg[0] : operands[TALLY_VALUE]];
  if (!bundle) return false;
  const tally_accumulator *producer = &plan->accumulators[bundle->accumulators[0]];
  if (producer->operands[TALLY_MASK] != operands[TALLY_MASK] ||
      (magnitude && producer->form.primitive != TALLY_RANGE))
    return false;
  bundle->byproducts[magnitude ? TALLY_BYPRODUCT_MAGNITUDES : TALLY_BYPRODUCT_SUM] = sum;
  return true;
}

/* Makes a bundle for each accumulator. That of a byproduct is left empty. */
static tally_bundle *lone_bundles(tally_compiler *compiler, const tally_plan *plan) {
  tally_bundle *bundles = TALLY_SCRATCH(compiler, tally_bundle, plan->naccumulators);
  tally_bundle **producer_of =
      TALLY_SCRATCH(compiler, tally_bundle *, plan->first[TALLY_PER_RESULT]);
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &plan->accumulators[a];
    const int32_t value = accumulator->operands[TALLY_VALUE];
    bundles[a] = (tally_bundle){1, {a}, {TALLY_NONE, TALLY_NONE}};
    if (value != TALLY_NONE &&
        (is_real(accumulator, TALLY_MOMENTS) || is_real(accumulator, TALLY_RANGE)))
      producer_of[value] = &bundles[a];
  }
  for (int32_t a = 0; a < plan->naccumulators; a++)
    if (is_real(&plan->accumulators[a], TALLY_ADD) && attach_byproduct(plan, producer_of, a))
      bundles[a].count = 0;
  return bundles;
}

/* Moments go first. They read the most columns, which the lighter loops then find in cache. */
static void bundle_accumulators(tally_compiler *compiler, tally_plan *plan) {
  const tally_bundle *lone = lone_bundles(compiler, plan);
  /* Per mask, with one more entry for no mask: the latest bundle of ranges without byproducts. */
  tally_bundle **latest =
      TALLY_SCRATCH(compiler, tally_bundle *, plan->first[TALLY_PER_RESULT] + 1);
  plan->bundles = TALLY_KEEP(compiler, plan, tally_bundle, plan->naccumulators);
  for (int32_t a = 0; a < plan->naccumulators; a++)
    if (is_real(&plan->accumulators[a], TALLY_MOMENTS)) plan->bundles[plan->nbundles++] = lone[a];

  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &plan->accumulators[a];
    if (!lone[a].count || is_real(accumulator, TALLY_MOMENTS)) continue;
    tally_bundle **ranges = &latest[accumulator->operands[TALLY_MASK] + 1];
    const bool joins = is_real(accumulator, TALLY_RANGE) && !tally_bundle_has_byproducts(&lone[a]);
    if (joins && *ranges && (*ranges)->count < TALLY_BUNDLE_SIZE) {
      (*ranges)->accumulators[(*ranges)->count++] = a;
      continue;
    }
    if (joins) *ranges = &plan->bundles[plan->nbundles];
    plan->bundles[plan->nbundles++] = lone[a];
  }
}

static tally_sink_operands operands_of(tally_compiler *compiler, const tally_plan *plan,
                                       const tally_bundle *bundle) {
  const tally_accumulator *first = &plan->accumulators[bundle->accumulators[0]];
  if (bundle->count == 1)
    return (tally_sink_operands){first->operands, TALLY_EXTRAS + first->form.nextras};
  int32_t *nodes = TALLY_SCRATCH(compiler, int32_t, TALLY_VALUE + bundle->count);
  nodes[TALLY_MASK] = first->operands[TALLY_MASK];
  for (int32_t i = 0; i < bundle->count; i++)
    nodes[TALLY_VALUE + i] = plan->accumulators[bundle->accumulators[i]].operands[TALLY_VALUE];
  return (tally_sink_operands){nodes, TALLY_VALUE + bundle->count};
}

int32_t tally_list_loads(const tally_plan *plan, int32_t *nodes) {
  int32_t count = 0;
  for (int32_t n = plan->first[TALLY_PER_ELEMENT]; n < plan->first[TALLY_PER_RESULT]; n++)
    if (plan->nodes[n].op == TALLY_OP_LOAD || plan->nodes[n].op == TALLY_OP_LOAD_REAL)
      nodes[count++] = n;
  return count;
}

/* Builds the plan's program. To keep the loads in their slots for the whole pass, they are made the
 * operands of an extra first and an extra last sink, whose instructions are then removed. The last
 * also holds the per-element outputs of a joint plan (plan/joint.h). */
static void schedule(tally_compiler *compiler, tally_plan *plan) {
  tally_sink_operands *sinks = TALLY_SCRATCH(compiler, tally_sink_operands, plan->nbundles + 2);
  int32_t *kept = TALLY_SCRATCH(compiler, int32_t, 2 * (size_t)plan->ninputs + plan->noutputs);
  sinks[0] = (tally_sink_operands){kept, tally_list_loads(plan, kept)};
  int32_t nkept = sinks[0].count;
  for (const tally_named_output *o = plan->outputs;
       !plan->elementwise && o < plan->outputs + plan->noutputs; o++)
    kept[nkept++] = tally_is_per_element(plan, o->node) ? o->node : TALLY_NONE;
  sinks[plan->nbundles + 1] = (tally_sink_operands){kept, nkept};
  for (int32_t b = 0; b < plan->nbundles; b++)
    sinks[b + 1] = operands_of(compiler, plan, &plan->bundles[b]);
  tally_program *program =
      tally_compiler_check(compiler, tally_program_build(plan, sinks, plan->nbundles + 2,
                                                         TALLY_GATHERS_TOGETHER, &plan->arena));

  plan->program = program;
  plan->nloads = sinks[0].count;
  assert(program->instructions[plan->nloads].op == TALLY_OP_SINK);
  program->output_slots =
      program->sink_slots + program->instructions[program->ninstructions - 1].out + plan->nloads;
  program->ninstructions -= 2;
  for (int32_t s = plan->nloads; s < program->ninstructions; s++) {
    program->instructions[s] = program->instructions[s + 1];
    if (program->instructions[s].op == TALLY_OP_SINK) program->instructions[s].source--;
  }
}

static bool computes_on_all(tally_compiler *compiler, const tally_plan *plan) {
  const tally_program *program = plan->program;
  bool *read = TALLY_SCRATCH(compiler, bool, program->nslots + program->nuniforms);
  int32_t operations = 0;
  for (int32_t i = plan->nloads; i < program->ninstructions; i++) {
    const tally_instruction *instruction = &program->instructions[i];
    if (!tally_op_is_arithmetic(instruction->op)) continue;
    operations++;
    for (int a = 0; a < 3; a++) read[instruction->arg[a]] = true;
  }
  for (int32_t k = 0; k < plan->nloads; k++)
    if (!read[k]) return false;
  return operations > 2;
}

void tally_assemble_program(tally_compiler *compiler, tally_plan *plan) {
  bundle_accumulators(compiler, plan);
  schedule(compiler, plan);
  plan->computes_on_all = computes_on_all(compiler, plan);
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_form *form = &plan->accumulators[a].form;
    plan->cost += tally_is_exact_sum(form) ? EXACT_COST + 4 * EXACT_COST * form->nextras
                                           : 1 + form->nextras + form->npairs / 2;
  }
  for (int32_t n = plan->first[TALLY_PER_ELEMENT]; n < plan->first[TALLY_PER_RESULT]; n++) {
    const tally_node *node = &plan->nodes[n];
    const int noperands = 1 + (node->arg[1] != TALLY_NONE) + (node->arg[2] != TALLY_NONE);
    plan->cost += tally_cost_of(node->op, node->source, noperands);
  }
}
