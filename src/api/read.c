/* Reads the outputs of a result. */
#include "api/result.h"
#include "base/error.h"
#include "base/fpstate.h"
#include "jobs/tables/destination.h"
#include "plan/evaluate.h"

#include <inttypes.h>
#include <string.h>

/* Finishes all outputs at the first read, since a caller usually goes on to read the others. */
static void finish(tally_result *result) {
  if (result->finished) return;
  const tally_fpstate callers = tally_fpstate_enter();
  tally_result_bind(result, result->params);
  tally_evaluate_result(result->plan, result->state, result->values);
  tally_fpstate_leave(&callers);
  result->finished = true;
}

/* A real that is read as a double always fits. This only looks at its bits, so it is safe in the
 * caller's floating-point state. */
static tally_word real_value(tally_result *result, const tally_named_output *output) {
  finish(result);
  const tally_word value = result->values[output->real_node];
  return (value.integer & INT64_MAX) > tally_bits(INFINITY) ? tally_word_real(NAN) : value;
}

static __attribute__((noinline)) tally_status output_value(tally_result *result,
                                                           const tally_named_output *output,
                                                           tally_type type, tally_word *value,
                                                           tally_error *error) {
  finish(result);
  tally_word own = result->values[tally_node_for(output, type)];
  tally_store_form form = tally_form_for(output, type);
  /* Unsigned arithmetic that went below 0 is marked as overflowed, but still fits a signed integer.
   * An example is if(count(c) > 0, at(p, id), -1) for a u64 `id`. */
  if (type == TALLY_I64 && output->may_overflow && own.integer == TALLY_OVERFLOWED &&
      fabs(result->values[output->real_node].real) < 0x1p53) {
    own = result->values[output->real_node];
    form = (tally_store_form){true, type};
  }
  TALLY_TRY(tally_single_check(output, form, (tally_stored){0}, own, result->values, error));
  tally_store(form, (char *)value, own);
  return TALLY_OK;
}

static tally_status find_output(const tally_result *result, const char *name, bool position,
                                const tally_named_output **output, tally_error *error) {
  int32_t number = 0;
  TALLY_TRY(tally_find_output(&result->plan->output_names, name, &number, error));
  *output = &result->plan->outputs[number];
  if (((*output)->kind == TALLY_POSITION) == position) return TALLY_OK;
  if (position)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "output '%s' is a number, not a position", name);
  return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                    "output '%s' is a position: read it with tally_result_position%s", name,
                    result->grid.ndims ? "s" : "");
}

static tally_status read_output(tally_result *result, const char *name, bool position,
                                tally_type type, tally_word *value, tally_error *error) {
  const tally_named_output *output = NULL;
  TALLY_TRY(find_output(result, name, position, &output, error));
  if (result->grid.ndims)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "output '%s' is a table: read it with %s", name,
                      position ? "tally_result_positions" : "tally_result_read");
  if (type == TALLY_F64 && output->kind == TALLY_REAL) {
    *value = real_value(result, output);
    return TALLY_OK;
  }
  TALLY_TRY(tally_check_output_type(output, type, error));
  const tally_fpstate callers = tally_fpstate_enter();
  const tally_status status = output_value(result, output, type, value, error);
  tally_fpstate_leave(&callers);
  return status;
}

tally_status tally_result_real(tally_result *result, const char *name, double *value,
                               tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(value, error);
  tally_word word;
  TALLY_TRY(read_output(result, name, false, TALLY_F64, &word, error));
  *value = word.real;
  return TALLY_OK;
}

tally_status tally_result_integer(tally_result *result, const char *name, int64_t *value,
                                  tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(value, error);
  tally_word word;
  TALLY_TRY(read_output(result, name, false, TALLY_I64, &word, error));
  *value = word.integer;
  return TALLY_OK;
}

tally_status tally_result_unsigned(tally_result *result, const char *name, uint64_t *value,
                                   tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(value, error);
  tally_word word;
  TALLY_TRY(read_output(result, name, false, TALLY_U64, &word, error));
  *value = (uint64_t)word.integer;
  return TALLY_OK;
}

/* Splits an output into its high and low words. The low word is known exactly, and the output's
 * value as a real gives the high one, since its error is well below 2^63. */
static __attribute__((noinline)) tally_status words_of(tally_result *result,
                                                       const tally_named_output *output,
                                                       int64_t *high, uint64_t *low,
                                                       tally_error *error) {
  double real = 0;
  TALLY_TRY(tally_result_real(result, output->name, &real, error));
  if (!(fabs(real) < 0x1p106))
    return TALLY_FAIL(error, TALLY_ERROR_RANGE,
                      "output '%s' has no value, or overflows beyond 2^106 or inside an operation "
                      "such as %%; make it real, as in 1.0 * prod(x)",
                      output->name);
  *low = (uint64_t)result->values[output->low_node].integer;
  *high = (int64_t)rint((real - (double)*low) * 0x1p-64);
  return TALLY_OK;
}

tally_status tally_result_wide(tally_result *result, const char *name, int64_t *high, uint64_t *low,
                               tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(high, error);
  TALLY_REQUIRE(low, error);
  const tally_named_output *output = NULL;
  TALLY_TRY(find_output(result, name, false, &output, error));
  if (output->kind != TALLY_INTEGER)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "output '%s' is real: read it with tally_result_real", name);
  const tally_fpstate callers = tally_fpstate_enter();
  const tally_status status = words_of(result, output, high, low, error);
  tally_fpstate_leave(&callers);
  return status;
}

static tally_position position_of(const tally_word *state, int ndims) {
  tally_position position = {.found = state[TALLY_POSITION_FOUND].integer,
                             .block_id = state[tally_position_block_id(ndims)].integer};
  for (int d = 0; d < ndims; d++) position.index[d] = state[TALLY_POSITION_INDEX + d].integer;
  return position;
}

tally_status tally_result_position(tally_result *result, const char *name, tally_position *position,
                                   tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(position, error);
  tally_word offset;
  TALLY_TRY(read_output(result, name, true, TALLY_I64, &offset, error));
  *position = position_of(result->state + offset.integer, result->plan->ndims);
  return TALLY_OK;
}

tally_status tally_result_shape(const tally_result *result, tally_shape *shape,
                                tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(shape, error);
  *shape = tally_grid_shape(&result->grid);
  return TALLY_OK;
}

/* Lists the per-result nodes that `root` needs, in order, and returns how many there are. */
static int32_t list_needed(const tally_plan *plan, int32_t root, int32_t *list) {
  const int32_t first = plan->first[TALLY_PER_RESULT];
  memset(list, 0, plan->first[TALLY_NLEVELS] * sizeof *list);
  list[root] = true;
  for (int32_t n = root; n >= first; n--)
    for (int i = 0; list[n] && i < 3; i++)
      if (plan->nodes[n].arg[i] != TALLY_NONE) list[plan->nodes[n].arg[i]] = true;
  int32_t count = 0;
  for (int32_t n = first; n <= root; n++)
    if (list[n]) list[count++] = n;
  return count;
}

/* Returns whether every value fits. With `trial`, nothing is written. */
static bool read_table(tally_result *result, const tally_destination *destination, bool trial) {
  const tally_plan *plan = result->plan;
  const tally_store_form form = destination->form;
  const int32_t count = list_needed(plan, destination->node, result->needed);
  tally_result_bind(result, result->params);
  tally_cell_cursor cursor = {0};
  for (int64_t c = 0; c < result->grid.cells; c++) {
    const tally_word *state = result->state + c * plan->state_words;
    for (int32_t k = 0; k < count; k++)
      tally_evaluate_node(plan, result->needed[k], state, result->values);
    char *address = tally_destination_address(destination, &result->grid, &cursor);
    const tally_word value = result->values[destination->node];
    if (!trial)
      tally_store(form, address, value);
    else if (!tally_store_fits(form, tally_store_held(form, address), value))
      return false;
    tally_cell_next(&result->grid, &cursor);
  }
  return true;
}

static __attribute__((noinline)) tally_status read_array(tally_result *result,
                                                         const tally_named_output *output,
                                                         const tally_array *array,
                                                         tally_error *error) {
  const tally_destination to = tally_destination_of(&result->grid, output, array);
  if (!result->grid.ndims) {
    finish(result);
    TALLY_TRY(tally_single_check(output, to.form, tally_store_held(to.form, to.data),
                                 result->values[to.node], result->values, error));
  } else if (!tally_store_always_fits(to.form) && !read_table(result, &to, true)) {
    return tally_refuse_misfit(output, array->type, error);
  }
  read_table(result, &to, false);
  return TALLY_OK;
}

tally_status tally_result_read(tally_result *result, const char *name, const tally_array *array,
                               tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(array, error);
  const tally_named_output *output = NULL;
  TALLY_TRY(find_output(result, name, false, &output, error));
  TALLY_TRY(tally_destination_check(&result->grid, output, array, error));
  if (array->name && strcmp(array->name, name) != 0)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "output '%s' is to be read into an array whose `name` is '%s'; correct one",
                      name, array->name);
  if (array->memory == TALLY_DEVICE)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "a result cannot be read into device memory; read it on the host and use "
                      "tally_copy_in, or use tally_reduce_into");
  const tally_fpstate callers = tally_fpstate_enter();
  const tally_status status = read_array(result, output, array, error);
  tally_fpstate_leave(&callers);
  return status;
}

tally_status tally_result_positions(tally_result *result, const char *name,
                                    tally_position *positions, int64_t count, tally_error *error) {
  TALLY_REQUIRE(result, error);
  const tally_plan *plan = result->plan;
  const tally_named_output *output = NULL;
  TALLY_TRY(find_output(result, name, true, &output, error));
  if (count < result->grid.cells)
    return TALLY_FAIL(error, TALLY_ERROR_CAPACITY,
                      "the table has %" PRId64 " cells, and `count` is %" PRId64,
                      result->grid.cells, count);
  if (!result->grid.cells) return TALLY_OK;
  TALLY_REQUIRE(positions, error);
  tally_evaluate_node(plan, output->node, result->state, result->values);
  const tally_word *first = result->state + result->values[output->node].integer;
  for (int64_t c = 0; c < result->grid.cells; c++)
    positions[c] = position_of(first + c * plan->state_words, plan->ndims);
  return TALLY_OK;
}
