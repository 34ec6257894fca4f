/* The sums of a matrix's rows or columns by key. Each is a table job that keeps one dimension of
 * the matrix, and whose key and weight are broadcast along it. */
#include "api/context.h"
#include "api/internal_plans.h"
#include "api/tables/into.h"
#include "base/error.h"

#include <inttypes.h>

enum { ROWS, COLUMNS };

/* The plans, without weights and with them. The count of keys comes from each call's grid. */
enum { VALUES, KEYS, WEIGHTS, INPUTS };
static const tally_internal_text texts[] = {
    {"by keys into 1; sums = sum(values)", 2, INPUTS, {"values", "keys", "weights"}},
    {"by keys into 1; sums = sum(weights * values)", 2, INPUTS, {"values", "keys", "weights"}}};

#define REFUSE(error, ...) TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, __VA_ARGS__)

static tally_status check_type(tally_type type, const char *name, tally_error *error) {
  if ((unsigned)type <= TALLY_U64) return TALLY_OK;
  return REFUSE(error, "the matrix's `%s` is %d, which is not a type that can be summed", name,
                (int)type);
}

static tally_status check_matrix(const tally_keyed_matrix *matrix, tally_error *error) {
  TALLY_TRY(tally_check_reserved(matrix->reserved, sizeof matrix->reserved, "the matrix", error));
  if (matrix->rows < 0 || matrix->columns < 0)
    return REFUSE(error, "the matrix has %" PRId64 " rows and %" PRId64 " columns", matrix->rows,
                  matrix->columns);
  TALLY_TRY(check_type(matrix->value_type, "value_type", error));
  if (matrix->weights.data) TALLY_TRY(check_type(matrix->weight_type, "weight_type", error));
  if ((unsigned)matrix->key_type > TALLY_U64 || tally_type_is_real(matrix->key_type))
    return REFUSE(error, "the matrix's `key_type` is %d; set it to an integer type, such as %s",
                  (int)matrix->key_type, "TALLY_I32");
  if (matrix->rows && matrix->columns && !(matrix->values.data && matrix->keys.data))
    return REFUSE(error, "the `data` of the matrix's `%s` is NULL",
                  matrix->values.data ? "keys" : "values");
  return TALLY_OK;
}

static tally_status count_keys(const tally_keyed_sum_options *options, int64_t extent,
                               int64_t *nkeys, tally_error *error) {
  TALLY_TRY(
      tally_check_reserved(options->reserved, sizeof options->reserved, "the options", error));
  if (extent < 1) return REFUSE(error, "`extent` is %" PRId64 ", and must be positive", extent);
  if (options->nkeys < 0 || options->nkeys > extent)
    return REFUSE(error, "`nkeys` is %" PRId64 ", and the sums have room for %" PRId64,
                  options->nkeys, extent);
  *nkeys = options->nkeys ? options->nkeys : extent;
  return TALLY_OK;
}

static tally_internal_variant variant_of(const tally_keyed_matrix *matrix,
                                         const tally_keyed_sum_options *options) {
  const bool weighted = matrix->weights.data != NULL;
  return (tally_internal_variant){
      {matrix->value_type, matrix->key_type, weighted ? matrix->weight_type : TALLY_F64},
      matrix->memory,
      options->drop_keys != 0,
      options->exact != 0};
}

static tally_status bind_matrix(const tally_internal_plan *plan, const tally_keyed_matrix *matrix,
                                int keyed, tally_error *error) {
  tally_view views[INPUTS] = {matrix->values, matrix->keys, matrix->weights};
  int64_t strides[INPUTS][2] = {0};
  for (int c = KEYS; c < INPUTS && views[c].data; c++) {
    strides[c][keyed] =
        views[c].strides ? *views[c].strides : tally_type_size(plan->variant.types[c]);
    views[c].strides = strides[c];
  }
  return tally_blocks_add(
      plan->blocks, &(tally_block){{matrix->rows, matrix->columns}, .views = views}, 1, error);
}

/* A table has its axis first and its key last, whichever way round the sums have them. */
static tally_status table_strides(const tally_array *sums, int keyed, int64_t kept_extent,
                                  int64_t extent, int64_t strides[2], tally_error *error) {
  const int64_t size = tally_type_size(sums->type);
  int64_t own[2] = {0, size};
  if (sums->strides) {
    own[ROWS] = sums->strides[ROWS];
    own[COLUMNS] = sums->strides[COLUMNS];
  } else if (__builtin_mul_overflow(keyed == ROWS ? kept_extent : extent, size, &own[ROWS])) {
    return REFUSE(error, "the size of a row of the sums overflows");
  }
  strides[0] = own[!keyed];
  strides[1] = own[keyed];
  return TALLY_OK;
}

static tally_status sum_by_key(tally_context *context, const tally_keyed_matrix *matrix,
                               const tally_keyed_sum_options *options, const tally_array *sums,
                               int64_t extent, int keyed, tally_error *error) {
  static const tally_keyed_sum_options defaults = {0};
  if (!options) options = &defaults;
  int64_t nkeys = 0;
  TALLY_TRY(check_matrix(matrix, error));
  TALLY_TRY(count_keys(options, extent, &nkeys, error));
  const tally_internal_variant variant = variant_of(matrix, options);
  const tally_internal_plan *plan = NULL;
  TALLY_TRY(tally_internal_plan_for(&context->internal_plans, &texts[matrix->weights.data != NULL],
                                    &variant, &plan, error));
  TALLY_TRY(bind_matrix(plan, matrix, keyed, error));

  const tally_axes axes = {1, {!keyed}, .extent = {keyed == ROWS ? matrix->columns : matrix->rows}};
  tally_grid grid;
  int64_t strides[2];
  TALLY_TRY(tally_grid_make(plan->plan, &axes, &nkeys, &grid, error));
  TALLY_TRY(table_strides(sums, keyed, axes.extent[0], extent, strides, error));
  tally_array array = *sums;
  array.strides = strides;
  array.name = NULL;
  tally_table_job job = {plan->plan, plan->blocks, .grid = &grid, .arrays = &array};
  return tally_table_into_arrays(context, &job, NULL, error);
}

tally_status tally_sum_columns_by_key(tally_context *context, const tally_keyed_matrix *matrix,
                                      const tally_keyed_sum_options *options,
                                      const tally_array *sums, int64_t extent, tally_error *error) {
  TALLY_REQUIRE(context, error);
  TALLY_REQUIRE(matrix, error);
  TALLY_REQUIRE(sums, error);
  return sum_by_key(context, matrix, options, sums, extent, COLUMNS, error);
}

tally_status tally_sum_rows_by_key(tally_context *context, const tally_keyed_matrix *matrix,
                                   const tally_keyed_sum_options *options, const tally_array *sums,
                                   int64_t extent, tally_error *error) {
  TALLY_REQUIRE(context, error);
  TALLY_REQUIRE(matrix, error);
  TALLY_REQUIRE(sums, error);
  return sum_by_key(context, matrix, options, sums, extent, ROWS, error);
}
