// The beam preset, against ImpactX's diagnostics of a beam that it tracked (impactx_beam.py).
#include "harness.hpp"

#include <AMReX_Particles.H>

#include <fstream>
#include <map>
#include <sstream>

namespace {

constexpr int beam_columns = 10;
using Beam = amrex::ParticleContainerPureSoA<beam_columns, 0>; // pure SoA, as in ImpactX

// Fills `beam`, and returns the diagnostics.
std::map<std::string, double> read_beam(const char *path, Beam &beam) {
  const amrex::Box cube(amrex::IntVect(0), amrex::IntVect(7));
  const amrex::BoxArray boxes(cube);
  beam.Define(amrex::Geometry(cube, amrex::RealBox(-1, -1, -1, 1, 1, 1), 0, {0, 0, 0}),
              amrex::DistributionMapping(boxes), boxes);
  auto &tile = beam.DefineAndReturnParticleTile(0, 0, 0);
  std::map<std::string, double> diagnostics;
  std::ifstream file(path);
  for (std::string line, name; std::getline(file, line);) {
    std::istringstream words(line);
    words >> name;
    if (name == "particle") {
      tile.GetStructOfArrays().GetIdCPUData().push_back(amrex::SetParticleIDandCPU(1, 0));
      double value = 0;
      for (int c = 0; c < beam_columns && words >> value; c++) tile.push_back_real(c, value);
    } else if (name != "#") {
      words >> diagnostics[name];
    }
  }
  return diagnostics;
}

} // namespace

void test_beam(const char *path) {
  Beam beam;
  const std::map<std::string, double> wanted = read_beam(path, beam);
  std::vector<tally_amrex::Attribute> columns;
  for (const char *name : {"x", "y", "t", "px", "py", "pt", "sx", "sy", "sz", "w"})
    columns.push_back({name, tally_amrex::Attribute::soa_real, int(columns.size())});
  tally_amrex::Blocks blocks;
  blocks.add(beam, columns);
  const char *text = "";
  expect("the preset", tally_preset("beam", &text, nullptr) == TALLY_OK);
  const Reduction got(blocks, tally_amrex::valid_particles + std::string(text) +
                                  "charge_C = -1.602176634e-19 * weight");

  const auto agree = [&](std::initializer_list<const char *> stems, double relative,
                         std::initializer_list<const char *> suffixes) {
    for (const std::string stem : stems)
      for (const char *suffix : suffixes)
        expect_near(stem + suffix, got[stem + suffix], wanted.at(stem + suffix), relative);
  };
  agree({"min_", "max_"}, 0, {"x", "y", "t", "px", "py", "pt"});
  agree({"sigma_"}, 1e-10, {"x", "y", "t", "px", "py", "pt", "sx", "sy", "sz"});
  agree({"emittance_", "beta_", "alpha_"}, 1e-10, {"x", "y", "t"});
  agree({"dispersion_"}, 1e-10, {"x", "px", "y", "py"});
  agree({"charge_"}, 1e-10, {"C"});
  // A mean may be far smaller than the values, and ImpactX's is then accurate only beside them.
  for (const std::string name : {"x", "y", "t", "px", "py", "pt", "sx", "sy", "sz"}) {
    const double mean = wanted.at("mean_" + name), sigma = wanted.at("sigma_" + name);
    expect_near("mean_" + name, got["mean_" + name], mean, 1e-10 * sigma / std::abs(mean));
  }
}
