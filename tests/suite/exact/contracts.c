/* The library's general promises, where exact mode has code of its own behind them. */
#include "exact/oracle.h"
#include "exact/samples.h"

#include <fenv.h>

TEST_SUITE(exact_contracts);

Test(exact_contracts, a_repeated_call_allocates_nothing_and_keeps_nothing) {
  test_random random = {test_seed(8)};
  const test_table *table = sample_table(exact_context(), family_named("normal"), 3000, &random);
  const tally_plan *plan = exact_plan(table->schema, "s = sum(x); v = var(y, w); p = argmin(x)");
  const tally_blocks *blocks = test_table_blocks(table);
  const tally_result *first = test_reduced(table->context, plan, blocks, NULL);
  const tally_statistics before = test_statistics(table->context);
  EXPECT_SAME_BYTES(test_reduced(table->context, plan, blocks, NULL), first);
  const tally_statistics after = test_statistics(table->context);
  cr_expect_eq(after.allocations, before.allocations);
  cr_expect_eq(after.copies_to_device, before.copies_to_device);
  cr_expect_eq(after.launches - before.launches, test_on_cpu() ? 0 : 1);
}

Test(exact_contracts, the_callers_rounding_mode_and_flags_play_no_part) {
  test_random random = {test_seed(9)};
  const test_table *table = sample_table(exact_context(), family_named("normal"), 3000, &random);
  const double *x = table->columns[0];
  const rounded expected = rounded_of(x, x, table->columns[2], NULL, table->count);
  const tally_plan *plan = exact_plan(table->schema, "s = sum(x); v = var(x, w)");
  const tally_blocks *blocks = test_table_blocks(table);
  tally_result *result = test_reduced(table->context, plan, blocks, NULL);
  tally_result_reset(result);
  fesetround(FE_UPWARD);
  feclearexcept(FE_ALL_EXCEPT);
  test_reduce(table->context, blocks, NULL, result);
  const double sum = test_real(result, "s");
  const int raised = fetestexcept(FE_ALL_EXCEPT);
  fesetround(FE_TONEAREST);
  cr_expect_eq(raised, 0);
  cr_expect_eq(test_bits(sum), test_bits(expected.sum));
  EXPECT_REAL(result, "v", expected.var);
}

/* On a device that takes several passes, one of them with more slots than team memory holds. */
Test(exact_contracts, a_large_plan_runs_in_a_small_workspace) {
  enum { NCOLUMNS = 100, NSUMS = 19, COUNT = 300 };
  test_text columns = {0};
  test_text text = {0};
  test_append(&text, "all = sum(0.0");
  for (int c = 0; c < NCOLUMNS; c++) {
    test_append(&columns, "c%d ", c);
    test_append(&text, " + c%d", c);
  }
  test_append(&text, ")\n");
  for (int s = 0; s < NSUMS; s++) test_append(&text, "s%d = sum(c%d)\n", s, s);
  tally_context *context =
      test_context(&(tally_context_options){.threads = 4, .workspace_limit = 450000});
  test_table *table = test_table_create(context, columns.string, COUNT);
  for (int c = 0; c < NCOLUMNS; c++)
    for (int i = 0; i < COUNT; i++) ((double *)table->columns[c])[i] = c + i % 2;
  tally_result *result = exact_run(table, text.string);
  EXPECT_REAL(result, "all", COUNT * (NCOLUMNS * NCOLUMNS / 2.0));
  for (int s = 0; s < NSUMS; s++) EXPECT_REAL(result, test_format("s%d", s), COUNT * (s + 0.5));
  cr_expect_leq(test_statistics(context).workspace_bytes, 450000);
}
