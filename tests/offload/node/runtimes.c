/* Beside another OpenMP runtime, Tally works or says why not, and nothing aborts. */
#include "node.h"

#include <dlfcn.h>
#include <glob.h>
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
  cr_expect_null(getenv(duplicates));
}

/* The files in which this process's runtimes have registered. */
static size_t count_registrations(void) {
  glob_t found = {0};
  glob(test_format("/dev/shm/__KMP_REGISTERED_LIB_%d_*", getpid()), 0, NULL, &found);
  const size_t count = found.gl_pathc;
  globfree(&found);
  return count;
}

Test(runtimes, a_twin_that_came_first_stays_registered) {
  start(load_runtime("libxmp.so", RTLD_LOCAL));
  const size_t before = count_registrations();
  expect_gpu_works(context_on("gpu"));
  cr_expect_eq(count_registrations(), before);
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

static void load_twin_after_start(const char *target, int scope) {
  node_with(1);
  unsetenv(duplicates);
  tally_context *context = context_on(target);
  start(load_runtime("libxmp.so", scope));
  const double *x = test_upload(context, (double[]){1, 2, 4, 8}, 4 * sizeof *x);
  cr_expect_eq(sum_of(context, TALLY_DEVICE, x, x), 30);
}

Test(runtimes, beside_a_twin_that_is_loaded_later) { load_twin_after_start("gpu", RTLD_LOCAL); }
Test(runtimes, beside_one_that_is_loaded_later_for_all) {
  load_twin_after_start("gpu", RTLD_GLOBAL);
}
Test(runtimes, emu_beside_one_that_is_loaded_later) { load_twin_after_start("emu", RTLD_GLOBAL); }

/* LLVM ships no static runtime. Like one, a library in another namespace is not in Tally's list. */
Test(runtimes, beside_a_twin_that_it_cannot_see) {
  node_with(1);
  unsetenv(duplicates);
  void *twin = dlmopen(LM_ID_NEWLM, STAND_INS "/libxmp.so", RTLD_NOW);
  cr_assert_not_null(twin, "%s", dlerror());
  start(twin);
  expect_gpu_works(context_on("gpu"));
}

Test(runtimes, the_users_setting_does_not_matter) {
  start(load_runtime("libxmp.so", RTLD_LOCAL));
  setenv(duplicates, "false", true);
  cr_expect_str_eq(test_info(context_on("gpu")).target, "gpu:0");
  cr_expect_str_eq(getenv(duplicates), "false");
}

Test(runtimes, one_without_symbol_versions_captures_nothing) {
  load_runtime("libunversioned.so", RTLD_GLOBAL);
  tally_context *context = NULL;
  EXPECT_ERROR(tally_context_create("emu", NULL, &context, &error), TALLY_ERROR_TARGET,
               "emu's kernels would call it");
  expect_gpu_works(context_on("gpu"));
}
