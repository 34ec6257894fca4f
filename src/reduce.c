/* tally_reduce: check everything, let a back end reduce into a spare state, and only then change
 * the result. */
#include "context.h"
#include "error.h"
#include "fpstate.h"
#include "result.h"

#include <inttypes.h>
#include <string.h>

static tally_status check_inputs(const tally_plan *plan, const tally_blocks *blocks, bool on_device,
                                 tally_error *error) {
  if (!tally_hash_equal(plan->layout, blocks->layout))
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                      "the plan and the blocks were made from schemas whose dimensions, columns or "
                      "block parameters differ");
  for (const tally_input *input = plan->inputs; input < plan->inputs + plan->ninputs; input++) {
    if (blocks->first_null[input->column] >= 0)
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                        "block %" PRId64 ": the plan reads column '%s', whose `data` is NULL",
                        blocks->first_null[input->column], input->declared.name);
    if (on_device && input->declared.fill)
      return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                        "computed column '%s' is a callback, which a device cannot run; pass its "
                        "values as an array",
                        input->declared.name);
  }
  return TALLY_OK;
}

static tally_status take_params(tally_result *result, const tally_value *params,
                                tally_error *error) {
  for (int32_t b = 0; b < result->plan->nbindings; b++) {
    const tally_binding *binding = &result->plan->bindings[b];
    if (!params)
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                        "`params` is NULL, but the plan uses parameter '%s'",
                        binding->declared.name);
    TALLY_TRY(tally_param_word(&binding->declared, params[binding->param],
                               &result->incoming_params[b], error));
  }
  return tally_result_check_params(result, result->incoming_params, error);
}

static tally_status run(tally_backend *backend, const tally_blocks *blocks,
                        const tally_value *params, tally_result *result, tally_error *error) {
  const tally_plan *plan = result->plan;
  const tally_job job = {plan, blocks, result->values, result->incoming_state};
  TALLY_TRY(take_params(result, params, error));
  tally_result_bind(result, result->incoming_params);
  memcpy(job.state, plan->empty_state, plan->state_words * sizeof(tally_word));
  if (blocks->count && plan->naccumulators) TALLY_TRY(backend->table->reduce(backend, &job, error));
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
  TALLY_TRY(check_inputs(result->plan, blocks, backend != context->host, error));

  const tally_fpstate callers = tally_fpstate_enter();
  const tally_status status = run(backend, blocks, params, result, error);
  tally_fpstate_leave(&callers);
  if (status) return status;

  tally_statistics *statistics = &context->ledger.statistics;
  statistics->calls++;
  statistics->elements = tally_wrap_add(statistics->elements, blocks->elements);
  return TALLY_OK;
}
