/* tally_reduce: check everything, let a back end reduce, and only then change the result. */
#include "api/arrays.h"
#include "api/call.h"
#include "api/guard.h"
#include "api/locations.h"
#include "api/result.h"
#include "api/totals.h"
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

static tally_status reduce_table(const tally_guarded *call, tally_result *result,
                                 tally_error *error) {
  tally_table_job job = {result->plan, call->blocks, result->values, &result->grid, result->state};
  TALLY_TRY(tally_guard_ahead(call, &job.plan, &job.values, error));
  if (job.blocks->count) TALLY_TRY(call->backend->table->reduce_table(call->backend, &job, error));
  tally_result_start(result, result->incoming_params);
  return TALLY_OK;
}

/* Runs the plan that the result is laid out for, whose parameters are bound. */
static tally_status reduce(const tally_guarded *call, tally_result *result, tally_error *error) {
  if (result->grid.ndims) return reduce_table(call, result, error);
  const tally_job job = {result->plan, call->blocks, result->values, result->incoming_state};
  TALLY_TRY(tally_guarded_reduce(call, &job, error));
  if (!call->context->common.watch.exceeded) /* or else reduce_totals runs it again */
    tally_result_absorb(result, job.plan, job.state, result->incoming_params);
  return TALLY_OK;
}

static tally_status reduce_with(const tally_guarded *call, const tally_plan *plan,
                                tally_result *result, tally_error *error) {
  if (plan != result->plain) tally_result_extend(result);
  tally_result_bind(result, result->incoming_params);
  return reduce(call, result, error);
}

/* For a plan with integer sums or products, which may need its extended plan (api/totals.h). */
static tally_status reduce_totals(const tally_guarded *call, tally_result *result,
                                  tally_error *error) {
  const tally_plan *plan = result->plain;
  const bool plain = (result->plan == plan &&
                      tally_totals_surely_fit(plan, call->blocks->elements, result->room)) ||
                     tally_result_shorten(result);
  const bool table = result->grid.ndims;
  tally_totals_call totals = {call, plan, table, !table, plain ? result->room : -1};
  TALLY_TRY(tally_totals_choose(&totals, &plan, error));
  result->room = totals.room;
  tally_status status = reduce_with(call, plan, result, error);
  if (tally_totals_choose_again(&totals, &plan, &status, error))
    status = reduce_with(call, plan, result, error);
  return status;
}

static tally_status run(tally_context *context, tally_backend *backend, const tally_blocks *blocks,
                        const tally_value *params, tally_result *result, tally_error *error) {
  TALLY_TRY(take_params(result, params, error));
  tally_array_locations locations = tally_locations_for(backend);
  tally_locations_add_blocks(&locations, blocks, result->plan);
  tally_locations_add_arrays(&locations, result->plan, blocks, params);
  TALLY_TRY(tally_locations_prepare(&locations, error));
  tally_result_bind(result, result->incoming_params);
  TALLY_TRY(tally_check_requirements(result->plan, blocks, result->values, error));
  const tally_guarded call = {context, backend, blocks, params};
  if (result->grid.ndims) TALLY_TRY(tally_grid_check_blocks(&result->grid, blocks, error));
  return result->plain->totals ? reduce_totals(&call, result, error) : reduce(&call, result, error);
}

tally_status tally_reduce(tally_context *context, const tally_blocks *blocks,
                          const tally_value *params, tally_result *result, tally_error *error) {
  TALLY_REQUIRE(context, error);
  TALLY_REQUIRE(blocks, error);
  TALLY_REQUIRE(result, error);
  tally_backend *backend = NULL;
  TALLY_TRY(tally_choose_call_backend(context, result->plan, blocks, params, &backend, error));
  TALLY_TRY(tally_call_check(result->plan, blocks, backend != context->host, error));

  const tally_fpstate callers = tally_fpstate_enter();
  tally_error cause;
  tally_status status = run(context, backend, blocks, params, result, &cause);
  if (tally_workspace_retries(context, status))
    status = run(context, backend, blocks, params, result, &cause);
  tally_fpstate_leave(&callers);
  if (!status) tally_call_count(context, blocks);
  return tally_pass_on(status, &cause, error);
}
