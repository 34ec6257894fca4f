/* Bad input gives a status and a message that names the cause, and changes nothing. */
#include "tools/sweep.h"

#include <criterion/redirect.h>
#include <stdio.h>

TEST_SUITE(arguments);

#define EXPECT_BAD(call, cause) EXPECT_ERROR(call, TALLY_ERROR_ARGUMENT, cause)

static test_table *table;
static tally_context *context;
static tally_plan *plan;
static tally_blocks *blocks;
static tally_result *result;

/* A result that holds three twos. */
static void make_objects(void) {
  context = test_context(NULL);
  table = test_table_create(context, "density", 3);
  table->on_host = true;
  fill_reals(table, "density", 2);
  plan = test_plan(table->schema, "a = sum(density)");
  blocks = test_table_blocks(table);
  result = test_reduced(context, plan, blocks, NULL);
}

static void expect_objects_unchanged(void) {
  EXPECT_REAL(result, "a", 6);
  EXPECT_REAL(test_reduced(context, plan, blocks, NULL), "a", 6);
}

Test(arguments, null_pointers_for_plans_and_blocks, .init = make_objects) {
  tally_plan *new_plan = NULL;
  tally_blocks *new_blocks = NULL;
  tally_output output;
  const char *text = "a = count()";
  EXPECT_BAD(tally_plan_create(NULL, text, NULL, &new_plan, &error), "schema");
  EXPECT_BAD(tally_plan_create(table->schema, NULL, NULL, &new_plan, &error), "text");
  EXPECT_BAD(tally_plan_create(table->schema, text, NULL, NULL, &error), "plan");
  EXPECT_BAD(tally_plan_output(NULL, 0, &output, &error), "plan");
  EXPECT_BAD(tally_plan_output(plan, 0, NULL, &error), "output");
  EXPECT_BAD(tally_preset(NULL, &text, &error), "name");
  EXPECT_BAD(tally_preset("beam", NULL, &error), "text");
  EXPECT_BAD(tally_blocks_create(NULL, TALLY_HOST, &new_blocks, &error), "schema");
  EXPECT_BAD(tally_blocks_create(table->schema, TALLY_HOST, NULL, &error), "blocks");
  EXPECT_BAD(tally_blocks_add(NULL, &(tally_block){0}, 1, &error), "blocks");
  EXPECT_BAD(tally_blocks_add(blocks, NULL, 1, &error), "list");
  cr_expect(!new_plan && !new_blocks);
  expect_objects_unchanged();
}

Test(arguments, null_pointers_for_contexts, .init = make_objects) {
  tally_context_info info;
  tally_statistics statistics;
  void *memory = NULL, *placed = test_upload(context, "x", 1);
  char byte = 0;
  EXPECT_BAD(tally_context_create("cpu", NULL, NULL, &error), "context");
  EXPECT_BAD(tally_context_describe(NULL, &info, &error), "context");
  EXPECT_BAD(tally_context_describe(context, NULL, &error), "info");
  EXPECT_BAD(tally_context_wait(NULL, &error), "context");
  EXPECT_BAD(tally_locate(NULL, &info, &(int32_t){0}, &error), "context");
  EXPECT_BAD(tally_locate(context, &info, NULL, &error), "gpu");
  EXPECT_BAD(tally_context_statistics(NULL, &statistics, &error), "context");
  EXPECT_BAD(tally_context_statistics(context, NULL, &error), "statistics");
  EXPECT_BAD(tally_allocate(NULL, 8, &memory, &error), "context");
  EXPECT_BAD(tally_allocate(context, 8, NULL, &error), "memory");
  EXPECT_BAD(tally_copy_in(NULL, placed, &byte, 1, &error), "context");
  EXPECT_BAD(tally_copy_in(context, NULL, &byte, 1, &error), "target");
  EXPECT_BAD(tally_copy_in(context, placed, NULL, 1, &error), "host");
  EXPECT_BAD(tally_copy_out(NULL, &byte, placed, 1, &error), "context");
  EXPECT_BAD(tally_copy_out(context, NULL, placed, 1, &error), "host");
  EXPECT_BAD(tally_copy_out(context, &byte, NULL, 1, &error), "target");
  cr_expect(!memory && !byte);
}

Test(arguments, null_pointers_for_results, .init = make_objects) {
  tally_result *new_result = NULL;
  double real;
  int64_t integer;
  tally_position position;
  EXPECT_BAD(tally_result_create(NULL, &new_result, &error), "plan");
  EXPECT_BAD(tally_result_create(plan, NULL, &error), "result");
  EXPECT_BAD(tally_reduce(NULL, blocks, NULL, result, &error), "context");
  EXPECT_BAD(tally_reduce(context, NULL, NULL, result, &error), "blocks");
  EXPECT_BAD(tally_reduce(context, blocks, NULL, NULL, &error), "result");
  EXPECT_BAD(tally_result_merge(NULL, result, &error), "into");
  EXPECT_BAD(tally_result_merge(result, NULL, &error), "from");
  EXPECT_BAD(tally_result_real(NULL, "a", &real, &error), "result");
  EXPECT_BAD(tally_result_real(result, NULL, &real, &error), "name");
  EXPECT_BAD(tally_result_real(result, "a", NULL, &error), "value");
  EXPECT_BAD(tally_result_integer(NULL, "a", &integer, &error), "result");
  EXPECT_BAD(tally_result_integer(result, NULL, &integer, &error), "name");
  EXPECT_BAD(tally_result_integer(result, "a", NULL, &error), "value");
  EXPECT_BAD(tally_result_position(NULL, "a", &position, &error), "result");
  EXPECT_BAD(tally_result_position(result, NULL, &position, &error), "name");
  EXPECT_BAD(tally_result_position(result, "a", NULL, &error), "position");
  expect_objects_unchanged();
}

Test(arguments, null_and_zero_where_they_are_allowed, .init = make_objects) {
  tally_plan_destroy(NULL);
  tally_blocks_destroy(NULL);
  tally_blocks_clear(NULL);
  tally_context_destroy(NULL);
  tally_result_destroy(NULL);
  tally_result_reset(NULL);
  tally_free(context, NULL);
  cr_expect_eq(tally_plan_output_count(NULL), 0);
  ASSERT_OK(tally_blocks_add(blocks, NULL, 0, &error));
  void *memory = NULL;
  ASSERT_OK(tally_allocate(context, 0, &memory, &error));
  ASSERT_OK(tally_copy_in(context, memory, "", 0, &error));
  tally_free(context, memory);
  expect_objects_unchanged();
}

Test(arguments, nothing_is_printed_without_an_error_to_fill, .init = make_objects) {
  cr_redirect_stdout();
  cr_redirect_stderr();
  cr_expect_eq(tally_plan_create(table->schema, "a = sum(", NULL, &plan, NULL), TALLY_ERROR_PLAN);
  cr_expect_eq(tally_plan_create(table->schema, "a = sum(y)", NULL, &plan, NULL), TALLY_ERROR_PLAN);
  cr_expect_eq(tally_context_create("abacus", NULL, &context, NULL), TALLY_ERROR_ARGUMENT);
  cr_expect_eq(tally_blocks_add(blocks, &(tally_block){.extent = {-1}}, 1, NULL),
               TALLY_ERROR_ARGUMENT);
  expect_objects_unchanged();
  cr_assert(fflush(stdout) == 0 && fflush(stderr) == 0);
  cr_expect_stdout_eq_str("");
  cr_expect_stderr_eq_str("");
}

Test(arguments, numbers_out_of_range, .init = make_objects) {
  tally_output output;
  tally_blocks *new_blocks = NULL;
  void *memory = NULL, *placed = test_upload(context, "x", 1);
  EXPECT_BAD(tally_plan_output(plan, -1, &output, &error), "-1");
  EXPECT_BAD(tally_plan_output(plan, 1, &output, &error), "1");
  /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange) */
  EXPECT_BAD(tally_blocks_create(table->schema, (tally_memory)3, &new_blocks, &error), "memory");
  EXPECT_BAD(tally_blocks_add(blocks, &(tally_block){0}, -1, &error), "-1");
  EXPECT_BAD(tally_allocate(context, -8, &memory, &error), "-8");
  EXPECT_BAD(tally_copy_in(context, placed, "x", -1, &error), "-1");
  EXPECT_BAD(tally_copy_out(context, &output, placed, -1, &error), "-1");
  expect_objects_unchanged();
}

static int never_fill(void *user, const void *block_data, const tally_tile *tile, void *values) {
  (void)user, (void)block_data, (void)tile, (void)values;
  return 1;
}

Test(arguments, schemas) {
  const tally_column x = {"x"};
  const struct {
    tally_schema schema;
    const char *cause;
  } cases[] = {{{NULL, 1}, "column"},
               {{&x, -1}, "column"},
               {{&x, 1, -1}, "dim"},
               {{&x, 1, .nparams = 1}, "param"},
               {{&x, 1, .nparams = -1}, "param"},
               {{&x, 1, .nblock_params = 1}, "param"},
               {{&x, 1, .reserved = {0, 0, 0, 1}}, "reserved"},
               {{&(tally_column){NULL}, 1}, "name"},
               {{&(tally_column){""}, 1}, "name"},
               {{&(tally_column){"p x"}, 1}, "p x"},
               {{&(tally_column){"2nd"}, 1}, "2nd"},
               /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange) */
               {{&(tally_column){"rho", (tally_type)10}, 1}, "type"},
               {{&(tally_column){"rho", TALLY_F32, never_fill}, 1}, "rho"},
               {{&(tally_column){"rho", .reserved = {0, 1}}, 1}, "reserved"},
               {*test_schema(1, "rho rho", NULL, NULL), "rho"},
               {*test_schema(1, "rho", "rho", NULL), "rho"},
               {*test_schema(1, "x", "rho", "rho"), "rho"},
               {*test_schema(1, "x", "rho:f32", NULL), "rho"},
               {*test_schema(1, "x", NULL, "rho:u32"), "rho"}};
  for (int c = 0; c < COUNT_OF(cases); c++) {
    test_note("schema %d", c);
    EXPECT_BAD(tally_plan_create(&cases[c].schema, "a = count()", NULL, &plan, &error),
               cases[c].cause);
    EXPECT_BAD(tally_blocks_create(&cases[c].schema, TALLY_HOST, &blocks, &error), cases[c].cause);
    cr_assert(!plan && !blocks, "schema %d", c);
  }
}

Test(arguments, options) {
  const tally_schema *schema = test_schema(1, "x", NULL, NULL);
  const tally_plan_options for_plans[] = {
      {NULL, 1}, {(const char *[]){"a"}, -1}, {(const char *[]){NULL}, 1}, {.reserved = {1}}};
  for (int c = 0; c < COUNT_OF(for_plans); c++)
    EXPECT_BAD(tally_plan_create(schema, "a = count()", &for_plans[c], &plan, &error),
               c < 3 ? "output" : "reserved");
  const tally_context_options for_contexts[] = {{.threads = -1},
                                                {.tile = -1},
                                                {.workspace_limit = -1},
                                                {.stream_bytes = -1},
                                                {.reserved = {[5] = 1}}};
  const char *causes[] = {"threads", "tile", "workspace", "stream", "reserved"};
  for (int c = 0; c < COUNT_OF(for_contexts); c++)
    EXPECT_BAD(tally_context_create(test_target(), &for_contexts[c], &context, &error), causes[c]);
  cr_expect(!plan && !context);
}

Test(arguments, a_bad_block_keeps_out_its_whole_batch) {
  const tally_schema *schema = test_schema(2, "x", NULL, "dv");
  const int64_t big = INT64_C(1) << 32;
  const tally_value dv = {1};
  const tally_view one = {&dv.real, (const int64_t[]){0, 0}}, packed = {&dv.real};
  const tally_view far = {&dv.real, (const int64_t[]){INT64_MAX / 2, 0}},
                   back = {&dv.real, (const int64_t[]){0, INT64_MIN}};
  const struct {
    tally_block block;
    const char *cause;
  } cases[] = {
      {{{2, -1}, .views = &one, .params = &dv}, "extent"},
      {{{0, -1}, .views = &one, .params = &dv}, "extent"},
      {{{big, big}, .views = &one, .params = &dv}, "overflow"},
      {{{INT64_MAX, 1}, .views = &one, .params = &dv}, "overflow"}, /* with the block before it */
      {{{big, big / 8}, .views = &packed, .params = &dv}, "overflow"},
      {{{1, 3}, {0, INT64_MAX - 1}, .views = &one, .params = &dv}, "overflow"},
      {{{4, 1}, .views = &far, .params = &dv}, "overflow"},
      {{{1, 3}, .views = &back, .params = &dv}, "overflow"},
      {{{1, 1}, .params = &dv}, "views"},
      {{{1, 1}, .views = &one}, "param"},
      {{{1, 1}, .views = &one, .params = &dv, .reserved = {1}}, "reserved"}};
  blocks = test_blocks(schema, TALLY_HOST);
  const tally_block good = {{1, 2}, .views = &one, .params = &dv};
  for (int c = 0; c < COUNT_OF(cases); c++) {
    const tally_block batch[] = {good, cases[c].block, good};
    test_note("block %d", c);
    EXPECT_BAD(tally_blocks_add(blocks, batch, 3, &error), cases[c].cause);
  }
  test_add_block(blocks, &good);
  EXPECT_REAL(test_reduced(test_context(NULL), test_plan(schema, "a = sum(x * dv)"), blocks, NULL),
              "a", 2);
}

Test(arguments, a_column_that_the_plan_reads_needs_data, .init = make_objects) {
  tally_blocks *holed = test_table_blocks(table);
  test_add_block(holed, &(tally_block){.extent = {1}, .views = &(tally_view){NULL}});
  EXPECT_BAD(tally_reduce(context, holed, NULL, result, &error), "density");
  tally_blocks_clear(holed);
  test_add_block(holed, &(tally_block){.extent = {1}, .views = &(tally_view){table->columns[0]}});
  EXPECT_REAL(test_reduced(context, plan, holed, NULL), "a", 2);
  expect_objects_unchanged();
}

Test(arguments, blocks_of_another_schema, .init = make_objects) {
  const tally_schema *others[] = {
      test_schema(2, "density", NULL, NULL), test_schema(1, "density:f32", NULL, NULL),
      test_schema(1, "pressure", NULL, NULL), test_schema(1, "density x", NULL, NULL),
      test_schema(1, "density", NULL, "dv")};
  for (int o = 0; o < COUNT_OF(others); o++)
    EXPECT_ERROR(tally_reduce(context, test_blocks(others[o], TALLY_HOST), NULL, result, &error),
                 TALLY_ERROR_MISMATCH, "schema");
  cr_expect_eq(test_statistics(context).calls, 1);
  expect_objects_unchanged();
}
