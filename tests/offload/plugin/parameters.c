/* The host's and the device's compilations of a target region must agree on its parameters. Nothing
 * in the toolchain checks that, and emu cannot, because it is compiled as the host is. */
#include "driver.h"
#include "offload/module.h"

#include <criterion/criterion.h>
#include <dlfcn.h>

/* No kernel runs, so the launches need point at nothing. */
static void launch_every_kernel(const tally_module *module) {
  enum { DEVICE = 0, TEAMS = 2, THREADS = 64 };
  module->probe(DEVICE, 0);
  module->reduce(DEVICE,
                 &(tally_launch){.teams = TEAMS, .threads = THREADS, .source.general = false});
  module->reduce(DEVICE,
                 &(tally_launch){.teams = TEAMS, .threads = THREADS, .source.general = true});
  module->hausdorff(DEVICE, TALLY_HAUSDORFF_SEARCH, &(tally_hausdorff_launch){0}, TEAMS, THREADS);
  for (int kernel = 0; kernel < TALLY_NKERNELS; kernel++)
    module->launch(DEVICE, kernel, &(tally_envelope){0}, TEAMS, THREADS);
}

Test(plugin, every_kernel_is_given_the_parameters_that_it_declares) {
  void *library = dlopen(GPU_MODULE, RTLD_NOW | RTLD_LOCAL);
  cr_assert_not_null(library, "%s", dlerror());
  const tally_module *module = dlsym(library, TALLY_MODULE_SYMBOL);
  cr_assert_not_null(module);
  cr_assert_eq(module->device_count(), 1, "the plugin did not take the mock for one GPU");

  launch_every_kernel(module);

  cr_assert_not_null(mock_kernels()->name, "no kernel was found in the image");
  for (const mock_kernel *kernel = mock_kernels(); kernel->name; kernel++) {
    cr_log_info("%s takes %zu bytes", kernel->name, kernel->parameter_bytes);
    cr_expect_gt(kernel->launches, 0, "launch_every_kernel() leaves out %s", kernel->name);
    cr_expect_eq(kernel->wrong_launches, 0, "%s takes %zu bytes of parameters, and was given %zu",
                 kernel->name, kernel->parameter_bytes, kernel->wrong_bytes);
  }
}
