/* The kernel is right for whatever teams it gets. */
#include "compare.h"

TEST_SUITE(teams);

Test(teams, a_call_runs_on_the_device_in_several_full_teams) {
  tally_context *context = device_context((tally_context_options){.threads = 256});
  expect_as_on_cpu(mixed_table(context, 5000), mixed_plan);
  const tally_statistics statistics = test_statistics(context);
  cr_expect_eq(statistics.device_calls, 1);
  cr_expect_gt(statistics.teams, 1);
  cr_expect_eq(statistics.threads, 256);
  cr_expect_geq(statistics.tile, 256);
}

/* Six columns make strips of 64 elements or fewer. */
Test(teams, short_strips_get_smaller_teams_unless_sinks_share_them) {
  tally_context *context = device_context((tally_context_options){.threads = 256});
  const test_table *table = mixed_table(context, 5000);
  expect_as_on_cpu(table, "s = sum(x * y + z * u + w * n)");
  const tally_statistics statistics = test_statistics(context);
  cr_expect_leq(statistics.tile, 512);
  cr_expect_eq(statistics.threads, statistics.tile / 4);
  expect_as_on_cpu(table, "v = var(x * y + z * u, w); p = argmin(n)");
  cr_expect_eq(test_statistics(context).threads, 256);
}

Test(teams, any_team_size_gives_the_same_answers) {
  if (!test_on_emu()) cr_skip_test("only emu takes its team size from the context");
  const int sizes[] = {1, 2, 3, 4, 7, 8, 13, 33, 100};
  for (int s = 0; s < COUNT_OF(sizes); s++) {
    test_note("%d threads", sizes[s]);
    tally_context *context = device_context((tally_context_options){.threads = sizes[s]});
    const test_table *table = mixed_table(context, 3001);
    expect_as_on_cpu(table, mixed_plan);
    expect_as_on_cpu(table, "v = var(x, w); s = sum(y); p = argmin(z)");
    expect_as_on_cpu(table, "s = sum(x)");
    cr_expect_eq(test_statistics(context).threads, sizes[s]);
  }
}

/* Each thread gets several thousand elements, so its partial is merged and restarted. */
Test(teams, long_shares_are_accumulated_in_parts) {
  tally_context *context = device_context((tally_context_options){.threads = 8});
  expect_as_on_cpu(mixed_table(context, test_scale(1 << 24, 20000)), mixed_plan);
}

Test(teams, the_bits_do_not_depend_on_which_team_finishes_last) {
  tally_context *context = device_context((tally_context_options){0});
  const test_table *table = mixed_table(context, test_scale(1 << 20, 4000));
  const tally_plan *plan =
      test_plan(table->schema, "s = sum(x / 7); c = cov(x / 3, y, w); p = prod(1 + x / 1e6)");
  const tally_blocks *blocks = test_table_blocks(table);
  tally_result *first = test_reduced(context, plan, blocks, NULL);
  for (int again = 0; again < 20; again++)
    EXPECT_SAME(plan, test_reduced(context, plan, blocks, NULL), first);
}

/* In a program built by Clang, emu's teams then start inside a region of the same runtime. */
Test(teams, threads_of_a_parallel_region_may_each_use_a_device_context) {
  enum { CALLERS = 2 };
  const test_table *tables[CALLERS];
  const tally_blocks *blocks[CALLERS];
  tally_result *results[CALLERS];
  tally_status statuses[CALLERS];
  for (int c = 0; c < CALLERS; c++)
    tables[c] = mixed_table(device_context((tally_context_options){0}), 2000 + c);
  const tally_plan *plan = test_plan(tables[0]->schema, mixed_plan);
  for (int c = 0; c < CALLERS; c++) {
    blocks[c] = test_table_blocks(tables[c]);
    results[c] = test_result(plan);
  }
#pragma omp parallel for num_threads(CALLERS)
  for (int c = 0; c < CALLERS; c++)
    statuses[c] = tally_reduce(tables[c]->context, blocks[c], NULL, results[c], NULL);
  for (int c = 0; c < CALLERS; c++) {
    cr_assert_eq(statuses[c], TALLY_OK);
    expect_close(plan, results[c], cpu_result(tables[c], plan));
  }
}
