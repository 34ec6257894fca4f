/* The last stage of a table job on either back end: delivering its cells, or reporting a bad
 * key. */
#include "base/error.h"
#include "jobs/tables/job.h"
#include "plan/evaluate.h"

#include <assert.h>
#include <inttypes.h>

void tally_table_deliver(const tally_table_job *job, tally_word *values, int64_t first,
                         int64_t count, const tally_word *states) {
  const tally_plan *plan = job->plan;
  assert(first >= 0 && first + count <= job->grid->cells);
  if (job->states) {
    for (int64_t c = 0; c < count; c++)
      tally_state_merge(plan, job->states + (first + c) * plan->state_words,
                        states + c * plan->state_words);
    return;
  }
  tally_cell_cursor cursor = tally_cell_seek(job->grid, first);
  for (int64_t c = 0; c < count; c++, states += plan->state_words) {
    tally_evaluate_result(plan, states, values);
    for (int32_t o = 0; o < plan->noutputs; o++) {
      const tally_destination destination = tally_job_destination(job, o);
      tally_destination_store(&destination,
                              tally_destination_address(&destination, job->grid, &cursor),
                              tally_table_value(job, &destination, values, states));
    }
    tally_cell_next(job->grid, &cursor);
  }
}

tally_status tally_table_refuse_key(const tally_table_job *job, const tally_bad_key *bad,
                                    tally_error *error) {
  const tally_plan_key *key = &job->plan->keys[bad->key];
  const int64_t value = tally_key_as_written(key, bad->value);
  const bool negative = value < 0 && !key->is_unsigned;
  return TALLY_FAIL(error, TALLY_ERROR_KEY,
                    "key '%s' is %s%" PRIu64 " at index (%s) of the block with id %" PRId64
                    ", and its count is %" PRId64 "; the option `drop_keys` drops such elements",
                    key->text, negative ? "-" : "", negative ? -(uint64_t)value : (uint64_t)value,
                    tally_index_text(bad->index, job->plan->ndims).text,
                    tally_blocks_info(job->blocks, bad->block).id,
                    job->grid->extent[job->grid->naxes + bad->key]);
}
