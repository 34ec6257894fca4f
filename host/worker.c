/* Lays out a worker's memory, and binds each step of the plan to a kernel. */
#include "host/worker.h"

#include <string.h>

/* Hands out aligned parts of the worker's memory. Without a base it only counts them. */
typedef struct layout {
  char *base;
  int64_t used;
} layout;

static void *carve(layout *memory, int64_t count, size_t size) {
  void *part = memory->base ? memory->base + memory->used : NULL;
  memory->used += (count * (int64_t)size + TALLY_LINE_BYTES - 1) & -TALLY_LINE_BYTES;
  return part;
}

static int64_t vectors_of(const tally_accumulator *accumulator) {
  if (accumulator->form.primitive == TALLY_MOMENTS)
    return TALLY_WEIGHT_VECTORS + (int64_t)accumulator->npanels * TALLY_PANEL_VECTORS;
  return accumulator->form.primitive == TALLY_RANGE ? TALLY_RANGE_VECTORS : 1;
}

/* The lanes of a bundle's accumulators are adjacent. */
static void lay_out_bundle(layout *memory, tally_worker *worker, const tally_bundle *bundle) {
  const tally_accumulator *first = &worker->plan->accumulators[bundle->accumulators[0]];
  const int64_t words = vectors_of(first) * worker->kernels->lanes;
  tally_sink sink = {.lanes = carve(memory, bundle->count * words, sizeof(tally_word))};
  if (first->form.primitive == TALLY_MOMENTS) {
    sink.shifts = carve(memory, first->form.nextras, sizeof(double));
    sink.spare = carve(memory, tally_form_words(&first->form), sizeof(tally_word));
  }
  for (int32_t i = 0; memory->base && i < bundle->count; i++, sink.lanes += words) {
    sink.accumulator = &worker->plan->accumulators[bundle->accumulators[i]];
    worker->sinks[bundle->accumulators[i]] = sink;
  }
}

static int64_t lay_out(void *base, tally_worker *worker) {
  const tally_plan *plan = worker->plan;
  const tally_program *program = plan->program;
  int64_t ntasks = program->nsteps - plan->nloads;
  for (int32_t a = 0; a < plan->naccumulators; a++) ntasks += plan->accumulators[a].npanels;
  worker->edge = program->nslots + program->nuniforms;

  layout memory = {base, 0};
  carve(&memory, 1, sizeof *worker);
  worker->tasks = carve(&memory, ntasks, sizeof(tally_task));
  worker->sinks = carve(&memory, plan->naccumulators, sizeof(tally_sink));
  worker->at = carve(&memory, worker->edge + 1, sizeof(tally_word *));
  for (int32_t b = 0; b < plan->nbundles; b++) lay_out_bundle(&memory, worker, &plan->bundles[b]);
  for (int f = 0; f < 2; f++)
    worker->frames[f].sources = carve(&memory, plan->nloads, sizeof(tally_source));
  worker->slots =
      carve(&memory, program->nslots * worker->tile + (int64_t)program->nuniforms * TALLY_GROUP,
            sizeof(tally_word));
  worker->ones = carve(&memory, worker->tile + TALLY_GROUP, sizeof(tally_word));
  worker->values = carve(&memory, plan->first[TALLY_PER_ELEMENT], sizeof(tally_word));
  worker->states =
      carve(&memory, (int64_t)TALLY_MOST_SUBTREES * plan->state_words, sizeof(tally_word));
  return memory.used;
}

int64_t tally_worker_bytes(const tally_plan *plan, const tally_kernels *kernels, int64_t tile) {
  tally_worker worker;
  worker.plan = plan;
  worker.kernels = kernels;
  worker.tile = tile;
  return lay_out(NULL, &worker);
}

/* `progress` holds the task's cost until all tasks are known. */
static tally_task *add_task(tally_worker *worker, tally_word *out, int32_t cost) {
  tally_task *task = &worker->tasks[worker->ntasks++];
  *task = (tally_task){.out = out, .progress = cost, .worker = worker};
  return task;
}

static void bind_operation(tally_worker *worker, const tally_step *step) {
  tally_word *out = tally_worker_slot(worker, step->out);
  if (step->op == TALLY_OP_INDEX) {
    tally_task *task = add_task(worker, out, 2);
    task->run = tally_fill_index;
    task->operand[0] = step->source;
    return;
  }
  tally_task *task = add_task(worker, out, tally_op_cost(step->op));
  task->run = worker->kernels->operation[step->op];
  for (int i = 0; i < 3; i++) {
    task->operand[i] = step->arg[i];
    task->advance[i] = step->arg[i] < worker->plan->program->nslots ? TALLY_GROUP : 0;
  }
}

/* `kernel` is the pair without and with a mask. */
static tally_task *add_sink_task(tally_worker *worker, tally_sink *sink, const tally_kernel *kernel,
                                 int64_t vector, int32_t cost) {
  tally_task *task = add_task(worker, tally_sink_vector(worker, sink, vector), cost);
  task->sink = sink;
  task->run = kernel[sink->slots[TALLY_MASK] != TALLY_NONE];
  task->run_ragged = kernel[true];
  for (int i = 0; i < TALLY_EXTRAS; i++)
    task->operand[i] = sink->slots[i] == TALLY_NONE ? worker->edge : sink->slots[i];
  return task;
}

static void bind_moments(tally_worker *worker, tally_sink *sink) {
  const bool weighted = sink->slots[TALLY_VALUE] != TALLY_NONE;
  add_sink_task(worker, sink, worker->kernels->weigh[weighted], 0, 1);
  for (int64_t p = 0; p < sink->accumulator->npanels; p++) {
    const tally_panel *panel = &sink->accumulator->panels[p];
    tally_task *task = add_sink_task(
        worker, sink, worker->kernels->panel[panel->shape][panel->na - 1][panel->nb - 1][weighted],
        TALLY_WEIGHT_VECTORS + p * TALLY_PANEL_VECTORS,
        panel->na + (int)panel->shape * panel->nb / 2);
    for (int i = 0; i < TALLY_PANEL_SIDE; i++) {
      task->operand[TALLY_SIDE_A + i] = sink->slots[TALLY_EXTRAS + panel->a[i]];
      task->operand[TALLY_SIDE_B + i] = sink->slots[TALLY_EXTRAS + panel->b[i]];
    }
  }
}

static const tally_kernel *kernel_for(const tally_kernels *kernels, const tally_form *form,
                                      int32_t count) {
  switch (form->primitive) {
  case TALLY_ADD: return kernels->add[form->real];
  case TALLY_PRODUCT: return kernels->product[form->real];
  case TALLY_RANGE: return form->real ? kernels->real_ranges[count - 1] : kernels->integer_range;
  default: return kernels->position[form->primitive == TALLY_ARGMAX][form->real];
  }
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
  tally_task *task = add_sink_task(worker, sink, kernel_for(worker->kernels, form, bundle->count),
                                   0, bundle->count);
  for (int i = 1; i < bundle->count; i++)
    task->operand[TALLY_VALUE + i] = sink->slots[TALLY_VALUE + i];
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

tally_worker *tally_worker_prepare(void *memory, const tally_plan *plan,
                                   const tally_kernels *kernels, int64_t tile) {
  const tally_program *program = plan->program;
  tally_worker *worker = memory;
  worker->plan = plan;
  worker->kernels = kernels;
  worker->tile = tile;
  worker->ntasks = 0;
  lay_out(memory, worker);

  /* Padding is computed on and then ignored. Zeros keep that clear of slow subnormals. */
  memset(worker->slots, 0, program->nslots * tile * sizeof(tally_word));
  for (int64_t i = 0; i < tile + TALLY_GROUP; i++) worker->ones[i].integer = i < tile;
  for (int32_t s = 0; s < program->nslots; s++) worker->at[s] = tally_worker_slot(worker, s);
  for (int64_t u = 0; u < program->nuniforms; u++)
    worker->at[program->nslots + u] = tally_worker_slot(worker, program->nslots) + u * TALLY_GROUP;
  worker->at[worker->edge] = worker->ones;

  for (int32_t s = plan->nloads; s < program->nsteps; s++)
    if (program->steps[s].op == TALLY_OP_SINK)
      bind_bundle(worker, &program->steps[s]);
    else
      bind_operation(worker, &program->steps[s]);
  measure_progress(worker);
  return worker;
}
