/* Binds the steps of a plan to kernels, as one worker's tasks. */
#include "host/exact/kernels.h"
#include "host/worker.h"

/* `progress` holds the task's cost until all tasks are known. */
static tally_task new_task(tally_worker *worker, tally_word *out, int32_t cost) {
  tally_task task = {.out = out, .progress = cost, .worker = worker};
  for (int i = 0; i < TALLY_TASK_OPERANDS; i++) task.operand[i] = worker->edge;
  return task;
}

static void set_operand(tally_task *task, int i, int32_t operand) {
  task->operand[i] = operand;
  task->advance[i] = operand < task->worker->plan->program->nslots ? TALLY_GROUP : 0;
}

static void bind_operation(tally_worker *worker, const tally_step *step, tally_task *task) {
  *task = new_task(worker, tally_worker_slot(worker, step->out), tally_op_cost(step->op));
  if (step->op == TALLY_OP_INDEX) {
    task->run = tally_fill_index;
    task->dimension = step->source;
    return;
  }
  task->run = worker->kernels->operation[step->op];
  for (int i = 0; i < 3; i++) set_operand(task, i, step->arg[i]);
}

const tally_step *tally_only_reader(const tally_program *program, const tally_step *step) {
  const tally_step *next = step + 1;
  if (!step->used_once || next == program->steps + program->nsteps) return NULL;
  const bool reads =
      next->op == TALLY_OP_SINK
          ? program->sink_slots[next->out + TALLY_VALUE] == step->out
          : (int)next->op < TALLY_NOPS && (next->arg[0] == step->out || next->arg[1] == step->out);
  return reads ? next : NULL;
}

int32_t tally_bind_operations(tally_worker *worker, const tally_step *inner, tally_task *task) {
  bind_operation(worker, inner, task);
  const tally_step *outer = tally_only_reader(worker->plan->program, inner);
  if (!outer || (int)outer->op >= TALLY_FUSABLE_OPS || (int)inner->op >= TALLY_FUSABLE_OPS)
    return 1;
  const bool second = outer->arg[0] != inner->out;
  const tally_kernel *forms = worker->kernels->pair[outer->op][inner->op];
  if (!forms[0]) return 1;
  task->run = forms[second] ? forms[second] : forms[0];
  task->out = tally_worker_slot(worker, outer->out);
  task->progress += tally_op_cost(outer->op);
  set_operand(task, 2, outer->arg[!second]);
  return 2;
}

/* `kernel` is the pair without and with a mask. */
static tally_task *add_sink_task(tally_worker *worker, tally_sink *sink, const tally_kernel *kernel,
                                 int64_t vector, int32_t cost) {
  tally_task *task = &worker->tasks[worker->ntasks++];
  *task = new_task(worker, tally_sink_vector(worker, sink, vector), cost);
  task->sink = sink;
  task->run = kernel[sink->slots[TALLY_MASK] != TALLY_NONE];
  task->run_ragged = kernel[true];
  for (int i = 0; i < TALLY_EXTRAS; i++)
    task->operand[i] = sink->slots[i] == TALLY_NONE ? worker->edge : sink->slots[i];
  return task;
}

static void bind_moments(tally_worker *worker, tally_sink *sink) {
  for (int64_t p = 0; p < sink->accumulator->npanels; p++) {
    const tally_panel *panel = &sink->accumulator->panels[p];
    tally_task *task = add_sink_task(worker, sink, tally_panel_kernel(worker, sink, panel, p == 0),
                                     TALLY_WEIGHT_VECTORS + p * TALLY_PANEL_VECTORS,
                                     panel->na + (panel->shape != TALLY_PANEL_DIAGONAL));
    task->lookahead = &worker->lookahead;
    for (int i = 0; i < TALLY_PANEL_SIDE; i++) {
      task->operand[TALLY_SIDE_A + i] = sink->slots[TALLY_EXTRAS + panel->a[i]];
      task->operand[TALLY_SIDE_B + i] = sink->slots[TALLY_EXTRAS + panel->b[i]];
    }
  }
}

static const tally_kernel *kernel_for(const tally_kernels *kernels, const tally_form *form,
                                      const tally_bundle *bundle) {
  if (tally_bundle_has_riders(bundle)) return kernels->range_with_riders;
  switch (form->primitive) {
  case TALLY_ADD: return kernels->add[form->real];
  case TALLY_PRODUCT: return kernels->product[form->real];
  case TALLY_RANGE:
    return form->real ? kernels->real_ranges[bundle->count - 1] : kernels->integer_range;
  case TALLY_EXACT: return kernels->exact->add;
  default: return kernels->position[form->primitive == TALLY_ARGMAX][form->real];
  }
}

/* Whether its kernel has so little to do that memory sets the pace. Such a kernel issues the task's
 * share of prefetches itself, and follows rows. */
static bool is_light(const tally_form *form) {
  return form->primitive == TALLY_ADD ||
         form->primitive == (form->real ? TALLY_RANGE : TALLY_PRODUCT);
}

static void bind_bundle(tally_worker *worker, const tally_step *step) {
  const tally_bundle *bundle = &worker->plan->bundles[step->source];
  tally_sink *sink = &worker->sinks[bundle->accumulators[0]];
  const tally_form *form = &sink->accumulator->form;
  sink->slots = worker->plan->program->sink_slots + step->out;
  if (form->primitive == TALLY_MOMENTS) {
    bind_moments(worker, sink);
    return;
  }
  tally_task *task =
      add_sink_task(worker, sink, kernel_for(worker->kernels, form, bundle), 0, bundle->count);
  if (is_light(form) || form->primitive == TALLY_EXACT) task->lookahead = &worker->lookahead;
  if (is_light(form)) task->rows = &worker->rows;
  const int32_t nvalues = form->primitive == TALLY_EXACT ? tally_form_factors(form) : bundle->count;
  for (int i = 1; i < nvalues; i++) task->operand[TALLY_VALUE + i] = sink->slots[TALLY_VALUE + i];
}

/* Binds a step and the sum of its values as one task, if a kernel does both. */
static bool fuse_sum(tally_worker *worker, const tally_step *inner) {
  const tally_program *program = worker->plan->program;
  const tally_step *outer = tally_only_reader(program, inner);
  if (!outer || outer->op != TALLY_OP_SINK || (int)inner->op >= TALLY_NOPS) return false;
  const tally_kernel *kernel = worker->kernels->add_of[inner->op];
  tally_sink *sink = &worker->sinks[worker->plan->bundles[outer->source].accumulators[0]];
  const int32_t *slots = program->sink_slots + outer->out;
  if (!kernel[0] || sink->accumulator->form.primitive != TALLY_ADD) return false;
  sink->slots = slots;
  tally_task *task = add_sink_task(worker, sink, kernel, 0, 1);
  task->lookahead = &worker->lookahead;
  task->rows = &worker->rows;
  const bool swap = inner->arg[0] >= program->nslots; /* only the second may be a uniform */
  task->operand[TALLY_VALUE] = inner->arg[swap];
  task->operand[TALLY_EXTRAS] = inner->arg[!swap];
  task->advance[0] = inner->arg[!swap] < program->nslots ? TALLY_GROUP : 0;
  return true;
}

static void measure_progress(const tally_worker *worker) {
  int64_t total = 0;
  for (int32_t t = 0; t < worker->ntasks; t++) total += worker->tasks[t].progress;
  int64_t done = 0;
  for (int32_t t = 0; t < worker->ntasks; t++) {
    done += worker->tasks[t].progress;
    worker->tasks[t].progress = (int32_t)(done * TALLY_ALL_DONE / total);
  }
}

/* With more columns than L1 has ways, a whole tile of those from malloc does not fit in it. If the
 * last band can be fetched while the others are worked on, beam46 takes 5% less time. */
static bool can_wait(const tally_worker *worker, int32_t load) {
  enum { L1_WAYS = 8 };
  const int32_t nloads = worker->route.intake.nloads;
  int32_t done = 0;
  for (const tally_task *task = worker->tasks; done * nloads < TALLY_BAND * TALLY_ALL_DONE;
       task++) {
    for (int i = 0; i < TALLY_TASK_OPERANDS; i++)
      if (task->operand[i] == load) return false;
    done = task->progress;
  }
  return nloads > L1_WAYS;
}

/* Loads that only `at` reads are not prefetched. Marks loads by their entries of `at`, which every
 * tile sets anew. */
static void describe_intake(tally_worker *worker) {
  const tally_plan *plan = worker->plan;
  tally_intake *intake = &worker->route.intake;
  intake->follows_rows = plan->naccumulators > 0;
  for (const tally_task *task = worker->tasks; task < worker->tasks + worker->ntasks; task++) {
    intake->follows_rows &= task->rows != NULL;
    for (int i = 0; i < TALLY_TASK_OPERANDS; i++) {
      const int32_t operand = task->operand[i];
      if (operand >= plan->nloads || !worker->at[operand]) continue;
      intake->loads[intake->nloads++] = operand;
      worker->at[operand] = NULL;
    }
  }
  if (plan->naccumulators && intake->nloads > TALLY_BAND &&
      can_wait(worker, intake->loads[intake->nloads - TALLY_BAND]))
    intake->nlate = TALLY_BAND;
  for (int32_t k = 0; !plan->naccumulators && k < plan->nloads; k++)
    if (worker->at[k]) intake->loads[intake->nloads++] = k;
}

void tally_worker_bind(tally_worker *worker) {
  const tally_program *program = worker->plan->program;
  for (int32_t s = worker->plan->nloads; s < program->nsteps; s++) {
    const tally_step *step = &program->steps[s];
    if (step->op == TALLY_OP_SINK)
      bind_bundle(worker, step);
    else if (fuse_sum(worker, step))
      s++;
    else
      s += tally_bind_operations(worker, step, &worker->tasks[worker->ntasks++]) - 1;
  }
  measure_progress(worker);
  describe_intake(worker);
}
