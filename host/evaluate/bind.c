/* Turns the instructions of a program into tasks. Where one kernel does two instructions, they
 * become one task, and the value between them never goes to a slot. */
#include "host/evaluate/evaluator.h"

tally_task_list tally_suballocate_tasks(tally_suballocator *memory, const tally_plan *plan) {
  /* An accumulator has at most one task, or one for each of its panels. */
  int64_t most = plan->program->ninstructions - plan->nloads + plan->naccumulators;
  for (int32_t a = 0; a < plan->naccumulators; a++) most += plan->accumulators[a].npanels;
  return (tally_task_list){tally_suballocate(memory, most, sizeof(tally_task))};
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
  if (!inner->used_once || !is_elementwise(inner) ||
      next == program->instructions + program->ninstructions)
    return NULL;
  const bool reads =
      next->op == TALLY_OP_SINK
          ? program->sink_slots[next->out + TALLY_VALUE] == inner->out
          : is_elementwise(next) && (next->arg[0] == inner->out || next->arg[1] == inner->out);
  return reads ? next : NULL;
}

static tally_task *bind_operation(tally_evaluator *evaluator, tally_task_list *list,
                                  const tally_instruction *instruction) {
  tally_task *task = tally_add_task(evaluator, list, tally_op_cost(instruction->op));
  task->out = tally_slot(evaluator, instruction->out);
  if (instruction->op == TALLY_OP_INDEX) {
    task->run = tally_fill_index;
    task->dimension = instruction->source;
    return task;
  }
  assert(is_elementwise(instruction));
  task->run = evaluator->kernels->operation[instruction->op];
  for (int i = 0; i < 3; i++) set_operand(task, i, instruction->arg[i]);
  return task;
}

/* Makes the task of `inner` do `outer` as well, if a kernel does both. */
static bool fuse_operations(tally_task *task, const tally_instruction *inner,
                            const tally_instruction *outer) {
  if ((int)outer->op >= TALLY_FUSABLE_OPS || (int)inner->op >= TALLY_FUSABLE_OPS) return false;
  const bool second = outer->arg[0] != inner->out;
  const tally_task_kernel *forms = task->evaluator->kernels->pair[outer->op][inner->op];
  if (!forms[0]) return false;
  task->run = forms[second] ? forms[second] : forms[0];
  task->out = tally_slot(task->evaluator, outer->out);
  task->progress += tally_op_cost(outer->op);
  set_operand(task, 2, outer->arg[!second]);
  return true;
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

void tally_bind_program(tally_evaluator *evaluator, tally_task_list *list,
                        const tally_sink_binder *binder) {
  const tally_program *program = evaluator->plan->program;
  list->count = 0;
  for (int32_t i = evaluator->plan->nloads; i < program->ninstructions; i++) {
    const tally_instruction *instruction = &program->instructions[i];
    const tally_instruction *reader = only_reader(program, instruction);
    if (instruction->op == TALLY_OP_SINK) {
      assert(binder);
      bind_bundle(evaluator->plan, instruction, binder);
    } else if (reader && reader->op == TALLY_OP_SINK &&
               fuse_sum(evaluator, instruction, reader, binder)) {
      i++;
    } else {
      tally_task *task = bind_operation(evaluator, list, instruction);
      if (reader && fuse_operations(task, instruction, reader)) i++;
    }
  }
  measure_progress(list);
}
