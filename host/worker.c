/* Lays out a worker's memory. */
#include "host/worker.h"

#include "base/carver.h"

#include <string.h>

static int64_t vectors_of(const tally_accumulator *accumulator) {
  if (accumulator->form.primitive == TALLY_MOMENTS)
    return TALLY_WEIGHT_VECTORS + (int64_t)accumulator->npanels * TALLY_PANEL_VECTORS;
  return accumulator->form.primitive == TALLY_RANGE ? TALLY_RANGE_VECTORS : 1;
}

static void place_sink(tally_worker *worker, int32_t accumulator, tally_sink sink, int64_t vector) {
  if (accumulator == TALLY_NONE) return;
  sink.accumulator = &worker->plan->accumulators[accumulator];
  sink.lanes = tally_sink_vector(worker, &sink, vector);
  worker->sinks[accumulator] = sink;
}

static void lay_out_bundle(tally_carver *memory, tally_worker *worker, const tally_bundle *bundle) {
  const tally_accumulator *first = &worker->plan->accumulators[bundle->accumulators[0]];
  const int64_t each = vectors_of(first);
  tally_sink sink = {
      .lanes = tally_carve(memory, (TALLY_NRIDERS + bundle->count * each) * worker->kernels->lanes,
                           sizeof(tally_word))};
  if (first->form.primitive == TALLY_MOMENTS) {
    sink.shifts = tally_carve(memory, first->form.nextras, sizeof(double));
    sink.spare = tally_carve(memory, tally_form_words(&first->form), sizeof(tally_word));
  }
  if (!memory->base) return;
  for (int r = 0; r < TALLY_NRIDERS; r++) place_sink(worker, bundle->riders[r], sink, r);
  for (int i = 0; i < bundle->count; i++)
    place_sink(worker, bundle->accumulators[i], sink, TALLY_NRIDERS + i * each);
}

static void lay_out_walker(tally_carver *memory, const tally_worker *worker, tally_walker *walker) {
  const tally_plan *plan = worker->plan;
  walker->at = tally_carve(memory, worker->edge + 1, sizeof(tally_word *));
  walker->trails = tally_carve(memory, plan->nloads, sizeof(tally_trail));
  walker->trails_end = memory->base ? walker->trails + plan->nloads : NULL;
  walker->values = tally_carve(memory, plan->first[TALLY_PER_ELEMENT], sizeof(tally_word));
  for (int f = 0; f < 2; f++)
    walker->frames[f].sources = tally_carve(memory, plan->nloads, sizeof(tally_source));
}

static int64_t lay_out(void *base, tally_worker *worker) {
  const tally_plan *plan = worker->plan;
  const tally_program *program = plan->program;
  int64_t ntasks = program->nsteps - plan->nloads;
  for (int32_t a = 0; a < plan->naccumulators; a++) ntasks += plan->accumulators[a].npanels;
  worker->edge = program->nslots + program->nuniforms;

  tally_carver memory = {base, 0};
  tally_carve(&memory, 1, sizeof *worker);
  worker->tasks = tally_carve(&memory, ntasks, sizeof(tally_task));
  worker->sinks = tally_carve(&memory, plan->naccumulators, sizeof(tally_sink));
  for (int32_t b = 0; b < plan->nbundles; b++) lay_out_bundle(&memory, worker, &plan->bundles[b]);
  worker->route.intake.loads = tally_carve(&memory, plan->nloads, sizeof(int32_t));
  for (int w = 0; w < TALLY_STREAMS; w++) lay_out_walker(&memory, worker, &worker->ways.walkers[w]);
  worker->at = worker->ways.walkers[0].at;
  worker->slots = tally_carve(
      &memory, program->nslots * worker->tile + (int64_t)program->nuniforms * TALLY_GROUP,
      sizeof(tally_word));
  worker->ones = tally_carve(&memory, worker->tile + TALLY_GROUP, sizeof(tally_word));
  worker->states =
      tally_carve(&memory, (int64_t)TALLY_MOST_SUBTREES * plan->state_words, sizeof(tally_word));
  return memory.used;
}

int64_t tally_worker_bytes(const tally_plan *plan, const tally_kernels *kernels, int64_t tile) {
  tally_worker worker;
  worker.plan = plan;
  worker.kernels = kernels;
  worker.tile = tile;
  return lay_out(NULL, &worker);
}

tally_worker *tally_worker_prepare(void *memory, const tally_plan *plan,
                                   const tally_kernels *kernels, int64_t tile) {
  const tally_program *program = plan->program;
  /* Padding is computed on and then ignored. Zeros keep that clear of slow subnormals. */
  tally_worker *worker = memset(memory, 0, tally_worker_bytes(plan, kernels, tile));
  worker->plan = worker->route.plan = plan;
  worker->kernels = worker->route.kernels = kernels;
  worker->tile = tile;
  lay_out(memory, worker);

  for (int64_t i = 0; i < tile + TALLY_GROUP; i++) worker->ones[i].integer = i < tile;
  for (int32_t s = 0; s < program->nslots; s++) worker->at[s] = tally_worker_slot(worker, s);
  for (int64_t u = 0; u < program->nuniforms; u++)
    worker->at[program->nslots + u] = tally_worker_slot(worker, program->nslots) + u * TALLY_GROUP;
  worker->at[worker->edge] = worker->ones;

  for (int w = 1; w < TALLY_STREAMS; w++)
    memcpy((void *)worker->ways.walkers[w].at, (const void *)worker->at,
           (worker->edge + 1) * sizeof *worker->at);

  tally_worker_bind(worker);
  return worker;
}
