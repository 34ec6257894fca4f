#include "harness.h"

static const struct {
  const char *name;
  size_t size;
} types[] = {
    [TALLY_F64] = {"f64", 8}, [TALLY_F32] = {"f32", 4}, [TALLY_I8] = {"i8", 1},
    [TALLY_U8] = {"u8", 1},   [TALLY_I16] = {"i16", 2}, [TALLY_U16] = {"u16", 2},
    [TALLY_I32] = {"i32", 4}, [TALLY_U32] = {"u32", 4}, [TALLY_I64] = {"i64", 8},
    [TALLY_U64] = {"u64", 8},
};

size_t test_type_size(tally_type type) { return types[type].size; }
const char *test_type_name(tally_type type) { return types[type].name; }

static tally_type type_named(char *name) {
  char *dimensions = strchr(name, '[');
  if (dimensions) *dimensions++ = '\0';
  int type = 0;
  while (type < COUNT_OF(types) && strcmp(types[type].name, name) != 0) type++;
  cr_assert_lt(type, COUNT_OF(types), "no type is called %s", name);
  return (tally_type)(type + (dimensions ? (*dimensions - '0') * TALLY_ARRAY_1D : 0));
}

static tally_param *parse_names(const char *list, int32_t *count) {
  test_text copy = {0};
  test_append(&copy, "%s", list ? list : "");
  tally_param *names = test_array((int64_t)copy.length, sizeof *names);
  char *rest = NULL;
  *count = 0;
  for (char *word = strtok_r(copy.string, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
    char *colon = strchr(word, ':');
    if (colon) *colon = '\0';
    names[(*count)++] = (tally_param){word, colon ? type_named(colon + 1) : TALLY_F64};
  }
  return names;
}

tally_schema *test_schema(int ndims, const char *columns, const char *params,
                          const char *block_params) {
  tally_schema *schema = test_array(1, sizeof *schema);
  const tally_param *names = parse_names(columns, &schema->ncolumns);
  tally_column *list = test_array(schema->ncolumns, sizeof *list);
  for (int c = 0; c < schema->ncolumns; c++)
    list[c] = (tally_column){.name = names[c].name, .type = names[c].type};
  schema->columns = list;
  schema->ndims = ndims;
  schema->params = parse_names(params, &schema->nparams);
  schema->block_params = parse_names(block_params, &schema->nblock_params);
  return schema;
}

static void destroy_plan(void *owner, void *plan) {
  (void)owner;
  tally_plan_destroy(plan);
}

tally_plan *test_plan_with(const tally_schema *schema, const char *text,
                           const tally_plan_options *options) {
  tally_plan *plan = NULL;
  tally_error error = {0};
  const tally_status status = tally_plan_create(schema, text, options, &plan, &error);
  cr_assert_eq(status, TALLY_OK, "%s\nin the plan: %.600s\n%s", error.message, text,
               test_current_note());
  test_defer(destroy_plan, NULL, plan);
  return plan;
}

tally_plan *test_plan(const tally_schema *schema, const char *text) {
  return test_plan_with(schema, text, NULL);
}

static void destroy_result(void *owner, void *result) {
  (void)owner;
  tally_result_destroy(result);
}

tally_result *test_result(const tally_plan *plan) {
  tally_result *result = NULL;
  ASSERT_OK(tally_result_create(plan, &result, &error));
  test_defer(destroy_result, NULL, result);
  return result;
}

tally_result *test_result_along(const tally_plan *plan, const tally_axes *axes) {
  tally_result *result = NULL;
  ASSERT_OK(tally_result_create_table(plan, axes, &result, &error));
  test_defer(destroy_result, NULL, result);
  return result;
}

static void destroy_blocks(void *owner, void *blocks) {
  (void)owner;
  tally_blocks_destroy(blocks);
}

tally_blocks *test_blocks(const tally_schema *schema, tally_memory memory) {
  tally_blocks *blocks = NULL;
  ASSERT_OK(tally_blocks_create(schema, memory, &blocks, &error));
  test_defer(destroy_blocks, NULL, blocks);
  return blocks;
}

void test_add_block(tally_blocks *blocks, const tally_block *block) {
  ASSERT_OK(tally_blocks_add(blocks, block, 1, &error));
}

tally_result *test_reduced(tally_context *context, const tally_plan *plan,
                           const tally_blocks *blocks, const tally_value *params) {
  tally_result *result = test_result(plan);
  test_reduce(context, blocks, params, result);
  return result;
}

double test_real(tally_result *result, const char *name) {
  double value = 0;
  ASSERT_OK(tally_result_real(result, name, &value, &error));
  return value;
}

int64_t test_integer(tally_result *result, const char *name) {
  int64_t value = 0;
  ASSERT_OK(tally_result_integer(result, name, &value, &error));
  return value;
}

tally_position test_position(tally_result *result, const char *name) {
  tally_position position;
  memset(&position, 0xff, sizeof position); /* shows any field that is left unwritten */
  ASSERT_OK(tally_result_position(result, name, &position, &error));
  return position;
}
