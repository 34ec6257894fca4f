// CUB's DeviceReduce, with each workload fused at compile time. It writes its result straight to
// pinned host memory, so a call is CUB's launches and one wait.
#include "cases/beam46.h"

#include <cub/device/device_reduce.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cstring>
#include <new>

namespace {

bench_problem problem_of(cudaError_t status) {
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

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
      for (int s = 0; s < BEAM_SUMS; s++) a.sums[s] += b.sums[s];
      for (int c = 0; c < BEAM_PHASE; c++) {
        a.low[c] = fmin(a.low[c], b.low[c]);
        a.high[c] = fmax(a.high[c], b.high[c]);
      }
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

template <typename Workload> struct State {
  Workload workload;
  int count;
  typename Workload::Totals *totals = nullptr;
  void *scratch = nullptr;
  size_t scratch_bytes = 0;
};

template <typename Workload> bench_problem prepare(const bench_data *data, void **state) {
  if (data->elements > INT32_MAX) return "too many elements for 32-bit indices";
  auto *self =
      new (std::nothrow) State<Workload>{Workload(*data), static_cast<int>(data->elements)};
  if (!(*state = self)) return "out of memory";
  cudaError_t status = cudaSetDevice(data->device);
  if (!status) status = cudaMallocHost(&self->totals, sizeof *self->totals);
  if (!status)
    status = self->workload.reduce(nullptr, self->scratch_bytes, self->totals, self->count);
  if (!status) status = cudaMalloc(&self->scratch, self->scratch_bytes);
  return problem_of(status);
}

template <typename Workload> bench_problem run(void *state, double *answers) {
  auto *self = static_cast<State<Workload> *>(state);
  cudaError_t status =
      self->workload.reduce(self->scratch, self->scratch_bytes, self->totals, self->count);
  if (!status) status = cudaStreamSynchronize(nullptr);
  if (!status) self->workload.finish(*self->totals, answers);
  return problem_of(status);
}

template <typename Workload> void release(void *state) {
  auto *self = static_cast<State<Workload> *>(state);
  cudaFree(self->scratch);
  cudaFreeHost(self->totals);
  delete self;
}

bench_problem copy(int device, void *to, const void *from, int64_t bytes) {
  cudaError_t status = cudaSetDevice(device);
  if (!status) status = cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice);
  if (!status) status = cudaStreamSynchronize(nullptr);
  return problem_of(status);
}

const bench_contender contenders[] = {
    {"cub", nullptr, "sum", prepare<Sum>, run<Sum>, release<Sum>},
    {"cub", nullptr, "beam46", prepare<Beam>, run<Beam>, release<Beam>},
    {"cub", nullptr, "mesh5", prepare<Mesh>, run<Mesh>, release<Mesh>},
};

} // namespace

const bench_peer bench_module = {"CUDA", contenders, BENCH_COUNT(contenders), copy};
