/* Lists of blocks, and their indices. */
#include "tools/sweep.h"

#include <stdlib.h>

TEST_SUITE(blocks);

Test(blocks, indices_and_bounds_are_global_and_64_bit) {
  tally_context *context = test_context(NULL);
  const int64_t far = INT64_C(1) << 60;
  const tally_schema *schema = test_schema(2, "unused", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  const tally_view none = {0};
  test_add_block(
      blocks,
      &(tally_block){.extent = {3, 50}, .origin = {-far, -20}, .id = INT64_MIN, .views = &none});
  test_add_block(blocks, &(tally_block){.extent = {4, 5},
                                        .origin = {far, INT64_MAX - 5},
                                        .id = INT64_MAX,
                                        .views = &none});
  tally_result *result = test_reduced(
      context,
      test_plan(
          schema,
          "a = min(index(0)); b = max(index(0)); c = min(lo(1)); d = min(hi(1)); e = max(hi(1))\n"
          "inner = count(lo(0) < index(0) < hi(0) and lo(1) < index(1) < hi(1)); p = "
          "argmax(index(1)); q = argmin(abs(index(1)))"),
      blocks, NULL);
  EXPECT_INTEGER(result, "a", -far);
  EXPECT_INTEGER(result, "b", far + 3);
  EXPECT_INTEGER(result, "c", -20);
  EXPECT_INTEGER(result, "d", 29);
  EXPECT_INTEGER(result, "e", INT64_MAX - 1);
  EXPECT_INTEGER(result, "inner", 48 + 6);
  EXPECT_POSITION(result, "p", INT64_MAX, far, INT64_MAX - 1);
  EXPECT_POSITION(result, "q", INT64_MIN, -far, 0);
}

Test(blocks, a_million_in_one_call) {
  enum { BATCH = 1000 };
  const int64_t count = test_scale(1000000, 3000);
  tally_context *context = test_context(NULL);
  const tally_schema *schema = test_schema(1, "x", NULL, "number:i64");
  const tally_view view = {test_upload(context, (const double[]){1, 2, 3}, 3 * sizeof(double))};
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  tally_block *batch = test_array(BATCH, sizeof *batch);
  tally_value *numbers = test_array(BATCH, sizeof *numbers);
  for (int64_t first = 0; first < count; first += BATCH) {
    for (int b = 0; b < BATCH; b++) {
      numbers[b].integer = first + b;
      batch[b] =
          (tally_block){.extent = {b % 4}, .id = first + b, .views = &view, .params = &numbers[b]};
    }
    ASSERT_OK(tally_blocks_add(blocks, batch, BATCH, &error));
  }
  tally_result *result = test_reduced(
      context, test_plan(schema, "a = sum(x); n = count(); p = argmax(x + number)"), blocks, NULL);
  EXPECT_REAL(result, "a", 2.5 * (double)count);
  EXPECT_INTEGER(result, "n", count / 4 * 6);
  EXPECT_POSITION(result, "p", count - 1, 2);
}

Test(blocks, more_than_2_to_the_32_elements) {
  if ((test_is_small() || TEST_INSTRUMENTED) && !getenv("TALLY_TEST_SLOW"))
    cr_skip_test("this is slow here; TALLY_TEST_SLOW=1 runs it");
  const int64_t count = (INT64_C(1) << 32) + 3;
  /* On emu, the barriers of larger teams would take twenty minutes. */
  tally_context *context = test_context(&(tally_context_options){.threads = test_on_emu()});
  const tally_schema *schema = test_schema(1, "x", NULL, "half");
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  test_add_block(
      blocks,
      &(tally_block){.extent = {count}, .views = &(tally_view){0}, .params = &(tally_value){0.5}});
  tally_result *result =
      test_reduced(context, test_plan(schema, "n = count(); a = sum(half)"), blocks, NULL);
  EXPECT_INTEGER(result, "n", count);
  EXPECT_REAL(result, "a", 0.5 * (double)count);
  cr_expect_eq(test_statistics(context).elements, count);
}

/* A back end that keeps a copy of the list must notice each change. */
Test(blocks, a_list_can_grow_be_cleared_and_be_refilled) {
  tally_context *context = test_context(NULL);
  const tally_schema *schema = test_schema(1, "x", NULL, "scale");
  const tally_plan *plan = test_plan(schema, "a = sum(scale * x)");
  double *x = test_upload(context, (const double[]){1, 2, 4, 8}, 4 * sizeof(double));
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  tally_view view = {x};
  tally_value scale = {.real = 1};
  const tally_block block = {.extent = {2}, .views = &view, .params = &scale};
  test_add_block(blocks, &block);
  view.data = x + 2; /* the list has its own copy */
  EXPECT_REAL(test_reduced(context, plan, blocks, NULL), "a", 3);
  test_add_block(blocks, &block);
  EXPECT_REAL(test_reduced(context, plan, blocks, NULL), "a", 15);
  tally_blocks_clear(blocks);
  scale.real = 10;
  test_add_block(blocks, &block);
  test_add_block(blocks, &block);
  EXPECT_REAL(test_reduced(context, plan, blocks, NULL), "a", 240);
  ASSERT_OK(tally_copy_in(context, x + 2, &(const double){0}, sizeof(double), &error));
  EXPECT_REAL(test_reduced(context, plan, blocks, NULL), "a", 160);
}

/* A new plan or list is likely to have the address of the one just destroyed. */
Test(blocks, a_context_remembers_nothing_of_destroyed_objects) {
  test_table *table = test_table_create(test_context(NULL), "x", 40);
  for (int turn = 1; turn <= 12; turn++) {
    const size_t mark = test_mark();
    fill_reals(table, "x", turn);
    table->on_host = turn > 6;
    const tally_plan *plan =
        test_plan(table->schema, test_format("a = sum(x %c %d)", turn % 2 ? '+' : '*', turn));
    EXPECT_REAL(test_reduced(table->context, plan, table_part(table, 0, turn), NULL), "a",
                turn * turn * (turn % 2 ? 2 : turn));
    test_release(mark);
  }
}

Test(blocks, serve_any_plan_with_the_same_columns) {
  test_table *table = test_table_create(test_context(NULL), "x n:i32", 5);
  fill_reals(table, "x", 2);
  const tally_blocks *blocks = test_table_blocks(table);
  const tally_plan *plan = test_plan(test_schema(0, "x n:i32", "q", NULL), "a = sum(q * x)");
  EXPECT_REAL(test_reduced(table->context, plan, blocks, &(tally_value){.real = 3}), "a", 30);
  EXPECT_INTEGER(
      test_reduced(table->context, test_plan(table->schema, "a = count(n == 0)"), blocks, NULL),
      "a", 5);
}
