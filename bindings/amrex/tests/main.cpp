// tally-amrex-tests BEAM_FILE. AMReX starts once per process, so these are not Criterion tests.
#include "harness.hpp"

#include <AMReX.H>
#include <AMReX_ParmParse.H>

#include <cmath>
#include <iostream>
#include <sstream>

namespace {

int passed, failed;

void run(const char *name, const std::function<void()> &test) {
  try {
    test();
  } catch (const std::exception &exception) {
    expect(std::string(name) + " threw: " + exception.what(), false);
  }
}

} // namespace

void expect(const std::string &what, bool holds) {
  (holds ? passed : failed)++;
  if (!holds) std::cout << "FAILED: " << what << '\n';
}

void expect_near(const std::string &what, double got, double wanted, double relative) {
  std::ostringstream text;
  text.precision(17);
  text << what << " is " << got << ", not " << wanted;
  expect(text.str(), std::abs(got - wanted) <= relative * std::abs(wanted));
}

void expect_refusal(const std::string &message_part, const std::function<void()> &call) {
  std::string message = "no error";
  try {
    call();
  } catch (const tally_amrex::Error &error) {
    message = error.what();
  }
  expect("wanted '" + message_part + "' and got: " + message,
         message.find(message_part) != std::string::npos);
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  const char *beam = argv[1];
  amrex::Initialize(argc, argv, false, amrex::mpidatatypes::MPI_COMM_WORLD, [] {
    amrex::ParmParse parameters;
    parameters.add("amrex.verbose", 0);
    parameters.add("tiny_profiler.enabled", 0);
    parameters.add("tiny_profiler.memprof_enabled", 0);
  });
  run("diagnostics", test_diagnostics);
  run("mesh", test_mesh);
  run("parser", test_parser);
  run("particles", test_particles);
  run("gathers", test_gathers);
  run("beam", [=] { test_beam(beam); });
  amrex::Finalize();
  std::cout << "checks: " << passed << " passed, " << failed << " failed\n";
  return failed > 0;
}
