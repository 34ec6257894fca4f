/* Loads the brick at hand, and runs the plan's program over it. */
#include "host/steps/stepper.h"

static void need(tally_stepper *stepper, int32_t operand) {
  if (operand >= stepper->evaluator.plan->nloads) return;
  const tally_loader *loader = &stepper->evaluator.loaders[operand];
  stepper->readers[operand] = (tally_reader){&stepper->inputs[loader->input],
                                             loader->is_word && !stepper->call->guards_inputs};
}

void tally_stepper_list_readers(tally_stepper *stepper) {
  const tally_step_job *job = stepper->call->job;
  const tally_plan *plan = stepper->evaluator.plan;
  const tally_program *program = plan->program;
  for (int32_t k = 0; k < plan->nloads; k++) stepper->readers[k].window = NULL;
  for (int32_t s = plan->nloads; s < program->nsteps; s++)
    for (int i = 0; i < 3; i++) need(stepper, program->steps[s].arg[i]);
  if (plan->filter != TALLY_NONE) need(stepper, plan->slot_of[plan->filter]);
  for (int32_t w = 0; w < job->nwrites; w++)
    if (job->writes[w].source == TALLY_NONE) need(stepper, plan->slot_of[plan->outputs[w].node]);
}

/* Kernels read whole groups, so a ragged brick is always gathered. */
static void load(tally_stepper *stepper, int32_t number) {
  const tally_brick *brick = &stepper->brick;
  const tally_reader *reader = &stepper->readers[number];
  const tally_window *window = reader->window;
  if (reader->direct && window->packed && brick->count % TALLY_GROUP == 0) {
    stepper->evaluator.at[number] = (const tally_word *)window->start;
    return;
  }
  const int64_t planes = window->start ? brick->planes : 1; /* a computed column has no address */
  for (int64_t p = 0; p < planes; p++) {
    const tally_patch patch = {tally_window_plane(brick, window, p), brick->extent[0],
                               window->stride, brick->extent[1], window->row_stride};
    tally_load_column(&stepper->evaluator, number, p * tally_plane_count(brick), &patch);
  }
}

/* Tells the evaluator the indices of the brick, for index() and computed columns. */
static void place_brick(tally_stepper *stepper) {
  const tally_brick *brick = &stepper->brick;
  tally_nest nest = *brick->loop;
  int64_t offsets[TALLY_MAX_DIMS] = {0};
  for (int l = 0; l < nest.depth; l++) {
    offsets[nest.dimension[l]] = brick->at[l];
    nest.extent[l] = brick->extent[l];
  }
  tally_evaluator_place(&stepper->evaluator, &stepper->wall.from, offsets, &nest, 1, 0);
}

bool tally_stepper_evaluate(tally_stepper *stepper) {
  tally_evaluator *evaluator = &stepper->evaluator;
  if (stepper->call->indexed) place_brick(stepper);
  for (int32_t k = 0, nloads = evaluator->plan->nloads; k < nloads; k++)
    if (stepper->readers[k].window) load(stepper, k);
  if (tally_evaluator_failed(evaluator)) return false;
  evaluator->lookahead.next = stepper->pieces;
  tally_evaluator_run(evaluator, stepper->brick.count, stepper->pieces,
                      stepper->call->job->kind == TALLY_MAP ? stepper->npieces : 0);
  return true;
}
