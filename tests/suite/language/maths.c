/* The CPU's elementary functions: their accuracy over all doubles, and that a value depends on
 * nothing but its operands. */
#include "support/harness.h"
#include "tools/scalar.h"

TEST_SUITE(maths);

typedef struct function {
  const char *text; /* in _x, and perhaps _y */
  long double (*unary)(long double x), (*binary)(long double x, long double y);
  double ulps;
} function;

static long double floored_remainder(long double x, long double y) {
  return real_modulo((double)x, (double)y);
}

/* glibc's powl is wrong for -inf to the power of -2^63. */
static long double power(long double x, long double y) {
  return isinf(x) ? pow((double)x, (double)y) : powl(x, y);
}

#define UNARY(name) {#name "(_x)", name##l, .ulps = 1}
#define BINARY(name, bound) {#name "(_x, _y)", .binary = name##l, .ulps = (bound)}
// clang-format off
static const function functions[] = {
    UNARY(exp), UNARY(expm1), UNARY(log), UNARY(log2), UNARY(log10), UNARY(log1p), UNARY(cbrt),
    UNARY(sin), UNARY(cos), UNARY(tan), UNARY(asin), UNARY(acos), UNARY(atan), UNARY(erf),
    UNARY(sinh), UNARY(cosh), UNARY(tanh), UNARY(asinh), UNARY(acosh), UNARY(atanh),
    {"pow(_x, _y)", .binary = power, .ulps = 1},
    BINARY(atan2, 1), BINARY(hypot, 1), BINARY(fmod, 0), {"_x % _y", .binary = floored_remainder}};

/* Special values, and those near which a function overflows or changes its method. */
static const double edges[] = {
    0, 1, 2, 0.5, 3, INFINITY, NAN, 0x1p-1074, 1e-310, DBL_MIN, DBL_MAX, 1e300, 1e308, 1.3e154, 1e155,
    1 + 0x1p-52, 1 - 0x1p-53, 0x1p52 + 1, 0x1p53, 0x1p63, 15, 1.6e6, M_PI, M_PI_2,
    709, 709.782712893384, 710.4, 745.13, 746};
// clang-format on
enum { SIGNED_EDGES = 2 * COUNT_OF(edges) };

static double signed_edge(int64_t number) {
  return number % 2 ? -edges[number / 2] : edges[number / 2];
}

static double draw(test_random *random) {
  const double fraction = test_random_uniform(random);
  const double sign = test_random_one_in(random, 2) ? -1 : 1;
  switch (test_random_between(random, 0, 6)) {
  case 0: return signed_edge(test_random_between(random, 0, SIGNED_EDGES - 1));
  case 1: return sign * ldexp(1 + fraction, (int)test_random_between(random, -1074, 1023));
  case 2: return sign * 760 * fraction;
  case 3: return sign * (double)(floor(exp2(21 * fraction)) * M_PI_2l);
  case 4: return sign * (1 + ldexp(fraction - 0.5, (int)test_random_between(random, -50, 1)));
  default: return sign * ldexp(1 + fraction, (int)test_random_between(random, -12, 24));
  }
}

typedef struct operands {
  double *x, *y;
  int64_t count;
} operands;

/* Every pair of edges, and then random ones. */
static operands make_operands(int64_t nrandom) {
  const int64_t pairs = (int64_t)SIGNED_EDGES * SIGNED_EDGES, count = pairs + nrandom;
  const operands made = {test_array(count, sizeof(double)), test_array(count, sizeof(double)),
                         count};
  test_random random = {test_seed(18)};
  for (int64_t i = 0; i < count; i++) {
    made.x[i] = i < pairs ? signed_edge(i % SIGNED_EDGES) : draw(&random);
    made.y[i] = i < pairs ? signed_edge(i / SIGNED_EDGES) : draw(&random);
  }
  return made;
}

static tally_context *cpu_context(const char *isa) {
  if (!test_on_cpu()) cr_skip_test("a device has its own library");
  return test_context(&(tally_context_options){.isa = isa});
}

/* The values of `text`, from blocks of `length` elements. It finds the operands in the columns cx
 * and cy, and those of a block's first element in the block parameters px and py. */
static double *values_of(tally_context *context, const char *text, operands in, int64_t length) {
  const tally_schema *schema = test_schema(1, "cx cy", NULL, "px py");
  tally_blocks *from = test_blocks(schema, TALLY_HOST);
  tally_blocks *to = test_blocks(test_schema(1, "v", NULL, NULL), TALLY_HOST);
  double *values = test_array(in.count, sizeof *values);
  for (int64_t i = 0; i < in.count; i += length) {
    const int64_t extent = in.count - i < length ? in.count - i : length;
    test_add_block(from, &(tally_block){{extent},
                                        .views = (tally_view[]){{in.x + i}, {in.y + i}},
                                        .params = (tally_value[]){{in.x[i]}, {in.y[i]}}});
    test_add_block(to, &(tally_block){{extent}, .views = &(tally_view){values + i}});
  }
  const tally_plan *plan = test_plan_with(schema, text, &(tally_plan_options){.elementwise = 1});
  ASSERT_OK(tally_map(context, plan, from, NULL, to, &error));
  return values;
}

/* `x` and `y` say where each operand comes from: 'c' or 'p'. */
static const char *text_of(const function *f, char x, char y) {
  return test_format("_x = %cx; _y = %cy; v = %s", x, y, f->text);
}

static bool same(double a, double b) {
  return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static double ulps_between(double value, long double truth) {
  const double nearest = (double)truth;
  if (same(value, nearest)) return 0;
  if (!isfinite(value) || !isfinite(nearest) || truth == 0) return INFINITY;
  return (double)ldexpl(fabsl(value - truth), 52 - ilogb(fmax(fabs(nearest), DBL_MIN)));
}

Test(maths, errors_are_within_one_ulp) {
  tally_context *context = cpu_context(NULL);
  const operands in = make_operands(test_rounds(test_scale(20000, 1000)));
  for (const function *f = functions; f < functions + COUNT_OF(functions); f++) {
    const size_t mark = test_mark();
    const double *values = values_of(context, text_of(f, 'c', 'c'), in, in.count);
    for (int64_t i = 0; i < in.count; i++) {
      const long double truth = f->unary ? f->unary(in.x[i]) : f->binary(in.x[i], in.y[i]);
      /* These come from the C library, which squares an exponential. */
      const bool about_to_overflow =
          (f->unary == sinhl || f->unary == coshl) && fabs(in.x[i]) > 709;
      if (ulps_between(values[i], truth) <= (about_to_overflow ? 2 : f->ulps)) continue;
      cr_expect_fail("%s at %a, %a is %a, and not %La", f->text, in.x[i], in.y[i], values[i],
                     truth);
      break;
    }
    test_release(mark);
  }
}

static void expect_same(const char *how, const function *f, operands in, const double *values,
                        const double *expected) {
  int64_t i = 0;
  while (i < in.count && same(values[i], expected[i])) i++;
  if (i < in.count)
    cr_expect_fail("%s at %a, %a is %a %s, and otherwise %a", f->text, in.x[i], in.y[i], values[i],
                   how, expected[i]);
}

Test(maths, a_value_depends_only_on_its_operands) {
  tally_context *context = cpu_context(NULL), *baseline = cpu_context("baseline");
  const operands in = make_operands(test_rounds(test_scale(4000, 200)));
  for (const function *f = functions; f < functions + COUNT_OF(functions); f++) {
    const size_t mark = test_mark();
    const char *text = text_of(f, 'c', 'c');
    const double *expected = values_of(context, text, in, in.count);
    expect_same("in blocks of 7", f, in, values_of(context, text, in, 7), expected);
    expect_same("in the baseline", f, in, values_of(baseline, text, in, in.count), expected);
    expect_same("of parameters", f, in, values_of(context, text_of(f, 'p', 'p'), in, 1), expected);
    if (f->binary) {
      expect_same("with x a parameter", f, in, values_of(context, text_of(f, 'p', 'c'), in, 1),
                  expected);
      expect_same("with y a parameter", f, in, values_of(context, text_of(f, 'c', 'p'), in, 1),
                  expected);
    }
    test_release(mark);
  }
}

Test(maths, constants_agree_with_elements) {
  tally_context *context = cpu_context(NULL);
  test_random random = {test_seed(19)};
  for (int n = 0; n < 20 * COUNT_OF(functions); n++) {
    const size_t mark = test_mark();
    const function *f = &functions[n % COUNT_OF(functions)];
    double x = 40 * pow(test_random_uniform(&random), 4), y = 3 * test_random_uniform(&random);
    const operands in = {&x, &y, 1};
    const char *folded = test_format("_x = %.17e; _y = %.17e; v = %s", x, y, f->text);
    expect_same("of constants", f, in, values_of(context, folded, in, 1),
                values_of(context, text_of(f, 'c', 'c'), in, 1));
    test_release(mark);
  }
}

/* People rely on these when they take floor(log10(x)), say. */
Test(maths, whole_results_are_exact) {
  enum { COUNT = 23 };
  static const char *const differences[] = {
      "log10(cy) - cx",        "pow(10, cx) - cy", "log2(1.0 * (1 << int(cx))) - cx",
      "2^cx - (1 << int(cx))", "cbrt(cx^3) - cx",  "hypot(3 * cx, 4 * cx) - 5 * cx",
      "exp(0 * cx) - 1",       "cos(0 * cx) - 1",  "pow(cx, 3 + 0 * cx) - cx^3"};
  double exponents[COUNT] = {0}, powers[COUNT] = {1};
  for (int i = 1; i < COUNT; i++) exponents[i] = i, powers[i] = 10 * powers[i - 1];
  tally_context *context = cpu_context(NULL);
  for (int d = 0; d < COUNT_OF(differences); d++) {
    const double *values = values_of(context, test_format("v = %s", differences[d]),
                                     (operands){exponents, powers, COUNT}, COUNT);
    for (int i = 0; i < COUNT; i++) cr_expect_eq(values[i], 0, "%s at %d", differences[d], i);
  }
}
