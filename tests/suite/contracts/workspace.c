/* A call that fits `workspace_limit` does so whatever came before it. */
#include "tools/calls.h"

#include <stdlib.h>

TEST_SUITE(workspace);

static void expect_small_sum(tally_context *context) {
  static const double x[] = {1, 2, 4, 8};
  const tally_schema *schema = test_schema(1, "x", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){{4}, .views = &(tally_view){x}});
  tally_result *result = test_result(test_plan(schema, "s = sum(x)"));
  ASSERT_OK(tally_reduce(context, blocks, NULL, result, &error));
  EXPECT_REAL(result, "s", 15);
}

/* Its check of overlap takes nearly all of the limit, or more. */
Test(workspace, is_not_left_full_by_a_map_of_many_blocks) {
  enum { MOST = 9400 };
  static double x[MOST];
  static double y[MOST];
  const tally_schema *schema = test_schema(1, "x", NULL, NULL);
  const tally_plan *plan =
      test_plan_with(schema, "y = x + 1", &(tally_plan_options){.elementwise = 1});
  for (int count = MOST - 100; count <= MOST; count += 50) {
    tally_context *context = test_context(&(tally_context_options){.workspace_limit = 1 << 20});
    tally_blocks *from = test_blocks(schema, TALLY_HOST);
    tally_blocks *to = test_blocks(schema, TALLY_HOST);
    for (int b = 0; b < count; b++) {
      test_add_block(from, &(tally_block){{1}, .views = &(tally_view){x + b}});
      test_add_block(to, &(tally_block){{1}, .views = &(tally_view){y + b}});
    }
    const tally_status status = tally_map(context, plan, from, NULL, to, NULL);
    cr_expect(status == TALLY_ERROR_MEMORY || (status == TALLY_OK && y[count - 1] == 1));
    expect_small_sum(context);
  }
}

static tally_context *limited(int64_t limit) {
  return test_context(
      &(tally_context_options){.threads = 2, .workspace_limit = limit, .stream_bytes = 4096});
}

static bool fits_alone(int kind, bool on_host, int64_t limit) {
  const size_t mark = test_mark();
  const bool fits = !test_call_make(test_call_create(limited(limit), kind, on_host), NULL);
  test_release(mark);
  return fits;
}

Test(workspace, of_earlier_calls_gives_way) {
  const int ncalls = 2 * test_call_kinds();
  int fitted = 0;
  for (int64_t limit = 1 << 13; limit <= 1 << 19; limit *= test_scale(2, 8)) {
    tally_context *context = limited(limit);
    for (int c = 0; c < ncalls; c++) {
      const bool fits = fits_alone(c / 2, c % 2, limit);
      const tally_status status = test_call_make(test_call_create(context, c / 2, c % 2), NULL);
      cr_expect(!fits || !status, "%s, limit %" PRId64, test_current_note(), limit);
      cr_expect_leq(test_statistics(context).workspace_bytes, limit);
      fitted += fits;
    }
  }
  cr_expect_gt(fitted, ncalls);
}

/* Host data goes to the CPU, and the rest to the GPU. */
static tally_context *sharing(int64_t limit) {
  return test_context_on("auto", &(tally_context_options){.threads = 2, .workspace_limit = limit});
}

/* Within an eighth, the least with which the call runs on either side alone. */
static int64_t limit_for_either(int kind) {
  int64_t limit = 1024;
  for (int on_host = 0; on_host < 2;) {
    const size_t mark = test_mark();
    const bool fits = !test_call_make(test_call_create(sharing(limit), kind, on_host), NULL);
    test_release(mark);
    on_host += fits;
    limit += fits ? 0 : limit / 8;
  }
  return limit;
}

Test(workspace, of_host_and_device_do_not_starve_each_other) {
  if (test_on_cpu() || test_on_emu()) cr_skip_test("only a GPU shares a context with the CPU");
  unsetenv("TALLY_TARGET"); // NOLINT(concurrency-mt-unsafe)
  for (int kind = 0; kind < test_call_kinds(); kind++) {
    const size_t mark = test_mark();
    tally_context *context = sharing(limit_for_either(kind));
    for (int turn = 0; turn < 3; turn++)
      ASSERT_OK(test_call_make(test_call_create(context, kind, turn % 2), &error));
    test_release(mark);
  }
}

Test(workspace, can_be_trimmed_between_any_calls) {
  tally_context *context = limited(0);
  for (int kind = 0; kind < test_call_kinds(); kind++) {
    test_call *call = test_call_create(context, kind, false);
    ASSERT_OK(test_call_make(call, &error));
    const uint64_t expected = test_call_outputs(call);
    cr_expect_gt(test_statistics(context).workspace_bytes, 0);
    tally_context_trim(context);
    cr_expect_eq(test_statistics(context).workspace_bytes, 0);
    ASSERT_OK(test_call_make(call, &error));
    cr_expect_eq(test_call_outputs(call), expected, "%s", test_current_note());
  }
  tally_context_trim(NULL);
}
