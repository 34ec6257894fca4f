/* Tally reduces memory that CUDA allocated and is still filling, in place, in one process with the
 * CUDA runtime. These tests need an NVIDIA GPU. */
#include "application.h"
#include "support/harness.h"

TEST_SUITE(cuda);

#define ASSERT_CUDA(call)                                                                          \
  do {                                                                                             \
    const char *problem = (call);                                                                  \
    cr_assert_null(problem, "%s: %s", #call, problem);                                             \
  } while (0)

enum { COUNT = 1000003 }; /* not a multiple of any tile, and every sum below is exact */

static const char plan_text[] = "total = sum(x); least = min(x); last = argmax(x)";

/* The values are first, first + 1, and so on. */
static void expect_in_place(tally_context *context, tally_memory memory, const double *values,
                            int64_t count, double first) {
  const tally_schema *schema = test_schema(1, "x", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, memory);
  test_add_block(blocks, &(tally_block){.extent = {count}, .views = &(tally_view){values}});

  const tally_statistics before = test_statistics(context);
  tally_result *result = test_reduced(context, test_plan(schema, plan_text), blocks, NULL);
  const tally_statistics after = test_statistics(context);

  const double n = (double)count;
  EXPECT_REAL(result, "total", n * first + n * (n - 1) / 2);
  EXPECT_REAL(result, "least", first);
  EXPECT_POSITION(result, "last", 0, count - 1);
  cr_expect_eq(after.bytes_streamed, before.bytes_streamed);
  cr_expect_lt(after.bytes_to_device - before.bytes_to_device, count, "the data was copied");
}

static double *filled(application_memory kind) {
  double *values = NULL;
  ASSERT_CUDA(application_allocate(kind, COUNT, &values));
  ASSERT_CUDA(application_fill(values, COUNT, 1));
  return values;
}

/* CUDA and Tally alternate, so that each notices if the other disturbs the GPU's context. */
static void take_turns(tally_context *context, application_memory kind, double *values) {
  const tally_memory memory = kind == APPLICATION_DEVICE ? TALLY_DEVICE : TALLY_SHARED;
  expect_in_place(context, memory, values, COUNT, 1);
  ASSERT_CUDA(application_fill(values, COUNT, -500));
  expect_in_place(context, memory, values, COUNT, -500);
  expect_in_place(context, memory, values + 3, COUNT - 3, -497);
  if (memory == TALLY_SHARED) {
    ASSERT_CUDA(application_fill(values, COUNT, 9));
    expect_in_place(test_context_on("cpu", NULL), memory, values, COUNT, 9);
  }
  ASSERT_CUDA(application_free(kind, values));
}

static void cuda_then_tally(application_memory kind) {
  double *values = filled(kind);
  take_turns(test_context(NULL), kind, values);
}

Test(cuda, device_memory) { cuda_then_tally(APPLICATION_DEVICE); }
Test(cuda, managed_memory) { cuda_then_tally(APPLICATION_MANAGED); }
Test(cuda, pinned_memory) { cuda_then_tally(APPLICATION_PINNED); }

Test(cuda, tally_may_start_first) {
  tally_context *context = test_context(NULL);
  take_turns(context, APPLICATION_DEVICE, filled(APPLICATION_DEVICE));
}

Test(cuda, a_kernel_fills_memory_from_tally) {
  tally_context *context = test_context_on("gpu:0", NULL);
  void *values = NULL;
  ASSERT_OK(tally_allocate(context, COUNT * (int64_t)sizeof(double), &values, &error));
  ASSERT_CUDA(application_fill(values, COUNT, 7));
  expect_in_place(context, TALLY_DEVICE, values, COUNT, 7);
  tally_free(context, values);
}

Test(cuda, memory_outlives_a_context) {
  double *values = filled(APPLICATION_DEVICE);
  tally_context *context = NULL;
  ASSERT_OK(tally_context_create(test_target(), NULL, &context, &error));
  expect_in_place(context, TALLY_DEVICE, values, COUNT, 1);
  tally_context_destroy(context);
  take_turns(test_context(NULL), APPLICATION_DEVICE, values);
}

Test(cuda, the_current_device_is_used_and_kept) {
  int chosen = 0, current = 0;
  ASSERT_CUDA(application_choose_last(&chosen));
  if (chosen == 0) cr_skip_test("it needs two GPUs");
  cr_expect_str_eq(test_info(test_context_on("gpu", NULL)).target, test_format("gpu:%d", chosen));
  expect_in_place(test_context_on("gpu:0", NULL), TALLY_SHARED, filled(APPLICATION_MANAGED), COUNT,
                  1);
  ASSERT_CUDA(application_current(&current));
  cr_expect_eq(current, chosen);
}
