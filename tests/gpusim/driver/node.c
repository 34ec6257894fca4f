/* Starting the driver, and describing the GPUs. */
#include "driver/node.h"

#include "device/team.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

gpusim_node gpusim_state = {.counters.last_gpu = GPUSIM_NO_GPU};
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static bool started, forked;

/* The driver is of no use in the child of a process that has started it. */
static void in_child(void) {
  lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  forked = forked || started;
  started = false;
}

static long setting(const char *variable, long usual, long least, long most) {
  const char *text = getenv(variable);
  if (!text) return usual;
  char *end = NULL;
  const long value = strtol(text, &end, 10);
  if (end == text || *end || value < least || value > most)
    gpusim_fault("%s must be a number from %ld to %ld", variable, least, most);
  return value;
}

__attribute__((constructor)) static void read_environment(void) {
  gpusim_state.settings = (gpusim_settings){
      .gpus = (int)setting("GPUSIM_GPUS", 1, 0, GPUSIM_MAX_GPUS),
      .multiprocessors = (int)setting("GPUSIM_SMS", 2, 1, 1024),
      .seed = (uint64_t)setting("GPUSIM_SEED", 1, 0, INT32_MAX),
      .replays = setting("GPUSIM_REPLAY", 1, 0, 1),
  };
  /* LLVM's pool would hide the ends of small allocations, and hand out bytes already written. */
  setenv("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "0", false);
  pthread_atfork(NULL, NULL, in_child);
}

gpusim_node *gpusim(void) { return &gpusim_state; }

bool gpusim_lock(void) {
  pthread_mutex_lock(&lock);
  return started;
}

void gpusim_unlock(const bool *unused) {
  (void)unused;
  pthread_mutex_unlock(&lock);
}

bool gpusim_has_gpu(int gpu) { return gpu >= 0 && gpu < gpusim_state.settings.gpus; }

CUresult cuInit(unsigned Flags) {
  (void)Flags;
  if (forked) return CUDA_ERROR_NOT_INITIALIZED;
  if (gpusim_state.settings.start_error) return (CUresult)gpusim_state.settings.start_error;
  if (gpusim_state.settings.gpus == 0) return CUDA_ERROR_NO_DEVICE;
  gpusim_lock();
  started = true;
  gpusim_unlock(NULL);
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *driverVersion) {
  *driverVersion = CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **pStr) {
  static _Thread_local char text[48];
  snprintf(text, sizeof text, "error %d of the simulated driver", error);
  *pStr = text;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
  GPUSIM_ENTER;
  *count = gpusim_state.settings.gpus;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  GPUSIM_ENTER;
  *device = ordinal;
  return gpusim_has_gpu(ordinal) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev) {
  GPUSIM_ENTER;
  snprintf(name, (size_t)len, "Simulated GPU %d", dev);
  return gpusim_has_gpu(dev) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetPCIBusId(char *pciBusId, int len, CUdevice dev) {
  GPUSIM_ENTER;
  snprintf(pciBusId, (size_t)len, "0000:%d0:00.0", dev + 1);
  return gpusim_has_gpu(dev) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

/* An H100's, or -1 for one that is not modelled. */
static int attribute_of(int gpu, CUdevice_attribute attribute) {
  const gpusim_settings *settings = &gpusim_state.settings;
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return gpu < settings->without_image ? 6 : 9;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return 0;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return settings->multiprocessors;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return 2048;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X: return GPUSIM_MAX_THREADS;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return INT32_MAX;
  case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return GPUSIM_WARP;
  case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS: return settings->reads_pageable;
  default: return -1;
  }
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
  GPUSIM_ENTER;
  if (!gpusim_has_gpu(dev)) return CUDA_ERROR_INVALID_DEVICE;
  *pi = attribute_of(dev, attrib);
  return *pi < 0 ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}
