/* The `by` line. */
#include "keys/strategies.h"
#include "tools/sweep.h"

TEST_SUITE(by_line);

static const tally_schema *schema(void) {
  return test_schema(2, "x k:i32 id:u64", "scale n:i64", "level:i64");
}

Test(by_line, gives_the_shape) {
  const struct {
    const char *text;
    tally_shape shape;
  } cases[] = {{"by k into 3", {1, {3}, 3}},
               {"BY k INTO 2 * 3 + 1;", {1, {7}, 7}},
               {"by bin(x, 0, scale, 100), k into 3", {2, {100, 3}, 300}},
               {"by x > 0, level into 4, n into 5", {3, {2, 4, 5}, 40}},
               {"by id >> 62 into 4", {1, {4}, 4}},
               {"by bin(x, 0, 1, n) into 9", {1, {9}, 9}},
               {"by cell\r\ncell = bin(x, 0, 1, bins)\r\nbins = 12", {1, {12}, 12}},
               {"by = 3; into = k; by into into by", {1, {3}, 3}}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    test_note("%s", cases[i].text);
    tally_shape shape;
    const tally_plan *plan = test_plan(schema(), test_format("s = sum(x)\n%s", cases[i].text));
    ASSERT_OK(tally_plan_shape(plan, NULL, &shape, &error));
    cr_expect(shape.ndims == cases[i].shape.ndims && shape.cells == cases[i].shape.cells &&
                  memcmp(shape.extent, cases[i].shape.extent, sizeof shape.extent) == 0,
              "%s", cases[i].text);
  }
}

Test(by_line, mistakes_have_a_place_and_a_cause) {
  const struct {
    const char *line, *cause;
    int column;
  } mistakes[] = {{"by k", "count", 4},
                  {"by x into 3", "bin(", 4},
                  {"by k into 0", "positive", 11},
                  {"by k into 2.5", "integer", 11},
                  {"by k into n", "constant", 11},
                  {"by k into level", "constant", 11},
                  {"by bin(x, 0, 1, n)", "count", 4},
                  {"by bin(x, 0, 1, 5) + 1", "count", 4},
                  {"by kk into 3", "did you mean 'k'", 4},
                  {"by argmax(x) into 3", "position", 4},
                  {"by k into 2; by level into 3", "one `by` line", 14},
                  {"t = sum(x) by k into 3", "line of its own", 12},
                  {"by", "expected", 3},
                  {"by k into", "expected", 10},
                  {"by k into 3,", "expected", 13},
                  {"by k into 3 level into 2", "expected", 13}};
  for (int i = 0; i < COUNT_OF(mistakes); i++) {
    test_note("%s", mistakes[i].line);
    tally_plan *plan = NULL;
    tally_error error = {0};
    const tally_status status = tally_plan_create(
        schema(), test_format("s = sum(x)\n%s\n", mistakes[i].line), NULL, &plan, &error);
    EXPECT_NO_FAULT(test_error_fault(status, &error, TALLY_ERROR_PLAN, mistakes[i].cause));
    cr_expect(error.line == 2 && error.column == mistakes[i].column, "%s\n%s", mistakes[i].line,
              error.message);
  }
}

Test(by_line, tables_have_limits) {
  const char *eight = "s = sum(x); by k > 0, k > 1, k > 2, k > 3, k > 4, k > 5, k > 6, k > 7";
  tally_plan *plan = NULL;
  tally_result *result = NULL;
  EXPECT_ERROR(tally_plan_create(schema(), test_format("%s, k > 8", eight), NULL, &plan, &error),
               TALLY_ERROR_LIMIT, "keys");
  EXPECT_ERROR(tally_result_create_table(test_plan(schema(), eight),
                                         &(tally_axes){1, .extent = {2}}, &result, &error),
               TALLY_ERROR_LIMIT, "dimensions");
  const char *vast = "s = sum(x); by k into 1 << 40, level into 1 << 40";
  EXPECT_ERROR(tally_result_create(test_plan(schema(), vast), &result, &error),
               TALLY_ERROR_ARGUMENT, "overflows");
}

static void check_unusual_plans(tally_context *context) {
  test_table *table = test_table_create(context, "x k:i32", 256);
  for (int i = 0; i < 256; i++)
    ((double *)table->columns[0])[i] = ((int32_t *)table->columns[1])[i] = i;
  const double *bits = read_reals(
      test_run(table, "by k & 128 > 0, k & 64 > 0, k & 32 > 0, k & 16 > 0, k & 8 > 0, k & 4 > 0, "
                      "k & 2 > 0, k & 1 > 0; s = sum(x)"),
      "s");
  for (int i = 0; i < 256; i++) cr_assert_eq(bits[i], i);

  const tally_schema *with_params = test_schema(1, "x k:i32", "scale n:i64", NULL);
  const tally_plan *plan = test_plan_with(
      with_params, "by n into 3, k % 2 into 2; unused = var(x); s = scale * sum(x) / count()",
      &(tally_plan_options){(const char *[]){"s"}, 1});
  const tally_value params[] = {{.real = 2}, {.integer = 1}};
  const double *s = read_reals(test_reduced(context, plan, test_table_blocks(table), params), "s");
  cr_expect(isnan(s[1]) && s[2] == 254 && s[3] == 256 && isnan(s[4]));
}

Test(by_line, eight_keys_parameters_and_selected_outputs) { each_strategy(check_unusual_plans); }
