// CUB's scan and selections, and a plain kernel for the map, on the arrays of cases/steps_*.c.
#include "peers/cub.cuh"

#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>

namespace {

__global__ void five_operations(const double *x, const double *y, const double *z, double *out,
                                int count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < static_cast<unsigned>(count)) out[i] = 2.5 * x[i] + 1.5 * y[i] - x[i] * z[i];
}

using bench::find, bench::values, bench::Work;

struct Map : Work {
  using Work::Work;
  cudaError_t operator()(void *scratch, size_t &) const {
    if (!scratch) return cudaSuccess;
    five_operations<<<(count - 1) / bench::THREADS + 1, bench::THREADS>>>(
        values<double>(data, "x"), values<double>(data, "y"), values<double>(data, "z"),
        values<double>(data, "out"), count);
    return cudaGetLastError();
  }
};

struct Scan : Work {
  using Work::Work;
  template <typename T> cudaError_t sum(void *scratch, size_t &bytes) const {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, values<T>(data, "x"),
                                         values<T>(data, "out"), count);
  }
  cudaError_t operator()(void *scratch, size_t &bytes) const {
    return find(data, "x")->type == TALLY_F64 ? sum<double>(scratch, bytes)
                                              : sum<int64_t>(scratch, bytes);
  }
};

// Like Tally, a selection ends with its count on the host. On the device that lies before CUB's
// own scratch memory.
template <typename Select>
cudaError_t select(const bench_data &data, void *scratch, size_t &bytes, Select call) {
  constexpr size_t front = 256;
  auto *found = static_cast<int64_t *>(scratch);
  size_t own = scratch ? bytes - front : 0;
  const cudaError_t status =
      call(scratch ? static_cast<char *>(scratch) + front : nullptr, own, found);
  bytes = own + front;
  if (status || !scratch) return status;
  return cudaMemcpy(values<int64_t>(data, "count"), found, sizeof *found, cudaMemcpyDeviceToHost);
}

struct Below {
  __device__ bool operator()(double x) const { return x < 1; }
};

struct BelowAt {
  const double *x;
  __device__ bool operator()(int64_t i) const { return x[i] < 1; }
};

// The cases with a mask have f32 values, and the others f64.
struct FindAll : Work {
  using Work::Work;
  cudaError_t operator()(void *scratch, size_t &bytes) const {
    return select(data, scratch, bytes, [this](void *own, size_t &size, int64_t *found) {
      const thrust::counting_iterator<int64_t> numbers(0);
      auto *out = values<int64_t>(data, "out");
      if (find(data, "mask"))
        return cub::DeviceSelect::Flagged(own, size, numbers, values<uint8_t>(data, "mask"), out,
                                          found, count);
      return cub::DeviceSelect::If(own, size, numbers, out, found, count,
                                   BelowAt{values<double>(data, "x")});
    });
  }
};

struct Compact : Work {
  using Work::Work;
  cudaError_t operator()(void *scratch, size_t &bytes) const {
    return select(data, scratch, bytes, [this](void *own, size_t &size, int64_t *found) {
      if (find(data, "mask"))
        return cub::DeviceSelect::Flagged(own, size, values<float>(data, "x"),
                                          values<uint8_t>(data, "mask"), values<float>(data, "out"),
                                          found, count);
      return cub::DeviceSelect::If(own, size, values<double>(data, "x"),
                                   values<double>(data, "out"), found, count, Below{});
    });
  }
};

const bench_contender contenders[] = {bench::cuda_contender<Map>("cuda", "five-operations"),
                                      bench::cuda_contender<Scan>("cub", "scan"),
                                      bench::cuda_contender<FindAll>("cub", "find-all"),
                                      bench::cuda_contender<Compact>("cub", "compact")};

} // namespace

const bench_peer bench_module = {"CUB's scans and selections", contenders, BENCH_COUNT(contenders)};
