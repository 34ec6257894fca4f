/* As much of libcuda.so as LLVM's CUDA plugin needs to load an image and launch its kernels, which
 * do nothing. Device memory is the heap. The numbers are those of cuda.h. */
#include "driver.h"

#include "cubin.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { OK = 0, NO_MEMORY = 2, NOT_FOUND = 500, NOT_SUPPORTED = 801 };
enum { PARAMETERS_END = 0, PARAMETERS_SIZE = 2 };
enum { MAX_KERNELS = 64, MAX_THREADS = 1024 };

static mock_kernel kernels[MAX_KERNELS + 1];

const mock_kernel *mock_kernels(void) { return kernels; }

static int allocate(void **memory, size_t bytes) {
  *memory = calloc(1, bytes);
  return *memory ? OK : NO_MEMORY;
}

static int release(void *memory) {
  free(memory);
  return OK;
}

static int copy(void *to, const void *from, size_t bytes) {
  memcpy(to, from, bytes);
  return OK;
}

static int make_handle(void **handle) {
  *handle = kernels; /* anything but NULL */
  return OK;
}

static int succeed(void) { return OK; }
static int refuse(void) { return NOT_SUPPORTED; }

/* The plugin wants every one of its entry points to exist. One function serves many, since a callee
 * may ignore its last arguments. */
#define ALIASES_OF(function) __attribute__((alias(#function))) __typeof__(function)

// clang-format off
ALIASES_OF(allocate) cuMemAlloc_v2, cuMemAllocHost_v2, cuMemAllocManaged;
ALIASES_OF(release) cuMemFree_v2, cuMemFreeHost;
ALIASES_OF(copy) cuMemcpyDtoDAsync_v2, cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, cuMemcpyHtoD_v2,
    cuMemcpyHtoDAsync_v2;
ALIASES_OF(make_handle) cuDevicePrimaryCtxRetain, cuEventCreate, cuStreamCreate;
ALIASES_OF(succeed) cuInit, cuCtxSetCurrent, cuCtxSetLimit, cuDevicePrimaryCtxRelease_v2,
    cuDevicePrimaryCtxSetFlags_v2, cuEventDestroy, cuEventRecord, cuEventSynchronize,
    cuModuleUnload, cuStreamDestroy_v2, cuStreamQuery, cuStreamSynchronize, cuStreamWaitEvent;
ALIASES_OF(refuse) cuCtxEnablePeerAccess, cuCtxGetDevice, cuDeviceCanAccessPeer, cuDeviceGetName,
    cuDeviceTotalMem_v2, cuDriverGetVersion, cuGetErrorString, cuLaunchHostFunc, cuMemAddressFree,
    cuMemAddressReserve, cuMemAllocAsync, cuMemCreate, cuMemFreeAsync,
    cuMemGetAllocationGranularity, cuMemGetInfo, cuMemMap, cuMemRelease, cuMemSetAccess, cuMemUnmap,
    cuMemcpyPeerAsync;
// clang-format on

int cuDeviceGetCount(int *count) {
  *count = 1;
  return OK;
}

int cuDeviceGet(int *device, int ordinal) {
  *device = ordinal;
  return OK;
}

int cuDeviceGetAttribute(int *value, int attribute) {
  switch (attribute) {
  case 2: *value = MAX_THREADS; break;
  case 5: *value = INT32_MAX; break; /* teams in a launch */
  case 10: *value = 32; break;       /* threads in a warp */
  case 16: *value = 2; break;        /* multiprocessors */
  case 39: *value = 2048; break;     /* threads in each */
  case 75: *value = MOCK_CAPABILITY / 10; break;
  case 76: *value = MOCK_CAPABILITY % 10; break;
  default: *value = 0;
  }
  return OK;
}

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) {
  (void)device;
  *flags = 0;
  *active = 0;
  return OK;
}

int cuCtxGetLimit(size_t *bytes) {
  *bytes = 1024;
  return OK;
}

int cuFuncGetAttribute(int *most_threads) {
  *most_threads = MAX_THREADS;
  return OK;
}

int cuModuleLoadDataEx(const char **module, const char *image) {
  *module = image;
  for (int k = 0; k < MAX_KERNELS; k++) {
    const char *name = cubin_kernel(image, k);
    if (!name) return OK;
    kernels[k] = (mock_kernel){.name = name, .parameter_bytes = cubin_parameter_bytes(image, name)};
  }
  return NO_MEMORY;
}

int cuModuleGetFunction(mock_kernel **kernel, const char *image, const char *name) {
  (void)image;
  for (*kernel = kernels; (*kernel)->name; ++*kernel)
    if (strcmp((*kernel)->name, name) == 0) return OK;
  return NOT_FOUND;
}

int cuModuleGetGlobal_v2(void **memory, size_t *bytes, const char *image, const char *name) {
  return cubin_symbol_bytes(image, name, bytes) ? allocate(memory, *bytes) : NOT_FOUND;
}

/* The plugin passes the parameters as one buffer, which `extra` describes in keys and values. */
int cuLaunchKernel(mock_kernel *kernel, unsigned teams_x, unsigned teams_y, unsigned teams_z,
                   unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned team_bytes,
                   void *stream, void **parameters, void **extra) {
  (void)teams_x, (void)teams_y, (void)teams_z, (void)threads_x, (void)threads_y, (void)threads_z;
  (void)team_bytes, (void)stream, (void)parameters;
  size_t bytes = 0;
  for (; extra && (uintptr_t)extra[0] != PARAMETERS_END; extra += 2)
    if ((uintptr_t)extra[0] == PARAMETERS_SIZE) bytes = *(const size_t *)extra[1];
  kernel->launches++;
  if (bytes == 0 || bytes != kernel->parameter_bytes) {
    kernel->wrong_launches++;
    kernel->wrong_bytes = bytes;
  }
  return OK;
}
