/* The results of plans with groups or stages: added to, merged, packed, and written to arrays. */
#include "compound/particles.h"
#include "tools/sweep.h"

TEST_SUITE(compound_results);

enum { COUNT = 300 };

static const char grouped[] = "total = sum(w); ids = sum(index(0))\n"
                              "by bin(z, 0, 1, 4) { _a = sum(w); _m = max(x) }\n"
                              "by species into 3 { _n = count() }\n"
                              "share = max(_a) / total; least = min(_m); most = max(_n)";
static const char staged[] = "q = median(x, w); n = count(where x > q); k = median(species)";

static tally_result *unpacked(const tally_plan *plan, const tally_result *from) {
  const int64_t size = tally_result_packed_size(from);
  char *bytes = test_array(size, 1);
  ASSERT_OK(tally_result_pack(from, bytes, size, &error));
  tally_result *result = test_result(plan);
  ASSERT_OK(tally_result_unpack(result, bytes, size, &error));
  return result;
}

Test(compound_results, groups_take_more_data_merge_and_pack) {
  const test_table *table = make_particles(COUNT).table;
  const tally_plan *plan = test_plan(table->schema, grouped);
  tally_result *whole = test_run(table, grouped);
  tally_result *head = test_reduced(table->context, plan, table_part(table, 0, 100), NULL);
  tally_result *copy = unpacked(plan, head);
  cr_expect_lt(test_real(copy, "total"), test_real(whole, "total"));
  test_reduce(table->context, table_part(table, 100, COUNT), NULL, copy);
  EXPECT_SAME(plan, copy, whole);
  ASSERT_OK(tally_result_merge(
      head, test_reduced(table->context, plan, table_part(table, 100, COUNT), NULL), &error));
  EXPECT_SAME(plan, head, whole);
  tally_result_reset(head);
  EXPECT_SAME(plan, head, test_result(plan));
}

Test(compound_results, a_failure_in_one_table_changes_none) {
  const particles p = make_particles(COUNT);
  const tally_plan *plan = test_plan(p.table->schema, grouped);
  tally_result *results[] = {test_result(plan), test_run(p.table, grouped)};
  p.species[COUNT - 1] = SPECIES;
  for (int r = 0; r < COUNT_OF(results); r++) {
    tally_result *before = unpacked(plan, results[r]);
    EXPECT_ERROR(
        tally_reduce(p.table->context, test_table_blocks(p.table), NULL, results[r], &error),
        TALLY_ERROR_KEY, "species");
    EXPECT_SAME(plan, results[r], before);
  }
}

Test(compound_results, a_staged_result_packs_but_takes_no_more) {
  const test_table *table = make_particles(COUNT).table;
  const tally_plan *plan = test_plan(table->schema, staged);
  tally_result *result = test_run(table, staged);
  tally_result *copy = unpacked(plan, result);
  cr_expect_lt(tally_result_packed_size(copy), 200);
  EXPECT_ERROR(tally_reduce(table->context, test_table_blocks(table), NULL, copy, &error),
               TALLY_ERROR_MISMATCH, "one call");
  EXPECT_ERROR(tally_result_merge(copy, result, &error), TALLY_ERROR_MISMATCH, "one call");
  EXPECT_SAME(plan, result, copy);
  tally_result_reset(copy);
  EXPECT_REAL(copy, "q", NAN);
  ASSERT_OK(tally_result_merge(copy, result, &error));
  EXPECT_SAME(plan, result, copy);
}

Test(compound_results, the_bounds_of_every_group_are_remembered) {
  const test_table *table = make_particles(COUNT).table;
  const tally_plan *plan =
      test_plan(test_schema(1, "x px z w species:i32", "top cut", NULL),
                "a = count(where x > cut); by bin(z, 0, top, 2) { n = count() }");
  const tally_blocks *blocks = test_table_blocks(table);
  tally_result *result = test_reduced(table->context, plan, blocks, (tally_value[]){{1}, {0}});
  test_reduce(table->context, blocks, (tally_value[]){{1}, {5}}, result);
  EXPECT_ERROR(tally_reduce(table->context, blocks, (tally_value[]){{2}, {0}}, result, &error),
               TALLY_ERROR_MISMATCH, "bins");
  double edges[3];
  ASSERT_OK(tally_result_edges(unpacked(plan, result), "n", 0, edges, 3, &error));
  cr_expect_eq(edges[1], 0.5);
}

Test(compound_results, outputs_go_straight_into_arrays) {
  const test_table *table = make_particles(COUNT).table;
  tally_context *context = table->context;
  const char *text = "by species into 3 { n = count(); s = sum(x - mean(x) + 1) }\n"
                     "top = argmax(n); last = argmax(index(0))";
  const tally_plan *plan = test_plan(table->schema, text);
  tally_result *result = test_run(table, text);
  int64_t top = -1, last = -1;
  double s[SPECIES];
  int32_t *n = test_upload(context, (int32_t[]){1, -1, 2, -1, 3}, 20);
  tally_array arrays[] = {
      {n, (int64_t[]){8}, TALLY_I32, test_info(context).memory, .combine = true},
      {s},
      {&top, .type = TALLY_I64},
      {&last, .type = TALLY_I64}};
  const tally_blocks *blocks = test_table_blocks(table);
  ASSERT_OK(tally_reduce_into(context, plan, blocks, NULL, NULL, arrays, &error));
  const int32_t *counts = test_download(context, n, 20);
  for (int64_t k = 0; k < SPECIES; k++) {
    cr_expect_eq(counts[2 * k], read_integers(result, "n")[k] + k + 1);
    expect_close(s[k], read_reals(result, "n")[k]);
  }
  cr_expect(counts[1] == -1 && top == test_position(result, "top").index[0] && last == COUNT - 1);

  const int64_t allocations = test_statistics(context).allocations;
  ASSERT_OK(tally_reduce_into(context, plan, blocks, NULL, NULL, arrays, &error));
  cr_expect_eq(test_statistics(context).allocations, allocations);
  arrays[2].data = &s[2];
  EXPECT_ERROR(tally_reduce_into(context, plan, blocks, NULL, NULL, arrays, &error),
               TALLY_ERROR_ARGUMENT, "overlap");
}
