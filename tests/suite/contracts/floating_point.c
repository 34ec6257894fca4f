/* The caller's floating-point state neither affects Tally nor is changed by it. */
#include "tools/sweep.h"

#include <fenv.h>
#include <stdlib.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

/* LLVM's OpenMP would otherwise copy the caller's modes to its pool at every parallel region. */
static void keep_states_apart(void) { setenv("KMP_INHERIT_FP_CONTROL", "false", 1); }

TestSuite(floating_point, .init = keep_states_apart, .fini = test_release_all);

enum { THREADS = 3, ENOUGH_FOR_THREADS = 300007 };
enum { TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW };

#ifdef __x86_64__
static const uint64_t flush_to_zero = 0x8040; /* results and operands */
static uint64_t control(void) { return _mm_getcsr(); }
static void set_control(uint64_t bits) { _mm_setcsr((unsigned)bits); }
#elif defined(__aarch64__)
static const uint64_t flush_to_zero = 1 << 24;
static uint64_t control(void) {
  uint64_t bits;
  __asm__ volatile("mrs %0, fpcr" : "=r"(bits));
  return bits;
}
static void set_control(uint64_t bits) { __asm__ volatile("msr fpcr, %0" : : "r"(bits)); }
#else
static const uint64_t flush_to_zero = 0;
static uint64_t control(void) { return 0; }
static void set_control(uint64_t bits) { (void)bits; }
#endif

typedef struct state {
  int rounding, traps, flags;
  uint64_t control;
} state;

static state current_state(void) {
  return (state){fegetround(), fegetexcept(), fetestexcept(FE_ALL_EXCEPT), control()};
}

static bool still_in(state wanted) {
  const state now = current_state();
  return now.rounding == wanted.rounding && now.traps == wanted.traps &&
         now.flags == wanted.flags && now.control == wanted.control;
}

static state enter(state wanted) {
  fesetenv(FE_DFL_ENV);
  fesetround(wanted.rounding);
  feraiseexcept(wanted.flags);
  feenableexcept(wanted.traps);
  set_control(control() | wanted.control);
  return current_state();
}

/* Raises every exception, when compiling, per element, when merging and when finishing. */
static const char text[] =
    "a = sum(x / 3); b = var(x, w); c = sum(tiny * 0.7); d = max(tiny); e = "
    "mean(x, 0 * w); f = min(sqrt(x))\n"
    "g = sum(x / 0 where x > 0); h = prod(x * 1e300); i = 0.1 + 0 * a; j = "
    "1 / 3 + 1e-310 * 0.3 + 0 * count()\n"
    "k = a / 7 + log(0 * w_total); w_total = sum(w); l = max(int(x * "
    "1e300) & 7 where abs(x) < 1e8); m = w_total / 7; n = sum(0.7 * x - 1e-320)";
static const char names[] = "abcdefghijklmn";

typedef struct readings {
  double reals[sizeof names];
  int64_t integers[sizeof names];
  bool succeeded, state_kept;
} readings;

/* Everything from compiling to reading, with no arithmetic of the test's own. */
static readings compute(const test_table *table, const tally_blocks *blocks) {
  const state before = current_state();
  readings read = {0};
  tally_plan *plan = NULL;
  tally_result *result = NULL, *other = NULL;
  bool failed = tally_plan_create(table->schema, text, NULL, &plan, NULL) ||
                tally_result_create(plan, &result, NULL) ||
                tally_result_create(plan, &other, NULL) ||
                tally_reduce(table->context, blocks, NULL, result, NULL) ||
                tally_result_merge(other, result, NULL) ||
                tally_reduce(table->context, blocks, NULL, result, NULL) ||
                tally_result_merge(result, other, NULL);
  for (int k = 0; names[k] && !failed; k++) {
    const char name[] = {names[k], '\0'};
    const tally_status as_integer = tally_result_integer(result, name, &read.integers[k], NULL);
    failed = tally_result_real(result, name, &read.reals[k], NULL) ||
             (as_integer && as_integer != TALLY_ERROR_RANGE);
  }
  tally_result_destroy(other);
  tally_result_destroy(result);
  tally_plan_destroy(plan);
  read.succeeded = !failed;
  read.state_kept = still_in(before);
  return read;
}

static _Thread_local state pool_state;
static _Thread_local bool in_pool;

static void check_state(state hostile) {
  test_random random = {test_seed(3)};
  test_table *table =
      test_table_create(test_context(&(tally_context_options){.threads = THREADS}), "x w tiny",
                        test_on_cpu() ? ENOUGH_FOR_THREADS : many_elements());
  fill_normal(table, "x", &random);
  fill_reals(table, "w", 0.3);
  fill_reals(table, "tiny", 0);
  for (int64_t i = 0; i < table->count; i += 100) ((double *)table->columns[2])[i] = 1e-315;
  const tally_blocks *blocks = test_table_blocks(table);
  const readings expected = compute(table, blocks);

#pragma omp parallel num_threads(THREADS)
  pool_state = enter(hostile), in_pool = true;
  const readings read = compute(table, blocks);
  int changed = 0;
#pragma omp parallel num_threads(THREADS) reduction(+ : changed)
  {
    changed += in_pool && !still_in(pool_state);
    fesetenv(FE_DFL_ENV);
  }
  fesetenv(FE_DFL_ENV);

  cr_assert(expected.succeeded && read.succeeded);
  cr_expect(expected.state_kept && read.state_kept, "the caller's state changed");
  cr_expect_eq(changed, 0, "the state of a pool thread changed");
  cr_expect(expected.reals[2] > 0 && expected.reals[3] == 1e-315, "subnormals were flushed");
  if (test_on_cpu()) cr_expect_eq(test_statistics(table->context).threads, THREADS);
  for (int k = 0; names[k]; k++)
    cr_expect(test_bits(read.reals[k]) == test_bits(expected.reals[k]) &&
                  read.integers[k] == expected.integers[k],
              "%c is %a, not %a", names[k], read.reals[k], expected.reals[k]);
}

Test(floating_point, traps) { check_state((state){.rounding = FE_TONEAREST, .traps = TRAPS}); }
Test(floating_point, rounding_up) { check_state((state){.rounding = FE_UPWARD}); }
Test(floating_point, rounding_to_zero_with_flags_raised) {
  check_state((state){.rounding = FE_TOWARDZERO, .flags = FE_DIVBYZERO});
}
Test(floating_point, flushing_to_zero) {
  check_state((state){.rounding = FE_TONEAREST, .control = flush_to_zero});
}

Test(floating_point, a_failed_call_restores_the_state) {
  const tally_schema *schema = test_schema(1, "x", NULL, NULL);
  tally_plan *plan = NULL;
  const state before = enter((state){.rounding = FE_DOWNWARD, .traps = TRAPS});
  const tally_status status = tally_plan_create(schema, "a = 0.1 / 0 + sum(y)", NULL, &plan, NULL);
  const bool kept = still_in(before);
  fesetenv(FE_DFL_ENV);
  cr_expect_eq(status, TALLY_ERROR_PLAN);
  cr_expect(kept);
}
