// Makes a contender of CUDA work on a case's columns or arrays, which are on the device.
// The work is a class like this, whose call follows CUB's convention: without scratch memory, it
// only says how much it needs.
//
//   struct Scan : bench::Work {
//     using Work::Work;
//     cudaError_t operator()(void *scratch, size_t &bytes) const;
//   };
//   const bench_contender contenders[] = {bench::cuda_contender<Scan>("cub", "scan")};
//   const bench_peer bench_module = {"CUB's scans", contenders, BENCH_COUNT(contenders)};
#ifndef BENCH_CUB_CUH
#define BENCH_CUB_CUH

#include "contender.h"

#include <cuda_runtime.h>

#include <cstring>
#include <new>

namespace bench {

inline bench_problem problem_of(cudaError_t status) {
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

inline const bench_array *find(const bench_data &data, const char *name) {
  for (int a = 0; a < data.narrays; a++)
    if (std::strcmp(data.arrays[a].name, name) == 0) return &data.arrays[a];
  return nullptr;
}

template <typename T> T *values(const bench_data &data, const char *name) {
  return static_cast<T *>(find(data, name)->data);
}

constexpr int THREADS = 256; // in each block of a hand-written kernel

// How many blocks of the kernel the device runs at once. After a failure it is 0, which no launch
// accepts.
template <typename Kernel> int resident_blocks(Kernel kernel, int device) {
  int multiprocessors = 0, each = 0;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, THREADS, 0);
  return multiprocessors * each;
}

struct Work {
  bench_data data;
  int count;
  explicit Work(const bench_data &given) : data(given), count(static_cast<int>(given.elements)) {}
  // Runs once the device is done. Work that has a workload's answers replaces it.
  void finish(double *) const {}
};

template <typename Chosen> struct CudaContender {
  explicit CudaContender(const bench_data &data) : work(data) {}

  Chosen work;
  void *scratch = nullptr;
  size_t bytes = 0;

  static bench_problem prepare(const bench_data *data, void **state) {
    if (data->elements > INT32_MAX) return "too many elements for 32-bit indices";
    if (cudaError_t status = cudaSetDevice(data->device)) return problem_of(status);
    auto *self = new (std::nothrow) CudaContender(*data);
    if (!(*state = self)) return "out of memory";
    cudaError_t status = self->work(nullptr, self->bytes);
    if (!status) status = cudaMalloc(&self->scratch, self->bytes ? self->bytes : 1);
    return problem_of(status);
  }

  static bench_problem run(void *state, double *answers) {
    auto *self = static_cast<CudaContender *>(state);
    cudaError_t status = self->work(self->scratch, self->bytes);
    if (!status) status = cudaStreamSynchronize(nullptr);
    if (!status) self->work.finish(answers);
    return problem_of(status);
  }

  static void release(void *state) {
    auto *self = static_cast<CudaContender *>(state);
    cudaFree(self->scratch);
    delete self;
  }
};

// `workload` is the `peers` of the cases that it joins.
template <typename Chosen>
constexpr bench_contender cuda_contender(const char *name, const char *workload) {
  using Self = CudaContender<Chosen>;
  return {name, nullptr, workload, Self::prepare, Self::run, Self::release};
}

} // namespace bench

#endif
