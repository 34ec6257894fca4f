#include "support/harness.h"

TEST_SUITE(parameters);

static tally_context *context;
static const tally_schema *schema;
static tally_blocks *blocks;

/* Block `level` holds x = 1, 2, 3, with dv = 8^-level. */
static void make_levels(void) {
  context = test_context(NULL);
  schema = test_schema(1, "x", "q k:i64", "dv level:i64");
  blocks = test_blocks(schema, test_info(context).memory);
  const tally_view view = {test_upload(context, (const double[]){1, 2, 3}, 3 * sizeof(double))};
  for (int level = 0; level < 3; level++) {
    const tally_value params[] = {{.real = ldexp(1, -3 * level)}, {.integer = level}};
    test_add_block(blocks,
                   &(tally_block){.extent = {3}, .id = level, .views = &view, .params = params});
  }
}

static const tally_value *values(double q, int64_t k) {
  tally_value *params = test_array(2, sizeof *params);
  params[0].real = q;
  params[1].integer = k;
  return params;
}

Test(parameters, change_without_a_new_plan, .init = make_levels) {
  const tally_plan *plan =
      test_plan(schema, "a = q * sum(x); b = count(x > q); c = sum(k + 1); d = k + count()");
  tally_result *result = test_result(plan);
  for (int64_t turn = 0; turn < 4; turn++) {
    const int64_t k = (INT64_C(1) << 55) + turn;
    tally_result_reset(result);
    test_reduce(context, blocks, values((double)turn, k), result);
    EXPECT_REAL(result, "a", 18 * (double)turn);
    EXPECT_INTEGER(result, "b", 9 - 3 * turn);
    EXPECT_INTEGER(result, "c", 9 * (k + 1));
    EXPECT_INTEGER(result, "d", k + 9);
  }
}

Test(parameters, each_block_has_its_own, .init = make_levels) {
  const tally_plan *plan =
      test_plan(schema, "integral = sum(x * dv); volume = sum(dv); fine = count(level >= k); mixed "
                        "= max(sqrt(q * dv) + level)\n"
                        "p = argmin(x * dv); its_level = at(p, level); its_q = at(p, q); centre = "
                        "mean(level, dv where level < 2)");
  tally_result *result = test_reduced(context, plan, blocks, values(4, 1));
  EXPECT_REAL(result, "integral", 6 * 73.0 / 64);
  EXPECT_REAL(result, "volume", 3 * 73.0 / 64);
  EXPECT_INTEGER(result, "fine", 6);
  EXPECT_REAL(result, "mixed", 2.25);
  EXPECT_POSITION(result, "p", 2, 0);
  EXPECT_INTEGER(result, "its_level", 2);
  EXPECT_REAL(result, "its_q", 4);
  EXPECT_NEAR(result, "centre", 1.0 / 9, 1e-15);
}

Test(parameters, those_inside_reductions_may_differ_between_calls, .init = make_levels) {
  const tally_plan *plan = test_plan(schema, "a = sum(q * x); b = sum(x where k)");
  tally_result *result = test_reduced(context, plan, blocks, values(1, 0));
  test_reduce(context, blocks, values(2, 1), result);
  ASSERT_OK(tally_result_merge(result, test_reduced(context, plan, blocks, values(4, 0)), &error));
  EXPECT_REAL(result, "a", 7 * 18);
  EXPECT_REAL(result, "b", 18);
}

Test(parameters, those_outside_reductions_are_not_mixed, .init = make_levels) {
  const tally_plan *plan = test_plan(schema, "a = (q + 1) * sum(x)");
  tally_result *result = test_reduced(context, plan, blocks, values(1, 0));
  test_reduce(context, blocks, values(1, 99), result);
  EXPECT_ERROR(tally_reduce(context, blocks, values(2, 0), result, &error), TALLY_ERROR_MISMATCH,
               "q");
  const tally_result *other = test_reduced(context, plan, blocks, values(2, 0));
  EXPECT_ERROR(tally_result_merge(result, other, &error), TALLY_ERROR_MISMATCH, "q");
  EXPECT_REAL(result, "a", 72);
  tally_result_reset(result);
  test_reduce(context, blocks, values(2, 0), result);
  EXPECT_REAL(result, "a", 54);
}

Test(parameters, a_merge_carries_them_into_an_empty_result, .init = make_levels) {
  const tally_plan *plan = test_plan(schema, "a = q + sum(x)");
  tally_result *result = test_result(plan);
  EXPECT_REAL(result, "a", 0);
  ASSERT_OK(tally_result_merge(result, test_reduced(context, plan, blocks, values(5, 0)), &error));
  ASSERT_OK(tally_result_merge(result, test_result(plan), &error));
  EXPECT_REAL(result, "a", 23);
  EXPECT_ERROR(tally_reduce(context, blocks, values(6, 0), result, &error), TALLY_ERROR_MISMATCH,
               "q");
  tally_result_reset(result);
  EXPECT_REAL(result, "a", 0);
}

Test(parameters, a_call_without_elements_sets_them, .init = make_levels) {
  tally_blocks_clear(blocks);
  EXPECT_REAL(test_reduced(context, test_plan(schema, "a = q + sum(x)"), blocks, values(5, 0)), "a",
              5);
}

Test(parameters, nan_is_the_same_as_itself, .init = make_levels) {
  tally_result *result =
      test_reduced(context, test_plan(schema, "a = isnan(q) * count()"), blocks, values(NAN, 0));
  test_reduce(context, blocks, values(NAN, 0), result);
  EXPECT_INTEGER(result, "a", 18);
}

Test(parameters, are_required_only_if_used, .init = make_levels) {
  EXPECT_REAL(test_reduced(context, test_plan(schema, "a = sum(x)"), blocks, NULL), "a", 18);
  tally_result *result = test_result(test_plan(schema, "a = sum(q * x)"));
  EXPECT_ERROR(tally_reduce(context, blocks, NULL, result, &error), TALLY_ERROR_ARGUMENT, "param");
}

Test(parameters, a_value_in_the_wrong_field_is_refused, .init = make_levels) {
  tally_result *result = test_result(test_plan(schema, "a = sum(q * x + k)"));
  const tally_value integer_q[] = {{.integer = 2}, {0}}, real_k[] = {{0}, {.real = 2}};
  EXPECT_ERROR(tally_reduce(context, blocks, integer_q, result, &error), TALLY_ERROR_ARGUMENT, "q");
  EXPECT_ERROR(tally_reduce(context, blocks, real_k, result, &error), TALLY_ERROR_ARGUMENT, "k");
  const tally_block block = {.extent = {1}, .views = &(tally_view){0}, .params = integer_q};
  EXPECT_ERROR(tally_blocks_add(blocks, &block, 1, &error), TALLY_ERROR_ARGUMENT, "dv");
}
