/* Sums and moments of ill-conditioned data, under any cut or merge. */
#include "tools/nist.h"
#include "tools/oracle.h"
#include "tools/sweep.h"

#include <stdlib.h>

TEST_SUITE(accuracy);

typedef struct sample {
  double *x, *y, *w;
  int64_t count;
  int64_t spot; /* where the scenario puts its odd element */
  test_random *random;
} sample;

static const char moments[] =
    "mean = mean(x, w); vx = var(x, w); vy = var(y, w); c = cov(x, y, w)\n"
    "plain = var(x where w > 0); plain_c = cov(x, y where w > 0)\n"
    "r = corr(x, y, w); third = moment(x, 3, w); fourth = moment(x, 4, w)\n"
    "skew = skew(y, w); kurtosis = kurtosis(y, w)\n"
    "plain_skew = skew(x where w > 0); plain_fourth = moment(x, 4 where w > 0)";

/* Of x, of y, and of x without weights. */
typedef struct shapes {
  oracle_shape x, y, plain;
} shapes;

static void expect_value(tally_result *result, const char *name, oracle_value right, bool extreme) {
  if (!extreme) EXPECT_NEAR(result, name, right.value, right.tolerance);
}

static void expect_shapes(tally_result *result, const shapes *of) {
  expect_value(result, "third", of->x.third, of->x.extreme);
  expect_value(result, "fourth", of->x.fourth, of->x.extreme);
  expect_value(result, "skew", of->y.skew, of->y.extreme);
  expect_value(result, "kurtosis", of->y.kurtosis, of->y.extreme);
  expect_value(result, "plain_skew", of->plain.skew, of->plain.extreme);
  expect_value(result, "plain_fourth", of->plain.fourth, of->plain.extreme);
}

static void expect_moments(tally_result *result, const oracle_moments *weighted,
                           const oracle_moments *plain) {
  EXPECT_NEAR(result, "mean", weighted->mean_x, oracle_mean_tolerance(weighted));
  EXPECT_NEAR(result, "vx", weighted->var_x, MOMENT_TOLERANCE * weighted->var_x);
  EXPECT_NEAR(result, "vy", weighted->var_y, MOMENT_TOLERANCE * weighted->var_y);
  EXPECT_NEAR(result, "c", weighted->cov, oracle_cov_tolerance(weighted));
  expect_value(result, "r", oracle_correlation(weighted), false);
  EXPECT_NEAR(result, "plain", plain->var_x, MOMENT_TOLERANCE * plain->var_x);
  EXPECT_NEAR(result, "plain_c", plain->cov, oracle_cov_tolerance(plain));
}

/* Reduces the pieces of a random cut separately, and merges them in a random tree. */
static tally_result *merge_pieces(test_table table, const tally_plan *plan, test_random *random) {
  int64_t count = test_scale(12, 3);
  const int64_t *edges = test_random_edges(random, table.count, count);
  tally_result **pieces = test_array(count, sizeof(tally_result *));
  table.on_host = true;
  for (int64_t p = 0; p < count; p++)
    pieces[p] = test_reduced(table.context, plan, table_part(&table, edges[p], edges[p + 1]), NULL);
  for (; count > 1; count--) {
    const int64_t from = test_random_between(random, 0, count - 1);
    const tally_result *taken = pieces[from];
    pieces[from] = pieces[count - 1];
    ASSERT_OK(tally_result_merge(pieces[test_random_between(random, 0, count - 2)], taken, &error));
  }
  return pieces[0];
}

static void check_sample(tally_context *context, void (*spoil)(sample *), int64_t count,
                         int64_t spot, test_random *random) {
  const size_t mark = test_mark();
  test_table *table = test_table_create(context, "x y w", count);
  sample data = {table->columns[0], table->columns[1], table->columns[2], count, spot, random};
  for (int64_t i = 0; i < count; i++) {
    const double common = test_random_normal(random);
    data.x[i] = 1e12 + common;
    data.y[i] = -3e9 + 0.003 * (common + test_random_uniform(random));
    data.w[i] = test_random_uniform(random);
  }
  spoil(&data);
  double *kept = test_array(count, sizeof *kept);
  for (int64_t i = 0; i < count; i++) kept[i] = data.w[i] > 0;
  const oracle_moments weighted = oracle_moments_of(data.x, data.y, data.w, count);
  const oracle_moments plain = oracle_moments_of(data.x, data.y, kept, count);
  const shapes higher = {oracle_shape_of(data.x, data.w, count),
                         oracle_shape_of(data.y, data.w, count),
                         oracle_shape_of(data.x, kept, count)};
  const tally_plan *plan = test_plan(table->schema, moments);
  const int64_t nblocks = test_random_between(random, 2, test_scale(300, 30));
  const tally_blocks *cut =
      test_table_cut(table, test_random_edges(random, count, nblocks), nblocks);
  tally_result *results[] = {test_reduced(context, plan, test_table_blocks(table), NULL),
                             test_reduced(context, plan, cut, NULL),
                             merge_pieces(*table, plan, random)};
  for (int r = 0; r < COUNT_OF(results); r++) {
    test_note("%" PRId64 " elements, spot %" PRId64 ", %s", count, spot,
              (const char *[]){"whole", "cut", "merged"}[r]);
    expect_moments(results[r], &weighted, &plain);
    expect_shapes(results[r], &higher);
  }
  test_release(mark);
}

static void check_scenario(void (*spoil)(sample *)) {
  tally_context *context = test_context(&(tally_context_options){.threads = 3});
  test_random random = {test_seed(2)};
  const int64_t cases[][2] = {{3, 0},       {700, 0},     {4100, 2048}, {2, 1},
                              {70, 69},     {300, 1},     {2049, 2048}, {5000, 0},
                              {5000, 4999}, {9000, 4321}, {30001, 0}}; /* count, spot */
  for (int c = 0; c < test_scale(COUNT_OF(cases), 3); c++)
    check_sample(context, spoil, cases[c][0], cases[c][1], &random);
}

static void equal_weights(sample *data) {
  for (int64_t i = 0; i < data->count; i++) data->w[i] = 0.1;
}

Test(accuracy, a_mean_far_above_the_spread) { check_scenario(equal_weights); }

static void outlier(sample *data) { data->x[data->spot] += 1e7, data->y[data->spot] = 0; }

Test(accuracy, an_outlier) { check_scenario(outlier); }

static void weightless_outlier(sample *data) {
  data->x[data->spot] = 1e100, data->y[data->spot] = -DBL_MAX, data->w[data->spot] = 0;
}

Test(accuracy, an_outlier_of_weight_zero) { check_scenario(weightless_outlier); }

static void light_outlier(sample *data) {
  data->x[data->spot] = data->y[data->spot] = 0, data->w[data->spot] = 1e-30;
}

Test(accuracy, an_outlier_of_almost_no_weight) { check_scenario(light_outlier); }

static void heavy_element(sample *data) { data->x[data->spot] += 100, data->w[data->spot] = 1e25; }

Test(accuracy, one_element_with_almost_all_the_weight) { check_scenario(heavy_element); }

static void wild_weights(sample *data) {
  for (int64_t i = 0; i < data->count; i++) data->w[i] = pow(10, 80 * data->w[i] - 40);
}

Test(accuracy, weights_over_eighty_decades) { check_scenario(wild_weights); }

static void rising_weights(sample *data) {
  for (int64_t i = 0; i < data->count; i++) {
    data->w[i] = ldexp(data->w[i], (int)(i % 200));
    data->x[i] = 1 + ldexp(data->x[i] - 1e12, 50 - (int)(i % 200) / 2);
  }
}

Test(accuracy, values_that_close_in_as_their_weights_rise) { check_scenario(rising_weights); }

static void weightless_runs(sample *data) {
  for (int64_t i = 0; i < data->count; i++)
    if (i < data->count / 2 || i % 97 < 60) data->x[i] = data->y[i] = data->w[i] = 0;
  data->w[data->count - 1] = 1;
}

Test(accuracy, long_runs_of_weight_zero) { check_scenario(weightless_runs); }

static void drift(sample *data) {
  for (int64_t i = 0; i < data->count; i++) {
    data->x[i] += 0.01 * (double)i;
    data->y[i] += i > data->spot ? 1e3 : 0;
  }
}

Test(accuracy, a_drift_and_a_jump) { check_scenario(drift); }

/* The first shifts look good for a while. Then the weight moves far away, a little at a time. */
static void migration(sample *data) {
  for (int64_t i = 500; i < data->count; i++) {
    data->x[i] += 1e6, data->y[i] += 1e3;
    data->w[i] *= exp(fmin((double)(i - 500) / 200, 60));
  }
}

Test(accuracy, weight_that_slowly_moves_away) { check_scenario(migration); }

static void constant(sample *data) {
  for (int64_t i = 0; i < data->count; i++) data->x[i] = data->y[i] = 1e12 / 3;
  data->y[data->spot] = nextafter(1e12 / 3, 0);
}

Test(accuracy, constant_data_and_data_one_bit_away_from_it) { check_scenario(constant); }

/* Each run outweighs all before it by a random factor, and lies much closer to the final mean. */
static void populations(sample *data) {
  double weight = 1, offset = 0;
  for (int64_t i = 0; i < data->count; i++) {
    if (test_random_one_in(data->random, data->count / 5 + 1)) {
      weight *= pow(10, 8 * test_random_uniform(data->random));
      offset = 1e9 / sqrt(weight);
    }
    data->x[i] += offset, data->w[i] *= weight;
  }
}

Test(accuracy, populations_of_growing_weight) { check_scenario(populations); }

static void scale(sample *data, double values, double weights) {
  for (int64_t i = 0; i < data->count; i++) data->x[i] *= values, data->w[i] *= weights;
}

/* The square of a mean, or the product of two weights, is out of range in these. */
static void huge_values(sample *data) { scale(data, 1e148, 1); }
static void huge_weights(sample *data) { scale(data, 1, 1e250); }
static void tiny_weights(sample *data) { scale(data, 1, 1e-250); }

Test(accuracy, huge_values) { check_scenario(huge_values); }
Test(accuracy, huge_weights) { check_scenario(huge_weights); }
Test(accuracy, tiny_weights) { check_scenario(tiny_weights); }

/* Adding these one at a time is wrong in the tenth digit. */
Test(accuracy, sums_are_blocked) {
  const int64_t count = test_scale(20000000, 300000);
  tally_context *context = test_context(&(tally_context_options){.threads = 1});
  const tally_schema *schema = test_schema(1, "x", NULL, NULL);
  const tally_view view = {test_upload(context, &(const double){0.1}, 8), &(const int64_t){0}};
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  test_add_block(blocks, &(tally_block){.extent = {count}, .views = &view});
  const double expected = 0.1 * (double)count;
  EXPECT_NEAR(test_reduced(context, test_plan(schema, "a = sum(x)"), blocks, NULL), "a", expected,
              5e-13 * expected);
}

/* Rounding the decimal input to double moves the deviation by up to half a unit of the mean. */
Test(accuracy, nist_certified_values) {
  tally_context *context = test_context(NULL);
  for (int n = 0; n < NIST_SETS; n++) {
    const certified *set = nist_set(n);
    test_table *table = test_table_create(context, "y", set->count);
    memcpy(table->columns[0], set->values, (size_t)set->count * sizeof(double));
    tally_result *result =
        test_run(table, "m = mean(y); v = var(y); s = sqrt(v * count() / (count() - 1))");
    const double variance = oracle_moments_of(set->values, set->values, NULL, set->count).var_x;
    test_note("%s", set->name);
    EXPECT_NEAR(result, "m", set->mean, 5e-15 * fabs(set->mean));
    EXPECT_NEAR(result, "s", set->deviation,
                1e-14 * set->deviation + DBL_EPSILON * fabs(set->mean) / 2);
    EXPECT_NEAR(result, "v", variance, MOMENT_TOLERANCE * variance);
  }
}

Test(accuracy, a_product_does_not_depend_on_where_it_would_overflow) {
  enum { COUNT = 6000 };
  test_table *table = test_table_create(test_context(NULL), "x", COUNT);
  double *x = table->columns[0];
  for (int i = 0; i < COUNT; i++) x[i] = i % 2 ? 0x1p-700 : -0x1p700;
  x[0] = -0x3p-1074;
  x[2] = -0x1p1023;
  tally_result *result = test_run(
      table, "a = prod(x); b = prod(if(index(0) == 9, 0, 10.0)); c = prod(abs(x) + 1); d = "
             "prod(x where index(0) % 2); e = prod(if(index(0) == 9, 0, 1 / (x - x)))\n"
             "f = prod(x where index(0) < 2 or index(0) == 2 or index(0) == 4)");
  EXPECT_REAL(result, "a", 0);
  EXPECT_REAL(result, "b", 0);
  EXPECT_REAL(result, "c", INFINITY);
  EXPECT_REAL(result, "d", 0);
  EXPECT_REAL(result, "e", NAN);
  EXPECT_REAL(result, "f", -0x3p-51);
  EXPECT_REAL(test_run(table, "a = prod(x where index(0) > 3)"), "a", 1);
}

/* Each column passes through the subnormals, or beyond the largest double, and comes back. */
Test(accuracy, products_down_columns_keep_their_digits) {
  enum { ROWS = 64, COLUMNS = 80 };
  static const double swings[] = {1, 0x1p-65, 0x1p65, 0x1p-120, 0x1p120};
  tally_context *context = test_context(NULL);
  double doubles[ROWS][COLUMNS], products[COLUMNS];
  float floats[ROWS][COLUMNS];
  for (int r = 0; r < ROWS; r++)
    for (int c = 0; c < COLUMNS; c++) {
      const double swing = swings[c / 16], digits = r % 32 ? 1 : 1 + 0x1p-22 * c;
      floats[r][c] = (float)(doubles[r][c] = digits * (r % 32 < 16 ? swing : 1 / swing));
    }
  for (int n = 0; n < 10; n++) {
    const int64_t size = n % 2 ? sizeof(float) : sizeof(double), first = INT64_C(16) * (n / 2);
    const int64_t columns = n < 2 ? COLUMNS : 16;
    const tally_schema *schema = test_schema(2, n % 2 ? "x:f32" : "x", NULL, NULL);
    const char *x = test_upload(context, n % 2 ? (void *)floats : doubles, size * ROWS * COLUMNS);
    const tally_view view = {x + first * size, (const int64_t[]){COLUMNS * size, size}};
    tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
    test_add_block(blocks, &(tally_block){.extent = {ROWS, columns}, .views = &view});
    ASSERT_OK(tally_reduce_into(context, test_plan(schema, "p = prod(x)"), blocks, NULL,
                                &(tally_axes){1, {1}, {0}, {columns}}, &(tally_array){products},
                                &error));
    for (int64_t c = 0; c < columns; c++) {
      const double digits = 1 + 0x1p-22 * (double)(first + c);
      cr_expect_eq(products[c], digits * digits, "case %d, column %" PRId64, n, c);
    }
  }
}

/* A long run of equal terms rounds the same way each time, and a far shift magnifies that. */
Test(accuracy, of_a_step_in_value_and_weight_with_the_longest_tiles) {
  const tally_context_options options = {.tile = 1 << 20};
  for (int half = 1024; half <= 16384; half *= 16)
    for (int k = 0; k < 8; k++) {
      test_table *table = test_table_create(test_context(&options), "x w", 2 * (int64_t)half);
      const double step = 1.5 + 0.013 * k, heavy = k % 2 ? 13.9 : 3.9;
      for (int i = 0; i < 2 * half; i++) {
        ((double *)table->columns[0])[i] = i < half ? 0 : step;
        ((double *)table->columns[1])[i] = i < half ? 1 : heavy;
      }
      const double variance = step * step * heavy / ((1 + heavy) * (1 + heavy));
      const double share = heavy / ((1 + heavy) * (1 + heavy));
      const double fourth = step * step * variance * (1 - 3 * share);
      tally_result *result = test_run(table, "v = var(x, w); m = moment(x, 4, w)");
      EXPECT_NEAR(result, "v", variance, 0.5e-12 * variance);
      EXPECT_NEAR(result, "m", fourth, 0.5e-12 * fourth);
    }
}
