/* NVIDIA's driver API. */
#include "base/error.h"
#include "offload/runtime/drivers/driver.h"
#include "offload/runtime/libraries.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DRIVER "libcuda.so.1"
#define ALIAS "tally_cuda_alias.so"

/* From the driver's stable ABI. */
enum { CUDA_NOT_INITIALIZED = 3, CUDA_NO_DEVICE = 100 };
enum { CUDA_INVALID_CONTEXT = 201, CUDA_CONTEXT_IS_DESTROYED = 709 };
enum { CUDA_MEMORY_ON_DEVICE = 2 };
enum { GPU_MULTIPROCESSORS = 16, GPU_MAJOR = 75, GPU_MINOR = 76, GPU_READS_PAGEABLE = 88 };
enum {
  POINTER_MEMORY_TYPE = 2,
  POINTER_IS_MANAGED = 8,
  POINTER_ORDINAL = 9,
  POINTER_RANGE_START = 11,
  POINTER_RANGE_SIZE = 12
};

static struct {
  int (*start)(unsigned flags);
  int (*count)(int *count);
  int (*device)(int *device, int ordinal);
  int (*name)(char *name, int size, int device);
  int (*bus_id)(char *id, int size, int device);
  int (*attribute)(int *value, int attribute, int device);
  int (*pointer)(unsigned count, const int *attributes, void **values, unsigned long long address);
  int (*get_context)(void **context);
  int (*set_context)(void *context);
  int (*current_device)(int *device);
  int (*primary_state)(int device, unsigned *flags, int *active);
  int (*retain_primary)(void **context, int device);
  int (*release_primary)(int device);
  int (*wait_for_context)(void);
  int (*wait_for_stream)(void *stream);
} cuda;

static const tally_import functions[] = {
    {"cuInit", (void *)&cuda.start},
    {"cuDeviceGetCount", (void *)&cuda.count},
    {"cuDeviceGet", (void *)&cuda.device},
    {"cuDeviceGetName", (void *)&cuda.name},
    {"cuDeviceGetPCIBusId", (void *)&cuda.bus_id},
    {"cuDeviceGetAttribute", (void *)&cuda.attribute},
    {"cuPointerGetAttributes", (void *)&cuda.pointer},
    {"cuCtxGetCurrent", (void *)&cuda.get_context},
    {"cuCtxSetCurrent", (void *)&cuda.set_context},
    {"cuCtxGetDevice", (void *)&cuda.current_device},
    {"cuDevicePrimaryCtxGetState", (void *)&cuda.primary_state},
    {"cuDevicePrimaryCtxRetain", (void *)&cuda.retain_primary},
    {"cuDevicePrimaryCtxRelease_v2", (void *)&cuda.release_primary},
    {"cuCtxSynchronize", (void *)&cuda.wait_for_context},
    {"cuStreamSynchronize", (void *)&cuda.wait_for_stream},
    {NULL}};

static tally_imports imports = {DRIVER, functions};

/* LLVM's runtime opens libcuda.so, and silently finds no GPU if that is absent or is the toolkit's
 * stub. cuda_alias.c explains the cure. */
static tally_status provide_unversioned_name(const char *folder, tally_error *error) {
  char alias[PATH_MAX + sizeof ALIAS];
  snprintf(alias, sizeof alias, "%s/%s", folder, ALIAS);
  tally_library_load(alias);
  void *library = tally_library_load("libcuda.so");
  int (*start)(unsigned flags) = library ? dlsym(library, "cuInit") : NULL;
  if (start && start(0) == 0) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                    "LLVM's runtime opens libcuda.so, which is %s; install %s beside the module",
                    library ? "a stub and not the NVIDIA driver" : "missing", ALIAS);
}

static tally_status open_driver(const char *folder, int *count, tally_error *error) {
  if (!tally_library_load(DRIVER))
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "no GPU driver is installed for NVIDIA (%s)",
                      DRIVER);
  if (!tally_imports_bind(&imports))
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "%s is not a complete NVIDIA driver", DRIVER);
  *count = 0;
  int code = cuda.start(0);
  if (code == 0) code = cuda.count(count);
  if (code != 0 && code != CUDA_NO_DEVICE)
    return TALLY_FAIL(
        error, TALLY_ERROR_TARGET, "the NVIDIA driver does not start (CUDA error %d)%s", code,
        code == CUDA_NOT_INITIALIZED ? ", as in a child forked after its parent had used CUDA"
                                     : "");
  if (*count == 0)
    return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                      "the NVIDIA driver sees no GPU (check nvidia-smi and CUDA_VISIBLE_DEVICES)");
  return provide_unversioned_name(folder, error);
}

static int attribute(int device, int which) {
  int value = 0;
  return cuda.attribute(&value, which, device) == 0 ? value : 0;
}

static tally_gpu describe(int ordinal) {
  tally_gpu gpu = {0};
  int device = 0;
  if (cuda.device(&device, ordinal) != 0) return gpu;
  cuda.name(gpu.name, sizeof gpu.name - 1, device);
  cuda.bus_id(gpu.bus.text, sizeof gpu.bus.text - 1, device);
  snprintf(gpu.architecture, sizeof gpu.architecture, "sm_%d%d", attribute(device, GPU_MAJOR),
           attribute(device, GPU_MINOR));
  gpu.teams = attribute(device, GPU_MULTIPROCESSORS) * TALLY_RESIDENT_TEAMS;
  gpu.reads_pageable = attribute(device, GPU_READS_PAGEABLE);
  return gpu;
}

/* 86 for "sm_86", and -1 for another vendor's. */
static long capability(const char *architecture) {
  enum { PREFIX = sizeof "sm_" - 1 };
  return strncmp(architecture, "sm_", PREFIX) == 0 ? strtol(architecture + PREFIX, NULL, 10) : -1;
}

/* An image runs on later minor versions of its major one. */
static bool runs(const tally_gpu *gpu, const char *image, size_t length) {
  (void)length;
  const long has = capability(gpu->architecture);
  const long needs = capability(image);
  return needs > 0 && has / 10 == needs / 10 && has >= needs;
}

static tally_driver_memory locate(uintptr_t address) {
  unsigned type = 0;
  unsigned managed = 0;
  int ordinal = TALLY_NONE;
  uint64_t begin = 0;
  uint64_t size = 0;
  int attributes[] = {POINTER_MEMORY_TYPE, POINTER_IS_MANAGED, POINTER_ORDINAL, POINTER_RANGE_START,
                      POINTER_RANGE_SIZE};
  void *values[] = {&type, &managed, &ordinal, &begin, &size};
  if (cuda.pointer(sizeof values / sizeof *values, attributes, values, address) || type == 0)
    return (tally_driver_memory){.owner = TALLY_NONE};
  const bool exclusive = type == CUDA_MEMORY_ON_DEVICE && !managed;
  return (tally_driver_memory){true, exclusive, exclusive || managed ? ordinal : TALLY_NONE, begin,
                               begin + size};
}

/* 0 if nobody has started the driver. */
static int count_gpus(void) {
  int count = 0;
  return cuda.count(&count) == 0 ? count : 0;
}

static int callers_gpu(void) {
  int current = 0;
  if (cuda.current_device(&current) != 0) return TALLY_NONE;
  for (int ordinal = count_gpus() - 1, device = 0; ordinal >= 0; ordinal--)
    if (cuda.device(&device, ordinal) == 0 && device == current) return ordinal;
  return TALLY_NONE;
}

static void *save(void) {
  void *context = NULL;
  cuda.get_context(&context);
  return context;
}

/* Setting NULL would pop the stack, so it is set only to undo a change. */
static void restore(void *context) {
  if (save() != context) cuda.set_context(context);
}

/* A default stream is that of the current context. */
static int wait_here(tally_pending pending) {
  return pending.wait == TALLY_WAIT_STREAM ? cuda.wait_for_stream(pending.stream)
                                           : cuda.wait_for_context();
}

/* A primary context that is not active has no work, and is not made so. */
static int wait_in_primary(int ordinal, void *callers, tally_pending pending) {
  int device = 0;
  unsigned flags = 0;
  int active = 0;
  void *primary = NULL;
  int code = cuda.device(&device, ordinal);
  if (code == 0) code = cuda.primary_state(device, &flags, &active);
  if (code == 0 && active) code = cuda.retain_primary(&primary, device);
  if (!primary) return code;
  if (primary != callers) {
    code = cuda.set_context(primary);
    if (code == 0) code = wait_here(pending);
    restore(callers);
  }
  cuda.release_primary(device);
  return code;
}

static tally_status wait_for(int ordinal, tally_pending pending, tally_error *error) {
  if (!tally_imports_bind(&imports)) return TALLY_OK;
  const int count = count_gpus();
  void *callers = count ? save() : NULL;
  int code = callers ? wait_here(pending) : 0;
  /* cudaDeviceReset leaves a context current that is no more. */
  if (code == CUDA_INVALID_CONTEXT || code == CUDA_CONTEXT_IS_DESTROYED) code = 0;
  for (int gpu = 0; gpu < count && code == 0; gpu++)
    if (ordinal == TALLY_NONE || ordinal == gpu) code = wait_in_primary(gpu, callers, pending);
  if (code == 0) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                    "waiting for the GPU's earlier work failed (CUDA error %d)", code);
}

const tally_driver tally_nvidia_driver = {
    .vendor = TALLY_VENDOR_NVIDIA,
    .knows_all_memory = true,
    .advice = "check that the GPU has free memory and is not another process's alone",
    .open = open_driver,
    .describe = describe,
    .runs = runs,
    .locate = locate,
    .callers_gpu = callers_gpu,
    .wait = wait_for,
    .save = save,
    .restore = restore,
};
