// Fields at particles, and particles on a grid, against AMReX's own interpolation.
#include "harness.hpp"

#include <AMReX_MultiFab.H>
#include <AMReX_ParticleInterpolators.H>
#include <AMReX_Particles.H>
#include <AMReX_TracerParticle_mod_K.H>

#include <random>

namespace {

using Tracers = amrex::ParticleContainerPureSoA<4, 0>;

// Two levels of a box that is no cube and does not start at 0. The finer has one patch.
struct Hierarchy {
  amrex::Vector<amrex::Geometry> geometry;
  amrex::Vector<amrex::BoxArray> boxes;
  amrex::Vector<amrex::DistributionMapping> owners;

  Hierarchy() {
    const amrex::Box domain(amrex::IntVect(0), amrex::IntVect(7));
    for (const int ratio : {1, 2})
      geometry.emplace_back(amrex::refine(domain, ratio), amrex::RealBox(-1, 0, 2, 1, 1, 5), 0,
                            amrex::Array<int, 3>{0, 0, 0});
    boxes.push_back(amrex::BoxArray(domain).maxSize(4));
    boxes.emplace_back(amrex::Box(amrex::IntVect(4), amrex::IntVect(11)));
    for (const amrex::BoxArray &level : boxes) owners.emplace_back(level);
  }

  // `value` takes the position of an entry. It goes into component 1, ghost cells included.
  template <typename Value>
  amrex::Vector<amrex::MultiFab> field(amrex::IntVect nodal, int ghosts, Value value) const {
    amrex::Vector<amrex::MultiFab> levels;
    for (int l = 0; l < 2; l++) {
      auto &level = levels.emplace_back(amrex::convert(boxes[l], nodal), owners[l], 2, ghosts);
      for (const int box : level.IndexArray())
        amrex::LoopOnCpu(level.fabbox(box), [&](int i, int j, int k) {
          amrex::RealVect at(i, j, k);
          for (int d = 0; d < 3; d++)
            at[d] = geometry[l].ProbLo(d) + (at[d] + 0.5 * !nodal[d]) * geometry[l].CellSize(d);
          level[box](amrex::IntVect(i, j, k), 1) = value(at);
        });
    }
    return levels;
  }

  // The first particle of each tile is invalid, and far away.
  void scatter(Tracers &particles) const {
    std::mt19937_64 engine(5);
    std::uniform_real_distribution<double> draw(0, 1);
    for (int l = 0; l < 2; l++)
      for (int box = 0; box < boxes[l].size(); box++) {
        auto &tile = particles.DefineAndReturnParticleTile(l, box, 0);
        tile.resize(20);
        const auto data = tile.getParticleTileData();
        const amrex::RealBox region(boxes[l][box], geometry[l].CellSize(), geometry[l].ProbLo());
        for (int i = 0; i < 20; i++) {
          data.id(i) = 1 + i;
          data.rdata(3)[i] = draw(engine);
          for (int d = 0; d < 3; d++)
            data.pos(d, i) = i ? region.lo(d) + draw(engine) * region.length(d) : 1e30;
        }
        data.id(0).make_invalid();
      }
  }
};

// The sum over valid particles of the weight times `value(particle, level, box)`.
template <typename Value> double weighted_sum(const Tracers &particles, Value value) {
  double sum = 0;
  for (int l = 0; l < 2; l++)
    for (const auto &[key, tile] : particles.GetParticles(l)) {
      const auto data = tile.getConstParticleTileData();
      for (int i = 1; i < tile.numParticles(); i++)
        sum += data.rdata(3)[i] * value(data[i], l, key.first);
    }
  return sum;
}

// The particles of both levels, on the coarse level's cells, as if the domain were periodic.
void check_deposit(const Hierarchy &mesh, const Tracers &particles) {
  using tally_amrex::Attribute;
  const amrex::Geometry &geometry = mesh.geometry[0];
  amrex::FArrayBox rho(amrex::grow(geometry.Domain(), 1), 1);
  rho.setVal<amrex::RunOn::Host>(0);
  for (int l = 0; l < 2; l++)
    for (const auto &[key, tile] : particles.GetParticles(l)) {
      const auto data = tile.getConstParticleTileData();
      for (int i = 1; i < tile.numParticles(); i++)
        amrex::ParticleInterpolator::Linear(data[i], geometry.ProbLoArray(),
                                            geometry.InvCellSizeArray())
            .ParticleToMesh(data[i], rho.array(), 3, 0, 1,
                            [&](auto &, int c) { return data.rdata(c)[i]; });
    }
  std::vector<double> wanted(512);
  amrex::LoopOnCpu(rho.box(), [&](int i, int j, int k) {
    wanted[(k & 7) * 64 + (j & 7) * 8 + (i & 7)] += rho(amrex::IntVect(i, j, k));
  });

  tally_amrex::Blocks blocks;
  blocks.add(particles, {{"w", Attribute::soa_real, 3},
                         {"x", Attribute::position, 0},
                         {"y", Attribute::position, 1},
                         {"z", Attribute::position, 2}});
  const Reduction deposit(blocks, std::string(tally_amrex::valid_particles) +
                                      "by spread(bin(z, 2, 5, 8, wrap), 1),\n"
                                      "  spread(bin(y, 0, 1, 8, wrap), 1),\n"
                                      "  spread(bin(x, -1, 1, 8, wrap), 1) { rho = sum(w) }");
  const std::vector<double> got = deposit.table("rho");
  double worst = 0;
  for (size_t c = 0; c < wanted.size(); c++)
    worst = std::max(worst, std::abs(got.at(c) - wanted[c]));
  expect("a periodic deposit", worst < 1e-13);
}

} // namespace

void test_gathers() {
  using tally_amrex::Attribute;
  const Hierarchy mesh;
  Tracers particles(mesh.geometry, mesh.owners, mesh.boxes, amrex::Vector<int>{2});
  mesh.scatter(particles);
  check_deposit(mesh, particles);
  const auto wave = [](amrex::RealVect x) { return 2 + std::sin(5 * x[0] + 7 * x[1] * x[2]); };
  const auto plane = [](amrex::RealVect x) { return 3 * x[0] - 5 * x[1] + 7 * x[2]; };
  const amrex::IntVect edge(0, 1, 1), cell(0);
  const auto Ex = mesh.field(edge, 2, wave), rho = mesh.field(cell, 1, wave);
  const auto Bz = mesh.field(amrex::IntVect(0, 0, 1), 2, plane);

  tally_amrex::Blocks blocks;
  blocks.add(particles, {{"w", Attribute::soa_real, 3}, {"y", Attribute::position, 1}},
             {{"Ex", Ex, 1}, {"Bz", Bz, 1}, {"rho", amrex::GetVecOfConstPtrs(rho), 1}});
  const std::string start = tally_amrex::valid_particles + blocks.gathers();
  const Reduction got(blocks, start +
                                  "e = sum(w * Ex(1)); r = sum(w * rho(1))\n"
                                  "r0 = sum(w * rho(0)); b2 = sum(w * Bz(2)); b3 = sum(w * Bz(3))");

  expect_near("a staggered field", got["e"], weighted_sum(particles, [&](auto p, int l, int box) {
                const auto array = Ex[l].const_array(box);
                double value = 0;
                amrex::linear_interpolate_to_particle(p, mesh.geometry[l].ProbLoArray(),
                                                      mesh.geometry[l].InvCellSizeArray(), &array,
                                                      &value, &edge, 1, 1, 1);
                return value;
              }));
  expect_near("cloud in cell", got["r"], weighted_sum(particles, [&](auto p, int l, int box) {
                double value = 0;
                amrex::ParticleInterpolator::Linear(p, mesh.geometry[l].ProbLoArray(),
                                                    mesh.geometry[l].InvCellSizeArray())
                    .MeshToParticle(
                        p, rho[l].const_array(box), 1, 0, 1,
                        [](auto array, int i, int j, int k, int c) { return array(i, j, k, c); },
                        [&](auto &, int, double share) { value += share; });
                return value;
              }));
  expect_near("a particle's own cell", got["r0"],
              weighted_sum(particles, [&](auto p, int l, int box) {
                return rho[l][box](particles.Index(p, l), 1);
              }));
  const double linear = weighted_sum(particles, [&](auto p, int, int) {
    return plane(amrex::RealVect(p.pos(0), p.pos(1), p.pos(2)));
  });
  expect_near("order 2 of a linear field", got["b2"], linear);
  expect_near("order 3 of a linear field", got["b3"], linear);

  expect_refusal("an index of 'rho_mesh'", [&] { Reduction(blocks, start + "s = sum(rho(3))"); });
  expect_refusal("an index of 'Ex_mesh'",
                 [&] { Reduction(blocks, blocks.gathers() + "s = sum(Ex(1))"); });
  tally_amrex::Blocks other;
  expect_refusal("no level 1", [&] { other.add(particles, {}, {{"Ex", Ex[0]}}); });
  expect_refusal("other boxes", [&] { other.add(particles, {}, {{"Ex", Ex[1]}}); });
  other.add(particles, {}, {{"E", Ex}});
  expect_refusal("centred", [&] { other.add(particles, {}, {{"E", rho}}); });
}
