// What the AMReX tests share. They run on the target that TALLY_TARGET names.
#pragma once

#include <tally_amrex.hpp>

#include <functional>
#include <string>
#include <vector>

// A plan, reduced over some blocks. Tally's errors are thrown.
class Reduction {
public:
  Reduction(const tally_amrex::Blocks &blocks, const std::string &text,
            const tally_axes *axes = nullptr);
  Reduction(const Reduction &) = delete;
  Reduction &operator=(const Reduction &) = delete;
  ~Reduction();

  double operator[](const std::string &name) const;
  tally_position position(const char *name) const;
  std::vector<double> table(const char *name) const;

private:
  tally_plan *plan_ = nullptr;
  tally_context *context_ = nullptr;
  tally_result *result_ = nullptr;
};

void expect(const std::string &what, bool holds);
void expect_near(const std::string &what, double got, double wanted, double relative = 1e-13);
void expect_refusal(const std::string &message_part, const std::function<void()> &call);

void test_mesh();
void test_parser();
void test_particles();
void test_beam(const char *path);
