// Whole reductions: CUB's DeviceReduce with each workload fused at compile time, and a CUDA loop
// written for it. Both write their results straight to pinned host memory, so a call is their
// launches and one wait.
#include "cases/beam46.h"
#include "cases/cfl.h"
#include "peers/cub.cuh"

#include <cub/block/block_reduce.cuh>
#include <cub/device/device_reduce.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cstring>

namespace {

template <typename Load> auto elements_from(Load load) {
  return thrust::make_transform_iterator(thrust::counting_iterator<int>(0), load);
}

struct Plus {
  BENCH_INLINE double operator()(double a, double b) const { return a + b; }
};

// Floats are summed in double, as Tally sums them.
template <typename T> struct Sum {
  using Totals = double;
  const T *x;

  explicit Sum(const bench_data &data) : x(static_cast<const T *>(data.columns[0])) {}
  cudaError_t reduce(void *scratch, size_t &bytes, Totals *totals, int count) const {
    if constexpr (sizeof(T) == sizeof(Totals))
      return cub::DeviceReduce::Sum(scratch, bytes, x, totals, count);
    else
      return cub::DeviceReduce::Reduce(scratch, bytes, x, totals, count, Plus{}, 0.0);
  }
  void finish(const Totals &total, double *answers) const { answers[0] = total; }
};

// A workload for the CUDA loop has `empty`, `add` and `Merge`.
struct Kinetic {
  using Totals = double;
  using Merge = Plus;
  const double *columns[4];

  explicit Kinetic(const bench_data &data) { std::memcpy(columns, data.columns, sizeof columns); }
  static BENCH_INLINE Totals empty() { return 0; }
  __device__ void add(int i, Totals &energy) const {
    const double x = columns[0][i], y = columns[1][i], z = columns[2][i];
    energy += columns[3][i] * (sqrt(1 + x * x + y * y + z * z) - 1);
  }
  void finish(const Totals &energy, double *answers) const { answers[0] = energy; }
};

struct Cfl {
  struct Totals {
    double step;
    int cell;
  };
  struct Merge {
    BENCH_INLINE Totals operator()(const Totals &a, const Totals &b) const {
      return b.step < a.step ? b : a;
    }
  };
  bench_data mesh;
  gas fields;

  explicit Cfl(const bench_data &data) : mesh(data), fields(gas_in(&data, data.columns)) {}
  static BENCH_INLINE Totals empty() { return {HUGE_VAL, 0}; }
  __device__ void add(int cell, Totals &best) const {
    best = Merge{}(best, {step_at(&fields, bench_cell(&mesh, cell)), cell});
  }
  void finish(const Totals &best, double *answers) const {
    const int64_t side = mesh.side, row = best.cell / side, plane = row / side;
    const limit found = {best.step, plane / side, {best.cell % side, row % side, plane % side}};
    write_answers(&mesh, &found, answers);
  }
};

struct Beam {
  using Totals = beam_totals;
  struct Load {
    beam_input input;
    BENCH_INLINE Totals operator()(int particle) const {
      Totals totals = beam_empty();
      beam_add(&input, particle, totals.sums, totals.low, totals.high);
      return totals;
    }
  } load;
  struct Merge {
    BENCH_INLINE Totals operator()(Totals a, const Totals &b) const {
      beam_merge(&a, &b);
      return a;
    }
  };

  explicit Beam(const bench_data &data) : load{beam_input_of(&data)} {}
  static BENCH_INLINE Totals empty() { return beam_empty(); }
  __device__ void add(int particle, Totals &totals) const {
    beam_add(&load.input, particle, totals.sums, totals.low, totals.high);
  }
  cudaError_t reduce(void *scratch, size_t &bytes, Totals *totals, int count) const {
    return cub::DeviceReduce::Reduce(scratch, bytes, elements_from(load), totals, count, Merge{},
                                     beam_empty());
  }
  void finish(const Totals &totals, double *answers) const {
    beam_finish(&totals, load.input.shift, answers);
  }
};

struct Mesh {
  struct Totals {
    double minimum, maximum, total, norm1, norm_max;
  };
  struct Load {
    bench_data mesh;
    BENCH_INLINE Totals operator()(int cell) const {
      const double u = static_cast<const double *>(mesh.columns[0])[bench_cell(&mesh, cell)];
      return {u, u, u, fabs(u), fabs(u)};
    }
  } load;
  struct Merge {
    BENCH_INLINE Totals operator()(const Totals &a, const Totals &b) const {
      return {fmin(a.minimum, b.minimum), fmax(a.maximum, b.maximum), a.total + b.total,
              a.norm1 + b.norm1, fmax(a.norm_max, b.norm_max)};
    }
  };

  explicit Mesh(const bench_data &data) : load{data} {}
  cudaError_t reduce(void *scratch, size_t &bytes, Totals *totals, int count) const {
    return cub::DeviceReduce::Reduce(scratch, bytes, elements_from(load), totals, count, Merge{},
                                     Totals{HUGE_VAL, -HUGE_VAL, 0, 0, 0});
  }
  void finish(const Totals &totals, double *answers) const {
    std::memcpy(answers, &totals, sizeof totals);
  }
};

template <typename Workload>
__global__ void __launch_bounds__(bench::THREADS)
    fused_loop(const Workload workload, int count, typename Workload::Totals *partials) {
  using BlockReduce = cub::BlockReduce<typename Workload::Totals, bench::THREADS>;
  __shared__ typename BlockReduce::TempStorage storage;
  auto own = Workload::empty();
#pragma unroll 2
  for (int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    workload.add(static_cast<int>(i), own);
  own = BlockReduce(storage).Reduce(own, typename Workload::Merge{});
  if (threadIdx.x == 0) partials[blockIdx.x] = own;
}

// Each thread keeps its totals in registers. The blocks' totals lie before CUB's scratch memory,
// and CUB merges them.
template <typename Workload> struct Fused : Workload {
  using Totals = typename Workload::Totals;
  int blocks;

  explicit Fused(const bench_data &data)
      : Workload(data), blocks(bench::resident_blocks(fused_loop<Workload>, data.device)) {}
  cudaError_t reduce(void *scratch, size_t &bytes, Totals *totals, int count) const {
    const size_t front = (blocks * sizeof(Totals) / 256 + 1) * 256;
    auto *partials = static_cast<Totals *>(scratch);
    if (scratch) fused_loop<Workload><<<blocks, bench::THREADS>>>(*this, count, partials);
    if (cudaError_t status = cudaGetLastError()) return status;
    size_t own = scratch ? bytes - front : 0;
    const cudaError_t status = cub::DeviceReduce::Reduce(
        scratch ? static_cast<char *>(scratch) + front : nullptr, own, partials, totals, blocks,
        typename Workload::Merge{}, Workload::empty());
    bytes = own + front;
    return status;
  }
};

// The work of cub.cuh for one of the workloads above.
template <typename Workload> struct Reduction : bench::Work {
  Workload workload;
  typename Workload::Totals *totals = nullptr;
  cudaError_t allocation;

  explicit Reduction(const bench_data &given)
      : Work(given), workload(given), allocation(cudaMallocHost(&totals, sizeof *totals)) {}
  ~Reduction() { cudaFreeHost(totals); }
  cudaError_t operator()(void *scratch, size_t &bytes) const {
    return allocation ? allocation : workload.reduce(scratch, bytes, totals, count);
  }
  void finish(double *answers) const { workload.finish(*totals, answers); }
};

bench_problem copy(int device, void *to, const void *from, int64_t bytes) {
  cudaError_t status = cudaSetDevice(device);
  if (!status) status = cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice);
  if (!status) status = cudaStreamSynchronize(nullptr);
  return bench::problem_of(status);
}

const bench_contender contenders[] = {
    bench::cuda_contender<Reduction<Sum<double>>>("cub", "sum"),
    bench::cuda_contender<Reduction<Sum<float>>>("cub", "sum-f32"),
    bench::cuda_contender<Reduction<Fused<Kinetic>>>("cuda", "kinetic"),
    bench::cuda_contender<Reduction<Fused<Cfl>>>("cuda", "cfl"),
    bench::cuda_contender<Reduction<Fused<Beam>>>("cuda", "beam46"),
    bench::cuda_contender<Reduction<Beam>>("cub", "beam46"),
    bench::cuda_contender<Reduction<Mesh>>("cub", "mesh5"),
};

} // namespace

const bench_peer bench_module = {"CUDA", contenders, BENCH_COUNT(contenders), copy};
