// What tally_amrex_diagnostics.hpp does in an AMReX with MPI, on two ranks. conda-forge's AMReX has
// none, so each rank runs one of its own, and the header is told of the communicator here.
#include <AMReX.H>
#include <AMReX_MultiFab.H>
#include <AMReX_ParallelContext.H>
#include <tally_amrex.hpp>

#include <filesystem>
#include <fstream>
#include <iostream>

namespace {
constexpr auto serial_world = amrex::mpidatatypes::MPI_COMM_WORLD;
}

#include <mpi.h>

inline MPI_Comm all_ranks() { return MPI_COMM_WORLD; }

namespace amrex::ParallelContext {
using ::all_ranks;
}

#define AMREX_USE_MPI
#define CommunicatorSub all_ranks
#include <tally_amrex_diagnostics.hpp>

namespace {

// Rank 0 has eight cells of 1, and rank 1 eight of 10. Only rank 0 has the plan's file.
bool check(int rank) {
  const amrex::BoxArray boxes(amrex::Box(amrex::IntVect(0), amrex::IntVect(1)));
  amrex::MultiFab field(boxes, amrex::DistributionMapping(boxes), 1, 0);
  field.setVal(rank ? 10 : 1);
  tally_amrex::Blocks blocks;
  blocks.add({{"u", field}});
  const char *text = "above = sum(u where u > median(u))";
  tally_amrex::Diagnostics diagnostics(blocks, text);
  diagnostics.run(blocks);

  const std::string folder = "ranks-" + std::to_string(rank);
  std::filesystem::create_directory(folder);
  if (rank == 0) std::ofstream(folder + "/plan") << text;
  tally_amrex::Recorder(blocks, folder + "/plan", folder, {.start = TALLY_REPLACE})
      .record(blocks, 3, 0.5);
  std::string header;
  std::string row;
  std::ifstream(folder + "/single-values.csv") >> header >> row;
  std::filesystem::remove_all(folder);
  return diagnostics.real("above") == 80 && row == (rank ? "" : "3,0.5,80.0");
}

} // namespace

int main(int argc, char **argv) {
  int rank = 0;
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  amrex::Initialize(argc, argv, false, serial_world);
  bool passed = false;
  try {
    passed = check(rank);
  } catch (const std::exception &exception) {
    std::cerr << exception.what() << '\n';
  }
  amrex::Finalize();
  MPI_Finalize();
  return passed ? 0 : 1;
}
