/* Checks a caller's schema and the values of its parameters, and copies the schema. */
#include "api/schema.h"

#include "base/error.h"
#include "language/lexer.h"
#include "layout/arrays.h"

#include <string.h>

/* The most parameters in a schema. No plan text is long enough to use more, and sums of such counts
 * cannot overflow. */
enum { MAX_PARAMS = TALLY_MAX_TEXT };

static tally_status check_count(const char *field, int32_t count, int32_t limit, const void *list,
                                const char *things, tally_error *error) {
  if (count < 0)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "the schema's `n%s` is negative (%d)", field,
                      count);
  if (count > limit)
    return TALLY_FAIL(error, TALLY_ERROR_LIMIT, "the schema has %d %s, and the limit is %d", count,
                      things, limit);
  if (count && !list)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "the schema's `%s` is NULL, with `n%s` %d",
                      field, field, count);
  return TALLY_OK;
}

/* Checks a name and replaces it with a copy. */
static tally_status keep_name(const char **name, const char *what, int32_t number,
                              tally_arena *arena, tally_error *error) {
  if (!*name)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "the name of %s %d is NULL", what, number);
  const tally_text text = tally_text_of(*name);
  if (!tally_is_name(text))
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "%s %d is called '%.*s', which a plan cannot spell: a name has ASCII "
                      "letters, digits and _, starts with no digit, and is not and, or or not",
                      what, number, TALLY_SHOW(text));
  *name = tally_arena_text(arena, text.start, text.length);
  return *name ? TALLY_OK : TALLY_OUT_OF_MEMORY(error, "the schema");
}

static bool is_computed_type(tally_type type) { return type == TALLY_F64 || type == TALLY_I64; }

static tally_status copy_columns(const tally_column **columns, int32_t count, tally_arena *arena,
                                 tally_error *error) {
  tally_column *copy = TALLY_NEW(arena, tally_column, count);
  if (!copy) return TALLY_OUT_OF_MEMORY(error, "the schema");
  for (int32_t c = 0; c < count; c++) {
    tally_column *column = memcpy(&copy[c], &(*columns)[c], sizeof *column);
    TALLY_TRY(keep_name(&column->name, "column", c, arena, error));
    TALLY_TRY(tally_check_reserved(column->reserved, sizeof column->reserved, "a column", error));
    if ((unsigned)column->type >= TALLY_NTYPES)
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "column '%s' has the unknown type %d",
                        column->name, (int)column->type);
    if (column->fill && !is_computed_type(column->type))
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                        "the type of computed column '%s' must be TALLY_F64 or TALLY_I64",
                        column->name);
  }
  *columns = copy;
  return TALLY_OK;
}

static bool is_array_type(tally_type type) {
  return (int)type >= TALLY_ARRAY_1D && tally_array_ndims(type) <= TALLY_MAX_ARRAY_DIMS &&
         (int)tally_entry_type(type) < TALLY_NTYPES;
}

static tally_status copy_params(const tally_param **params, int32_t count, const char *what,
                                tally_arena *arena, tally_error *error) {
  tally_param *copy = TALLY_NEW(arena, tally_param, count);
  if (!copy) return TALLY_OUT_OF_MEMORY(error, "the schema");
  for (int32_t p = 0; p < count; p++) {
    copy[p] = (*params)[p];
    TALLY_TRY(keep_name(&copy[p].name, what, p, arena, error));
    if (!is_computed_type(copy[p].type) && copy[p].type != TALLY_U64 &&
        !is_array_type(copy[p].type))
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                        "the type of %s '%s' must be TALLY_F64, TALLY_I64 or TALLY_U64, or any "
                        "type with TALLY_ARRAY_1D, 2D or 3D",
                        what, copy[p].name);
  }
  *params = copy;
  return TALLY_OK;
}

static tally_status check_distinct(const tally_schema *schema, tally_arena *arena,
                                   tally_error *error) {
  const int32_t count = schema->ncolumns + schema->nparams + schema->nblock_params;
  tally_names names;
  if (!tally_names_init(&names, count, arena)) return TALLY_OUT_OF_MEMORY(error, "the schema");
  for (int32_t n = 0; n < count; n++) {
    const tally_text name = tally_text_of(tally_schema_name(schema, n));
    if (tally_names_add(&names, name, n) != n)
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "the schema declares '%.*s' twice",
                        TALLY_SHOW(name));
  }
  return TALLY_OK;
}

tally_status tally_schema_copy(const tally_schema *schema, tally_arena *arena, tally_schema *copy,
                               tally_error *error) {
  tally_schema s = *schema;
  TALLY_TRY(tally_check_reserved(s.reserved, sizeof s.reserved, "the schema", error));
  TALLY_TRY(check_count("dims", s.ndims, TALLY_MAX_DIMS, schema, "dimensions", error));
  TALLY_TRY(check_count("columns", s.ncolumns, TALLY_MAX_COLUMNS, s.columns, "columns", error));
  TALLY_TRY(check_count("params", s.nparams, MAX_PARAMS, s.params, "parameters", error));
  TALLY_TRY(check_count("block_params", s.nblock_params, MAX_PARAMS, s.block_params,
                        "block parameters", error));
  TALLY_TRY(copy_columns(&s.columns, s.ncolumns, arena, error));
  TALLY_TRY(copy_params(&s.params, s.nparams, "parameter", arena, error));
  TALLY_TRY(copy_params(&s.block_params, s.nblock_params, "block parameter", arena, error));
  TALLY_TRY(check_distinct(&s, arena, error));
  if (s.ndims == 0) s.ndims = 1;
  *copy = s;
  return TALLY_OK;
}

tally_status tally_param_word(const tally_param *param, tally_value value, tally_word *word,
                              tally_error *error) {
  const bool real = param->type == TALLY_F64;
  if (tally_array_of_value(value))
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "parameter '%s' is declared a number, but its value is an array",
                      param->name);
  /* By its bits, since comparing a signalling NaN would raise a flag of the caller's. */
  if (real ? value.integer != 0 : tally_bits(value.real) != 0)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "parameter '%s' is declared %s, but its value has `%s` set", param->name,
                      real ? "real" : "integer", real ? "integer" : "real");
  *word = real ? tally_word_real(value.real) : tally_word_integer(value.integer);
  return TALLY_OK;
}
