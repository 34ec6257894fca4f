/* Turns the instructions of a program into tasks. Arithmetic and the sums that it feeds go into
 * chains. Any other instruction ends a chain, and gets a task of its own. */
#include "host/evaluate/chain.h"

tally_task_list tally_suballocate_tasks(tally_suballocator *memory, const tally_plan *plan,
                                        int32_t more) {
  const tally_program *program = plan->program;
  int64_t arithmetic = 0;
  for (int32_t i = plan->nloads; i < program->ninstructions; i++)
    arithmetic += tally_op_is_arithmetic(program->instructions[i].op);
  const int64_t others = program->ninstructions - plan->nloads - arithmetic;
  const int64_t sums = plan->naccumulators;
  /* A chain ends at another instruction, or at its greatest length. */
  const int64_t chains =
      1 + tally_min(others, arithmetic) + (arithmetic + 2 * sums) / (TALLY_LONGEST_CHAIN - 1);
  /* An accumulator has at most one task, or one for each of its panels. */
  int64_t tasks = chains + others + sums + more;
  for (int32_t a = 0; a < plan->naccumulators; a++) tasks += plan->accumulators[a].npanels;
  tally_task_list list = {tally_suballocate(memory, tasks, sizeof(tally_task))};
  /* A chain has three operations of its own, and so may a sum: a copy, itself and its fold. */
  list.chain_ops =
      tally_suballocate(memory, arithmetic + 3 * (chains + sums), sizeof(tally_chain_op));
  list.chain_inputs =
      tally_suballocate(memory, 3 * arithmetic + 5 * sums, sizeof(tally_chain_input));
  return list;
}

/* `progress` holds the task's cost until all tasks are known. */
tally_task *tally_add_task(tally_evaluator *evaluator, tally_task_list *list, int32_t cost) {
  tally_task *task = &list->tasks[list->count++];
  *task = (tally_task){.progress = cost, .evaluator = evaluator, .watch = evaluator->watch};
  for (int i = 0; i < TALLY_TASK_OPERANDS; i++) task->operand[i] = evaluator->ones;
  return task;
}

static void measure_progress(const tally_task_list *list) {
  int64_t total = 0;
  for (int32_t t = 0; t < list->count; t++) total += list->tasks[t].progress;
  int64_t done = 0;
  for (int32_t t = 0; t < list->count; t++) {
    done += list->tasks[t].progress;
    list->tasks[t].progress = (int32_t)(done * TALLY_ALL_DONE / total);
  }
}

static void set_operand(tally_task *task, int i, int32_t operand) {
  task->operand[i] = operand;
  task->advance[i] = tally_is_uniform(task->evaluator, operand) ? 0 : TALLY_GROUP;
}

static bool is_elementwise(const tally_instruction *instruction) {
  return (int)instruction->op < TALLY_NOPS;
}

/* The next instruction, if it alone reads this one's value: as its first or second operand, or as
 * the value of an accumulator. Otherwise NULL. */
static const tally_instruction *only_reader(const tally_program *program,
                                            const tally_instruction *inner) {
  const tally_instruction *next = inner + 1;
  if (inner->uses != 1 || !is_elementwise(inner) ||
      next == program->instructions + program->ninstructions)
    return NULL;
  const bool reads =
      next->op == TALLY_OP_SINK
          ? program->sink_slots[next->out + TALLY_VALUE] == inner->out
          : is_elementwise(next) && (next->arg[0] == inner->out || next->arg[1] == inner->out);
  return reads ? next : NULL;
}

static void bind_operation(tally_evaluator *evaluator, tally_task_list *list,
                           const tally_instruction *instruction) {
  tally_task *task = tally_add_task(evaluator, list, tally_instruction_cost(instruction));
  task->source = instruction->source;
  task->out = tally_slot(evaluator, instruction->out);
  if (instruction->op == TALLY_OP_INDEX) {
    task->run = tally_fill_index;
    return;
  }
  task->run = tally_operation_kernel(evaluator->kernels, instruction->op);
  for (int i = 0; i < 3; i++) set_operand(task, i, instruction->arg[i]);
}

static tally_accumulator_slots input_of(int32_t accumulator, const int32_t *slots, int32_t value) {
  return (tally_accumulator_slots){accumulator, {slots[TALLY_MASK], value, slots + TALLY_EXTRAS}};
}

static void bind_bundle(const tally_plan *plan, const tally_instruction *instruction,
                        const tally_sink_binder *binder) {
  const tally_bundle *bundle = &plan->bundles[instruction->source];
  const int32_t *slots = plan->program->sink_slots + instruction->out;
  tally_accumulator_slots inputs[TALLY_BUNDLE_SIZE + TALLY_NBYPRODUCTS];
  int count = 0;
  for (; count < bundle->count; count++)
    inputs[count] = input_of(bundle->accumulators[count], slots, slots[TALLY_VALUE + count]);
  for (int r = 0; r < TALLY_NBYPRODUCTS; r++) {
    if (bundle->byproducts[r] == TALLY_NONE) continue;
    inputs[count] = input_of(bundle->byproducts[r], slots, slots[TALLY_VALUE]);
    inputs[count++].slots.magnitudes = r == TALLY_BYPRODUCT_MAGNITUDES;
  }
  binder->bundle(binder->self, bundle, inputs, count);
}

/* Binds `inner` and the accumulator that `outer` feeds as one task, if that is a sum and the call
 * has a kernel for it. */
static bool fuse_sum(const tally_evaluator *evaluator, const tally_instruction *inner,
                     const tally_instruction *outer, const tally_sink_binder *binder) {
  const tally_plan *plan = evaluator->plan;
  const int32_t accumulator = plan->bundles[outer->source].accumulators[0];
  if (plan->accumulators[accumulator].form.primitive != TALLY_ADD) return false;
  const bool swap = tally_is_uniform(evaluator, inner->arg[0]); /* the fused operations commute */
  const tally_accumulator_slots sum =
      input_of(accumulator, plan->program->sink_slots + outer->out, inner->arg[swap]);
  return binder->sum_of(binder->self, &sum, inner->op, inner->arg[!swap]);
}

/* Adds a sink to the open chain, if it is a sum that the call lets chains feed. `product` is as for
 * tally_chain_sum. */
static bool chain_sum(tally_chain_builder *chain, const tally_instruction *sink,
                      const tally_instruction *product, const tally_sink_binder *binder) {
  const tally_plan *plan = chain->evaluator->plan;
  const int32_t accumulator = plan->bundles[sink->source].accumulators[0];
  tally_word *lanes =
      chain->task && binder->lanes_of ? binder->lanes_of(binder->self, accumulator) : NULL;
  const int32_t *slots = plan->program->sink_slots + sink->out;
  if (lanes)
    tally_chain_sum(chain, lanes, input_of(accumulator, slots, slots[TALLY_VALUE]).slots, product);
  return lanes != NULL;
}

/* Whether an instruction would be all of its chain. */
static bool stands_alone(const tally_chain_builder *chain, const tally_instruction *instruction) {
  const tally_program *program = chain->evaluator->plan->program;
  const tally_instruction *next = instruction + 1;
  return !chain->task && (next == program->instructions + program->ninstructions ||
                          (!tally_op_is_arithmetic(next->op) && next->op != TALLY_OP_SINK));
}

/* Binds one instruction, and returns how many of the next ones it has bound with it. */
static int bind_instruction(tally_chain_builder *chain, const tally_instruction *instruction,
                            const tally_sink_binder *binder) {
  tally_evaluator *evaluator = chain->evaluator;
  if (instruction->op == TALLY_OP_SINK) {
    assert(binder);
    if (chain_sum(chain, instruction, NULL, binder)) return 0;
    tally_chain_close(chain);
    bind_bundle(evaluator->plan, instruction, binder);
    return 0;
  }
  if (instruction->op == TALLY_OP_LOOKUP) {
    tally_chain_close(chain);
    return tally_bind_lookups(evaluator, chain->list, instruction) - 1;
  }
  if (!tally_op_is_arithmetic(instruction->op) || stands_alone(chain, instruction)) {
    tally_chain_close(chain);
    bind_operation(evaluator, chain->list, instruction);
    return 0;
  }
  const tally_instruction *reader = only_reader(evaluator->plan->program, instruction);
  if (reader && reader->op == TALLY_OP_SINK) {
    assert(binder);
    if (tally_chain_can_sum(chain, instruction) && chain_sum(chain, reader, instruction, binder))
      return 1;
    /* A last sum that gains nothing from the chain's registers is left to its own kernel, which can
     * step over ghost cells, and read columns along axes in place. */
    const tally_program *program = evaluator->plan->program;
    const bool last = reader + 1 == program->instructions + program->ninstructions;
    if (last && instruction->arg[0] != chain->held && instruction->arg[1] != chain->held)
      tally_chain_close(chain);
    if (!chain->task && fuse_sum(evaluator, instruction, reader, binder)) return 1;
  }
  const int joined = reader ? tally_chain_difference(chain, instruction, reader,
                                                     only_reader(evaluator->plan->program, reader))
                            : 0;
  return joined ? joined : tally_chain_instruction(chain, instruction, reader);
}

void tally_bind_program(tally_evaluator *evaluator, tally_task_list *list,
                        const tally_sink_binder *binder) {
  const tally_program *program = evaluator->plan->program;
  tally_chain_builder chain = {evaluator, list, list->chain_ops, list->chain_inputs,
                               .held = TALLY_NONE};
  list->count = 0;
  for (int32_t i = evaluator->plan->nloads; i < program->ninstructions; i++)
    i += bind_instruction(&chain, &program->instructions[i], binder);
  tally_chain_close(&chain);
  for (int32_t t = 0; t < evaluator->nlast_tasks; t++) {
    tally_task *task = tally_add_task(evaluator, list, evaluator->last_tasks[t].cost);
    task->run = evaluator->last_tasks[t].run;
    task->sink = evaluator->last_tasks[t].sink;
  }
  measure_progress(list);
}
