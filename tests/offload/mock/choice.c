/* Which GPU a context uses, and which memory that GPU can read. */
#include "setup.h"

#include <stdlib.h>

TEST_SUITE(choice);

static double values[] = {1, 2, 4, 8};

static tally_status sum_of(tally_context *context, tally_memory memory, const double *first,
                           const double *second, tally_error *error) {
  const tally_schema *schema = test_schema(1, "x", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, memory);
  test_add_block(blocks, &(tally_block){{4}, .id = 1, .views = &(tally_view){first}});
  test_add_block(blocks, &(tally_block){{4}, .id = 2, .views = &(tally_view){second}});
  tally_result *result = test_result(test_plan(schema, "s = sum(x)"));
  const tally_status status = tally_reduce(context, blocks, NULL, result, error);
  EXPECT_REAL(result, "s", status == TALLY_OK ? 30 : 0);
  return status;
}

Test(choice, numbers_count_the_gpus_that_have_an_image) {
  mock_install(3)->without_image = 1;
  const tally_context_info info = test_info(mock_context("gpu:1"));
  cr_expect_str_eq(info.target, "gpu:1");
  cr_expect_str_eq(info.device, "Mock GPU 2");
  tally_context *context = NULL;
  EXPECT_ERROR(tally_context_create("gpu:2", NULL, &context, &error), TALLY_ERROR_TARGET,
               "the last is gpu:1");
}

Test(choice, ranks_on_one_node_take_different_gpus) {
  mock_install(4);
  for (int rank = 0; rank < 6; rank++) {
    setenv("OMPI_COMM_WORLD_LOCAL_RANK", test_format("%d", rank), 1);
    cr_expect_str_eq(test_info(mock_context("gpu")).target, test_format("gpu:%d", rank % 4));
  }
}

Test(choice, plain_gpu_moves_to_the_owner_of_the_data) {
  const mock_node *node = mock_install(3);
  setenv("OMPI_COMM_WORLD_LOCAL_RANK", "0", 1);
  tally_context *context = mock_context("gpu");
  double *near = test_upload(context, values, sizeof values);
  const double *far = test_upload(mock_context("gpu:2"), values, sizeof values);
  for (int round = 0; round < 2; round++) {
    ASSERT_OK(sum_of(context, TALLY_DEVICE, near, near, &error));
    cr_expect_eq(node->last_ordinal, 0);
    ASSERT_OK(sum_of(context, TALLY_DEVICE, far, far, &error));
    cr_expect_eq(node->last_ordinal, 2);
    cr_expect_str_eq(test_info(context).target, "gpu:2");
    ASSERT_OK(tally_copy_in(context, near, values, sizeof values, &error));
  }
  EXPECT_ERROR(sum_of(context, TALLY_DEVICE, near, far, &error), TALLY_ERROR_ARGUMENT,
               "block with id 2 is in the memory of another GPU");
  EXPECT_ERROR(sum_of(mock_context("gpu:1"), TALLY_DEVICE, far, far, &error), TALLY_ERROR_ARGUMENT,
               "another GPU");
  cr_expect_eq(node->stray_pointers, 0);
}

Test(choice, host_memory_under_another_name_is_refused_before_a_launch) {
  const mock_node *node = mock_install(1);
  tally_context *context = mock_context("gpu");
  const double *good = test_upload(context, values, sizeof values);
  EXPECT_ERROR(sum_of(context, TALLY_DEVICE, good, values, &error), TALLY_ERROR_ARGUMENT,
               "not all in device memory");
  EXPECT_ERROR(sum_of(context, TALLY_SHARED, values, values, &error), TALLY_ERROR_ARGUMENT,
               "managed or pinned");
  EXPECT_ERROR(tally_copy_in(context, values, values, 8, &error), TALLY_ERROR_ARGUMENT,
               "not in device memory");
  cr_expect_eq(node->launches, 0);
}

Test(choice, foreign_memory_is_used_as_far_as_the_driver_knows_it) {
  mock_node *node = mock_install(2);
  tally_context *context = mock_context("gpu:1");
  const mock_region regions[] = {{MOCK_DEVICE, 1}, {MOCK_MANAGED, 0}, {MOCK_PINNED, 0}};
  for (int r = 0; r < COUNT_OF(regions); r++) {
    double *memory = memcpy(test_array(5, 8), values, sizeof values);
    mock_register(node, (mock_region){regions[r].kind, regions[r].ordinal, (uintptr_t)memory, 32});
    const tally_memory kind = regions[r].kind == MOCK_DEVICE ? TALLY_DEVICE : TALLY_SHARED;
    ASSERT_OK(sum_of(context, kind, memory, memory, &error));
    EXPECT_ERROR(sum_of(context, kind, memory, memory + 1, &error), TALLY_ERROR_ARGUMENT,
                 "not all");
  }
  cr_expect_eq(node->stray_pointers, 0);
}

Test(choice, auto_leaves_host_data_to_the_cpu) {
  const mock_node *node = mock_install(1);
  unsetenv("TALLY_TARGET");
  tally_context *context = mock_context("auto");
  cr_expect_str_eq(test_info(context).target, "gpu:0");
  ASSERT_OK(sum_of(context, TALLY_HOST, values, values, &error));
  cr_expect_eq(node->launches, 0);
  const double *data = test_upload(context, values, sizeof values);
  ASSERT_OK(sum_of(context, TALLY_DEVICE, data, data, &error));
  cr_expect_eq(node->launches, 1);
}
