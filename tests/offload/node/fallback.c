/* Under `auto`, a GPU that does not start fails only the calls that need it. */
#include "../../suite/tools/calls.h"
#include "node.h"

#include <stdlib.h>

TEST_SUITE(fallback);

static const char cause[] = "could not start gpu:0";
static const double on_host[] = {1, 2, 4, 8};

static tally_context *auto_without_gpus(gpusim_node *node) {
  node->settings.unavailable = node->settings.gpus;
  tally_context *context = context_on("auto");
  cr_assert_eq(test_info(context).memory, TALLY_DEVICE);
  return context;
}

static void expect_fell_back(tally_context *context) {
  const tally_context_info info = test_info(context);
  cr_expect(!strcmp(info.target, "cpu") && info.memory == TALLY_HOST);
  cr_expect_not_null(strstr(info.fallback, cause), "%s", info.fallback);
}

Test(fallback, every_call_runs_on_what_was_allocated_as_device_memory) {
  gpusim_node *node = node_with(1);
  tally_context *cpu = context_on("cpu");
  for (int kind = 0; kind < test_call_kinds(); kind++) {
    test_call *expected = test_call_create(cpu, kind, true);
    tally_context *context = auto_without_gpus(node);
    test_call *call = test_call_create(context, kind, false); /* it asks for `memory` first */
    ASSERT_OK(test_call_make(expected, &error));
    ASSERT_OK(test_call_make(call, &error));
    cr_expect_eq(test_call_outputs(call), test_call_outputs(expected), "%s", test_current_note());
    expect_fell_back(context);
  }
}

Test(fallback, host_and_shared_memory_go_to_the_cpu) {
  gpusim_node *node = node_with(2);
  double *x = array_on(0, MANAGED);
  CUstream stream = stream_on(0);
  node->settings.allocation_limit = node->counters.allocations;
  tally_context *reduces = context_on("auto"), *copies = context_on("auto");
  cr_expect_eq(sum_of(reduces, TALLY_HOST, on_host, on_host), 30);
  write_later(stream, x, 51);
  cr_expect_eq(sum_of(reduces, TALLY_SHARED, x, x), 130);
  expect_fell_back(reduces);

  double first = 0;
  write_later(stream, x, 7);
  ASSERT_OK(tally_copy_out(copies, &first, x, sizeof first, &error));
  cr_expect_eq(first, 7);
}

Test(fallback, a_gpus_own_memory_is_refused_before_and_after) {
  gpusim_node *node = node_with(2);
  double *x = array_on(0, ON_DEVICE);
  node->settings.allocation_limit = node->counters.allocations;
  tally_context *context = context_on("auto");
  EXPECT_ERROR(try_sum(context, TALLY_DEVICE, x, x, NULL, &error), TALLY_ERROR_TARGET, cause);
  EXPECT_ERROR(tally_copy_in(context, x, on_host, 8, &error), TALLY_ERROR_TARGET, cause);
  const double *own = test_upload(context, on_host, sizeof on_host);
  cr_expect_eq(sum_of(context, TALLY_HOST, own, own), 30);
  EXPECT_ERROR(try_sum(context, TALLY_DEVICE, own, x, NULL, &error), TALLY_ERROR_TARGET, cause);
  EXPECT_ERROR(tally_copy_in(context, x, on_host, 8, &error), TALLY_ERROR_TARGET, cause);

  const tally_schema *schema = test_schema(1, "x", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, TALLY_DEVICE);
  test_add_block(blocks, &(tally_block){{4}, .views = &(tally_view){own}});
  test_add_block(blocks, &(tally_block){{4}, .id = 1, .views = &(tally_view){x}});
  tally_result *result = test_result(test_plan(schema, "s = sum(x)"));
  EXPECT_ERROR(tally_reduce(context, blocks, NULL, result, &error), TALLY_ERROR_TARGET, cause);
}

Test(fallback, mandatory_offload_forbids_it) {
  tally_context *context = auto_without_gpus(node_with(1));
  setenv("OMP_TARGET_OFFLOAD", "mandatory", true);
  EXPECT_ERROR(tally_allocate(context, 8, &(void *){NULL}, &error), TALLY_ERROR_TARGET, cause);
}

Test(fallback, another_gpu_comes_before_the_cpu_unless_one_is_named) {
  node_with(3)->settings.unavailable = 1;
  tally_context *context = context_on("auto");
  cr_expect_eq(owner_of(context, test_upload(context, on_host, 8)), 1);
  cr_expect_str_eq(test_info(context_on("gpu")).target, "gpu:1");
  cr_expect_str_eq(test_info(context_on("gpu:0,cpu")).target, "cpu");
}
