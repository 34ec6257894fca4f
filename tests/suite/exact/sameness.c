/* An exact result has the same bytes however it was made. The reference always comes from one
 * thread with the baseline instruction set, so these compare it with the target under test. */
#include "exact/samples.h"

TEST_SUITE(exact_sameness);

static const char text[] =
    "e = sqrt(abs(x * y + w)) / (1 + x^2) - y^19 * 1e-9 + x % 0.3 + w^keep\n"
    "s = sum(x); t = sum(e where keep and isfinite(e)); n = count(x > y); k = sum(keep)\n"
    "m = mean(y); c = cov(x, y, w); v = std(y, w where keep); lo = min(x); hi = max(abs(y))\n"
    "later = exp(m / hi)";

static tally_result *reference(test_table table, tally_context *context, const tally_plan *plan) {
  table.context = context;
  return test_reduced(context, plan, test_table_blocks(&table), NULL);
}

/* The elements from edge[0] up to edge[1]. */
static tally_result *reduce_part(const test_table *table, const tally_plan *plan,
                                 const int64_t *edge) {
  return test_reduced(table->context, plan, test_table_cut(table, edge, 1), NULL);
}

Test(exact_sameness, for_any_threads_tiles_cuts_and_memory) {
  const tally_context_options options[] = {
      {.threads = 3, .tile = 48}, {.threads = 2, .stream_bytes = 40000}, {.threads = 40}};
  tally_context *contexts[COUNT_OF(options)];
  for (int c = 0; c < COUNT_OF(options); c++) contexts[c] = test_context(&options[c]);
  tally_context *plain = reference_context();
  test_random random = {test_seed(5)};
  for (int f = 0; families[f].name; f++) {
    const size_t mark = test_mark();
    test_table *table = sample_table(plain, &families[f], 5000, &random);
    const tally_plan *plan = exact_plan(table->schema, text);
    tally_result *expected = reference(*table, plain, plan);
    for (int turn = 0; turn < test_scale(COUNT_OF(options), 1); turn++) {
      const int c = (f + turn) % COUNT_OF(options);
      const int64_t nblocks = test_random_between(&random, 1, 40);
      table->context = contexts[c];
      table->on_host = options[c].stream_bytes;
      const int64_t *edges = test_random_edges(&random, table->count, nblocks);
      tally_result *result =
          test_reduced(contexts[c], plan, test_table_cut(table, edges, nblocks), NULL);
      EXPECT_SAME(plan, result, expected);
      EXPECT_SAME_BYTES(result, expected);
    }
    test_release(mark);
  }
}

Test(exact_sameness, for_any_order_of_calls_and_merges) {
  enum { PARTS = 7 };
  tally_context *context = exact_context();
  test_random random = {test_seed(6)};
  for (int f = 0; f < test_scale(6, 2); f++) {
    const test_table *table = sample_table(context, &families[5 - f], 900, &random);
    const tally_plan *plan = exact_plan(table->schema, text);
    const tally_result *expected = reference(*table, reference_context(), plan);
    const int64_t *edges = test_random_edges(&random, table->count, PARTS);
    tally_result *backwards = test_result(plan);
    tally_result *parts[PARTS];
    for (int p = PARTS - 1; p >= 0; p--) {
      test_reduce(context, test_table_cut(table, edges + p, 1), NULL, backwards);
      parts[p] = reduce_part(table, plan, edges + p);
    }
    for (int left = PARTS; left > 1; left--) {
      const int64_t from = test_random_between(&random, 0, left - 1);
      const tally_result *taken = parts[from];
      parts[from] = parts[left - 1];
      ASSERT_OK(
          tally_result_merge(parts[test_random_between(&random, 0, left - 2)], taken, &error));
    }
    EXPECT_SAME_BYTES(backwards, expected);
    EXPECT_SAME_BYTES(parts[0], expected);
  }
}

Test(exact_sameness, for_positions_and_the_nans_kept_with_them) {
  test_random random = {test_seed(7)};
  test_table *table = test_table_create(exact_context(), "x y", 3000);
  double *x = table->columns[0];
  double *y = table->columns[1];
  for (int i = 0; i < table->count; i++) {
    x[i] = i % 700 == 650;
    y[i] = NAN;
  }
  const tally_plan *plan = exact_plan(table->schema, "p = argmax(x); a = at(p, y)");
  const tally_result *expected = reference(*table, reference_context(), plan);
  y[650] = test_from_bits(0xFFF8000000000123);
  EXPECT_SAME_BYTES(test_reduced(table->context, plan, test_table_blocks(table), NULL), expected);

  const int64_t *edges = test_random_edges(&random, table->count, 9);
  tally_result *cut = test_reduced(table->context, plan, test_table_cut(table, edges, 9), NULL);
  cr_expect_eq(test_position(cut, "p").index[0], 650);
}
