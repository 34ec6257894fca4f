/* tally_reduce: check everything, let a back end reduce, and only then change the result. */
#include "api/arrays.h"
#include "api/call.h"
#include "api/compound/parts.h"
#include "api/guard.h"
#include "api/locations.h"
#include "api/meshes/levels.h"
#include "api/result.h"
#include "api/sorted.h"
#include "api/totals.h"
#include "api/workspace.h"
#include "base/error.h"
#include "base/fpstate.h"

tally_status tally_result_take_call(const tally_guarded *call, tally_result *result,
                                    tally_error *error) {
  for (int32_t b = 0; b < result->plan->nbindings; b++)
    TALLY_TRY(tally_call_param(&result->plan->bindings[b], call->params,
                               &result->incoming_params[b], error));
  TALLY_TRY(tally_result_check_params(result, result->incoming_params, error));
  tally_result_bind(result, result->incoming_params);
  TALLY_TRY(tally_check_requirements(result->plan, call->blocks, result->values, error));
  if (result->parts)
    TALLY_TRY(tally_check_staged_levels(result->plain, &result->grid, call->blocks, error));
  return result->grid.ndims ? tally_grid_check_blocks(&result->grid, call->blocks, error)
                            : TALLY_OK;
}

static tally_status reduce_table(const tally_guarded *call, tally_result *result,
                                 tally_error *error) {
  tally_table_job job = {result->plan, call->blocks, result->values, &result->grid, result->state};
  TALLY_TRY(tally_guard_ahead(call, &job.plan, &job.values, error));
  if (job.blocks->count) TALLY_TRY(tally_reduce_levels(call, &job, error));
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

tally_status tally_result_add_call(const tally_guarded *call, tally_result *result,
                                   tally_error *error) {
  return result->plain->totals ? reduce_totals(call, result, error) : reduce(call, result, error);
}

static tally_status prepare(const tally_guarded *call, tally_result *result, tally_error *error) {
  TALLY_TRY(tally_result_take_call(call, result, error));
  tally_array_locations locations = tally_locations_for(call->backend);
  tally_locations_add_blocks(&locations, call->blocks, result->plan);
  tally_locations_add_arrays(&locations, result->plan, call->blocks, call->params);
  TALLY_TRY(tally_locations_prepare(&locations, error));
  return tally_check_sorted(call, result->plan, error);
}

static tally_status run(const tally_guarded *call, tally_result *result, tally_error *error) {
  TALLY_TRY(prepare(call, result, error));
  return result->parts ? tally_run_stages(call, result, (tally_merging){0}, error)
                       : tally_result_add_call(call, result, error);
}

/* Checks what needs no arithmetic, and chooses the back end. */
static tally_status check(tally_guarded *call, const tally_result *result, tally_error *error) {
  TALLY_TRY(tally_choose_call_backend(call->context, result->plan, call->blocks, call->params,
                                      &call->backend, error));
  return tally_call_check(result->plan, call->blocks, call->backend != call->context->host, error);
}

tally_status tally_reduce(tally_context *context, const tally_blocks *blocks,
                          const tally_value *params, tally_result *result, tally_error *error) {
  TALLY_REQUIRE(context, error);
  TALLY_REQUIRE(blocks, error);
  TALLY_REQUIRE(result, error);
  tally_guarded call = {context, NULL, blocks, params};
  TALLY_TRY(check(&call, result, error));

  const tally_fpstate callers = tally_fpstate_enter();
  tally_error cause;
  tally_status status = run(&call, result, &cause);
  if (tally_workspace_retries(context, status)) status = run(&call, result, &cause);
  tally_fpstate_leave(&callers);
  if (!status) tally_call_count(context, blocks);
  return tally_pass_on(status, &cause, error);
}

tally_status tally_reduce_prepare(tally_guarded *call, tally_result *result, tally_error *error) {
  TALLY_TRY(check(call, result, error));
  return prepare(call, result, error);
}

/* Whatever fails, `merging` is called, so that no other process waits for this one. */
static __attribute__((noinline)) tally_status run_together(tally_guarded *call,
                                                           tally_result *result,
                                                           tally_merging merging,
                                                           tally_error *error) {
  const tally_status status = tally_reduce_prepare(call, result, error);
  if (status) return merging.merge(merging.user, result, status, error);
  TALLY_TRY(tally_run_stages(call, result, merging, error));
  tally_call_count(call->context, call->blocks);
  return TALLY_OK;
}

tally_status tally_reduce_together(tally_context *context, const tally_blocks *blocks,
                                   const tally_value *params, tally_result *result,
                                   tally_merger merge, void *user, tally_error *error) {
  TALLY_REQUIRE(merge, error);
  tally_error cause;
  tally_status status = TALLY_OK;
  tally_result_reset(result);
  if (context && blocks && result && result->parts) {
    const tally_fpstate callers = tally_fpstate_enter();
    status = run_together(&(tally_guarded){context, NULL, blocks, params}, result,
                          (tally_merging){merge, user}, &cause);
    tally_fpstate_leave(&callers);
  } else {
    status = merge(user, result, tally_reduce(context, blocks, params, result, &cause), &cause);
  }
  if (status) tally_result_reset(result);
  return tally_pass_on(status, &cause, error);
}
