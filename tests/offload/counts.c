/* What a call costs in launches, copies and allocations. */
#include "compare.h"

TEST_SUITE(counts);

typedef struct cost {
  int64_t launches, uploads, downloads, allocations;
} cost;

static cost cost_of(tally_context *context, const tally_plan *plan, const tally_blocks *blocks,
                    const tally_value *params, double expected) {
  const tally_statistics before = test_statistics(context);
  EXPECT_REAL(test_reduced(context, plan, blocks, params), "s", expected);
  const tally_statistics after = test_statistics(context);
  return (cost){after.launches - before.launches, after.copies_to_device - before.copies_to_device,
                after.copies_to_host - before.copies_to_host,
                after.allocations - before.allocations};
}

/* One launch, this many copies to the device, none back and no allocation. */
#define EXPECT_UPLOADS(measured, expected)                                                         \
  do {                                                                                             \
    const cost spent = (measured);                                                                 \
    cr_expect_eq(spent.launches, 1);                                                               \
    cr_expect_eq(spent.uploads, expected, "%" PRId64 " uploads", spent.uploads);                   \
    cr_expect_eq(spent.downloads + spent.allocations, 0);                                          \
  } while (0)

static const tally_schema *schema(void) { return test_schema(1, "x", "a b c", "v"); }

/* `count` blocks, each of `extent` ones, with v = 2. */
static void refill(tally_context *context, tally_blocks *blocks, int64_t count, int64_t extent) {
  const tally_view view = {test_upload(context, &(double){1}, 8), &(int64_t){0}};
  tally_blocks_clear(blocks);
  for (int64_t b = 0; b < count; b++)
    test_add_block(blocks, &(tally_block){{extent}, .views = &view, .params = &(tally_value){2}});
}

static tally_blocks *ones(tally_context *context, int64_t count, int64_t extent) {
  tally_blocks *blocks = test_blocks(schema(), TALLY_DEVICE);
  refill(context, blocks, count, extent);
  return blocks;
}

Test(counts, one_launch_covers_any_number_of_blocks) {
  tally_context *context = device_context((tally_context_options){.threads = 8});
  const tally_plan *plan = test_plan(schema(), "s = sum(x)");
  const int64_t counts[] = {1, 100, test_scale(1000000, 15000)};
  for (int c = 0; c < COUNT_OF(counts); c++) {
    const tally_blocks *blocks = ones(context, counts[c], 3);
    cr_expect_eq(cost_of(context, plan, blocks, NULL, 3.0 * (double)counts[c]).launches, 1);
    EXPECT_UPLOADS(cost_of(context, plan, blocks, NULL, 3.0 * (double)counts[c]), 0);
  }
}

Test(counts, alternating_plans_and_lists_are_uploaded_once) {
  tally_context *context = device_context((tally_context_options){0});
  const tally_plan *plans[] = {test_plan(schema(), "s = sum(x)"),
                               test_plan(schema(), "s = sum(x * v)")};
  const tally_blocks *lists[] = {ones(context, 1, 10), ones(context, 2, 10), ones(context, 3, 10)};
  for (int round = 0; round < 2; round++)
    for (int p = 0; p < COUNT_OF(plans); p++)
      for (int l = 0; l < COUNT_OF(lists); l++) {
        const cost spent_now = cost_of(context, plans[p], lists[l], NULL, 10 * (p + 1) * (l + 1));
        if (round == 0)
          cr_expect_gt(spent_now.uploads, 0);
        else
          EXPECT_UPLOADS(spent_now, 0);
      }
  EXPECT_UPLOADS(cost_of(context, test_plan(schema(), "s = sum( x )"), lists[0], NULL, 10), 0);
}

Test(counts, a_parameter_is_uploaded_only_where_it_is_used) {
  tally_context *context = device_context((tally_context_options){0});
  const tally_plan *plan = test_plan(schema(), "s = c * sum(x * a + v * b)");
  const tally_blocks *blocks = ones(context, 2, 5);
  cost_of(context, plan, blocks, (tally_value[]){{1}, {1}, {1}}, 30);
  EXPECT_UPLOADS(cost_of(context, plan, blocks, (tally_value[]){{1}, {1}, {2}}, 60), 0);
  EXPECT_UPLOADS(cost_of(context, plan, blocks, (tally_value[]){{3}, {1}, {2}}, 100), 1);
  EXPECT_UPLOADS(cost_of(context, plan, blocks, (tally_value[]){{3}, {4}, {2}}, 220), 1);
  EXPECT_UPLOADS(cost_of(context, plan, blocks, (tally_value[]){{3}, {4}, {2}}, 220), 0);
}

Test(counts, a_regrid_uploads_the_table_and_allocates_nothing) {
  tally_context *context = device_context((tally_context_options){0});
  const tally_plan *plan = test_plan(schema(), "s = sum(x)");
  tally_blocks *blocks = ones(context, 9, 1);
  cost_of(context, plan, blocks, NULL, 9);
  for (int count = 8; count > 5; count--) {
    refill(context, blocks, count, 4);
    EXPECT_UPLOADS(cost_of(context, plan, blocks, NULL, 4 * count), 1);
  }
}

Test(counts, more_plans_than_the_cache_holds_stay_right) {
  tally_context *context = device_context((tally_context_options){.threads = 2});
  const tally_blocks *blocks = ones(context, 2, 3);
  for (int i = 0; i < 100; i++) {
    const int factor = 2 + i % 50;
    const tally_plan *plan = test_plan(schema(), test_format("s = sum(x * %d)", factor));
    cr_expect_eq(cost_of(context, plan, blocks, NULL, 6 * factor).uploads >= 2, true);
  }
}

Test(counts, cached_tables_give_way_to_the_workspace_limit) {
  enum { LIMIT = 20000 };
  tally_context *context = device_context((tally_context_options){.workspace_limit = LIMIT});
  const tally_plan *plan = test_plan(schema(), "s = sum(x)");
  for (int extent = 1; extent < 8; extent++) {
    cost_of(context, plan, ones(context, 100, extent), NULL, 100 * extent);
    cr_expect_leq(test_statistics(context).workspace_bytes, LIMIT);
  }
  EXPECT_ERROR(tally_reduce(context, ones(context, 1000, 1), NULL, test_result(plan), &error),
               TALLY_ERROR_MEMORY, "workspace_limit");
}
