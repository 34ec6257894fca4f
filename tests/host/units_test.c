/* Units cover the blocks evenly, and their merges follow one tree however they are shared out. */
#include "host/team/units.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static const tally_column column = {"x"};
static const tally_schema schema = {.columns = &column, .ncolumns = 1};

static tally_blocks *blocks_of(const int64_t *sizes, int count) {
  static const double x = 1;
  const tally_view view = {&x, (int64_t[]){0}};
  tally_blocks *blocks = NULL;
  cr_assert_eq(tally_blocks_create(&schema, TALLY_HOST, &blocks, NULL), TALLY_OK);
  for (int b = 0; b < count; b++) {
    const tally_block block = {.extent = {sizes[b]}, .views = &view};
    cr_assert_eq(tally_blocks_add(blocks, &block, 1, NULL), TALLY_OK);
  }
  return blocks;
}

Test(units, units_are_even_over_very_uneven_blocks) {
  tally_blocks *blocks = blocks_of((int64_t[]){1, 3000001, 0, 7, 65, 1000003, 2}, 7);
  const tally_units units = tally_units_of(blocks, 10);
  cr_assert_geq(units.nunits, 64);
  for (int32_t u = 0; u < units.nunits; u++) {
    const tally_boundary start = tally_part_start(&units, u, units.nunits);
    const int64_t size = tally_part_start(&units, u + 1, units.nunits).element - start.element;
    const tally_block_info box = tally_blocks_info(blocks, start.block);
    cr_expect(box.start <= start.element && start.element < box.start + box.count);
    cr_expect_lt(llabs(size - blocks->elements / units.nunits), 1024);
  }
  cr_expect_eq(tally_part_start(&units, units.nunits, units.nunits).element, blocks->elements);
  tally_blocks_destroy(blocks);
}

Test(units, the_number_of_units_is_bounded) {
  tally_blocks *few = blocks_of((int64_t[]){100}, 1);
  tally_blocks *many = blocks_of((int64_t[]){INT64_MAX / 4}, 1);
  cr_expect_eq(tally_units_of(few, 1000000).nunits, 1);
  const tally_units units = tally_units_of(many, 1);
  cr_expect_eq(units.nunits, 1 << TALLY_TREE_HEIGHT);
  cr_expect_gt(tally_part_start(&units, units.nunits - 1, units.nunits).element, INT64_MAX / 5);
  tally_blocks_destroy(few);
  tally_blocks_destroy(many);
}

/* A product of reals shows the order of its merges in its last bits. */
static double product_by(const tally_plan *plan, int32_t nthreads) {
  enum { UNITS = 1 << TALLY_TREE_HEIGHT };
  static tally_product states[UNITS];
  tally_forest whole = {0};
  for (int32_t t = 0; t < nthreads; t++) {
    tally_forest part = {0};
    for (int64_t u = tally_share_start(UNITS, t, nthreads);
         u < tally_share_start(UNITS, t + 1, nthreads); u++) {
      if (part.count == TALLY_MOST_SUBTREES) cr_assert_fail("no room for the next state");
      states[u] = tally_product_of(1 + sin((double)u) / 7);
      tally_forest_add(&part, plan, (tally_subtree){(int32_t)u, 1, (tally_word *)&states[u]});
    }
    for (int32_t s = 0; s < part.count; s++) tally_forest_add(&whole, plan, part.subtrees[s]);
  }
  cr_assert_eq(whole.count, 1);
  return tally_product_finish(*(tally_product *)whole.subtrees[0].state);
}

Test(units, any_number_of_threads_merges_in_the_same_order) {
  tally_plan *plan = NULL;
  cr_assert_eq(tally_plan_create(&schema, "p = prod(x)", NULL, &plan, NULL), TALLY_OK);
  const double alone = product_by(plan, 1);
  static const int32_t counts[] = {2, 3, 7, 96, 191, 4095, 4096};
  for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
    cr_expect_eq(product_by(plan, counts[i]), alone, "with %d threads", counts[i]);
  tally_plan_destroy(plan);
}
