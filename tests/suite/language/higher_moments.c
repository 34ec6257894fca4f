/* moment, skew, kurtosis and corr. contracts/accuracy.c gives them ill-conditioned data. */
#include "keys/strategies.h"
#include "reference/check.h"

TEST_SUITE(higher_moments);

Test(higher_moments, of_special_values) {
  test_table *table = test_table_create(test_context(NULL), "x skew:i32", 4);
  memcpy(test_column(table, "x"), (double[]){8, 0, 0, 0}, 4 * sizeof(double));
  memcpy(test_column(table, "skew"), (int32_t[]){1, 1, 3, 3}, 4 * sizeof(int32_t));
  const struct {
    const char *expression;
    double value;
    bool only_exact; /* the default mode's sums leave the range of doubles, and it gives NaN */
  } cases[] = {{"moment(x, 2)", 12},
               {"moment(x, 3)", 48},
               {"moment(x, 2 + 2.0)", 336},
               {"moment(x, 3, skew)", 42},
               {"moment(x, 3, -skew)", 42},
               {"skew(-x)", -2 / sqrt(3)},
               {"skew(x, -skew)", 6 / sqrt(7)},
               {"kurtosis(x)", 7.0 / 3},
               {"kurtosis(skew)", 1},
               {"moment(x, 4 where x < 8)", 0},
               {"moment(0.1 + 0 * x, 3, skew / 3)", 0},
               {"skew(0.1 + 0 * x, skew / 3)", NAN},
               {"kurtosis(x where x > 0)", NAN},
               {"moment(x, 3 where x > 8)", NAN},
               {"moment(x, 4, 0 * x)", NAN},
               {"moment(x, 4, skew - 2.5)", NAN},
               {"skew(x, x - 1)", NAN},
               {"moment(x, 4, 1 / x)", NAN},
               {"moment(1 / x, 4, x)", NAN},
               {"moment(x / x, 3)", NAN},
               {"moment(x * 1e80, 4)", INFINITY},
               {"skew(x * 1e80)", 2 / sqrt(3)},
               {"kurtosis(x * 1e80)", 7.0 / 3, true},
               {"kurtosis(x * 1e-80)", 7.0 / 3, true},
               {"skew(x * 1e-110)", 2 / sqrt(3), true},
               {"skew(x * 1e200)", 2 / sqrt(3), true},
               {"corr(x, skew)", -1 / sqrt(3)},
               {"corr(x, skew, skew)", -sqrt(3.0 / 7)},
               {"corr(x * 1e150, skew * 1e150)", -1 / sqrt(3)},
               {"corr(x * 1e-150, skew * 1e-150)", -1 / sqrt(3)},
               {"corr(x * 1e-150, skew * 1e150)", -1 / sqrt(3)},
               {"corr(x * 1e160, skew)", NAN},
               {"corr(x, skew * 1e-170)", NAN},
               {"corr(x, 0 * x)", NAN},
               {"corr(x, skew, x - 1)", NAN},
               {"corr(x, skew where x > 8)", NAN}};
  test_text text = {0};
  for (int c = 0; c < COUNT_OF(cases); c++)
    test_append(&text, "a%d = %s\n", c, cases[c].expression);
  for (int exact = 0; exact < 2; exact++) {
    const tally_plan *plan =
        test_plan_with(table->schema, text.string, &(tally_plan_options){.exact = exact});
    tally_result *result = test_reduced(table->context, plan, test_table_blocks(table), NULL);
    for (int c = 0; c < COUNT_OF(cases); c++) {
      const double value = cases[c].only_exact && !exact ? NAN : cases[c].value;
      test_note("%s%s", cases[c].expression, exact ? ", exactly" : "");
      EXPECT_NEAR(result, test_format("a%d", c), value, 1e-14 * fabs(value));
    }
  }
}

static dataset sample(tally_context *context, int64_t rows, int64_t columns, distribution kind) {
  test_random random = {test_seed(17)};
  const int64_t count = rows * columns;
  dataset data = dataset_create(context, test_schema(2, "x y w", NULL, NULL), false, count);
  const dataset_box box = {.extent = {rows, columns},
                           .values = {random_values(&random, OFF_CENTRE, TALLY_F64, count),
                                      random_values(&random, kind, TALLY_F64, count),
                                      random_values(&random, UNIFORM_WEIGHTS, TALLY_F64, count)}};
  dataset_add(&data, &box, &random);
  return data;
}

#define MOMENTS                                                                                    \
  "a = moment(x, 3, w); b = moment(y, 4, w); c = skew(x + y, w); d = kurtosis(x * y, w)\n"         \
  "e = kurtosis(x); f = skew(y, w where x > 1000001); g = corr(x, x + y, w); h = max(x)\n"         \
  "negative = moment(x, 4, -w); seldom_mixed = skew(x, if(w > 0.997, -1e-300, w))\n"

Test(higher_moments, a_correlation_stays_within_one) {
  const dataset data = sample(test_context(NULL), 40, 5, SMOOTH);
  const tally_plan *plan = test_plan(
      data.schema, "by index(0) into 40; same = corr(y, y); opposite = corr(y, 1 - 0.7 * y)");
  tally_result *result = test_reduced(data.context, plan, data.blocks, NULL);
  const double *same = read_reals(result, "same"), *opposite = read_reals(result, "opposite");
  for (int cell = 0; cell < 40; cell++)
    cr_expect(same[cell] == 1 && opposite[cell] >= -1 && opposite[cell] < -1 + 1e-14);
}

static void check_keys(tally_context *context) {
  const dataset data = sample(context, test_scale(40, 8), 100, SMOOTH);
  check_reduction(&(query){&data, MOMENTS "by index(1) % 7 into 8"}, INTO_ARRAYS);
}

Test(higher_moments, by_key) { each_strategy(check_keys); }

Test(higher_moments, whole_and_along_either_axis) {
  static const int64_t shapes[][2] = {{37, 21}, {400, 3}, {2, 700}};
  tally_context *context = test_context(NULL);
  for (int s = 0; s < test_scale(COUNT_OF(shapes), 2); s++) {
    const dataset data = sample(context, shapes[s][0], shapes[s][1], s ? SMOOTH : SPECIAL);
    check_reduction(&(query){&data, MOMENTS}, INTO_RESULT);
    check_reduction(
        &(query){&data, "a = kurtosis(x, w); b = skew(y)", .axes = kept_axes(&data, "1")},
        INTO_ARRAYS);
    check_reduction(&(query){&data, MOMENTS, .axes = kept_axes(&data, "0")}, INTO_RESULT);
    check_reduction(&(query){&data, MOMENTS, .axes = kept_axes(&data, "1")}, INTO_ARRAYS);
  }
}
