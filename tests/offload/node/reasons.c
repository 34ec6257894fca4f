/* Each reason for having no usable GPU is told apart, and a list falls back with it. */
#include "node.h"
#include "offload/interface/module.h"
#include "offload/runtime/libraries.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>

TEST_SUITE(reasons);

static void use_modules_in(const char *folder) {
  node_with(1);
  setenv("TALLY_MODULE_DIR", test_format("%s/%s", STAND_INS, folder), true);
}

Test(reasons, a_driver_that_does_not_start_or_sees_nothing) {
  gpusim_node *node = node_with(0);
  expect_reason("sees no GPU");
  node->settings.start_error = CUDA_ERROR_SYSTEM_DRIVER_MISMATCH;
  expect_reason("CUDA error 803");
  cr_expect_null(tally_library_named("libomptarget"));
}

Test(reasons, a_module_without_the_alias_beside_it) {
  if (tally_library_load("libcuda.so")) cr_skip_test("this machine has a libcuda.so");
  use_modules_in("stranger");
  expect_reason("libcuda.so, which is missing");
}

Test(reasons, a_stub_under_the_unversioned_name) {
  node_with(1);
  load_stand_in("libcuda.so", RTLD_LOCAL);
  expect_reason("libcuda.so, which is a stub");
}

Test(reasons, no_runtime) {
  load_alias();
  use_modules_in("orphan");
  expect_reason("offload runtime is missing");
}

Test(reasons, another_version_of_the_runtime) {
  node_with(1);
  load_stand_in("libomptarget.so.99", RTLD_LOCAL);
  expect_reason("another version of LLVM's offload runtime");
}

Test(reasons, another_version_of_the_module) {
  load_alias();
  use_modules_in("stranger");
  expect_reason("another version of Tally");
}

Test(reasons, no_matching_image) {
  node_with(1)->settings.without_image = 1;
  expect_reason("no matching image");
  expect_reason("build with sm_60");
  cr_expect_str_eq(test_info(context_on("auto")).target, "cpu");
}

Test(reasons, a_gpu_that_does_not_start_is_an_error_when_auto_is_given_its_memory) {
  gpusim_node *node = node_with(2);
  const double *x = array_on(0, ON_DEVICE);
  node->settings.allocation_limit = node->counters.allocations;
  expect_reason("could not start gpu:0");
  EXPECT_ERROR(try_sum(context_on("auto"), TALLY_DEVICE, x, x, NULL, &error), TALLY_ERROR_TARGET,
               "could not start gpu:0");
}

Test(reasons, devices_that_are_not_gpus) {
  node_with(1);
  /* Under another name, emu's module is an application's code for the host plugin. */
  const int file = open(MODULES "/libtally_emu.so", O_RDONLY);
  void *library = dlopen(test_format("/proc/self/fd/%d", file), RTLD_NOW);
  cr_assert_not_null(library, "%s", dlerror());
  ((const tally_module *)dlsym(library, TALLY_MODULE_SYMBOL))->start();
  expect_reason("5 OpenMP devices but 1 GPUs");
}

Test(reasons, gpu_after_emu) {
  node_with(1);
  context_on("emu");
  expect_reason("already used emu");
}

Test(reasons, emu_after_gpu) {
  node_with(1);
  tally_context *context = context_on("gpu");
  EXPECT_ERROR(tally_context_create("emu", NULL, &context, &error), TALLY_ERROR_TARGET,
               "already used gpu");
}
