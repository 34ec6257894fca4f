/* What may share memory. The answers come from marking bytes. */
#include "steps/settings.h"

TEST_SUITE(overlap);

enum { ARENA_BYTES = 1 << 13 };

typedef struct strided {
  int64_t first, strides[3];
} strided;

/* Adds 1 to the count of each of the view's bytes. */
static void cover(uint8_t *counts, const strided *view, const int64_t *extent, int64_t size) {
  int64_t index[3] = {0};
  do
    for (int64_t b = 0; b < size; b++)
      counts[view->first + offset_of(3, view->strides, index) + b]++;
  while (next_index(3, extent, index));
}

static strided random_view(test_random *random, int64_t size) {
  const int64_t unit = test_random_one_in(random, 4) ? 1 : size;
  strided view = {ARENA_BYTES / 2 + unit * test_random_between(random, 0, 30)};
  for (int d = 0; d < 3; d++) view.strides[d] = unit * test_random_between(random, -24, 24);
  return view;
}

static tally_blocks *list_views(setting on, const tally_schema *schema, const char *base,
                                const int64_t *extent, const strided *views, int64_t count) {
  tally_blocks *blocks = test_blocks(schema, on.memory);
  for (const strided *view = views; view < views + count; view++)
    test_add_block(blocks,
                   &(tally_block){.extent = {extent[0], extent[1], extent[2]},
                                  .views = &(tally_view){base + view->first, view->strides}});
  return blocks;
}

static bool is_same(const strided *a, const strided *b, const int64_t *extent) {
  for (int d = 0; d < 3; d++)
    if (extent[d] > 1 && a->strides[d] != b->strides[d]) return false;
  return a->first == b->first;
}

Test(overlap, any_two_views_are_refused_just_if_they_share_a_byte) {
  const setting on = make_setting(2);
  const char *base = place(packed_array(on, TALLY_U8, ARENA_BYTES)).data;
  const tally_schema *schema = test_schema(3, "x:i32", NULL, NULL);
  const tally_plan *plan = step_plan(schema, "y = x + 1");
  test_random random = {test_seed(7)};
  int64_t refused = 0;
  const int64_t rounds = count_rounds(1500);
  for (int64_t round = 0; round < rounds; round++) {
    const size_t mark = test_mark();
    int64_t extent[3];
    for (int d = 0; d < 3; d++) extent[d] = test_random_between(&random, 1, 3);
    const strided in = random_view(&random, 4);
    strided out = random_view(&random, 4);
    if (test_random_one_in(&random, 3)) memcpy(out.strides, in.strides, sizeof in.strides);
    if (test_random_one_in(&random, 8)) out.first = in.first;
    uint8_t read[ARENA_BYTES] = {0}, written[ARENA_BYTES] = {0};
    cover(read, &in, extent, 4);
    cover(written, &out, extent, 4);
    bool clash = false;
    const bool same = is_same(&in, &out, extent);
    for (int b = 0; b < ARENA_BYTES; b++)
      clash |= (written[b] > 1) | (written[b] && read[b] && !same);
    const tally_status status =
        tally_map(on.context, plan, list_views(on, schema, base, extent, &in, 1), NULL,
                  list_views(on, schema, base, extent, &out, 1), NULL);
    cr_assert_eq(status, clash ? TALLY_ERROR_ARGUMENT : TALLY_OK, "round %" PRId64, round);
    refused += clash;
    test_release(mark);
  }
  cr_expect(refused > rounds / 5 && refused < rounds * 4 / 5);
}

/* Cuts one component of an array of pairs into boxes, and maps them to the other and in place. Then
 * it moves one box by a cell. */
static void check_boxes(const int64_t *boxes, const int64_t *extent, int moves) {
  const size_t mark = test_mark();
  const setting on = {test_context_on("cpu", &(tally_context_options){.threads = 1}), TALLY_HOST};
  const int64_t count = element_count(3, boxes), row = 2 * boxes[2] * extent[2];
  const strided whole = {0, {row * boxes[1] * extent[1], row, 2}};
  const char *base = test_array(whole.strides[0] * (boxes[0] * extent[0] + 1), 1);
  strided *views = test_array(count, sizeof *views);
  test_random random = {test_seed(8)};
  int64_t index[3] = {0};
  for (int64_t b = 0; b < count; b++, next_index(3, boxes, index)) {
    const int64_t other = test_random_between(&random, 0, b);
    views[b] = views[other];
    views[other] = whole;
    for (int d = 0; d < 3; d++) views[other].first += index[d] * extent[d] * whole.strides[d];
  }
  const tally_schema *schema = test_schema(3, "x:u8", NULL, NULL);
  const tally_plan *plan = step_plan(schema, "y = x + 1");
  const tally_blocks *from = list_views(on, schema, base, extent, views, count);
  ASSERT_OK(tally_map(on.context, plan, from, NULL, from, &error));
  ASSERT_OK(tally_map(on.context, plan, from, NULL,
                      list_views(on, schema, base + 1, extent, views, count), &error));
  for (int64_t b = 0; b < whole.strides[0] * boxes[0] * extent[0]; b++)
    if (base[b] != 1 + b % 2) cr_assert_fail("byte %" PRId64 " is %d", b, base[b]);

  for (int move = 0; move < moves; move++) {
    strided *moved = &views[test_random_between(&random, 0, count - 1)];
    const strided before = *moved;
    moved->first =
        views[(moved - views + 1) % count].first + (extent[move % 3] - 1) * whole.strides[move % 3];
    const tally_blocks *other = list_views(on, schema, base + 1, extent, views, count);
    EXPECT_ERROR(tally_map(on.context, plan, from, NULL, other, &error), TALLY_ERROR_ARGUMENT,
                 "overlaps output column");
    moved->first--; /* the output is now apart from the others, but on the inputs */
    other = list_views(on, schema, base + 1, extent, views, count);
    EXPECT_ERROR(tally_map(on.context, plan, from, NULL, other, &error), TALLY_ERROR_ARGUMENT,
                 "overlaps input column");
    *moved = before;
  }
  test_release(mark);
}

Test(overlap, boxes_of_one_array_are_told_apart) {
  if (!test_on_cpu()) cr_skip_test("the check is the same for every target");
  check_boxes((int64_t[]){6, 5, 7}, (int64_t[]){3, 4, 2}, 30);
  check_boxes((int64_t[]){1, 9, 9}, (int64_t[]){5, 2, 3}, 30);
  /* Every one of these spans nearly the whole array, which makes 2 x 10^8 pairs. */
  check_boxes((int64_t[]){1, 1, TEST_INSTRUMENTED ? 2000 : 20000}, (int64_t[]){2, 2, 1}, 0);
}

Test(overlap, a_refused_call_names_both_views_and_writes_nothing) {
  const setting on = make_setting(0);
  array *data = packed_array(on, TALLY_I64, 20);
  const int64_t *base = place(data).data;
  const tally_schema *schema = test_schema(1, "n:i64 m:i64", NULL, NULL);
  tally_blocks *from = test_blocks(schema, on.memory), *to = test_blocks(schema, on.memory);
  test_add_block(from, &(tally_block){.extent = {9}, .views = (tally_view[]){{base}, {base + 10}}});
  test_add_block(to, &(tally_block){.extent = {9}, .views = (tally_view[]){{base}, {base + 11}}});
  const tally_plan *plan = step_plan(schema, "where n; a = n; b = m");
  const char *both = "output column 'm' of block 0 overlaps input column 'm' of block 0";
  int64_t count = -1;
  EXPECT_ERROR(tally_map(on.context, plan, from, NULL, to, &error), TALLY_ERROR_ARGUMENT, both);
  EXPECT_ERROR(tally_scan(on.context, plan, from, NULL, NULL, to, &error), TALLY_ERROR_ARGUMENT,
               both);
  EXPECT_ERROR(tally_compact(on.context, plan, from, NULL, to, &count, &error),
               TALLY_ERROR_ARGUMENT, both);
  EXPECT_ERROR(tally_find_all(on.context, plan, from, NULL, (int64_t *)base + 8, 2, &count, &error),
               TALLY_ERROR_ARGUMENT, "`numbers` overlaps input column 'n'");

  tally_blocks_clear(to);
  test_add_block(to, &(tally_block){.extent = {9}, .views = (tally_view[]){{base + 10}, {base}}});
  EXPECT_ERROR(tally_compact(on.context, plan, from, NULL, to, &count, &error),
               TALLY_ERROR_ARGUMENT, "overlaps input");
  cr_expect_eq(count, -1);
  expect_array(data);
}
