/* Spread keys. The reference evaluates each B-spline from its recurrence, at every bin's centre. */
#include "compound/particles.h"
#include "tools/sweep.h"

#include <stdlib.h>

TEST_SUITE(spread);

typedef enum ends { DROP, CLAMP, OVERFLOW, WRAP } ends;
static const char *const WORDS[] = {"", ", clamp", ", overflow", ", wrap"};

typedef struct key {
  const char *column;
  double lo, hi;
  int bins, order;
  ends ends;
} key;

enum { MOST_CELLS = 16 };

static int cells_along(const key *k) { return k->bins + 2 * (k->ends == OVERFLOW); }

static const char *key_text(const key *k) {
  return test_format("spread(bin(%s, %g, %g, %d%s), %d)", k->column, k->lo, k->hi, k->bins,
                     WORDS[k->ends], k->order);
}

// NOLINTNEXTLINE(misc-no-recursion)
static double spline(int order, double u) {
  if (!order) return u >= -0.5 && u < 0.5;
  const double half = 0.5 * (order + 1);
  return ((half + u) * spline(order - 1, u + 0.5) + (half - u) * spline(order - 1, u - 0.5)) /
         order;
}

static void find_shares(const key *k, double x, double *shares) {
  memset(shares, 0, MOST_CELLS * sizeof *shares);
  const double u = (x - k->lo) / (k->hi - k->lo) * k->bins - 0.5;
  for (int point = (int)u - 3; point <= (int)u + 3; point++) {
    int cell = point + (k->ends == OVERFLOW);
    if (k->ends == WRAP) cell = (point % k->bins + k->bins) % k->bins;
    if (k->ends != DROP) cell = cell < 0 ? 0 : cell < cells_along(k) ? cell : cells_along(k) - 1;
    if (cell >= 0 && cell < cells_along(k)) shares[cell] += spline(k->order, u - point);
  }
}

/* For each cell: the sums of the share times 1, w, w px and w px^2, and times w where px > 0. */
typedef struct sums {
  double n, w, first, second, forward;
} sums;

/* The table is by the first key, by species, and then by the other keys. */
static const sums *deposited(const particles *p, const key *keys, int nkeys, int64_t cells) {
  sums *table = test_array(cells, sizeof *table);
  for (int64_t i = 0; i < p->count; i++) {
    double shares[3][MOST_CELLS];
    for (int k = 0; k < nkeys; k++)
      find_shares(&keys[k], ((double *)test_column(p->table, keys[k].column))[i], shares[k]);
    for (int64_t c = 0; c < cells; c++) {
      double share = 1;
      int64_t rest = c;
      for (int k = nkeys - 1; k > 0; rest /= cells_along(&keys[k--]))
        share *= shares[k][rest % cells_along(&keys[k])];
      share *= rest % SPECIES == p->species[i] ? shares[0][rest / SPECIES] : 0;
      const double w = share * p->w[i], v = p->px[i];
      const sums s = table[c];
      table[c] = (sums){s.n + share, s.w + w, s.first + w * v, s.second + w * v * v,
                        s.forward + w * (v > 0)};
    }
  }
  return table;
}

static void check_keys(const particles *p, const key *keys, int nkeys, bool moments) {
  const size_t mark = test_mark();
  test_text text = {0};
  test_append(&text, "by %s, species into 3", key_text(keys));
  for (int k = 1; k < nkeys; k++) test_append(&text, ", %s", key_text(&keys[k]));
  test_append(&text, "; n = count(); q = sum(w); forward = sum(w where px > 0)");
  if (moments) test_append(&text, "; m = mean(px, w); r = norm(px, w)");
  test_note("%s", text.string);
  tally_result *result = test_run(p->table, text.string);
  const sums *expected = deposited(p, keys, nkeys, cells_of(result, "n"));
  const double *n = read_reals(result, "n"), *q = read_reals(result, "q");
  const double *forward = read_reals(result, "forward");
  const double *m = moments ? read_reals(result, "m") : NULL;
  const double *r = moments ? read_reals(result, "r") : NULL;
  for (int64_t c = 0; c < cells_of(result, "n"); c++) {
    expect_close(n[c], expected[c].n);
    expect_close(q[c], expected[c].w);
    expect_close(forward[c], expected[c].forward);
    if (moments && q[c] > 1e-3) expect_close(m[c], expected[c].first / expected[c].w);
    if (moments) expect_close(r[c] * r[c], expected[c].second);
  }
  test_release(mark);
}

/* Sums alone have a kernel of their own, so each case is run with and without more. */
Test(spread, shares_are_those_of_the_b_splines) {
  const particles p = make_particles(70);
  for (int order = 1; order <= 3; order++)
    for (ends way = DROP; way <= WRAP; way++)
      for (int moments = 0; moments <= 1; moments++)
        check_keys(&p, &(key){"x", -0.5, 2, way == WRAP ? 2 : 5, order, way}, 1, moments);
}

Test(spread, several_keys_multiply) {
  const particles p = make_particles(70);
  for (int order = 1; order <= 3; order++) {
    const key keys[] = {{"x", -0.5, 2, 4, order, WRAP},
                        {"z", 0, 1, 5, order, DROP},
                        {"px", -1, 1, 2, order, OVERFLOW}};
    check_keys(&p, keys, 2, false);
    check_keys(&p, keys, 3, false);
  }
  check_keys(&p, (key[]){{"x", -1, 3, 3, 2, CLAMP}, {"z", 0, 1, 4, 1, DROP}}, 2, false);
}

Test(spread, the_total_is_conserved_on_any_number_of_threads) {
  particles p = make_particles(test_scale(20000, 5000));
  if (test_on_cpu())
    p.table->context = test_context_forcing("private", &(tally_context_options){.threads = 3});
  p.x[0] = 1e300, p.x[1] = -1e18, p.z[2] = INFINITY, p.z[3] = -INFINITY;
  p.x[4] = p.z[5] = NAN, p.x[6] = INFINITY;
  tally_result *result = test_run(
      p.table,
      "by spread(bin(x, 0, 1, 7, wrap), 1), spread(bin(z, 0, 1, 9, clamp), 1) { _q = sum(w) }\n"
      "q = sum(_q); total = sum(w where isfinite(x) and not isnan(z))");
  EXPECT_NEAR(result, "q", test_real(result, "total"), 1e-9);
}

/* A plain bin, the kernel for sums, and exact mode's pass for each point all wrap alike. */
Test(spread, far_positions_wrap_into_the_cell_of_the_plain_bin) {
  enum { BINS = 7 };
  const double far[] = {-1e-320, 3,      -41.3,   1e9 + 0.3, 7e15,    -7e15 - 1,
                        1e17,    -3e200, 1.5e308, -DBL_MAX,  DBL_MAX, 0x1p53 - 1};
  test_table *table = test_table_create(test_context(NULL), "x", COUNT_OF(far));
  memcpy(table->columns[0], far, sizeof far);
  const char *start = "by index(0) into 12; ix = bin(x, 0, 3, 7, wrap)";
  const double *plain = read_reals(test_run(table, test_format("%s; v = max(ix)", start)), "v");
  for (int order = 1; order <= 3; order++) {
    const char *text = test_format("%s; by spread(ix, %d) { v = count() }", start, order);
    const tally_plan *exact =
        test_plan_with(table->schema, text, &(tally_plan_options){.exact = 1});
    const double *v = read_reals(test_run(table, text), "v");
    const double *exactly =
        read_reals(test_reduced(table->context, exact, test_table_blocks(table), NULL), "v");
    for (int64_t i = 0; i < COUNT_OF(far); i++) {
      test_note("%g at order %d", far[i], order);
      double total = 0;
      for (int c = 0; c < BINS; c++) {
        total += v[i * BINS + c];
        expect_close(v[i * BINS + c], exactly[i * BINS + c]);
      }
      expect_close(total, 1);
      cr_expect_gt(v[i * BINS + (int)plain[i]], 0.47, "%s", test_current_note());
    }
  }
}

Test(spread, sums_take_one_pass_in_small_and_large_tables) {
  const particles p = make_particles(600);
  const double total = test_real(test_run(p.table, "v = sum(w)"), "v");
  for (int bins = 1; bins <= 100; bins += 99) {
    const char *text = test_format("ix = bin(x, 0, 1, %d, wrap); iz = bin(z, 0, 1, %d, clamp)\n"
                                   "by ix, spread(ix, 2), spread(iz, 2); v = sum(w)",
                                   bins > 1 ? 3 : 1, 10 * bins);
    const int64_t before = test_statistics(p.table->context).passes;
    tally_result *result = test_run(p.table, text);
    if (!getenv("TALLY_STRATEGY"))
      cr_expect_eq(test_statistics(p.table->context).passes, before + 1);
    const double *v = read_reals(result, "v");
    double sum = 0;
    for (int64_t c = 0; c < cells_of(result, "v"); c++) sum += v[c];
    expect_close(sum, total);
  }
}

Test(spread, equal_elements_lose_no_digits) {
  const test_table *table = test_table_create(test_context(NULL), "x", test_scale(400000, 4000));
  tally_result *result = test_run(table, "by spread(bin(x, -1, 1, 2), 1); q = sum(0.1)");
  const double half = 0.05 * (double)table->count;
  cr_expect_lt(fabs(read_reals(result, "q")[0] - half), 5e-13 * half);
}

Test(spread, it_works_beside_tables_stages_and_quantiles) {
  const particles p = make_particles(70);
  tally_result *result = test_run(
      p.table, "iz = bin(z, 0, 1, 4); k = spread(iz, 1); all = mean(x)\n"
               "by k { density = sum(w) / width(iz); c = centre(k); shifted = sum(x - all)\n"
               "  plain = sum(x) - all * count(); slow = count(x < 0); low = quantile(x, 0) }\n"
               "by spread(iz, 0) { top = max(x); n = count() }");
  expect_as_plan(&p, result, "density", "by spread(bin(z, 0, 1, 4), 1); v = 4 * sum(w)");
  expect_as_plan(&p, result, "slow", "by spread(bin(z, 0, 1, 4), 1); v = sum(x < 0)");
  expect_as_plan(&p, result, "top", "by bin(z, 0, 1, 4); v = max(x)");
  cr_expect_gt(read_integers(result, "n")[0], 0);
  for (int c = 0; c < 4; c++) {
    const double centre = (c + 0.5) / 4;
    double low = INFINITY;
    for (int i = 0; i < p.count; i++)
      if (fabs(p.z[i] - centre) < 0.25) low = fmin(low, p.x[i]);
    expect_close(read_reals(result, "low")[c], low);
    expect_close(read_reals(result, "c")[c], centre);
    expect_close(read_reals(result, "shifted")[c], read_reals(result, "plain")[c]);
  }
  tally_table_info info;
  ASSERT_OK(tally_result_table(result, "c", &info, &error));
  cr_expect_str_eq(info.dimension[0].name, "k");
}

Test(spread, a_result_remembers_the_bounds) {
  const particles p = make_particles(20);
  p.table->schema = test_schema(1, "x px z w species:i32", "top", NULL);
  const tally_plan *plan =
      test_plan(p.table->schema, "by spread(bin(z, 0, top, 2, overflow), 1); n = count()");
  const tally_blocks *blocks = test_table_blocks(p.table);
  const tally_value tops[] = {{.real = 4}, {.real = 5}};
  double edges[5];
  ASSERT_OK(tally_plan_edges(plan, tops, "n", 0, edges, 5, &error));
  cr_expect_arr_eq(edges, ((double[]){-INFINITY, 0, 2, 4, INFINITY}), sizeof edges);
  tally_result *result = test_reduced(p.table->context, plan, blocks, tops);
  EXPECT_ERROR(tally_reduce(p.table->context, blocks, tops + 1, result, &error),
               TALLY_ERROR_MISMATCH, "bins of a key");
}

Test(spread, a_kept_axis_is_like_a_key) {
  const particles p = make_particles(20);
  const char *text = "spread(bin(z, 0, 1, 3, clamp), 2); v = sum(w)";
  const tally_plan *plan = test_plan(p.table->schema, test_format("by %s", text));
  tally_result *result = test_result_along(plan, &(tally_axes){.count = 1, .extent = {20}});
  test_reduce(p.table->context, test_table_blocks(p.table), NULL, result);
  expect_as_plan(&p, result, "v", test_format("by index(0) into 20, %s", text));
}

Test(spread, exact_mode_has_the_same_bits_on_the_cpu_and_in_pieces) {
  const particles p = make_particles(70);
  const char *text = "by spread(bin(z, 0, 1, 3, wrap), 2) { _q = sum(x); _m = var(x, w) }\n"
                     "q = sum(_q * _q); m = max(_m)";
  const tally_plan *plan = test_plan_with(p.table->schema, text, &(tally_plan_options){.exact = 1});
  test_table on_cpu = *p.table;
  on_cpu.context = test_context_on("cpu", NULL);
  tally_result *whole = test_reduced(on_cpu.context, plan, test_table_blocks(&on_cpu), NULL);
  tally_result *head = test_reduced(p.table->context, plan, table_part(p.table, 0, 33), NULL);
  const int64_t size = tally_result_packed_size(head);
  char *bytes = test_array(size, 1);
  ASSERT_OK(tally_result_pack(head, bytes, size, &error));
  tally_result *copy = test_result(plan);
  ASSERT_OK(tally_result_unpack(copy, bytes, size, &error));
  test_reduce(p.table->context, table_part(p.table, 33, 70), NULL, copy);
  EXPECT_SAME(plan, copy, whole);
  expect_close(test_real(whole, "q"), test_real(test_run(p.table, text), "q"));
}

Test(spread, faults_count_only_in_elements_that_reach_a_cell) {
  const particles p = make_particles(40);
  const char *texts[] = {"by species into 3, spread(bin(z, 0, 1, 4), 1); q = sum(w)",
                         "by spread(bin(z, 0, 1, 4), 1); q = sum(int(x) % 7)"};
  const tally_status statuses[] = {TALLY_ERROR_KEY, TALLY_ERROR_RANGE};
  p.species[9] = 3, p.x[9] = 1e30;
  for (int t = 0; t < COUNT_OF(texts); t++) {
    p.z[9] = 1.13;
    tally_result *result = test_run(p.table, texts[t]);
    const double *before = read_reals(result, "q");
    p.z[9] = 1.12;
    EXPECT_ERROR(tally_reduce(p.table->context, test_table_blocks(p.table), NULL, result, &error),
                 statuses[t], "(9)");
    cr_expect_arr_eq(read_reals(result, "q"), before, cells_of(result, "q") * sizeof *before);
  }
}

Test(spread, mistakes_are_explained) {
  const tally_schema *schema = test_schema(1, "x j:i32", "m:i64", NULL);
  const char *cases[][2] = {{"by k; v = max(x)", "without spread()"},
                            {"by k; v = argmin(x)", "cannot take a share"},
                            {"by k; v = prod(x)", "cannot take a share"},
                            {"by k; v = any(x > 0)", "cannot take a share"},
                            {"by k; v = sum(x - mean(x))", "no one cell"},
                            {"by k { where x > mean(x) { v = count() } }", "no one cell"},
                            {"by k; v = sum(x * k)", "must be a whole key"},
                            {"by 2 * k into 8; v = count()", "must be a whole key"},
                            {"v = sum(k)", "must be a whole key"},
                            {"by k, k; v = count()", "each key once"},
                            {"by k into 5; v = count()", "leave out `into`"},
                            {"by spread(k, 1); v = count()", "takes a bin"},
                            {"by spread(j, 1); v = count()", "takes a bin"},
                            {"by spread(bin(x, 0, 1, 4), 4); v = count()", "0, 1, 2 or 3"},
                            {"by spread(bin(x, 0, 1, m), 1); v = count()", "constant number"},
                            {"by spread(logbin(x, 1, 2, 4), 1); v = count()", "equal width"},
                            {"by spread(bin(x, [0, 1]), 1); v = count()", "equal width"}};
  for (int c = 0; c < COUNT_OF(cases); c++) {
    tally_plan *plan = NULL;
    test_note("%s", cases[c][0]);
    const char *text = test_format("%s; k = _k; _k = spread(bin(x, 0, 1, 4), 1)", cases[c][0]);
    EXPECT_ERROR(tally_plan_create(schema, text, NULL, &plan, &error), TALLY_ERROR_PLAN,
                 cases[c][1]);
  }
}
