/* The contracts of docs/numerics.md, cell by cell and under every strategy. */
#include "axes/field.h"
#include "tools/oracle.h"

#include <fenv.h>

TEST_SUITE(axes_contracts);

/* Runs a plan over the rows of a field of two dimensions, in one layout and cut. */
static table over_rows(tally_context *context, field *f, const char *text, test_random *random) {
  const dataset data = field_data(f, context, random);
  const tally_axes axes = kept_axes(&data, "0");
  return table_into(context, test_plan(f->schema, text), data.blocks, &axes);
}

/* Every strategy in turn, with either dimension fastest, as one block and as several. */
static void each_strategy_and_layout(field shape,
                                     void (*check)(tally_context *, field *, test_random *)) {
  test_random random = {test_seed(46)};
  for (int s = 0; s < strategy_count(); s++) {
    tally_context *context = context_with_strategy(strategy_name(s), 1);
    for (int variant = 0; variant < 2; variant++) {
      const size_t mark = test_mark();
      field f = shape;
      f.layout = variant ? FORTRAN_ORDER : C_ORDER;
      f.side[1] = (s + variant) % 3 == 1 ? f.extent[1] / 3 : 0;
      field_create(&f, &random);
      test_note("strategy '%s', layout %d, side %" PRId64, strategy_name(s), f.layout, f.side[1]);
      check(context, &f, &random);
      test_release(mark);
    }
  }
}

static void expect_bits(const table *got, const char *name, int64_t cell, double expected) {
  const double value = table_output(got, name)[cell];
  cr_expect_eq(test_bits(value), test_bits(expected), "%s is %g and not %g in cell %" PRId64 "\n%s",
               name, value, expected, cell, test_current_note());
}

enum { NANS, HIDDEN_NAN, ZEROS, INFINITE, NO_WEIGHT, NEGATIVE_WEIGHT, ODD_ROWS };

static void check_special_values(tally_context *context, field *f, test_random *random) {
  const int64_t n = f->extent[1], spot = test_random_between(random, 1, n - 2);
  for (int64_t i = 0; i < f->count; i++)
    f->x[i] = i / n != ZEROS, f->w[i] = i / n != NO_WEIGHT, f->n[i] = 1;
  f->x[NANS * n + spot] = -NAN, f->x[NANS * n + n - 1] = NAN;
  f->x[HIDDEN_NAN * n + spot] = NAN, f->n[HIDDEN_NAN * n + spot] = 0;
  f->x[ZEROS * n + spot] = -0.;
  f->x[INFINITE * n + spot] = INFINITY, f->w[INFINITE * n + spot] = 0;
  f->w[NEGATIVE_WEIGHT * n + spot] = -1;
  const char *text = "where n\ns = sum(x); low = min(x); high = max(x); p = argmin(x)\n"
                     "q = argmax(x); m = mean(x, w); v = var(x, w); flipped = max(-x)\n"
                     "last = argmin(n * 9223372036854775807); product = prod(x)";
  const char *const names[] = {"s", "low", "high",    "p",    "q",
                               "m", "v",   "flipped", "last", "product"};
  const double all = (double)n, there = (double)spot;
  const double expected[ODD_ROWS][COUNT_OF(names)] = {
      [NANS] = {NAN, NAN, NAN, there, there, NAN, NAN, NAN, 0, NAN},
      [HIDDEN_NAN] = {all - 1, 1, 1, 0, 0, 1, 0, -1, 0, 1},
      [ZEROS] = {0, -0., 0, there, 0, 0, 0, 0, 0, -0.},
      [INFINITE] = {INFINITY, 1, INFINITY, 0, there, NAN, NAN, -1, 0, INFINITY},
      [NO_WEIGHT] = {all, 1, 1, 0, 0, NAN, NAN, -1, 0, 1},
      [NEGATIVE_WEIGHT] = {all, 1, 1, 0, 0, NAN, NAN, -1, 0, 1}};
  const int traps = test_on_cpu() ? FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW : 0;
  const dataset data = field_data(f, context, random);
  const tally_axes axes = kept_axes(&data, "0");
  feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(traps);
  const table got = table_into(context, test_plan(f->schema, text), data.blocks, &axes);
  fedisableexcept(traps);
  for (int row = 0; row < ODD_ROWS; row++)
    for (int k = 0; k < COUNT_OF(names); k++) expect_bits(&got, names[k], row, expected[row][k]);

  /* Without a filter or moments, other kernels run. */
  const table plain = table_into(
      context,
      test_plan(f->schema, "s = sum(x); low = min(x); high = max(x); p = argmin(x); q = argmax(x)"),
      data.blocks, &axes);
  for (int row = 0; row < ODD_ROWS; row++)
    for (int k = 0; k < 5; k++)
      expect_bits(&plain, names[k], row, expected[row == HIDDEN_NAN ? NANS : row][k]);
}

Test(axes_contracts, nan_zeros_ties_and_weights_with_traps_on) {
  each_strategy_and_layout((field){2, {ODD_ROWS, 150}}, check_special_values);
}

enum { HARD_ROWS = 6 };

/* The mean is 10^12 times the spread, and each row has another trap for a shifted sum. */
static void fill_hard_rows(field *f, test_random *random) {
  const int64_t n = f->extent[1];
  for (int64_t i = 0; i < f->count; i++) {
    const int64_t row = i / n, k = i % n;
    f->x[i] = 1e12 + test_random_normal(random);
    f->w[i] = test_random_uniform(random);
    if (row == 1 && k % 32 == 0) f->x[i] = 0, f->w[i] = 0;
    if (row == 2 && k % 64 == 0) f->x[i] = -1e15, f->w[i] = 1e-40;
    if (row == 3) f->w[i] = pow(1.1, (double)k), f->x[i] += (double)k;
    if (row == 4) f->w[i] = k % 32 ? 0.1 : 0.11, f->x[i] = k % 32 ? 1e12 + 0.1 : 1e12 + 77.7;
    if (row == 5 && k < n - 2) f->w[i] = 0, f->x[i] = 1e150;
  }
}

static void check_moments(tally_context *context, field *f, test_random *random) {
  fill_hard_rows(f, random);
  const int64_t n = f->extent[1];
  double *y = test_array(n, sizeof *y);
  const table got = over_rows(
      context, f,
      "m = mean(x, w); v = var(x, w); c = cov(x, n + 1e9, w); s = skew(x, w); k = kurtosis(x, w)",
      random);
  for (int64_t row = 0; row < HARD_ROWS; row++) {
    for (int64_t k = 0; k < n; k++) y[k] = (double)f->n[row * n + k] + 1e9;
    const oracle_moments truth = oracle_moments_of(f->x + row * n, y, f->w + row * n, n);
    const double errors[] = {fabs(table_output(&got, "m")[row] - truth.mean_x),
                             fabs(table_output(&got, "v")[row] - truth.var_x),
                             fabs(table_output(&got, "c")[row] - truth.cov)};
    cr_expect(errors[0] <= oracle_mean_tolerance(&truth) &&
                  errors[1] <= MOMENT_TOLERANCE * truth.var_x &&
                  errors[2] <= oracle_cov_tolerance(&truth),
              "row %" PRId64 " is off by %g, %g and %g\n%s", row, errors[0], errors[1], errors[2],
              test_current_note());
    const oracle_shape shape = oracle_shape_of(f->x + row * n, f->w + row * n, n);
    cr_expect(fabs(table_output(&got, "s")[row] - shape.skew.value) <= shape.skew.tolerance &&
                  fabs(table_output(&got, "k")[row] - shape.kurtosis.value) <=
                      shape.kurtosis.tolerance,
              "row %" PRId64 " has the wrong skew or kurtosis\n%s", row, test_current_note());
  }
}

Test(axes_contracts, moments_of_ill_conditioned_rows) {
  each_strategy_and_layout((field){2, {HARD_ROWS, 700}}, check_moments);
}

/* A plain sum of 2^18 tenths is off by 4e-12 of the total. */
Test(axes_contracts, long_sums_are_blocked) {
  enum { LENGTH = 1 << 18, CELLS = 16 };
  const tally_schema *schema = test_schema(2, "x", NULL, NULL);
  const tally_plan *plans[] = {test_plan(schema, "s = sum(x)"), test_plan(schema, "s = sum(-x)")};
  double tenths[CELLS];
  for (int c = 0; c < CELLS; c++) tenths[c] = 0.1;
  const int64_t length = TEST_INSTRUMENTED || test_is_small() ? LENGTH / 8 : LENGTH;
  tally_context *context = test_context(NULL);
  const tally_view view = {test_upload(context, tenths, sizeof tenths), (const int64_t[]){0, 8}};
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  test_add_block(blocks, &(tally_block){.extent = {length, CELLS}, .views = &view});
  for (int p = 0; p < COUNT_OF(plans); p++) {
    const table got = table_into(context, plans[p], blocks, &(tally_axes){1, {1}, {0}, {CELLS}});
    for (int c = 0; c < CELLS; c++)
      cr_expect_leq(fabs(fabs(got.values[c]) / (0.1 * (double)length) - 1), 2e-14);
  }
}

static void check_threads(const char *strategy, field f, const char *kept, const char *text) {
  const size_t mark = test_mark();
  test_random random = {test_seed(47)};
  tally_context *one = context_with_strategy(strategy, 1);
  field_create(&f, &random);
  for (int64_t i = 0; i < f.count; i++) f.x[i] = test_random_uniform(&random) - 0.5;
  const dataset data = field_data(&f, one, &random);
  const tally_plan *plan = test_plan(f.schema, text);
  const tally_axes axes = kept_axes(&data, kept);
  const table expected = table_into(one, plan, data.blocks, &axes);
  for (int threads = 2; threads <= test_scale(5, 2); threads += 3) {
    tally_context *many = test_on_cpu() ? context_with_strategy(strategy, threads) : one;
    const table got = table_into(many, plan, data.blocks, &axes);
    cr_expect(memcmp(got.values, expected.values,
                     got.cells * tally_plan_output_count(plan) * sizeof(double)) == 0,
              "'%s' keeping %s on %d threads: %s", strategy, kept, threads, text);
    if (test_on_cpu()) cr_expect_gt(test_statistics(many).threads, 1);
  }
  test_release(mark);
}

Test(axes_contracts, the_same_bits_again_and_for_any_thread_count) {
  const char *const texts[] = {"s = sum(x)", "s = sum(x * w); v = var(x, w); p = prod(1 + x)",
                               "s = sum(abs(x)); m = max(x)"};
  const char *const strategies[] = {"split", "runs,split", "folded,split"};
  for (int variant = 0; variant < test_scale(36, 2); variant++) {
    field f = {2, {70, variant % 5 ? 90 : 13}};
    if (variant / 2 % 2) f.side[0] = f.side[1] = 40;
    check_threads(strategies[variant % 3], f, variant % 2 ? "0" : "1",
                  texts[(variant / 12 + 1) % 3]);
  }
}

Test(axes_contracts, calls_and_merges_add_up) {
  test_random random = {test_seed(48)};
  tally_context *context = test_context(NULL);
  field f = {2, {21, 19}};
  field_create(&f, &random);
  const dataset once = field_data(&f, context, &random);
  dataset thrice = dataset_create(context, f.schema, false, 3 * f.count);
  for (int turn = 0; turn < 3; turn++)
    dataset_add(&thrice, &(dataset_box){{21, 19}, .values = {f.x, f.w, f.n}}, &random);
  for (int d = 0; d < 2; d++) {
    const query asked = {&thrice, "s = sum(x); v = var(x); p = argmin(x)",
                         .axes = kept_axes(&once, d ? "1" : "0")};
    const tally_plan *plan = test_plan(f.schema, asked.text);
    tally_result *twice = test_result_along(plan, &asked.axes),
                 *other = test_result_along(plan, &asked.axes);
    test_reduce(context, once.blocks, NULL, twice);
    test_reduce(context, once.blocks, NULL, twice);
    test_reduce(context, once.blocks, NULL, other);
    ASSERT_OK(tally_result_merge(other, twice, &error));
    check_result(&asked, plan, other);
  }
}
