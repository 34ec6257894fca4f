/* Every kind of call, on a device whose allocations and copies fail in turn. */
#include "../../suite/tools/calls.h"
#include "setup.h"

TEST_SUITE(every_device_call);

/* Lets a new context's first call make `allowed` allocations or copies. Returns whether it failed.
 */
static bool fails_cleanly(mock_node *node, int kind, bool on_host, bool copies, int allowed,
                          uint64_t expected) {
  const size_t mark = test_mark();
  tally_context *context = mock_context("gpu");
  test_call *call = test_call_create(context, kind, on_host);
  const uint64_t before = test_call_outputs(call);
  test_upload(context, "", 1); /* so that the counts are not 0 */
  if (copies)
    node->copy_limit = node->copies + allowed;
  else
    node->allocation_limit = node->allocations + allowed;
  tally_error failure = {0};
  const tally_status status = test_call_make(call, &failure);
  node->copy_limit = node->allocation_limit = 0;
  if (status) {
    EXPECT_NO_FAULT(
        test_error_fault(status, &failure, copies ? TALLY_ERROR_TARGET : TALLY_ERROR_MEMORY, ""));
    cr_expect(copies || test_call_outputs(call) == before, "%s", test_current_note());
    ASSERT_OK(test_call_make(call, &error));
  }
  cr_expect_eq(test_call_outputs(call), expected, "%s, after %d", test_current_note(), allowed);
  test_release(mark);
  for (int r = 0; r < MOCK_REGIONS; r++)
    cr_assert_eq(node->regions[r].kind, MOCK_FREE, "a leak in %s", test_current_note());
  return status != TALLY_OK;
}

Test(every_device_call, survives_the_failure_of_any_allocation_or_copy) {
  mock_node *node = mock_install(1);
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
  cr_expect_eq(node->stray_pointers, 0);
}
