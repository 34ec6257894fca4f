/* Bytes outside the views are never read: here they lie on pages that nobody may touch. A device
 * streams this memory. */
#include "tools/layout.h"
#include "tools/pages.h"
#include "tools/sweep.h"

TEST_SUITE(bounds);

/* Every other page is open. Each row of ones touches the start or the end of its page. */
static void check_rows(tally_context *context, tally_type type, int64_t rows, int64_t length,
                       int64_t step, bool at_end) {
  const size_t mark = test_mark();
  const int64_t page = page_size(), size = (int64_t)test_type_size(type);
  const int64_t strides[] = {2 * page, step * size}, span = (length - 1) * imaxabs(strides[1]);
  char *pages = forbidden_pages(2 * rows + 1) + page;
  char *first = pages + (at_end ? page - span - size : 0) + (step < 0 ? span : 0);
  for (int64_t r = 0; r < rows; r++) {
    permit_pages(pages + r * strides[0], 1);
    for (int64_t i = 0; i < length; i++)
      store_element(first + r * strides[0] + i * strides[1], type, 1, 1);
  }
  const tally_schema *schema =
      test_schema(2, test_format("x:%s", test_type_name(type)), NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks,
                 &(tally_block){.extent = {rows, length}, .views = &(tally_view){first, strides}});
  const tally_plan *plan =
      test_plan(schema, "a = sum(x) + var(x, x) + at(argmax(x), x) - min(x) + sum(x * x)");
  test_note("%" PRId64 " rows of %" PRId64 " %s, step %" PRId64, rows, length, test_type_name(type),
            step);
  EXPECT_REAL(test_reduced(context, plan, blocks, NULL), "a", (double)(2 * rows * length));
  EXPECT_REAL(test_reduced(context, test_plan(schema, "a = sum(x) + max(x)"), blocks, NULL), "a",
              (double)(rows * length + 1));
  test_release(mark);
}

Test(bounds, rows_between_forbidden_pages) {
  tally_context *context = test_context(NULL);
  const int64_t lengths[] = {1, 2, 3, 5, 7, 9, 15, 16, 17, 31, 33, 48, 63, 65, 129, 255},
                steps[] = {1, -1, 2};
  int64_t turn = 0;
  for (int type = TALLY_F64; type <= TALLY_I64; type++)
    for (int n = 0; n < COUNT_OF(lengths); n++)
      for (int variant = 0; variant < 4 * COUNT_OF(steps); variant++)
        if (turn++ % test_scale(1, 37) == 0)
          check_rows(context, (tally_type)type, variant & 1 ? 5 : 1, lengths[n], steps[variant / 4],
                     variant & 2);
}

Test(bounds, single_elements_between_forbidden_pages) {
  check_rows(test_context(NULL), TALLY_F64, 300, 1, 1, true);
  check_rows(test_context(NULL), TALLY_U8, 300, 40, 0, true);
}

static void check_array_end(test_table *table) {
  const int64_t bytes = table->count * (int64_t)sizeof(double), open = bytes / page_size() + 1;
  char *pages = forbidden_pages(open + 1);
  permit_pages(pages, open);
  table->columns[0] = pages + open * page_size() - bytes;
  table->on_host = true;
  fill_reals(table, "x", 2);
  EXPECT_REAL(test_run(table, "a = sum(x) + var(x) + max(x) - mean(x, x)"), "a",
              2 * (double)table->count);
}

Test(bounds, an_array_that_ends_at_a_forbidden_page) { sweep("x", check_array_end); }

Test(bounds, empty_blocks_are_not_read) {
  const tally_schema *schema = test_schema(2, "x", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks,
                 &(tally_block){.extent = {0, 9}, .views = &(tally_view){forbidden_pages(1)}});
  test_add_block(blocks,
                 &(tally_block){.extent = {1, 1}, .views = &(tally_view){&(const double){4}}});
  test_add_block(blocks, &(tally_block){.extent = {9, 0}, .views = &(tally_view){NULL}});
  EXPECT_REAL(test_reduced(test_context(NULL), test_plan(schema, "a = mean(x)"), blocks, NULL), "a",
              4);
}

Test(bounds, strides_beyond_32_bits) {
  const int64_t stride = (INT64_C(1) << 32) + page_size();
  char *pages = forbidden_pages(2 * stride / page_size() + 1);
  for (int i = 0; i < 3; i++) {
    permit_pages(pages + i * stride, 1);
    pages[i * stride] = (char)(1 << i);
  }
  const tally_schema *schema = test_schema(1, "up:u8 down:u8", NULL, NULL);
  const tally_view views[] = {{pages, &stride}, {pages + 2 * stride, &(int64_t){-stride}}};
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){.extent = {3}, .views = views});
  EXPECT_INTEGER(
      test_reduced(test_context(NULL), test_plan(schema, "a = sum(up * down + up)"), blocks, NULL),
      "a", 19);
}
