/* tally_reduce: check everything, let a back end reduce, and only then change the result. */
#include "api/call.h"
#include "api/residence.h"
#include "api/result.h"
#include "api/workspace.h"
#include "base/error.h"
#include "base/fpstate.h"

static tally_status take_params(tally_result *result, const tally_value *params,
                                tally_error *error) {
  for (int32_t b = 0; b < result->plan->nbindings; b++)
    TALLY_TRY(
        tally_call_param(&result->plan->bindings[b], params, &result->incoming_params[b], error));
  return tally_result_check_params(result, result->incoming_params, error);
}

static tally_status reduce_table(tally_backend *backend, const tally_blocks *blocks,
                                 tally_result *result, tally_error *error) {
  const tally_table_job job = {result->plan, blocks, result->values, &result->grid, result->state};
  TALLY_TRY(tally_grid_check_blocks(job.grid, blocks, error));
  if (blocks->count) TALLY_TRY(backend->table->reduce_table(backend, &job, error));
  tally_result_start(result, result->incoming_params);
  return TALLY_OK;
}

static tally_status run(tally_backend *backend, const tally_blocks *blocks,
                        const tally_value *params, tally_result *result, tally_error *error) {
  TALLY_TRY(take_params(result, params, error));
  tally_residence residence = tally_residence_for(backend);
  tally_residence_add_blocks(&residence, blocks, result->plan);
  TALLY_TRY(tally_residence_settle(&residence, error));
  tally_result_bind(result, result->incoming_params);
  TALLY_TRY(tally_check_requirements(result->plan, blocks, result->values, error));
  if (result->grid.ndims) return reduce_table(backend, blocks, result, error);
  const tally_job job = {result->plan, blocks, result->values, result->incoming_state};
  TALLY_TRY(tally_call_reduce(backend, &job, error));
  tally_result_absorb(result, job.state, result->incoming_params);
  return TALLY_OK;
}

tally_status tally_reduce(tally_context *context, const tally_blocks *blocks,
                          const tally_value *params, tally_result *result, tally_error *error) {
  TALLY_REQUIRE(context, error);
  TALLY_REQUIRE(blocks, error);
  TALLY_REQUIRE(result, error);
  tally_backend *backend = NULL;
  TALLY_TRY(tally_choose_backend(context, blocks->memory, "blocks", &backend, error));
  TALLY_TRY(tally_call_check(result->plan, blocks, backend != context->host, error));

  const tally_fpstate callers = tally_fpstate_enter();
  tally_error cause;
  tally_status status = run(backend, blocks, params, result, &cause);
  if (tally_workspace_retries(context, status))
    status = run(backend, blocks, params, result, &cause);
  tally_fpstate_leave(&callers);
  if (!status) tally_call_count(context, blocks);
  return tally_pass_on(status, &cause, error);
}
