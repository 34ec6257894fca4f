/* Exact means, variances and covariances are correctly rounded. */
#include "exact/oracle.h"
#include "exact/samples.h"
#include "tools/nist.h"

TEST_SUITE(exact_moments);

static void expect_moments(tally_result *result, const char *suffix, rounded expected) {
  EXPECT_REAL(result, test_format("mean%s", suffix), expected.mean);
  EXPECT_REAL(result, test_format("var%s", suffix), expected.var);
  EXPECT_REAL(result, test_format("cov%s", suffix), expected.cov);
}

static void expect_all_moments(const test_table *table) {
  const double *x = table->columns[0];
  const double *y = table->columns[1];
  const double *w = table->columns[2];
  tally_result *result =
      exact_run(table, "mean = mean(x); var = var(x); cov = cov(x, y); std = std(x)\n"
                       "mean_w = mean(x, w); var_w = var(x, w); cov_w = cov(y, x, w)\n"
                       "mean_k = mean(x, w where keep); var_k = var(x, w where keep)\n"
                       "cov_k = cov(x, y, w where keep)");
  const rounded plain = rounded_of(x, y, NULL, NULL, table->count);
  expect_moments(result, "", plain);
  EXPECT_REAL(result, "std", sqrt(plain.var));
  expect_moments(result, "_w", rounded_of(x, y, w, NULL, table->count));
  expect_moments(result, "_k", rounded_of(x, y, w, table->columns[3], table->count));
}

Test(exact_moments, agree_with_mpfr) {
  static const int64_t sizes[] = {2600, 2, 1, 3, 33, 300};
  tally_context *context = exact_context();
  test_random random = {test_seed(2)};
  for (const family *kind = families; kind->name; kind++)
    for (int s = 0; s < test_scale(COUNT_OF(sizes), 2); s++) {
      const size_t mark = test_mark();
      expect_all_moments(sample_table(context, kind, sizes[s], &random));
      test_release(mark);
    }
}

/* The products leave the range of doubles on either side, and the moments do not. */
Test(exact_moments, weights_and_values_may_have_any_scale) {
  static const int scales[][3] = {{-1060, -100, 0},   {1000, 400, -400},  {0, -535, -535},
                                  {0, 1000, -1000},   {-900, 510, 500},   {-320, -320, -320},
                                  {-200, 1000, -250}, {-290, -290, -290}, {250, 510, 250}};
  tally_context *context = exact_context();
  test_random random = {test_seed(3)};
  for (int s = 0; s < COUNT_OF(scales); s++) {
    const test_table *table = sample_table(context, family_named("normal"), 100, &random);
    for (int c = 0; c < 3; c++) {
      double *column = table->columns[(c + 2) % 3];
      for (int i = 0; i < table->count; i++) column[i] = ldexp(column[i], scales[s][c]);
    }
    test_note("scales %d", s);
    expect_all_moments(table);
  }
}

Test(exact_moments, a_mean_rounds_ties_to_even) {
  static const double cases[][4] = {/* two values, the second's weight, and the mean */
                                    {1, 1 + 0x1p-52, 1, 1},
                                    {1 + 0x1p-52, 1 + 0x1p-51, 1, 1 + 0x1p-51},
                                    {1, 1 + 0x1p-52, 1 + 0x1p-52, 1 + 0x1p-52},
                                    {1 + 0x1p-52, 1 + 0x1p-51, 1 - 0x1p-53, 1 + 0x1p-52},
                                    {0, 0x1p-1074, 1, 0},
                                    {0, 0x1p-1074, 1 + 0x1p-52, 0x1p-1074},
                                    {0, -0x3p-1074, 1, -0x2p-1074},
                                    {DBL_MAX, DBL_MAX, DBL_MAX, DBL_MAX},
                                    {3, 3, 0x1p-1074, 3}};
  test_table *table = test_table_create(exact_context(), "x w", 2);
  for (int k = 0; k < COUNT_OF(cases); k++) {
    memcpy(table->columns[0], cases[k], 2 * sizeof(double));
    memcpy(table->columns[1], (double[]){1, cases[k][2]}, 2 * sizeof(double));
    test_note("case %d", k);
    EXPECT_REAL(exact_run(table, "m = mean(x, w)"), "m", cases[k][3]);
  }
}

Test(exact_moments, are_nan_for_bad_values_and_weights_unless_excluded) {
  static const double bad[][2] = {{NAN, 1}, {INFINITY, 1}, {-INFINITY, 0}, {1, -0x1p-1074},
                                  {1, NAN}, {0, INFINITY}, {1, -INFINITY}};
  tally_context *context = exact_context();
  test_random random = {test_seed(4)};
  for (int k = 0; k < COUNT_OF(bad); k++) {
    const test_table *table = sample_table(context, family_named("normal"), 700, &random);
    const int64_t i = test_random_between(&random, 0, table->count - 1);
    ((double *)table->columns[0])[i] = bad[k][0];
    ((double *)table->columns[2])[i] = bad[k][1];
    ((int32_t *)table->columns[3])[i] = 0;
    test_note("case %d", k);
    tally_result *result = exact_run(
        table, "m = mean(x, w); c = cov(x, y, w); other = isnan(var(y, w)); none = var(y, z)\n"
               "z = 0; empty = mean(y where 0); kept = isnan(cov(x, y, w where keep))");
    EXPECT_REAL(result, "m", NAN);
    EXPECT_REAL(result, "c", NAN);
    EXPECT_REAL(result, "none", NAN);
    EXPECT_REAL(result, "empty", NAN);
    EXPECT_INTEGER(result, "other", isfinite(bad[k][0]) != 0);
    EXPECT_INTEGER(result, "kept", 0);
    expect_all_moments(table);
  }
}

/* The input is rounded to double, which moves the deviation by up to half a unit of the mean. */
Test(exact_moments, nist_certified_values) {
  tally_context *context = exact_context();
  for (int n = 0; n < NIST_SETS; n++) {
    const certified *set = nist_set(n);
    test_table *table = test_table_create(context, "y", set->count);
    memcpy(table->columns[0], set->values, (size_t)set->count * sizeof(double));
    tally_result *result = exact_run(table, "mean = mean(y); var = var(y); cov = cov(y, y)\n"
                                            "s = sqrt(var * count() / (count() - 1))");
    test_note("%s", set->name);
    EXPECT_NEAR(result, "mean", set->mean, 5e-15 * fabs(set->mean));
    EXPECT_NEAR(result, "s", set->deviation,
                5e-15 * set->deviation + DBL_EPSILON * fabs(set->mean) / 2);
    expect_moments(result, "", rounded_of(set->values, set->values, NULL, NULL, set->count));
  }
}
