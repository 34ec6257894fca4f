/* The strategy `blocks`, for keys that are the same throughout each block. Consecutive blocks with
 * the same keys are one whole reduction, by the thread's reducer, into their cell. */
#include "host/calls/keys/call.h"
#include "plan/evaluate.h"

static int64_t cell_of_block(const tally_table_job *job, int64_t block, tally_word *values) {
  const tally_block_info info = tally_blocks_info(job->blocks, block);
  tally_evaluate_block(job->plan, &info, values);
  return tally_cell_of_block(job, values);
}

/* Whether a bad key is an error depends on the filter, so that is left to another strategy. */
bool tally_block_keys_are_good(const tally_table_job *job) {
  const tally_plan *plan = job->plan;
  for (int32_t k = 0; k < plan->nkeys; k++)
    if (tally_is_per_element(plan, plan->keys[k].node)) return false;
  for (int64_t b = 0; !plan->drop_keys && b < job->blocks->count; b++)
    if (cell_of_block(job, b, job->values) == TALLY_BAD_KEY) return false;
  return job->blocks->count && job->grid->cells && plan->naccumulators;
}

void tally_fill_by_block(void *data, int32_t number) {
  const tally_keyed_call *call = data;
  const tally_table_job *job = call->job;
  tally_keyed_thread *thread = tally_keyed_thread_start(call, number);
  tally_word *values = thread->reducer.sweep.evaluator.values;
  tally_boundary start = tally_part_start(&call->units, number, call->team.size);
  const int64_t end = tally_part_start(&call->units, number + 1, call->team.size).element;
  if (start.element == end) return;
  int64_t cell = cell_of_block(job, start.block, values);
  for (int64_t block = start.block;
       start.element < end && !tally_evaluator_failed(&thread->reducer.sweep.evaluator); block++) {
    const tally_block_info info = tally_blocks_info(job->blocks, block);
    const tally_boundary next = {block + 1, tally_min(info.start + info.count, end)};
    const bool last = next.element == end;
    const int64_t next_cell = last ? cell : cell_of_block(job, next.block, values);
    if (!last && next_cell == cell) continue;
    if (cell != TALLY_LEFT_OUT)
      tally_reducer_add(&thread->reducer, start, next,
                        thread->table.states + cell * job->plan->state_words);
    start = next;
    cell = next_cell;
  }
}
