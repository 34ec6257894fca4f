/* Integer arithmetic on elements and readings gives the true value or an error, in every call. */
#include "tools/sweep.h"

TEST_SUITE(overflow);

enum { COUNT = 3000, LARGE_AT = 1234 };
#define LARGE INT64_C(3000000000)

/* k is 2 and x is 1, except in one element, where k^3 overflows and x is NaN. */
static tally_blocks *one_large(const tally_schema *schema) {
  int64_t *k = test_array(COUNT, sizeof *k);
  double *x = test_array(COUNT, sizeof *x);
  for (int i = 0; i < COUNT; i++) {
    k[i] = i == LARGE_AT ? LARGE : 2;
    x[i] = i == LARGE_AT ? NAN : 1;
  }
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){.extent = {COUNT, schema->ndims - 1},
                                        .id = 7,
                                        .views = (tally_view[]){{k}, {x}}});
  return blocks;
}

static const tally_schema *schema_of_k(void) { return test_schema(1, "k:i64 x", "c:i64", NULL); }
static const tally_value light = {.integer = 299792458};

/* Runs a text whole, in exact mode, by key and along an axis; with small sizes, in the one of those
 * ways that `turn` picks. It must give `s` this value, or for NaN fail at the large element. */
static void run_everywhere(tally_context *context, int turn, const char *text, double value) {
  enum { WHOLE, EXACT, KEYED, AXIS, WAYS };
  for (int way = 0; way < WAYS; way++) {
    if (test_is_small() && way != turn % WAYS) continue;
    test_note("%s, way %d", text, way);
    const tally_schema *schema = test_schema(way == AXIS ? 2 : 1, "k:i64 x", "c:i64", NULL);
    const tally_plan *plan =
        test_plan_with(schema, way == KEYED ? test_format("by 0 into 1; %s", text) : text,
                       &(tally_plan_options){.exact = way == EXACT});
    const tally_blocks *blocks = one_large(schema);
    const tally_axes axes = {way == AXIS, {1}, .extent = {1}};
    double got = -1;
    tally_error error = {0};
    const tally_status status =
        tally_reduce_into(context, plan, blocks, &light, &axes, &(tally_array){&got}, &error);
    if (isnan(value)) {
      EXPECT_NO_FAULT(test_error_fault(status, &error, TALLY_ERROR_RANGE, "overflows"));
      cr_expect(strstr(error.message, "at index (1234") && got == -1, "%s", error.message);
    } else {
      cr_expect(!status && fabs(got - value) <= 1e-12 * fabs(value), "%s: %.17g %s",
                test_current_note(), got, error.message);
    }
  }
}

Test(overflow, an_integer_that_is_used_whole_fails_the_call) {
  const char *texts[] = {"s = max(k * k * k)",
                         "s = sum(k * k * k)",
                         "s = count(k * k * k > 5)",
                         "s = count(where k * k * k % 7)",
                         "where k * k * k >> 3; s = count()",
                         "s = max(k << 40)",
                         "s = min(9223372034000000000 + k)",
                         "s = min(-9223372034000000000 - k)",
                         "s = max(abs(-9223372033854775808 - k))",
                         "s = max(-(-9223372033854775808 - k))",
                         "s = max(if(k > 2, k * k * k, 0))",
                         "s = at(argmax(k), k * k * k)",
                         "s = at(argmax(k * k * k), x)",
                         "s = max(c * c * k)",
                         "s = max(k * k * k & -2)",
                         "s = max(int(x))",
                         "s = max(k * k * k * k + (k >> 31 << 64) - k * k * k * k)",
                         "s = max(int(x) & 3)",
                         "s = max(int(1e10 * k))",
                         "s = max(x * (k * k * k % 7))"};
  tally_context *context = test_context(NULL);
  for (int t = 0; t < COUNT_OF(texts); t++) run_everywhere(context, t, texts[t], NAN);
}

Test(overflow, reals_low_bits_and_what_is_not_selected_are_right) {
  const double cube = 27e27, c = (double)light.integer;
  const struct {
    const char *text;
    double value;
  } cases[] = {{"s = max(k * k * k / 2)", cube / 2},
               {"s = mean(k * k * k)", cube / COUNT},
               {"s = max(c * c * c * k * 1.0)", c * c * c * 3e9},
               {"s = sum(sqrt(if(k > 2, k * k * k * k, 0)))", 9e18},
               {"s = count(k * k * k > 1e28)", 1},
               {"s = count(k * k * k > 2^60)", 1},
               {"s = cov(k * k * k, 1.0 * k) / std(1.0 * k) / std(k * k * k)", 1},
               {"s = max(1.0 * int(1e10 * k))", 3e19},
               {"s = max(k * k * k - (k - 1) * k * (k + 1))", 3e9},
               {"s = max((k + 1) * k * k * (k + 1) + 9 & 255)", 45},
               {"s = max((k * k * k + 77) % 2^16)", 85},
               {"s = max(k * k * k where k < 9)", 8},
               {"where k < 9; s = max(k * k * k)", 8},
               {"s = max(if(k < 9, k * k * k, 0))", 8},
               {"s = max(if(k < 0, c * c * c, 1))", 1},
               {"s = count(k < 9 and k * k * k > 7)", COUNT - 1},
               {"s = count(k > 9 or k * k * k > 9)", 1},
               {"s = max(int(x) where isfinite(x))", 1},
               {"s = max(if(isnan(x), 5, int(x)))", 5}};
  tally_context *context = test_context(NULL);
  for (int k = 0; k < COUNT_OF(cases); k++)
    run_everywhere(context, k, cases[k].text, cases[k].value);
}

Test(overflow, a_key_does_not_wrap_into_range) {
  const char *keys[] = {"k << 55", "bin(k, 0, 1e10, 2) + (k << 55)"};
  tally_context *context = test_context(NULL);
  const tally_blocks *blocks = one_large(schema_of_k());
  for (int k = 0; k < COUNT_OF(keys); k++) {
    tally_result *result =
        test_result(test_plan_with(schema_of_k(), test_format("by %s into 4; s = count()", keys[k]),
                                   &(tally_plan_options){.drop_keys = 1}));
    EXPECT_ERROR(tally_reduce(context, blocks, &light, result, &error), TALLY_ERROR_RANGE,
                 "at index (1234) of the block with id 7");
  }
  int64_t top[2] = {0};
  ASSERT_OK(
      tally_reduce_into(context, test_plan(schema_of_k(), "by bin(k, 0, 9, 2); s = max(k * k * k)"),
                        blocks, &light, NULL, &(tally_array){top, .type = TALLY_I64}, &error));
  cr_expect_eq(top[0], 8);
}

Test(overflow, a_failed_call_leaves_the_result) {
  const tally_schema *schema = schema_of_k();
  tally_context *context = test_context(NULL);
  const tally_blocks *blocks = one_large(schema);
  const tally_plan *plan = test_plan(schema, "n = count(); s = max(c * k)");
  tally_result *result = test_reduced(context, plan, blocks, &light);
  EXPECT_ERROR(tally_reduce(context, blocks, &(tally_value){.integer = 4 * LARGE}, result, &error),
               TALLY_ERROR_RANGE, "line 1, column 24");
  EXPECT_INTEGER(result, "n", COUNT);
  EXPECT_INTEGER(result, "s", LARGE * light.integer);
}

Test(overflow, steps_fail_before_they_write) {
  const tally_schema *schema = schema_of_k();
  const tally_plan_options elementwise = {.elementwise = 1};
  tally_context *context = test_context(NULL);
  const tally_blocks *from = one_large(schema);
  double *y = test_array(COUNT, sizeof *y);
  tally_blocks *to = test_blocks(test_schema(1, "x", NULL, NULL), TALLY_HOST);
  test_add_block(to, &(tally_block){.extent = {COUNT}, .views = (tally_view[]){{y}}});
  const tally_plan *cube = test_plan_with(schema, "y = k * k * k", &elementwise);
  const tally_plan *sign = test_plan_with(schema, "where k * k * k > 0", &elementwise);
  tally_position position;
  int64_t count = 0;
  EXPECT_ERROR(tally_map(context, cube, from, NULL, to, &error), TALLY_ERROR_RANGE, "overflows");
  EXPECT_ERROR(tally_scan(context, cube, from, NULL, NULL, to, &error), TALLY_ERROR_RANGE,
               "overflows");
  EXPECT_ERROR(tally_compact(context, sign, from, NULL, to, &count, &error), TALLY_ERROR_RANGE,
               "overflows");
  EXPECT_ERROR(tally_find_all(context, sign, from, NULL, NULL, 0, &count, &error),
               TALLY_ERROR_RANGE, "overflows");
  EXPECT_ERROR(tally_find_first(context, sign, from, NULL, &position, &error), TALLY_ERROR_RANGE,
               "overflows");
  cr_expect_eq(y[0], 0);

  ASSERT_OK(tally_map(context, test_plan_with(schema, "where k < 9; y = k * k * k", &elementwise),
                      from, NULL, to, &error));
  cr_expect(y[0] == 8 && y[LARGE_AT] == 0);
  ASSERT_OK(tally_map(context, test_plan_with(schema, "y = k * k * k / 1", &elementwise), from,
                      NULL, to, &error));
  cr_expect(y[0] == 8 && fabs(y[LARGE_AT] / 27e27 - 1) < 1e-15);
}

Test(overflow, checks_take_no_further_pass_while_the_values_are_small) {
  const char *texts[] = {"s = max(k * k + c)", "s = max((index(0) - lo(0)) * c)",
                         "s = max(int(k / 2))"};
  tally_context *context = test_context(NULL);
  const tally_blocks *blocks = one_large(schema_of_k());
  for (int t = 0; t < COUNT_OF(texts); t++) {
    tally_statistics before, after;
    ASSERT_OK(tally_context_statistics(context, &before, &error));
    test_reduced(context, test_plan(schema_of_k(), texts[t]), blocks, &light);
    ASSERT_OK(tally_context_statistics(context, &after, &error));
    cr_expect_eq(after.passes - before.passes, 1, "%s", texts[t]);
  }
}

/* These are left to the check of the sum's terms, which needs no pass of its own. */
Test(overflow, in_the_terms_of_a_sum_along_an_axis) {
  enum { ROWS = 3, LENGTH = 40 };
  const struct {
    const char *text;
    int64_t extreme, sum_of_zeros;
  } cases[] = {{"s = sum(k + 1)", INT64_MAX, LENGTH},
               {"s = sum(k - 1)", INT64_MIN, -LENGTH},
               {"s = sum(2 - k)", INT64_MIN + 2, INT64_C(2) * LENGTH}};
  tally_context *context = test_context(NULL);
  const tally_schema *schema = test_schema(2, "k:i64", NULL, NULL);
  int64_t k[ROWS][LENGTH] = {0}, sums[ROWS];
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){.extent = {ROWS, LENGTH}, .views = &(tally_view){k}});
  const tally_axes rows = {1, {0}, .extent = {ROWS}};
  const tally_array array = {.data = sums, .type = TALLY_I64};
  for (int c = 0; c < COUNT_OF(cases); c++) {
    test_note("%s", cases[c].text);
    const tally_plan *plan = test_plan(schema, cases[c].text);
    k[1][7] = 0;
    const int64_t passes = test_statistics(context).passes;
    ASSERT_OK(tally_reduce_into(context, plan, blocks, NULL, &rows, &array, &error));
    cr_expect_eq(sums[1], cases[c].sum_of_zeros);
    if (!getenv("TALLY_STRATEGY")) cr_expect_eq(test_statistics(context).passes, passes + 1);
    k[1][7] = cases[c].extreme;
    EXPECT_ERROR(tally_reduce_into(context, plan, blocks, NULL, &rows, &array, &error),
                 TALLY_ERROR_RANGE, "index (1, 7)");
    EXPECT_ERROR(tally_reduce(context, blocks, NULL, test_result(plan), &error), TALLY_ERROR_RANGE,
                 "index (1, 7)");
  }
}

Test(overflow, arithmetic_on_readings_is_right_as_a_real_and_refused_as_an_integer) {
  const char *text = "m = max(k); cube = m * m * m; scaled = count() * c * c * c\n"
                     "size = abs(-cube); top = max(cube, 0); rest = cube % 7; whole = int(max(x))\n"
                     "above = cube > scaled - 1; back = cube - (m - 1) * m * (m + 1)\n"
                     "other = if(m < 9, cube % 7, 3); low = cube + 5 & 7";
  const char *large[] = {"cube", "scaled", "size", "top", "rest", "whole"};
  tally_context *context = test_context(NULL);
  const tally_blocks *blocks = one_large(schema_of_k());
  tally_result *result = test_reduced(context, test_plan(schema_of_k(), text), blocks, &light);
  int64_t value = 0;
  for (int o = 0; o < COUNT_OF(large); o++)
    EXPECT_ERROR(tally_result_integer(result, large[o], &value, &error), TALLY_ERROR_RANGE,
                 "overflows");
  EXPECT_NEAR(result, "cube", 27e27, 1e13);
  EXPECT_NEAR(result, "size", 27e27, 1e13);
  EXPECT_NEAR(result, "top", 27e27, 1e13);
  EXPECT_NEAR(result, "scaled", COUNT * pow((double)light.integer, 3), 1e14);
  EXPECT_REAL(result, "rest", NAN);
  EXPECT_INTEGER(result, "above", 0);
  EXPECT_INTEGER(result, "back", LARGE);
  EXPECT_INTEGER(result, "other", 3);
  EXPECT_INTEGER(result, "low", 5);

  const tally_plan *plan = test_plan(schema_of_k(), "by k > 9; s = max(k) * max(k) * min(k)");
  double reals[2];
  int64_t integers[2];
  const tally_array array = {integers, .type = TALLY_I64};
  ASSERT_OK(tally_reduce_into(context, plan, blocks, NULL, NULL, &(tally_array){reals}, &error));
  cr_expect(reals[0] == 8 && fabs(reals[1] / 27e27 - 1) < 1e-15);
  EXPECT_ERROR(tally_reduce_into(context, plan, blocks, NULL, NULL, &array, &error),
               TALLY_ERROR_RANGE, "overflows");
  EXPECT_ERROR(tally_result_read(test_reduced(context, plan, blocks, NULL), "s", &array, &error),
               TALLY_ERROR_RANGE, "overflows");
}

/* The true value is 0, and the first subtraction leaves an error far above 2^64. */
Test(overflow, two_cancellations_in_a_row_give_no_wrong_number) {
  test_table *table = test_table_create(test_context(NULL), "x:i64 y:i64 z:i64", 1);
  *(int64_t *)test_column(table, "x") = 17345678901234567;
  *(int64_t *)test_column(table, "y") = 15987654321098763;
  *(int64_t *)test_column(table, "z") = 987654323;
  tally_result *result = test_run(
      table, "a = max(x); b = max(y); c = max(z); r = a * b * c - a * b * (c - 1) - a * b");
  EXPECT_REAL(result, "r", NAN);
}
