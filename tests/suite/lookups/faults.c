/* Indices outside an array, which fail a call only where they matter. */
#include "lookups/particles.h"

#include <stdlib.h>

TEST_SUITE(lookup_faults);

enum { COUNT = 150, BAD = 77 };

static const double LINE[] = {0, 1, 2, 3, 4, 5};

/* Every particle is valid and at 2, but for one. */
static test_table *with_one_at(tally_context *context, double x, int64_t k) {
  test_table *table = particles(context, "x k:i64 valid:u8", "E:f64[1] n:i16[1]", COUNT);
  for (int i = 0; i < COUNT; i++) {
    ((double *)table->columns[0])[i] = i == BAD ? x : 2;
    ((int64_t *)table->columns[1])[i] = i == BAD ? k : 2;
    ((uint8_t *)table->columns[2])[i] = i != BAD;
  }
  return table;
}

static const tally_value *lines(void) {
  static const int16_t whole[] = {0, 1, 2, 3, 4, 5};
  tally_value *params = test_array(2, sizeof *params);
  params[0] = host_array(LINE, 6, 0);
  params[1] = host_array(whole, 6, 0);
  return params;
}

static void expect_refusal(const test_table *table, const char *text, const char *cause) {
  test_note("%s", text);
  tally_result *result = test_result(test_plan(table->schema, text));
  const int64_t size = tally_result_packed_size(result);
  char *before = test_array(size, 1), *after = test_array(size, 1);
  ASSERT_OK(tally_result_pack(result, before, size, &error));
  EXPECT_ERROR(tally_reduce(table->context, test_table_blocks(table), lines(), result, &error),
               TALLY_ERROR_RANGE, cause);
  ASSERT_OK(tally_result_pack(result, after, size, &error));
  cr_expect_arr_eq(before, after, size, "%s", text);
}

Test(lookup_faults, each_order_has_its_range) {
  tally_context *context = test_context(NULL);
  for (int order = 0; order <= 3; order++) {
    const double margin = (order - 1) / 2.0;
    const double outside[] = {margin - 1e-9, 5 - margin + 1e-9, NAN, INFINITY, -1e300, 0x1p63};
    for (int i = 0; i < test_scale(COUNT_OF(outside), 3); i++)
      expect_refusal(with_one_at(context, outside[i], 0),
                     test_format("s = sum(interp(E, %d, x))", order),
                     "line 1, column 9, at index (77) of the block with id 0: an index of 'E' is");
  }
}

Test(lookup_faults, are_found_wherever_they_matter) {
  const test_table *table = with_one_at(test_context(NULL), 6, INT64_MIN);
  const char *texts[] = {"s = count(interp(E, 1, x) > 0)",
                         "s = any(E[k] > 0)",
                         "where E[k] > 100; s = count()",
                         "s = sum(E[k] where valid) + max(E[k])",
                         "s = sum(if(valid, 0, E[k]))",
                         "s = sum(E[int(x)])",
                         "s = sum(int(E[k]))",
                         "s = sum(E[k * k + 1])",
                         "s = sum(n[int(E[k])])",
                         "by valid into 2; s = sum(E[k])",
                         "by bin(E[k], 0, 5, 5); s = count()"};
  for (int t = 0; t < COUNT_OF(texts); t++)
    expect_refusal(table, texts[t], "(77) of the block with id 0: an index of 'E'");
  expect_refusal(table, "s = sum(n[k])", "an index of 'n'");
  expect_refusal(table, "by n[k] into 6; s = count()", "an index of 'n'");
}

static void expect_total(const test_table *table, const char *text, int drop_keys, int passes) {
  test_note("%s", text);
  const tally_plan *plan =
      test_plan_with(table->schema, text, &(tally_plan_options){.drop_keys = drop_keys});
  const tally_blocks *blocks = test_table_blocks(table);
  const int64_t before = test_statistics(table->context).passes;
  double s = 0;
  ASSERT_OK(
      tally_reduce_into(table->context, plan, blocks, lines(), NULL, &(tally_array){&s}, &error));
  cr_expect_eq(s, 2 * (COUNT - 1), "%s", text);
  if (test_on_cpu() && !getenv("TALLY_STRATEGY"))
    cr_expect_eq(test_statistics(table->context).passes - before, passes, "%s", text);
}

Test(lookup_faults, an_element_that_is_left_out_may_be_anywhere) {
  tally_context *context = test_context(NULL);
  const double places[] = {NAN, -1e18, INFINITY};
  for (int p = 0; p < test_scale(COUNT_OF(places), 1); p++) {
    const test_table *table = with_one_at(context, places[p], INT64_MAX - p);
    expect_total(table, "where valid; s = sum(interp(E, 1, x))", 0, 1);
    expect_total(table, "s = sum(interp(E, 2, x) where valid)", 0, 1);
    expect_total(table, "s = sum(if(0 <= x <= 5, interp(E, 1, x), 0))", 0, 1);
    expect_total(table, "s = 2 * count(valid and n[k] == 2)", 0, 1);
    expect_total(table, "s = 2 * count(not valid or E[k] == 2) - 2", 0, 1);
    expect_total(table, "by bin(x, 0, 5, 1); s = sum(E[k])", 0, 2);
    expect_total(table, "by n[bin(x, 0, 5, 1)] into 1; s = sum(x)", 0, 2);
    expect_total(table, "by 1 - valid into 1; s = sum(E[k])", 1, 2);
  }
}

Test(lookup_faults, an_entry_may_be_nan) {
  const test_table *table = with_one_at(test_context(NULL), 0, 0);
  const tally_value holed = host_array((const double[]){NAN, 1, 2}, 3, 0);
  const tally_plan *plan = test_plan(table->schema, "s = sum(E[k]); c = count(isnan(E[k]))");
  tally_result *result = test_reduced(table->context, plan, test_table_blocks(table), &holed);
  EXPECT_REAL(result, "s", NAN);
  EXPECT_INTEGER(result, "c", 1);
}

Test(lookup_faults, an_array_may_be_too_short_for_any_spline) {
  const test_table *table = with_one_at(test_context(NULL), 2, 2);
  const tally_blocks *blocks = test_table_blocks(table);
  const tally_plan *plan = test_plan(table->schema, "s = sum(interp(E, 3, x))");
  const tally_plan *unused = test_plan(table->schema, "s = sum(interp(E, 3, x) where x > 2)");
  for (int extent = 0; extent <= 3; extent += 3) {
    const tally_value value = host_array(extent ? LINE : NULL, extent, 1);
    EXPECT_ERROR(tally_reduce(table->context, blocks, &value, test_result(plan), &error),
                 TALLY_ERROR_RANGE, "order 3 needs");
    EXPECT_REAL(test_reduced(table->context, unused, blocks, &value), "s", 0);
  }
}

Test(lookup_faults, a_map_writes_nothing) {
  tally_context *context = test_context(NULL);
  const test_table *table = with_one_at(context, -1, 0);
  const double zeros[COUNT] = {0};
  const double *v = test_upload(context, zeros, sizeof zeros);
  const tally_plan *plan =
      test_plan_with(table->schema, "v = interp(E, 1, x)", &(tally_plan_options){.elementwise = 1});
  EXPECT_ERROR(
      tally_map(context, plan, test_table_blocks(table), lines(), column_v(table, v), &error),
      TALLY_ERROR_RANGE, "at index (77)");
  cr_expect_arr_eq(test_download(context, v, sizeof zeros), zeros, sizeof zeros);
  const double *kept = mapped(table, "where valid; v = interp(E, 1, x)", lines());
  cr_expect(kept[BAD] == 0 && kept[BAD + 1] == 2);
}
