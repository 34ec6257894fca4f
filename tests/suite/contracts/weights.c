/* Weights that are all negative act as their magnitudes, and weights of both signs give NaN. */
#include "keys/strategies.h"
#include "tools/sweep.h"

TEST_SUITE(weights);

static const char *const outputs[] = {"m", "v", "c"};
#define MOMENTS "m = mean(x, w); v = var(x, w); c = cov(x, y, w) + 0 * cov(x + y, x - y, w)\n"

static void fill(test_table *table) {
  test_random random = {test_seed(15)};
  double *x = test_column(table, "x"), *y = test_column(table, "y"), *q = test_column(table, "q");
  for (int64_t i = 0; i < table->count; i++) {
    x[i] = 1e9 + test_random_normal(&random);
    y[i] = x[i] + test_random_normal(&random);
    q[i] = i % 7 == 6 ? 0 : ldexp(1 + test_random_uniform(&random), (int)(i % 23) - 70);
  }
}

static void expect_alike(tally_result *result, tally_result *expected, int64_t cells) {
  for (int o = 0; o < COUNT_OF(outputs); o++) {
    const double *got = read_reals(result, outputs[o]), *wanted = read_reals(expected, outputs[o]);
    for (int64_t c = 0; c < cells; c++)
      cr_assert(fabs(got[c] - wanted[c]) <= (o ? 1e-11 : 1e-6), "%s is %.17g, not %.17g\n%s",
                outputs[o], got[c], wanted[c], test_current_note());
  }
}

static tally_result *run(const test_table *table, const char *text, bool exact) {
  return test_reduced(table->context,
                      test_plan_with(table->schema, text, &(tally_plan_options){.exact = exact}),
                      test_table_blocks(table), NULL);
}

/* The other sign comes at one end, in the second half, or in every second element. */
static const char *const mixtures[] = {"index(0) == 0", "index(0) == hi(0)", "2 * index(0) > hi(0)",
                                       "index(0) & 1"};

static void check_whole(test_table *table) {
  fill(table);
  const bool exact = table->count % 3 == 0;
  expect_alike(run(table, MOMENTS "w = -q", exact), run(table, MOMENTS "w = q", exact), 1);
  expect_alike(run(table, MOMENTS "w = if(index(0) % 5 == 4, 1, -q); where w < 1", exact),
               run(table, MOMENTS "w = q; where index(0) % 5 != 4", exact), 1);
  test_text text = {0};
  for (int k = 0; k < 2 * COUNT_OF(mixtures); k++)
    test_append(&text, "m%d = mean(x, %d * if(%s, 1e-300, -1e-200))\n", k, k % 2 ? 1 : -1,
                mixtures[k / 2]);
  tally_result *mixed = run(table, text.string, exact);
  for (int k = 0; table->count > 1 && k < 2 * COUNT_OF(mixtures); k++)
    EXPECT_REAL(mixed, test_format("m%d", k), NAN);
}

Test(weights, in_whole_reductions) { sweep("x y q", check_whole); }

/* Cell 0 has positive weights, 1 negative ones, and the others both. */
#define SIGNED "w = q * if(k == 0 or k == 2 and late or k == 3 and not late, 1, -1)\n"

static void expect_cells(tally_result *result, tally_result *positive) {
  expect_alike(result, positive, 2);
  for (int o = 0; o < COUNT_OF(outputs); o++) {
    const double *got = read_reals(result, outputs[o]);
    cr_expect(isnan(got[2]) && isnan(got[3]), "%s", test_current_note());
  }
}

static void check_keys(tally_context *context) {
  test_table *table = test_table_create(context, "x y q", test_scale(40000, 2000));
  fill(table);
  const char *keyed = MOMENTS "k = index(0) & 3; late = index(0) > 1900; by k into 4\n";
  for (int exact = 0; exact < 2; exact++)
    expect_cells(run(table, test_format("%s" SIGNED, keyed), exact),
                 run(table, test_format("%sw = q", keyed), exact));
}

Test(weights, by_key) { each_strategy(check_keys); }

Test(weights, along_either_axis) {
  enum { SIDE = 200 };
  test_table *table = test_table_create(test_context(NULL), "x y q", (int64_t)SIDE * SIDE);
  fill(table);
  const tally_schema *schema = test_schema(2, "x y q", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  const tally_view views[] = {{table->columns[0]}, {table->columns[1]}, {table->columns[2]}};
  test_add_block(blocks, &(tally_block){.extent = {SIDE, SIDE}, .views = views});
  for (int way = 0; way < 4; way++) {
    const int kept = way % 2;
    tally_result *results[2];
    for (int r = 0; r < 2; r++) {
      const char *text = test_format(MOMENTS "k = index(%d); late = index(%d) > %d; %s", kept,
                                     !kept, way < 2 ? 127 : 190, r ? "w = q" : SIGNED);
      test_note("%s", text);
      results[r] =
          test_result_along(test_plan(schema, text), &(tally_axes){1, {kept}, .extent = {SIDE}});
      test_reduce(table->context, blocks, NULL, results[r]);
    }
    expect_cells(results[0], results[1]);
  }
}

Test(weights, over_several_calls) {
  test_table *table = test_table_create(test_context(NULL), "x y q", 100);
  fill(table);
  const tally_schema *schema = test_schema(1, "x y q", "s", NULL);
  for (int exact = 0; exact < 2; exact++) {
    const tally_plan *plan =
        test_plan_with(schema, MOMENTS "w = s * q", &(tally_plan_options){.exact = exact});
    const tally_value minus = {.real = -1}, plus = {.real = 1};
    tally_result *negative = test_reduced(table->context, plan, table_part(table, 0, 40), &minus);
    test_reduce(table->context, table_part(table, 40, 100), &minus, negative);
    tally_result *positive = test_reduced(table->context, plan, test_table_blocks(table), &plus);
    expect_alike(negative, positive, 1);
    ASSERT_OK(tally_result_merge(
        negative, test_reduced(table->context, plan, table_part(table, 0, 9), &plus), &error));
    EXPECT_REAL(negative, "m", NAN);
  }
}
