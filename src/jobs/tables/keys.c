/* Turns the keys of one element or of one block into a cell, by the rule in ops/keys.h. */
#include "jobs/tables/job.h"

int64_t tally_cell_of_keys(const tally_table_job *job, const int64_t *keys, int32_t *bad_key) {
  const tally_plan *plan = job->plan;
  int64_t cell = 0;
  bool bad = false;
  for (int32_t k = plan->nkeys - 1; k >= 0; k--) {
    const int t = job->grid->naxes + k;
    if (tally_key_in_range(keys[k], job->grid->extent[t])) {
      cell += keys[k] * job->grid->pitch[t];
      continue;
    }
    if (plan->drop_keys || tally_key_misses_bins(keys[k], plan->keys[k].binned))
      return TALLY_LEFT_OUT;
    bad = true;
    *bad_key = k;
  }
  return bad ? TALLY_BAD_KEY : cell;
}

int64_t tally_cell_of_block(const tally_table_job *job, const tally_word *values) {
  int64_t keys[TALLY_MAX_DIMS] = {0};
  int32_t bad_key = 0;
  for (int32_t k = 0; k < job->plan->nkeys; k++) keys[k] = values[job->plan->keys[k].node].integer;
  return tally_cell_of_keys(job, keys, &bad_key);
}
