/* Which GPU a context uses, when it starts, and which memory that GPU can read. */
#include "node.h"
#include "offload/runtime/drivers/driver.h"

#include <stdlib.h>

TEST_SUITE(choice);

static double on_host[] = {1, 2, 4, 8};

Test(choice, numbers_count_the_gpus_that_have_an_image) {
  gpusim_node *node = node_with(3);
  node->settings.without_image = 1;
  tally_context *context = context_on("gpu:1");
  cr_expect_str_eq(test_info(context).target, "gpu:1");
  cr_expect_str_eq(test_info(context).device, "Simulated GPU 2");
  const double *x = array_on(2, ON_DEVICE);
  cr_expect(sum_of(context, TALLY_DEVICE, x, x) == 30 && node->counters.last_gpu == 2);
  cr_expect_eq(owner_of(context, x), 1);
  cr_expect_eq(owner_of(context, array_on(0, ON_DEVICE)), -1);
  EXPECT_ERROR(tally_context_create("gpu:2", NULL, &context, &error), TALLY_ERROR_TARGET,
               "the last is gpu:1");
}

static bool runs(const tally_driver *driver, tally_gpu gpu, const char *image) {
  return driver->runs(&gpu, image, strcspn(image, " "));
}

Test(choice, images_match_by_their_vendors_rule) {
  const tally_gpu ampere = {.architecture = "sm_86"}, cdna = {.architecture = "gfx90a"};
  const tally_driver *nvidia = &tally_nvidia_driver, *amd = &tally_amd_driver;
  cr_expect(runs(nvidia, ampere, "sm_80 sm_90") && runs(nvidia, ampere, "sm_86"));
  cr_expect(!runs(nvidia, ampere, "sm_89") && !runs(nvidia, ampere, "sm_75"));
  cr_expect(!runs(nvidia, ampere, "gfx90a") && !runs(amd, cdna, "sm_90"));
  cr_expect(runs(amd, cdna, "gfx90a gfx942") && runs(amd, cdna, "gfx90a:xnack+"));
  cr_expect(!runs(amd, (tally_gpu){.architecture = "gfx90"}, "gfx90a"));
}

Test(choice, ranks_on_one_node_take_different_gpus) {
  node_with(4);
  for (int rank = 0; rank < 6; rank++) {
    setenv("OMPI_COMM_WORLD_LOCAL_RANK", test_format("%d", rank), 1);
    cr_expect_str_eq(test_info(context_on("gpu")).target, test_format("gpu:%d", rank % 4));
  }
}

Test(choice, plain_gpu_starts_on_the_callers_current_gpu) {
  node_with(4);
  choose_gpu(2);
  tally_context *context = context_on("gpu");
  cr_expect_str_eq(test_info(context).target, "gpu:2");
  cr_expect_eq(owner_of(context, test_upload(context, on_host, 8)), 2);
  cr_expect_str_eq(test_info(context_on("gpu:1")).target, "gpu:1");
}

Test(choice, plain_gpu_moves_to_the_owner_of_the_data) {
  const gpusim_node *node = node_with(3);
  tally_context *context = context_on("gpu");
  double *near = test_upload(context, on_host, sizeof on_host);
  const double *far = array_on(2, ON_DEVICE);
  for (int round = 0; round < 2; round++) {
    cr_expect(sum_of(context, TALLY_DEVICE, near, near) == 30 && node->counters.last_gpu == 0);
    cr_expect(sum_of(context, TALLY_DEVICE, far, far) == 30 && node->counters.last_gpu == 2);
    ASSERT_OK(tally_copy_in(context, near, on_host, sizeof on_host, &error));
    cr_expect_str_eq(test_info(context).target, "gpu:2");
  }
  EXPECT_ERROR(try_sum(context, TALLY_DEVICE, near, far, NULL, &error), TALLY_ERROR_ARGUMENT,
               "is in the memory of another GPU");
  EXPECT_ERROR(try_sum(context_on("gpu:1"), TALLY_DEVICE, far, far, NULL, &error),
               TALLY_ERROR_ARGUMENT, "another GPU");
}

Test(choice, managed_memory_draws_a_call_unless_a_gpus_own_memory_does) {
  const gpusim_node *node = node_with(3);
  tally_context *context = context_on("gpu");
  const double *managed = array_on(2, MANAGED), *own = array_on(1, ON_DEVICE);
  const double *pinned = array_on(0, PINNED);
  cr_expect(sum_of(context, TALLY_SHARED, pinned, managed) == 30 && node->counters.last_gpu == 2);
  cr_expect(sum_of(context, TALLY_SHARED, pinned, pinned) == 30 && node->counters.last_gpu == 2);
  cr_expect(sum_of(context, TALLY_DEVICE, managed, own) == 30 && node->counters.last_gpu == 1);
  cr_expect(sum_of(context, TALLY_DEVICE, own, managed) == 30 && node->counters.last_gpu == 1);
  cr_expect(sum_of(context_on("gpu:0"), TALLY_SHARED, managed, managed) == 30 &&
            node->counters.last_gpu == 0);

  cr_expect(owner_of(context, managed + 3) == 2 && owner_of(context, own) == 1);
  cr_expect(owner_of(context, pinned) == -1 && owner_of(context, on_host) == -1);
  cr_expect_eq(owner_of(context_on("cpu"), own), -1);
}

Test(choice, an_output_draws_a_call_and_a_repeated_call_does_not_move) {
  const gpusim_node *node = node_with(3);
  tally_context *context = context_on("gpu");
  const tally_schema *schema = test_schema(1, "x", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, TALLY_SHARED);
  test_add_block(blocks, &(tally_block){{4}, .views = &(tally_view){array_on(2, MANAGED)}});
  const tally_plan *plan = test_plan(schema, "s = sum(x)");
  const tally_array out = {array_on(1, ON_DEVICE), .memory = TALLY_DEVICE};
  const tally_axes axes = {1, {0}, {0}, {4}};
  ASSERT_OK(tally_reduce_into(context, plan, blocks, NULL, &axes, &out, &error));
  const int64_t allocations = node->counters.allocations;
  ASSERT_OK(tally_reduce_into(context, plan, blocks, NULL, &axes, &out, &error));
  cr_expect(node->counters.last_gpu == 1 && node->counters.allocations == allocations);
}

Test(choice, memory_that_the_gpu_cannot_read_is_refused_before_a_launch) {
  const gpusim_node *node = node_with(1);
  tally_context *context = context_on("gpu");
  const double *good = array_on(0, ON_DEVICE);
  EXPECT_ERROR(try_sum(context, TALLY_DEVICE, good, on_host, NULL, &error), TALLY_ERROR_ARGUMENT,
               "not all in device memory");
  EXPECT_ERROR(try_sum(context, TALLY_SHARED, on_host, on_host, NULL, &error), TALLY_ERROR_ARGUMENT,
               "managed or pinned");
  for (array_kind kind = ON_DEVICE; kind <= PINNED; kind++)
    EXPECT_ERROR(try_sum(context, kind == ON_DEVICE ? TALLY_DEVICE : TALLY_SHARED, good,
                         array_on(0, kind) + 1, NULL, &error),
                 TALLY_ERROR_ARGUMENT, "not all");
  EXPECT_ERROR(tally_copy_in(context, on_host, on_host, 8, &error), TALLY_ERROR_ARGUMENT,
               "not in device memory");
  const tally_point_sets sets = {.memory = TALLY_DEVICE,
                                 .npoints = 4,
                                 .coordinates = {{good}},
                                 .nsets = 1,
                                 .offsets = (int64_t[]){0, 4}};
  EXPECT_ERROR(tally_hausdorff(context, &sets, NULL, NULL, on_host, &error), TALLY_ERROR_ARGUMENT,
               "`distances` is not all in device memory");
  cr_expect_eq(node->counters.launches, 0);
}

Test(choice, a_gpu_that_reads_pageable_memory_takes_it_as_shared) {
  node_with(1)->settings.reads_pageable = true;
  cr_expect_eq(sum_of(context_on("gpu"), TALLY_SHARED, on_host, on_host), 30);
}

Test(choice, auto_starts_no_gpu_for_host_data) {
  const gpusim_node *node = node_with(3);
  tally_context *context = NULL;
  ASSERT_OK(tally_context_create("auto", NULL, &context, &error));
  cr_expect_str_eq(test_info(context).target, "gpu:0");
  cr_expect_eq(sum_of(context, TALLY_HOST, on_host, on_host), 30);
  cr_expect_eq(owner_of(context, on_host), -1);
  tally_context_destroy(context);
  cr_expect(node->counters.contexts == 0 && node->counters.allocations == 0);
}

Test(choice, auto_starts_on_first_use_where_the_caller_then_is) {
  const gpusim_node *node = node_with(3);
  tally_context *allocates = context_on("auto"), *reduces = context_on("auto");
  tally_context *copies = context_on("auto");
  choose_gpu(1);
  const double *x = array_on(2, ON_DEVICE);
  double first = 0;
  ASSERT_OK(tally_copy_out(copies, &first, x, sizeof first, &error));
  cr_expect_eq(first, 1);
  cr_expect_eq(owner_of(allocates, test_upload(allocates, on_host, 8)), 1);
  cr_expect(sum_of(reduces, TALLY_DEVICE, x, x) == 30 && node->counters.last_gpu == 2);
  cr_expect_eq(current_gpu(), 1);
}
