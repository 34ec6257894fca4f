/* What reaches the driver, and what happens when that fails. */
#include "../../suite/tools/calls.h"
#include "../compare.h"
#include "node.h"

TEST_SUITE(failures);

/* Lets a new context's first call make `allowed` allocations or copies. Returns whether it failed.
 */
static bool fails_cleanly(gpusim_node *node, int kind, bool on_host, bool copies, int allowed,
                          uint64_t expected) {
  const size_t mark = test_mark();
  const int64_t live = node->counters.live_allocations;
  tally_context *context = context_on("gpu");
  test_call *call = test_call_create(context, kind, on_host);
  const uint64_t before = test_call_outputs(call);
  test_upload(context, "", 1); /* so that the counts are not 0 */
  if (copies)
    node->settings.copy_limit = node->counters.copies + allowed;
  else
    node->settings.allocation_limit = node->counters.allocations + allowed;
  tally_error failure = {0};
  const tally_status status = test_call_make(call, &failure);
  node->settings.copy_limit = node->settings.allocation_limit = 0;
  if (status) {
    EXPECT_NO_FAULT(
        test_error_fault(status, &failure, copies ? TALLY_ERROR_TARGET : TALLY_ERROR_MEMORY, ""));
    cr_expect(copies || test_call_outputs(call) == before, "%s", test_current_note());
    ASSERT_OK(test_call_make(call, &error));
  }
  cr_expect_eq(test_call_outputs(call), expected, "%s, after %d", test_current_note(), allowed);
  test_release(mark);
  cr_assert_eq(node->counters.live_allocations, live, "a leak in %s", test_current_note());
  return status != TALLY_OK;
}

Test(failures, every_call_survives_that_of_any_allocation_or_copy) {
  gpusim_node *node = node_with(1);
  const double *x = array_on(0, ON_DEVICE);
  sum_of(context_on("gpu"), TALLY_DEVICE, x, x); /* LLVM loads the image, and cannot survive that */
  tally_context *cpu = test_context_on("cpu", NULL);
  for (int kind = 0; kind < test_call_kinds(); kind++) {
    test_call *call = test_call_create(cpu, kind, true);
    ASSERT_OK(test_call_make(call, &error));
    for (int variant = 0; variant < 4; variant++) {
      int allowed = 0;
      while (fails_cleanly(node, kind, variant & 1, variant & 2, allowed, test_call_outputs(call)))
        allowed++;
      cr_expect(allowed > 0 || variant & 2, "%s allocates nothing", test_current_note());
    }
  }
}

Test(failures, a_launch_that_did_not_run_is_an_error) {
  gpusim_node *node = node_with(1);
  tally_context *context = context_on("gpu");
  for (int kind = 0; kind < test_call_kinds(); kind++) {
    test_call *call = test_call_create(context, kind, false);
    ASSERT_OK(test_call_make(call, &error));
    node->settings.drops_launches = true;
    EXPECT_ERROR(test_call_make(call, &error), TALLY_ERROR_TARGET, "did not run");
    node->settings.drops_launches = false;
  }
  cr_expect_eq(test_statistics(context).device_calls, test_call_kinds());
}

Test(failures, a_steady_call_has_only_one_launch_that_could_fail) {
  const gpusim_node *node = node_with(1);
  const test_table *table = mixed_table(context_on("gpu"), 2500);
  const tally_plan *plan = test_plan(table->schema, mixed_plan);
  const tally_blocks *blocks = test_table_blocks(table);
  test_reduced(table->context, plan, blocks, NULL);
  const gpusim_counters before = node->counters;
  test_reduced(table->context, plan, blocks, NULL);
  cr_expect_eq(node->counters.launches, before.launches + 1);
  cr_expect_eq(node->counters.copies, before.copies);
  cr_expect_eq(node->counters.allocations, before.allocations);
  const tally_statistics statistics = test_statistics(table->context);
  cr_expect_eq(statistics.launches, node->counters.launches);
  cr_expect_eq(statistics.teams, INT64_C(2) * node->settings.multiprocessors);
}
