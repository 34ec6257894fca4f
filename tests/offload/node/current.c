/* No call changes the caller's current GPU, although LLVM's runtime does so at every turn. */
#include "../../suite/tools/calls.h"
#include "node.h"

TEST_SUITE(current);

#define EXPECT_KEEPS(gpu, call)                                                                    \
  do {                                                                                             \
    call;                                                                                          \
    cr_assert_eq(current_gpu(), gpu, "after %s\n%s", #call, test_current_note());                  \
  } while (0)

static void keeps(int gpu) {
  gpusim_node *node = node_with(4);
  choose_gpu(gpu);
  tally_context *context = NULL;
  void *memory = NULL;
  double value = 0;
  EXPECT_KEEPS(gpu, ASSERT_OK(tally_context_create("gpu:2", NULL, &context, &error)));
  EXPECT_KEEPS(gpu, ASSERT_OK(tally_allocate(context, 8, &memory, &error)));
  EXPECT_KEEPS(gpu, ASSERT_OK(tally_copy_in(context, memory, &value, 8, &error)));
  EXPECT_KEEPS(gpu, ASSERT_OK(tally_copy_out(context, &value, memory, 8, &error)));
  EXPECT_KEEPS(gpu, tally_free(context, memory));
  const size_t mark = test_mark();
  for (int kind = 0; kind < test_call_kinds(); kind++)
    EXPECT_KEEPS(gpu, ASSERT_OK(test_call_make(test_call_create(context, kind, false), &error)));
  test_release(mark);

  const double *x = array_on(3, MANAGED);
  EXPECT_KEEPS(gpu, sum_of(context_on("gpu"), TALLY_SHARED, x, x));
  node->settings.drops_launches = true;
  EXPECT_KEEPS(gpu, cr_expect(try_sum(context, TALLY_SHARED, x, x, NULL, NULL) != TALLY_OK));
  EXPECT_KEEPS(gpu, tally_context_destroy(context));
}

Test(current, every_call_keeps_the_callers_gpu) { keeps(1); }
Test(current, a_thread_without_one_is_left_without) { keeps(-1); }

static int expect_gpu_1(void *reports, double done) {
  cr_expect_eq(current_gpu(), 1);
  *(int *)reports += done > 0 && done < 1;
  return 0;
}

Test(current, a_progress_callback_has_it_too) {
  node_with(2);
  choose_gpu(1);
  enum { SETS = 8, EACH = 10, POINTS = SETS * EACH };
  int64_t offsets[SETS + 1];
  for (int64_t s = 0; s <= SETS; s++) offsets[s] = s * EACH;
  const tally_point_sets sets = {
      .npoints = POINTS, .coordinates = {{(double[POINTS]){0}}}, .nsets = SETS, .offsets = offsets};
  tally_context *context = test_context_on("gpu:0", &(tally_context_options){.stream_bytes = 200});
  int reports = 0;
  const tally_hausdorff_options options = {.progress = expect_gpu_1, .user = &reports};
  ASSERT_OK(tally_hausdorff(context, &sets, NULL, &options, (double[SETS * SETS]){0}, &error));
  cr_expect_gt(reports, 0, "there was no report between launches");
}
