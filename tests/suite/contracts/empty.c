/* The values of empty input, however it comes about. */
#include "tools/sweep.h"

TEST_SUITE(empty);

static const char everything[] =
    "total = sum(x); whole = sum(n); product = prod(x); factor = prod(n); number = count()\n"
    "some = any(x); every = all(n); low = min(x); high = max(x); least = min(n); most = max(n)\n"
    "p = argmin(x); q = argmax(n); real_at = at(p, x); integer_at = at(q, n + 1); one_at = at(p, "
    "1.0)\n"
    "m0 = mean(x); m1 = var(x); m2 = std(n); m3 = cov(x, n); m4 = mean(x, x); m5 = cov(x, n, x)\n";

static void expect_empty(tally_result *result) {
  EXPECT_REAL(result, "total", 0);
  EXPECT_INTEGER(result, "whole", 0);
  EXPECT_REAL(result, "product", 1);
  EXPECT_INTEGER(result, "factor", 1);
  EXPECT_INTEGER(result, "number", 0);
  EXPECT_INTEGER(result, "some", 0);
  EXPECT_INTEGER(result, "every", 1);
  EXPECT_REAL(result, "low", INFINITY);
  EXPECT_REAL(result, "high", -INFINITY);
  EXPECT_INTEGER(result, "least", INT64_MAX);
  EXPECT_INTEGER(result, "most", INT64_MIN);
  EXPECT_NO_POSITION(result, "p");
  EXPECT_NO_POSITION(result, "q");
  EXPECT_REAL(result, "real_at", NAN);
  EXPECT_REAL(result, "one_at", NAN);
  EXPECT_REAL(result, "integer_at", NAN);
  for (int k = 0; k <= 5; k++) EXPECT_REAL(result, test_format("m%d", k), NAN);
}

Test(empty, new_reset_and_merged_results) {
  test_table *table = test_table_create(test_context(NULL), "x n:i8", 100);
  fill_reals(table, "x", 3);
  const tally_plan *plan = test_plan(table->schema, everything);
  expect_empty(test_result(plan));
  tally_result *result = test_run(table, everything);
  EXPECT_REAL(result, "total", 300);
  tally_result_reset(result);
  expect_empty(result);
  ASSERT_OK(tally_result_merge(result, test_result(plan), &error));
  expect_empty(result);
}

static void check_after_data(test_table *table) {
  fill_reals(table, "x", 3);
  const tally_plan *plan = test_plan(table->schema, everything);
  tally_blocks *blocks = test_table_blocks(table);
  EXPECT_INTEGER(test_reduced(table->context, plan, blocks, NULL), "number", table->count);
  tally_blocks_clear(blocks);
  expect_empty(test_reduced(table->context, plan, blocks, NULL));
  expect_empty(test_reduced(table->context, plan,
                            test_table_cut(table, (const int64_t[]){1, 1, 1}, 2), NULL));
}

Test(empty, no_blocks_right_after_a_call_that_had_some) { sweep("x n:i8", check_after_data); }

static void check_filtered(test_table *table) {
  fill_reals(table, "x", 3);
  expect_empty(test_run(table, test_format("%swhere n", everything)));
}

Test(empty, a_filter_that_keeps_nothing) { sweep("x n:i8", check_filtered); }

Test(empty, a_constant_filter) {
  const test_table *table = test_table_create(test_context(NULL), "x n:i8", 100);
  expect_empty(test_run(table, test_format("%swhere 0", everything)));
  EXPECT_INTEGER(test_run(table, "where 0.5\nnumber = count()"), "number", 100);
}

static void check_weightless(test_table *table) {
  fill_reals(table, "x", 3);
  tally_result *result =
      test_run(table, "m0 = mean(x, w); m1 = var(x, w); m2 = std(x, -w); m3 = cov(x, x + 1, w); "
                      "none = 0; m4 = mean(x, none)");
  for (int k = 0; k <= 4; k++) EXPECT_REAL(result, test_format("m%d", k), NAN);
}

Test(empty, moments_without_weight) { sweep("x w", check_weightless); }

static void check_identities(test_table *table) {
  fill_reals(table, "x", INFINITY);
  tally_result *result =
      test_run(table, "where index(0) >= hi(0) >> 1\n"
                      "p0 = argmin(x); p1 = argmax(-x); p2 = argmin(top); p3 = argmax(-top - 1)\n"
                      "top = if(x > 0, 0x7FFFFFFFFFFFFFFF, 0)");
  for (int k = 0; k <= 3; k++)
    EXPECT_POSITION(result, test_format("p%d", k), 0, (table->count - 1) / 2);
}

Test(empty, an_element_that_equals_the_empty_value_is_still_found) { sweep("x", check_identities); }
