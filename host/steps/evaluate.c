/* Loads a brick, and runs a worker's tasks over it. */
#include "host/steps/stepper.h"

static void need(tally_stepper *stepper, int32_t operand) {
  if (operand < stepper->worker->plan->nloads) stepper->needed[operand] = true;
}

void tally_stepper_list_needs(tally_stepper *stepper) {
  const tally_step_job *job = stepper->call->job;
  const tally_plan *plan = stepper->worker->plan;
  const tally_program *program = plan->program;
  for (int32_t k = 0; k < plan->nloads; k++) stepper->needed[k] = job->kind == TALLY_SCAN;
  for (int32_t s = plan->nloads; s < program->nsteps; s++)
    for (int i = 0; i < 3; i++) need(stepper, program->steps[s].arg[i]);
  if (plan->filter != TALLY_NONE) need(stepper, plan->slot_of[plan->filter]);
  for (int32_t w = 0; job->kind == TALLY_MAP && w < job->nwrites; w++)
    if (job->writes[w].source == TALLY_NONE) need(stepper, plan->slot_of[plan->outputs[w].node]);
}

void tally_stepper_enter(tally_stepper *stepper, int64_t record) {
  const tally_steps_call *call = stepper->call;
  if (stepper->wall.record == record) return;
  tally_wall_open(&stepper->wall, call->job, record, call->indexed, call->tile);
  tally_worker_enter(stepper->worker, &stepper->wall.from);
}

static bool is_in_place(const tally_brick *brick, tally_plane plane) {
  return brick->count == brick->extent[0] && brick->count % TALLY_GROUP == 0 &&
         plane.stride == sizeof(tally_word) && (uintptr_t)plane.start % sizeof(tally_word) == 0;
}

static void load(const tally_stepper *stepper, const tally_brick *brick, int32_t k) {
  tally_worker *worker = stepper->worker;
  const tally_plan *plan = worker->plan;
  const tally_step *step = &plan->program->steps[k];
  const tally_input *input = &plan->inputs[step->source];
  const tally_box *box = &stepper->wall.from;
  tally_word *slot = tally_worker_slot(worker, k);
  worker->at[k] = slot;
  if (input->declared.fill) {
    for (tally_runs runs = tally_worker_runs(worker); tally_runs_next(&runs);)
      tally_compute_run(worker, k, tally_box_data(box, plan->ndims, input->column), &runs.tile,
                        slot + runs.done);
    return;
  }
  const bool converts = step->op == TALLY_OP_LOAD_REAL;
  const bool is_word = !converts && tally_type_size(input->declared.type) == sizeof(tally_word);
  for (int64_t p = 0; p < brick->planes; p++) {
    const tally_plane plane = tally_brick_plane(brick, box, plan->ndims, input->column, p);
    if (is_word && !stepper->call->guards_inputs && is_in_place(brick, plane)) {
      worker->at[k] = (const tally_word *)plane.start;
      return;
    }
    const tally_patch patch = {plane.start, brick->extent[0], plane.stride, brick->extent[1],
                               plane.row_stride};
    worker->kernels->gather[input->declared.type][converts](slot + p * tally_plane_count(brick),
                                                            &patch);
  }
}

/* For index() and computed columns, the brick poses as a block of its own. */
static void frame_brick(const tally_stepper *stepper, const tally_brick *brick, int64_t *origin) {
  tally_worker *worker = stepper->worker;
  tally_frame *frame = &worker->walkers[0].frames[0];
  frame->box = stepper->wall.from;
  frame->ordered = *brick->loop;
  for (int d = 0; d < worker->plan->ndims; d++) origin[d] = frame->box.origin[d];
  for (int l = 0; l < brick->loop->depth; l++) {
    origin[brick->loop->dimension[l]] += brick->at[l];
    frame->ordered.extent[l] = brick->extent[l];
  }
  frame->box.origin = origin;
  worker->span = (tally_span){frame, 0, brick->count};
}

bool tally_stepper_evaluate(tally_stepper *stepper, const tally_brick *brick) {
  const tally_worker *worker = stepper->worker;
  if (stepper->call->indexed) frame_brick(stepper, brick, stepper->origin);
  for (int32_t k = 0; k < worker->plan->nloads; k++)
    if (stepper->needed[k]) load(stepper, brick, k);
  if (worker->failed) return false;
  for (const tally_task *task = worker->tasks; task < worker->tasks + worker->ntasks; task++)
    task->run(task, worker->at, brick->count);
  return true;
}
