/* The CPU stops reading once `any` and `all` are decided, and nothing else shows it. */
#include "tools/pages.h"
#include "tools/sweep.h"

TEST_SUITE(stopping);

Test(stopping, elements_far_beyond_a_decision_are_not_read) {
  enum { PAGES = 4096, READABLE = 64 };
  tally_context *context = test_context_on("cpu", &(tally_context_options){.threads = 1});
  const char *const columns[] = {"x:u8", "x:f32", "x"};
  for (int c = 0; c < COUNT_OF(columns); c++) {
    const tally_schema *schema = test_schema(1, columns[c], NULL, NULL);
    char *x = forbidden_pages(PAGES);
    permit_pages(x, READABLE);
    memset(x + 16, 1, 8);
    const int64_t count = PAGES * page_size() / (int64_t)test_type_size(schema->columns->type);
    tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
    test_add_block(blocks, &(tally_block){.extent = {count}, .views = &(tally_view){x}});
    const tally_plan *plan = test_plan(schema, "a = any(x); b = all(x); c = count(x > 0) > 0");
    tally_result *result = test_reduced(context, plan, blocks, NULL);
    EXPECT_INTEGER(result, "a", 1);
    EXPECT_INTEGER(result, "b", 0);
    EXPECT_INTEGER(result, "c", 1);
  }
}

static void check_both_ends(test_table *table) {
  const int64_t count = table->count;
  int32_t *n = test_column(table, "n");
  n[0] = 1;
  n[count - 1] += 2;
  tally_result *result = test_run(table, "first = any(n & 1); last = all(n < 2)");
  EXPECT_INTEGER(result, "first", 1);
  EXPECT_INTEGER(result, "last", 0);
  result = test_run(table, "some = any(n); none = any(n > 3)");
  EXPECT_INTEGER(result, "some", 1);
  EXPECT_INTEGER(result, "none", 0);
  /* These need their whole counts and sums. */
  EXPECT_INTEGER(test_run(table, "some = any(n); a = count(n)"), "a", count > 1 ? 2 : 1);
  EXPECT_INTEGER(test_run(table, "a = any(n) + count(n)"), "a", count > 1 ? 3 : 2);
  EXPECT_INTEGER(test_run(table, "a = count(n) == 2"), "a", count > 1);
  EXPECT_INTEGER(test_run(table, "a = sum((n & 1) - (n >> 1)) != 0"), "a", 0);
}

Test(stopping, waits_for_every_output) { sweep("n:i32", check_both_ends); }

static int fail_at_the_end(void *count, const void *block_data, const tally_tile *tile,
                           void *values) {
  (void)block_data;
  for (int64_t i = 0; i < tile->count; i++) ((double *)values)[i] = 1;
  return tile->index[0] + tile->count == *(const int64_t *)count;
}

Test(stopping, does_not_hide_the_failure_of_a_later_callback) {
  int64_t count = many_elements();
  tally_schema *schema = test_schema(1, "x", NULL, NULL);
  *(tally_column *)schema->columns = (tally_column){"x", TALLY_F64, fail_at_the_end, &count};
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){.extent = {count}, .views = &(tally_view){NULL}});
  tally_context *context = test_context_on("cpu", &(tally_context_options){.threads = 1});
  tally_result *result = test_result(test_plan(schema, "a = any(x)"));
  EXPECT_ERROR(tally_reduce(context, blocks, NULL, result, &error), TALLY_ERROR_CALLBACK, "'x'");
}

Test(stopping, does_not_hide_a_later_overflow) {
  test_table *table = test_table_create(test_context(NULL), "n:i64", many_elements());
  int64_t *n = table->columns[0];
  n[0] = 1;
  n[table->count - 1] = INT64_MAX;
  tally_result *result = test_result(test_plan(table->schema, "a = any((n * n) % 3)"));
  EXPECT_ERROR(tally_reduce(table->context, test_table_blocks(table), NULL, result, &error),
               TALLY_ERROR_RANGE, "overflow");
}
