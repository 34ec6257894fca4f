// Particle containers of each layout, against AMReX's own reductions.
#include "harness.hpp"

#include <AMReX_Particles.H>

#include <random>

namespace {

using tally_amrex::Attribute;

// Three tiles, one of them empty, in which every fifth particle is invalid. The last real
// component is added at run time.
template <typename Container> void fill(Container &particles) {
  const amrex::Box cube(amrex::IntVect(0), amrex::IntVect(15));
  const amrex::BoxArray boxes = amrex::BoxArray(cube).maxSize(8);
  particles.Define(amrex::Geometry(cube, amrex::RealBox(0, 0, 0, 1, 1, 1), 0, {0, 0, 0}),
                   amrex::DistributionMapping(boxes), boxes);
  particles.AddRealComp("extra");
  std::mt19937_64 engine(11);
  std::uniform_real_distribution<double> draw(0, 1);
  for (const auto &[box, count] : {std::pair{1, 300}, {2, 0}, {5, 77}}) {
    auto &tile = particles.DefineAndReturnParticleTile(0, box, 0);
    tile.resize(count);
    const auto data = tile.getParticleTileData();
    for (int i = 0; i < count; i++) {
      data.id(i) = 1 + i;
      if (i % 5 == 0) data.id(i).make_invalid();
      for (int c = 0; c < particles.NumRealComps(); c++)
        tile.GetStructOfArrays().GetRealData(c)[i] = draw(engine);
      for (int d = 0; d < 3; d++) data.pos(d, i) = draw(engine);
      for (int c = 0; c < Container::NArrayInt; c++) data.idata(c)[i] = int(engine() % 99) - 9;
      if constexpr (Container::NStructReal > 0) {
        for (auto &value : data.m_aos[i].m_rdata) value = draw(engine);
        for (auto &value : data.m_aos[i].m_idata) value = int(engine() % 99) - 9;
      }
    }
  }
}

// `read` gives AMReX's view of what `attribute` names.
template <typename Container, typename Read>
void compare(const Container &particles, const Attribute &attribute, Read read) {
  using Data = typename Container::ConstPTDType;
  const std::function<double(const Data &, int)> term = [&](const Data &tile, int i) {
    return tile.id(i).is_valid() ? double(read(tile, i)) : 0.0;
  };
  tally_amrex::Blocks blocks;
  blocks.add(particles, {attribute});
  const Reduction got(blocks, tally_amrex::valid_particles + ("s = sum(" + attribute.name) +
                                  "); n = count(); last = argmax(index(0))");
  expect_near("the sum of " + attribute.name, got["s"], amrex::ReduceSum(particles, term));
  expect_near("valid particles", got["n"], double(particles.TotalNumberOfParticles(true)), 0);
  expect("the longest tile's box", tally_amrex::Place::of(got.position("last").block_id).box == 1);
}

template <typename Container> void compare_arrays(const Container &particles) {
  compare(particles, {"y", Attribute::position, 1}, [](auto &t, int i) { return t.pos(1, i); });
  compare(particles, {"w", Attribute::soa_real, 3}, [](auto &t, int i) { return t.rdata(3)[i]; });
  compare(particles, {"k", Attribute::soa_int, 1}, [](auto &t, int i) { return t.idata(1)[i]; });
  compare(particles, {"extra", Attribute::soa_real, Container::NArrayReal},
          [](auto &t, int i) { return t.m_runtime_rdata[0][i]; });

  tally_amrex::Blocks blocks;
  expect_refusal("component 5, and there are 5",
                 [&] { blocks.add(particles, {{"w", Attribute::soa_real, 5}}); });
  expect_refusal("component 3", [&] { blocks.add(particles, {{"x", Attribute::position, 3}}); });
  expect_refusal("component 2", [&] { blocks.add(particles, {{"m", Attribute::aos_real, 2}}); });
}

} // namespace

void test_particles() {
  amrex::ParticleContainerPureSoA<4, 2> arrays;
  fill(arrays);
  compare_arrays(arrays);

  amrex::ParticleContainer<2, 3, 4, 2> mixed;
  fill(mixed);
  compare_arrays(mixed);
  compare(mixed, {"m", Attribute::aos_real, 1}, [](auto &t, int i) { return t.m_aos[i].rdata(1); });
  compare(mixed, {"q", Attribute::aos_int, 2}, [](auto &t, int i) { return t.m_aos[i].idata(2); });
}
