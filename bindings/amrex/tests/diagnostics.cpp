// Plans with groups, stages and quantiles, and the recorder.
#include "harness.hpp"

#include <AMReX_MultiFab.H>

#include <filesystem>
#include <fstream>
#include <sstream>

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

std::string contents(const std::string &path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

void record_from_an_inputs_file(const tally_amrex::Blocks &blocks, const std::string &folder) {
  const std::string inputs = folder + "/inputs";
  std::ofstream(inputs) << "max_step = 4\ndiag.plan = \"\n  dense = count(rho > cut)\n"
                           "  by rho > median(rho) { top = argmax(rho) }\n\"\namr.v = 1\n";
  const tally_excerpt excerpt = {.begin = "diag.plan = \"", .end = "\""};
  expect_refusal("/inputs:3:23: ", [&] {
    const tally_amrex::Recorder lacks_cut(blocks, inputs, folder, {.excerpt = excerpt});
  });
  for (const bool restarting : {false, true}) {
    const tally_start start = restarting ? TALLY_RESTART : TALLY_NEW_RUN;
    tally_amrex::Recorder recorder(blocks, inputs, folder,
                                   {.every = 2, .start = start, .excerpt = excerpt},
                                   {.params = {"cut"}});
    for (int step = restarting ? 2 : 0; step <= 4; step++) {
      recorder.record(blocks, step, 0.25 * step, {{"cut", 500.0 + step + restarting}});
      if (step == 1) recorder.checkpoint();
    }
    expect("the steps that are due", recorder.due(6) && !recorder.due(5));
  }
  expect("the single values", contents(folder + "/single-values.csv") ==
                                  "step,time,dense\n0,0.0,11\n2,0.5,8\n4,1.0,6\n");
  const std::string last =
      "4,1.0,1," + std::to_string(tally_amrex::Place{0, 7, 0}.id()) + ",7,7,7\n";
  expect("a table of positions", contents(folder + "/top.csv").ends_with(last));
}

} // namespace

void test_diagnostics() {
  const amrex::MultiFab density = numbered_cells();
  tally_amrex::Blocks blocks;
  blocks.add({{"rho", density}});
  several_shapes(blocks);
  along_a_line(blocks, density.boxArray().minimalBox());
  char folder[] = "scratch-XXXXXX";
  expect("a scratch folder", mkdtemp(folder));
  record_from_an_inputs_file(blocks, folder);
  std::filesystem::remove_all(folder);
}
