// An expression that amrex::Parser takes means the same in Tally, or is refused with the remedy.
#include "harness.hpp"

#include <AMReX_Parser.H>

#include <array>
#include <cmath>
#include <random>

namespace {

constexpr std::array<double, 6> xs = {0.25, -0.75, 2, 0, 3, 1}, ys = {0.5, 1.5, 2, -1, -0.125, 0};

// Owns what one call of Tally makes.
struct Evaluation {
  tally_plan *plan = nullptr;
  tally_blocks *blocks = nullptr;
  std::array<double, xs.size()> values{};
  tally_error error{};

  // AMReX's text is definitions and then an expression, which a plan names too.
  Evaluation(tally_context *context, const std::string &text) {
    const size_t last = text.rfind(';') + 1;
    const std::string plan_text = text.substr(0, last) + "_value = " + text.substr(last) +
                                  "\nby index(0) into 6; value = max(_value)";
    const tally_column columns[] = {{"x"}, {"y"}};
    const tally_view views[] = {{xs.data()}, {ys.data()}};
    const tally_schema schema = {.columns = columns, .ncolumns = 2};
    const tally_block block = {.extent = {xs.size()}, .views = views};
    const tally_array array = {.data = values.data()};
    (void)(tally_plan_create(&schema, plan_text.c_str(), nullptr, &plan, &error) ||
           tally_blocks_create(&schema, TALLY_HOST, &blocks, &error) ||
           tally_blocks_add(blocks, &block, 1, &error) ||
           tally_reduce_into(context, plan, blocks, nullptr, nullptr, &array, &error));
  }
  Evaluation(const Evaluation &) = delete;
  Evaluation &operator=(const Evaluation &) = delete;
  ~Evaluation() {
    tally_blocks_destroy(blocks);
    tally_plan_destroy(plan);
  }
};

std::array<double, xs.size()> values_in_amrex(const std::string &text) {
  amrex::Parser parser(text);
  parser.registerVariables({"x", "y"});
  const auto function = parser.compileHost<2>();
  std::array<double, xs.size()> values{};
  for (size_t i = 0; i < xs.size(); i++) values[i] = function(xs[i], ys[i]);
  return values;
}

// AMReX reorders arithmetic, so the last digits may differ.
void expect_same(tally_context *context, const std::string &text) {
  const Evaluation got(context, text);
  expect(text + " is refused: " + got.error.message, !got.error.status);
  const auto wanted = values_in_amrex(text);
  for (size_t i = 0; i < xs.size() && !got.error.status; i++) {
    const double a = got.values[i], b = wanted[i];
    expect(text + " is " + std::to_string(a) + ", not " + std::to_string(b) + ", at point " +
               std::to_string(i),
           a == b || (std::isnan(a) && std::isnan(b)) ||
               std::abs(a - b) <= 1e-10 * (1 + std::abs(a)));
  }
}

void test_functions(tally_context *context) {
  for (const char *name :
       {"sqrt", "exp",  "log",   "log10", "sin",   "cos", "tan",  "asin",  "acos", "atan", "sinh",
        "cosh", "tanh", "asinh", "acosh", "atanh", "abs", "fabs", "floor", "ceil", "erf"})
    expect_same(context, std::string(name) + "(x)");
  for (const char *name : {"pow", "atan2", "min", "max", "fmod", "heaviside", "jn", "yn"}) {
    expect_same(context, std::string(name) + "(x, y)");
    expect_same(context, std::string(name) + "(-3, x)");
  }
  for (const char *text :
       {"comp_ellint_1(x / 3.01)", "comp_ellint_2(x / 3)", "heaviside(sqrt(y), 0.5)"})
    expect_same(context, text);
}

void test_syntax(tally_context *context) {
  for (const char *text : {"-x^2",
                           "2^3^2",
                           "2**-x**2",
                           "2^-x*3",
                           "x--y",
                           "x**+2",
                           "1/2",
                           "7/2*x",
                           "010 + 1. + .5e1 + 1E+2",
                           "299792458*299792458*299792458*x",
                           "4000000000*4000000000 > 0",
                           "-9223372036854775807 - 2",
                           "0 < x < 1",
                           "3 > x > y",
                           "(3 > x) > y",
                           "x < y == 1",
                           "x == y == 2",
                           "x != y != 1",
                           "1 == x < y",
                           "x or y and 0",
                           "x > 0 and y",
                           "if(x, y, 2)",
                           "x +\n y",
                           "x\n - y\n * 2",
                           "a = x *\n 2; b\n = a + 1; a * b",
                           "a = 2; a = 2; a * x",
                           "pi = 3; pi * x",
                           "sum = x; where = y; by = 2; sum + where * by"})
    expect_same(context, text);
}

void test_refusals(tally_context *context) {
  const std::pair<const char *, const char *> refusals[] = {
      {"x // the position", "a comment starts with #"},
      {"a = 1; a = a + 1; a", "its own name"},
      {"x = 2 * x; x", "choose another"},
      {"beam.q = 2; beam.q * x", "letters, digits and _"},
      {"x > 1and y", "a space"},
      {"x < 1e999", "1 / 0"}};
  for (const auto &[text, remedy] : refusals) {
    values_in_amrex(text);
    const std::string message = Evaluation(context, text).error.message;
    expect(std::string(text) + " gave: " + message, message.find(remedy) != std::string::npos);
  }
}

// Operators without parentheses, so that precedence decides. The arithmetic is exact, since a
// comparison would magnify a difference in rounding.
std::string random_expression(std::mt19937 &random, int depth) { // NOLINT(misc-no-recursion)
  const auto pick = [&](std::initializer_list<const char *> choices) {
    return std::string(choices.begin()[random() % choices.size()]);
  };
  if (depth == 0)
    return pick({"", "", "-", "+"}) +
           pick({"x", "y", "1", "2", "0.5", "x^2", "y**2", "x/4", "2^-1"});
  const std::string a = random_expression(random, depth - 1);
  const std::string b = random_expression(random, static_cast<int>(random() % depth));
  switch (random() % 8) {
  case 0: return "(" + a + ")";
  case 1: return pick({"min(", "max(", "heaviside("}) + a + ", " + b + ")";
  case 2: return "if(" + a + ", " + b + ", floor(y))";
  default:
    return a +
           pick({"+", "-", "*", "+", "-", "*", "<", ">", "<=", ">=", "==", "!=", " and ", " or "}) +
           b;
  }
}

} // namespace

void test_parser() {
  tally_context *context = nullptr;
  expect("a context", !tally_context_create("auto", nullptr, &context, nullptr));
  test_functions(context);
  test_syntax(context);
  test_refusals(context);
  std::mt19937 random(15); // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat
  for (int turn = 0; turn < 300; turn++) expect_same(context, random_expression(random, 5));
  tally_context_destroy(context);
}
