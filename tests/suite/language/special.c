/* Bessel functions and elliptic integrals, per element. */
#include "support/harness.h"

TEST_SUITE(special);

/* `text` is in n and x, and must be within `tolerance` of e, or be the same infinity or NaN. */
static void expect_close(const test_table *table, const char *text, const char *tolerance) {
  tally_result *result = test_run(
      table,
      test_format("v = %s; wrong = not (v == e or isnan(v) and isnan(e) or abs(v - e) <= %s)\n"
                  "count = count(wrong); first = argmax(wrong)\n"
                  "its_n = at(first, n); its_x = at(first, x); its_v = at(first, v)",
                  text, tolerance));
  cr_expect_eq(test_integer(result, "count"), 0, "%s is %.17g at n = %g, x = %g", text,
               test_real(result, "its_v"), test_real(result, "its_n"), test_real(result, "its_x"));
}

static void check_bessel(const char *text, double (*reference)(int, double)) {
  static const double orders[] = {0, 1, -1, 1.9, 2, -2, 3, -7, 20, 100, 1000};
  static const double xs[] = {0,   1e-300, 1e-5, 0.5,      -0.5,  1,  2.404825557695773,
                              3,   -7.5,   19,   20.5,     24.99, 25, 99,
                              950, 1001,   1e5,  INFINITY, NAN};
  test_table *table =
      test_table_create(test_context(NULL), "n x e", (int64_t)COUNT_OF(orders) * COUNT_OF(xs));
  double *n = table->columns[0], *x = table->columns[1], *e = table->columns[2];
  for (int i = 0; i < table->count; i++) {
    n[i] = orders[i / COUNT_OF(xs)];
    x[i] = xs[i % COUNT_OF(xs)];
    e[i] = reference((int)n[i], x[i]);
  }
  /* Where they oscillate, the error is relative to their amplitude. */
  expect_close(table, text, "2e-13 * abs(e) + if(abs(x) > abs(n), 1e-14, 1e-300)");
}

Test(special, bessel_functions_match_the_c_library) {
  check_bessel("jn(n, x)", jn);
  check_bessel("yn(n, x)", yn);
}

/* The integrand is smooth and periodic, so the midpoint rule converges geometrically. */
static double integral(double k, double exponent) {
  enum { POINTS = 2000 };
  long double sum = 0;
  for (int i = 0; i < POINTS; i++)
    sum += pow(1 - pow(k * sin((i + 0.5) * M_PI_2 / POINTS), 2), exponent);
  return (double)(sum * M_PI_2 / POINTS);
}

Test(special, elliptic_integrals_match_quadrature) {
  static const double moduli[] = {1, -1, 0, 1e-9, 0.1, -0.5, 0.9, 0.999, 1.5, NAN};
  test_table *table = test_table_create(test_context(NULL), "n x e", COUNT_OF(moduli));
  double *e = table->columns[2];
  memcpy(table->columns[1], moduli, sizeof moduli);
  for (int i = 0; i < COUNT_OF(moduli); i++) e[i] = i < 2 ? INFINITY : integral(moduli[i], -0.5);
  expect_close(table, "comp_ellint_1(x)", "1e-13");
  for (int i = 0; i < COUNT_OF(moduli); i++) e[i] = i < 2 ? 1 : integral(moduli[i], 0.5);
  expect_close(table, "comp_ellint_2(x)", "1e-13");
}
