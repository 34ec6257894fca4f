/* Copies. As in CUDA, an asynchronous one from ordinary host memory reads that at once, and one
 * into ordinary host memory waits for its stream. */
#include "device/fault.h"
#include "device/memory.h"
#include "driver/images.h"
#include "driver/streams.h"

#include <string.h>

typedef struct transfer {
  uintptr_t to, from;
  size_t bytes;
  char staged[];
} transfer;

static void run_transfer(void *argument) {
  const transfer *self = argument;
  if (gpusim_state.settings.during_copy) gpusim_state.settings.during_copy((int64_t)self->bytes);
  gpusim_copy(self->to, self->from, self->bytes);
}

/* NVIDIA's driver would return an error, and a test of Tally's error paths might accept that. */
static void require_device_memory(uintptr_t address, size_t bytes) {
  const gpusim_allocation *allocation = gpusim_allocation_at(address);
  if (allocation ? bytes > allocation->end - address : !gpusim_is_variable(address, bytes))
    gpusim_fault("a copy of %zu bytes at %#lx is out of bounds", bytes, address);
}

typedef enum direction { FROM_DEVICE = 1, TO_DEVICE = 2, WITHIN_DEVICE = 3 } direction;

static CUresult copy(uintptr_t to, uintptr_t from, size_t bytes, direction way, CUstream handle) {
  GPUSIM_ENTER_STREAM(stream, handle);
  const int64_t limit = gpusim_state.settings.copy_limit;
  if (limit && gpusim_state.counters.copies >= limit) return CUDA_ERROR_UNKNOWN;
  gpusim_state.counters.copies++;
  if (bytes == 0) return CUDA_SUCCESS;
  if (way & TO_DEVICE) require_device_memory(to, bytes);
  if (way & FROM_DEVICE) require_device_memory(from, bytes);

  const bool stages = way == TO_DEVICE && !gpusim_in_arena(from);
  transfer *queued = gpusim_enqueue(stream, run_transfer, sizeof *queued + (stages ? bytes : 0));
  *queued = (transfer){to, stages ? (uintptr_t)queued->staged : from, bytes};
  if (stages) gpusim_copy(queued->from, from, bytes);
  if (way == FROM_DEVICE && !gpusim_in_arena(to)) gpusim_finish_stream(stream);
  return CUDA_SUCCESS;
}

static CUresult copy_and_wait(uintptr_t to, uintptr_t from, size_t bytes, direction way) {
  GPUSIM_ENTER_STREAM(stream, CU_STREAM_LEGACY);
  const CUresult result = copy(to, from, bytes, way, stream);
  gpusim_finish_stream(stream);
  return result;
}

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount) {
  return copy_and_wait(dstDevice, (uintptr_t)srcHost, ByteCount, TO_DEVICE);
}

CUresult cuMemcpyDtoH(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount) {
  return copy_and_wait((uintptr_t)dstHost, srcDevice, ByteCount, FROM_DEVICE);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                           CUstream hStream) {
  return copy(dstDevice, (uintptr_t)srcHost, ByteCount, TO_DEVICE, hStream);
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream) {
  return copy((uintptr_t)dstHost, srcDevice, ByteCount, FROM_DEVICE, hStream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream) {
  return copy(dstDevice, srcDevice, ByteCount, WITHIN_DEVICE, hStream);
}
