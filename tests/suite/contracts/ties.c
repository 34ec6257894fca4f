/* Ties go to the lowest global index, in the caller's order of dimensions, then to the lowest id.
 */
#include "tools/sweep.h"

TEST_SUITE(ties);

static void check_plateau(test_table *table) {
  fill_reals(table, "x", 1);
  tally_result *result = test_run(
      table, "p = argmax(x); q = argmin(int(x)); late = argmax(x * (index(0) >= hi(0) / 3))\n"
             "odd = argmin(x where index(0) % 7 == hi(0) % 7)");
  EXPECT_POSITION(result, "p", 0, 0);
  EXPECT_POSITION(result, "q", 0, 0);
  EXPECT_POSITION(result, "late", 0, (table->count + 1) / 3);
  EXPECT_POSITION(result, "odd", 0, (table->count - 1) % 7);
}

Test(ties, the_first_of_equal_values) { sweep("x", check_plateau); }

Test(ties, for_any_thread_count) {
  for (int threads = 1; threads <= test_scale(7, 1); threads++) {
    tally_context *context = test_context(&(tally_context_options){.threads = threads});
    check_plateau(test_table_create(context, "x", 20));
    check_plateau(test_table_create(context, "x", many_elements()));
  }
}

/* In memory, (n - 1, 0) comes before (0, n - 1) in some of these layouts and after it in others. */
Test(ties, the_order_in_memory_does_not_matter) {
  tally_context *context = test_context(NULL);
  const tally_schema *schema = test_schema(2, "x", NULL, NULL);
  const tally_plan *plan = test_plan(
      schema, "p = argmax(x); q = argmin(x where x); r = argmax(sqrt(-x)); s = argmax(int(x))");
  const int64_t sides[] = {2, 9, test_scale(500, 70)};
  for (int variant = 0; variant < 8 * COUNT_OF(sides); variant++) {
    const size_t mark = test_mark();
    const int64_t n = sides[variant / 8];
    const int64_t down = (variant & 1 ? 1 : n) * (variant & 2 ? -1 : 1),
                  across = (variant & 1 ? n : 1) * (variant & 4 ? -1 : 1);
    const int64_t first = (n - 1) * ((down < 0 ? -down : 0) + (across < 0 ? -across : 0));
    double *x = test_array(n * n, sizeof *x);
    for (int64_t i = 0; i < n; i++) x[first + i * down + (n - 1 - i) * across] = 1;
    const tally_view view = {(double *)test_upload(context, x, 8 * n * n) + first,
                             (const int64_t[]){8 * down, 8 * across}};
    tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
    test_add_block(blocks, &(tally_block){.extent = {n, n}, .views = &view});
    tally_result *result = test_reduced(context, plan, blocks, NULL);
    test_note("side %" PRId64 ", strides %" PRId64 " and %" PRId64, n, down, across);
    for (const char *name = "pqrs"; *name; name++)
      EXPECT_POSITION(result, test_format("%c", *name), 0, 0, n - 1);
    test_release(mark);
  }
}

Test(ties, index_then_id_in_any_order_of_blocks_calls_and_merges) {
  tally_context *context = test_context(NULL);
  const tally_schema *schema = test_schema(2, "x", NULL, "label:i64");
  const tally_plan *plan = test_plan(schema, "p = argmax(x); there = at(p, label)");
  const tally_view view = {test_upload(context, &(const double){1}, 8), (const int64_t[]){0, 0}};
  const int64_t places[][3] = {{-3, 4, -1}, {-3, 4, 2}, {-3, 5, -8}, {-2, -9, -9}}; /* origin, id */
  for (int turn = 0; turn < 8; turn++) {
    tally_blocks *all = test_blocks(schema, test_info(context).memory);
    tally_result *added = test_result(plan), *merged = test_result(plan);
    for (int k = 0; k < 4; k++) {
      const int b = (turn + (turn < 4 ? k : 4 - k)) % 4;
      const tally_block block = {.extent = {3, 5},
                                 .origin = {places[b][0], places[b][1]},
                                 .id = places[b][2],
                                 .views = &view,
                                 .params = &(tally_value){.integer = 10 + b}};
      tally_blocks *one = test_blocks(schema, test_info(context).memory);
      test_add_block(all, &block);
      test_add_block(one, &block);
      test_reduce(context, one, NULL, added);
      ASSERT_OK(tally_result_merge(merged, test_reduced(context, plan, one, NULL), &error));
    }
    tally_result *whole = test_reduced(context, plan, all, NULL);
    EXPECT_POSITION(whole, "p", -1, -3, 4);
    EXPECT_INTEGER(whole, "there", 10);
    EXPECT_SAME(plan, added, whole);
    EXPECT_SAME(plan, merged, whole);
  }
}

/* Fortran order with short first dimensions, where the ties lie in only some of the rows. */
Test(ties, among_short_leading_dimensions) {
  tally_context *context = test_context(NULL);
  const tally_schema *schema = test_schema(3, "x", NULL, NULL);
  const tally_plan *plan = test_plan(schema, "p = argmax(x); there = at(p, index(2))");
  test_random random = {test_seed(3)};
  for (int64_t round = 0; round < test_rounds(test_scale(200, 5)); round++) {
    const size_t mark = test_mark();
    const int64_t a = test_random_between(&random, 1, 5), b = test_random_between(&random, 1, 7),
                  c = test_random_between(&random, 1, 3000),
                  lowest = test_random_between(&random, 0, a * b - 1),
                  rarity = INT64_C(1) << test_random_between(&random, 0, 10);
    double *x = test_array(a * b * c, sizeof *x);
    int64_t first = 0; /* as numbered in C order */
    for (int64_t n = a * b * c - 1; n >= lowest * c; n--)
      if (test_random_one_in(&random, rarity))
        x[n / c / b + a * (n / c % b + n % c * b)] = 1, first = n;
    const tally_view view = {test_upload(context, x, 8 * a * b * c),
                             (const int64_t[]){8, 8 * a, 8 * a * b}};
    tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
    test_add_block(blocks, &(tally_block){.extent = {a, b, c}, .views = &view});
    tally_result *result = test_reduced(context, plan, blocks, NULL);
    test_note("round %" PRId64, round);
    EXPECT_POSITION(result, "p", 0, first / c / b, first / c % b, first % c);
    EXPECT_INTEGER(result, "there", first % c);
    test_release(mark);
  }
}
