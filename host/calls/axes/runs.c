/* The strategy `runs`. Each cell's elements are described as a block of their own, which the
 * thread's reducer then takes like any whole reduction. */
#include "host/calls/axes/call.h"

#include <string.h>

/* Copies the block's description, with the extents of one cell's elements. */
static void describe_run(tally_axes_thread *thread, const tally_portion *portion) {
  const tally_block_info *block = &thread->block;
  int64_t *record = thread->run.records;
  int64_t *extent = record + TALLY_RECORD_ORIGIN + thread->plan->ndims;
  memcpy(record, block->origin - TALLY_RECORD_ORIGIN, thread->run.record_words * sizeof *record);
  record[TALLY_RECORD_START] = 0;
  record[TALLY_RECORD_COUNT] = thread->run.elements = thread->loops.count;
  for (int d = 0; d < thread->plan->ndims; d++)
    extent[d] = thread->call->split.kept >> d & 1 ? 1 : portion->end[d] - portion->first[d];
}

/* Moves that description's origin and addresses to the cell that starts at `corner`. */
static void move_run(tally_axes_thread *thread, const tally_offsets *corner) {
  const tally_plan *plan = thread->plan;
  const tally_block_info *block = &thread->block;
  int64_t *record = thread->run.records;
  for (int d = 0; d < plan->ndims; d++)
    record[TALLY_RECORD_ORIGIN + d] = tally_wrap_add(block->origin[d], corner->at[d]);
  for (const tally_input *input = plan->inputs; input < plan->inputs + plan->ninputs; input++) {
    const int64_t *strides = tally_block_strides(block, plan->ndims, input->column);
    const int64_t *address = strides - 1;
    record[TALLY_RECORD_ORIGIN + (address - block->origin)] =
        *address + tally_strided_offset(corner->at, strides, plan->ndims);
  }
}

void tally_reduce_runs(tally_axes_thread *thread, const tally_portion *portion) {
  const tally_plan *plan = thread->plan;
  const tally_axes_loops *loops = &thread->loops;
  describe_run(thread, portion);
  tally_offsets corner = {0};
  for (int d = 0; d < plan->ndims; d++)
    corner.at[d] = thread->call->split.kept >> d & 1 ? 0 : portion->first[d];
  tally_loops_start(&loops->kept, &corner);
  do {
    const int64_t cell = tally_cell_at(thread, &corner);
    tally_word *state = thread->table ? thread->table + cell * plan->state_words : thread->states;
    if (!thread->table) tally_states_empty(plan, state, 1);
    move_run(thread, &corner);
    tally_reducer_add(&thread->reducer, (tally_boundary){0, 0}, (tally_boundary){1, loops->count},
                      state);
    if (tally_axes_failed(thread)) return;
    if (!thread->table)
      tally_table_deliver(thread->call->job, tally_axes_evaluator(thread)->values, cell, 1, state);
  } while (tally_loops_next(&loops->kept, &corner));
}
