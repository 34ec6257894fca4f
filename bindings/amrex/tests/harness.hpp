// What the AMReX tests share. They run on the target that TALLY_TARGET names.
#pragma once

#include <tally_amrex_diagnostics.hpp>

#include <functional>
#include <string>
#include <vector>

// A plan, reduced over some blocks.
class Reduction : public tally_amrex::Diagnostics {
public:
  Reduction(const tally_amrex::Blocks &blocks, const std::string &text,
            const tally_axes *axes = nullptr)
      : Diagnostics(blocks, text, {.axes = axes ? *axes : tally_axes{}}) {
    run(blocks);
  }

  double operator[](const std::string &name) const { return real(name); }
  std::vector<double> table(const char *name) const { return Diagnostics::table(name).values; }
};

void expect(const std::string &what, bool holds);
void expect_near(const std::string &what, double got, double wanted, double relative = 1e-13);
void expect_refusal(const std::string &message_part, const std::function<void()> &call);

void test_diagnostics();
void test_mesh();
void test_parser();
void test_particles();
void test_gathers();
void test_beam(const char *path);
