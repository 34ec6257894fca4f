/* Beside another OpenMP runtime, Tally works or says why not, and nothing aborts. */
#include "node.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

TEST_SUITE(runtimes);

static const char duplicates[] = "KMP_DUPLICATE_LIB_OK";

static void *load_runtime(const char *file, int scope) {
  node_with(1);
  unsetenv(duplicates);
  cr_assert_not_null(environ); /* naming it gives this program a copy, as Python has */
  return load_stand_in(file, scope);
}

static void start(void *runtime) {
  int (*count_threads)(void) = dlsym(runtime, "omp_get_max_threads");
  cr_assert_gt(count_threads(), 0);
}

static void expect_gpu_works(tally_context *context) {
  const double *x = array_on(0, ON_DEVICE);
  cr_expect_eq(sum_of(context, TALLY_DEVICE, x, x), 30);
}

Test(runtimes, alone_it_leaves_the_environment_as_it_is) {
  node_with(1);
  unsetenv(duplicates);
  expect_gpu_works(context_on("gpu"));
  cr_expect_null(getenv(duplicates));
}

Test(runtimes, beside_a_twin_that_an_extension_has_started) {
  start(load_runtime("libxmp.so", RTLD_LOCAL));
  expect_gpu_works(context_on("auto"));
}

Test(runtimes, beside_a_twin_that_the_program_has_started) {
  start(load_runtime("libxmp.so", RTLD_GLOBAL));
  expect_gpu_works(context_on("auto"));
}

Test(runtimes, beside_a_twin_that_starts_later) {
  void *twin = load_runtime("libxmp.so", RTLD_LOCAL);
  expect_gpu_works(context_on("gpu"));
  start(twin);
}

Test(runtimes, beside_a_twin_that_comes_between_the_context_and_its_first_use) {
  node_with(1);
  tally_context *context = context_on("auto");
  start(load_runtime("libxmp.so", RTLD_LOCAL));
  expect_gpu_works(context);
}

Test(runtimes, a_user_who_forbids_twins_gets_the_cpu) {
  start(load_runtime("libxmp.so", RTLD_LOCAL));
  setenv(duplicates, "FALSE", true);
  expect_reason("libxmp.so), and KMP_DUPLICATE_LIB_OK is not true");
}

Test(runtimes, one_without_symbol_versions_captures_nothing) {
  load_runtime("libunversioned.so", RTLD_GLOBAL);
  tally_context *context = NULL;
  EXPECT_ERROR(tally_context_create("emu", NULL, &context, &error), TALLY_ERROR_TARGET,
               "emu's kernels would call it");
  expect_gpu_works(context_on("gpu"));
  cr_expect_null(getenv(duplicates));
}
