/* Puts views and parameters that are given by name in their schema's order. */
#include "base/error.h"
#include "base/names.h"
#include "layout/blocks.h"

#include <stdlib.h>

/* The columns or the parameters of a schema, and which of them have been given. */
typedef struct roll {
  const char *what;
  const tally_column *columns;
  const tally_param *params;
  int32_t count;
  bool *given;
} roll;

static const char *name_at(const roll *r, int32_t n) {
  const char *name = r->columns ? r->columns[n].name : r->params ? r->params[n].name : NULL;
  return name ? name : "";
}

static tally_status find_once(const roll *r, const char *name, int32_t *number,
                              tally_error *error) {
  for (*number = 0; *number < r->count; ++*number) {
    if (strcmp(name_at(r, *number), name) != 0) continue;
    if (r->given[*number])
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "%s '%s' is given twice", r->what, name);
    r->given[*number] = true;
    return TALLY_OK;
  }
  tally_nearest nearest = {.wanted = tally_text_of(name)};
  for (int32_t n = 0; n < r->count; n++)
    tally_nearest_offer(&nearest, tally_text_of(name_at(r, n)));
  return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "the schema has no %s '%.*s'; %s", r->what,
                    TALLY_SHOW(nearest.wanted),
                    tally_nearest_advice(&nearest, "declare it, or leave it out").text);
}

static tally_status order_values(roll r, const tally_named_value *named, tally_arena *arena,
                                 tally_value **values, tally_error *error) {
  *values = TALLY_NEW(arena, tally_value, r.count);
  r.given = TALLY_NEW(arena, bool, r.count);
  if (!*values || !r.given) return TALLY_OUT_OF_MEMORY(error, "the parameters");
  for (int32_t n = 0; named && named->name; named++) {
    TALLY_TRY(find_once(&r, named->name, &n, error));
    (*values)[n] = named->value;
  }
  for (int32_t n = 0; n < r.count; n++)
    if (!r.given[n])
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "%s '%s' is not given a value", r.what,
                        name_at(&r, n));
  return TALLY_OK;
}

static tally_status order_views(roll r, const tally_named_view *named, tally_arena *arena,
                                tally_view **views, tally_error *error) {
  *views = TALLY_NEW(arena, tally_view, r.count);
  r.given = TALLY_NEW(arena, bool, r.count);
  if (!*views || !r.given) return TALLY_OUT_OF_MEMORY(error, "the views");
  for (int32_t n = 0; named && named->name; named++) {
    TALLY_TRY(find_once(&r, named->name, &n, error));
    if (named->type && named->type != r.columns[n].type)
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                        "the view of column '%s' has another type than the schema declares",
                        named->name);
    (*views)[n] = (tally_view){named->data, named->strides};
  }
  return TALLY_OK;
}

tally_status tally_blocks_add_named(tally_blocks *blocks, const tally_block *block,
                                    const tally_named_view *views, const tally_named_value *params,
                                    tally_error *error) {
  TALLY_REQUIRE(blocks, error);
  TALLY_REQUIRE(block, error);
  if (block->views || block->params)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "a block that is given by name must have NULL for its `views` and `params`");
  const tally_schema *schema = &blocks->schema;
  tally_arena arena = {0};
  tally_view *ordered = NULL;
  tally_value *values = NULL;
  tally_status status = order_views((roll){"column", schema->columns, NULL, schema->ncolumns},
                                    views, &arena, &ordered, error);
  if (!status)
    status =
        order_values((roll){"block parameter", NULL, schema->block_params, schema->nblock_params},
                     params, &arena, &values, error);
  tally_block whole = *block;
  whole.views = ordered;
  whole.params = values;
  if (!status) status = tally_blocks_add(blocks, &whole, 1, error);
  tally_arena_free(&arena);
  return status;
}

tally_status tally_order_params(const tally_schema *schema, const tally_named_value *named,
                                tally_value *params, int32_t count, tally_error *error) {
  TALLY_REQUIRE(schema, error);
  TALLY_TRY(tally_check_not_negative(schema->nparams, "nparams", error));
  if (schema->nparams) TALLY_REQUIRE(params, error);
  if (count < schema->nparams)
    return TALLY_FAIL(error, TALLY_ERROR_CAPACITY,
                      "the schema has %d parameters, and `count` is %d", schema->nparams, count);
  tally_arena arena = {0};
  tally_value *values = NULL;
  const tally_status status = order_values(
      (roll){"parameter", NULL, schema->params, schema->nparams}, named, &arena, &values, error);
  for (int32_t p = 0; !status && p < schema->nparams; p++) params[p] = values[p];
  tally_arena_free(&arena);
  return status;
}
