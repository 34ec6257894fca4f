/* Reads the outputs of a result. */
#include "api/compound/parts.h"
#include "base/error.h"
#include "base/fpstate.h"
#include "jobs/tables/destination.h"
#include "plan/evaluate.h"

#include <inttypes.h>
#include <string.h>

/* Goes through the cells of one output. */
typedef struct reader {
  tally_result *result;
  const tally_named_output *output;
  int32_t count; /* of the nodes that it needs, which are in the result's `needed` */
} reader;

static reader start_reading(tally_result *result, const tally_named_output *output,
                            const int32_t *roots, int32_t nroots) {
  if (result->parts)
    tally_finish_parts(result);
  else
    tally_result_bind(result, result->params);
  return (reader){result, output, tally_list_needed(result->plan, roots, nroots, result->needed)};
}

/* Computes the nodes of a cell. For a position, it returns the state that its offset is in. */
static const tally_word *read_cell(const reader *r, int64_t number) {
  const tally_result *result = r->result;
  if (result->parts) {
    tally_cell cell;
    tally_cell_at(result->plain->compound, r->output->table, number, &cell);
    tally_evaluate_cell(result, r->count, &cell);
    return r->output->kind == TALLY_POSITION
               ? tally_state_of_reading(result, r->output->node, &cell)
               : NULL;
  }
  const tally_word *state = result->state + number * result->plan->state_words;
  for (int32_t k = 0; k < r->count; k++)
    tally_evaluate_node(result->plan, result->needed[k], state, result->values);
  return state;
}

/* Computes a single value. An ordinary plan finishes all its outputs at the first read, since a
 * caller usually goes on to read the others. */
static void finish(tally_result *result, const tally_named_output *output) {
  if (result->finished && !result->parts) return;
  const tally_fpstate callers = tally_fpstate_enter();
  if (result->parts) {
    const reader r = start_reading(result, output, (int32_t[]){output->node, output->real_node}, 2);
    read_cell(&r, 0);
  } else {
    tally_result_bind(result, result->params);
    tally_evaluate_result(result->plan, result->state, result->values);
    result->finished = true;
  }
  tally_fpstate_leave(&callers);
}

static bool is_table(const tally_result *result, const tally_named_output *output) {
  return result->grid.ndims || output->table;
}

/* A real that is read as a double always fits. This only looks at its bits, so it is safe in the
 * caller's floating-point state. */
static tally_word real_value(tally_result *result, const tally_named_output *output) {
  finish(result, output);
  const tally_word value = result->values[output->real_node];
  return (value.integer & INT64_MAX) > tally_bits(INFINITY) ? tally_word_real(NAN) : value;
}

static __attribute__((noinline)) tally_status output_value(tally_result *result,
                                                           const tally_named_output *output,
                                                           tally_type type, tally_word *value,
                                                           tally_error *error) {
  finish(result, output);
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
  TALLY_TRY(tally_result_check_known(result, false, error));
  *output = &result->plan->outputs[number];
  if (((*output)->kind == TALLY_POSITION) == position) return TALLY_OK;
  if (position)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "output '%s' is a number, not a position", name);
  return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                    "output '%s' is a position: read it with tally_result_position%s", name,
                    is_table(result, *output) ? "s" : "");
}

static tally_status find_single(const tally_result *result, const char *name, bool position,
                                const tally_named_output **output, tally_error *error) {
  TALLY_TRY(find_output(result, name, position, output, error));
  if (!is_table(result, *output)) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "output '%s' is a table: read it with %s", name,
                    position ? "tally_result_positions" : "tally_result_read");
}

static tally_status read_output(tally_result *result, const char *name, tally_type type,
                                tally_word *value, tally_error *error) {
  const tally_named_output *output = NULL;
  TALLY_TRY(find_single(result, name, false, &output, error));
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
  TALLY_TRY(read_output(result, name, TALLY_F64, &word, error));
  *value = word.real;
  return TALLY_OK;
}

tally_status tally_result_integer(tally_result *result, const char *name, int64_t *value,
                                  tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(value, error);
  tally_word word;
  TALLY_TRY(read_output(result, name, TALLY_I64, &word, error));
  *value = word.integer;
  return TALLY_OK;
}

tally_status tally_result_unsigned(tally_result *result, const char *name, uint64_t *value,
                                   tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(value, error);
  tally_word word;
  TALLY_TRY(read_output(result, name, TALLY_U64, &word, error));
  *value = (uint64_t)word.integer;
  return TALLY_OK;
}

/* Splits an output into its high and low words. The low word is known exactly, and the output's
 * value as a real gives the high one, since its error is well below 2^63. */
static bool split(const tally_word *values, const tally_named_output *output, int64_t *high,
                  uint64_t *low) {
  const tally_word value = values[output->real_node];
  const double real = output->real_node == output->node ? (double)value.integer : value.real;
  if (!(fabs(real) < 0x1p106)) return false;
  *low = (uint64_t)values[output->low_node].integer;
  *high = (int64_t)rint((real - (double)*low) * 0x1p-64);
  return true;
}

static __attribute__((noinline)) tally_status words_of(tally_result *result,
                                                       const tally_named_output *output,
                                                       int64_t *high, uint64_t *low,
                                                       tally_error *error) {
  double real = 0;
  TALLY_TRY(tally_result_real(result, output->name, &real, error));
  if (split(result->values, output, high, low)) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_RANGE,
                    "output '%s' has no value, or overflows beyond 2^106 or inside an operation "
                    "such as %%; make it real, as in 1.0 * prod(x)",
                    output->name);
}

static tally_status find_integer(const tally_result *result, const char *name,
                                 const tally_named_output **output, tally_error *error) {
  TALLY_TRY(find_output(result, name, false, output, error));
  if ((*output)->kind == TALLY_INTEGER) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "output '%s' is real: read it with %s", name,
                    is_table(result, *output) ? "tally_result_read" : "tally_result_real");
}

static tally_status check_room(const tally_result *result, const tally_named_output *output,
                               int64_t count, int64_t *cells, tally_error *error) {
  *cells = tally_grid_of_output(result->plain, &result->grid, output).cells;
  if (count >= *cells) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_CAPACITY,
                    "the table has %" PRId64 " cells, and `count` is %" PRId64, *cells, count);
}

tally_status tally_result_wide(tally_result *result, const char *name, int64_t *high, uint64_t *low,
                               tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(high, error);
  TALLY_REQUIRE(low, error);
  const tally_named_output *output = NULL;
  TALLY_TRY(find_integer(result, name, &output, error));
  const tally_fpstate callers = tally_fpstate_enter();
  const tally_status status = words_of(result, output, high, low, error);
  tally_fpstate_leave(&callers);
  return status;
}

static __attribute__((noinline)) void read_wide_cells(tally_result *result,
                                                      const tally_named_output *output,
                                                      int64_t *high, uint64_t *low, int64_t cells) {
  const reader r = start_reading(result, output, (int32_t[]){output->node, output->real_node}, 2);
  for (int64_t c = 0; c < cells; c++) {
    read_cell(&r, c);
    if (!split(result->values, output, &high[c], &low[c])) high[c] = INT64_MIN, low[c] = 0;
  }
}

tally_status tally_result_wide_cells(tally_result *result, const char *name, int64_t *highs,
                                     uint64_t *lows, int64_t count, tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(highs, error);
  TALLY_REQUIRE(lows, error);
  const tally_named_output *output = NULL;
  int64_t cells = 0;
  TALLY_TRY(find_integer(result, name, &output, error));
  TALLY_TRY(check_room(result, output, count, &cells, error));
  const tally_fpstate callers = tally_fpstate_enter();
  read_wide_cells(result, output, highs, lows, cells);
  tally_fpstate_leave(&callers);
  return TALLY_OK;
}

static int dimensions_of_position(const reader *r) {
  return tally_dimensions_of_position(r->result->plain, r->output);
}

static const tally_word *read_position(const reader *r, int64_t number) {
  const tally_word *state = read_cell(r, number);
  return state + r->result->values[r->output->node].integer;
}

/* A cell's position is numbered among the keys that were reduced, with the last fastest. */
static tally_numbering numbering_of(const reader *r, const tally_numbering *of_elements) {
  const tally_part *part = tally_part_of_position(r->result->plain, r->output);
  if (!part || !part->domain.over) return *of_elements;
  const tally_compound *compound = r->result->plain->compound;
  const tally_grid grid =
      tally_grid_of_table(compound, &(tally_grid){.cells = 1}, part->domain.over);
  tally_numbering numbering = {0};
  for (int t = compound->tables[part->domain.table].nkeys; t < grid.ndims; t++)
    numbering.pitch[t] = grid.pitch[t];
  return numbering;
}

static __attribute__((noinline)) void read_positions(tally_result *result,
                                                     const tally_named_output *output,
                                                     tally_position *positions, int64_t cells) {
  const tally_fpstate callers = tally_fpstate_enter();
  const reader r = start_reading(result, output, &output->node, 1);
  const int ndims = dimensions_of_position(&r);
  for (int64_t c = 0; c < cells; c++) {
    const tally_word *state = read_position(&r, c);
    positions[c] = (tally_position){.found = state[TALLY_POSITION_FOUND].integer,
                                    .block_id = state[tally_position_block_id(ndims)].integer};
    for (int d = 0; d < ndims; d++) positions[c].index[d] = state[TALLY_POSITION_INDEX + d].integer;
  }
  tally_fpstate_leave(&callers);
}

tally_status tally_result_position(tally_result *result, const char *name, tally_position *position,
                                   tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(position, error);
  const tally_named_output *output = NULL;
  TALLY_TRY(find_single(result, name, true, &output, error));
  read_positions(result, output, position, 1);
  return TALLY_OK;
}

tally_status tally_result_store(tally_result *result, const tally_named_output *output,
                                const tally_array *array, const tally_numbering *numbering,
                                bool trial, tally_error *error) {
  const tally_grid grid = tally_grid_of_output(result->plain, &result->grid, output);
  const tally_destination to = tally_destination_of(&grid, output, array);
  if (trial && !grid.ndims && !to.position) {
    finish(result, output);
    return tally_single_check(output, to.form, tally_store_held(to.form, to.data),
                              result->values[to.node], result->values, error);
  }
  if (trial && tally_store_always_fits(to.form)) return TALLY_OK;
  const reader r = start_reading(result, output, &to.node, 1);
  const tally_numbering numbers = to.position ? numbering_of(&r, numbering) : (tally_numbering){0};
  tally_cell_cursor cursor = {0};
  for (int64_t c = 0; c < grid.cells; c++, tally_cell_next(&grid, &cursor)) {
    tally_word value;
    if (to.position) {
      value.integer =
          tally_position_number(&numbers, read_position(&r, c), dimensions_of_position(&r));
    } else {
      read_cell(&r, c);
      value = result->values[to.node];
    }
    char *address = tally_destination_address(&to, &grid, &cursor);
    if (!trial)
      tally_store(to.form, address, value);
    else if (!tally_store_fits(to.form, tally_store_held(to.form, address), value))
      return tally_refuse_misfit(output, array->type, error);
  }
  return TALLY_OK;
}

/* Whether the output is the position of a table's cell, which needs no blocks to be numbered. */
static bool is_position_of_cell(tally_result *result, const char *name) {
  const tally_named_output *output = NULL;
  return result->parts && !find_output(result, name, true, &output, NULL) &&
         tally_part_of_position(result->plain, output)->domain.over;
}

tally_status tally_result_read(tally_result *result, const char *name, const tally_array *array,
                               tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(array, error);
  const tally_named_output *output = NULL;
  TALLY_TRY(find_output(result, name, is_position_of_cell(result, name), &output, error));
  const tally_grid grid = tally_grid_of_output(result->plain, &result->grid, output);
  TALLY_TRY(tally_destination_check(&grid, output, array, error));
  if (array->name && strcmp(array->name, name) != 0)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "output '%s' is to be read into an array whose `name` is '%s'; correct one",
                      name, array->name);
  if (array->memory == TALLY_DEVICE)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "a result cannot be read into device memory; read it on the host and use "
                      "tally_copy_in, or use tally_reduce_into");
  const tally_fpstate callers = tally_fpstate_enter();
  static const tally_numbering unused; /* since it is no position of an element */
  tally_status status = tally_result_store(result, output, array, &unused, true, error);
  if (!status) status = tally_result_store(result, output, array, &unused, false, error);
  tally_fpstate_leave(&callers);
  return status;
}

tally_status tally_result_positions(tally_result *result, const char *name,
                                    tally_position *positions, int64_t count, tally_error *error) {
  TALLY_REQUIRE(result, error);
  const tally_named_output *output = NULL;
  TALLY_TRY(find_output(result, name, true, &output, error));
  int64_t cells = 0;
  TALLY_TRY(check_room(result, output, count, &cells, error));
  if (!cells) return TALLY_OK;
  TALLY_REQUIRE(positions, error);
  read_positions(result, output, positions, cells);
  return TALLY_OK;
}
