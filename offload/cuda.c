#include "offload/cuda.h"

#include "error.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

#define ALIAS "tally_cuda_alias.so"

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

/* LLVM's runtime opens libcuda.so, and silently finds no GPU if that is absent or is the toolkit's
 * stub. cuda_alias.c explains the cure. */
static tally_status provide_unversioned_name(const char *folder, tally_error *error) {
  char alias[PATH_MAX + sizeof ALIAS];
  snprintf(alias, sizeof alias, "%s/%s", folder, ALIAS);
  open_library(alias);
  void *library = open_library("libcuda.so");
  int (*start)(unsigned flags) = library ? dlsym(library, "cuInit") : NULL;
  if (start && start(0) == 0) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                    "LLVM's runtime opens libcuda.so, which is %s; install %s beside the module",
                    library ? "a stub and not the NVIDIA driver" : "missing", ALIAS);
}

tally_status tally_cuda_open(const char *folder, tally_cuda *cuda, tally_error *error) {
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
  TALLY_TRY(provide_unversioned_name(folder, error));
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
