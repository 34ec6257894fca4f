#include "result.h"

#include "error.h"
#include "evaluate.h"
#include "fpstate.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

tally_status tally_result_create(const tally_plan *plan, tally_result **result,
                                 tally_error *error) {
  TALLY_REQUIRE(plan, error);
  TALLY_REQUIRE(result, error);
  const size_t words =
      2 * ((size_t)plan->state_words + plan->nbindings) + plan->first[TALLY_NLEVELS];
  tally_result *made = calloc(1, sizeof *made + words * sizeof(tally_word));
  if (!made) return TALLY_OUT_OF_MEMORY(error, "the result");
  made->plan = plan;
  made->state = (tally_word *)(made + 1);
  made->incoming_state = made->state + plan->state_words;
  made->params = made->incoming_state + plan->state_words;
  made->incoming_params = made->params + plan->nbindings;
  made->values = made->incoming_params + plan->nbindings;
  tally_result_reset(made);
  *result = made;
  return TALLY_OK;
}

void tally_result_destroy(tally_result *result) { free(result); }

void tally_result_reset(tally_result *result) {
  if (!result) return;
  const tally_plan *plan = result->plan;
  memcpy(result->state, plan->empty_state, plan->state_words * sizeof(tally_word));
  memset(result->params, 0, plan->nbindings * sizeof(tally_word));
  result->started = result->finished = false;
}

void tally_state_merge(const tally_plan *plan, tally_word *into, const tally_word *from) {
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &plan->accumulators[a];
    tally_form_merge(&accumulator->form, accumulator->pairs, into + accumulator->offset,
                     from + accumulator->offset);
  }
}

tally_status tally_result_check_params(const tally_result *result, const tally_word *params,
                                       tally_error *error) {
  for (int32_t b = 0; result->started && b < result->plan->nbindings; b++) {
    const tally_binding *binding = &result->plan->bindings[b];
    const tally_word held = result->params[b];
    if (!binding->kept || held.integer == params[b].integer) continue;
#define MIXED(format)                                                                              \
  "parameter '%s' is " format " here, but was " format " for what the result holds; outputs use "  \
  "it outside reductions, so reset the result first"
    if (binding->declared.type == TALLY_F64)
      return TALLY_FAIL(error, TALLY_ERROR_MISMATCH, MIXED("%.17g"), binding->declared.name,
                        params[b].real, held.real);
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH, MIXED("%" PRId64), binding->declared.name,
                      params[b].integer, held.integer);
#undef MIXED
  }
  return TALLY_OK;
}

__attribute__((noinline)) void tally_result_absorb(tally_result *result, const tally_word *state,
                                                   const tally_word *params) {
  const tally_plan *plan = result->plan;
  if (result->started) {
    tally_state_merge(plan, result->state, state);
  } else {
    memcpy(result->state, state, plan->state_words * sizeof *state);
    memcpy(result->params, params, plan->nbindings * sizeof *params);
  }
  result->started = true;
  result->finished = false;
}

void tally_result_bind(tally_result *result, const tally_word *params) {
  const tally_plan *plan = result->plan;
  for (int32_t b = 0; b < plan->nbindings; b++) result->values[plan->bindings[b].node] = params[b];
  tally_evaluate_call(plan, result->values);
  result->finished = false;
}

static tally_status merge(tally_result *into, const tally_result *from, tally_error *error) {
  TALLY_TRY(tally_result_check_params(into, from->params, error));
  /* Through a copy, so that a result may be merged with itself. */
  memcpy(into->incoming_state, from->state, into->plan->state_words * sizeof(tally_word));
  tally_result_absorb(into, into->incoming_state, from->params);
  return TALLY_OK;
}

tally_status tally_result_merge(tally_result *into, const tally_result *from, tally_error *error) {
  TALLY_REQUIRE(into, error);
  TALLY_REQUIRE(from, error);
  if (!tally_hash_equal(into->plan->identity, from->plan->identity))
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                      "the results belong to different plans: their schemas, texts or selected "
                      "outputs differ");
  if (!from->started) return TALLY_OK;
  const tally_fpstate callers = tally_fpstate_enter();
  const tally_status status = merge(into, from, error);
  tally_fpstate_leave(&callers);
  return status;
}

/* Finishes all outputs at the first read, since a caller usually goes on to read the others. */
static __attribute__((noinline)) tally_word output_value(tally_result *result,
                                                         const tally_named_output *output,
                                                         tally_kind wanted) {
  if (!result->finished) {
    tally_result_bind(result, result->params);
    tally_evaluate_result(result->plan, result->state, result->values);
    result->finished = true;
  }
  const tally_word value = result->values[output->node];
  if (output->kind != TALLY_REAL)
    return wanted == TALLY_REAL ? tally_word_real((double)value.integer) : value;
  if (wanted == TALLY_INTEGER) return tally_word_integer(tally_truncate(value.real));
  return isnan(value.real) ? tally_word_real(NAN) : value;
}

static tally_status read_output(tally_result *result, const char *name, tally_kind wanted,
                                tally_word *value, tally_error *error) {
  int32_t number = 0;
  TALLY_TRY(tally_find_output(&result->plan->output_names, name, &number, error));
  const tally_named_output *output = &result->plan->outputs[number];
  if (output->kind == TALLY_POSITION && wanted != TALLY_POSITION)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "output '%s' is a position: read it with tally_result_position", name);
  if (output->kind != TALLY_POSITION && wanted == TALLY_POSITION)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "output '%s' is a number, not a position", name);
  const tally_fpstate callers = tally_fpstate_enter();
  *value = output_value(result, output, wanted);
  tally_fpstate_leave(&callers);
  return TALLY_OK;
}

tally_status tally_result_real(tally_result *result, const char *name, double *value,
                               tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(value, error);
  tally_word word;
  TALLY_TRY(read_output(result, name, TALLY_REAL, &word, error));
  *value = word.real;
  return TALLY_OK;
}

tally_status tally_result_integer(tally_result *result, const char *name, int64_t *value,
                                  tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(value, error);
  tally_word word;
  TALLY_TRY(read_output(result, name, TALLY_INTEGER, &word, error));
  *value = word.integer;
  return TALLY_OK;
}

tally_status tally_result_position(tally_result *result, const char *name, tally_position *position,
                                   tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(position, error);
  tally_word offset;
  TALLY_TRY(read_output(result, name, TALLY_POSITION, &offset, error));
  const tally_word *state = result->state + offset.integer;
  const int ndims = result->plan->ndims;
  *position = (tally_position){.found = state[TALLY_PLACE_FOUND].integer,
                               .block_id = state[tally_place_block_id(ndims)].integer};
  for (int d = 0; d < ndims; d++) position->index[d] = state[TALLY_PLACE_INDEX + d].integer;
  return TALLY_OK;
}
