/* Tally's code for AMD, on stand-ins for HSA and HIP. LLVM's CUDA plugin still runs the kernels. */
#include "node.h"
#include "offload/runtime/drivers/driver.h"

#include <dlfcn.h>

TEST_SUITE(amd);

static tally_status refuse(const char *folder, int *count, tally_error *error) {
  (void)folder;
  *count = 0;
  *error = (tally_error){TALLY_ERROR_TARGET, .message = "NVIDIA's is hidden"};
  return error->status;
}

static tally_status skip(int ordinal, tally_pending pending, tally_error *error) {
  (void)ordinal, (void)pending, (void)error;
  return TALLY_OK;
}

/* The linker puts this in the place of Tally's code for NVIDIA. */
const tally_driver no_nvidia __asm__("__wrap_tally_nvidia_driver") = {.open = refuse, .wait = skip};

static gpusim_node *amd_node(void) {
  load_alias();
  load_stand_in("libhsa-runtime64.so.1", RTLD_LOCAL);
  return node_with(4);
}

static struct {
  int (*set_device)(int device);
  int (*get_device)(int *device);
  int (*last_error)(void);
} hip;

/* HIP's device d is HSA's GPU 3 - d. */
static void load_hip(void) {
  void *library = load_stand_in("libamdhip64-1a2b3c.so", RTLD_LOCAL);
  hip.set_device = dlsym(library, "hipSetDevice");
  hip.get_device = dlsym(library, "hipGetDevice");
  hip.last_error = dlsym(library, "hipPeekAtLastError");
}

Test(amd, a_call_runs_where_its_data_is_without_hip) {
  const gpusim_node *node = amd_node();
  tally_context *context = context_on("gpu");
  cr_expect_str_eq(test_info(context).device, "Agent 1");
  const double *x = array_on(2, ON_DEVICE), *pinned = array_on(1, PINNED);
  cr_expect(sum_of(context, TALLY_SHARED, pinned, x) == 30 && node->counters.last_gpu == 2);
  cr_expect(owner_of(context, x) == 2 && owner_of(context, pinned) == -1);
  EXPECT_ERROR(try_sum(context_on("gpu:1"), TALLY_DEVICE, x, x, NULL, &error), TALLY_ERROR_ARGUMENT,
               "another GPU");
  const double *unknown = array_on(3, MANAGED);
  cr_expect_eq(sum_of(context, TALLY_DEVICE, unknown, unknown), 30);
}

Test(amd, hips_numbers_are_matched_by_their_pci_address) {
  const gpusim_node *node = amd_node();
  load_hip();
  hip.set_device(1);
  tally_context *context = context_on("gpu");
  cr_expect_str_eq(test_info(context).target, "gpu:2");
  const double *x = array_on(3, MANAGED);
  cr_expect(sum_of(context, TALLY_SHARED, x, x) == 30 && node->counters.last_gpu == 3);
  cr_expect(owner_of(context, &(double){0}) == -1 && hip.last_error() == 0);
}

Test(amd, calls_wait_through_hip_once_it_is_loaded_and_keep_its_device) {
  amd_node();
  tally_context *context = context_on("gpu");
  double *x = array_on(1, ON_DEVICE), *y = array_on(1, ON_DEVICE), *managed = array_on(0, MANAGED);
  sum_of(context, TALLY_DEVICE, x, y);
  load_hip();
  hip.set_device(1);
  CUstream named = stream_on(1);
  write_later(named, x, 101);
  write_later(stream_on(1), y, 1001);
  write_later(stream_on(0), managed, 51);
  ASSERT_OK(tally_context_set_wait(context, TALLY_WAIT_STREAM, named, &error));
  cr_expect_eq(sum_of(context, TALLY_DEVICE, x, y), 130);
  ASSERT_OK(tally_context_set_wait(context, TALLY_WAIT_DEVICE, NULL, &error));
  cr_expect_eq(sum_of(context, TALLY_DEVICE, x, y), 1130);
  cr_expect_eq(*managed, 1);
  cr_expect_eq(sum_of(context_on("cpu"), TALLY_SHARED, managed, managed), 130);
  int device = 0;
  cr_expect(hip.get_device(&device) == 0 && device == 1);
}

Test(amd, a_failure_of_the_awaited_work_is_reported) {
  gpusim_node *node = amd_node();
  load_hip();
  tally_context *context = context_on("gpu");
  const double *x = array_on(0, ON_DEVICE);
  node->settings.sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS;
  EXPECT_ERROR(try_sum(context, TALLY_DEVICE, x, x, NULL, &error), TALLY_ERROR_TARGET,
               "earlier work failed (HIP error 700)");
}

Test(amd, both_vendors_are_heard) {
  gpusim_node *node = amd_node();
  node->settings.start_error = CUDA_ERROR_UNKNOWN;
  expect_reason("NVIDIA's is hidden; and the AMD driver does not start (HSA error 0x1008");
  node->settings.start_error = 0;
  node->settings.without_image = 4;
  expect_reason("build with gfx1036");
}
