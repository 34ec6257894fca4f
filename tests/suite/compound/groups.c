/* Several tables in one plan, arithmetic on them, and reductions of their cells. */
#include "compound/particles.h"

TEST_SUITE(groups);

enum { COUNT = 700, SLICES = 5 };

static const char list[] =
    "total = sum(w)\n"
    "where species == 0 {\n"
    "  iz = bin(z, 0, 1, 5)\n"
    "  by iz {\n"
    "    charge  = sum(w)\n"
    "    density = charge / width(iz) / total\n"
    "    emit    = emittance(x, px)\n"
    "    middle  = centre(iz)\n"
    "    offset  = mean(z - center(iz))\n"
    "  }\n"
    "  peak      = max(density)\n"
    "  mean_emit = mean(emit, charge where charge > 0)\n"
    "  densest   = argmax(charge); peak_z = at(densest, centre(iz))\n"
    "  typical   = median(charge); spread = mean((charge - mean(charge))^2)\n"
    "}\n"
    "by bin(x, -2, 4, 6) { spectrum = sum(w); below = cumsum(spectrum) }\n"
    "emittance(q, p) = sqrt(max(0, var(q, w) * var(p, w) - cov(q, p, w)^2))";

#define SLICED "where species == 0; by bin(z, 0, 1, 5); v = "

Test(groups, each_table_is_that_of_a_plan_of_its_own) {
  const particles p = make_particles(COUNT);
  tally_result *result = test_run(p.table, list);
  expect_as_plan(&p, result, "total", "v = sum(w)");
  expect_as_plan(&p, result, "charge", SLICED "sum(w)");
  expect_as_plan(&p, result, "emit", SLICED "sqrt(var(x, w) * var(px, w) - cov(x, px, w)^2)");
  expect_as_plan(&p, result, "offset", SLICED "mean(z - 0.2 * bin(z, 0, 1, 5) - 0.1)");
  expect_as_plan(&p, result, "spectrum", "by bin(x, -2, 4, 6); v = sum(w)");
  cr_expect_eq(tally_plan_stages(test_plan(p.table->schema, list)), 1);
}

Test(groups, tables_combine_and_are_reduced) {
  tally_result *result = test_run(make_particles(COUNT).table, list);
  const double *charge = read_reals(result, "charge");
  const double *emit = read_reals(result, "emit");
  double sum = 0, squares = 0, weighted = 0;
  int64_t densest = 0;
  for (int64_t k = 0; k < SLICES; k++) {
    expect_close(read_reals(result, "density")[k], charge[k] / 0.2 / test_real(result, "total"));
    expect_close(read_reals(result, "middle")[k], 0.2 * (double)k + 0.1);
    sum += charge[k], squares += charge[k] * charge[k], weighted += charge[k] * emit[k];
    if (charge[k] > charge[densest]) densest = k;
    int less = 0, more = 0;
    for (int j = 0; j < SLICES; j++) less += charge[j]<charge[k], more += charge[j]> charge[k];
    if (less <= SLICES / 2 && more <= SLICES / 2) EXPECT_REAL(result, "typical", charge[k]);
  }
  EXPECT_REAL(result, "peak", read_reals(result, "density")[densest]);
  EXPECT_POSITION(result, "densest", 0, densest);
  expect_close(test_real(result, "peak_z"), 0.2 * (double)densest + 0.1);
  expect_close(test_real(result, "mean_emit"), weighted / sum);
  expect_close(test_real(result, "spread"), squares / SLICES - sum * sum / SLICES / SLICES);
  double running = 0;
  for (int k = 0; k < 6; k++)
    cr_expect_eq(read_reals(result, "below")[k], running += read_reals(result, "spectrum")[k]);
}

Test(groups, nested_groups_broadcast_and_reduce_their_inner_keys) {
  const particles p = make_particles(COUNT);
  tally_result *result = test_run(p.table, "by species into 3 {\n"
                                           "  all = count(); label = 10 * species\n"
                                           "  by x > 1 { n = count(); share = n / all\n"
                                           "             run = cumsum(n); own = n * species }\n"
                                           "  most = max(n); check = sum(n) - all\n"
                                           "}\n"
                                           "everything = sum(n); top = argmax(n)");
  expect_as_plan(&p, result, "n", "by species into 3, x > 1; v = count()");
  const int64_t(*n)[2] = (void *)read_integers(result, "n");
  for (int s = 0; s < SPECIES; s++) {
    const int64_t all = n[s][0] + n[s][1];
    cr_expect_eq(read_integers(result, "label")[s], INT64_C(10) * s);
    cr_expect_eq(read_integers(result, "most")[s], n[s][n[s][1] > n[s][0]]);
    cr_expect_eq(read_integers(result, "check")[s], 0);
    cr_expect_eq(read_reals(result, "share")[2 * s + 1], (double)n[s][1] / (double)all);
    cr_expect_eq(read_integers(result, "run")[2 * s + 1], all);
    cr_expect_eq(read_integers(result, "own")[2 * s + 1], n[s][1] * s);
  }
  EXPECT_INTEGER(result, "everything", COUNT);
  const tally_position top = test_position(result, "top");
  for (int c = 0; c < 2 * SPECIES; c++)
    cr_expect_geq(n[top.index[0]][top.index[1]], n[c / 2][c % 2]);
}

Test(groups, tables_of_different_groups_combine_if_their_keys_agree) {
  const particles p = make_particles(COUNT);
  tally_result *result = test_run(p.table, "k = bin(z, 0, 1, 4)\n"
                                           "where species == 0 { by k { a = sum(w) } }\n"
                                           "where species == 1 { by k { b = sum(w) } }\n"
                                           "ratio = a / b");
  expect_as_plan(&p, result, "ratio",
                 "by bin(z, 0, 1, 4); v = sum(w where species == 0) / sum(w where species == 1)");
}

Test(groups, lines_without_braces_apply_to_every_group) {
  const particles p = make_particles(COUNT);
  tally_result *result = test_run(
      p.table, "by x > 0 { n = count() }; by species into 3; m = sum(w) * species; where z > 0.5");
  expect_as_plan(&p, result, "n", "where z > 0.5; by species into 3, x > 0; v = count()");
  expect_as_plan(&p, result, "m", "where z > 0.5; by species into 3; v = sum(w * species)");
}

Test(groups, a_key_is_checked_only_where_its_group_selects) {
  const particles p = make_particles(COUNT);
  test_run(p.table, "where species < 2 { by species into 2 { n = count() } }; all = count()");
  const tally_plan *plan = test_plan(p.table->schema, "by species into 2 { n = count() }");
  EXPECT_ERROR(
      tally_reduce(p.table->context, test_table_blocks(p.table), NULL, test_result(plan), &error),
      TALLY_ERROR_KEY, "species");
}

Test(groups, integers_stay_right_through_tables) {
  const particles p = make_particles(COUNT);
  tally_result *result = test_run(
      p.table, "by species into 4 { big = sum(1 << 62); first = at(argmin(x), index(0)) }\n"
               "by x > 0 { small = sum(1 << 40) }\n"
               "fits = sum(small); lost = max(big); real = max(1.0 * big)\n"
               "missing = min(first); present = min(first where big > 0)");
  EXPECT_INTEGER(result, "fits", (int64_t)COUNT << 40);
  cr_expect_gt(test_real(result, "real"), 0x1p62 * COUNT / 4);
  cr_expect(test_integer(result, "present") >= 0);
  int64_t value = 0;
  EXPECT_ERROR(tally_result_integer(result, "lost", &value, &error), TALLY_ERROR_RANGE, "lost");
  EXPECT_ERROR(tally_result_integer(result, "missing", &value, &error), TALLY_ERROR_RANGE,
               "missing");
}

Test(groups, large_integer_cells_keep_their_order_and_their_mean) {
  const particles p = make_particles(COUNT);
  tally_result *result = test_run(
      p.table, "by species into 3 { close = sum(0 * species) + (1 << 62) + species % 2\n"
               "                    huge = sum(1 << 62) }\n"
               "top = argmax(close); bottom = argmin(close where species > 0)\n"
               "largest = at(argmax(huge), 1.0 * huge) / max(1.0 * huge); average = mean(huge)");
  EXPECT_POSITION(result, "top", 0, 1);
  EXPECT_POSITION(result, "bottom", 0, 2);
  EXPECT_REAL(result, "largest", 1);
  expect_close(test_real(result, "average") / 0x1p62, COUNT / 3.0);
}

Test(groups, what_is_computed_from_a_key_stays_a_table) {
  const particles p = make_particles(COUNT);
  tally_result *result =
      test_run(p.table, "twice = 2 * species; where twice < 9\n"
                        "by species into 3 { same = species; scaled = twice * max(1) }\n"
                        "last = max(same); cells = count(same >= 0); most = max(scaled)");
  EXPECT_INTEGER(result, "last", 2);
  EXPECT_INTEGER(result, "cells", 3);
  EXPECT_INTEGER(result, "most", 4);
}

Test(groups, outputs_describe_their_tables) {
  const particles p = make_particles(COUNT);
  const tally_schema *schema = test_schema(1, "x z species:i32", "top", NULL);
  const char *const texts[] = {"by species into 3, bin(z, 0, top, 4); n = count()",
                               "by species into 3 { by bin(z, 0, top, 4) { n = count() } }"};
  for (int t = 0; t < COUNT_OF(texts); t++) {
    const tally_plan *plan = test_plan(schema, texts[t]);
    tally_table_info info;
    ASSERT_OK(tally_plan_table(plan, &(tally_axes){1, {0}, {7}, {2}}, "n", &info, &error));
    cr_expect(info.shape.ndims == 3 && info.shape.cells == 24);
    cr_expect(info.dimension[0].axis == 0 && info.dimension[0].origin == 7);
    cr_expect_str_eq(info.dimension[1].name, "species");
    cr_expect_str_eq(info.dimension[2].name, "z");
    cr_expect(info.dimension[1].edge_rows == 0 && info.dimension[2].edge_rows == 1);
    double edges[5];
    ASSERT_OK(tally_plan_edges(plan, &(tally_value){2}, "n", 1, edges, 5, &error));
    cr_expect_arr_eq(edges, ((double[]){0, 0.5, 1, 1.5, 2}), sizeof edges);
    EXPECT_ERROR(tally_plan_edges(plan, &(tally_value){2}, "n", 1, edges, 4, &error),
                 TALLY_ERROR_CAPACITY, "5 edges");
    EXPECT_ERROR(tally_plan_edges(plan, NULL, "n", 0, edges, 5, &error), TALLY_ERROR_ARGUMENT,
                 "no edges");
  }
  tally_shape shape;
  EXPECT_ERROR(tally_result_shape(test_run(p.table, list), &shape, &error), TALLY_ERROR_ARGUMENT,
               "tally_result_table");
}

Test(groups, a_preset_takes_the_users_names) {
  const particles p = make_particles(COUNT);
  tally_result *result =
      test_run(p.table, "use norms(u = x - z)\n"
                        "by species into 3 { use norms(u = px) as own }\n"
                        "where x > 0 { use beam_slices(t = z, y = 1, py = 0, pt = x,\n"
                        "                              slices = 2, slice_lo = 0) }");
  expect_as_plan(&p, result, "norm1", "v = sum(abs(x - z))");
  expect_as_plan(&p, result, "own_average", "by species into 3; v = mean(px)");
  expect_as_plan(&p, result, "slice_mean_pt",
                 "where x > 0; by bin(z, 0, max(z), 2); v = mean(x, w)");
}

Test(groups, functions_expand_where_they_are_called) {
  const particles p = make_particles(COUNT);
  tally_result *result =
      test_run(p.table, "first(x, y) = x; two() = 2\n"
                        "average(x, w) = mean(square(x), w)\n"
                        "a = average(px + two(), 1); b = first(sum(z), sum(x))\n"
                        "square(x) = x * x\n"
                        "slice(n) = bin(z, 0, 1, n); by slice(2) { c = count() }");
  expect_as_plan(&p, result, "a", "v = mean((px + 2)^2)");
  expect_as_plan(&p, result, "b", "v = sum(z)");
  expect_as_plan(&p, result, "c", "by bin(z, 0, 1, 2); v = count()");
}
