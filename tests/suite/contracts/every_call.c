/* The contracts on memory, threads and floating-point state, put to every kind of call: on a few
 * elements, and on enough of them for many tiles and several threads. */
#include "tools/allocator.h"
#include "tools/calls.h"

#include <fenv.h>
#include <omp.h>

TEST_SUITE(every_call);

enum { THREADS = 2 };

typedef struct variant {
  int kind;
  bool large, on_host;
  uint64_t before, expected; /* the hash of the outputs, before and after the CPU's call */
} variant;

/* A device streams a large call's host data in a few batches. */
static tally_context *context_for(const variant *v, int64_t workspace_limit) {
  return test_context(&(tally_context_options){.threads = THREADS,
                                               .workspace_limit = workspace_limit,
                                               .stream_bytes = v->large ? 65536 : 4096});
}

static test_call *create(tally_context *context, const variant *v) {
  return (v->large ? test_call_create_large : test_call_create)(context, v->kind, v->on_host);
}

/* Runs `check` for each kind of call, size and kind of memory. */
static void for_every_call(void (*check)(const variant *v)) {
  tally_context *cpu = test_context_on("cpu", &(tally_context_options){.threads = 1});
  for (int number = 0; number < 2 * test_call_kinds(); number++) {
    const size_t mark = test_mark();
    variant v = {number / 2, number % 2, true};
    test_call *call = create(cpu, &v);
    v.before = test_call_outputs(call);
    ASSERT_OK(test_call_make(call, &error));
    v.expected = test_call_outputs(call);
    cr_assert_neq(v.expected, v.before, "%s", test_current_note());
    for (int on_host = test_on_cpu(); on_host < 2; on_host++) {
      v.on_host = on_host;
      check(&v);
    }
    test_release(mark);
  }
}

static void expect_outputs(const test_call *call, uint64_t expected) {
  cr_expect_eq(test_call_outputs(call), expected, "%s", test_current_note());
}

/* A leak shows under AddressSanitizer. */
static void refuse_each_allocation(const variant *v) {
  bool reached = true;
  for (int64_t refused = 1; reached; refused++) {
    const size_t mark = test_mark();
    test_call *call = create(context_for(v, 0), v);
    tally_error failure = {0};
    allocator_watch(refused);
    const tally_status status = test_call_make(call, &failure);
    reached = allocator_unwatch() >= refused;
    if (status) {
      cr_assert(reached, "%s: %s", test_current_note(), failure.message);
      EXPECT_NO_FAULT(test_error_fault(status, &failure, TALLY_ERROR_MEMORY, "memory"));
      expect_outputs(call, v->before);
      ASSERT_OK(test_call_make(call, &error));
    }
    expect_outputs(call, v->expected);
    test_release(mark);
  }
}

Test(every_call, survives_the_failure_of_any_allocation) { for_every_call(refuse_each_allocation); }

#define EXPECT_THAT(condition) EXPECT_NO_FAULT((condition) ? NULL : "not " #condition)

static void repeat(const variant *v) {
  tally_context *context = context_for(v, 0);
  test_call *call = create(context, v);
  ASSERT_OK(test_call_make(call, &error));
  /* A call of another kind uses the same workspace in between. */
  const char *note = test_format("%s", test_current_note());
  ASSERT_OK(test_call_make(test_call_create(context, 0, v->on_host), &error));
  test_note("%s", note);

  const tally_statistics before = test_statistics(context);
  allocator_watch(0);
  const tally_status status = test_call_make(call, NULL);
  EXPECT_THAT(allocator_unwatch() == 0 && status == TALLY_OK);
  const tally_statistics after = test_statistics(context);
  EXPECT_THAT(after.allocations == before.allocations);
  EXPECT_THAT(after.calls == 3 && after.device_calls == (test_on_cpu() ? 0 : 3));
  EXPECT_THAT(after.passes > before.passes);
  EXPECT_THAT(after.elements - before.elements == test_call_elements(call));
  if (v->large && test_on_cpu()) EXPECT_THAT(after.threads == THREADS);
  expect_outputs(call, v->expected);
}

Test(every_call, is_counted_and_allocates_nothing_the_second_time) { for_every_call(repeat); }

/* Returns the workspace that the call took, or -1 if it was refused. A limit of 0 is none. */
static int64_t call_within(const variant *v, int64_t limit) {
  const size_t mark = test_mark();
  tally_context *context = context_for(v, limit);
  test_call *call = create(context, v);
  test_note("%s", test_format("%s, limit %" PRId64, test_current_note(), limit));
  tally_error failure = {0};
  const tally_status status = test_call_make(call, &failure);
  const int64_t bytes = test_statistics(context).workspace_bytes;
  EXPECT_THAT(!limit || bytes <= limit);
  expect_outputs(call, status ? v->before : v->expected);
  if (status) EXPECT_NO_FAULT(test_error_fault(status, &failure, TALLY_ERROR_MEMORY, "workspace"));
  test_release(mark);
  return status ? -1 : bytes;
}

/* Under any limit, a call either fits and is right, or is refused and changes nothing. */
static void limit_workspace(const variant *v) {
  const int64_t needed = call_within(v, 0);
  EXPECT_THAT(needed > 0 && needed < 1 << 24);
  EXPECT_THAT(call_within(v, needed) >= 0);
  EXPECT_THAT(call_within(v, 1) < 0);
  int64_t limit = needed - 1;
  while (limit > 1 && call_within(v, limit) >= 0) limit /= 2;
  call_within(v, limit / 16 + 1);
}

Test(every_call, keeps_within_any_workspace_limit) { for_every_call(limit_workspace); }

static void keep_state(const variant *v) {
  test_call *call = create(context_for(v, 0), v);
  feclearexcept(FE_ALL_EXCEPT);
  fesetround(FE_UPWARD);
  feenableexcept(FE_ALL_EXCEPT);
  const int traps = fegetexcept();
  const tally_status status = test_call_make(call, NULL);
  const bool kept =
      fegetexcept() == traps && fegetround() == FE_UPWARD && !fetestexcept(FE_ALL_EXCEPT);
  fesetenv(FE_DFL_ENV);
  EXPECT_THAT(status == TALLY_OK && kept);
  expect_outputs(call, v->expected);
}

Test(every_call, keeps_the_floating_point_state) { for_every_call(keep_state); }

static void call_from_threads(const variant *v) {
  tally_context *contexts[] = {context_for(v, 0), context_for(v, 0)};
  test_call *calls[] = {create(contexts[0], v), create(contexts[1], v)};
  tally_status statuses[2];
#pragma omp parallel for num_threads(2)
  for (int t = 0; t < 2; t++) statuses[t] = test_call_make(calls[t], NULL);
  for (int t = 0; t < 2; t++) {
    EXPECT_THAT(statuses[t] == TALLY_OK);
    if (test_on_cpu()) EXPECT_THAT(test_statistics(contexts[t]).threads == 1);
    expect_outputs(calls[t], v->expected);
  }
}

/* On the CPU it stays on its caller's thread, even where OpenMP would allow a nested team. */
Test(every_call, runs_inside_a_parallel_region) {
  if (test_on_cpu()) omp_set_max_active_levels(2);
  for_every_call(call_from_threads);
}
