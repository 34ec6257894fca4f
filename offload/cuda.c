#include "offload/cuda.h"

#include "error.h"

#include <dlfcn.h>
#include <link.h>

/* From the driver's stable ABI. */
enum { CUDA_NO_DEVICE = 100, CUDA_MEMORY_ON_DEVICE = 2 };
enum { GPU_MULTIPROCESSORS = 16, GPU_MAJOR = 75, GPU_MINOR = 76, GPU_READS_PAGEABLE = 88 };
enum {
  POINTER_MEMORY_TYPE = 2,
  POINTER_IS_MANAGED = 8,
  POINTER_ORDINAL = 9,
  POINTER_RANGE_START = 11,
  POINTER_RANGE_SIZE = 12
};

/* A driver starts threads, so it is never unloaded. */
static void *open_library(const char *name) { return dlopen(name, RTLD_NOW | RTLD_NODELETE); }

/* LLVM's runtime opens libcuda.so, and silently finds no GPU if that is absent or does not work. */
static tally_status check_unversioned_name(tally_error *error) {
  void *library = open_library("libcuda.so");
  if (!library)
    return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                      "the NVIDIA driver is installed only as libcuda.so.1, and LLVM's runtime "
                      "opens libcuda.so; put a link of that name in a folder on LD_LIBRARY_PATH");
  int (*start)(unsigned flags) = dlsym(library, "cuInit");
  if (start && start(0) == 0) return TALLY_OK;
  struct link_map *file = NULL;
  return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                    "LLVM's runtime opens %s, which is a stub and not the NVIDIA driver; put a "
                    "link named libcuda.so to the driver's libcuda.so.1 first on LD_LIBRARY_PATH",
                    dlinfo(library, RTLD_DI_LINKMAP, &file) == 0 ? file->l_name : "libcuda.so");
}

tally_status tally_cuda_open(tally_cuda *cuda, tally_error *error) {
  void *driver = open_library("libcuda.so.1");
  if (!driver)
    return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                      "no GPU driver is installed for NVIDIA (libcuda.so.1)");
  int (*start)(unsigned flags) = dlsym(driver, "cuInit");
  int (*count)(int *count) = dlsym(driver, "cuDeviceGetCount");
  tally_cuda found = {.device = dlsym(driver, "cuDeviceGet"),
                      .name = dlsym(driver, "cuDeviceGetName"),
                      .bus_id = dlsym(driver, "cuDeviceGetPCIBusId"),
                      .attribute = dlsym(driver, "cuDeviceGetAttribute"),
                      .pointer = dlsym(driver, "cuPointerGetAttributes")};
  if (!start || !count || !found.device || !found.name || !found.bus_id || !found.attribute ||
      !found.pointer)
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "libcuda.so.1 is not a complete NVIDIA driver");

  int code = start(0);
  if (code == 0) code = count(&found.count);
  if (code != 0 && code != CUDA_NO_DEVICE)
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "the NVIDIA driver does not start (CUDA error %d)",
                      code);
  if (found.count == 0)
    return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                      "the NVIDIA driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  TALLY_TRY(check_unversioned_name(error));
  *cuda = found;
  return TALLY_OK;
}

tally_cuda_gpu tally_cuda_describe(const tally_cuda *cuda, int ordinal) {
  tally_cuda_gpu gpu = {0};
  int device = 0;
  if (ordinal < 0 || cuda->device(&device, ordinal) != 0) return gpu;
  cuda->name(gpu.name, sizeof gpu.name - 1, device);
  cuda->bus_id(gpu.bus.text, sizeof gpu.bus.text - 1, device);
  cuda->attribute(&gpu.major, GPU_MAJOR, device);
  cuda->attribute(&gpu.minor, GPU_MINOR, device);
  cuda->attribute(&gpu.multiprocessors, GPU_MULTIPROCESSORS, device);
  cuda->attribute(&gpu.reads_pageable, GPU_READS_PAGEABLE, device);
  return gpu;
}

tally_cuda_region tally_cuda_locate(const tally_cuda *cuda, uintptr_t address) {
  unsigned type = 0;
  unsigned managed = 0;
  int ordinal = -1;
  uint64_t begin = 0;
  uint64_t size = 0;
  int attributes[] = {POINTER_MEMORY_TYPE, POINTER_IS_MANAGED, POINTER_ORDINAL, POINTER_RANGE_START,
                      POINTER_RANGE_SIZE};
  void *values[] = {&type, &managed, &ordinal, &begin, &size};
  if (!cuda->count || cuda->pointer(sizeof values / sizeof *values, attributes, values, address) ||
      type == 0)
    return (tally_cuda_region){.owner = -1};
  const bool exclusive = type == CUDA_MEMORY_ON_DEVICE && !managed;
  return (tally_cuda_region){true, exclusive ? ordinal : -1, begin, begin + size};
}
