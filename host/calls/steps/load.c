/* Loads the tile at hand, and runs the plan's program over it. */
#include "host/calls/steps/call.h"

static void need(tally_steps_thread *thread, int32_t operand) {
  if (operand >= thread->evaluator.plan->nloads) return;
  const tally_loader *loader = &thread->evaluator.loaders[operand];
  thread->readers[operand] = (tally_reader){&thread->inputs[loader->input],
                                            loader->is_word && !thread->call->protects_inputs};
}

void tally_steps_list_readers(tally_steps_thread *thread) {
  const tally_step_job *job = thread->call->job;
  const tally_plan *plan = thread->evaluator.plan;
  const tally_program *program = plan->program;
  for (int32_t k = 0; k < plan->nloads; k++) thread->readers[k].view = NULL;
  for (int32_t s = plan->nloads; s < program->ninstructions; s++)
    for (int i = 0; i < 3; i++) need(thread, program->instructions[s].arg[i]);
  if (plan->filter != TALLY_NONE) need(thread, plan->slot_of[plan->filter]);
  for (int32_t w = 0; w < job->nwrites; w++)
    if (job->writes[w].source == TALLY_NONE) need(thread, plan->slot_of[plan->outputs[w].node]);
}

/* Kernels read whole groups, so a ragged tile is always gathered. */
static void load(tally_steps_thread *thread, int32_t number) {
  const tally_step_tile *tile = &thread->tile;
  const tally_reader *reader = &thread->readers[number];
  const tally_tile_view *view = reader->view;
  if (reader->direct && view->packed && tile->count % TALLY_GROUP == 0) {
    thread->evaluator.at[number] = (const tally_word *)view->start;
    return;
  }
  if (view->packed) {
    tally_load_column(&thread->evaluator, number, 0,
                      &(tally_patch){view->start, tile->count, view->stride, 1});
    return;
  }
  const int64_t planes = view->start ? tile->planes : 1; /* a computed column has no address */
  for (int64_t p = 0; p < planes; p++) {
    const tally_patch patch = {tally_view_plane(tile, view, p), tile->extent[0], view->stride,
                               tile->extent[1], view->row_stride};
    tally_load_column(&thread->evaluator, number, p * tally_plane_count(tile), &patch);
  }
}

/* Tells the evaluator the indices of the tile, for index() and computed columns. */
static void place_tile(tally_steps_thread *thread) {
  const tally_step_tile *tile = &thread->tile;
  tally_nest nest = *tile->nest;
  int64_t offsets[TALLY_MAX_DIMS] = {0};
  for (int l = 0; l < nest.depth; l++) {
    offsets[nest.dimension[l]] = tile->at[l];
    nest.extent[l] = tile->extent[l];
  }
  tally_evaluator_place(&thread->evaluator, &thread->block.from, offsets, &nest, 1, 0);
}

bool tally_steps_evaluate(tally_steps_thread *thread) {
  tally_evaluator *evaluator = &thread->evaluator;
  if (thread->call->indexed) place_tile(thread);
  for (int32_t k = 0, nloads = evaluator->plan->nloads; k < nloads; k++)
    if (thread->readers[k].view) load(thread, k);
  if (tally_evaluator_failed(evaluator)) return false;
  evaluator->lookahead.next = thread->pieces;
  tally_evaluator_run(evaluator, thread->tile.count, thread->pieces,
                      thread->call->job->kind == TALLY_MAP ? thread->npieces : 0);
  return true;
}
