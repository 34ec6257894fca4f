/* What an exact plan may hold. */
#include "exact/samples.h"

TEST_SUITE(exact_plans);

static const tally_plan_options exact = {.exact = 1};

static void expect_refused(const char *text, const char *cause) {
  const tally_schema *schema = test_schema(1, "x n:i32", "p", "b");
  tally_plan *plan = NULL;
  test_note("%s", text);
  EXPECT_ERROR(tally_plan_create(schema, text, &exact, &plan, &error), TALLY_ERROR_PLAN, cause);
  test_plan(schema, text);
}

Test(exact_plans, refuse_what_differs_by_platform_by_name_and_place) {
  const char *names[] = {"exp",  "log",  "log10", "sin",  "cos", "tan",
                         "asin", "acos", "atan",  "tanh", "erf"};
  for (int n = 0; n < COUNT_OF(names); n++)
    expect_refused(test_format("s = sum(%s(x))", names[n]),
                   test_format("line 1, column 9: %s()", names[n]));
  expect_refused("s = min(atan2(x, 2))", "atan2()");
  expect_refused("s = sum(x^0.5)", "column 10: pow()");
  expect_refused("s = sum(pow(2, x))", "pow()");
  expect_refused("s = sum(x^p)", "pow()");
  expect_refused("s = 1 + sum(x)\nt = prod(x)", "line 2, column 5: prod()");
  expect_refused("s = prod(n)", "prod()");
}

Test(exact_plans, refuse_it_wherever_it_reaches_an_element) {
  expect_refused("s = sum(x * exp(1))", "exp()");
  expect_refused("s = sum(x * exp(p))", "exp()");
  expect_refused("s = sum(x * exp(b))", "exp()");
  expect_refused("where sin(x) > 0\ns = count()", "sin()");
  expect_refused("s = count(where sin(x) > 0)", "sin()");
  expect_refused("s = var(x, exp(x))", "exp()");
  expect_refused("s = at(argmin(x), log(x))", "log()");
  expect_refused("by bin(log(x), 0, 1, 4)\ns = count()", "log()");
}

Test(exact_plans, take_it_on_finished_results_and_in_unselected_outputs) {
  test_table *table = test_table_create(exact_context(), "x", 4);
  memcpy(table->columns[0], (double[]){1, 2, 3, -6}, 4 * sizeof(double));
  const char *wanted[] = {"a"};
  const tally_plan *plan = test_plan_with(
      table->schema, "a = exp(sum(x)) + cos(0) + (max(x) + 1)^0.5; b = prod(x); c = sum(sin(x))",
      &(tally_plan_options){.outputs = wanted, .noutputs = 1, .exact = 1});
  EXPECT_REAL(test_reduced(table->context, plan, test_table_blocks(table), NULL), "a", 4);
}

Test(exact_plans, take_any_integer_power) {
  test_table *table = test_table_create(exact_context(), "x n:i32", 3);
  memcpy(table->columns[0], (double[]){-2, 3, 0.5}, 3 * sizeof(double));
  memcpy(table->columns[1], (int32_t[]){5, 0, -7}, 3 * sizeof(int32_t));
  tally_result *result = exact_run(
      table, "a = sum(x^n); b = max(x^33); c = min(pow(x, -101.0)); d = sum(10^20 * (n == 0))\n"
             "e = max((x + 0.1)^13 - (x + 0.1)^(13 + 0 * n) != 0)");
  EXPECT_REAL(result, "a", -32 + 1 + 128);
  EXPECT_REAL(result, "b", 5559060566555523);
  EXPECT_REAL(result, "c", -0x1p-101);
  EXPECT_REAL(result, "d", 1e20);
  EXPECT_INTEGER(result, "e", 0);
}

Test(exact_plans, do_not_merge_with_default_ones) {
  const tally_schema *schema = test_schema(1, "x", NULL, NULL);
  EXPECT_ERROR(tally_result_merge(test_result(test_plan(schema, "s = sum(x)")),
                                  test_result(exact_plan(schema, "s = sum(x)")), &error),
               TALLY_ERROR_MISMATCH, "different plans");
}

/* docs/exact.md lists these. */
Test(exact_plans, have_the_stated_bytes_per_cell) {
  const struct {
    const char *text;
    int64_t bytes;
  } sizes[] = {{"sum(x)", 344},        {"mean(x)", 352},
               {"var(x)", 1016},       {"cov(x, y)", 1360},
               {"mean(x, w)", 1024},   {"var(x, w)", 2016},
               {"cov(x, y, w)", 2680}, {"cov(x, y, w) + cov(y, x, w) + sum(w)", 2680}};
  const tally_schema *schema = test_schema(1, "x y w", NULL, NULL);
  for (int s = 0; s < COUNT_OF(sizes); s++) {
    const tally_plan *plan = exact_plan(schema, test_format("a = %s", sizes[s].text));
    const tally_result *two = test_result_along(plan, &(tally_axes){1, .extent = {2}});
    cr_expect_eq(tally_result_packed_size(two) - tally_result_packed_size(test_result(plan)),
                 sizes[s].bytes, "%s", sizes[s].text);
  }
}
