/* The contracts on memory, threads and floating-point state, put to every kind of call. */
#include "tools/allocator.h"
#include "tools/calls.h"

#include <fenv.h>

TEST_SUITE(every_call);

/* Runs `check` for each kind of call and of memory, with what the CPU's call writes. */
static void for_every_call(void (*check)(int kind, bool on_host, uint64_t expected)) {
  tally_context *cpu = test_context_on("cpu", NULL);
  for (int kind = 0; kind < test_call_kinds(); kind++) {
    const size_t mark = test_mark();
    test_call *call = test_call_create(cpu, kind, true);
    const uint64_t before = test_call_outputs(call);
    ASSERT_OK(test_call_make(call, &error));
    cr_assert_neq(test_call_outputs(call), before, "%s", test_current_note());
    for (int on_host = test_on_cpu(); on_host < 2; on_host++)
      check(kind, on_host, test_call_outputs(call));
    test_release(mark);
  }
}

static tally_context *small_context(int64_t workspace_limit) {
  return test_context(&(tally_context_options){
      .threads = 2, .workspace_limit = workspace_limit, .stream_bytes = 4096});
}

static void expect_outputs(const test_call *call, uint64_t expected) {
  cr_expect_eq(test_call_outputs(call), expected, "%s", test_current_note());
}

/* A leak shows under AddressSanitizer. */
static void refuse_each_allocation(int kind, bool on_host, uint64_t expected) {
  bool reached = true;
  for (int64_t refused = 1; reached; refused++) {
    const size_t mark = test_mark();
    test_call *call = test_call_create(small_context(0), kind, on_host);
    const uint64_t before = test_call_outputs(call);
    tally_error failure = {0};
    allocator_watch(refused);
    const tally_status status = test_call_make(call, &failure);
    reached = allocator_unwatch() >= refused;
    if (status) {
      cr_assert(reached, "%s: %s", test_current_note(), failure.message);
      EXPECT_NO_FAULT(test_error_fault(status, &failure, TALLY_ERROR_MEMORY, "memory"));
      expect_outputs(call, before);
      ASSERT_OK(test_call_make(call, &error));
    }
    expect_outputs(call, expected);
    test_release(mark);
  }
}

Test(every_call, survives_the_failure_of_any_allocation) { for_every_call(refuse_each_allocation); }

static void repeat(int kind, bool on_host, uint64_t expected) {
  tally_context *context = small_context(0);
  test_call *call = test_call_create(context, kind, on_host);
  ASSERT_OK(test_call_make(call, &error));
  const tally_statistics before = test_statistics(context);
  allocator_watch(0);
  const tally_status status = test_call_make(call, NULL);
  cr_expect(allocator_unwatch() == 0 && status == TALLY_OK, "%s", test_current_note());
  const tally_statistics after = test_statistics(context);
  cr_expect(after.allocations == before.allocations && after.calls == 2 &&
                after.device_calls == 2LL * !test_on_cpu(),
            "%s", test_current_note());
  expect_outputs(call, expected);
}

Test(every_call, is_counted_and_allocates_nothing_the_second_time) { for_every_call(repeat); }

static void cap_workspace(int kind, bool on_host, uint64_t expected) {
  for (int64_t limit = 1;; limit *= 16) {
    tally_context *context = small_context(limit);
    test_call *call = test_call_create(context, kind, on_host);
    const uint64_t before = test_call_outputs(call);
    tally_error failure = {0};
    const tally_status status = test_call_make(call, &failure);
    cr_expect_leq(test_statistics(context).workspace_bytes, limit, "%s", test_current_note());
    expect_outputs(call, status ? before : expected);
    if (!status) return;
    EXPECT_NO_FAULT(test_error_fault(status, &failure, TALLY_ERROR_MEMORY, "workspace"));
    cr_assert_lt(limit, 1 << 24, "%s", test_current_note());
  }
}

Test(every_call, keeps_within_any_workspace_limit) { for_every_call(cap_workspace); }

static void keep_state(int kind, bool on_host, uint64_t expected) {
  test_call *call = test_call_create(small_context(0), kind, on_host);
  feclearexcept(FE_ALL_EXCEPT);
  fesetround(FE_UPWARD);
  feenableexcept(FE_ALL_EXCEPT);
  const int traps = fegetexcept();
  const tally_status status = test_call_make(call, NULL);
  const bool kept =
      fegetexcept() == traps && fegetround() == FE_UPWARD && !fetestexcept(FE_ALL_EXCEPT);
  fesetenv(FE_DFL_ENV);
  cr_expect(status == TALLY_OK && kept, "%s", test_current_note());
  expect_outputs(call, expected);
}

Test(every_call, keeps_the_floating_point_state) { for_every_call(keep_state); }

static void call_from_threads(int kind, bool on_host, uint64_t expected) {
  test_call *calls[2];
  tally_status statuses[2];
  for (int t = 0; t < 2; t++) calls[t] = test_call_create(small_context(0), kind, on_host);
#pragma omp parallel for num_threads(2)
  for (int t = 0; t < 2; t++) statuses[t] = test_call_make(calls[t], NULL);
  for (int t = 0; t < 2; t++) {
    cr_expect_eq(statuses[t], TALLY_OK, "%s", test_current_note());
    expect_outputs(calls[t], expected);
  }
}

Test(every_call, runs_inside_a_parallel_region) {
  if (!test_on_cpu()) cr_skip_test("a promise of the CPU");
  for_every_call(call_from_threads);
}
