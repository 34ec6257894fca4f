/* A call sees the work that its caller has queued, and waits for no more than it is told to. */
#include "../../suite/tools/calls.h"
#include "node.h"

TEST_SUITE(waits);

static double first_of(tally_context *context, const double *array) {
  double first = 0;
  ASSERT_OK(tally_copy_out(context, &first, array, sizeof first, &error));
  return first;
}

Test(waits, the_option_says_which_work_is_seen) {
  node_with(1);
  double *x = array_on(0, ON_DEVICE), *y = array_on(0, ON_DEVICE);
  CUstream named = stream_on(0), other = stream_on(0);
  tally_context *context =
      test_context_on("gpu", &(tally_context_options){.wait = TALLY_WAIT_NONE});
  write_later(named, x, 101);
  write_later(other, y, 1001);
  cr_expect_eq(sum_of(context, TALLY_DEVICE, x, y), 30);
  ASSERT_OK(tally_context_set_wait(context, TALLY_WAIT_STREAM, named, &error));
  cr_expect_eq(sum_of(context, TALLY_DEVICE, x, y), 130);
  ASSERT_OK(tally_context_set_wait(context, TALLY_WAIT_DEVICE, NULL, &error));
  cr_expect_eq(sum_of(context, TALLY_DEVICE, x, y), 1130);
}

Test(waits, every_call_on_device_memory_waits_and_none_on_host_memory) {
  const gpusim_node *node = node_with(2);
  tally_context *context = context_on("gpu:1");
  for (int kind = 0; kind < test_call_kinds(); kind++)
    for (int on_host = 0; on_host < 2; on_host++) {
      test_call *call = test_call_create(context, kind, on_host);
      const int64_t before = node->counters.device_waits;
      ASSERT_OK(test_call_make(call, &error));
      cr_expect_eq(node->counters.device_waits > before, !on_host, "%s", test_current_note());
    }
}

Test(waits, device_memory_waits_for_its_own_gpu_and_the_callers_alone) {
  node_with(3);
  tally_context *context = context_on("gpu");
  double *x = array_on(1, ON_DEVICE), *y = array_on(1, ON_DEVICE), *aside = array_on(0, MANAGED);
  sum_of(context, TALLY_DEVICE, x, y);
  choose_gpu(2);
  write_later(stream_on(1), x, 101);
  write_later(stream_on(2), y, 1001);
  write_later(stream_on(0), aside, 7);
  cr_expect_eq(sum_of(context, TALLY_DEVICE, x, y), 1130);
  cr_expect_eq(*aside, 1);
}

Test(waits, a_default_stream_is_also_that_of_the_datas_gpu) {
  node_with(2);
  tally_context *context =
      test_context_on("gpu:1", &(tally_context_options){.wait = TALLY_WAIT_STREAM});
  double *x = array_on(1, ON_DEVICE);
  choose_gpu(1);
  write_later(NULL, x, 51);
  choose_gpu(0);
  cr_expect_eq(sum_of(context, TALLY_DEVICE, x, x), 130);
}

Test(waits, managed_memory_waits_for_every_gpu) {
  node_with(3);
  tally_context *context = context_on("gpu:0");
  double *x = array_on(0, MANAGED);
  write_later(stream_on(2), x, 51);
  cr_expect_eq(sum_of(context, TALLY_SHARED, x, x), 130);
  write_later(stream_on(1), x, 501);
  cr_expect_eq(sum_of(context, TALLY_DEVICE, x, x), 1030);
  write_later(stream_on(1), x, 7);
  cr_expect_eq(first_of(context, x), 7);
}

Test(waits, the_cpu_waits_for_shared_memory_and_starts_nothing) {
  const gpusim_node *node = node_with(3);
  tally_context *context = context_on("cpu");
  const double on_host[] = {1, 2, 4, 8};
  int count = 0;
  cr_expect_eq(sum_of(context, TALLY_SHARED, on_host, on_host), 30);
  cr_expect_eq(cuDeviceGetCount(&count), CUDA_ERROR_NOT_INITIALIZED);

  double *x = array_on(1, MANAGED);
  write_later(stream_on(1), x, 51);
  cr_expect_eq(sum_of(context, TALLY_HOST, x, x), 30);
  cr_expect_eq(sum_of(context, TALLY_SHARED, x, x), 130);
  write_later(stream_on(1), x, 7);
  ASSERT_OK(tally_context_wait(context, &error));
  cr_expect(*x == 7 && node->counters.contexts == 1 && node->counters.device_waits == 2);
}

Test(waits, an_output_is_written_after_the_work_on_it) {
  node_with(1);
  const tally_schema *schema = test_schema(1, "x", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){{2}, .views = &(tally_view){(double[]){1, 2}}});
  double *sum = array_on(0, MANAGED);
  CUstream stream = stream_on(0);
  write_later(stream, sum, -1);
  ASSERT_OK(tally_reduce_into(context_on("auto"), test_plan(schema, "s = sum(x)"), blocks, NULL,
                              NULL, &(tally_array){sum, .memory = TALLY_SHARED}, &error));
  ASSERT_CUDA(cuStreamSynchronize(stream));
  cr_expect_eq(*sum, 3);
}

Test(waits, copies_and_frees_wait_too) {
  const gpusim_node *node = node_with(2);
  tally_context *context = context_on("gpu:0");
  double *x = array_on(1, ON_DEVICE);
  write_later(stream_on(1), x, 5);
  cr_expect_eq(first_of(context, x), 5);
  write_later(stream_on(1), x, 6);
  ASSERT_OK(tally_copy_in(context, x, &(double){7}, sizeof *x, &error));
  cr_expect_eq(first_of(context, x), 7);

  void *memory = NULL;
  ASSERT_OK(tally_allocate(context, 8, &memory, &error));
  const int64_t before = node->counters.device_waits;
  tally_free(context, memory);
  cr_expect_eq(node->counters.device_waits, before + 1);
}

Test(waits, a_failure_of_the_awaited_work_is_reported_and_nothing_aborts) {
  static const char cause[] = "earlier work failed (CUDA error 700)";
  gpusim_node *node = node_with(2);
  tally_context *context = context_on("gpu"), *cpu = context_on("cpu");
  double *x = array_on(0, ON_DEVICE), *managed = array_on(1, MANAGED);
  CUstream stream = stream_on(0);
  for (int kind = 0; kind < test_call_kinds(); kind++) {
    test_call *call = test_call_create(context, kind, false);
    const uint64_t before = test_call_outputs(call);
    node->settings.sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS;
    EXPECT_ERROR(test_call_make(call, &error), TALLY_ERROR_TARGET, cause);
    node->settings.sticky_error = 0;
    cr_expect_eq(test_call_outputs(call), before, "%s", test_current_note());
  }

  /* The context now holds memory and workspace, which the driver will refuse to free. */
  sum_of(context, TALLY_DEVICE, x, x);
  ASSERT_OK(tally_allocate(context, 8, &(void *){NULL}, &error));
  node->settings.sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS;
  EXPECT_ERROR(tally_copy_out(context, managed, x, 8, &error), TALLY_ERROR_TARGET, cause);
  EXPECT_ERROR(tally_copy_in(context, x, managed, 8, &error), TALLY_ERROR_TARGET, cause);
  EXPECT_ERROR(try_sum(cpu, TALLY_SHARED, managed, managed, NULL, &error), TALLY_ERROR_TARGET,
               cause);
  EXPECT_ERROR(tally_context_wait(cpu, &error), TALLY_ERROR_TARGET, cause);
  ASSERT_OK(tally_context_set_wait(context, TALLY_WAIT_STREAM, stream, &error));
  EXPECT_ERROR(try_sum(context, TALLY_DEVICE, x, x, NULL, &error), TALLY_ERROR_TARGET, cause);
  test_release_all();
}

Test(waits, a_current_context_that_is_gone_has_no_work) {
  node_with(2);
  const double *x = array_on(0, MANAGED);
  choose_gpu(1);
  ASSERT_CUDA(cuDevicePrimaryCtxRelease(1));
  cr_expect_eq(sum_of(context_on("cpu"), TALLY_SHARED, x, x), 30);
}
