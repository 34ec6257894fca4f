/* Checks the caller's output arrays, and words the errors for values that do not fit them. */
#include "jobs/tables/destination.h"

#include "base/error.h"

#define BAD_ARRAY(error, output, format, ...)                                                      \
  TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "the array for output '%s' " format, (output)->name,     \
             __VA_ARGS__)

tally_status tally_check_output_type(const tally_named_output *output, tally_type type,
                                     tally_error *error) {
  if (type == TALLY_U64 && output->kind == TALLY_REAL)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "output '%s' is real, and only an integer can be read as TALLY_U64; read it "
                      "as a real or a signed integer",
                      output->name);
  if (tally_type_is_real(type) || type == TALLY_I32 || type == TALLY_I64 || type == TALLY_U64)
    return TALLY_OK;
  return BAD_ARRAY(error, output,
                   "has type %d, not TALLY_F64, TALLY_F32, TALLY_I32, TALLY_I64 or TALLY_U64",
                   (int)type);
}

tally_status tally_destination_check(const tally_grid *grid, const tally_named_output *output,
                                     const tally_array *array, tally_error *error) {
  const tally_type type = array->type;
  TALLY_TRY(tally_check_reserved(array->reserved, sizeof array->reserved, "an array", error));
  TALLY_TRY(tally_check_output_type(output, type, error));
  if ((unsigned)array->memory > TALLY_SHARED)
    return BAD_ARRAY(error, output, "has `memory` %d, not TALLY_HOST, TALLY_DEVICE or TALLY_SHARED",
                     (int)array->memory);
  if (array->combine && !output->combiner)
    return BAD_ARRAY(error, output, "cannot be combined with it, since it is not a plain %s",
                     "sum, prod, count, min, max, any or all; accumulate in a result");
  if (!grid->cells) return TALLY_OK;
  if (!array->data) return BAD_ARRAY(error, output, "has a NULL `%s`", "data");

  int64_t strides[TALLY_MAX_DIMS];
  if (!tally_view_strides(&(tally_view){array->data, array->strides}, grid->extent, grid->ndims,
                          tally_type_size(type), strides))
    return BAD_ARRAY(error, output, "has strides that overflow the %s", "address space");
  for (int t = 0; t < grid->ndims; t++)
    if (grid->extent[t] > 1 && strides[t] > -tally_type_size(type) &&
        strides[t] < tally_type_size(type))
      return BAD_ARRAY(error, output, "overlaps itself along dimension %d; strides are in bytes",
                       t);
  return TALLY_OK;
}

tally_status tally_refuse_misfit(const tally_named_output *output, tally_type type,
                                 tally_error *error) {
  const char *name = type == TALLY_I32   ? "a 32-bit integer"
                     : type == TALLY_U64 ? "an unsigned 64-bit integer"
                                         : "a 64-bit integer";
  if (tally_type_is_real(type))
    return TALLY_FAIL(error, TALLY_ERROR_RANGE,
                      "output '%s' has an integer that a %d-bit real would round; read it as a "
                      "64-bit integer",
                      output->name, 8 * tally_type_size(type));
  if (output->kind == TALLY_REAL)
    return TALLY_FAIL(error, TALLY_ERROR_RANGE,
                      "output '%s' has a value that is NaN or does not fit %s; read it as a real",
                      output->name, name);
  if (output->may_overflow && type != TALLY_I32)
    return TALLY_FAIL(error, TALLY_ERROR_RANGE,
                      "output '%s' has a value that overflows %s, or is int() of NaN; read it as a "
                      "real or make it one, as in 1.0 * a * b, and give empty input a default "
                      "with if(count() > 0, ..., 0)",
                      output->name, name);
  const char *remedy = type == TALLY_I32 ? "a 64-bit one" : "a real";
  if (output->is_unsigned && type != TALLY_U64)
    remedy = "unsigned: TALLY_U64, or tally_result_unsigned";
  return TALLY_FAIL(error, TALLY_ERROR_RANGE,
                    "output '%s' has a value that does not fit %s; read it as %s", output->name,
                    name, remedy);
}

tally_status tally_single_check(const tally_named_output *output, tally_store_form form,
                                tally_stored held, tally_word value, const tally_word *values,
                                tally_error *error) {
  if (output->optional && !form.real && isnan(values[output->real_node].real) &&
      value.integer != TALLY_OVERFLOWED)
    return TALLY_FAIL(error, TALLY_ERROR_RANGE,
                      "output '%s' has no value, since the position of its at() selected nothing; "
                      "read it as a real to get NaN, or give it a default with if(count(...) > 0, "
                      "at(...), %s)",
                      output->name, output->is_unsigned ? "0" : "-1");
  if (tally_store_fits(form, held, value)) return TALLY_OK;
  if (form.flags & TALLY_TO_UNSIGNED) return tally_refuse_misfit(output, TALLY_U64, error);
  return tally_refuse_misfit(output, form.type, error);
}
