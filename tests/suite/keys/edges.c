/* Logarithmic and listed edges, and the five ways of treating the ends. The reference is a search
 * of the edges that the plan reports. */
#include "keys/strategies.h"
#include "lookups/particles.h"

#include <stdlib.h>

TEST_SUITE(edges);

typedef enum ends { DROP, HALF_OPEN, CLAMP, OVERFLOW, WRAP, NENDS } ends;
static const char *const WORDS[] = {"", ", half_open", ", clamp", ", overflow", ", wrap"};

static const double *planned_edges(const tally_plan *plan, const tally_value *params, int count) {
  double *edges = test_array(count, sizeof *edges);
  ASSERT_OK(tally_plan_edges(plan, params, "n", 0, edges, count, &error));
  return edges;
}

static const double *edges_of_key(const char *key, int count) {
  const char *text = test_format("by %s; n = count()", key);
  return planned_edges(test_plan(test_schema(1, "x", NULL, NULL), text), NULL, count);
}

Test(edges, decades_are_the_doubles_that_a_user_types) {
  const int cases[][3] = {{-3, 3, 10}, {-5, -1, 1}, {-300, 300, 1}, {-9, 25, 7}, {20, 30, 100}};
  for (int c = 0; c < COUNT_OF(cases); c++)
    for (int digit = 1; digit <= 3; digit += 2) {
      const int first = cases[c][0], last = cases[c][1], each = cases[c][2];
      const int bins = (last - first) * each;
      const double *edges = edges_of_key(
          test_format("logbin(x, %de%d, %de%d, %d)", digit, first, digit, last, bins), bins + 1);
      for (int p = first; p <= last; p++)
        cr_expect_eq(edges[(int64_t)(p - first) * each],
                     strtod(test_format("%de%d", digit, p), NULL), "%de%d", digit, p);
      for (int k = 0; k <= bins; k++) {
        const double decades = log10(edges[k] / digit) - first;
        cr_assert_lt(fabs(decades - (double)k / each), 1e-12);
      }
    }
  const double *octaves = edges_of_key("logbin(x, 2^-40, 2^40, 160)", 161);
  for (int k = 0; k <= 160; k++) cr_expect_eq(octaves[k], ldexp(k % 2 ? M_SQRT2 : 1, k / 2 - 40));
}

static double as_column(double value, bool f32) { return f32 ? (float)value : value; }

static int64_t expected_bin(double x, const double *edges, int bins, ends way, bool f32) {
  const double lo = as_column(edges[0], f32), hi = as_column(edges[bins], f32);
  if (isnan(x) || (way == WRAP && isinf(x))) return -1;
  if (way == WRAP && (x < lo || x >= hi))
    x = as_column(fmin(hi, lo + fmod(x - lo, hi - lo) + (x < lo ? hi - lo : 0)), f32);
  if (x < lo) return way == CLAMP || way == OVERFLOW ? 0 : -1;
  if (x > hi) return way == CLAMP ? bins - 1 : way == OVERFLOW ? bins + 1 : -1;
  if (x == hi && way == HALF_OPEN) return -1;
  int64_t bin = 0;
  while (bin < bins - 1 && x >= as_column(edges[bin + 1], f32)) bin++;
  return bin + (way == OVERFLOW);
}

/* Values at and beside every edge, outside them, and special ones. Those between the edges come
 * first, in whole groups, which is what the CPU's estimates are trusted with. */
static double *probes(const double *edges, int bins, bool f32, int64_t *count) {
  enum { SCATTERED = 64 };
  const double span = edges[bins] - edges[0];
  const double special[] = {NAN, INFINITY, -INFINITY, 0, -0.0};
  double *x = test_array(SCATTERED + 3 * (bins + 1) + COUNT_OF(special), sizeof *x);
  test_random random = {7};
  int64_t n = 0;
  for (; n < SCATTERED; n++) {
    const int64_t k = test_random_between(&random, 0, bins - 1);
    const double periods = n % 4 ? 0 : (double)test_random_between(&random, -2, 2);
    x[n] = edges[k] + test_random_uniform(&random) * (edges[k + 1] - edges[k]) + periods * span;
  }
  for (int k = 0; k <= bins; k++) {
    x[n++] = edges[k];
    for (int side = -1; side <= 1; side += 2)
      x[n++] = f32 ? nextafterf((float)edges[k], (float)side * INFINITY)
                   : nextafter(edges[k], side * (double)INFINITY);
  }
  for (int s = 0; s < COUNT_OF(special); s++) x[n++] = special[s];
  for (int64_t i = 0; i < n; i++) x[i] = as_column(x[i], f32);
  *count = n;
  return x;
}

/* Each element has a cell of its own in the first key, so the counts show where each went. */
static void check_placing(tally_context *context, const char *opening, int bins, ends way,
                          bool f32) {
  const size_t mark = test_mark();
  const double *edges = edges_of_key(test_format("%s)", opening), bins + 1);
  int64_t count = 0;
  const double *x = probes(edges, bins, f32, &count);
  const test_table *table = test_table_create(context, f32 ? "x:f32" : "x", count);
  for (int64_t i = 0; i < count; i++)
    if (f32)
      ((float *)table->columns[0])[i] = (float)x[i];
    else
      ((double *)table->columns[0])[i] = x[i];
  const char *key = test_format("%s%s)", opening, WORDS[way]);
  const int cells = bins + 2 * (way == OVERFLOW);
  const char *text = test_format("by index(0) into %d, %s; n = count()", (int)count, key);
  const tally_plan *plan = test_plan_with(table->schema, text, &(tally_plan_options){.exact = f32});
  const int64_t *n =
      read_integers(test_reduced(context, plan, test_table_blocks(table), NULL), "n");
  const double *values = mapped(table, test_format("v = %s", key), NULL);
  for (int64_t i = 0; i < count; i++) {
    const int64_t expected = expected_bin(x[i], edges, bins, way, f32);
    bool right = values[i] == (double)expected;
    for (int c = 0; c < cells; c++) right &= n[i * cells + c] == (c == expected);
    cr_expect(right, "%s, f32 %d: %.17g is in %g, not %d", key, f32, x[i], values[i],
              (int)expected);
  }
  test_release(mark);
}

Test(edges, an_element_is_where_comparison_with_the_edges_puts_it) {
  const struct {
    const char *opening;
    int bins;
  } kinds[] = {{"bin(x, -0.3, 1.7, 7", 7},
               {"logbin(x, 1e-3, 1e3, 60", 60},
               {"bin(x, [-1, 0, 0.1, 0.7, 10, 33.3]", 5},
               {"logbin(x, 0.9, 1.1, 9", 9},
               {"bin(x, [0, 2]", 1}};
  tally_context *context = test_context(NULL);
  for (int k = 0; k < test_scale(COUNT_OF(kinds), 3); k++)
    for (ends way = 0; way < NENDS; way++)
      for (int f32 = 0; f32 < 2; f32++)
        check_placing(context, kinds[k].opening, kinds[k].bins, way, f32);
  check_placing(context, "logbin(x, 1e-300, 1e300, 11", 11, OVERFLOW, false);
  check_placing(context, "logbin(x, 1e9, 1e9 + 1, 20", 20, DROP, false);
  check_placing(context, "logbin(x, 1, 2, 1", 1, CLAMP, false);
}

static test_table *energies(const char *params) {
  test_table *table = particles(test_context(NULL), "x s:i32", params, 90);
  for (int i = 0; i < table->count; i++) {
    ((double *)table->columns[0])[i] = pow(1.1, i - 20);
    ((int32_t *)table->columns[1])[i] = i % 3;
  }
  return table;
}

Test(edges, centres_and_widths_follow_the_edges) {
  const test_table *table = energies(NULL);
  const char *keys[] = {"logbin(x, 1, 100, 2, overflow)", "bin(x, e, overflow); e = [1, 10, 100]",
                        "bin(x, 1, 100, 2, overflow)"};
  for (int k = 0; k < COUNT_OF(keys); k++) {
    tally_result *result = test_run(
        table, test_format("k = %s; by k { overflow = count(); c = centre(k); w = width(k)\n"
                           "own_c = max(centre(k)); own_w = min(width(k)) }",
                           keys[k]));
    const double m = k < 2 ? 10 : 50.5;
    double edges[5];
    ASSERT_OK(tally_result_edges(result, "overflow", 0, edges, 5, &error));
    cr_expect_arr_eq(edges, ((double[]){-INFINITY, 1, m, 100, INFINITY}), sizeof edges);
    const double centres[] = {-INFINITY, (1 + m) / 2, (m + 100) / 2, INFINITY};
    const double widths[] = {INFINITY, m - 1, 100 - m, INFINITY};
    cr_expect_arr_eq(read_reals(result, "c"), centres, sizeof centres);
    cr_expect_arr_eq(read_reals(result, "own_c"), centres, sizeof centres);
    cr_expect_arr_eq(read_reals(result, "w"), widths, sizeof widths);
    cr_expect_arr_eq(read_reals(result, "own_w"), widths, sizeof widths);
  }
}

Test(edges, finished_values_and_constants_are_binned_too) {
  tally_result *result =
      test_run(energies(NULL),
               "top = logbin(max(x), 1, 1e4, 4); c = count() + bin(5, [0, 1, 10])\n"
               "w = width(bin(min(x), [0, 0.5, 1])); low = bin(min(x), [1, 2], clamp)\n"
               "n = count(where logbin(x, 1, 1e4, 4) == top); auto = logbin(2, 1, max(x), 3)");
  EXPECT_INTEGER(result, "top", 2);
  EXPECT_INTEGER(result, "c", 91);
  EXPECT_REAL(result, "w", 0.5);
  EXPECT_INTEGER(result, "low", 0);
  EXPECT_INTEGER(result, "n", 21);
  EXPECT_INTEGER(result, "auto", 0);
}

Test(edges, a_named_bin_takes_offsets) {
  const test_table *table = energies(NULL);
  const char *bins[] = {"bin", "logbin"};
  for (int b = 0; b < COUNT_OF(bins); b++) {
    const char *shifted =
        test_format("k = %s(index(0), 1, 80, 8, clamp); by k[5]; n = count()", bins[b]);
    const char *direct = test_format("by %s(index(0) + 5, 1, 80, 8, clamp); n = count()", bins[b]);
    cr_expect_arr_eq(read_integers(test_run(table, shifted), "n"),
                     read_integers(test_run(table, direct), "n"), 8 * sizeof(int64_t));
  }
}

Test(edges, automatic_bounds_may_differ_by_cell) {
  enum { BINS = 5, ROWS = 4 };
  const test_table *table = energies(NULL);
  const double *x = table->columns[0];
  tally_result *result =
      test_run(table, "by s into 4 { by logbin(x, min(x), max(x), 5) { n = count() } }\n"
                      "where x == 1 { by logbin(x, min(x), max(x), 2) { one = count() } }");
  double rows[ROWS][BINS + 1];
  ASSERT_OK(tally_result_edges(result, "n", 1, *rows, (int64_t)ROWS * (BINS + 1), &error));
  int64_t n[ROWS][BINS] = {0};
  for (int i = 0; i < table->count; i++) n[i % 3][expected_bin(x[i], rows[i % 3], BINS, DROP, 0)]++;
  cr_expect_arr_eq(read_integers(result, "n"), n, sizeof n);
  for (int s = 0; s < 3; s++) cr_expect(rows[s][0] == x[s] && rows[s][BINS] == x[87 + s]);
  ASSERT_OK(tally_result_edges(result, "one", 0, *rows, 3, &error));
  cr_expect_arr_eq(*rows, ((double[]){0.5, 1, 2}), 3 * sizeof(double));
  result = test_result(test_plan(table->schema, "by logbin(x, min(x - 1), 9, 5); n = count()"));
  EXPECT_ERROR(tally_reduce(table->context, test_table_blocks(table), NULL, result, &error),
               TALLY_ERROR_ARGUMENT, "where x > 0");
}

Test(edges, results_remember_their_edges) {
  const test_table *table = energies("p E:f64[1]");
  const tally_blocks *blocks = test_table_blocks(table);
  const tally_value first[] = {{.real = 10}, host_array((double[]){1, 10, 100}, 3, 0)};
  const tally_value other[] = {{.real = 11}, host_array((double[]){1, 11, 100}, 3, 0)};
  const tally_value falling[] = {{.real = -1}, host_array((double[]){1, 1, 100}, 3, 0)};
  const char *keys[] = {"logbin(x, 1, p * p, 2)", "bin(x, [1, p, 100])", "bin(x, E, 2)",
                        "bin(x, E) into 2", "k into m; k = bin(x, E, half_open); m = 1 + 1"};
  for (int k = 0; k < COUNT_OF(keys); k++) {
    test_note("%s", keys[k]);
    const tally_plan *plan = test_plan(table->schema, test_format("by %s; n = count()", keys[k]));
    tally_result *result = test_reduced(table->context, plan, blocks, first);
    const int64_t size = tally_result_packed_size(result);
    char *bytes = test_array(size, 1);
    ASSERT_OK(tally_result_pack(result, bytes, size, &error));
    result = test_result(plan);
    ASSERT_OK(tally_result_unpack(result, bytes, size, &error));
    double edges[3];
    ASSERT_OK(tally_result_edges(result, "n", 0, edges, 3, &error));
    cr_expect_arr_eq(edges, ((double[]){1, 10, 100}), sizeof edges);
    cr_expect_arr_eq(planned_edges(plan, first, 3), edges, sizeof edges);
    EXPECT_ERROR(tally_reduce(table->context, blocks, other, result, &error), TALLY_ERROR_MISMATCH,
                 "reset the result");
    EXPECT_ERROR(
        tally_result_merge(result, test_reduced(table->context, plan, blocks, other), &error),
        TALLY_ERROR_MISMATCH, "reset the result");
    test_reduce(table->context, blocks, first, result);
    cr_expect_arr_eq(read_integers(result, "n"), ((int64_t[]){50, 48}), 2 * sizeof(int64_t));
    const char *cause = k ? "greater than the one before" : "0 < lo < hi";
    EXPECT_ERROR(tally_reduce(table->context, blocks, falling, test_result(plan), &error),
                 TALLY_ERROR_ARGUMENT, cause);
    EXPECT_ERROR(tally_plan_edges(plan, falling, "n", 0, edges, 3, &error), TALLY_ERROR_ARGUMENT,
                 cause);
  }
  for (int bins = 1; bins <= 3; bins += 2) {
    const tally_plan *plan = test_plan(table->schema, test_format("n = max(bin(x, E, %d))", bins));
    EXPECT_ERROR(tally_reduce(table->context, blocks, first, test_result(plan), &error),
                 TALLY_ERROR_ARGUMENT, "one more entry");
  }
}

Test(edges, mistakes_are_explained) {
  const tally_schema *schema = test_schema(1, "x s:i32", "m:i64 E:f64[1] wrap:i64", "B:f64[1]");
  const char *cases[][2] = {{"logbin(x, 0, 1, 4)", "0 < lo < hi"},
                            {"logbin(x, 1, 1 + 1e-12, 4)", "wider than"},
                            {"logbin(x, 1, x, 4)", "cannot come from columns"},
                            {"logbin(x, 1, 2, m) into 4", "must be a constant"},
                            {"logbin(x, [1, 2])", "takes 4 arguments"},
                            {"bin(x, 0, 1, 4, clip)", "half_open, clamp, overflow or wrap"},
                            {"bin(x, 0, 1)", "takes (x, lo, hi, n)"},
                            {"bin(x, [0, 1], 4)", "takes (x, lo, hi, n)"},
                            {"bin(x, [1])", "at least two"},
                            {"bin(x, [0, 2, 1])", "greater than the one before"},
                            {"bin(x, [0, max(x)])", "constants and call parameters"},
                            {"bin(x, [0, 1 / 0], wrap)", "finite period"},
                            {"bin([0, 1], [0, 1])", "a list is only for"},
                            {"bin(x, E)", "how many bins"},
                            {"bin(x, E, overflow) into 2", "at least 3"},
                            {"bin(x, B, 2)", "must be a call parameter"},
                            {"s into clamp", "unknown name 'clamp'"}};
  for (int c = 0; c < COUNT_OF(cases); c++) {
    tally_plan *plan = NULL;
    test_note("%s", cases[c][0]);
    const char *text = test_format("by %s; n = count()", cases[c][0]);
    EXPECT_ERROR(tally_plan_create(schema, text, NULL, &plan, &error), TALLY_ERROR_PLAN,
                 cases[c][1]);
  }
  test_plan(schema, "by bin(x, 0, 1, wrap) into 4; n = count()");
}
