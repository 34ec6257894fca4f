/* Allocating memory, and asking about a pointer. */
#include "device/fault.h"
#include "device/memory.h"
#include "driver/streams.h"

#include <string.h>

static CUresult allocate(void *address, size_t bytes, gpusim_memory_kind kind) {
  GPUSIM_ENTER_ON(gpu);
  gpusim_counters *counters = &gpusim_state.counters;
  const int64_t limit = gpusim_state.settings.allocation_limit;
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  const uintptr_t made =
      limit && counters->allocations >= limit ? 0 : gpusim_allocate(bytes, kind, gpu);
  if (!made) return CUDA_ERROR_OUT_OF_MEMORY;
  counters->allocations++;
  counters->live_allocations++;
  memcpy(address, &made, sizeof made);
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize) {
  return allocate(dptr, bytesize, GPUSIM_DEVICE);
}

CUresult cuMemAllocHost(void **pp, size_t bytesize) {
  return allocate(pp, bytesize, GPUSIM_PINNED);
}

CUresult cuMemAllocManaged(CUdeviceptr *dptr, size_t bytesize, unsigned flags) {
  (void)flags;
  return allocate(dptr, bytesize, GPUSIM_MANAGED);
}

/* As on a real GPU, it first waits for the owner's work. */
static CUresult release(uintptr_t address, bool pinned) {
  GPUSIM_ENTER;
  if (!address) return CUDA_SUCCESS;
  if (gpusim_state.settings.sticky_error) return (CUresult)gpusim_state.settings.sticky_error;
  const gpusim_allocation *allocation = gpusim_allocation_at(address);
  if (!allocation || allocation->begin != address || (allocation->kind == GPUSIM_PINNED) != pinned)
    gpusim_fault("%#lx is freed, but was not allocated as %s memory", address,
                 pinned ? "pinned" : "device");
  gpusim_finish_gpu(allocation->gpu);
  gpusim_release(address);
  gpusim_state.counters.live_allocations--;
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr dptr) { return release(dptr, false); }
CUresult cuMemFreeHost(void *p) { return release((uintptr_t)p, true); }

/* Memory that CUDA does not know, for which `of` is NULL, has zeros and no valid ordinal. */
static CUresult describe(const gpusim_allocation *of, CUpointer_attribute attribute, void *value) {
  switch (attribute) {
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    *(unsigned *)value = !of                         ? 0
                         : of->kind == GPUSIM_PINNED ? CU_MEMORYTYPE_HOST
                                                     : CU_MEMORYTYPE_DEVICE;
    break;
  case CU_POINTER_ATTRIBUTE_CONTEXT:
    *(CUcontext *)value = of ? gpusim_primary_context(of->gpu) : NULL;
    break;
  case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    *(unsigned *)value = of && of->kind == GPUSIM_MANAGED;
    break;
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *(int *)value = of ? of->gpu : CU_DEVICE_INVALID; break;
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: *(CUdeviceptr *)value = of ? of->begin : 0; break;
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE: *(size_t *)value = of ? of->end - of->begin : 0; break;
  default: return CUDA_ERROR_NOT_SUPPORTED;
  }
  return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr ptr) {
  GPUSIM_ENTER;
  const gpusim_allocation *allocation = gpusim_allocation_at(ptr);
  return allocation ? describe(allocation, attribute, data) : CUDA_ERROR_INVALID_VALUE;
}

// NOLINTNEXTLINE(readability-non-const-parameter): cuda.h declares it so
CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes,
                                void **data, CUdeviceptr ptr) {
  GPUSIM_ENTER;
  CUresult result = CUDA_SUCCESS;
  for (unsigned k = 0; k < numAttributes && result == CUDA_SUCCESS; k++)
    result = describe(gpusim_allocation_at(ptr), attributes[k], data[k]);
  return result;
}
