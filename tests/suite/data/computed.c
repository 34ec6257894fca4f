/* Columns that a callback fills. */
#include "tools/sweep.h"

#include <stdatomic.h>

TEST_SUITE(computed);

typedef struct source {
  _Atomic int64_t filled;
  int64_t failing_row;
} source;

enum { COLUMNS = 37, NEVER = -1000 };

/* block_data + 1000 id + 100 index(0) + index(1), as `type`. */
static int fill(source *from, const int64_t *offset, const tally_tile *tile, void *values,
                tally_type type) {
  int64_t index[] = {tile->index[0], tile->index[1]};
  for (int64_t i = 0; i < tile->count; i++, index[tile->dimension]++) {
    if (index[0] == from->failing_row) return 42;
    const int64_t value =
        (offset ? *offset : 0) + 1000 * tile->block_id + 100 * index[0] + index[1];
    if (type == TALLY_F64)
      ((double *)values)[i] = (double)value;
    else
      ((int64_t *)values)[i] = value;
  }
  from->filled += tile->count;
  return 0;
}

static int fill_real(void *user, const void *block_data, const tally_tile *tile, void *values) {
  return fill(user, block_data, tile, values, TALLY_F64);
}

static int fill_integer(void *user, const void *block_data, const tally_tile *tile, void *values) {
  return fill(user, block_data, tile, values, TALLY_I64);
}

static const tally_schema *computed_schema(source *from) {
  tally_schema *schema = test_schema(2, "x pressure phase:i64", NULL, "id:i64");
  tally_column *columns = (tally_column *)schema->columns;
  columns[1].fill = fill_real, columns[2].fill = fill_integer;
  columns[1].user = columns[2].user = from;
  return schema;
}

/* One block in C order and one in Fortran order. */
static tally_blocks *two_blocks(const tally_schema *schema, int64_t rows) {
  static const int64_t offset = 7;
  const double *zeros = test_array(rows * COLUMNS, sizeof *zeros);
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  for (int id = 1; id <= 2; id++) {
    const int64_t fortran[] = {8, 8 * rows};
    const tally_view views[] = {{zeros, id == 2 ? fortran : NULL}, {&offset}, {NULL}};
    test_add_block(blocks, &(tally_block){.extent = {rows, COLUMNS},
                                          .origin = {-2, 5},
                                          .id = id,
                                          .views = views,
                                          .params = &(tally_value){.integer = id}});
  }
  return blocks;
}

Test(computed, each_element_is_filled_once_with_its_index) {
  const int64_t heights[] = {1, 3, 100, 4000};
  for (int h = 0; h < 2 * COUNT_OF(heights); h++) {
    const int64_t rows = heights[h / 2], count = 2 * rows * COLUMNS;
    tally_context *context =
        test_context_on("cpu", &(tally_context_options){.threads = 3, .tile = h % 2 ? 16 : 0});
    source from = {.failing_row = NEVER};
    const tally_schema *schema = computed_schema(&from);
    const tally_plan *plan = test_plan(
        schema,
        "right = count(pressure + x - 7 == phase == 1000 * id + 100 * index(0) + index(1))\n"
        "top = max(pressure); again = sum(pressure - phase)");
    tally_result *result = test_reduced(context, plan, two_blocks(schema, rows), NULL);
    EXPECT_INTEGER(result, "right", count);
    EXPECT_REAL(result, "top", (double)(7 + 2000 + 100 * (rows - 3) + 4 + COLUMNS));
    EXPECT_REAL(result, "again", 7 * (double)count);
    cr_expect_eq(from.filled, 2 * count);
  }
}

Test(computed, serve_moments_positions_and_at) {
  source from = {.failing_row = NEVER};
  const tally_schema *schema = computed_schema(&from);
  const tally_plan *plan =
      test_plan(schema, "p = argmax(phase); there = at(p, pressure); spread = var(pressure + x)");
  tally_result *result =
      test_reduced(test_context_on("cpu", NULL), plan, two_blocks(schema, 3), NULL);
  EXPECT_POSITION(result, "p", 2, 0, 4 + COLUMNS);
  EXPECT_REAL(result, "there", 2011 + COLUMNS);
  EXPECT_NEAR(result, "spread", 250000 + 20000.0 / 3 + (COLUMNS * COLUMNS - 1) / 12.0, 1e-7);
}

Test(computed, one_that_the_plan_does_not_need_is_not_called) {
  source from = {.failing_row = NEVER};
  const tally_schema *schema = computed_schema(&from);
  const tally_plan_options options = {.outputs = (const char *[]){"n"}, .noutputs = 1};
  const tally_plan *plan = test_plan_with(schema, "a = sum(pressure); n = count(x == 0)", &options);
  EXPECT_INTEGER(test_reduced(test_context(NULL), plan, two_blocks(schema, 1), NULL), "n",
                 INT64_C(2) * COLUMNS);
  cr_expect_eq(from.filled, 0);
}

Test(computed, a_failure_leaves_the_result_as_it_was) {
  tally_context *context = test_context_on("cpu", &(tally_context_options){.threads = 3});
  source from = {.failing_row = NEVER};
  const tally_schema *schema = computed_schema(&from);
  const tally_plan *plan = test_plan(schema, "a = sum(pressure); n = count(); v = var(pressure)");
  const tally_blocks *blocks = two_blocks(schema, 4000);
  tally_result *result = test_reduced(context, plan, blocks, NULL),
               *expected = test_reduced(context, plan, blocks, NULL);
  for (from.failing_row = -2; from.failing_row < 3998; from.failing_row += 1333) {
    EXPECT_ERROR(tally_reduce(context, blocks, NULL, result, &error), TALLY_ERROR_CALLBACK,
                 "pressure");
    EXPECT_SAME(plan, result, expected);
  }
  from.failing_row = NEVER;
  EXPECT_SAME(plan, test_reduced(context, plan, blocks, NULL), expected);
  cr_expect_eq(test_statistics(context).calls, 3);
}

Test(computed, a_device_asks_for_an_array) {
  if (test_on_cpu()) cr_skip_test("needs a device");
  source from = {.failing_row = NEVER};
  const tally_schema *schema = computed_schema(&from);
  tally_result *result = test_result(test_plan(schema, "a = sum(pressure)"));
  EXPECT_ERROR(tally_reduce(test_context(NULL), two_blocks(schema, 1), NULL, result, &error),
               TALLY_ERROR_TARGET, "array");
  EXPECT_REAL(result, "a", 0);
}
