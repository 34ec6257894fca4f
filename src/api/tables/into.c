/* tally_reduce_into: a reduction straight into the caller's arrays. Read it from the end:
 * check_and_run checks the arguments, run binds the parameters, and reduce calls the back end. */
#include "api/tables/into.h"

#include "api/arrays.h"
#include "api/call.h"
#include "api/compound/parts.h"
#include "api/guard.h"
#include "api/locations.h"
#include "api/meshes/levels.h"
#include "api/sorted.h"
#include "api/tables/order.h"
#include "api/tables/overlap.h"
#include "api/totals.h"
#include "api/workspace.h"
#include "base/error.h"
#include "base/fpstate.h"
#include "plan/evaluate.h"

#include <string.h>

static bool has_position(const tally_plan *plan) {
  for (int32_t o = 0; o < plan->noutputs; o++)
    if (plan->outputs[o].kind == TALLY_POSITION) return true;
  return false;
}

/* Sets the numbering by which a position is written as one integer: row-major over the reduced
 * dimensions of the box that bounds all blocks. */
static tally_status number_positions(tally_table_job *job, tally_error *error) {
  const tally_blocks *blocks = job->blocks;
  unsigned kept = 0;
  for (int a = 0; a < job->grid->naxes; a++) kept |= 1U << job->grid->dimension[a];
  int64_t pitch = 1;
  for (int d = job->plan->ndims - 1; d >= 0; d--) {
    if (kept & 1U << d) continue;
    int64_t lo = INT64_MAX;
    int64_t hi = INT64_MIN;
    for (int64_t b = 0; b < blocks->count; b++) {
      const tally_block_info block = tally_blocks_info(blocks, b);
      lo = tally_min(lo, block.origin[d]);
      hi = tally_max(hi, block.origin[d] + (block.extent[d] - 1));
    }
    job->numbering.origin[d] = lo;
    job->numbering.pitch[d] = pitch;
    int64_t extent = 0;
    if (__builtin_sub_overflow(hi, lo, &extent) || __builtin_add_overflow(extent, 1, &extent) ||
        __builtin_mul_overflow(pitch, extent, &pitch))
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                        "the box that bounds the blocks has too many elements to number a position "
                        "in 64 bits; reduce into a result");
  }
  return TALLY_OK;
}

/* Outputs on a device take the call there, even if its data would otherwise stay on the host. */
static tally_status choose_backend(tally_context *context, const tally_table_job *job,
                                   const tally_value *params, tally_backend **backend,
                                   tally_error *error) {
  for (int32_t o = 0; o < job->plan->noutputs; o++)
    if (job->arrays[o].memory == TALLY_DEVICE)
      return tally_choose_backend(context, TALLY_DEVICE, "outputs", backend, error);
  return tally_choose_call_backend(context, job->plan, job->blocks, params, backend, error);
}

/* A "single" is an output of a whole reduction, whose array has one element. */

static tally_status load_single(tally_backend *backend, const tally_destination *destination,
                                tally_stored *held, tally_error *error) {
  const tally_store_form form = destination->form;
  if (destination->memory == TALLY_DEVICE && form.combiner)
    return backend->table->copy_out(backend, held, destination->data, tally_type_size(form.type),
                                    error);
  *held = tally_store_held(form, destination->data);
  return TALLY_OK;
}

static tally_status check_single(tally_backend *backend, const tally_table_job *job, int32_t number,
                                 const tally_word *state, tally_error *error) {
  const tally_named_output *output = &job->plan->outputs[number];
  if (output->kind == TALLY_REAL && tally_type_is_real(job->arrays[number].type)) return TALLY_OK;
  const tally_destination destination = tally_job_destination(job, number);
  tally_stored held = {0};
  TALLY_TRY(load_single(backend, &destination, &held, error));
  return tally_single_check(output, destination.form, held,
                            tally_table_value(job, &destination, job->values, state), job->values,
                            error);
}

static tally_status store_single(tally_backend *backend, const tally_destination *destination,
                                 tally_word value, tally_error *error) {
  if (destination->memory != TALLY_DEVICE) {
    tally_store(destination->form, destination->data, value);
    return TALLY_OK;
  }
  tally_stored held = {0};
  TALLY_TRY(load_single(backend, destination, &held, error));
  held = tally_store_value(destination->form, held, value);
  return backend->table->copy_in(backend, destination->data, &held,
                                 tally_type_size(destination->form.type), error);
}

/* A table without dimensions is a whole reduction. tally_call_values left room for its state after
 * the values. */
static tally_status reduce_whole(const tally_guarded *call, const tally_table_job *job,
                                 tally_error *error) {
  tally_backend *backend = call->backend;
  const tally_plan *plan = job->plan;
  const tally_job whole = {plan, job->blocks, job->values,
                           job->values + plan->first[TALLY_NLEVELS]};
  TALLY_TRY(tally_guarded_reduce(call, &whole, error));
  if (call->context->common.watch.exceeded) return TALLY_OK; /* reduce_totals runs it again */
  tally_evaluate_result(plan, whole.state, job->values);
  for (int32_t o = 0; o < plan->noutputs; o++)
    TALLY_TRY(check_single(backend, job, o, whole.state, error));
  for (int32_t o = 0; o < plan->noutputs; o++) {
    const tally_destination destination = tally_job_destination(job, o);
    TALLY_TRY(store_single(backend, &destination,
                           tally_table_value(job, &destination, job->values, whole.state), error));
  }
  return TALLY_OK;
}

/* Waits for the caller's GPU work on the columns and the outputs. */
static tally_status prepare_locations(tally_backend *backend, const tally_table_job *job,
                                      const tally_value *params, tally_error *error) {
  tally_array_locations locations = tally_locations_for(backend);
  tally_locations_add_blocks(&locations, job->blocks, job->plan);
  tally_locations_add_arrays(&locations, job->plan, job->blocks, params);
  for (int32_t o = 0; o < job->plan->noutputs; o++)
    tally_locations_add(&locations, job->arrays[o].memory, job->arrays[o].data);
  return tally_locations_prepare(&locations, error);
}

static tally_status reduce(const tally_guarded *call, const tally_table_job *job,
                           tally_error *error) {
  if (!job->grid->ndims) return reduce_whole(call, job, error);
  if (!job->grid->cells && !job->blocks->count) return TALLY_OK;
  int32_t misfit = TALLY_NONE;
  tally_table_job guarded = *job;
  guarded.misfit = &misfit;
  TALLY_TRY(tally_guard_ahead(call, &guarded.plan, &guarded.values, error));
  TALLY_TRY(tally_reduce_levels(call, &guarded, error));
  if (misfit == TALLY_NONE) return TALLY_OK;
  return tally_refuse_misfit(&job->plan->outputs[misfit], job->arrays[misfit].type, error);
}

static tally_status reduce_with(const tally_guarded *call, const tally_plan *plan,
                                tally_table_job job, tally_error *error) {
  job.plan = plan;
  TALLY_TRY(tally_call_values(call->context, plan, call->params, &job.values, error));
  return reduce(call, &job, error);
}

/* For a plan with integer sums or products, which may need its extended plan (api/totals.h). */
static tally_status reduce_totals(const tally_guarded *call, const tally_table_job *job,
                                  tally_error *error) {
  const tally_plan *plan = job->plan;
  tally_totals_call totals = {call, plan, job->grid->ndims, true, INT64_MAX};
  for (int32_t o = 0; totals.table && o < plan->noutputs; o++)
    if (job->arrays[o].combine) totals.repeatable = false;
  TALLY_TRY(tally_totals_choose(&totals, &plan, error));
  tally_status status = reduce_with(call, plan, *job, error);
  if (tally_totals_choose_again(&totals, &plan, &status, error))
    status = reduce_with(call, plan, *job, error);
  return status;
}

static tally_status run(tally_context *context, tally_backend *backend, tally_table_job *job,
                        const tally_value *params, tally_error *error) {
  TALLY_TRY(tally_call_values(context, job->plan, params, &job->values, error));
  TALLY_TRY(tally_check_requirements(job->plan, job->blocks, job->values, error));
  TALLY_TRY(tally_table_check_overlap(context, job, error));
  TALLY_TRY(prepare_locations(backend, job, params, error));
  const tally_guarded call = {context, backend, job->blocks, params};
  TALLY_TRY(tally_check_sorted(&call, job->plan, error));
  if (job->plan->compound) return tally_compound_into(&call, job, error);
  return job->plan->totals ? reduce_totals(&call, job, error) : reduce(&call, job, error);
}

static tally_status check_and_run(tally_context *context, tally_table_job *job,
                                  const tally_array *arrays, const tally_value *params,
                                  tally_error *error) {
  const tally_plan *plan = job->plan;
  job->arrays = arrays;
  TALLY_TRY(tally_order_arrays(context, plan, &job->arrays, error));
  for (int32_t o = 0; o < plan->noutputs; o++) {
    tally_grid own;
    TALLY_TRY(tally_destination_check(tally_job_grid(job, o, &own), &plan->outputs[o],
                                      &job->arrays[o], error));
  }
  tally_backend *backend = NULL;
  TALLY_TRY(choose_backend(context, job, params, &backend, error));
  TALLY_TRY(tally_call_check(plan, job->blocks, backend != context->host, error));
  TALLY_TRY(tally_grid_check_blocks(job->grid, job->blocks, error));
  if (job->blocks->count && has_position(plan)) TALLY_TRY(number_positions(job, error));

  const tally_fpstate callers = tally_fpstate_enter();
  const tally_status status = run(context, backend, job, params, error);
  tally_fpstate_leave(&callers);
  if (!status) tally_call_count(context, job->blocks);
  return status;
}

tally_status tally_table_into_arrays(tally_context *context, tally_table_job *job,
                                     const tally_value *params, tally_error *error) {
  const tally_array *arrays = job->arrays;
  tally_error cause;
  tally_status status = check_and_run(context, job, arrays, params, &cause);
  if (tally_workspace_retries(context, status))
    status = check_and_run(context, job, arrays, params, &cause);
  return tally_pass_on(status, &cause, error);
}

/* Field by field: GCC zeroes the whole struct with `rep stos`, which is slow to start. */
static void start_job(tally_table_job *job, const tally_plan *plan, const tally_blocks *blocks,
                      const tally_grid *grid, const tally_array *arrays) {
  job->plan = plan;
  job->blocks = blocks;
  job->values = job->states = NULL;
  job->grid = grid;
  job->arrays = arrays;
  memset(job->numbering.origin, 0, sizeof job->numbering.origin);
  memset(job->numbering.pitch, 0, sizeof job->numbering.pitch);
  job->misfit = NULL;
}

tally_status tally_reduce_into(tally_context *context, const tally_plan *plan,
                               const tally_blocks *blocks, const tally_value *params,
                               const tally_axes *axes, const tally_array *outputs,
                               tally_error *error) {
  TALLY_REQUIRE(context, error);
  TALLY_REQUIRE(plan, error);
  TALLY_REQUIRE(blocks, error);
  TALLY_REQUIRE(outputs, error);
  tally_grid grid;
  TALLY_TRY(tally_grid_make(plan, axes, NULL, &grid, error));
  tally_table_job job;
  start_job(&job, plan, blocks, &grid, outputs);
  return tally_table_into_arrays(context, &job, params, error);
}
