/* Reductions that use reductions. */
#include "compound/particles.h"

TEST_SUITE(stages);

enum { COUNT = 700 };

static int32_t stages_of(const particles *p, const char *text) {
  return tally_plan_stages(test_plan(p->table->schema, text));
}

Test(stages, a_reduction_uses_another) {
  const particles p = make_particles(COUNT);
  const char *text = "m2 = mean((x - mean(x))^2); far = count(where x == max(x))\n"
                     "halo = sum(w where abs(x - mean(x, w)) > 2 * std(x, w))\n"
                     "gap = at(argmax(x), x - min(x)); d = x - mean(x); third = max(d / max(d))";
  tally_result *result = test_run(p.table, text);
  expect_as_plan(&p, result, "m2", "v = var(x)");
  expect_as_plan(&p, result, "gap", "v = max(x) - min(x)");
  tally_result *first = test_run(p.table, "m = mean(x, w); s = std(x, w)");
  expect_as_plan(&p, result, "halo",
                 test_format("v = sum(w where abs(x - %.17g) > 2 * %.17g)", test_real(first, "m"),
                             test_real(first, "s")));
  EXPECT_INTEGER(result, "far", 1);
  EXPECT_REAL(result, "third", 1);
  cr_expect_eq(stages_of(&p, text), 3);
  const tally_plan_options only = {(const char *[]){"m2"}, 1};
  cr_expect_eq(tally_plan_stages(test_plan_with(p.table->schema, text, &only)), 2);
}

Test(stages, inside_a_group_the_inner_reduction_is_of_the_own_cell) {
  const particles p = make_particles(COUNT);
  tally_result *result =
      test_run(p.table, "all = mean(x); by species into 3 {\n"
                        "  m = mean(x)\n"
                        "  by bin(z, 0, 1, 3) { own = mean((x - mean(x))^2)\n"
                        "    outer = mean(x - m) + m; far = mean(x - all) + all }\n"
                        "}");
  expect_as_plan(&p, result, "own", "by species into 3, bin(z, 0, 1, 3); v = var(x)");
  expect_as_plan(&p, result, "outer", "by species into 3, bin(z, 0, 1, 3); v = mean(x)");
  expect_as_plan(&p, result, "far", "by species into 3, bin(z, 0, 1, 3); v = mean(x)");
  expect_as_plan(&p, test_run(p.table, "v = max(x); by species into 3; where x == min(x)"), "v",
                 "by species into 3; v = min(x)");
}

Test(stages, a_reduction_of_a_table_feeds_a_later_stage) {
  const particles p = make_particles(COUNT);
  tally_result *result =
      test_run(p.table, "by species into 3 { n = count() }; most = max(n)\n"
                        "again = count(where species == at(argmax(n), species))");
  EXPECT_INTEGER(result, "again", test_integer(result, "most"));
}

Test(stages, a_heading_is_outside_what_it_applies_to) {
  const particles p = make_particles(COUNT);
  tally_result *result =
      test_run(p.table, "where x >= top; top = max(x); n = count(); where z < 0.5");
  expect_as_plan(&p, result, "top", "v = max(x where z < 0.5)");
  EXPECT_INTEGER(result, "n", 1);
}

static const double *edges_of(tally_result *result, const char *name, int dimension, int count) {
  double *edges = test_array(count, sizeof *edges);
  ASSERT_OK(tally_result_edges(result, name, dimension, edges, count, &error));
  return edges;
}

Test(stages, automatic_bounds_hold_every_element) {
  const particles p = make_particles(COUNT);
  tally_result *result =
      test_run(p.table, "by bin(x, min(x), max(x), 8) { n = count() }\n"
                        "by species into 4 { k = bin(x, min(x), max(x), 2)\n"
                        "  by k { own = count(); middle = centre(k) } }\n"
                        "where w == 2 { by bin(w, min(w), max(w), 2) { flat = count() } }\n"
                        "where w == 9 { by bin(w, mean(w) - 1, 5, 2) { none = count() } }");
  const double *edges = edges_of(result, "n", 0, 9);
  const double(*rows)[3] = (const void *)edges_of(result, "own", 1, 12);
  int64_t n[8] = {0}, own[4][2] = {0};
  for (int64_t i = 0; i < COUNT; i++) {
    for (int k = 0; k < 8; k++) n[k] += p.x[i] >= edges[k] && (p.x[i] < edges[k + 1] || k == 7);
    const double *row = rows[p.species[i]];
    own[p.species[i]][p.x[i] >= row[1]] += p.x[i] >= row[0] && p.x[i] <= row[2];
  }
  cr_expect_arr_eq(read_integers(result, "n"), n, sizeof n);
  cr_expect_arr_eq(read_integers(result, "own"), own, sizeof own);
  tally_result *ends = test_run(p.table, "by species into 3; lo = min(x); hi = max(x)");
  for (int s = 0; s < SPECIES; s++) {
    cr_expect(rows[s][0] == read_reals(ends, "lo")[s] && rows[s][2] == read_reals(ends, "hi")[s]);
    expect_close(read_reals(result, "middle")[2 * s + 1], (rows[s][1] + rows[s][2]) / 2);
  }
  cr_expect_arr_eq(rows[3], ((double[]){0, 0.5, 1}), sizeof *rows);
  cr_expect_arr_eq(edges_of(result, "flat", 0, 3), ((double[]){1.5, 2, 2.5}), sizeof *rows);
  cr_expect_arr_eq(edges_of(result, "none", 0, 3), ((double[]){4, 4.5, 5}), sizeof *rows);
}

static void expect_failure(const particles *p, const char *text, tally_status status,
                           const char *cause) {
  tally_result *result = test_result(test_plan(p->table->schema, text));
  EXPECT_ERROR(tally_reduce(p->table->context, test_table_blocks(p->table), NULL, result, &error),
               status, cause);
}

Test(stages, a_value_that_a_later_stage_cannot_use_fails_the_call) {
  const particles p = make_particles(COUNT);
  p.x[5] = NAN;
  expect_failure(&p, "by bin(x, min(x), max(x), 8); n = count()", TALLY_ERROR_ARGUMENT, "isfinite");
  expect_failure(&p, "by species into 3 { by bin(x, 0, max(x), 8) { n = count() } }",
                 TALLY_ERROR_ARGUMENT, "isfinite");
  expect_failure(&p, "n = count(where species < sum(1 << 62))", TALLY_ERROR_RANGE, "overflows");
  expect_failure(&p, "n = sum(species * at(argmax(z where z > 9), species))", TALLY_ERROR_RANGE,
                 "no value");
  expect_failure(&p, "by species into 3 { n = count(where x < median(int(w) where species)) }",
                 TALLY_ERROR_RANGE, "no value");
}

Test(stages, an_integer_that_no_element_uses_may_be_unsound) {
  const particles p = make_particles(COUNT);
  tally_result *result = test_run(
      p.table, "by species into 5 { n = count(where x - 99 < median(int(w) where w)) }\n"
               "none = count(where z > 9 and species < sum(1 << 62))\n"
               "whole = sum(w / sum(int(w) << 60)); scaled = sum(w * sum(1 << 62)) / sum(w)");
  expect_as_plan(&p, result, "n", "by species into 5; v = count()");
  EXPECT_INTEGER(result, "none", 0);
  expect_close(test_real(result, "whole") * 0x1p60, 1);
  expect_close(test_real(result, "scaled") / 0x1p62, COUNT);
}

Test(stages, headings_without_braces_do_not_apply_to_each_other) {
  const particles p = make_particles(COUNT);
  const char *keys = "by bin(x, min(x), max(x), 3), bin(z, min(z), max(z), 3)";
  expect_as_plan(&p, test_run(p.table, test_format("%s; n = count()", keys)), "n",
                 test_format("%s { v = count() }", keys));
  expect_as_plan(&p, test_run(p.table, "where x > mean(x); where px > mean(px); n = count()"), "n",
                 "v = count(where x > mean(x) and px > mean(px))");
}

Test(stages, bounds_are_those_of_no_data_only_if_their_own_reductions_have_none) {
  const particles p = make_particles(COUNT);
  tally_result *result = test_run(
      p.table, "lo = min(w); hi = max(w); where z > 9 { by bin(w, lo, hi, 1) { n = count() } }\n"
               "by species into 4 { _top = max(int(w))\n"
               "  by x > 0 { by bin(w, 0, _top, 1) { m = count() } } }");
  cr_expect_arr_eq(edges_of(result, "n", 0, 2), ((double[]){1, 4}), 2 * sizeof(double));
  cr_expect_arr_eq(edges_of(result, "m", 2, 16) + 10, ((double[]){0, 4, 0, 1, 0, 1}),
                   6 * sizeof(double));
}

Test(stages, an_f32_meets_automatic_bounds_as_it_does_constant_ones) {
  const float values[] = {0.7F, 0.7F, 0.8F, 2};
  tally_context *context = test_context(NULL);
  const tally_schema *schema = test_schema(1, "f:f32", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  test_add_block(
      blocks,
      &(tally_block){{4}, .views = &(tally_view){test_upload(context, values, sizeof values)}});
  const tally_plan *plan =
      test_plan(schema, "by bin(f, 0.7, max(f), 2) { _n = count() }; all = sum(_n)\n"
                        "by f > 0 { by bin(f, 0.7, max(f), 2) { _m = count() } }; each = sum(_m)");
  tally_result *result = test_reduced(context, plan, blocks, NULL);
  EXPECT_INTEGER(result, "all", 4);
  EXPECT_INTEGER(result, "each", 4);
}

Test(stages, each_kept_index_has_its_own_inner_reductions) {
  enum { ROWS = 7, COLUMNS = COUNT / ROWS };
  const particles p = make_particles(COUNT);
  tally_context *context = p.table->context;
  const tally_schema *schema = test_schema(2, "x species:i32", NULL, NULL);
  const tally_view views[] = {{test_upload(context, p.x, COUNT * sizeof *p.x)},
                              {test_upload(context, p.species, COUNT * sizeof *p.species)}};
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  test_add_block(blocks, &(tally_block){{ROWS, COLUMNS}, {-3, 5}, .views = views});
  const tally_plan *plan = test_plan(
      schema, "a = mean((x - mean(x))^2) - var(x); half = count(where x <= median(x))\n"
              "by species into 3 { b = max(x - min(x)) - (max(x) - min(x)); n = count() }\n"
              "by bin(x, min(x), max(x), 3) { m = count() }; all = sum(n) + sum(m)");
  const tally_axes axes = {1, {0}, {-3}, {ROWS}};
  tally_result *result = test_result_along(plan, &axes);
  test_reduce(context, blocks, NULL, result);
  const double *edges = edges_of(result, "m", 1, 4 * ROWS);
  for (int64_t r = 0; r < ROWS; r++) {
    expect_close(read_reals(result, "a")[r], 0);
    cr_expect_eq(read_reals(result, "b")[SPECIES * r + 1], 0);
    cr_expect_eq(read_integers(result, "half")[r], COLUMNS / 2);
    cr_expect_eq(read_integers(result, "all")[r], 2 * COLUMNS);
    double least = INFINITY;
    for (int c = 0; c < COLUMNS; c++) least = fmin(least, p.x[r * COLUMNS + c]);
    cr_expect_eq(edges[4 * r], least);
  }
}

Test(stages, an_elementwise_plan_uses_reductions) {
  const particles p = make_particles(COUNT);
  tally_context *context = p.table->context;
  const tally_plan *plan =
      test_plan_with(p.table->schema, "where z > 0.5; y = x / max(x); top = max(x)",
                     &(tally_plan_options){.elementwise = true});
  cr_expect_eq(tally_plan_stages(plan), 2);
  const tally_view views[] = {{poisoned(context, COUNT * sizeof(double))},
                              {poisoned(context, COUNT * sizeof(double))}};
  tally_blocks *to = test_blocks(test_schema(1, "y top", NULL, NULL), test_info(context).memory);
  test_add_block(to, &(tally_block){{COUNT}, .views = views});
  ASSERT_OK(tally_map(context, plan, test_table_blocks(p.table), NULL, to, &error));
  const double *y = test_download(context, views[0].data, COUNT * sizeof *y);
  const double *top = test_download(context, views[1].data, COUNT * sizeof *top);
  const double most = test_real(test_run(p.table, "v = max(x where z > 0.5)"), "v");
  for (int i = 0; i < COUNT; i++)
    cr_expect(p.z[i] > 0.5 ? y[i] == p.x[i] / most && top[i] == most : is_poison(&y[i], sizeof *y));
}

Test(stages, exact_mode_has_the_same_bits_however_the_data_is_cut) {
  const particles p = make_particles(COUNT);
  const tally_plan *plan = test_plan_with(
      p.table->schema,
      "a = sum((x - mean(x, w))^3); by bin(z, min(z), max(z), 4) { _s = sum(x - mean(px)) }\n"
      "b = sum(_s); c = var(_s); q = quantile(x, 0.3, z * z)",
      &(tally_plan_options){.exact = true});
  tally_context *context = p.table->context;
  const tally_blocks *pieces = test_table_cut(p.table, (int64_t[]){0, 1, 333, COUNT}, 3);
  EXPECT_SAME(plan, test_reduced(context, plan, pieces, NULL),
              test_reduced(context, plan, test_table_blocks(p.table), NULL));
}
