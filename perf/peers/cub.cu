// CUB's DeviceReduce, with each workload fused at compile time. It writes its result straight to
// pinned host memory, so a call is CUB's launches and one wait.
#include "cases/beam46.h"
#include "peers/cub.cuh"

#include <cub/device/device_reduce.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cstring>

namespace {

template <typename Load> auto elements_from(Load load) {
  return thrust::make_transform_iterator(thrust::counting_iterator<int>(0), load);
}

struct Sum {
  using Totals = double;
  const double *x;

  explicit Sum(const bench_data &data) : x(static_cast<const double *>(data.columns[0])) {}
  cudaError_t reduce(void *scratch, size_t &bytes, Totals *totals, int count) const {
    return cub::DeviceReduce::Sum(scratch, bytes, x, totals, count);
  }
  void finish(const Totals &total, double *answers) const { answers[0] = total; }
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
    bench::cuda_contender<Reduction<Sum>>("cub", "sum"),
    bench::cuda_contender<Reduction<Beam>>("cub", "beam46"),
    bench::cuda_contender<Reduction<Mesh>>("cub", "mesh5"),
};

} // namespace

const bench_peer bench_module = {"CUDA", contenders, BENCH_COUNT(contenders), copy};
