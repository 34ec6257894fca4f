// Histograms of the arrays of cases/binned.c. CUB's has no weights, so the weighted one is the
// usual CUDA kernel: each block adds atomically in shared memory, and then to the output.
#include "peers/cub.cuh"

#include <cub/device/device_histogram.cuh>

namespace {

using bench::find, bench::values, bench::Work;

struct Counts : Work {
  using Work::Work;
  cudaError_t operator()(void *scratch, size_t &bytes) const {
    const int edges = static_cast<int>(find(data, "counts")->count) + 1;
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, values<double>(data, "z"),
                                               values<unsigned long long>(data, "counts"), edges,
                                               0.0, 1.0, count);
  }
};

__global__ void add_weights(const double *z, const double *w, double *sums, int bins, int count) {
  extern __shared__ double own[];
  for (int bin = threadIdx.x; bin < bins; bin += blockDim.x) own[bin] = 0;
  __syncthreads();
  for (int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    if (z[i] >= 0 && z[i] < 1) atomicAdd(&own[static_cast<int>(z[i] * bins)], w[i]);
  __syncthreads();
  for (int bin = threadIdx.x; bin < bins; bin += blockDim.x) atomicAdd(&sums[bin], own[bin]);
}

struct Weighted : Work {
  using Work::Work;
  cudaError_t operator()(void *scratch, size_t &) const {
    if (!scratch) return cudaSuccess;
    const int bins = static_cast<int>(find(data, "sums")->count);
    double *sums = values<double>(data, "sums");
    if (cudaError_t status = cudaMemsetAsync(sums, 0, bins * sizeof *sums)) return status;
    add_weights<<<blocks, bench::THREADS, bins * sizeof *sums>>>(
        values<double>(data, "z"), values<double>(data, "w"), sums, bins, count);
    return cudaGetLastError();
  }
  int blocks = bench::resident_blocks(add_weights, data.device);
};

const bench_contender contenders[] = {bench::cuda_contender<Counts>("cub", "counts"),
                                      bench::cuda_contender<Weighted>("cuda", "histogram")};

} // namespace

const bench_peer bench_module = {"CUB's histogram", contenders, BENCH_COUNT(contenders)};
