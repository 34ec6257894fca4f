/* The checks and the binding of parameters that every call with a plan shares. */
#include "api/call.h"

#include "api/meshes/reach.h"
#include "api/schema.h"
#include "base/error.h"
#include "layout/arrays.h"
#include "ops/lookups.h"
#include "plan/evaluate.h"

#include <inttypes.h>
#include <string.h>

tally_status tally_call_check(const tally_plan *plan, const tally_blocks *blocks, bool on_device,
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
    if (input->shifted) TALLY_TRY(tally_check_reach(input, blocks, error));
    if (on_device && input->declared.fill)
      return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                        "computed column '%s' is a callback, which a device cannot run; pass its "
                        "values as an array",
                        input->declared.name);
  }
  return TALLY_OK;
}

/* An entry that the array lacks is NaN. A requirement on its length then fails the call. */
static tally_status read_edge(const tally_binding *binding, const int64_t *words, tally_word *value,
                              tally_error *error) {
  if (words[TALLY_ARRAY_MEMORY] == TALLY_DEVICE)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "array parameter '%s' holds the edges of bins, which a result remembers; "
                      "pass it in host memory, and Tally takes it to the device",
                      binding->declared.name);
  const int64_t k = binding->word - TALLY_ARRAY_ENTRIES;
  const tally_type type = tally_entry_type(words[TALLY_ARRAY_TYPE]);
  if (binding->word == TALLY_ARRAY_LENGTH) {
    value->integer = words[TALLY_ARRAY_EXTENT];
  } else if (k >= words[TALLY_ARRAY_EXTENT]) {
    value->real = NAN;
  } else {
    value->real =
        tally_entry_real(type, tally_array_address(words) + k * words[TALLY_ARRAY_STRIDE]);
  }
  return TALLY_OK;
}

tally_status tally_call_param(const tally_binding *binding, const tally_value *params,
                              tally_word *value, tally_error *error) {
  if (!params)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "`params` is NULL, but the plan uses parameter '%s'", binding->declared.name);
  if (binding->word == TALLY_NONE)
    return tally_param_word(&binding->declared, params[binding->param], value, error);
  int64_t words[TALLY_ARRAY_WORDS];
  TALLY_TRY(tally_describe_array(&binding->declared, params[binding->param], words, error));
  if (binding->word >= TALLY_ARRAY_WORDS) return read_edge(binding, words, value, error);
  value->integer = words[binding->word];
  return TALLY_OK;
}

tally_status tally_call_bind(const tally_plan *plan, const tally_value *params, tally_word *values,
                             tally_error *error) {
  for (const tally_binding *b = plan->bindings; b < plan->bindings + plan->nbindings; b++)
    TALLY_TRY(tally_call_param(b, params, values + b->node, error));
  tally_evaluate_call(plan, values);
  return TALLY_OK;
}

tally_status tally_call_values(tally_context *context, const tally_plan *plan,
                               const tally_value *params, tally_word **values, tally_error *error) {
  const int64_t bytes = tally_call_words(plan) * (int64_t)sizeof(tally_word);
  TALLY_TRY(tally_scratch_reserve(context, &context->values, bytes, error));
  *values = context->values.data;
  return tally_call_bind(plan, params, *values, error);
}

tally_status tally_call_reduce(tally_backend *backend, const tally_job *job, tally_error *error) {
  const tally_plan *plan = job->plan;
  memcpy(job->state, plan->empty_state, plan->state_words * sizeof(tally_word));
  if (!job->blocks->count || !plan->naccumulators) return TALLY_OK;
  return backend->table->reduce(backend, job, error);
}

tally_status tally_call_extra_pass(tally_backend *backend, const tally_job *job, bool *on_device,
                                   tally_error *error) {
  int64_t *device_calls = &backend->common->statistics.device_calls;
  const int64_t before = *device_calls;
  TALLY_TRY(tally_call_reduce(backend, job, error));
  if (on_device) *on_device = *device_calls > before;
  *device_calls = before;
  tally_evaluate_result(job->plan, job->state, job->values);
  return TALLY_OK;
}

void tally_call_count(tally_context *context, const tally_blocks *blocks) {
  tally_statistics *statistics = &context->common.statistics;
  statistics->calls++;
  statistics->elements = tally_wrap_add(statistics->elements, blocks->elements);
}
