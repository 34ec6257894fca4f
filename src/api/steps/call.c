/* The entry points of tally/steps.h: check everything, and hand one job to a back end. */
#include "api/call.h"

#include "api/arrays.h"
#include "api/compound/parts.h"
#include "api/guard.h"
#include "api/locations.h"
#include "api/sorted.h"
#include "api/steps/overlap.h"
#include "api/steps/writes.h"
#include "api/workspace.h"
#include "base/error.h"
#include "base/fpstate.h"
#include "ops/columns.h"

#include <inttypes.h>
#include <string.h>

static tally_status check_plan(const tally_step_job *job, tally_error *error) {
  const tally_plan *plan = job->plan;
  const bool writes_outputs = job->kind == TALLY_MAP || job->kind == TALLY_SCAN;
  if (!plan->elementwise)
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                      "this call takes a plan made with the option `elementwise`");
  if (plan->exact)
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                      "the option `exact` is for reductions; make an elementwise plan without it");
  if (writes_outputs && plan->noutputs == 0)
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH, "the plan has no outputs to write");
  if (!writes_outputs && plan->filter == TALLY_NONE)
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                      "the plan has no condition; give it a `where` line");
  return TALLY_OK;
}

static tally_status take_writes(tally_context *context, tally_step_job *job,
                                const tally_scan_options *scan, tally_error *error) {
  job->nwrites = job->to->schema.ncolumns;
  TALLY_TRY(tally_scratch_reserve(context, &context->writes,
                                  job->nwrites * (int64_t)sizeof *job->writes, error));
  job->writes = context->writes.data;
  return tally_list_writes(job, scan, context->writes.data, error);
}

static tally_status check_room(const tally_step_job *job, tally_error *error) {
  if (job->kind == TALLY_FIND_ALL && *job->found > job->capacity)
    return TALLY_FAIL(error, TALLY_ERROR_CAPACITY,
                      "%" PRId64 " elements meet the condition, and `capacity` is %" PRId64,
                      *job->found, job->capacity);
  if (job->kind != TALLY_COMPACT || !job->found) return TALLY_OK;
  const int64_t record = tally_steps_overfull(job);
  if (record == TALLY_NONE) return TALLY_OK;
  const int64_t number = tally_blocks_info(job->from, record).number;
  return TALLY_FAIL(error, TALLY_ERROR_CAPACITY,
                    "block %" PRId64 ": %" PRId64 " elements meet the condition, and `to` has room "
                    "for %" PRId64,
                    number, job->found[number], tally_steps_destination(job, record).count);
}

/* The plan that lists all that a step reads, in any stage. */
static const tally_plan *reader_of(const tally_step_job *job) {
  return job->plan->reductions ? job->plan->reductions : job->plan;
}

static tally_status prepare_locations(tally_backend *backend, const tally_step_job *job,
                                      const tally_value *params, tally_error *error) {
  tally_array_locations locations = tally_locations_for(backend);
  /* A compaction also copies columns that the plan does not read. */
  const tally_plan *reading = reader_of(job);
  tally_locations_add_blocks(&locations, job->from, job->kind == TALLY_COMPACT ? NULL : reading);
  tally_locations_add_arrays(&locations, reading, job->from, params);
  if (job->to) tally_locations_add_blocks(&locations, job->to, NULL);
  if (job->capacity) tally_locations_add(&locations, job->from->memory, job->numbers);
  return tally_locations_prepare(&locations, error);
}

/* Runs the reductions that the plan uses, and replaces the parameters with a list that also has the
 * hidden ones. */
static tally_status reduce_first(tally_context *context, tally_backend *backend,
                                 const tally_step_job *job, const tally_value **params,
                                 tally_error *error) {
  const tally_plan *plan = job->plan->reductions;
  const tally_guarded call = {context, backend, job->from, *params};
  const int64_t device_calls = context->common.statistics.device_calls;
  tally_result *result = NULL;
  TALLY_TRY(tally_call_check(plan, job->from, backend != context->host, error));
  TALLY_TRY(
      tally_call_values(context, plan, *params, &(tally_word *){NULL}, error)); /* checks them */
  TALLY_TRY(prepare_locations(backend, job, *params, error));
  TALLY_TRY(tally_check_sorted(&call, plan, error));
  TALLY_TRY(tally_reduce_temporarily(&call, plan, &(tally_grid){.cells = 1}, 0, &(void *){NULL},
                                     &result, error));
  context->common.statistics.device_calls = device_calls;
  *params = result->parts->params;
  return tally_supply_intermediates(&call, result, error);
}

static __attribute__((noinline)) tally_status check_and_run(tally_context *context,
                                                            tally_step_job *job,
                                                            const tally_value *params,
                                                            const tally_scan_options *scan,
                                                            tally_error *error) {
  tally_backend *backend = NULL;
  TALLY_TRY(check_plan(job, error));
  TALLY_TRY(tally_choose_call_backend(context, reader_of(job), job->from, params, &backend, error));
  TALLY_TRY(tally_call_check(job->plan, job->from, backend != context->host, error));
  if (job->plan->reductions) TALLY_TRY(reduce_first(context, backend, job, &params, error));
  TALLY_TRY(tally_call_values(context, job->plan, params, &job->values, error));
  TALLY_TRY(tally_check_requirements(job->plan, job->from, job->values, error));
  if (job->to) TALLY_TRY(take_writes(context, job, scan, error));
  if (job->from->count && (job->to || job->capacity))
    TALLY_TRY(tally_step_check_overlap(context, job, error));
  TALLY_TRY(prepare_locations(backend, job, params, error));
  tally_step_job guarded = *job;
  const tally_guarded call = {context, backend, job->from, params};
  if (!job->plan->reductions) TALLY_TRY(tally_check_sorted(&call, job->plan, error));
  TALLY_TRY(tally_guard_ahead(&call, &guarded.plan, &guarded.values, error));

  if (job->kind == TALLY_COMPACT && job->found)
    memset(job->found, 0, job->from->added * sizeof *job->found);
  if (job->from->count) TALLY_TRY(backend->table->step(backend, &guarded, error));
  if (job->misfit && *job->misfit != TALLY_NONE)
    return tally_refuse_write(job, *job->misfit, error);
  return check_room(job, error);
}

static tally_status run(tally_context *context, tally_step_job job, const tally_value *params,
                        const tally_scan_options *scan, tally_error *error) {
  const tally_fpstate callers = tally_fpstate_enter();
  tally_error cause;
  tally_status status = check_and_run(context, &job, params, scan, &cause);
  if (tally_workspace_retries(context, status))
    status = check_and_run(context, &job, params, scan, &cause);
  tally_fpstate_leave(&callers);
  if (!status) tally_call_count(context, job.from);
  return tally_pass_on(status, &cause, error);
}

tally_status tally_map(tally_context *context, const tally_plan *plan, const tally_blocks *from,
                       const tally_value *params, const tally_blocks *to, tally_error *error) {
  TALLY_REQUIRE(context, error);
  TALLY_REQUIRE(plan, error);
  TALLY_REQUIRE(from, error);
  TALLY_REQUIRE(to, error);
  int32_t misfit = TALLY_NONE;
  return run(context, (tally_step_job){TALLY_MAP, plan, from, .to = to, .misfit = &misfit}, params,
             NULL, error);
}

tally_status tally_scan(tally_context *context, const tally_plan *plan, const tally_blocks *from,
                        const tally_value *params, const tally_scan_options *options,
                        const tally_blocks *to, tally_error *error) {
  static const tally_scan_options defaults = {0};
  TALLY_REQUIRE(context, error);
  TALLY_REQUIRE(plan, error);
  TALLY_REQUIRE(from, error);
  TALLY_REQUIRE(to, error);
  if (!options) options = &defaults;
  TALLY_TRY(tally_check_reserved(options->reserved, sizeof options->reserved, "the scan's options",
                                 error));
  if ((unsigned)options->op > TALLY_SCAN_MAX)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "`op` is %d, which is no tally_scan_op",
                      (int)options->op);
  if (options->dimension < 0 || options->dimension >= plan->ndims)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "`dimension` is %d, and the blocks have dimensions 0 to %d",
                      options->dimension, plan->ndims - 1);
  int32_t misfit = TALLY_NONE;
  const tally_step_job job = {TALLY_SCAN,
                              plan,
                              from,
                              .to = to,
                              .dimension = options->dimension,
                              .exclusive = options->exclusive,
                              .misfit = &misfit};
  return run(context, job, params, options, error);
}

static tally_position position_of(const tally_blocks *blocks, int64_t element) {
  const tally_block_info block = tally_blocks_info(blocks, tally_blocks_find(blocks, element));
  tally_position position = {true, block.id};
  element -= block.start;
  for (int d = blocks->schema.ndims - 1; d >= 0; element /= block.extent[d--])
    position.index[d] = block.origin[d] + element % block.extent[d];
  return position;
}

tally_status tally_find_first(tally_context *context, const tally_plan *plan,
                              const tally_blocks *blocks, const tally_value *params,
                              tally_position *position, tally_error *error) {
  TALLY_REQUIRE(context, error);
  TALLY_REQUIRE(plan, error);
  TALLY_REQUIRE(blocks, error);
  TALLY_REQUIRE(position, error);
  int64_t first = TALLY_NONE;
  TALLY_TRY(run(context, (tally_step_job){TALLY_FIND_FIRST, plan, blocks, .found = &first}, params,
                NULL, error));
  *position = first == TALLY_NONE ? (tally_position){0} : position_of(blocks, first);
  return TALLY_OK;
}

tally_status tally_find_all(tally_context *context, const tally_plan *plan,
                            const tally_blocks *blocks, const tally_value *params, int64_t *numbers,
                            int64_t capacity, int64_t *count, tally_error *error) {
  TALLY_REQUIRE(context, error);
  TALLY_REQUIRE(plan, error);
  TALLY_REQUIRE(blocks, error);
  TALLY_REQUIRE(count, error);
  TALLY_TRY(tally_check_not_negative(capacity, "capacity", error));
  if (capacity) TALLY_REQUIRE(numbers, error);
  if ((uintptr_t)numbers % sizeof *numbers)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "`numbers` is not aligned to 8 bytes");
  if ((uint64_t)capacity > ((uintptr_t)-1 - (uintptr_t)numbers) / sizeof *numbers)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "`capacity` overflows the address space");
  int64_t found = 0;
  const tally_step_job job = {TALLY_FIND_ALL,       plan,           blocks, .numbers = numbers,
                              .capacity = capacity, .found = &found};
  const tally_status status = run(context, job, params, NULL, error);
  if (status == TALLY_OK || status == TALLY_ERROR_CAPACITY) *count = found;
  return status;
}

tally_status tally_compact(tally_context *context, const tally_plan *plan, const tally_blocks *from,
                           const tally_value *params, const tally_blocks *to, int64_t *counts,
                           tally_error *error) {
  TALLY_REQUIRE(context, error);
  TALLY_REQUIRE(plan, error);
  TALLY_REQUIRE(from, error);
  TALLY_REQUIRE(to, error);
  if (from->added) TALLY_REQUIRE(counts, error);
  return run(context, (tally_step_job){TALLY_COMPACT, plan, from, .to = to, .found = counts},
             params, NULL, error);
}
