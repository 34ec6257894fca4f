#include "node.h"

#include <dlfcn.h>
#include <stdlib.h>

gpusim_node *node_with(int gpus) {
  gpusim_node *node = gpusim();
  node->settings.gpus = gpus;
  node->settings.replays = false; /* these tests are not about the kernels */
  setenv("OMPI_COMM_WORLD_LOCAL_RANK", "0", true);
  setenv("HWLOC_SYNTHETIC", "core:2 pu:1", true); /* this machine's own cards play no part */
  unsetenv("TALLY_TARGET");
  return node;
}

void *load_stand_in(const char *file, int scope) {
  void *library = dlopen(test_format("%s/%s", STAND_INS, file), RTLD_NOW | scope);
  cr_assert_not_null(library, "%s", dlerror());
  return library;
}

void load_alias(void) { cr_assert_not_null(dlopen(MODULES "/tally_cuda_alias.so", RTLD_NOW)); }

tally_context *context_on(const char *target) {
  return test_context_on(target, &(tally_context_options){.stream_bytes = 9000});
}

void expect_reason(const char *cause) {
  tally_context *context = NULL;
  EXPECT_ERROR(tally_context_create("gpu", NULL, &context, &error), TALLY_ERROR_TARGET, cause);
  const tally_context_info info = test_info(context_on("gpu,cpu"));
  cr_expect_str_eq(info.target, "cpu");
  cr_expect_not_null(strstr(info.fallback, cause), "%s", info.fallback);
}

void choose_gpu(int gpu) {
  CUcontext context = NULL;
  ASSERT_CUDA(cuInit(0));
  if (gpu >= 0) ASSERT_CUDA(cuDevicePrimaryCtxRetain(&context, gpu));
  ASSERT_CUDA(cuCtxSetCurrent(context));
}

int current_gpu(void) {
  CUdevice gpu = 0;
  return cuCtxGetDevice(&gpu) == CUDA_SUCCESS ? gpu : -1;
}

double *array_on(int gpu, array_kind kind) {
  static const double values[] = {1, 2, 4, 8};
  const int before = current_gpu();
  union {
    CUdeviceptr address;
    void *pointer;
  } made;
  choose_gpu(gpu);
  ASSERT_CUDA(kind == ON_DEVICE ? cuMemAlloc(&made.address, sizeof values)
              : kind == MANAGED ? cuMemAllocManaged(&made.address, sizeof values, 1)
                                : cuMemAllocHost(&made.pointer, sizeof values));
  ASSERT_CUDA(cuMemcpyHtoD(made.address, values, sizeof values));
  choose_gpu(before);
  return made.pointer;
}

CUstream stream_on(int gpu) {
  const int before = current_gpu();
  CUstream stream = NULL;
  choose_gpu(gpu);
  ASSERT_CUDA(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  choose_gpu(before);
  return stream;
}

void write_later(CUstream stream, double *array, double first) {
  ASSERT_CUDA(cuMemcpyHtoDAsync((CUdeviceptr)array, &first, sizeof first, stream));
}

tally_status try_sum(tally_context *context, tally_memory memory, const double *x, const double *y,
                     double *sum, tally_error *error) {
  const tally_schema *schema = test_schema(1, "x y", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, memory);
  test_add_block(blocks, &(tally_block){{4}, .views = (tally_view[]){{x}, {y}}});
  tally_result *result = test_result(test_plan(schema, "s = sum(x + y)"));
  const tally_status status = tally_reduce(context, blocks, NULL, result, error);
  return status || !sum ? status : tally_result_real(result, "s", sum, error);
}

double sum_of(tally_context *context, tally_memory memory, const double *x, const double *y) {
  double sum = 0;
  ASSERT_OK(try_sum(context, memory, x, y, &sum, &error));
  return sum;
}

int32_t owner_of(tally_context *context, const void *memory) {
  int32_t gpu = INT32_MAX;
  ASSERT_OK(tally_locate(context, memory, &gpu, &error));
  return gpu;
}
