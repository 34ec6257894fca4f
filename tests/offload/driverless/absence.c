/* A machine without GPUs does not pay for them. */
#include "offload/build.h"
#include "offload/runtime/libraries.h"
#include "support/harness.h"

#include <stdlib.h>

TEST_SUITE(absence);

Test(absence, of_a_driver_is_found_out_without_loading_llvm) {
  if (!TALLY_HAVE_GPU) cr_skip_test("this build has no GPU module");
  if (tally_library_load("libcuda.so.1")) cr_skip_test("this machine has NVIDIA's driver");
  setenv("ROCR_VISIBLE_DEVICES", "-1", true);
  const tally_context_info info = test_info(test_context_on("gpu,cpu", NULL));
  cr_expect_not_null(strstr(info.fallback, "no GPU driver"), "%s", info.fallback);
  cr_expect(!tally_library_named("libtally_gpu") && !tally_library_named("libomptarget"));
}

Test(absence, of_the_module_is_named) {
  setenv("TALLY_MODULE_DIR", "/nowhere", true);
  tally_context *context = NULL;
  EXPECT_ERROR(tally_context_create("gpu", NULL, &context, &error), TALLY_ERROR_TARGET,
               "libtally_gpu.so is not in TALLY_MODULE_DIR");
}
