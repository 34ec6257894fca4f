/* Each reason for having no usable GPU is told apart, and a list falls back with it. */
#include "setup.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

TEST_SUITE(reasons);

static bool pretends_amd_driver;

/* The linker sends this program's calls of access() here. */
int real_access(const char *path, int mode) __asm__("__real_access");
int mock_access(const char *path, int mode) __asm__("__wrap_access");
int mock_access(const char *path, int mode) {
  return pretends_amd_driver && strcmp(path, "/dev/kfd") == 0 ? 0 : real_access(path, mode);
}

static void expect_reason(const char *cause) {
  tally_context *context = NULL;
  EXPECT_ERROR(tally_context_create("gpu", NULL, &context, &error), TALLY_ERROR_TARGET, cause);
  const tally_context_info info = test_info(test_context_on("gpu,cpu", NULL));
  cr_expect_str_eq(info.target, "cpu");
  cr_expect_not_null(strstr(info.fallback, cause), "%s", info.fallback);
}

static void require_no_real_driver(void) {
  if (access("/dev/kfd", F_OK) == 0 || dlopen("libcuda.so.1", RTLD_LAZY) ||
      dlopen("libcuda.so", RTLD_LAZY))
    cr_skip_test("this machine has a GPU driver");
}

static mock_node *install_alone(void) {
  if (access("/dev/kfd", F_OK) == 0) cr_skip_test("Tally would turn to this machine's AMD driver");
  return mock_install(1);
}

static int is_offload_library(struct dl_phdr_info *library, size_t size, void *data) {
  (void)size, (void)data;
  return strstr(library->dlpi_name, "libtally_gpu") || strstr(library->dlpi_name, "libomptarget") ||
         strstr(library->dlpi_name, "libLLVM");
}

Test(reasons, no_module) {
  mock_modules("nowhere");
  expect_reason("libtally_gpu.so is not in TALLY_MODULE_DIR");
}

Test(reasons, no_driver_is_found_out_without_loading_llvm) {
  require_no_real_driver();
  mock_modules(".");
  expect_reason("no GPU driver");
  cr_expect_eq(dl_iterate_phdr(is_offload_library, NULL), 0);
}

Test(reasons, a_driver_without_its_unversioned_name) {
  require_no_real_driver();
  mock_modules(".");
  ((mock_node *)dlsym(mock_load("libcuda.so.1"), "mock"))->gpus = 1;
  expect_reason("libcuda.so, which is missing");
}

Test(reasons, a_driver_that_does_not_start_or_sees_nothing) {
  mock_node *node = install_alone();
  node->start_error = 803;
  expect_reason("CUDA error 803");
  node->start_error = 100;
  expect_reason("sees no GPU");
  node->start_error = node->gpus = 0;
  expect_reason("sees no GPU");
  cr_expect_eq(dl_iterate_phdr(is_offload_library, NULL), 0);
}

Test(reasons, a_stub_under_the_unversioned_name) {
  mock_load("stub/libcuda.so");
  install_alone();
  expect_reason("libcuda.so, which is a stub");
}

Test(reasons, both_vendors_are_heard) {
  mock_install(0)->start_error = 803;
  pretends_amd_driver = true;
  expect_reason("CUDA error 803");
  expect_reason("finds no AMD GPU");
}

Test(reasons, no_runtime) {
  mock_install(1);
  mock_modules("orphan");
  expect_reason("offload runtime is missing");
}

Test(reasons, another_version_of_the_runtime) {
  mock_install(1);
  mock_load("runtime/libomptarget.so.99");
  expect_reason("another version of LLVM's offload runtime");
}

Test(reasons, another_version_of_the_module) {
  mock_install(1);
  mock_modules("stranger");
  expect_reason("another version of Tally");
}

Test(reasons, no_matching_image) {
  mock_install(1)->without_image = 1;
  expect_reason("no matching image");
  expect_reason("sm_75");
}

Test(reasons, devices_that_are_not_gpus) {
  install_alone()->extra_devices = 4;
  expect_reason("5 OpenMP devices but 1 GPUs");
}

Test(reasons, gpu_after_emu) {
  test_context_on("emu", NULL);
  mock_install(1);
  expect_reason("already used emu");
}

Test(reasons, emu_after_gpu) {
  mock_install(1);
  mock_load("stranger/libtally_gpu.so"); /* the watching module would load emu's itself */
  unsetenv("TALLY_MODULE_DIR");
  tally_context *context = NULL;
  EXPECT_ERROR(tally_context_create("emu", NULL, &context, &error), TALLY_ERROR_TARGET,
               "already used gpu");
}
