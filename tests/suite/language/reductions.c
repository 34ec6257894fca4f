/* Every reduction, with filters and `at`, at every size. */
#include "tools/oracle.h"
#include "tools/scalar.h"
#include "tools/sweep.h"

TEST_SUITE(reductions);

/* Both columns hold 1, 2, ..., n. */
static void fill_ramp(test_table *table) {
  double *x = test_column(table, "x");
  int32_t *n = test_column(table, "n");
  for (int32_t i = 0; i < table->count; i++) x[i] = n[i] = i + 1;
}

static void check_sums(test_table *table) {
  fill_ramp(table);
  tally_result *result = test_run(table, "a = sum(x); b = sum(n); c = count(); d = count(n % 3); e "
                                         "= count(x > 2); f = sum(2); g = sum(0.5)\n"
                                         "h = sum(n * 0x1000001); i = prod(2 * n + 1)\n"
                                         "j = prod(if(n % 2, -2.0, 0.5) where n <= 500 or n > "
                                         "hi(0) + 1 - (hi(0) + 1) % 2); k = prod(1 + 1 / x)");
  const int64_t n = table->count, total = n * (n + 1) / 2;
  int64_t product = 1;
  double scaled = 1, real_product = 1;
  for (int64_t i = 1; i <= n; i++) {
    product = wrapping_multiply(product, 2 * i + 1);
    real_product *= (double)(2 * i + 1);
    if (i <= 500 || i > n - n % 2) scaled *= i % 2 ? -2 : 0.5;
  }
  EXPECT_REAL(result, "a", (double)total);
  EXPECT_INTEGER(result, "b", total);
  EXPECT_INTEGER(result, "c", n);
  EXPECT_INTEGER(result, "d", n - n / 3);
  EXPECT_INTEGER(result, "e", n > 2 ? n - 2 : 0);
  EXPECT_INTEGER(result, "f", 2 * n);
  EXPECT_REAL(result, "g", 0.5 * (double)n);
  EXPECT_INTEGER(result, "h", total * 0x1000001);
  EXPECT_TOTAL(result, "i", product, real_product);
  EXPECT_REAL(result, "j", scaled);
  EXPECT_NEAR(result, "k", (double)n + 1, 2 * DBL_EPSILON * (double)(n * n));
}

Test(reductions, sums_products_and_counts) { sweep("x n:i32", check_sums); }

/* The values have one sign, so that a lane padded with 0 would win. */
static void check_extremes(test_table *table) {
  fill_ramp(table);
  tally_result *result = test_run(
      table,
      "a = min(x); b = max(x); c = max(-x); d = min(n); e = max(-n); f = min(-n)\n"
      "p = argmin(x); q = argmax(x); r = argmax(-n); s = argmin(abs(n - ((hi(0) + 2) >> 1)))\n"
      "u = at(q, n); v = at(p, x + 0.5); w = at(s, index(0)) + at(argmax(n), 2 * x)");
  const int64_t n = table->count, middle = (n - 1) / 2;
  EXPECT_REAL(result, "a", 1);
  EXPECT_REAL(result, "b", (double)n);
  EXPECT_REAL(result, "c", -1);
  EXPECT_INTEGER(result, "d", 1);
  EXPECT_INTEGER(result, "e", -1);
  EXPECT_INTEGER(result, "f", -n);
  EXPECT_POSITION(result, "p", 0, 0);
  EXPECT_POSITION(result, "q", 0, n - 1);
  EXPECT_POSITION(result, "r", 0, 0);
  EXPECT_POSITION(result, "s", 0, middle);
  EXPECT_INTEGER(result, "u", n);
  EXPECT_REAL(result, "v", 1.5);
  EXPECT_REAL(result, "w", (double)(middle + 2 * n));
}

Test(reductions, extremes_and_values_at_them) { sweep("x n:i32", check_extremes); }

static void check_truth(test_table *table) {
  fill_ramp(table);
  tally_result *result = test_run(table, "yes0 = any(n == 1); yes1 = any(n > hi(0)); yes2 = "
                                         "all(n); yes3 = all(x / 1e9); yes4 = any(n << 32)\n"
                                         "yes5 = all(sqrt(-x)); yes6 = all(n > 1 where x > 1)\n"
                                         "no0 = any(x < 1); no1 = all(n <= hi(0)); no2 = all(x - "
                                         "1); no3 = any(-0.0 * x); no4 = any(n == 1 where x > 1)");
  for (int k = 0; k <= 6; k++) EXPECT_INTEGER(result, test_format("yes%d", k), 1);
  for (int k = 0; k <= 4; k++) EXPECT_INTEGER(result, test_format("no%d", k), 0);
}

Test(reductions, any_and_all) { sweep("x n:i32", check_truth); }

static void check_moments(test_table *table) {
  fill_ramp(table);
  tally_result *result =
      test_run(table, "a = mean(x); b = var(n); c = std(x); d = cov(x, 5 - 2 * n)\n"
                      "e = mean(x, n); f = var(x, x); g = std(n, x); h = cov(x, -x, x); i = var(x, "
                      "k); k = 3; j = var(7, x)");
  const double n = (double)table->count, plain = (n * n - 1) / 12,
               weighted = (n - 1) * (n + 2) / 18;
  const double expected[] = {(n + 1) / 2, plain,          sqrt(plain), -2 * plain, (2 * n + 1) / 3,
                             weighted,    sqrt(weighted), -weighted,   plain,      0};
  for (int k = 0; k < COUNT_OF(expected); k++)
    EXPECT_NEAR(result, test_format("%c", 'a' + k), expected[k],
                MOMENT_TOLERANCE * fabs(expected[k]));
}

Test(reductions, moments_divide_by_the_total_weight) { sweep("x n:i32", check_moments); }

static void check_filters(test_table *table) {
  fill_ramp(table);
  tally_result *result = test_run(
      table,
      "where n % 2\nkept = count(); fives = count(n % 5 == 0); both = sum(n where n % 5 == 0)\n"
      "top = argmax(x); counted = count(n > 10 where n % 5 == 0); centre = mean(x, k where n < 8)\n"
      "where x % 3 != 0; k = 2");
  int64_t kept = 0, fives = 0, both = 0, top = 0;
  for (int64_t n = 1; n <= table->count; n++) {
    if (n % 2 == 0 || n % 3 == 0) continue;
    kept++, top = n - 1;
    if (n % 5 == 0) fives++, both += n;
  }
  EXPECT_INTEGER(result, "kept", kept);
  EXPECT_INTEGER(result, "fives", fives);
  EXPECT_INTEGER(result, "both", both);
  EXPECT_INTEGER(result, "counted", fives ? fives - 1 : 0);
  EXPECT_POSITION(result, "top", 0, top);
  EXPECT_NEAR(result, "centre", kept == 1 ? 1 : kept == 2 ? 3 : 13.0 / 3, 1e-14);
}

Test(reductions, every_where_line_and_the_own_filter_apply) { sweep("x n:i32", check_filters); }

static void check_last_alone(test_table *table) {
  fill_ramp(table);
  tally_result *result = test_run(table, "where index(0) == hi(0)\n"
                                         "a = sum(x); b = prod(x); c = min(x); d = mean(x); e = "
                                         "mean(x, x); f = at(argmin(x), x); spread = var(x, x)");
  for (int k = 0; k < 6; k++) EXPECT_REAL(result, test_format("%c", 'a' + k), (double)table->count);
  EXPECT_REAL(result, "spread", 0);
}

Test(reductions, a_filter_that_keeps_only_the_last_element) { sweep("x n:i32", check_last_alone); }

/* A plan of one reduction may take a path of its own. */
static void check_alone(test_table *table) {
  fill_ramp(table);
  const int64_t n = table->count;
  EXPECT_INTEGER(test_run(table, "a = count()"), "a", n);
  EXPECT_INTEGER(test_run(table, "a = count(n % 2)"), "a", (n + 1) / 2);
  EXPECT_INTEGER(test_run(table, "a = sum(n)"), "a", n * (n + 1) / 2);
  EXPECT_REAL(test_run(table, "a = sum(x)"), "a", 0.5 * (double)(n * (n + 1)));
  EXPECT_INTEGER(test_run(table, "a = any(n > hi(0))"), "a", 1);
  EXPECT_INTEGER(test_run(table, "a = all(n <= hi(0))"), "a", 0);
  EXPECT_POSITION(test_run(table, "a = argmax(n > hi(0) / 2)"), "a", 0, (n - 1) / 2);
}

Test(reductions, lone_reductions) { sweep("x n:i32", check_alone); }
