/* Definitions, the list of outputs, and selecting from it. */
#include "tools/pages.h"
#include "tools/sweep.h"

TEST_SUITE(outputs);

/* x is 1, 2, 3, 4. */
static test_table *small_table(const char *columns) {
  test_table *table = test_table_create(test_context(NULL), columns, 4);
  for (int i = 0; i < 4; i++) ((double *)table->columns[0])[i] = i + 1;
  return table;
}

/* Names and kinds, as "total:real n:integer ". */
static const char *listing(const tally_plan *plan) {
  static const char *const kinds[] = {"real", "integer", "position"};
  test_text text = {0};
  for (int32_t number = 0; number < tally_plan_output_count(plan); number++) {
    tally_output output = {0};
    ASSERT_OK(tally_plan_output(plan, number, &output, &error));
    test_append(&text, "%s:%s ", output.name, kinds[output.kind]);
  }
  return text.string;
}

Test(outputs, are_the_public_names_that_depend_on_a_reduction) {
  const test_table *table = small_table("x");
  const char *text = "two = 2; double = two * x; z = sum(double); _n = count()\n"
                     "ratio = z / _n; best = argmax(x); alias = z; also = best; _where = argmin(x)";
  cr_expect_str_eq(listing(test_plan(table->schema, text)),
                   "z:real ratio:real best:position alias:real also:position ");
  tally_result *result = test_run(table, text);
  EXPECT_REAL(result, "ratio", 5);
  EXPECT_REAL(result, "alias", 20);
  EXPECT_POSITION(result, "also", 0, 3);
  double value = 0;
  EXPECT_ERROR(tally_result_real(result, "_n", &value, &error), TALLY_ERROR_ARGUMENT, "_n");
  EXPECT_ERROR(tally_result_real(result, "double", &value, &error), TALLY_ERROR_ARGUMENT, "double");
}

Test(outputs, have_the_kind_of_their_reduction) {
  const tally_plan *plan = test_plan(
      test_schema(1, "x:f32 n:u8", NULL, NULL),
      "a = sum(x); b = sum(n); c = prod(x); d = prod(n); e = min(x); f = max(n); g = argmin(n)\n"
      "h = any(x); i = all(x); j = count(x); k = mean(n); l = var(n); m = std(n); o = cov(n, n)\n"
      "p = at(g, x); q = at(g, n); r = sum(x > 0); s = b / j; t = b + j; u = a > 0");
  cr_expect_str_eq(
      listing(plan),
      "a:real b:integer c:real d:integer e:real f:integer g:position h:integer i:integer j:integer "
      "k:real l:real m:real o:real p:real q:integer r:integer s:real t:integer u:integer ");
}

Test(outputs, definitions_come_in_any_order) {
  const test_table *table = small_table("x");
  const char *text = "last = first + 1\nfirst = sum(y)\nwhere y > limit\ny = 2 * x\nlimit = 3";
  cr_expect_str_eq(listing(test_plan(table->schema, text)), "last:real first:real ");
  EXPECT_REAL(test_run(table, text), "last", 19);
}

Test(outputs, similar_reductions_stay_distinct) {
  tally_result *result =
      test_run(small_table("x"),
               "a = sum(x - 1); b = sum(1 - x); c = sum(x - 1); d = sum(x - 1 where x > 2)\n"
               "e = min(x); f = max(x); g = max(-x); h = mean(x); i = mean(x, x); j = cov(x, -x); "
               "k = cov(x, x)");
  const double expected[] = {6, -6, 6, 5, 1, 4, -1, 2.5, 3, -1.25, 1.25};
  for (int k = 0; k < COUNT_OF(expected); k++)
    EXPECT_NEAR(result, test_format("%c", 'a' + k), expected[k], 1e-14);
}

/* Evaluating this as a tree would take 2^60 steps. */
Test(outputs, common_subexpressions_are_computed_once) {
  test_text text = {0};
  test_append(&text, "v0 = x\n");
  for (int k = 1; k <= 60; k++) test_append(&text, "v%d = v%d + v%d\n", k, k - 1, k - 1);
  test_append(&text, "total = sum(v60)");
  EXPECT_REAL(test_run(small_table("x"), text.string), "total", 10 * 0x1p60);
}

Test(outputs, selection_keeps_the_order_of_the_text) {
  const test_table *table = small_table("x");
  const tally_plan_options options = {.outputs = (const char *[]){"d", "b"}, .noutputs = 2};
  const tally_plan *plan =
      test_plan_with(table->schema, "a = sum(x); b = max(x); c = count(); d = a / c", &options);
  cr_expect_str_eq(listing(plan), "b:real d:real ");
  tally_result *result = test_reduced(table->context, plan, test_table_blocks(table), NULL);
  EXPECT_REAL(result, "b", 4);
  EXPECT_REAL(result, "d", 2.5);
  double value = 0;
  EXPECT_ERROR(tally_result_real(result, "a", &value, &error), TALLY_ERROR_ARGUMENT, "a");
}

Test(outputs, what_a_selection_does_not_need_is_not_read) {
  tally_context *context = test_context(NULL);
  const tally_schema *schema = test_schema(1, "absent x forbidden", "q", NULL);
  const tally_plan_options options = {.outputs = (const char *[]){"spread", "p"}, .noutputs = 2};
  const tally_plan *plan =
      test_plan_with(schema,
                     "a = q * sum(absent); spread = var(x); c = cov(x, forbidden); p = argmax(x)\n"
                     "there = at(p, forbidden); unused = absent * forbidden",
                     &options);
  const tally_view views[] = {{NULL}, {(const double[]){1, 3}}, {forbidden_pages(1)}};
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){.extent = {2}, .views = views});
  tally_result *result = test_reduced(context, plan, blocks, NULL);
  EXPECT_REAL(result, "spread", 1);
  EXPECT_POSITION(result, "p", 0, 1);
}

Test(outputs, only_outputs_can_be_selected) {
  const tally_schema *schema = test_schema(1, "x", NULL, NULL);
  const char *names[] = {"totl", "_hidden", "square"};
  for (int k = 0; k < COUNT_OF(names); k++) {
    const tally_plan_options options = {.outputs = &names[k], .noutputs = 1};
    tally_plan *plan = NULL;
    EXPECT_ERROR(tally_plan_create(schema, "square = x^2; _hidden = sum(square); total = _hidden",
                                   &options, &plan, &error),
                 TALLY_ERROR_ARGUMENT, k == 0 ? "total" : names[k]);
    cr_expect_null(plan);
  }
}

Test(outputs, names_may_be_spelt_like_functions_and_keywords) {
  tally_result *result =
      test_run(small_table("By index Into"), "count = count(); sum = sum(By + index + index(0) + "
                                             "Into); Sum = sum + count; max = max(max(By, 2))");
  EXPECT_INTEGER(result, "count", 4);
  EXPECT_REAL(result, "sum", 16);
  EXPECT_REAL(result, "Sum", 20);
  EXPECT_REAL(result, "max", 4);
  EXPECT_REAL(test_run(small_table("x"), "By = 2 * x; by = sum(By); into = by"), "into", 20);
  EXPECT_REAL(test_run(small_table("pi"), "total = sum(pi)"), "total", 10);
  EXPECT_REAL(test_run(small_table("x"), "total = sum(pi * x); pi = 3"), "total", 30);
}
