#include "application.h"

#include <cuda_runtime.h>

namespace {

const char *describe(cudaError_t status) {
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

__global__ void fill(double *values, int64_t count, double first) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  /* About 50 ms, in which a call that did not wait would read the first value too soon. */
  if (i == 0)
    for (const long long start = clock64(); clock64() - start < 100000000;) {
    }
  __threadfence();
  if (i < count) values[i] = first + static_cast<double>(i);
}

} // namespace

const char *application_allocate(application_memory memory, int64_t count, double **values) {
  const size_t bytes = sizeof(double) * count;
  switch (memory) {
  case APPLICATION_MANAGED: return describe(cudaMallocManaged(values, bytes));
  case APPLICATION_PINNED: return describe(cudaMallocHost(values, bytes));
  default: return describe(cudaMalloc(values, bytes));
  }
}

const char *application_free(application_memory memory, double *values) {
  return describe(memory == APPLICATION_PINNED ? cudaFreeHost(values) : cudaFree(values));
}

const char *application_fill(double *values, int64_t count, double first) {
  constexpr int threads = 256;
  cudaStream_t stream;
  cudaError_t status = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  if (status != cudaSuccess) return describe(status);
  fill<<<(count + threads - 1) / threads, threads, 0, stream>>>(values, count, first);
  status = cudaGetLastError();
  cudaStreamDestroy(stream);
  return describe(status);
}

const char *application_choose_last(int *device) {
  const cudaError_t status = cudaGetDeviceCount(device);
  return describe(status == cudaSuccess ? cudaSetDevice(--*device) : status);
}

const char *application_current(int *device) { return describe(cudaGetDevice(device)); }
