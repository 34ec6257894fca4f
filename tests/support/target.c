#include "harness.h"
#include "host/build.h"

#include <stdlib.h>

const char *test_target(void) {
  const char *target = getenv("TALLY_TEST_TARGET");
  return target && *target ? target : "cpu";
}

bool test_on_cpu(void) { return strcmp(test_target(), "cpu") == 0; }
bool test_on_emu(void) { return strcmp(test_target(), "emu") == 0; }
bool test_is_small(void) { return test_on_emu() || getenv("TALLY_TEST_SMALL"); }
int64_t test_scale(int64_t usual, int64_t small) { return test_is_small() ? small : usual; }

bool test_machine_has(const char *isa) {
  const bool avx2 = strcmp(isa, "avx2") == 0, avx512 = strcmp(isa, "avx512") == 0;
#ifdef __x86_64__
  if ((avx2 && !TALLY_HAVE_AVX2) || (avx512 && !TALLY_HAVE_AVX512)) return false;
  if (avx2) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  return !avx512 || (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"));
#else
  return !avx2 && !avx512;
#endif
}

static void destroy_context(void *owner, void *context) {
  (void)owner;
  tally_context_destroy(context);
}

tally_context *test_context_on(const char *target, const tally_context_options *options) {
  tally_context *context = NULL;
  ASSERT_OK(tally_context_create(target, options, &context, &error));
  test_defer(destroy_context, NULL, context);
  return context;
}

tally_context *test_context(const tally_context_options *options) {
  const char *target = test_target();
  tally_context *context = test_context_on(target, options);
  const tally_context_info info = test_info(context);
  cr_assert(strncmp(info.target, target, strlen(target)) == 0, "asked for %s and got %s", target,
            info.target);
  const char *isa = options && options->isa ? options->isa : getenv("TALLY_ISA");
  if (test_on_cpu() && isa && *isa) cr_assert_str_eq(info.isa, isa);
  return context;
}

tally_context *test_context_forcing(const char *strategy, const tally_context_options *options) {
  if (!*strategy) return test_context(options);
  const char *set = getenv("TALLY_STRATEGY"), *before = set ? test_format("%s", set) : NULL;
  setenv("TALLY_STRATEGY", strategy, 1);
  tally_context *context = test_context(options);
  if (before)
    setenv("TALLY_STRATEGY", before, 1);
  else
    unsetenv("TALLY_STRATEGY");
  return context;
}

tally_context_info test_info(const tally_context *context) {
  tally_context_info info = {0};
  ASSERT_OK(tally_context_describe(context, &info, &error));
  return info;
}

tally_statistics test_statistics(const tally_context *context) {
  tally_statistics statistics = {0};
  ASSERT_OK(tally_context_statistics(context, &statistics, &error));
  return statistics;
}

static void free_on_target(void *context, void *memory) { tally_free(context, memory); }

void *test_upload(tally_context *context, const void *host, int64_t bytes) {
  void *memory = NULL;
  ASSERT_OK(tally_allocate(context, bytes > 0 ? bytes : 1, &memory, &error));
  test_defer(free_on_target, context, memory);
  if (bytes > 0) ASSERT_OK(tally_copy_in(context, memory, host, bytes, &error));
  return memory;
}

void *test_download(tally_context *context, const void *memory, int64_t bytes) {
  void *copy = test_array(bytes, 1);
  ASSERT_OK(tally_copy_out(context, copy, memory, bytes, &error));
  return copy;
}

void test_reduce(tally_context *context, const tally_blocks *blocks, const tally_value *params,
                 tally_result *result) {
  const tally_statistics before = test_statistics(context);
  ASSERT_OK(tally_reduce(context, blocks, params, result, &error));
  const tally_statistics after = test_statistics(context);
  if (after.elements == before.elements) return;
  const char *target = test_info(context).target;
  cr_assert_eq(after.device_calls - before.device_calls, strcmp(target, "cpu") != 0,
               "a call on %s ran somewhere else\n%s", target, test_current_note());
}
