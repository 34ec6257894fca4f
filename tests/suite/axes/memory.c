/* What an axis reduction reads, calls and allocates. */
#include "axes/field.h"
#include "tools/pages.h"

#include <stdatomic.h>

TEST_SUITE(axes_memory);

static const char *const guarded_plans[] = {"s = sum(x)", "s = sum(x * x + 1) / 2",
                                            "s = min(x) * count() * at(argmin(x), x)",
                                            "s = mean(x) * count()"};

/* Ones that fill a page to its end, or start at its start, between pages that cannot be read. */
static void check_guarded(tally_context *context, tally_type type, int64_t rows, int64_t columns,
                          const char *page, int variant) {
  const size_t mark = test_mark();
  const int64_t size = (int64_t)test_type_size(type);
  const tally_schema *schema =
      test_schema(2, test_format("x:%s", test_type_name(type)), NULL, NULL);
  const tally_view view = {variant % 2 ? page : page + page_size() - rows * columns * size};
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){.extent = {rows, columns}, .views = &view});
  const tally_plan *plan = test_plan(schema, guarded_plans[variant / 2 % COUNT_OF(guarded_plans)]);
  for (int d = 0; d < 2; d++) {
    const table got =
        table_into(context, plan, blocks, &(tally_axes){1, {d}, {0}, {d ? columns : rows}});
    for (int64_t c = 0; c < got.cells; c++)
      cr_assert_eq(got.values[c], (double)(d ? rows : columns));
  }
  test_release(mark);
}

Test(axes_memory, nothing_beyond_a_view_is_read) {
  const int64_t shapes[][2] = {{5, 2},   {7, 3},  {1, 5},  {3, 9},
                               {13, 17}, {2, 35}, {5, 67}, {33, 12}};
  char *page = forbidden_pages(3) + page_size();
  permit_pages(page, 1);
  for (int s = 0, variant = 0; s < strategy_count(); s++) {
    tally_context *context = context_with_strategy(strategy_name(s), 1);
    const tally_type type = s % 2 ? TALLY_F64 : TALLY_F32;
    const int64_t size = (int64_t)test_type_size(type);
    for (int64_t at = 0; at < page_size(); at += size) store_element(page + at, type, 1, 1);
    for (int k = 0; k < test_scale(COUNT_OF(shapes), 1); k++, variant++)
      for (int turn = 0; turn < test_scale(s ? 2 : 8, 1); turn++)
        check_guarded(context, type, shapes[k][0], shapes[k][1], page, variant + s + turn);
  }
}

/* Its table would take 2.4 MB. The block leaves the last cell unreached. */
Test(axes_memory, one_block_needs_no_table) {
  enum { CELLS = 50000, LIMIT = 400000 };
  if (!test_on_cpu()) cr_skip_test("a device's workspace is tested with its back end");
  tally_context *context = test_context(&(tally_context_options){.workspace_limit = LIMIT});
  const tally_schema *schema = test_schema(2, "x", NULL, NULL);
  const tally_plan *plan = test_plan(schema, "v = var(x)");
  const tally_view view = {(const double[]){1, 5}, (const int64_t[]){0, 8}};
  const tally_block block = {.extent = {CELLS - 1, 2}, .views = &view};
  const tally_axes axes = {1, {0}, {0}, {CELLS}};
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &block);
  const table got = table_into(context, plan, blocks, &axes);
  cr_expect(got.values[0] == 4 && got.values[CELLS - 2] == 4 && isnan(got.values[CELLS - 1]));
  cr_expect_leq(test_statistics(context).workspace_bytes, LIMIT);

  test_add_block(blocks, &block);
  got.values[0] = 7;
  EXPECT_ERROR(
      tally_reduce_into(context, plan, blocks, NULL, &axes, &(tally_array){got.values}, &error),
      TALLY_ERROR_MEMORY, "limit");
  cr_expect_eq(got.values[0], 7);
}

/* No two of its loops merge, so a device's strips hold far fewer elements than they could. */
Test(axes_memory, a_streamed_block_with_many_short_loops) {
  test_random random = {test_seed(50)};
  tally_context *context =
      test_context(&(tally_context_options){.threads = 2, .stream_bytes = 4000});
  const dataset data =
      random_field_data((field){4, {3, 40, 2, 3}, .on_host = true}, context, &random);
  const query asked = field_query(&data, ONE_SUM, "13");
  check_reduction(&asked, INTO_ARRAYS);
  cr_expect_leq(test_statistics(context).launches, 6); /* two for each of three batches */
}

typedef struct source {
  _Atomic int64_t filled;
  int64_t failing_row;
} source;

/* block_data + 100 index(0) + index(1) */
static int fill(void *user, const void *block_data, const tally_tile *tile, void *values) {
  source *from = user;
  int64_t index[] = {tile->index[0], tile->index[1]};
  for (int64_t i = 0; i < tile->count; i++, index[tile->dimension]++) {
    if (index[0] == from->failing_row) return 42;
    ((int64_t *)values)[i] = *(const int64_t *)block_data + 100 * index[0] + index[1];
  }
  from->filled += tile->count;
  return 0;
}

Test(axes_memory, a_computed_column_and_its_failure) {
  enum { ROWS = 37, WIDTH = 71, NEVER = -1000 };
  if (!test_on_cpu()) cr_skip_test("computed columns run on the CPU only");
  source from;
  tally_schema *schema = test_schema(2, "n:i64", NULL, NULL);
  *(tally_column *)schema->columns = (tally_column){"n", TALLY_I64, fill, &from};
  const tally_plan *plan = test_plan(schema, "s = sum(n)");
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){{ROWS, WIDTH}, {-2, 5}, 9, &(tally_view){&(int64_t){7}}});
  for (int variant = 0; variant < 2 * strategy_count(); variant++) {
    tally_context *context = context_with_strategy(strategy_name(variant / 2), 2);
    const int d = variant % 2;
    const tally_axes axes = {1, {d}, {d ? 5 : -2}, {d ? WIDTH : ROWS}};
    tally_result *result = test_result_along(plan, &axes);
    test_note("strategy '%s', keeping %d", strategy_name(variant / 2), d);
    from.filled = 0;
    from.failing_row = NEVER;
    test_reduce(context, blocks, NULL, result);
    cr_expect_eq(from.filled, (int64_t)ROWS * WIDTH);
    from.failing_row = ROWS - 3;
    EXPECT_ERROR(tally_reduce(context, blocks, NULL, result, &error), TALLY_ERROR_CALLBACK, "42");
    double sums[WIDTH];
    ASSERT_OK(tally_result_read(result, "s", &(tally_array){sums}, &error));
    for (int64_t c = 0; c < axes.extent[0]; c++) {
      const int64_t mean = d ? 7 + 100 * 16 + (5 + c) : 7 + 100 * (c - 2) + 40;
      cr_expect_eq(sums[c], (double)(mean * (d ? ROWS : WIDTH)), "%s", test_current_note());
    }
  }
}
