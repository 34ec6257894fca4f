/* NaN, infinity and signed zeros, in the first, a middle and the last element. */
#include "tools/sweep.h"

TEST_SUITE(nan);

static const char columns[] = "c0 c1 c2 x";

static int64_t place(const test_table *table, int c) { return (table->count - 1) * c / 2; }

/* Column c is `usual` except at place(c), and x is 1. Each ? of `pattern` becomes c. */
static tally_result *run_planted(test_table *table, double usual, double planted,
                                 const char *pattern) {
  test_text text = {0};
  fill_reals(table, "x", 1);
  for (int c = 0; c < 3; c++) {
    fill_reals(table, test_format("c%d", c), usual);
    ((double *)table->columns[c])[place(table, c)] = planted;
    const size_t start = text.length;
    test_append(&text, "%s\n", pattern);
    for (char *mark = strchr(text.string + start, '?'); mark; mark = strchr(mark, '?'))
      *mark = (char)('0' + c);
  }
  return test_run(table, text.string);
}

/* `names` has one letter for each output. */
static void expect_all(tally_result *result, const char *names, double expected) {
  for (; *names; names++)
    for (int c = 0; c < 3; c++) EXPECT_REAL(result, test_format("%c%d", *names, c), expected);
}

static void expect_planted(const test_table *table, tally_result *result, const char *names) {
  for (; *names; names++)
    for (int c = 0; c < 3; c++)
      EXPECT_POSITION(result, test_format("%c%d", *names, c), 0, place(table, c));
}

/* Negative, signalling, and with a payload. */
static double odd_nan(void) { return test_from_bits(0xfff0000000abcdefU); }

static void check_propagation(test_table *table) {
  tally_result *result = run_planted(table, 1, odd_nan(),
                                     "a? = sum(c?); b? = prod(c?); d? = min(c?); e? = max(c?); f? "
                                     "= max(abs(c?)); g? = mean(c?); h? = var(c?)\n"
                                     "i? = cov(x, c?); j? = mean(x, c?); k? = -sum(c?); p? = "
                                     "argmin(c?); q? = argmax(c?); l? = at(p?, c?)\n"
                                     "u? = mean(x); v? = var(x); w? = max(x)");
  expect_all(result, "abdefghijkl", NAN);
  expect_planted(table, result, "pq");
  expect_all(result, "uw", 1);
  expect_all(result, "v", 0);
}

Test(nan, propagates_as_the_canonical_one_and_spares_other_outputs) {
  sweep(columns, check_propagation);
}

static void check_first_nan(test_table *table) {
  tally_result *result = run_planted(table, 0, 1,
                                     "v? = if(index(0) >= (hi(0) * ?) >> 1, if(c?, -sqrt(-x), "
                                     "sqrt(-x)), (index(0) % 2 - 0.5) / 0)\n"
                                     "p? = argmin(v?); q? = argmax(v?)");
  expect_planted(table, result, "pq");
}

Test(nan, positions_give_the_first_and_prefer_it_to_infinity) { sweep(columns, check_first_nan); }

static void check_excluded(test_table *table) {
  if (table->count < 2) return;
  const char *pattern = "k? = isfinite(c?); a? = sum(c? where k?) / count(k?); b? = prod(c? where "
                        "k?); d? = min(c? where k?)\n"
                        "e? = max(c? where k?); f? = mean(c? where k?); g? = mean(x, c? where k?); "
                        "h? = at(argmax(c? where k?), c?)\n"
                        "u? = var(c? where k?); v? = cov(c?, x, c? where k?)";
  tally_result *result = run_planted(table, 1, table->count % 2 ? odd_nan() : -INFINITY, pattern);
  expect_all(result, "abdefgh", 1);
  expect_all(result, "uv", 0);
}

Test(nan, in_an_excluded_element_has_no_effect) { sweep(columns, check_excluded); }

static void check_infinity(test_table *table) {
  tally_result *result =
      run_planted(table, 1, INFINITY,
                  "a? = sum(c?); b? = max(c?); d? = prod(c?); p? = argmax(c?); q? = argmin(-c?)\n"
                  "e? = mean(c?); f? = var(-c?); g? = cov(x, c?); h? = mean(x, c?); i? = mean(c?, "
                  "isfinite(c?))\n"
                  "j? = var(c?, isfinite(c?)); k? = std(c?, x)");
  expect_all(result, "abd", INFINITY);
  expect_planted(table, result, "pq");
  expect_all(result, "efghijk", NAN);
}

Test(nan, infinity_spoils_a_moment_even_at_weight_zero) { sweep(columns, check_infinity); }

static void check_negative_weight(test_table *table) {
  tally_result *result =
      run_planted(table, 1, -0x1p-1074,
                  "a? = mean(x, c?); b? = var(x, c?); d? = std(x, c?); e? = cov(x, index(0), c?)\n"
                  "f? = mean(x, c? where c? > 0); g? = mean(x, if(c? < 0, -0.0, 1)); h? = sum(c?) "
                  "- count(c? > 0) < 1");
  if (table->count > 1) expect_all(result, "abde", NAN);
  expect_all(result, "fg", table->count > 1 ? 1 : NAN);
  expect_all(result, "h", 1);
}

Test(nan, a_weight_of_the_other_sign_spoils_a_moment) { sweep(columns, check_negative_weight); }

static void check_zeros(test_table *table) {
  tally_result *result =
      run_planted(table, 0.0, -0.0,
                  "a? = min(c?); b? = max(-abs(c?)); d? = prod(c?); e? = max(-c?); f? = sum(c?); "
                  "g? = sum(-abs(c?)); h? = min(abs(c?))\n"
                  "p? = argmin(c?); q? = argmax(-c?); i? = max(c?); j? = -min(-c?)");
  expect_all(result, "abd", -0.0);
  expect_all(result, "efgh", 0.0);
  expect_all(result, "ij", table->count > 1 ? 0.0 : -0.0);
  expect_planted(table, result, "pq");
}

Test(nan, minus_zero_orders_below_zero_and_a_zero_sum_is_positive) { sweep(columns, check_zeros); }

Test(nan, of_one_two_and_nan_in_every_order_and_every_merge) {
  const double orders[][3] = {{1, NAN, 2}, {2, NAN, 1}, {NAN, 1, 2},
                              {NAN, 2, 1}, {1, 2, NAN}, {2, 1, NAN}};
  test_table *table = test_table_create(test_context(NULL), "x", 3);
  const tally_plan *plan =
      test_plan(table->schema, "a = max(abs(x)); b = min(x); c = mean(x); p = argmin(x)");
  for (int o = 0; o < COUNT_OF(orders); o++) {
    memcpy(table->columns[0], orders[o], sizeof orders[o]);
    tally_result *whole = test_reduced(table->context, plan, test_table_blocks(table), NULL);
    tally_result *merged = test_result(plan);
    for (int i = 0; i < 3; i++)
      ASSERT_OK(tally_result_merge(
          merged, test_reduced(table->context, plan, table_part(table, i, i + 1), NULL), &error));
    EXPECT_REAL(whole, "a", NAN);
    EXPECT_REAL(whole, "b", NAN);
    EXPECT_REAL(whole, "c", NAN);
    EXPECT_POSITION(whole, "p", 0, (const int[]){1, 0, 2}[o / 2]);
    EXPECT_SAME(plan, merged, whole);
  }
}

Test(nan, opposite_infinities_sum_to_the_canonical_one) {
  test_table *table = test_table_create(test_context(NULL), "x", 100);
  double *x = test_column(table, "x");
  x[3] = INFINITY, x[90] = -INFINITY;
  tally_result *result = test_run(table, "a = sum(x); b = prod(x); low = min(x); high = max(x)");
  EXPECT_REAL(result, "a", NAN);
  EXPECT_REAL(result, "b", NAN);
  EXPECT_REAL(result, "low", -INFINITY);
  EXPECT_REAL(result, "high", INFINITY);
}
