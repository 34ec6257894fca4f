/* Where bin() puts an element, and what it refuses. The Python tests compare with NumPy itself. */
#include "keys/strategies.h"
#include "steps/settings.h"

TEST_SUITE(bins);

typedef struct range {
  double lo, hi;
  int64_t n;
} range;

/* As numpy.linspace has it. */
static double edge(range r, int64_t k, bool f32) {
  const double x = k == r.n ? r.hi : (double)k * ((r.hi - r.lo) / (double)r.n) + r.lo;
  return f32 ? (float)x : x;
}

static int64_t bin_by_comparison(range r, double x, bool f32) {
  if (!(x >= edge(r, 0, f32) && x <= edge(r, r.n, f32))) return -1;
  int64_t k = r.n - 1;
  while (x < edge(r, k, f32)) k--;
  return k;
}

/* x is just below, at and just above each edge, and then not finite. `e` is its bin. */
static test_table *around_edges(tally_context *context, range r, bool f32) {
  const int64_t near = 3 * (r.n + 1);
  test_table *table = test_table_create(context, f32 ? "x:f32 e:i64" : "x e:i64", near + 3);
  for (int64_t i = 0; i < table->count; i++) {
    const double at = i < near ? edge(r, i / 3, f32) : (double[]){-INFINITY, NAN, INFINITY}[i % 3];
    const double towards = i < near ? (double[]){-INFINITY, at, INFINITY}[i % 3] : at;
    const double x = f32 ? nextafterf((float)at, (float)towards) : nextafter(at, towards);
    if (f32)
      ((float *)table->columns[0])[i] = (float)x;
    else
      ((double *)table->columns[0])[i] = x;
    ((int64_t *)table->columns[1])[i] = bin_by_comparison(r, x, f32);
  }
  return table;
}

static void check_range(tally_context *context, range r, bool f32, bool exact) {
  const size_t mark = test_mark();
  const test_table *table = around_edges(context, r, f32);
  const tally_schema *schema = test_schema(1, f32 ? "x:f32 e:i64" : "x e:i64", "a b", NULL);
  const char *text = test_format("k = bin(x, %.17e, %.17e, %" PRId64 "); by bin(x, a, b, %" PRId64
                                 ")\nn = count(); wrong = count(k != e)",
                                 r.lo, r.hi, r.n, r.n);
  NOTE_CASE("%s, of %s", text, f32 ? "f32" : "f64");
  tally_result *result =
      test_reduced(context, test_plan_with(schema, text, &(tally_plan_options){.exact = exact}),
                   test_table_blocks(table), (tally_value[]){{.real = r.lo}, {.real = r.hi}});
  int64_t *counts = read_integers(result, "n");
  const int64_t *wrong = read_integers(result, "wrong"), *expected = table->columns[1];
  for (int64_t i = 0; i < table->count; i++)
    if (expected[i] >= 0) counts[expected[i]]--;
  for (int64_t k = 0; k < r.n; k++)
    cr_assert(!counts[k] && !wrong[k], "bin %" PRId64 ": %s", k, test_current_note());
  test_release(mark);
}

static void check_round_ranges(tally_context *context) {
  /* In the last three, edges lie halfway between two f32 values, or coincide in f32. */
  static const range ranges[] = {{0, 98, 2},
                                 {-1e-5, 1e-5, 1000},
                                 {0.9, 1.1, 10},
                                 {-3, -0.1, 29},
                                 {0, 1, 1},
                                 {1e15, 1e15 + 10, 30},
                                 {0, 1e-41, 7},
                                 {0x1p24, 0x1p24 + 40, 8},
                                 {-0x1p24 - 9, -0x1p24 + 9, 36},
                                 {1, 1 + 1e-6, 50}};
  for (int r = 0; r < COUNT_OF(ranges); r++)
    for (int f32 = 0; f32 < 2; f32++) check_range(context, ranges[r], f32, r % 2);
}

Test(bins, an_element_is_where_comparison_with_the_edges_puts_it) {
  each_strategy(check_round_ranges);
}

/* Some have bins only a few doubles wide. */
Test(bins, of_random_ranges) {
  tally_context *context = test_context(NULL);
  test_random random = {test_seed(15)};
  for (int64_t turn = test_scale(1000, 20); turn > 0; turn--) {
    const int64_t n = test_random_between(&random, 1, 200);
    const double lo =
        ldexp(test_random_normal(&random), (int)test_random_between(&random, -60, 60));
    const double step = ldexp(fabs(lo) * (1.01 + test_random_uniform(&random)),
                              turn % 3 ? (int)test_random_between(&random, -50, 3) : -52);
    check_range(context, (range){lo, lo + (double)(n + 1) * step, n}, turn % 2, false);
  }
}

/* A CPU trusts its estimate of a bin unless the element, or one near it in memory, is close to an
 * edge. So each run of elements here keeps one distance from the edges, down to a few bits. */
Test(bins, at_every_distance_from_the_edges) {
  enum { RUN = 64, HALVINGS = 44, COUNT = RUN * HALVINGS };
  static const range ranges[] = {
      {0, 1, 31}, {-0.3, 0.7, 31}, {999.9, 1000.1, 31}, {-1e9 - 1, -1e9, 31}, {1e-42, 3e-40, 31}};
  tally_context *context = test_context(NULL);
  for (int turn = 0; turn < 2 * COUNT_OF(ranges); turn++) {
    const range r = ranges[turn / 2];
    const bool f32 = turn % 2;
    test_table *table = test_table_create(context, f32 ? "x:f32 e:i64" : "x e:i64", COUNT);
    for (int i = 0; i < COUNT; i++) {
      double x =
          edge(r, i % RUN / 2, false) + ldexp((r.hi - r.lo) * (i % 2 ? 0.02 : -0.02), -i / RUN);
      if (f32)
        x = ((float *)table->columns[0])[i] = (float)x;
      else
        ((double *)table->columns[0])[i] = x;
      ((int64_t *)table->columns[1])[i] = bin_by_comparison(r, x, f32);
    }
    const char *bin = test_format("bin(x, %.17e, %.17e, 31)", r.lo, r.hi);
    const int64_t *counts = read_integers(
        test_run(table, test_format("by %s, e + 1 into 32, %s; n = count()", bin, bin)), "n");
    int64_t inside = 0;
    for (int i = 0; i < COUNT; i++) inside += ((int64_t *)table->columns[1])[i] >= 0;
    int64_t right = 0, all = 0;
    for (int k = 0; k < 31; k++) right += counts[(k * 32 + k + 1) * 31 + k];
    for (int c = 0; c < 31 * 32 * 31; c++) all += counts[c];
    cr_expect(right == inside && all == inside, "%s of %s", bin, f32 ? "f32" : "f64");
  }
}

static const struct {
  double lo, hi;
  int64_t n;
  const char *cause;
} bad[] = {{1, 0, 4, "lo < hi"},         {1, 1, 4, "lo < hi"},        {NAN, 1, 4, "finite"},
           {0, NAN, 4, "finite"},        {-INFINITY, 1, 4, "finite"}, {0, INFINITY, 4, "finite"},
           {-1e308, 1e308, 4, "finite"}, {0, 1, 0, "positive"},       {0, 1, -4, "positive"},
           {1e16, 1e16 + 2, 4, "narrow"}};

static const char *literal(double x) {
  if (isnan(x)) return "sqrt(-1)";
  return isinf(x) ? (x < 0 ? "log10(0)" : "1 / 0") : test_format("%.17e", x);
}

Test(bins, bad_constant_bounds_are_refused) {
  for (int b = 0; b < COUNT_OF(bad); b++) {
    const char *text = test_format("s = count(); by bin(x, %s, %s, %" PRId64 ")",
                                   literal(bad[b].lo), literal(bad[b].hi), bad[b].n);
    tally_plan *plan = NULL;
    test_note("%s", text);
    EXPECT_ERROR(tally_plan_create(test_schema(1, "x", NULL, NULL), text, NULL, &plan, &error),
                 TALLY_ERROR_PLAN, bad[b].cause);
  }
}

/* The second of two blocks has the values too. */
static tally_blocks *two_blocks(const tally_schema *schema, const tally_value *values) {
  static const double x[] = {0.5};
  const tally_value good[] = {{.real = 0}, {.real = 1}, {.integer = 4}};
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  for (int b = 0; b < 2; b++)
    test_add_block(blocks, &(tally_block){.extent = {1},
                                          .id = 7 + b,
                                          .views = &(tally_view){x},
                                          .params = b ? values : good});
  return blocks;
}

static void check_bad_parameters(tally_context *context, const tally_schema *schema) {
  const tally_plan *keyed = test_plan(schema, "by bin(x, a, b, n) into 4; s = count()");
  const tally_plan *finding = step_plan(schema, "where bin(x, a, b, n) == 2");
  for (int b = 0; b < COUNT_OF(bad); b++) {
    const tally_value values[] = {{.real = bad[b].lo}, {.real = bad[b].hi}, {.integer = bad[b].n}};
    const tally_blocks *blocks = two_blocks(schema, values);
    double table[4] = {0};
    tally_position found;
    test_note("case %d", b);
    EXPECT_ERROR(tally_reduce(context, blocks, values, test_result(keyed), &error),
                 TALLY_ERROR_ARGUMENT, bad[b].cause);
    EXPECT_ERROR(
        tally_reduce_into(context, keyed, blocks, values, NULL, &(tally_array){table}, &error),
        TALLY_ERROR_ARGUMENT, schema->nparams ? "this call" : "id 8");
    EXPECT_ERROR(tally_find_first(context, finding, blocks, values, &found, &error),
                 TALLY_ERROR_ARGUMENT, bad[b].cause);
  }
}

Test(bins, bad_parameters_fail_the_call) {
  check_bad_parameters(test_context(NULL), test_schema(1, "x", "a b n:i64", NULL));
  check_bad_parameters(test_context(NULL), test_schema(1, "x", NULL, "a b n:i64"));
}

Test(bins, no_element_is_between_bad_bounds_of_its_own) {
  test_table *table = test_table_create(test_context(NULL), "x a b n:i64", COUNT_OF(bad));
  for (int b = 0; b < COUNT_OF(bad); b++) {
    ((double *)table->columns[0])[b] = 0.5;
    ((double *)table->columns[1])[b] = bad[b].lo;
    ((double *)table->columns[2])[b] = bad[b].hi;
    ((int64_t *)table->columns[3])[b] = bad[b].n;
  }
  EXPECT_INTEGER(test_run(table, "m = max(max(bin(x, a, b, n), bin(b, a, b, n)))"), "m", -1);
}

static void check_computed_keys(tally_context *context) {
  static const double x[] = {0.2, 0.7, 0.7, -1, 0.2, NAN}, y[] = {0.2, 0.2, 5, 0.7, 0.7, 9};
  const struct {
    const char *key;
    int64_t counts[4];
  } cases[] = {{"bin(x, 0, 1, 2) * 2 + bin(y, 0, 1, 2)", {1, 1, 1, 0}},
               {"3 - (i * 2 + j)", {0, 1, 1, 1}},
               {"int(j * 0.5 + 1)", {0, 4, 0, 0}},
               {"j < 1", {2, 2, 0, 0}},
               {"bin(j, -2, 2, 4)", {0, 0, 2, 2}},
               {"if(x < 0, j, i)", {2, 3, 0, 0}},
               {"if(j < 0, 3, j)", {2, 2, 0, 2}},
               {"if(i != -1 and 0 <= j, i + j, 3)", {1, 2, 0, 3}}};
  test_table *table = test_table_create(context, "x y", COUNT_OF(x));
  memcpy(table->columns[0], x, sizeof x);
  memcpy(table->columns[1], y, sizeof y);
  const char *form = "i = bin(x, 0, 1, 2); j = bin(y, 0, 1, 2); n = count(); by ";
  for (int c = 0; c < COUNT_OF(cases); c++) {
    tally_result *result = test_run(table, test_format("%s%s into 4", form, cases[c].key));
    cr_expect_arr_eq(read_integers(result, "n"), cases[c].counts, sizeof cases[c].counts, "%s",
                     cases[c].key);
  }
  const tally_plan *below = test_plan(table->schema, test_format("%si - 1 into 4", form));
  EXPECT_ERROR(tally_reduce(context, test_table_blocks(table), NULL, test_result(below), &error),
               TALLY_ERROR_KEY, "is -1 at index (0)");
}

Test(bins, a_key_computed_from_a_missed_bin_is_dropped) { each_strategy(check_computed_keys); }
