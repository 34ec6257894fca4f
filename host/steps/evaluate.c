/* Loads the brick at hand, and runs a worker's tasks over it. */
#include "host/steps/stepper.h"

static void need(tally_stepper *stepper, int32_t operand) {
  const tally_plan *plan = stepper->worker->plan;
  if (operand >= plan->nloads) return;
  const tally_step *step = &plan->program->steps[operand];
  const tally_column *column = &plan->inputs[step->source].declared;
  const bool converts = step->op == TALLY_OP_LOAD_REAL;
  stepper->readers[operand] =
      (tally_reader){&stepper->inputs[step->source],
                     column->fill ? NULL : stepper->worker->kernels->gather[column->type][converts],
                     !converts && tally_type_size(column->type) == sizeof(tally_word) &&
                         !stepper->call->guards_inputs};
}

void tally_stepper_list_readers(tally_stepper *stepper) {
  const tally_step_job *job = stepper->call->job;
  const tally_plan *plan = stepper->worker->plan;
  const tally_program *program = plan->program;
  for (int32_t k = 0; k < plan->nloads; k++) stepper->readers[k].window = NULL;
  for (int32_t s = plan->nloads; s < program->nsteps; s++)
    for (int i = 0; i < 3; i++) need(stepper, program->steps[s].arg[i]);
  if (plan->filter != TALLY_NONE) need(stepper, plan->slot_of[plan->filter]);
  for (int32_t w = 0; w < job->nwrites; w++)
    if (job->writes[w].source == TALLY_NONE) need(stepper, plan->slot_of[plan->outputs[w].node]);
}

static void compute_column(const tally_stepper *stepper, int32_t load, tally_word *slot) {
  tally_worker *worker = stepper->worker;
  const tally_plan *plan = worker->plan;
  const char *block_data = tally_box_data(&stepper->wall.from, plan->ndims,
                                          plan->inputs[plan->program->steps[load].source].column);
  for (tally_runs runs = tally_worker_runs(worker); tally_runs_next(&runs);)
    tally_compute_run(worker, load, block_data, &runs.tile, slot + runs.done);
}

/* Returns where the values are. Kernels read whole groups, so a ragged brick is always gathered. */
static const tally_word *load(const tally_stepper *stepper, int32_t number) {
  const tally_brick *brick = &stepper->brick;
  const tally_reader *reader = &stepper->readers[number];
  const tally_window *window = reader->window;
  if (reader->direct && window->packed && brick->count % TALLY_GROUP == 0)
    return (const tally_word *)window->start;
  tally_word *slot = tally_worker_slot(stepper->worker, number);
  if (!reader->gather) compute_column(stepper, number, slot);
  for (int64_t p = 0; reader->gather && p < brick->planes; p++) {
    const tally_patch patch = {tally_window_plane(brick, window, p), brick->extent[0],
                               window->stride, brick->extent[1], window->row_stride};
    reader->gather(slot + p * tally_plane_count(brick), &patch);
  }
  return slot;
}

/* For index() and computed columns, the brick poses as a block of its own. */
static void frame_brick(tally_stepper *stepper) {
  const tally_brick *brick = &stepper->brick;
  tally_worker *worker = stepper->worker;
  tally_frame *frame = &worker->ways.walkers[0].frames[0];
  frame->box = stepper->wall.from;
  frame->ordered = *brick->loop;
  for (int d = 0; d < worker->plan->ndims; d++) stepper->origin[d] = frame->box.origin[d];
  for (int l = 0; l < brick->loop->depth; l++) {
    stepper->origin[brick->loop->dimension[l]] += brick->at[l];
    frame->ordered.extent[l] = brick->extent[l];
  }
  frame->box.origin = stepper->origin;
  worker->span = (tally_span){frame, 0, brick->count};
}

/* Each task of a map is preceded by its share of the prefetches. Other steps issue theirs later. */
static void run_tasks(tally_stepper *stepper) {
  const tally_worker *worker = stepper->worker;
  const uint32_t shared = stepper->call->job->kind == TALLY_MAP ? stepper->npieces : 0;
  tally_lookahead ahead = {stepper->pieces};
  for (const tally_task *task = worker->tasks, *end = task + worker->ntasks; task < end; task++) {
    ahead.end = stepper->pieces + shared * task->progress / TALLY_ALL_DONE;
    tally_prefetch_rest(&ahead);
    task->run(task, worker->at, stepper->brick.count);
  }
  ahead.end = stepper->pieces + shared;
  tally_prefetch_rest(&ahead);
}

bool tally_stepper_evaluate(tally_stepper *stepper) {
  const tally_worker *worker = stepper->worker;
  if (stepper->call->indexed) frame_brick(stepper);
  for (int32_t k = 0, nloads = worker->plan->nloads; k < nloads; k++)
    if (stepper->readers[k].window) worker->at[k] = load(stepper, k);
  if (worker->failed) return false;
  run_tasks(stepper);
  return true;
}
