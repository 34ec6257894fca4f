/* Host data on a device context. */
#include "compare.h"

TEST_SUITE(streaming);

enum { COUNT = 3000, ELEMENT_BYTES = 5 * 8 + 4 };

static test_table *host_table(tally_context_options options, int64_t count) {
  test_table *table = mixed_table(device_context(options), count);
  table->on_host = true;
  return table;
}

Test(streaming, data_larger_than_the_buffer_arrives_once) {
  const int64_t sizes[] = {4097, 20000, 100000};
  for (int s = 0; s < COUNT_OF(sizes); s++) {
    test_note("a buffer of %" PRId64 " bytes", sizes[s]);
    const test_table *table = host_table((tally_context_options){.stream_bytes = sizes[s]}, COUNT);
    expect_as_on_cpu(table, mixed_plan);
    const tally_statistics statistics = test_statistics(table->context);
    cr_expect_eq(statistics.bytes_streamed, COUNT * ELEMENT_BYTES);
    cr_expect_gt(statistics.launches, COUNT * ELEMENT_BYTES / sizes[s]);
    cr_expect_eq(statistics.passes, 1);
  }
}

Test(streaming, a_buffer_holds_at_least_two_elements) {
  const test_table *table = host_table((tally_context_options){.stream_bytes = 1}, 21);
  expect_as_on_cpu(table, mixed_plan);
  cr_expect_eq(test_statistics(table->context).launches, 11);
}

Test(streaming, a_small_buffer_shortens_the_strips_of_a_plan_with_one_sink) {
  const int64_t sizes[] = {1, 600, 3000};
  for (int s = 0; s < COUNT_OF(sizes); s++) {
    test_note("%" PRId64 " bytes", sizes[s]);
    const test_table *table =
        host_table((tally_context_options){.stream_bytes = sizes[s]}, 21 + sizes[s] / 2);
    expect_as_on_cpu(table, "s = sum(x); p = argmax(x)");
    expect_as_on_cpu(table, "s = sum(x * y); v = var(z, w)");
  }
}

Test(streaming, the_buffer_stays_within_the_workspace_limit) {
  enum { LIMIT = 30000 };
  const test_table *table = host_table((tally_context_options){.workspace_limit = LIMIT}, COUNT);
  expect_as_on_cpu(table, mixed_plan);
  cr_expect_leq(test_statistics(table->context).workspace_bytes, LIMIT);
}

Test(streaming, small_data_takes_a_small_buffer_and_one_copy) {
  const test_table *table = host_table((tally_context_options){0}, COUNT);
  expect_as_on_cpu(table, mixed_plan);
  const tally_statistics first = test_statistics(table->context);
  cr_expect_lt(first.workspace_bytes, 2 << 20);
  expect_as_on_cpu(table, mixed_plan);
  cr_expect_eq(test_statistics(table->context).copies_to_device - first.copies_to_device, 1);
}

Test(streaming, only_the_columns_in_use_are_sent) {
  const test_table *table = host_table((tally_context_options){0}, COUNT);
  expect_as_on_cpu(table, "c = count(); s = sum(index(0))");
  cr_expect_eq(test_statistics(table->context).bytes_streamed, 0);
  expect_as_on_cpu(table, "s = sum(n)");
  cr_expect_eq(test_statistics(table->context).bytes_streamed, COUNT * 4);
}

Test(streaming, small_blocks_share_a_launch_and_nothing_is_allocated_again) {
  const test_table *table = host_table((tally_context_options){0}, COUNT);
  const tally_plan *plan = test_plan(table->schema, "s = sum(x); v = var(y, w)");
  expect_close(plan, test_reduced(table->context, plan, test_table_blocks(table), NULL),
               cpu_result(table, plan));
  const tally_statistics before = test_statistics(table->context);
  test_random random = {test_seed(2)};
  const tally_blocks *blocks = test_table_cut(table, test_random_edges(&random, COUNT, 300), 300);
  expect_close(plan, test_reduced(table->context, plan, blocks, NULL), cpu_result(table, plan));
  const tally_statistics after = test_statistics(table->context);
  cr_expect_eq(after.launches - before.launches, 1);
  cr_expect_eq(after.allocations, before.allocations);
}
