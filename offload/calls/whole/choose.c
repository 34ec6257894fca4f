/* Chooses the kernels for a whole reduction. */
#include "base/error.h"
#include "offload/calls/calls.h"
#include "offload/calls/whole/whole.h"
#include "portable/pass.h"

/* The kernel for axes takes any primitive too. Unlike the portable one, it can read host data in
 * batches. */
static tally_status reduce_as_one_cell(const tally_device_context *context, const tally_job *job,
                                       tally_error *error) {
  const tally_grid grid = {.ndims = 1, .extent = {1}, .pitch = {1}, .cells = 1};
  const tally_table_job table = {job->plan, job->blocks, job->values, &grid, job->state};
  return tally_offload_reduce_table(context, &table, error);
}

tally_status tally_offload_reduce(const tally_device_context *context, const tally_job *job,
                                  tally_error *error) {
  tally_context_common *common = context->device->common;
  const bool all_tuned = tally_whole_is_all_tuned(job->plan);
  if (job->blocks->memory == TALLY_HOST || !tally_portable_takes(job->plan))
    return all_tuned ? tally_whole_tuned(context, job, error)
                     : reduce_as_one_cell(context, job, error);
  if (common->forced >> TALLY_STRATEGY_PORTABLE & 1) {
    TALLY_TRY(tally_whole_portable(context, job, NULL, error));
    common->statistics.device_calls++;
    return TALLY_OK;
  }
  TALLY_TRY(tally_whole_tuned(context, job, error));
  return all_tuned ? TALLY_OK : tally_whole_portable(context, job, tally_whole_is_tuned, error);
}
