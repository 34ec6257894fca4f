// The mass on two AMR levels, and the densest cell, in one pass.
#include <AMReX.H>
#include <AMReX_MultiFabUtil.H>
#include <tally_amrex.hpp>

#include <iostream>

namespace {

// `covered` is 1 in the cells that a finer level covers.
bool report(const amrex::Vector<amrex::MultiFab> &state,
            const amrex::Vector<amrex::iMultiFab> &covered, const amrex::Vector<double> &volume) {
  tally_amrex::Blocks blocks;
  for (int level = 0; level < state.size(); level++)
    blocks.add({{"rho", state[level], 0}, {"covered", covered[level]}},
               {.number = level, .params = {{"dv", volume[level]}}});
  const tally_schema schema = blocks.schema();
  const char *text = "where not covered; mass = sum(rho * dv); densest = argmax(rho)";

  tally_plan *plan = nullptr;
  tally_context *context = nullptr;
  tally_result *result = nullptr;
  tally_error error;
  double mass = 0;
  tally_position densest{};
  const bool failed =
      tally_plan_create(&schema, text, nullptr, &plan, &error) ||
      tally_context_create("auto", nullptr, &context, &error) ||
      tally_result_create(plan, &result, &error) ||
      tally_reduce(tally_amrex::OnStream(context), blocks.get(), nullptr, result, &error) ||
      tally_result_real(result, "mass", &mass, &error) ||
      tally_result_position(result, "densest", &densest, &error);
  if (failed)
    std::cerr << error.message << '\n';
  else
    std::cout << "mass " << mass << ", densest on level "
              << tally_amrex::Place::of(densest.block_id).level << " in cell (" << densest.index[0]
              << ',' << densest.index[1] << ',' << densest.index[2] << ")\n";

  tally_result_destroy(result);
  tally_context_destroy(context);
  tally_plan_destroy(plan);
  return !failed;
}

// A unit cube of density 1, whose refined middle has density 2.
bool run() {
  const amrex::BoxArray boxes[] = {amrex::BoxArray({amrex::IntVect(0), amrex::IntVect(15)}),
                                   amrex::BoxArray({amrex::IntVect(8), amrex::IntVect(23)})};
  amrex::Vector<amrex::MultiFab> state;
  for (int level = 0; level < 2; level++)
    state.emplace_back(boxes[level], amrex::DistributionMapping(boxes[level]), 1, 2)
        .setVal(1.0 + level);
  amrex::Vector<amrex::iMultiFab> covered;
  covered.push_back(amrex::makeFineMask(state[0], boxes[1], amrex::IntVect(2)));
  covered.emplace_back(boxes[1], state[1].DistributionMap(), 1, 0).setVal(0);
  return report(state, covered, {1.0 / (16 * 16 * 16), 1.0 / (32 * 32 * 32)});
}

} // namespace

int main(int argc, char **argv) {
  amrex::Initialize(argc, argv);
  const bool succeeded = run();
  amrex::Finalize();
  return succeeded ? 0 : 1;
}
