/* The contracts of whole reductions, cell by cell. */
#include "keys/strategies.h"
#include "tools/allocator.h"
#include "tools/oracle.h"
#include "tools/sweep.h"

#include <fenv.h>

TEST_SUITE(key_contracts);

static void expect_bits(tally_result *result, const char *name, int64_t cell, double wanted) {
  const double got = read_reals(result, name)[cell];
  cr_expect_eq(test_bits(got), test_bits(wanted), "%s[%" PRId64 "] is %g, not %g\n%s", name, cell,
               got, wanted, test_current_note());
}

/* Cell 0 is ordinary, 1 has a NaN, 2 an infinity, 3 a negative weight, 4 no weight, 5 zeros of both
 * signs, and 6 a NaN that the filter excludes. Cell 7 is empty. */
static void check_special_values(tally_context *context) {
  enum { CELLS = 7, EACH = 40, ODD_ONE = 21 };
  const tally_plan *plan = test_plan(test_schema(1, "x w k:i32 keep:u8", NULL, NULL),
                                     "by k into 8; where keep\n"
                                     "s = sum(x); lo = min(x); hi = max(x); m = mean(x, w)\n"
                                     "v = var(x, w); p = at(argmin(x), w)");
  for (int sorted = 0; sorted < 2; sorted++) {
    test_table *table = test_table_create(context, "x w k:i32 keep:u8", (int64_t)CELLS * EACH);
    double *x = table->columns[0], *w = table->columns[1];
    for (int i = 0; i < CELLS * EACH; i++) {
      const int k = sorted ? i / EACH : i % CELLS;
      const bool odd = (sorted ? i % EACH : i / CELLS) == ODD_ONE;
      x[i] = odd ? (const double[]){2, NAN, INFINITY, 2, 2, -0.0, NAN}[k] : 2.0 * (k != 5);
      w[i] = k == 4 ? 0 : (const double[]){1, 3, 0, -1, 0, 3, 1}[odd ? k : 0];
      ((int32_t *)table->columns[2])[i] = k;
      ((uint8_t *)table->columns[3])[i] = !(odd && k == 6);
    }
    tally_blocks *blocks = test_table_blocks(table);
    feclearexcept(FE_ALL_EXCEPT);
    tally_result *result = test_reduced(context, plan, blocks, NULL);
    cr_expect_eq(fetestexcept(FE_ALL_EXCEPT), 0);
    const double wanted[][5] = {{80, 2, 2, 2, 0},
                                {NAN, NAN, NAN, NAN, NAN},
                                {INFINITY, 2, INFINITY, NAN, NAN},
                                {80, 2, 2, NAN, NAN},
                                {80, 2, 2, NAN, NAN},
                                {0, -0.0, 0, 0, 0},
                                {78, 2, 2, 2, 0},
                                {0, INFINITY, -INFINITY, NAN, NAN}};
    const char *const names[] = {"s", "lo", "hi", "m", "v"};
    for (int i = 0; i < 8 * 5; i++) expect_bits(result, names[i % 5], i / 5, wanted[i / 5][i % 5]);
    expect_bits(result, "p", 1, 3);
    expect_bits(result, "p", 5, 3);
  }
}

Test(key_contracts, special_values_stay_in_their_cells) { each_strategy(check_special_values); }

/* The mean is 10^12 times the spread. Each cell has its own trap: an outlier without weight that
 * comes first, a light outlier, weights that grow, and a step between two constants. */
static void check_moments(tally_context *context) {
  enum { CELLS = 4, EACH = 2500 };
  test_random random = {test_seed(11)};
  double(*x)[EACH] = test_array(CELLS, sizeof *x), (*w)[EACH] = test_array(CELLS, sizeof *w);
  for (int k = 0; k < CELLS; k++)
    for (int i = 0; i < EACH; i++) {
      x[k][i] = k == 3 ? 1e11 + (i < 600 ? 0.1 : 0.7) : 1e12 + test_random_normal(&random);
      w[k][i] = k == 2 ? pow(1.02, i) : 0.3;
    }
  x[0][0] = x[1][0] = -1e13, w[0][0] = 0, w[1][0] = 1e-24;
  for (int sorted = 0; sorted < 2; sorted++) {
    test_table *table = test_table_create(context, "x w k:u8", (int64_t)CELLS * EACH);
    for (int e = 0; e < CELLS * EACH; e++) {
      const int k = sorted ? e / EACH : e % CELLS, i = sorted ? e % EACH : e / CELLS;
      ((double *)table->columns[0])[e] = x[k][i];
      ((double *)table->columns[1])[e] = w[k][i];
      ((uint8_t *)table->columns[2])[e] = (uint8_t)k;
    }
    tally_result *result = test_run(table, "by k into 4; v = var(x, w); m = moment(x, 4, w)");
    const double *got = read_reals(result, "v"), *fourths = read_reals(result, "m");
    for (int k = 0; k < CELLS; k++) {
      const oracle_value fourth = oracle_shape_of(x[k], w[k], EACH).fourth;
      cr_expect_leq(fabs(fourths[k] - fourth.value), fourth.tolerance, "cell %d\n%s", k,
                    test_current_note());
      const double wanted = oracle_moments_of(x[k], x[k], w[k], EACH).var_x;
      cr_expect_leq(fabs(got[k] / wanted - 1), MOMENT_TOLERANCE, "cell %d: %.17g, not %.17g\n%s", k,
                    got[k], wanted, test_current_note());
    }
  }
}

Test(key_contracts, moments_keep_their_digits) { each_strategy(check_moments); }

/* A running sum of these tenths would be out by 2e-12. */
static void check_long_sums(tally_context *context) {
  enum { PAIRS = 1 << 17, WIDTH = 2 };
  const tally_schema *schema = test_schema(2, "x k:u8", NULL, NULL);
  const void *tenths = test_upload(context, (const double[]){0.1, 0.1}, 16);
  const tally_view views[] = {{tenths, (const int64_t[]){0, 8}},
                              {test_upload(context, (uint8_t[]){0, 1}, 2), (int64_t[]){0, 1}}};
  const int64_t pairs = test_scale(PAIRS, PAIRS / 8);
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  test_add_block(blocks, &(tally_block){{pairs, WIDTH}, .views = views});
  const tally_plan *plan = test_plan(schema, "by k into 2; s = sum(x)");
  const double *sums = read_reals(test_reduced(context, plan, blocks, NULL), "s");
  for (int k = 0; k < 2; k++)
    cr_expect_leq(fabs(sums[k] / (0.1 * (double)pairs) - 1), 3e-13, "%.17g\n%s", sums[k],
                  test_current_note());
}

Test(key_contracts, long_sums_are_blocked) { each_strategy(check_long_sums); }

/* The same for a matrix whose rows are all one row, narrow or wide, and all have one key. */
static void check_long_matrices(tally_context *context) {
  enum { WIDE = 32 };
  double tenths[WIDE], sums[2][WIDE];
  for (int c = 0; c < WIDE; c++) tenths[c] = 0.1;
  const int64_t rows = test_scale(100000, 3000), same_row[] = {0, sizeof *tenths};
  for (int64_t width = 2; width <= WIDE; width *= WIDE / 2) {
    if (width == WIDE && test_on_cpu() && !strstr("panels sorted", current_strategy())) continue;
    const tally_keyed_matrix matrix = {rows,
                                       width,
                                       {test_upload(context, tenths, sizeof tenths), same_row},
                                       {test_upload(context, &(int8_t){1}, 1), same_row},
                                       .key_type = TALLY_I8,
                                       .memory = test_info(context).memory};
    const tally_array out = {sums, (const int64_t[]){sizeof *sums, sizeof **sums}};
    ASSERT_OK(tally_sum_rows_by_key(context, &matrix, NULL, &out, 2, &error));
    cr_expect(sums[0][1] == 0 && fabs(sums[1][1] / (0.1 * (double)rows) - 1) < 3e-13, "%.17g\n%s",
              sums[1][1], test_current_note());
  }
}

Test(key_contracts, long_sums_of_rows_are_blocked) { each_matrix_strategy(check_long_matrices); }

static const char mixed[] = "by k into 50; s = sum(x); v = var(x); p = at(argmax(x), k)";

static test_table *random_table(tally_context *context, int64_t count) {
  test_random random = {test_seed(12)};
  test_table *table = test_table_create(context, "x k:i32", count);
  fill_normal(table, "x", &random);
  for (int64_t i = 0; i < count; i++)
    ((int32_t *)table->columns[1])[i] = (int32_t)test_random_between(&random, 0, 49);
  return table;
}

static void check_steady_state(tally_context *context) {
  const test_table *table = random_table(context, 3000);
  const tally_plan *plan = test_plan(table->schema, mixed);
  const tally_blocks *blocks = test_table_blocks(table);
  tally_result *first = test_reduced(context, plan, blocks, NULL), *again = test_result(plan);
  const tally_statistics before = test_statistics(context);
  allocator_watch(0);
  const tally_status status = tally_reduce(context, blocks, NULL, again, NULL);
  cr_expect_eq(allocator_unwatch(), 0);
  cr_assert_eq(status, TALLY_OK);
  const tally_statistics after = test_statistics(context);
  cr_expect_eq(after.allocations, before.allocations);
  cr_expect_eq(after.elements - before.elements, table->count);
  cr_expect_gt(after.passes, before.passes);
  if (!test_on_cpu()) return; /* a device may add in any order */
  for (int i = 0; i < 2; i++)
    cr_expect_arr_eq(read_reals(first, i ? "v" : "s"), read_reals(again, i ? "v" : "s"), 50 * 8);
}

Test(key_contracts, a_second_call_allocates_nothing_and_repeats_the_bits) {
  each_strategy(check_steady_state);
}

Test(key_contracts, no_blocks_after_some_leave_nothing_over) {
  tally_context *context = test_context(NULL);
  const test_table *table = random_table(context, 500);
  const tally_plan *plan = test_plan(table->schema, "by k into 50; n = count(); low = min(x)");
  double n[50], low[50];
  const tally_array arrays[] = {{n}, {low}};
  ASSERT_OK(tally_reduce_into(context, plan, test_table_blocks(table), NULL, NULL, arrays, &error));
  cr_expect_gt(n[7], 0);
  const tally_blocks *none = test_blocks(table->schema, test_info(context).memory);
  ASSERT_OK(tally_reduce_into(context, plan, none, NULL, NULL, arrays, &error));
  for (int k = 0; k < 50; k++) cr_assert(n[k] == 0 && low[k] == INFINITY);
}
