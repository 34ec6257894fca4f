/* norm and rms, which have no tuned kernel on any target. */
#include "keys/strategies.h"
#include "tools/sweep.h"

TEST_SUITE(norms);

#define NORMS "n = norm(x); r = rms(x); nw = norm(x, w); rw = rms(x, w); ny = norm(y, w)\n"
enum { OUTPUTS = 5 };
static const char *const outputs[OUTPUTS] = {"n", "r", "nw", "rw", "ny"};

/* The squares of x overflow a double, and those of y underflow. */
enum { X_SCALE = 900, Y_SCALE = -900 };

static void fill(test_table *table) {
  test_random random = {test_seed(16)};
  double *x = test_column(table, "x"), *y = test_column(table, "y"), *w = test_column(table, "w");
  for (int64_t i = 0; i < table->count; i++) {
    x[i] = ldexp(test_random_normal(&random), X_SCALE - (int)(i % 11) * 9);
    y[i] = ldexp(test_random_normal(&random), Y_SCALE + (int)(i % 5) * 17);
    w[i] = i % 7 == 6 ? 0 : 0.5 + test_random_uniform(&random);
  }
}

/* Of the elements first, first + step, ... before `end`, in the order of `outputs`. */
static void expected_norms(const test_table *table, int64_t first, int64_t step, int64_t end,
                           double *expected) {
  const double *x = test_column(table, "x"), *y = test_column(table, "y");
  const double *w = test_column(table, "w");
  long double count = 0, weight = 0, xx = 0, wxx = 0, wyy = 0; /* with a 15-bit exponent */
  for (int64_t i = first; i < end; i += step) {
    count++;
    weight += w[i];
    xx += (long double)x[i] * x[i];
    wxx += (long double)w[i] * x[i] * x[i];
    wyy += (long double)w[i] * y[i] * y[i];
  }
  const long double squares[OUTPUTS] = {xx, xx / count, wxx, wxx / weight, wyy};
  for (int o = 0; o < OUTPUTS; o++) expected[o] = (double)sqrtl(squares[o]);
}

static void expect_cell(tally_result *result, int64_t cell, const double *expected) {
  for (int o = 0; o < OUTPUTS; o++) {
    const double got = read_reals(result, outputs[o])[cell];
    cr_assert(fabs(got - expected[o]) <= 1e-14 * expected[o], "%s is %.17g, not %.17g\n%s",
              outputs[o], got, expected[o], test_current_note());
  }
}

static void check_whole(test_table *table) {
  fill(table);
  double expected[OUTPUTS];
  expected_norms(table, 0, 1, table->count, expected);
  tally_result *result = test_run(table, NORMS "elements = count()");
  for (int o = 0; o < OUTPUTS; o++)
    EXPECT_NEAR(result, outputs[o], expected[o], 1e-14 * expected[o]);
  EXPECT_INTEGER(result, "elements", table->count);
}

Test(norms, neither_overflow_nor_underflow) { sweep("x y w", check_whole); }

Test(norms, of_special_values) {
  test_table *table = test_table_create(test_context(NULL), "x norm:i32", 4);
  memcpy(test_column(table, "x"), (double[]){3, -4, 0, 12}, 4 * sizeof(double));
  memcpy(test_column(table, "norm"), (int32_t[]){1, 2, 2, 4}, 4 * sizeof(int32_t));
  const struct {
    const char *expression;
    double value;
  } cases[] = {{"norm(x)", 13},
               {"rms(x)", 6.5},
               {"norm(norm)", 5},
               {"norm(x where x < 12)", 5},
               {"norm(x * 2^-1074)", 13 * 0x1p-1074},
               {"rms(1e308 + 0 * x)", 1e308},
               {"norm(1e308 + 0 * x)", INFINITY},
               {"norm(0 * x)", 0},
               {"norm(x where x > 12)", 0},
               {"rms(x where x > 12)", NAN},
               {"rms(x, 0 * x)", NAN},
               {"norm(x, 0 * x - 4)", 26},
               {"rms(x, 0 * x - 4)", 6.5},
               {"norm(x, x)", NAN},
               {"norm(x, 1 / x^2)", NAN},
               {"norm(1 / x)", INFINITY},
               {"norm(1 / x, abs(x))", NAN},
               {"rms(x / x)", NAN}};
  test_text text = {0};
  for (int c = 0; c < COUNT_OF(cases); c++)
    test_append(&text, "a%d = %s\n", c, cases[c].expression);
  tally_result *result = test_run(table, text.string);
  for (int c = 0; c < COUNT_OF(cases); c++) {
    test_note("%s", cases[c].expression);
    EXPECT_REAL(result, test_format("a%d", c), cases[c].value);
  }
}

Test(norms, have_the_same_bits_in_any_order_and_on_any_target) {
  test_table *table = test_table_create(test_context(NULL), "x y w", 3000);
  fill(table);
  const tally_plan *plan = test_plan_with(table->schema, NORMS, &(tally_plan_options){.exact = 1});
  tally_result *backwards = test_result(plan);
  for (int64_t end = table->count, length = 1; end > 0; end -= length, length *= 7)
    test_reduce(table->context, table_part(table, end > length ? end - length : 0, end), NULL,
                backwards);
  table->context = test_context_on("cpu", NULL);
  EXPECT_SAME(plan, backwards, test_reduced(table->context, plan, test_table_blocks(table), NULL));
}

static void check_keys(tally_context *context) {
  enum { KEYS = 4 };
  test_table *table = test_table_create(context, "x y w", test_scale(40000, 2000));
  fill(table);
  tally_result *result = test_run(table, NORMS "by index(0) & 3 into 4");
  for (int key = 0; key < KEYS; key++) {
    double expected[OUTPUTS];
    expected_norms(table, key, KEYS, table->count, expected);
    expect_cell(result, key, expected);
  }
}

Test(norms, by_key) { each_strategy(check_keys); }

Test(norms, along_either_axis) {
  enum { SIDE = 71 };
  test_table *table = test_table_create(test_context(NULL), "x y w", (int64_t)SIDE * SIDE);
  fill(table);
  const tally_schema *schema = test_schema(2, "x y w", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  const tally_view views[] = {{table->columns[0]}, {table->columns[1]}, {table->columns[2]}};
  test_add_block(blocks, &(tally_block){.extent = {SIDE, SIDE}, .views = views});
  for (int kept = 0; kept < 2; kept++) {
    tally_result *result =
        test_result_along(test_plan(schema, NORMS), &(tally_axes){1, {kept}, .extent = {SIDE}});
    test_reduce(table->context, blocks, NULL, result);
    for (int64_t cell = 0; cell < SIDE; cell++) {
      double expected[OUTPUTS];
      if (kept)
        expected_norms(table, cell, SIDE, table->count, expected);
      else
        expected_norms(table, cell * SIDE, 1, (cell + 1) * SIDE, expected);
      expect_cell(result, cell, expected);
    }
  }
}
