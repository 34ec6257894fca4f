/* Exact sums are correctly rounded. */
#include "exact/oracle.h"
#include "exact/samples.h"

TEST_SUITE(exact_sums);

typedef struct known {
  double sum;
  double terms[5];
} known;

static const known answers[] = {
    {0, {-0.0, -0.0, -0.0, -0.0, -0.0}},
    {0, {-1, 1}},
    {1, {1e300, 1, -1e300}},
    {0x1p-1074, {DBL_MAX, 0x1p-1074, -DBL_MAX}},
    {DBL_MAX, {DBL_MAX, DBL_MAX, -DBL_MAX}},
    /* Ties go to even, and the smallest number breaks them. */
    {1, {1, 0x1p-53}},
    {1 + 0x1p-51, {1 + 0x1p-52, 0x1p-53}},
    {1 + 0x1p-52, {1, 0x1p-53, 0x1p-1074}},
    {1 + 0x1p-52, {1 + 0x1p-52, 0x1p-53, -0x1p-1074}},
    {1 + 0x1p-52, {1, 0x1p-53, 0x1p-56}},
    {1, {1, -0x1p-54}},
    {1 - 0x1p-53, {1, -0x1p-54, -0x1p-200}},
    {2, {2 - 0x1p-52, 0x1p-53}},
    /* The ends of the range. */
    {INFINITY, {DBL_MAX, 0x1p970}},
    {DBL_MAX, {DBL_MAX, 0x1p970, -0x1p-1074}},
    {INFINITY, {DBL_MAX, DBL_MAX, DBL_MAX, DBL_MAX}},
    {0x1p-1022 - 0x1p-1074, {0x1p-1022, -0x1p-1074}},
    {0x1p-1022, {0x1p-1023, 0x1p-1023}},
    {0x1p-1021, {0x1p-1021, 0x1p-1074}},
    {INFINITY, {INFINITY, -DBL_MAX, -DBL_MAX, INFINITY}},
    {NAN, {INFINITY, 1, -INFINITY}},
    {NAN, {1, -NAN, INFINITY}},
};

Test(exact_sums, known_answers_with_either_sign) {
  enum { COUNT = 1500, APART = 301 };
  test_table *table = test_table_create(exact_context(), "x", COUNT);
  const tally_plan *plan = exact_plan(table->schema, "plus = sum(x); minus = sum(-x)");
  double *x = table->columns[0];
  for (int k = 0; k < 2 * COUNT_OF(answers); k++) {
    const known *answer = &answers[k / 2];
    const int64_t apart = k % 2 ? APART : 1;
    memset(x, 0, COUNT * sizeof *x);
    for (int t = 0; t < COUNT_OF(answer->terms); t++) x[t * apart] = answer->terms[t];
    tally_result *result = test_reduced(table->context, plan, test_table_blocks(table), NULL);
    test_note("answer %d, terms %" PRId64 " apart", k / 2, apart);
    EXPECT_REAL(result, "plus", answer->sum);
    EXPECT_REAL(result, "minus", 0 - answer->sum);
  }
}

Test(exact_sums, nothing_sums_to_zero_and_excluded_values_have_no_effect) {
  test_table *table = test_table_create(exact_context(), "x", 100);
  double *x = table->columns[0];
  for (int i = 0; i < 100; i++) x[i] = i % 2 ? 0.25 : (i % 4 ? NAN : -INFINITY);
  const char *text = "odd = sum(x where index(0) % 2); none = sum(x where x > 1)";
  tally_result *result = exact_run(table, text);
  EXPECT_REAL(result, "odd", 12.5);
  EXPECT_REAL(result, "none", 0);
  EXPECT_REAL(test_result(exact_plan(table->schema, text)), "odd", 0);
}

Test(exact_sums, agree_with_mpfr) {
  static const int64_t sizes[] = {2999, 1, 17, 256, 1025};
  tally_context *context = exact_context();
  test_random random = {test_seed(1)};
  for (const family *kind = families; kind->name; kind++)
    for (int s = 0; s < test_scale(COUNT_OF(sizes), 2); s++) {
      const size_t mark = test_mark();
      const test_table *table = sample_table(context, kind, sizes[s], &random);
      const double *x = table->columns[0];
      tally_result *result = exact_run(table, "all = sum(x); some = sum(x where keep)");
      EXPECT_REAL(result, "all", rounded_of(x, x, NULL, NULL, sizes[s]).sum);
      EXPECT_REAL(result, "some", rounded_of(x, x, NULL, table->columns[3], sizes[s]).sum);
      test_release(mark);
    }
}

/* The distant pair keeps the values out of any window, so that they go to the limbs one by one. */
Test(exact_sums, full_limbs_carry) {
  enum { EACH = 1 << 14, COUNT = 2 * EACH };
  const double full = 2 - 0x1p-52;
  test_table *table = test_table_create(exact_context(), "x y", COUNT);
  double *x = table->columns[0];
  double *y = table->columns[1];
  for (int i = 0; i < COUNT; i++) {
    x[i] = i % 2 ? full : (i % 4 ? 0x1p900 : -0x1p900);
    y[i] = full;
  }
  tally_result *result = exact_run(
      table, "a = sum(x); b = sum(-x * 2^16); c = sum(y); m = mean(y, abs(x)); v = var(y, abs(x))");
  EXPECT_REAL(result, "a", EACH * full);
  EXPECT_REAL(result, "b", -0x1p16 * EACH * full);
  EXPECT_REAL(result, "c", COUNT * full);
  EXPECT_REAL(result, "m", full);
  EXPECT_REAL(result, "v", 0);
}

Test(exact_sums, hold_2_to_the_64_terms_and_are_nan_when_they_cannot) {
  test_table *table = test_table_create(exact_context(), "x", 2);
  double *x = table->columns[0];
  const char *text = "s = sum(x); m = mean(x, abs(x)); v = var(x, abs(x))";
  x[0] = DBL_MAX;
  x[1] = 0x3p-1074;
  tally_result *up = exact_run(table, text);
  x[0] = -DBL_MAX;
  x[1] = 0;
  tally_result *down = exact_run(table, text);
  for (int doubling = 0; doubling < 62; doubling++) {
    ASSERT_OK(tally_result_merge(up, up, &error));
    ASSERT_OK(tally_result_merge(down, down, &error));
  }
  EXPECT_REAL(down, "s", -INFINITY);
  EXPECT_REAL(down, "m", -DBL_MAX);
  EXPECT_REAL(down, "v", 0);
  ASSERT_OK(tally_result_merge(up, down, &error));
  EXPECT_REAL(up, "s", 0x3p-1012);

  for (int doubling = 0; doubling < 100; doubling++)
    ASSERT_OK(tally_result_merge(down, down, &error));
  EXPECT_REAL(down, "s", NAN);
  EXPECT_REAL(down, "m", NAN);
}
