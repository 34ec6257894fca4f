// Makes a contender of CUDA work on a case's arrays (`data.arrays`, whose `data` is on the device).
// The work is a class like this, whose call follows CUB's habit: without scratch memory, it only
// says how much it needs.
//
//   struct Scan {
//     explicit Scan(const bench_data &data);
//     cudaError_t operator()(void *scratch, size_t &bytes) const;
//   };
//   const bench_contender contenders[] = {bench::cuda_contender<Scan>("cub", "scan")};
//   const bench_peer bench_module = {"CUB's scans", contenders, BENCH_COUNT(contenders)};
#ifndef BENCH_CUB_CUH
#define BENCH_CUB_CUH

#include "contender.h"

#include <cuda_runtime.h>

#include <new>

namespace bench {

inline bench_problem problem_of(cudaError_t status) {
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

template <typename Work> struct CudaContender {
  Work work;
  void *scratch = nullptr;
  size_t bytes = 0;

  static bench_problem prepare(const bench_data *data, void **state) {
    if (data->elements > INT32_MAX) return "too many elements for 32-bit indices";
    if (cudaError_t status = cudaSetDevice(data->device)) return problem_of(status);
    auto *self = new (std::nothrow) CudaContender{Work(*data)};
    if (!(*state = self)) return "out of memory";
    cudaError_t status = self->work(nullptr, self->bytes);
    if (!status) status = cudaMalloc(&self->scratch, self->bytes ? self->bytes : 1);
    return problem_of(status);
  }

  static bench_problem run(void *state, double *) {
    auto *self = static_cast<CudaContender *>(state);
    const cudaError_t status = self->work(self->scratch, self->bytes);
    return problem_of(status ? status : cudaStreamSynchronize(nullptr));
  }

  static void release(void *state) {
    auto *self = static_cast<CudaContender *>(state);
    cudaFree(self->scratch);
    delete self;
  }
};

// `workload` is the `peers` of the cases that it joins.
template <typename Work>
constexpr bench_contender cuda_contender(const char *name, const char *workload) {
  using Self = CudaContender<Work>;
  return {name, nullptr, workload, Self::prepare, Self::run, Self::release};
}

} // namespace bench

#endif
