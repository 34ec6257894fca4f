// AMReX's fused reductions, whose operations are fixed at compile time. Its containers are laid
// over the trial's own arrays, so that every contender reads the same memory.
#include "cases/beam46.h"
#include "cases/gathers.h"
#include "cases/stencils.h"

#include <AMReX.H>
#include <AMReX_MultiFab.H>
#include <AMReX_ParReduce.H>
#include <AMReX_ParmParse.H>
#include <AMReX_ParticleInterpolators.H>
#include <AMReX_ParticleMesh.H>
#include <AMReX_ParticleReduceSIMD.H>
#include <AMReX_Particles.H>
#include <AMReX_TracerParticle_mod_K.H>
#include <AMReX_Version.H>

#include <omp.h>

#include <array>
#include <bit>
#include <cstdlib>
#include <utility>
#include <vector>

namespace {

void start_amrex(int threads) {
  if (!amrex::Initialized()) {
    int argc = 0;
    char **argv = nullptr;
    amrex::Initialize(argc, argv, false, amrex::mpidatatypes::MPI_COMM_WORLD, [] {
      amrex::ParmParse parameters;
      parameters.add("amrex.verbose", 0);
      parameters.add("amrex.signal_handling", 0);
      parameters.add("tiny_profiler.enabled", 0);
      parameters.add("tiny_profiler.memprof_enabled", 0);
    });
    std::atexit([] { amrex::Finalize(); });
  }
  omp_set_num_threads(threads);
}

template <typename State> bench_problem prepare(const bench_data *data, void **state) {
  start_amrex(data->threads);
  try {
    *state = new State(*data);
  } catch (const std::bad_alloc &) {
    return "out of memory";
  }
  return nullptr;
}

template <typename State> void release(void *state) { delete static_cast<State *>(state); }

// ---- beam46, as ImpactX runs it: a pure SoA container with one tile for each thread

// Answers an allocation with memory that already holds the data.
struct LendingArena final : amrex::Arena {
  void *next = nullptr;
  void *alloc(std::size_t) override { return next; }
  void free(void *) override {}
};

struct Beam {
  using Container =
      amrex::ParticleContainerPureSoA<BEAM_W + 1, 0, amrex::PolymorphicArenaAllocator>;

  LendingArena arena;
  std::vector<std::uint64_t> ids; // the container needs them; the reduction does not read them
  Container particles;
  beam_input input;

  explicit Beam(const bench_data &data) : ids(data.elements), input(beam_input_of(&data)) {
    const amrex::Box domain(amrex::IntVect(0), amrex::IntVect(7));
    const amrex::BoxArray boxes(domain);
    const amrex::Geometry geometry(domain, amrex::RealBox(0, 0, 0, 1, 1, 1), 0, {0, 0, 0});
    particles.Define(geometry, amrex::DistributionMapping(boxes), boxes);
    particles.SetArena(&arena);
    for (int tile = 0; tile < data.threads; tile++) {
      const int64_t first = data.elements * tile / data.threads;
      const int64_t count = data.elements * (tile + 1) / data.threads - first;
      auto &arrays = particles.DefineAndReturnParticleTile(0, 0, tile).GetStructOfArrays();
      arena.next = ids.data() + first;
      arrays.GetIdCPUData().resize(count);
      for (int c = 0; c <= BEAM_W; c++) {
        arena.next = static_cast<double *>(data.columns[c]) + first;
        arrays.GetRealData(c).resize(count);
      }
    }
  }
};

constexpr auto pairs = [] {
  std::array<std::pair<int, int>, BEAM_PAIRS> list;
  for (int a = 0, pair = 0; a < BEAM_PHASE; a++)
    for (int b = a + 1; b < BEAM_PHASE; b++) list[pair++] = {a, b};
  return list;
}();

// One particle's terms, or one SIMD register's, in the order of beam_totals. The packs expand to
// the straight-line code that an application spells out.
template <typename, typename, typename> struct BeamTermsOf;
template <int... Value, int... Pair, int... Phase>
struct BeamTermsOf<std::integer_sequence<int, Value...>, std::integer_sequence<int, Pair...>,
                   std::integer_sequence<int, Phase...>> {
  beam_input input;

  template <typename Index>
  AMREX_FORCE_INLINE auto operator()(const Beam::Container::ConstPTDType &tile,
                                     Index i) const noexcept {
    const auto w = amrex::simd::load_1d(tile.rdata(BEAM_W), i);
    const decltype(w) value[] = {amrex::simd::load_1d(tile.rdata(Value), i)...};
    const decltype(w) offset[] = {value[Value] - input.shift[Value]...};
    const decltype(w) weighted[] = {offset[Value] * w...};
    return amrex::makeTuple(w, weighted[Value]..., weighted[Value] * offset[Value]...,
                            weighted[pairs[Pair].first] * offset[pairs[Pair].second]...,
                            value[Phase]..., value[Phase]...);
  }
};
using BeamTerms = BeamTermsOf<std::make_integer_sequence<int, BEAM_VALUES>,
                              std::make_integer_sequence<int, BEAM_PAIRS>,
                              std::make_integer_sequence<int, BEAM_PHASE>>;

template <bool Simd> bench_problem run_beam(void *state, double *answers) {
  using Data = amrex::TypeMultiplier<amrex::ReduceData, double[BEAM_SUMS + 2 * BEAM_PHASE]>;
  amrex::TypeMultiplier<amrex::ReduceOps, amrex::ReduceOpSum[BEAM_SUMS],
                        amrex::ReduceOpMin[BEAM_PHASE], amrex::ReduceOpMax[BEAM_PHASE]>
      operations;
  const Beam &beam = *static_cast<Beam *>(state);
  const BeamTerms terms{beam.input};
  Data::Type tuple;
  if constexpr (Simd) {
    tuple = amrex::ParticleReduceSIMD<Data>(beam.particles, terms, operations);
  } else {
    tuple = amrex::ParticleReduce<Data>(
        beam.particles,
        [=](const Beam::Container::ConstPTDType &tile, int i) noexcept { return terms(tile, i); },
        operations);
  }
  const auto totals = std::bit_cast<beam_totals>(amrex::tupleToArray(tuple));
  beam_finish(&totals, beam.input.shift, answers);
  return nullptr;
}

// ---- mesh5. ParReduce tiles the boxes and opens its own parallel region.

struct Mesh {
  amrex::MultiFab field;

  explicit Mesh(const bench_data &data, int column = 0) {
    amrex::BoxList list;
    for (int64_t box = 0; box < data.boxes; box++) {
      amrex::IntVect low;
      for (int d = 0; d < 3; d++) low[d] = static_cast<int>(bench_origin(&data, box, d));
      list.push_back(amrex::Box(low, low + static_cast<int>(data.side - 1)));
    }
    const amrex::BoxArray boxes(list);
    field.define(boxes, amrex::DistributionMapping(boxes), 1, static_cast<int>(data.ghosts),
                 amrex::MFInfo().SetAlloc(false));
    for (int box = 0; box < data.boxes; box++) {
      double *cells =
          static_cast<double *>(data.columns[column]) + box * (data.stored / data.boxes);
      field.setFab(box, amrex::FArrayBox(field.fabbox(box), 1, cells));
    }
  }
};

bench_problem run_mesh(void *state, double *answers) {
  using amrex::ReduceOpMax, amrex::ReduceOpMin, amrex::ReduceOpSum;
  const amrex::MultiFab &field = static_cast<Mesh *>(state)->field;
  const auto arrays = field.const_arrays();
  const auto tuple = amrex::ParReduce(
      amrex::TypeList<ReduceOpMin, ReduceOpMax, ReduceOpSum, ReduceOpSum, ReduceOpMax>{},
      amrex::TypeList<double, double, double, double, double>{}, field, amrex::IntVect(0),
      [=](int box, int i, int j, int k) noexcept {
        const double u = arrays[box](i, j, k);
        return amrex::makeTuple(u, u, u, std::abs(u), std::abs(u));
      });
  for (const double answer : amrex::tupleToArray(tuple)) *answers++ = answer;
  return nullptr;
}

// ---- divergence and enstrophy

struct VectorField {
  Mesh x, y, z;
  double ix, iy, iz, volume;

  explicit VectorField(const bench_data &data)
      : x(data, 0), y(data, 1), z(data, 2), ix(1 / cell_size(&data, 0)),
        iy(1 / cell_size(&data, 1)), iz(1 / cell_size(&data, 2)), volume(cell_volume(&data)) {}
};

bench_problem run_divergence(void *state, double *answers) {
  const VectorField &f = *static_cast<VectorField *>(state);
  const auto bx = f.x.field.const_arrays(), by = f.y.field.const_arrays(),
             bz = f.z.field.const_arrays();
  const double ix = f.ix, iy = f.iy, iz = f.iz;
  answers[0] = amrex::ParReduce(
      amrex::TypeList<amrex::ReduceOpMax>{}, amrex::TypeList<double>{}, f.x.field,
      amrex::IntVect(0), [=](int b, int i, int j, int k) noexcept -> amrex::GpuTuple<double> {
        return {std::abs((bx[b](i + 1, j, k) - bx[b](i, j, k)) * ix +
                         (by[b](i, j + 1, k) - by[b](i, j, k)) * iy +
                         (bz[b](i, j, k + 1) - bz[b](i, j, k)) * iz)};
      });
  return nullptr;
}

bench_problem run_enstrophy(void *state, double *answers) {
  const VectorField &f = *static_cast<VectorField *>(state);
  const auto u = f.x.field.const_arrays(), v = f.y.field.const_arrays(),
             w = f.z.field.const_arrays();
  const double ix = f.ix, iy = f.iy, iz = f.iz;
  const double total = amrex::ParReduce(
      amrex::TypeList<amrex::ReduceOpSum>{}, amrex::TypeList<double>{}, f.x.field,
      amrex::IntVect(0), [=](int b, int i, int j, int k) noexcept -> amrex::GpuTuple<double> {
        const double x = (w[b](i, j + 1, k) - w[b](i, j - 1, k)) * iy -
                         (v[b](i, j, k + 1) - v[b](i, j, k - 1)) * iz;
        const double y = (u[b](i, j, k + 1) - u[b](i, j, k - 1)) * iz -
                         (w[b](i + 1, j, k) - w[b](i - 1, j, k)) * ix;
        const double z = (v[b](i + 1, j, k) - v[b](i - 1, j, k)) * ix -
                         (u[b](i, j + 1, k) - u[b](i, j - 1, k)) * iy;
        return {x * x + y * y + z * z};
      });
  answers[0] = total * f.volume / 8;
  return nullptr;
}

// ---- gather: AMReX's linear interpolation from staggered arrays, inside its reduction of tiles

struct Gather {
  using Container =
      amrex::ParticleContainerPureSoA<GATHER_W + 1, 0, amrex::PolymorphicArenaAllocator>;

  const bench_data &data;
  LendingArena arena;
  std::vector<std::uint64_t> ids;
  Container particles;

  explicit Gather(const bench_data &given) : data(given), ids(data.elements) {
    const int nboxes = static_cast<int>(gather_boxes(data.elements));
    const amrex::Box domain(amrex::IntVect(0), amrex::IntVect(nboxes, 1, 1) * GATHER_BOX - 1);
    const amrex::BoxArray boxes = amrex::BoxArray(domain).maxSize(GATHER_BOX);
    particles.Define(amrex::Geometry(domain, amrex::RealBox(0, 0, 0, 1, 1, 1), 0, {0, 0, 0}),
                     amrex::DistributionMapping(boxes), boxes);
    particles.SetArena(&arena);
    for (int tile = 0; tile < nboxes * GATHER_TILES; tile++) {
      const int64_t first = gather_first(data.elements, tile);
      const int64_t count = gather_first(data.elements, tile + 1) - first;
      auto &arrays =
          particles.DefineAndReturnParticleTile(0, tile / GATHER_TILES, tile % GATHER_TILES)
              .GetStructOfArrays();
      arena.next = ids.data() + first;
      arrays.GetIdCPUData().resize(count);
      for (int c = 0; c <= GATHER_W; c++) {
        arena.next = static_cast<double *>(data.arrays[c].data) + first;
        arrays.GetRealData(c).resize(count);
      }
    }
  }
};

bench_problem run_gather(void *state, double *) {
  const Gather &gather = *static_cast<Gather *>(state);
  const bench_array *fields = &gather.data.arrays[GATHER_FIELDS];
  const amrex::GpuArray<double, 3> low{GATHER_LOW, GATHER_LOW, GATHER_LOW};
  const amrex::GpuArray<double, 3> scale{GATHER_CELLS_PER_UNIT, GATHER_CELLS_PER_UNIT,
                                         GATHER_CELLS_PER_UNIT};
  amrex::ReduceOps<amrex::ReduceOpSum, amrex::ReduceOpSum> operations;
  amrex::ReduceData<double, double> sums(operations);
  for (const auto &[key, tile] : gather.particles.GetParticles(0)) {
    const amrex::IntVect corner = amrex::IntVect(key.first * GATHER_BOX, 0, 0) - GATHER_GHOSTS;
    std::array<amrex::Array4<const double>, GATHER_COMPONENTS> arrays;
    for (int c = 0; c < GATHER_COMPONENTS; c++)
      arrays[c] =
          amrex::makeArray4(static_cast<const double *>(fields->data) + gather_field(key.first, c),
                            amrex::Box(corner, corner + (GATHER_PITCH - 1)), 1);
    const auto particles = tile.getConstParticleTileData();
    operations.eval(tile.numParticles(), sums, [=](int i) noexcept {
      // Constants here, so that the compiler may share shapes between the components.
      constexpr amrex::IntVect nodal[] = {{0, 1, 1}, {1, 0, 1}, {1, 1, 0},
                                          {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
      double f[GATHER_COMPONENTS];
      amrex::linear_interpolate_to_particle(particles[i], low, scale, arrays.data(), f, nodal, 0, 1,
                                            GATHER_COMPONENTS);
      const double w = particles.rdata(GATHER_W)[i];
      return amrex::makeTuple(w * (f[0] * f[0] + f[1] * f[1] + f[2] * f[2]),
                              w * (f[3] * f[3] + f[4] * f[4] + f[5] * f[5]));
    });
  }
  const bench_array *output = fields;
  for (const double sum : amrex::tupleToArray(sums.value(operations)))
    *static_cast<double *>((++output)->data) = sum;
  return nullptr;
}

// ---- deposit: cloud in cell, in three dimensions. The particles are in no order, so they make one
// tile, which AMReX gives to one thread.

struct Deposit {
  enum { W = 3, RHO };
  using Container = amrex::ParticleContainerPureSoA<W + 1, 0, amrex::PolymorphicArenaAllocator>;

  LendingArena arena;
  std::vector<std::uint64_t> ids;
  Container particles;
  amrex::MultiFab rho;

  explicit Deposit(const bench_data &data) : ids(data.arrays[W].count) {
    const auto count = static_cast<int64_t>(ids.size());
    const amrex::Box domain(amrex::IntVect(0),
                            amrex::IntVect(static_cast<int>(data.arrays[RHO].extent[0]) - 1));
    const amrex::BoxArray boxes(domain);
    const amrex::DistributionMapping owners(boxes);
    particles.Define(amrex::Geometry(domain, amrex::RealBox(0, 0, 0, 1, 1, 1), 0, {0, 0, 0}),
                     owners, boxes);
    particles.SetArena(&arena);
    auto &arrays = particles.DefineAndReturnParticleTile(0, 0, 0).GetStructOfArrays();
    arena.next = ids.data();
    arrays.GetIdCPUData().resize(count);
    for (int c = 0; c <= W; c++) {
      arena.next = data.arrays[c < W ? 2 - c : W].data; // AMReX's first dimension is the fastest
      arrays.GetRealData(c).resize(count);
    }
    rho.define(boxes, owners, 1, 0, amrex::MFInfo().SetAlloc(false));
    rho.setFab(0, amrex::FArrayBox(domain, 1, static_cast<double *>(data.arrays[RHO].data)));
  }
};

bench_problem run_deposit(void *state, double *) {
  Deposit &deposit = *static_cast<Deposit *>(state);
  amrex::ParticleToMesh(
      deposit.particles, deposit.rho, 0,
      [](const Deposit::Container::ConstPTDType &tile, int i, const amrex::Array4<double> &rho,
         const amrex::GpuArray<double, 3> &low, const amrex::GpuArray<double, 3> &scale) {
        const auto particle = tile[i];
        amrex::ParticleInterpolator::Linear(particle, low, scale)
            .ParticleToMesh(particle, rho, Deposit::W, 0, 1,
                            [&](const auto &, int c) { return tile.rdata(c)[i]; });
      });
  return nullptr;
}

constexpr bench_contender contenders[] = {
    {"amrex", "ParticleToMesh", "deposit", prepare<Deposit>, run_deposit, release<Deposit>},
    {"amrex", "linear", "gather", prepare<Gather>, run_gather, release<Gather>},
    {"amrex-simd", nullptr, "beam46", prepare<Beam>, run_beam<true>, release<Beam>},
    {"amrex", "ParticleReduce", "beam46", prepare<Beam>, run_beam<false>, release<Beam>},
    {"amrex", "ParReduce", "mesh5", prepare<Mesh>, run_mesh, release<Mesh>},
    {"amrex", "ParReduce", "divergence", prepare<VectorField>, run_divergence,
     release<VectorField>},
    {"amrex", "ParReduce", "enstrophy", prepare<VectorField>, run_enstrophy, release<VectorField>},
};

} // namespace

const bench_peer bench_module = {"AMReX " AMREX_GIT_VERSION, contenders, BENCH_COUNT(contenders),
                                 nullptr};
