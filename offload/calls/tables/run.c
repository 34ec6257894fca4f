/* Chooses between the kernel for axes and the kernel for keys. */
#include "base/error.h"
#include "offload/calls/calls.h"
#include "offload/calls/tables/call.h"

static tally_status reduce_nothing(tally_table_call *call, tally_error *error) {
  const tally_traversal_request request = {&call->elements, tally_cell_spec(call->job, false)};
  tally_word *state = NULL;
  TALLY_TRY(tally_traversal_open(call->context, &request, &call->traversal, error));
  TALLY_TRY(tally_prepare_delivery(call, error));
  TALLY_TRY(tally_device_scratch(call->context, TALLY_SPACE_DEVICE, call->state_bytes,
                                 (void *)&state, error));
  return tally_deliver_empty(call, state, error);
}

tally_status tally_reserve_indices(tally_table_call *call, tally_error *error) {
  enum { INDEX_BYTES = 16 << 20 };
  const tally_device *device = call->context->device;
  call->teams = device->shape.teams;
  if (!tally_needs_positions(call->job->plan)) return TALLY_OK;
  const int64_t words = (int64_t)call->job->plan->ndims * device->shape.threads;
  call->teams = (int32_t)tally_device_fit(device, call->teams, words * (int64_t)sizeof(tally_word),
                                          INDEX_BYTES, 16);
  return TALLY_SCRATCH(call->context, DEVICE, call->indices, call->teams * words, error);
}

/* Whether each element must find its own cell, as it must if a key varies within a block. */
static bool needs_scattering(const tally_table_call *call) {
  const tally_plan *plan = call->job->plan;
  for (int32_t k = 0; k < plan->nkeys; k++)
    if (plan->keys[k].node >= plan->first[TALLY_PER_ELEMENT]) return true;
  return !call->job->grid->cells ||
         (plan->nkeys && tally_call_forced(call, TALLY_STRATEGY_SCATTERED));
}

/* A key that is the same throughout a block only shifts the block's cells, so it runs as an axis
 * reduction. If such a key is out of range, that is an error only if an element of the block passes
 * the filter. Only the kernel for keys can tell, so the call starts again with that. */
static tally_status reduce(tally_table_call *call, tally_error *error) {
  if (!call->job->blocks->count) return reduce_nothing(call, error);
  TALLY_TRY(tally_reserve_indices(call, error));
  if (needs_scattering(call)) return tally_reduce_keys(call, error);
  const tally_status status = tally_reduce_axes(call, error);
  if (status != TALLY_ERROR_KEY) return status;
  TALLY_TRY(tally_workspace_begin(call->context, error));
  TALLY_TRY(tally_reserve_indices(call, error));
  return tally_reduce_keys(call, error);
}

tally_table_call tally_table_call_of(const tally_device_context *context,
                                     const tally_table_job *job) {
  return (tally_table_call){
      .context = context,
      .job = job,
      .elements = {job->plan, job->blocks, job->values},
      .state_bytes = tally_max(1, job->plan->state_words) * (int64_t)sizeof(tally_word),
  };
}

tally_status tally_offload_reduce_table(const tally_device_context *context,
                                        const tally_table_job *job, tally_error *error) {
  tally_table_call call = tally_table_call_of(context, job);
  TALLY_TRY(reduce(&call, error));
  tally_misfits_report(call.cells.arrays.misfits, job->plan->noutputs, job->misfit);
  tally_traversal_close(&call.traversal);
  return TALLY_OK;
}
