/* tally_compute: makes a plan, blocks and a context, runs them once, and destroys them. */
#include "base/arena.h"
#include "base/error.h"
#include "ops/word.h"

#include <inttypes.h>

typedef struct computation {
  tally_arena arena;
  tally_schema schema;
  tally_value *params;
  tally_plan *plan;
  tally_blocks *blocks;
  tally_context *context;
} computation;

static tally_status declare(computation *c, const tally_named_view *columns,
                            const tally_named_value *params, tally_error *error) {
  tally_schema *schema = &c->schema;
  while (columns && columns[schema->ncolumns].name) schema->ncolumns++;
  while (params && params[schema->nparams].name) schema->nparams++;
  tally_column *column = TALLY_NEW(&c->arena, tally_column, schema->ncolumns);
  tally_param *param = TALLY_NEW(&c->arena, tally_param, schema->nparams);
  c->params = TALLY_NEW(&c->arena, tally_value, schema->nparams);
  if (!column || !param || !c->params) return TALLY_OUT_OF_MEMORY(error, "the schema");
  schema->columns = column;
  schema->params = param;
  for (; columns && columns->name; columns++)
    *column++ = (tally_column){columns->name, columns->type};
  for (int32_t p = 0; params && params[p].name; p++) {
    param[p].name = params[p].name;
    c->params[p] = params[p].value;
  }
  return TALLY_OK;
}

static tally_status describe(const computation *c, int32_t number, tally_output *output,
                             int64_t *cells, tally_error *error) {
  tally_table_info table;
  TALLY_TRY(tally_plan_output(c->plan, number, output, error));
  TALLY_TRY(tally_plan_table(c->plan, NULL, output->name, &table, error));
  *cells = table.shape.cells;
  return TALLY_OK;
}

/* Makes an array for each output, end to end in `values`. Positions are written as integers. */
static tally_status lay_out(computation *c, int64_t count, tally_word **values,
                            tally_array **arrays, tally_error *error) {
  const int32_t noutputs = tally_plan_output_count(c->plan);
  tally_output output;
  int64_t total = 0;
  int64_t cells = 0;
  for (int32_t o = 0; o < noutputs; o++, total += cells)
    TALLY_TRY(describe(c, o, &output, &cells, error));
  if (total != count)
    return TALLY_FAIL(error, TALLY_ERROR_CAPACITY,
                      "the plan's outputs have %" PRId64 " values in all, and `count` is %" PRId64,
                      total, count);
  tally_word *next = *values = TALLY_NEW(&c->arena, tally_word, count);
  *arrays = TALLY_NEW(&c->arena, tally_array, noutputs);
  if (!next || !*arrays) return TALLY_OUT_OF_MEMORY(error, "the outputs");
  for (int32_t o = 0; o < noutputs; o++, next += cells) {
    TALLY_TRY(describe(c, o, &output, &cells, error));
    (*arrays)[o] =
        (tally_array){next, .type = output.kind == TALLY_POSITION ? TALLY_I64 : TALLY_F64};
  }
  return TALLY_OK;
}

static tally_status run(computation *c, const char *text, int64_t length,
                        const tally_named_view *columns, double *values, int64_t count,
                        tally_error *error) {
  tally_word *words = NULL;
  tally_array *arrays = NULL;
  TALLY_TRY(tally_plan_create(&c->schema, text, NULL, &c->plan, error));
  TALLY_TRY(lay_out(c, count, &words, &arrays, error));
  TALLY_TRY(tally_blocks_create(&c->schema, TALLY_HOST, &c->blocks, error));
  TALLY_TRY(tally_blocks_add_named(c->blocks, &(tally_block){{length}}, columns, NULL, error));
  TALLY_TRY(tally_context_create("auto", NULL, &c->context, error));
  TALLY_TRY(tally_reduce_into(c->context, c->plan, c->blocks, c->params, NULL, arrays, error));
  for (int32_t o = tally_plan_output_count(c->plan) - 1; o >= 0; o--)
    while (words + count > (tally_word *)arrays[o].data) {
      count--;
      values[count] =
          arrays[o].type == TALLY_I64 ? (double)words[count].integer : words[count].real;
    }
  return TALLY_OK;
}

tally_status tally_compute(const char *text, int64_t length, const tally_named_view *columns,
                           const tally_named_value *params, double *values, int64_t count,
                           tally_error *error) {
  TALLY_REQUIRE(text, error);
  TALLY_REQUIRE(values, error);
  TALLY_TRY(tally_check_not_negative(length, "length", error));
  computation c = {0};
  tally_status status = declare(&c, columns, params, error);
  if (!status) status = run(&c, text, length, columns, values, count, error);
  tally_context_destroy(c.context);
  tally_blocks_destroy(c.blocks);
  tally_plan_destroy(c.plan);
  tally_arena_free(&c.arena);
  return status;
}
