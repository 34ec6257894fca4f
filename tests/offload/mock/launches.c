/* What reaches the module, and what happens when it fails. */
#include "../grouped.h"
#include "setup.h"

TEST_SUITE(launches);

static const char *wide_plan(void) {
  test_text text = {0};
  test_append(&text, "s = sum(sin(y) * 0");
  for (int i = 0; i < 200; i++) test_append(&text, " + (x + %d)", i % 100);
  test_append(&text, ")");
  for (int i = 0; i < 40; i++) test_append(&text, "; m%d = max(y * %d)", i, i);
  return text.string;
}

Test(launches, every_pointer_lies_in_a_device_allocation) {
  const mock_node *node = mock_install(1);
  test_table *table = mixed_table(mock_context("gpu"), 2500);
  for (int streamed = 0; streamed < 2; streamed++) {
    table->on_host = streamed;
    expect_as_on_cpu(table, mixed_plan);
    expect_as_on_cpu(table, wide_plan());
  }
  cr_expect_gt(node->pointers_checked, 2 * 6 * 2500);
  cr_expect_eq(node->stray_pointers, 0);

  const tally_statistics statistics = test_statistics(table->context);
  cr_expect_eq(statistics.launches, node->launches);
  cr_expect_eq(statistics.copies_to_device + statistics.copies_to_host, node->copies);
  cr_expect_eq(statistics.teams, 2 * MOCK_MULTIPROCESSORS);
}

Test(launches, so_does_every_pointer_of_a_hausdorff_distance) {
  mock_node *node = mock_install(1);
  tally_context *context = mock_context("gpu");
  enum { POINTS = 5000 }; /* the first set gets a tree */
  double *x = test_array(POINTS, sizeof *x), out[4];
  for (int p = 0; p < POINTS; p++) x[p] = p;
  tally_point_sets sets = {.npoints = POINTS,
                           .coordinates = {{x}},
                           .nsets = 2,
                           .offsets = (int64_t[]){0, POINTS - 10, POINTS}};
  const tally_hausdorff_options options = {.witnesses = (int64_t[8]){0}};
  ASSERT_OK(tally_hausdorff(context, &sets, NULL, &options, out, &error));
  cr_expect(out[1] == POINTS - 10 && out[2] == 10);

  sets.memory = TALLY_DEVICE;
  sets.coordinates[0].data = test_upload(context, x, POINTS * sizeof *x);
  double *on_device = test_upload(context, out, sizeof out);
  EXPECT_ERROR(tally_hausdorff(context, &sets, NULL, NULL, out, &error), TALLY_ERROR_ARGUMENT,
               "`distances` is not all in device memory");
  ASSERT_OK(tally_hausdorff(context, &sets, NULL, NULL, on_device, &error));
  cr_expect(node->pointers_checked > 0 && node->stray_pointers == 0);
  node->drops_launches = true;
  EXPECT_ERROR(tally_hausdorff(context, &sets, NULL, NULL, on_device, &error), TALLY_ERROR_TARGET,
               "did not run");
}

Test(launches, and_every_pointer_of_a_table) {
  const mock_node *node = mock_install(1);
  tally_context *context = mock_context("gpu");
  for (int variant = 0; variant < 4; variant++) {
    grouped field = {context, {3, 4, 20}, variant & 1 ? 8 : 0, variant & 2, variant & 2};
    grouped_create(&field);
    expect_table(&field, every_primitive, "1");
    expect_table(&field, "by k into 7; s = sum(x)", "");
    expect_table(&field, "by k into 300; v = var(y)", "0");
  }
  cr_expect(node->pointers_checked > 1000 && node->stray_pointers == 0);
}

Test(launches, the_check_of_pointers_notices_host_memory) {
  mock_node *node = mock_install(1);
  node->reads_pageable = true;
  const tally_schema *schema = test_schema(1, "x", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, TALLY_SHARED);
  test_add_block(blocks, &(tally_block){{3}, .views = &(tally_view){(double[]){1, 2, 4}}});
  EXPECT_REAL(test_reduced(mock_context("gpu"), test_plan(schema, "s = sum(x)"), blocks, NULL), "s",
              7);
  cr_expect_eq(node->stray_pointers, 3);
}

Test(launches, a_steady_call_asks_the_module_for_one_launch_alone) {
  const mock_node *node = mock_install(1);
  const test_table *table = mixed_table(mock_context("gpu"), 900);
  const tally_plan *plan = test_plan(table->schema, mixed_plan);
  const tally_blocks *blocks = test_table_blocks(table);
  test_reduced(table->context, plan, blocks, NULL);
  const mock_node before = *node;
  test_reduced(table->context, plan, blocks, NULL);
  cr_expect_eq(node->launches, before.launches + 1);
  cr_expect_eq(node->copies, before.copies);
  cr_expect_eq(node->allocations, before.allocations);
}

/* Lets a new context's first call make `allowed` allocations or copies. Returns whether it failed.
 */
static bool fails_cleanly(mock_node *node, bool streamed, bool copies, int allowed) {
  const size_t mark = test_mark();
  test_table *table = mixed_table(mock_context("gpu"), 300);
  table->on_host = streamed;
  const tally_plan *plan = test_plan(table->schema, wide_plan());
  const tally_blocks *blocks = test_table_blocks(table);
  tally_result *result = test_result(plan);
  test_upload(table->context, "", 1); /* so that the counts are not 0 */
  if (copies)
    node->copy_limit = node->copies + allowed;
  else
    node->allocation_limit = node->allocations + allowed;
  tally_error error;
  const tally_status status = tally_reduce(table->context, blocks, NULL, result, &error);
  node->copy_limit = node->allocation_limit = 0;
  if (status) {
    cr_expect_eq(status, copies ? TALLY_ERROR_TARGET : TALLY_ERROR_MEMORY, "%s", error.message);
    EXPECT_SAME(plan, result, test_result(plan));
    test_reduce(table->context, blocks, NULL, result);
  }
  expect_close(plan, result, cpu_result(table, plan));
  test_release(mark);
  for (int r = 0; r < MOCK_REGIONS; r++) cr_assert_eq(node->regions[r].kind, MOCK_FREE, "a leak");
  return status != TALLY_OK;
}

Test(launches, any_allocation_or_copy_may_fail) {
  mock_node *node = mock_install(1);
  for (int variant = 0; variant < 4; variant++) {
    int allowed = 0;
    do test_note("variant %d, after %d", variant, allowed);
    while (fails_cleanly(node, variant & 1, variant & 2, allowed++));
    cr_expect_gt(allowed, 3);
  }
}

Test(launches, a_kernel_that_did_not_run_is_an_error) {
  mock_node *node = mock_install(1);
  const test_table *table = mixed_table(mock_context("gpu"), 10);
  const tally_plan *plan = test_plan(table->schema, "s = sum(x)");
  const tally_blocks *blocks = test_table_blocks(table);
  tally_result *result = test_reduced(table->context, plan, blocks, NULL);
  node->drops_launches = true;
  EXPECT_ERROR(tally_reduce(table->context, blocks, NULL, result, &error), TALLY_ERROR_TARGET,
               "did not run the kernel on gpu:0");
  cr_expect_eq(test_statistics(table->context).device_calls, 1);
}
