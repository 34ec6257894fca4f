/* Creates, resets and merges results, and checks that what is added to one has the same
 * parameters. */
#include "api/result.h"

#include "api/compound/parts.h"
#include "base/error.h"
#include "base/fpstate.h"
#include "plan/evaluate.h"
#include "plan/exact.h"
#include "plan/totals.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

tally_result *tally_result_open(tally_suballocator *memory, const tally_plan *plan,
                                const tally_grid *grid, int64_t state_words) {
  const tally_plan *extended = tally_extended(plan);
  const int64_t nnodes = tally_max(plan->first[TALLY_NLEVELS], extended->first[TALLY_NLEVELS]);
  const int64_t words = state_words + extended->state_words + 2 * (int64_t)plan->nbindings + nnodes;
  tally_result *made = tally_suballocate(
      memory, 1, sizeof(tally_result) + words * sizeof(tally_word) + nnodes * sizeof(int32_t));
  if (!made) return NULL;
  *made = (tally_result){plan, plan, .grid = *grid, .state = (tally_word *)(made + 1)};
  /* tally/exchange.h promises that the parameters directly follow the states. */
  made->incoming_params = made->state + state_words;
  made->params = made->incoming_params + plan->nbindings;
  made->incoming_state = made->params + plan->nbindings;
  made->values = made->incoming_state + extended->state_words;
  made->needed = (int32_t *)(made->values + nnodes);
  return made;
}

static tally_result *open_any(tally_suballocator *memory, const tally_plan *plan,
                              const tally_grid *grid) {
  if (plan->compound) return tally_compound_open(memory, plan, grid);
  return tally_result_open(memory, plan, grid, grid->cells * tally_extended(plan)->state_words);
}

tally_status tally_result_create_table(const tally_plan *plan, const tally_axes *axes,
                                       tally_result **result, tally_error *error) {
  TALLY_REQUIRE(plan, error);
  TALLY_REQUIRE(result, error);
  tally_grid grid;
  TALLY_TRY(tally_grid_make(plan, axes, NULL, &grid, error));
  tally_suballocator memory = {0};
  open_any(&memory, plan, &grid);
  char *base = calloc(1, memory.used);
  if (!base)
    return TALLY_FAIL(error, TALLY_ERROR_MEMORY, "out of memory for a result of %" PRId64 " bytes",
                      memory.used);
  *result = open_any(&(tally_suballocator){base}, plan, &grid);
  tally_result_reset(*result);
  return TALLY_OK;
}

tally_status tally_result_create(const tally_plan *plan, tally_result **result,
                                 tally_error *error) {
  TALLY_REQUIRE(plan, error);
  TALLY_REQUIRE(result, error);
  return tally_result_create_table(plan, NULL, result, error);
}

void tally_result_destroy(tally_result *result) { free(result); }

void tally_result_reset(tally_result *result) {
  if (!result) return;
  tally_result_clear(result);
  if (result->parts) tally_parts_reset(result);
}

void tally_result_clear(tally_result *result) {
  const tally_plan *plan = result->plan = result->plain;
  result->room = INT64_MAX;
  tally_states_empty(plan, result->state, result->grid.cells);
  memset(result->params, 0, plan->nbindings * sizeof(tally_word));
  result->started = result->finished = false;
}

void tally_result_extend(tally_result *result) {
  const tally_plan *plain = result->plain;
  const tally_plan *extended = tally_extended(plain);
  if (result->plan == extended) return;
  for (int64_t c = result->grid.cells - 1; c >= 0; c--)
    tally_totals_extend(plain, result->state + c * plain->state_words,
                        result->state + c * extended->state_words);
  result->plan = extended;
  result->finished = false;
}

bool tally_result_shorten(tally_result *result) {
  const tally_plan *plain = result->plain;
  const int64_t words = result->plan->state_words;
  for (int64_t c = 0; result->plan != plain && c < result->grid.cells; c++)
    if (!tally_totals_fit(plain, result->state + c * words)) return false;
  int64_t size = 0;
  for (int64_t c = 0; c < result->grid.cells; c++) {
    tally_word *state = result->state + c * plain->state_words;
    if (result->plan != plain)
      memmove(state, result->state + c * words, plain->state_words * sizeof *state);
    size = tally_max(size, tally_totals_size(plain, state));
  }
  result->plan = plain;
  result->room = INT64_MAX - size;
  result->finished = false;
  return true;
}

static tally_status refuse_param(const tally_binding *binding, tally_word given, tally_word held,
                                 tally_error *error) {
  const char *use =
      binding->in_outputs ? "outputs use it outside reductions" : "it sets the bins of a key";
#define MIXED(format)                                                                              \
  "parameter '%s' is " format " here, but was " format " for what the result holds; %s, so give "  \
  "the same value or reset the result first"
  if (binding->word != TALLY_NONE)
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                      "array parameter '%s' has other edges here than for what the result holds; "
                      "give the same edges or reset the result first",
                      binding->declared.name);
  if (binding->declared.type == TALLY_F64)
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH, MIXED("%.17g"), binding->declared.name,
                      given.real, held.real, use);
  if (binding->declared.type == TALLY_U64)
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH, MIXED("%" PRIu64), binding->declared.name,
                      (uint64_t)given.integer, (uint64_t)held.integer, use);
  return TALLY_FAIL(error, TALLY_ERROR_MISMATCH, MIXED("%" PRId64), binding->declared.name,
                    given.integer, held.integer, use);
#undef MIXED
}

static bool is_remembered(const tally_binding *binding, tally_word value) {
  return (binding->in_outputs || binding->in_bounds) && !tally_is_unknown_param(binding, value);
}

tally_status tally_result_check_params(const tally_result *result, const tally_word *params,
                                       tally_error *error) {
  for (int32_t b = 0; result->started && b < result->plan->nbindings; b++) {
    const tally_binding *binding = &result->plan->bindings[b];
    const tally_word held = result->params[b];
    if (is_remembered(binding, held) && is_remembered(binding, params[b]) &&
        held.integer != params[b].integer)
      return refuse_param(binding, params[b], held, error);
  }
  return TALLY_OK;
}

tally_status tally_result_check_known(const tally_result *result, bool bounds, tally_error *error) {
  for (int32_t b = 0; b < result->plan->nbindings; b++) {
    const tally_binding *binding = &result->plan->bindings[b];
    const bool in_outputs = binding->in_outputs || (result->parts && binding->in_bounds);
    if ((bounds ? binding->in_bounds : in_outputs) &&
        tally_is_unknown_param(binding, result->params[b]))
      return TALLY_FAIL(
          error, TALLY_ERROR_ARGUMENT,
          "the bytes that this result was unpacked from do not record parameter '%s'; "
          "give it to tally_reduce first, if need be with an empty list of blocks",
          binding->declared.name);
  }
  return TALLY_OK;
}

void tally_result_start(tally_result *result, const tally_word *params) {
  for (int64_t c = 0; result->plan->exact && c < result->grid.cells; c++)
    tally_exact_settle(result->plan, result->state + c * result->plan->state_words);
  for (int64_t c = 0; result->plan != result->plain && c < result->grid.cells; c++)
    tally_totals_settle(result->plain, result->state + c * result->plan->state_words);
  for (int32_t b = 0; b < result->plan->nbindings; b++) {
    const tally_binding *binding = &result->plan->bindings[b];
    if (is_remembered(binding, params[b]) ||
        (tally_is_unknown_param(binding, params[b]) && !result->started))
      result->params[b] = params[b];
  }
  result->started = true;
  result->finished = false;
}

void tally_result_merge_cell(const tally_result *result, tally_word *into, const tally_word *from) {
  if (result->plan == result->plain)
    tally_state_merge(result->plan, into, from);
  else
    tally_totals_merge(result->plain, into, from);
}

__attribute__((noinline)) void tally_result_absorb(tally_result *result, const tally_plan *plan,
                                                   const tally_word *state,
                                                   const tally_word *params) {
  const int64_t words = result->plan->state_words;
  const bool alike = plan->state_words == words;
  assert(plan->state_words <= words); /* an extended state never goes into a plain one */
  const bool copies = alike && !result->started;
  if (copies) memcpy(result->state, state, tally_result_words(result) * sizeof *state);
  for (int64_t c = 0; !copies && c < result->grid.cells; c++) {
    const tally_word *from = state + c * plan->state_words;
    if (!alike) tally_totals_extend(result->plain, from, result->incoming_state);
    if (state == result->state) /* a result merged with itself */
      memcpy(result->incoming_state, from, words * sizeof *from);
    if (!alike || state == result->state) from = result->incoming_state;
    tally_result_merge_cell(result, result->state + c * words, from);
  }
  tally_result_start(result, params);
}

void tally_result_bind(tally_result *result, const tally_word *params) {
  tally_bind_words(result->plan, params, result->values);
  result->finished = false;
}

tally_word tally_result_reading(const tally_result *result, int32_t output,
                                const tally_word *state) {
  const int32_t node = result->plan->outputs[output].node;
  tally_evaluate_node(result->plan, node, state, result->values);
  return result->values[node];
}

static tally_status merge(tally_result *into, const tally_result *from, tally_error *error) {
  TALLY_TRY(tally_result_check_params(into, from->params, error));
  if (into->parts) {
    TALLY_TRY(tally_parts_merge(into, from, error));
    tally_result_start(into, from->params);
    return TALLY_OK;
  }
  tally_result_extend(into);
  tally_result_absorb(into, from->plan, from->state, from->params);
  return TALLY_OK;
}

tally_status tally_result_merge(tally_result *into, const tally_result *from, tally_error *error) {
  TALLY_REQUIRE(into, error);
  TALLY_REQUIRE(from, error);
  if (!tally_hash_equal(into->plain->signature, from->plain->signature))
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                      "the results belong to different plans: their texts, options or selected "
                      "outputs differ");
  if (!tally_hash_equal(tally_grid_hash(&into->grid), tally_grid_hash(&from->grid)))
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                      "the results have different axes, origins or extents");
  if (!from->started) return TALLY_OK;
  const tally_fpstate callers = tally_fpstate_enter();
  const tally_status status = merge(into, from, error);
  tally_fpstate_leave(&callers);
  return status;
}
