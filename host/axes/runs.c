/* Long runs: each cell's elements are a block of their own, which the worker reduces whole. */
#include "host/axes/sweeper.h"

#include <string.h>

static void describe_run(tally_sweeper *sweeper, const tally_portion *portion) {
  const tally_box *box = &sweeper->box;
  int64_t *record = sweeper->run.records;
  int64_t *extent = record + TALLY_RECORD_ORIGIN + sweeper->plan->ndims;
  memcpy(record, box->origin - TALLY_RECORD_ORIGIN, sweeper->run.record_words * sizeof *record);
  record[TALLY_RECORD_START] = 0;
  record[TALLY_RECORD_COUNT] = sweeper->run.elements = sweeper->nest.count;
  for (int d = 0; d < sweeper->plan->ndims; d++)
    extent[d] = sweeper->call->split.kept >> d & 1 ? 1 : portion->end[d] - portion->first[d];
}

static void move_run(tally_sweeper *sweeper, const tally_spot *corner) {
  const tally_plan *plan = sweeper->plan;
  const tally_box *box = &sweeper->box;
  int64_t *record = sweeper->run.records;
  for (int d = 0; d < plan->ndims; d++)
    record[TALLY_RECORD_ORIGIN + d] = tally_wrap_add(box->origin[d], corner->at[d]);
  for (const tally_input *input = plan->inputs; input < plan->inputs + plan->ninputs; input++) {
    if (input->declared.fill) continue;
    const int64_t *strides = tally_box_strides(box, plan->ndims, input->column);
    const int64_t *address = strides - 1;
    record[TALLY_RECORD_ORIGIN + (address - box->origin)] =
        *address + tally_spot_offset(corner, strides, plan->ndims);
  }
}

void tally_sweep_runs(tally_sweeper *sweeper, const tally_portion *portion) {
  const tally_plan *plan = sweeper->plan;
  const tally_axes_nest *nest = &sweeper->nest;
  describe_run(sweeper, portion);
  tally_spot corner = {0};
  memcpy(corner.at, portion->first, plan->ndims * sizeof *corner.at);
  for (int d = 0; d < plan->ndims; d++)
    if (sweeper->call->split.kept >> d & 1) corner.at[d] = 0;
  tally_ranges_start(&nest->kept, &corner);
  do {
    const int64_t cell = tally_cell_at(sweeper, &corner);
    tally_word *state = sweeper->table ? sweeper->table + cell * plan->state_words : sweeper->batch;
    if (!sweeper->table) tally_states_empty(plan, state, 1);
    move_run(sweeper, &corner);
    tally_worker_reduce(sweeper->worker, (tally_mark){0, 0}, (tally_mark){1, nest->count}, state);
    if (sweeper->worker->failed) return;
    if (!sweeper->table) tally_table_deliver(sweeper->call->job, sweeper->values, cell, 1, state);
  } while (tally_ranges_next(&nest->kept, &corner));
}
