/* A nest puts the shortest strides innermost, and merges only the loops that have no gap. */
#include "layout/nest.h"

#include <criterion/criterion.h>

static tally_nest ordered(const int64_t *extent, const int64_t *strides, uint32_t always) {
  uint64_t distances[3];
  for (int d = 0; d < 3; d++) distances[d] = tally_stride_distance(strides[d]);
  tally_nest nest;
  tally_nest_order(&nest, 3, extent, distances, always);
  return nest;
}

static void expect_loops(const tally_nest *nest, int depth, const int32_t *dimensions,
                         const int64_t *extents) {
  cr_assert_eq(nest->depth, depth);
  cr_expect_arr_eq(nest->dimension, dimensions, depth * sizeof *dimensions);
  cr_expect_arr_eq(nest->extent, extents, depth * sizeof *extents);
}

Test(nest, a_packed_block_is_one_row_in_any_order) {
  const int64_t strides[] = {-8, -480, -24};
  tally_nest nest = ordered((int64_t[]){3, 7, 20}, strides, 0);
  expect_loops(&nest, 3, (int32_t[]){0, 2, 1}, (int64_t[]){3, 20, 7});
  cr_expect_eq(tally_nest_offset(&nest, (int64_t[]){1, 2, 3}, strides), -8 - 2 * 24 - 3 * 480);
  tally_nest_merge(&nest, tally_nest_gaps(&nest, strides));
  expect_loops(&nest, 1, (int32_t[]){0}, (int64_t[]){420});
}

Test(nest, a_gap_in_any_view_keeps_two_loops_apart) {
  const int64_t packed[] = {160, 32, 8}, padded_planes[] = {200, 32, 8};
  tally_nest nest = ordered((int64_t[]){6, 5, 4}, packed, 0);
  tally_nest_merge(&nest, tally_nest_gaps(&nest, packed) | tally_nest_gaps(&nest, padded_planes));
  expect_loops(&nest, 2, (int32_t[]){2, 0}, (int64_t[]){20, 6});
}

Test(nest, kept_loops_merge_only_with_each_other) {
  const int64_t packed[] = {160, 32, 8};
  tally_nest nest = ordered((int64_t[]){6, 5, 4}, packed, 0);
  nest.kept = 1 << 0 | 1 << 1;
  tally_nest_merge(&nest, tally_nest_gaps(&nest, packed));
  expect_loops(&nest, 2, (int32_t[]){2, 1}, (int64_t[]){4, 30});
}

Test(nest, a_dimension_of_one_has_a_loop_only_on_request) {
  const int64_t strides[] = {32, 32, 8};
  tally_nest nest = ordered((int64_t[]){6, 1, 4}, strides, 0);
  expect_loops(&nest, 2, (int32_t[]){2, 0}, (int64_t[]){4, 6});
  nest = ordered((int64_t[]){6, 1, 4}, strides, 1 << 1);
  expect_loops(&nest, 3, (int32_t[]){2, 1, 0}, (int64_t[]){4, 1, 6});
  nest = ordered((int64_t[]){1, 1, 1}, strides, 0);
  expect_loops(&nest, 1, (int32_t[]){2}, (int64_t[]){1});
}

Test(nest, a_row_whose_end_overflows_has_a_gap) {
  const int64_t strides[] = {0, INT64_MIN, INT64_C(1) << 62};
  const tally_nest nest = ordered((int64_t[]){1, 2, 2}, strides, 0);
  cr_expect_eq(tally_nest_gaps(&nest, strides), 1 << 1);
}
