/* Compiles the plan on standard input, and runs it on a small block of ones. Its arguments are the
 * words after the opening fence of a plan in the manual (docs/testing.md). */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tally.h>

enum { MOST = 64 }; /* names of one kind */

typedef struct example {
  tally_column columns[MOST];
  tally_param params[MOST], block_params[MOST];
  tally_schema schema;
  tally_plan_options options;
} example;

static tally_error error;

static void stop(const char *problem, const char *word) {
  fprintf(stderr, "%s%s\n", problem, word);
  exit(1);
}

static void check(tally_status status) {
  if (status) stop(error.message, "");
}

static tally_type type_named(const char *name) {
  const char *names[] = {"f64", "f32", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"};
  for (int type = TALLY_F64; type <= TALLY_U64; type++)
    if (!strcmp(name, names[type])) return (tally_type)type;
  stop("unknown type ", name);
  return TALLY_F64;
}

/* Reads "name[:type],...", and returns how many there are. */
static int read_names(char *list, tally_param names[MOST]) {
  int count = 0;
  for (char *name = strtok(list, ","); name; name = strtok(NULL, ",")) {
    if (count == MOST) stop("too many names at ", name);
    char *colon = strchr(name, ':');
    if (colon) *colon = '\0';
    names[count++] = (tally_param){name, colon ? type_named(colon + 1) : TALLY_F64};
  }
  return count;
}

static void read_word(char *word, example *to) {
  char *value = word + strcspn(word, "=");
  if (*value) *value++ = '\0';
  if (!strcmp(word, "columns")) {
    tally_param names[MOST];
    to->schema.ncolumns = read_names(value, names);
    for (int c = 0; c < to->schema.ncolumns; c++)
      to->columns[c] = (tally_column){names[c].name, names[c].type};
  } else if (!strcmp(word, "params")) {
    to->schema.nparams = read_names(value, to->params);
  } else if (!strcmp(word, "block_params")) {
    to->schema.nblock_params = read_names(value, to->block_params);
  } else if (!strcmp(word, "dims")) {
    to->schema.ndims = (int32_t)strtol(value, NULL, 10);
  } else if (!strcmp(word, "exact")) {
    to->options.exact = 1;
  } else if (!strcmp(word, "elementwise")) {
    to->options.elementwise = 1;
  } else {
    stop("unknown word ", word);
  }
}

static void set_to_one(const tally_param *params, int count, tally_value *values) {
  for (int p = 0; p < count; p++)
    values[p] =
        params[p].type == TALLY_F64 ? (tally_value){.real = 1} : (tally_value){.integer = 1};
}

/* One block, two elements long, whose columns all repeat a 1 of their type. */
static tally_blocks *ones(const tally_schema *schema, void *storage) {
  static const int64_t broadcast[TALLY_MAX_DIMS], integer = 1;
  static const double real = 1;
  static const float single = 1;
  tally_view views[MOST];
  tally_value values[MOST];
  for (int c = 0; c < schema->ncolumns; c++) {
    const tally_type type = schema->columns[c].type;
    const void *one = type == TALLY_F32 ? (const void *)&single : &integer;
    views[c] = (tally_view){type == TALLY_F64 ? &real : one, broadcast};
    if (storage) views[c] = (tally_view){(double(*)[2])storage + c};
  }
  set_to_one(schema->block_params, schema->nblock_params, values);
  tally_block block = {.extent = {2}, .views = views, .params = values};
  for (int d = 1; d < schema->ndims; d++) block.extent[d] = 1;
  tally_blocks *blocks;
  check(tally_blocks_create(schema, TALLY_HOST, &blocks, &error));
  check(tally_blocks_add(blocks, &block, 1, &error));
  return blocks;
}

static void run_elementwise(tally_context *context, const tally_plan *plan, int ndims,
                            const tally_blocks *from, const tally_value *params) {
  tally_position first;
  check(tally_find_first(context, plan, from, params, &first, &error));
  tally_column columns[MOST];
  const tally_schema schema = {columns, tally_plan_output_count(plan), ndims};
  if (schema.ncolumns == 0) return;
  if (schema.ncolumns > MOST) stop("too many outputs", "");
  for (int c = 0; c < schema.ncolumns; c++) {
    tally_output output;
    check(tally_plan_output(plan, c, &output, &error));
    columns[c] = (tally_column){output.name};
  }
  double storage[MOST][2];
  tally_blocks *to = ones(&schema, storage);
  check(tally_map(context, plan, from, params, to, &error));
  tally_blocks_destroy(to);
}

int main(int argc, char **argv) {
  static example it = {.schema = {it.columns, .params = it.params, .block_params = it.block_params},
                       .options = {.drop_keys = 1}};
  static char text[TALLY_MAX_TEXT];
  for (int i = 1; i < argc; i++) read_word(argv[i], &it);
  if (!fread(text, 1, sizeof text - 1, stdin)) stop("the plan is empty", "");

  tally_plan *plan;
  tally_context *context;
  tally_result *result = NULL;
  tally_value params[MOST];
  check(tally_plan_create(&it.schema, text, &it.options, &plan, &error));
  check(tally_context_create("cpu", NULL, &context, &error));
  tally_blocks *blocks = ones(&it.schema, NULL);
  set_to_one(it.params, it.schema.nparams, params);
  if (it.options.elementwise) {
    run_elementwise(context, plan, it.schema.ndims, blocks, params);
  } else {
    check(tally_result_create(plan, &result, &error));
    check(tally_reduce(context, blocks, params, result, &error));
  }
  tally_result_destroy(result);
  tally_blocks_destroy(blocks);
  tally_context_destroy(context);
  tally_plan_destroy(plan);
  return 0;
}
