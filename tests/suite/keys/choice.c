/* The CPU's own choice of strategy and threads, on both sides of each threshold. */
#include "keys/strategies.h"

#include <stdlib.h>

TEST_SUITE(key_strategies);

/* Sums 0, 1, 2, ... by keys that come in runs and hop about, and checks every cell. */
static tally_statistics check_sums(tally_context *context, int64_t count, int64_t nkeys,
                                   int64_t run) {
  const size_t mark = test_mark();
  NOTE_CASE("%" PRId64 " elements, %" PRId64 " keys, runs of %" PRId64, count, nkeys, run);
  test_table *table = test_table_create(context, "x k:i64", count);
  table->on_host = true;
  double *wanted = test_array(2 * nkeys, sizeof *wanted), *got = test_array(2 * nkeys, sizeof *got);
  for (int64_t i = 0; i < count; i++) {
    const int64_t k = ((int64_t *)table->columns[1])[i] = i / run * 7919 % nkeys;
    wanted[k] += ((double *)table->columns[0])[i] = (double)i;
    wanted[nkeys + k]++;
  }
  const tally_plan *plan = test_plan(
      table->schema, test_format("by k into %" PRId64 "; s = sum(x); n = count()", nkeys));
  const tally_array arrays[] = {{memset(got, POISON, 2 * (size_t)nkeys * sizeof *got)},
                                {got + nkeys}};
  ASSERT_OK(tally_reduce_into(context, plan, test_table_blocks(table), NULL, NULL, arrays, &error));
  EXPECT_NO_FAULT(memcmp(got, wanted, 2 * (size_t)nkeys * sizeof *got) ? "wrong sums" : NULL);
  test_release(mark);
  return test_statistics(context);
}

Test(key_strategies, runs_replicas_and_plain_sums) {
  tally_context *context = small_machine("cached", 1);
  const int64_t runs[] = {1, 2, 16, 17, 32, 33, 100, 5000};
  for (int i = 0; i < 2 * COUNT_OF(runs); i++)
    check_sums(context, 5000, i % 2 ? 100 : 9000, runs[i / 2]);
  for (int64_t nkeys = 8192; nkeys <= 8193; nkeys++) check_sums(context, 34000, nkeys, 2);
}

Test(key_strategies, threads_and_tables) {
  const int64_t counts[] = {100, 20000, 40000, 70000}, keys[] = {24, 26, 4000, 4200, 9000, 20000};
  for (int32_t threads = 1; threads <= 4; threads += 3) {
    tally_context *context = small_machine("", threads);
    for (int c = 0; c < COUNT_OF(counts); c++)
      for (int k = c % 2; k < COUNT_OF(keys); k += 2 - c / 3) {
        const int64_t used = check_sums(context, counts[c], keys[k], 1).threads;
        if (c == 0) cr_expect_eq(used, 1);
        if (c == 3 && keys[k] != 4200) cr_expect_eq(used, threads, "%s", test_current_note());
      }
  }
}

Test(key_strategies, many_keys_take_one_table_for_all_threads) {
  enum { NKEYS = 100000, TABLE_BYTES = 24 * NKEYS, THREADS = 4 };
  const tally_statistics chosen = check_sums(small_machine("", THREADS), NKEYS, NKEYS, 1);
  cr_expect_eq(chosen.threads, THREADS);
  cr_expect_lt(chosen.workspace_bytes, TABLE_BYTES * 3 / 2);
  cr_expect_gt(check_sums(small_machine("private", THREADS), 100, NKEYS, 1).workspace_bytes,
               THREADS * TABLE_BYTES);
}

/* Data beyond the caches is read at several places at once, which may be in the same block or not.
 */
Test(key_strategies, per_block_keys_read_at_several_places) {
  enum { BLOCKS = 3, EACH = 12000 };
  tally_context *context = small_machine("", 1);
  const tally_schema *schema = test_schema(1, "x", NULL, "level:i64");
  double *x = test_array(EACH, sizeof *x);
  for (int i = 0; i < EACH; i += 4) x[i] = 1;
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  for (int b = 0; b < BLOCKS; b++)
    test_add_block(
        blocks,
        &(tally_block){{EACH}, .views = &(tally_view){x}, &(tally_value){.integer = 1 + b / 2}});
  const tally_plan *plan = test_plan(schema, "by level into 3, x > 0; n = count()");
  const int64_t *n = read_integers(test_reduced(context, plan, blocks, NULL), "n");
  cr_expect_arr_eq(n, ((int64_t[]){0, 0, 18000, 6000, 9000, 3000}), 6 * sizeof *n);
  plan = test_plan(schema, "by level into 3; n = sum(x)");
  n = read_integers(test_reduced(context, plan, blocks, NULL), "n");
  cr_expect_arr_eq(n, ((int64_t[]){0, 6000, 3000}), 3 * sizeof *n);
}

/* A plan that only loads has no task to share the prefetches, and those places reach their ragged
 * tiles at different times. */
Test(key_strategies, bare_columns_read_at_several_ragged_places) {
  enum { BLOCKS = 7, EACH = 4001 };
  tally_context *context = small_machine("", 1);
  const tally_schema *schema = test_schema(1, "x:f32 k:i32", NULL, NULL);
  float *x = test_array(EACH, sizeof *x);
  int32_t *k = test_array(EACH, sizeof *k);
  for (int i = 0; i < EACH; i++) x[i] = 1, k[i] = i % 2;
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  for (int b = 0; b < BLOCKS; b++)
    test_add_block(blocks, &(tally_block){{EACH}, .views = (tally_view[]){{x}, {k}}});
  const tally_plan *plan = test_plan(schema, "by k into 2; s = sum(x)");
  const double *s = read_reals(test_reduced(context, plan, blocks, NULL), "s");
  cr_expect_arr_eq(s, ((double[]){BLOCKS * 2001, BLOCKS * 2000}), 2 * sizeof *s);
}

Test(key_strategies, an_unknown_name_is_refused) {
  tally_context *context = NULL;
  setenv("TALLY_STRATEGY", "cached, partitoned", 1);
  EXPECT_ERROR(tally_context_create(test_target(), NULL, &context, &error), TALLY_ERROR_ARGUMENT,
               "'partitoned' in TALLY_STRATEGY; did you mean 'partitioned'");
}
