/* The presets, against their formulas. */
#include "tools/oracle.h"
#include "tools/sweep.h"

TEST_SUITE(presets);

enum { X, Y, T, PX, PY, PT, SX, SY, SZ, W };
static const char *const names[] = {"x", "y", "t", "px", "py", "pt", "sx", "sy", "sz"};

static const char *preset(const char *name) {
  const char *text = NULL;
  ASSERT_OK(tally_preset(name, &text, &error));
  return text;
}

/* Off centre, tilted in each plane, and dispersive. */
static test_table *make_beam(int64_t count) {
  test_random random = {test_seed(6)};
  test_table *table = test_table_create(test_context(NULL), "x y t px py pt sx sy sz w", count);
  double *const *column = (double *const *)table->columns;
  for (int c = 0; c < W; c++) fill_normal(table, names[c], &random);
  for (int64_t i = 0; i < count; i++) {
    for (int c = X; c < PT; c++) column[c][i] += 0.2 * (c + 1) * column[PT][i];
    for (int c = X; c <= Y; c++) column[PX + c][i] -= 0.5 * column[c][i];
    for (int c = 0; c < W; c++) column[c][i] = 1e-3 * (c + 1) * (column[c][i] + 5);
    column[W][i] = 1e6 * test_random_uniform(&random);
  }
  return table;
}

static void expect_close(tally_result *result, const char *prefix, const char *suffix,
                         double expected) {
  EXPECT_NEAR(result, test_format("%s%s", prefix, suffix), expected, 1e-10 * fabs(expected));
}

static oracle_moments moments_of(const test_table *table, int a, int b) {
  return oracle_moments_of(table->columns[a], table->columns[b], table->columns[W], table->count);
}

static void expect_coordinate(const test_table *table, tally_result *result, int a) {
  const oracle_moments own = moments_of(table, a, a);
  expect_close(result, "mean_", names[a], own.mean_x);
  expect_close(result, "var_", names[a], own.var_x);
  expect_close(result, "sigma_", names[a], sqrt(own.var_x));
  if (a > PT) return;
  const double *values = table->columns[a];
  double lowest = INFINITY, highest = -INFINITY;
  for (int64_t i = 0; i < table->count; i++)
    lowest = fmin(lowest, values[i]), highest = fmax(highest, values[i]);
  EXPECT_REAL(result, test_format("min_%s", names[a]), lowest);
  EXPECT_REAL(result, test_format("max_%s", names[a]), highest);
  for (int b = a + 1; b <= PT; b++) {
    const oracle_moments pair = moments_of(table, a, b);
    EXPECT_NEAR(result, test_format("cov_%s_%s", names[a], names[b]), pair.cov,
                oracle_cov_tolerance(&pair));
  }
}

/* Takes the dispersion out of the particles, where the preset takes it out of the covariances. */
static const double *betatron_part(const test_table *table, tally_result *result, int a) {
  const oracle_moments pair = moments_of(table, a, PT);
  const double dispersion = -pair.cov / pair.var_y, *values = table->columns[a],
               *pt = table->columns[PT];
  expect_close(result, "dispersion_", names[a], dispersion);
  double *part = test_array(table->count, sizeof *part);
  for (int64_t i = 0; i < table->count; i++) part[i] = values[i] + dispersion * pt[i];
  return part;
}

static double emittance_of(oracle_moments plane) {
  return sqrt(plane.var_x * plane.var_y - plane.cov * plane.cov);
}

Test(presets, beam) {
  const test_table *table = make_beam(5003);
  tally_result *result = test_run(table, preset("beam"));
  if (!getenv("TALLY_STRATEGY")) cr_expect_eq(test_statistics(table->context).passes, 1);
  expect_close(result, "weight", "", oracle_sum(table->columns[W], table->count));
  for (int a = 0; a < W; a++) expect_coordinate(table, result, a);
  for (int a = X; a <= T; a++) {
    oracle_moments plane = moments_of(table, a, PX + a);
    expect_close(result, "emittance_", names[a], emittance_of(plane));
    if (a != T)
      plane =
          oracle_moments_of(betatron_part(table, result, a), betatron_part(table, result, PX + a),
                            table->columns[W], table->count);
    expect_close(result, "beta_", names[a], plane.var_x / emittance_of(plane));
    expect_close(result, "alpha_", names[a], -plane.cov / emittance_of(plane));
  }
}

Test(presets, beam_without_energy_spread) {
  test_table *table = make_beam(300);
  fill_reals(table, "pt", 0.1);
  tally_result *result = test_run(table, preset("beam"));
  const oracle_moments plane = moments_of(table, X, PX);
  EXPECT_REAL(result, "dispersion_x", 0);
  EXPECT_REAL(result, "emittance_t", 0);
  expect_close(result, "beta_x", "", plane.var_x / emittance_of(plane));
}

Test(presets, a_selection_from_beam_reads_two_columns) {
  const test_table *table = make_beam(300);
  const tally_plan_options options = {.outputs = (const char *[]){"mean_x", "sigma_x"},
                                      .noutputs = 2};
  const tally_view views[W + 1] = {[X] = {table->columns[X]}, [W] = {table->columns[W]}};
  tally_blocks *blocks = test_blocks(table->schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){.extent = {table->count}, .views = views});
  tally_result *result = test_reduced(
      table->context, test_plan_with(table->schema, preset("beam"), &options), blocks, NULL);
  expect_close(result, "mean_x", "", moments_of(table, X, X).mean_x);
  expect_close(result, "sigma_x", "", sqrt(moments_of(table, X, X).var_x));
}

static const char *const norm_names[] = {
    "cells",        "minimum",        "maximum",   "total",  "norm1",    "norm2",
    "norm_max",     "average",        "rms",       "volume", "integral", "volume_norm1",
    "volume_norm2", "volume_average", "volume_rms"};

Test(presets, norms_and_volume_norms) {
  test_table *table = test_table_create(test_context(NULL), "u dv", 4);
  memcpy(table->columns[0], (const double[]){1, -10, 2, 4}, 4 * sizeof(double));
  memcpy(table->columns[1], (const double[]){8, 1, 1, 2}, 4 * sizeof(double));
  tally_result *result =
      test_run(table, test_format("%s%s", preset("norms"), preset("volume_norms")));
  const double expected[] = {4,   -10, 4, -3, 17, 11,       10,      -0.75,
                             5.5, 12,  8, 28, 12, 8.0 / 12, sqrt(12)};
  for (int k = 0; k < COUNT_OF(norm_names); k++)
    expect_close(result, norm_names[k], "", expected[k]);
  tally_result_reset(result);
  const double empty[] = {0, INFINITY, -INFINITY, 0, 0, 0, 0, NAN, NAN, 0, 0, 0, 0, NAN, NAN};
  for (int k = 0; k < COUNT_OF(norm_names); k++) EXPECT_REAL(result, norm_names[k], empty[k]);
}

Test(presets, a_norm_whose_squares_underflow_is_nan) {
  test_table *table = test_table_create(test_context(NULL), "u dv", 4);
  const char *text = test_format("%s%s", preset("norms"), preset("volume_norms"));
  const double cases[][4] = {/* u, dv, norm2, volume_norm2 */
                             {0, 1, 0, 0},
                             {1e-140, 4, 2e-140, 4e-140},
                             {1e-200, 1, NAN, NAN},
                             {1e-160, 1e60, NAN, NAN},
                             {1e-140, 1e-60, 2e-140, NAN}};
  for (int c = 0; c < COUNT_OF(cases); c++) {
    fill_reals(table, "u", cases[c][0]);
    fill_reals(table, "dv", cases[c][1]);
    tally_result *result = test_run(table, text);
    for (int k = 2; k < 4; k++) {
      const char *name = k == 2 ? "norm2" : "volume_norm2";
      if (isnan(cases[c][k]))
        EXPECT_REAL(result, name, NAN);
      else
        expect_close(result, name, "", cases[c][k]);
    }
  }
}

Test(presets, an_unknown_name_lists_the_known_ones) {
  const char *text = NULL;
  EXPECT_ERROR(tally_preset("bean", &text, &error), TALLY_ERROR_ARGUMENT, "beam");
  cr_expect_null(text);
}
