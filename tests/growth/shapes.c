/* Each job runs in a process of its own, so none frees anything. */
#include "shapes.h"

#include <stdio.h>
#include <stdlib.h>

enum { ELEMENTS = 256, MOST_COLUMNS = 10 * TALLY_MAX_COLUMNS };

typedef struct job {
  int32_t ncolumns, ndims;
  tally_plan_options options;
  int64_t nblocks;
  FILE *text; /* writes to `string` */
  char *string;
  size_t length;
} job;

static FILE *start(job *j) { return j->text = open_memstream(&j->string, &j->length); }

/* Column 0 is x, and the others c1, c2, ...; all have the same data. */
static tally_schema schema_of(const job *j) {
  static tally_column columns[MOST_COLUMNS];
  static char names[MOST_COLUMNS][8] = {"x"};
  const int32_t count = j->ncolumns ? j->ncolumns : 1;
  for (int32_t c = 0; c < count; c++) {
    if (c) (void)snprintf(names[c], sizeof names[c], "c%hu", (unsigned short)c);
    columns[c].name = names[c];
  }
  return (tally_schema){.columns = columns, .ncolumns = count, .ndims = j->ndims};
}

static tally_status add_blocks(const job *j, const tally_schema *schema, tally_blocks *blocks,
                               tally_error *error) {
  static double x[ELEMENTS];
  static tally_view views[MOST_COLUMNS];
  for (int i = 0; i < ELEMENTS; i++) x[i] = i;
  for (int32_t c = 0; c < schema->ncolumns; c++) views[c].data = x;
  tally_block block = {.extent = {j->nblocks ? 4 : ELEMENTS}, .views = views};
  for (int32_t d = 0; j->ndims > 1 && d < j->ndims; d++) block.extent[d] = 2;
  tally_status status = TALLY_OK;
  do status = tally_blocks_add(blocks, &block, 1, error);
  while (!status && ++block.id < j->nblocks);
  return status;
}

/* Compiles the text, reduces, and reads every output. */
static tally_status finish(job *j, tally_error *error) {
  (void)fclose(j->text);
  const tally_schema schema = schema_of(j);
  tally_plan *plan = NULL;
  tally_blocks *blocks = NULL;
  tally_context *context = NULL;
  tally_result *result = NULL;
  if (tally_plan_create(&schema, j->string, &j->options, &plan, error) ||
      tally_blocks_create(&schema, TALLY_HOST, &blocks, error) ||
      add_blocks(j, &schema, blocks, error) ||
      tally_context_create("cpu", &(tally_context_options){.threads = 2}, &context, error) ||
      tally_result_create(plan, &result, error) ||
      tally_reduce(context, blocks, NULL, result, error))
    return error->status;
  for (int32_t o = 0; o < tally_plan_output_count(plan); o++) {
    tally_output output;
    tally_table_info table;
    if (tally_plan_output(plan, o, &output, error) ||
        tally_result_table(result, output.name, &table, error))
      return error->status;
    const tally_array array = {malloc(table.shape.cells * sizeof(double))};
    const tally_status status = tally_result_read(result, output.name, &array, error);
    free(array.data);
    if (status) return status;
  }
  return TALLY_OK;
}

/* `piece` is a format of the numbers k and k + 1, for k from 0 to `count` - 1. */
static tally_status repeated(job j, const char *head, const char *piece, int64_t count,
                             const char *tail, tally_error *error) {
  (void)fputs(head, start(&j));
  for (int k = 0; k < count; k++) (void)fprintf(j.text, piece, k, k + 1);
  (void)fprintf(j.text, tail, (int)count);
  return finish(&j, error);
}

static tally_status terms(int64_t n, tally_error *error) {
  return repeated((job){0}, "a = sum(x", "+x*%d", n, ")", error);
}

static tally_status definitions(int64_t n, tally_error *error) {
  return repeated((job){0}, "a = sum(v0)\n", "v%d=v%d+1\n", n, "v%d=x", error);
}

static tally_status filters(int64_t n, tally_error *error) {
  return repeated((job){0}, "a = count()\n", "where x!=%d.5\n", n, "", error);
}

static tally_status near_misses(int64_t n, tally_error *error) {
  return repeated((job){0}, "", "a_long_name_that_is_nearly_the_one_wanted_%d=x\n", n,
                  "a = sum(a_long_name_that_is_nearly_the_one_wanted_%d)", error);
}

static tally_status nesting(int64_t n, tally_error *error) {
  job j = {0};
  (void)fputs("a = sum", start(&j));
  for (int k = 0; k < n; k++) (void)fputs("(1 + abs", j.text);
  (void)fputs("(x)", j.text);
  for (int k = 0; k < n; k++) (void)fputc(')', j.text);
  return finish(&j, error);
}

static tally_status sums(int64_t n, tally_error *error) {
  return repeated((job){0}, "", "o%d=sum(x+%d)\n", n, "", error);
}

static tally_status covariances(int64_t n, tally_error *error) {
  return repeated((job){0}, "", "o%1$d=cov(x+%1$d,x+%2$d)\n", n, "", error);
}

static tally_status exact_variances(int64_t n, tally_error *error) {
  return repeated((job){.options.exact = 1}, "", "o%d=var(x+%d)\n", n, "", error);
}

static tally_status keyed_outputs(int64_t n, tally_error *error) {
  return repeated((job){0}, "by int(x) % 16 into 16\n", "o%d=mean(x+%d)\n", n, "", error);
}

static tally_status groups(int64_t n, tally_error *error) {
  return repeated((job){0}, "", "where x>%1$d{o%1$d=var(x-mean(x))}\n", n, "", error);
}

static tally_status expansion(int64_t n, tally_error *error) {
  return repeated((job){0}, "f(v) = v*v*v*v*v*v*v*v*v*v*v*v*v*v*v*v\na = sum(x", "+f(x+%d)", n, ")",
                  error);
}

static tally_status columns(int64_t n, tally_error *error) {
  return repeated((job){.ncolumns = (int32_t)n}, "", "o%d=var(c%d)\n", n - 1, "", error);
}

static tally_status dimensions(int64_t n, tally_error *error) {
  return repeated((job){.ndims = (int32_t)n}, "a = at(argmax(x), 0", "+index(%d)", n, ")", error);
}

static tally_status blocks(int64_t n, tally_error *error) {
  return repeated((job){.nblocks = n}, "a = var(x)", "", 0, "", error);
}

static tally_status cells(int64_t n, tally_error *error) {
  job j = {0};
  (void)fprintf(start(&j), "by bin(x, 0, %d, %d)\na = sum(x)", ELEMENTS, (int)n);
  return finish(&j, error);
}

/* The first four fill the limit on text. */
const shape shapes[] = {
    {"terms of one expression", 128000, terms, TALLY_OK, TALLY_ERROR_LIMIT},
    {"chained definitions", 64000, definitions, TALLY_OK, TALLY_ERROR_LIMIT},
    {"where lines", 60000, filters, TALLY_OK, TALLY_ERROR_LIMIT},
    {"names near an unknown one", 20000, near_misses, TALLY_ERROR_PLAN, TALLY_ERROR_LIMIT},
    {"nesting", TALLY_MAX_NESTING - 1, nesting, TALLY_OK, TALLY_ERROR_LIMIT},
    {"sums", TALLY_MAX_OUTPUTS, sums, TALLY_OK, TALLY_ERROR_LIMIT},
    {"covariances", TALLY_MAX_OUTPUTS, covariances, TALLY_OK, TALLY_ERROR_LIMIT},
    {"exact variances", TALLY_MAX_OUTPUTS, exact_variances, TALLY_OK, TALLY_ERROR_LIMIT},
    {"keyed means", TALLY_MAX_OUTPUTS, keyed_outputs, TALLY_OK, TALLY_ERROR_LIMIT},
    {"groups with stages", TALLY_MAX_GROUPS, groups, TALLY_OK, TALLY_ERROR_LIMIT},
    {"calls of a function", TALLY_MAX_EXPANSION / 31, expansion, TALLY_OK, TALLY_ERROR_LIMIT},
    {"columns", TALLY_MAX_COLUMNS, columns, TALLY_OK, TALLY_ERROR_LIMIT},
    {"dimensions", TALLY_MAX_DIMS, dimensions, TALLY_OK, TALLY_ERROR_LIMIT},
    {"blocks", 10000000, blocks},
    {"cells of a table", 10000000, cells},
    {NULL}};
