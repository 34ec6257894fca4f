// tally-amrex-tests BEAM_FILE. AMReX starts once per process, so these are not Criterion tests.
#include "harness.hpp"

#include <AMReX.H>
#include <AMReX_ParmParse.H>

#include <cmath>
#include <iostream>
#include <sstream>

namespace {

int passed, failed;
tally_error last_error;

void check(tally_status status) {
  if (status) throw tally_amrex::Error(status, last_error.message);
}

void run(const char *name, const std::function<void()> &test) {
  try {
    test();
  } catch (const std::exception &exception) {
    expect(std::string(name) + " threw: " + exception.what(), false);
  }
}

} // namespace

Reduction::Reduction(const tally_amrex::Blocks &blocks, const std::string &text,
                     const tally_axes *axes) {
  const tally_schema schema = blocks.schema();
  check(tally_plan_create(&schema, text.c_str(), nullptr, &plan_, &last_error));
  check(tally_context_create("auto", nullptr, &context_, &last_error));
  check(axes ? tally_result_create_table(plan_, axes, &result_, &last_error)
             : tally_result_create(plan_, &result_, &last_error));
  check(tally_reduce(tally_amrex::OnStream(context_), blocks.get(), nullptr, result_, &last_error));
}

Reduction::~Reduction() {
  tally_result_destroy(result_);
  tally_context_destroy(context_);
  tally_plan_destroy(plan_);
}

double Reduction::operator[](const std::string &name) const {
  double value = 0;
  check(tally_result_real(result_, name.c_str(), &value, &last_error));
  return value;
}

tally_position Reduction::position(const char *name) const {
  tally_position position;
  check(tally_result_position(result_, name, &position, &last_error));
  return position;
}

std::vector<double> Reduction::table(const char *name) const {
  tally_shape shape;
  check(tally_result_shape(result_, &shape, &last_error));
  std::vector<double> values(shape.cells);
  const tally_array array = {.data = values.data()};
  check(tally_result_read(result_, name, &array, &last_error));
  return values;
}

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
  run("mesh", test_mesh);
  run("parser", test_parser);
  run("particles", test_particles);
  run("beam", [=] { test_beam(beam); });
  amrex::Finalize();
  std::cout << "checks: " << passed << " passed, " << failed << " failed\n";
  return failed > 0;
}
