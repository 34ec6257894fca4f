// Plans with groups, stages and quantiles. These also hold on several ranks of an AMReX with MPI.
#include "harness.hpp"

#include <AMReX_MultiFab.H>

namespace {

// Eight boxes of a cube of 8^3 cells, which hold the numbers from 0 to 511 with x fastest.
amrex::MultiFab numbered_cells() {
  amrex::BoxArray boxes(amrex::Box(amrex::IntVect(0), amrex::IntVect(7)));
  boxes.maxSize(4);
  amrex::MultiFab field(boxes, amrex::DistributionMapping(boxes), 1, 0);
  for (amrex::MFIter box(field); box.isValid(); ++box) {
    const auto cells = field.array(box);
    amrex::LoopOnCpu(box.validbox(),
                     [&](int i, int j, int k) { cells(i, j, k) = i + 8 * j + 64 * k; });
  }
  return field;
}

void several_shapes(const tally_amrex::Blocks &blocks) {
  tally_amrex::Diagnostics diagnostics(blocks,
                                       "middle = median(rho); dense = count(rho > cut * middle)\n"
                                       "by bin(rho, min(rho), max(rho), 4) { cells = count() }",
                                       {.params = {"cut"}});
  diagnostics.run(blocks, {{"cut", 2.0}});
  const double middle = diagnostics.real("middle");
  const tally_amrex::Table histogram = diagnostics.table("cells");
  const std::vector<double> &edges = histogram.dimensions[0].edges;
  expect("two stages", diagnostics.stages() == 2);
  expect("a median, and a count that uses it", middle == 255 && diagnostics.integer("dense") == 1);
  expect("a histogram", histogram.values == std::vector<double>(4, 128));
  expect("its key", histogram.dimensions.size() == 1 && histogram.dimensions[0].name == "rho");
  expect("its edges", edges == std::vector<double>{0, 127.75, 255.5, 383.25, 511});
  expect("a single value has no dimensions", diagnostics.dimensions("middle").empty());

  diagnostics.run(blocks, {{"cut", 1.0}});
  expect("a second run replaces the first", diagnostics.integer("dense") == 256);
  expect_refusal("'cut' is not given", [&] { diagnostics.run(blocks); });
  expect_refusal("not in Options::params",
                 [&] { diagnostics.run(blocks, {{"cut", 1}, {"c", 1}}); });
  expect_refusal("is a table", [&] { diagnostics.real("cells"); });
}

void along_a_line(const tally_amrex::Blocks &blocks, const amrex::Box &domain) {
  tally_amrex::Diagnostics diagnostics(blocks, "by bin(rho, min(rho), max(rho), 1) { n = count() }",
                                       {.axes = tally_amrex::keep(domain, {2})});
  diagnostics.run(blocks);
  const auto dimensions = diagnostics.dimensions("n");
  expect("a direction and a key", dimensions[0].direction == 2 && dimensions[0].extent == 8 &&
                                      dimensions[1].direction == -1);
  std::vector<double> edges;
  for (int k = 0; k < 8; k++) edges.insert(edges.end(), {64.0 * k, 64.0 * k + 63});
  expect("each plane has its own edges", dimensions[1].edges == edges);
}

} // namespace

void test_diagnostics() {
  const amrex::MultiFab density = numbered_cells();
  tally_amrex::Blocks blocks;
  blocks.add({{"rho", density}});
  several_shapes(blocks);
  along_a_line(blocks, density.boxArray().minimalBox());
}
