/* What steps cost in launches and copies, and how the teams of a scan work together. */
#include "compare.h"

TEST_SUITE(device_steps);

static const tally_plan *step_plan(const tally_schema *schema, const char *text) {
  return test_plan_with(schema, text, &(tally_plan_options){.elementwise = 1});
}

/* Cuts the arrays into `count` matrices, one after another. With no `rows` they are vectors, which
 * a compaction writes. `y` may be NULL. */
static tally_blocks *matrices(const char *columns, const double *x, const double *y, int64_t count,
                              int64_t rows, int64_t width) {
  tally_blocks *blocks = test_blocks(test_schema(rows ? 2 : 1, columns, NULL, NULL), TALLY_DEVICE);
  const int64_t each = rows ? rows * width : width;
  for (int64_t at = 0; at < count * each; at += each)
    test_add_block(blocks, &(tally_block){.extent = {rows ? rows : width, rows ? width : 0},
                                          .views = (tally_view[]){{x + at}, {y ? y + at : NULL}}});
  return blocks;
}

/* 1, 2, 3, ... */
static double *counting(tally_context *context, int64_t count) {
  double *x = test_array(count, sizeof *x);
  for (int64_t i = 0; i < count; i++) x[i] = (double)(i + 1);
  return test_upload(context, x, count * (int64_t)sizeof *x);
}

static const double *downloaded(tally_context *context, const double *x, int64_t count) {
  return test_download(context, x, count * (int64_t)sizeof *x);
}

/* The call makes one launch and this many copies to the device, none back, and no allocation. */
#define EXPECT_UPLOADS(call, expected)                                                             \
  do {                                                                                             \
    const tally_statistics before = test_statistics(context);                                      \
    ASSERT_OK(call);                                                                               \
    const tally_statistics after = test_statistics(context);                                       \
    cr_expect_eq(after.copies_to_device - before.copies_to_device, expected, "%s", #call);         \
    cr_expect_eq(after.launches - before.launches, 1, "%s", #call);                                \
    cr_expect_eq(after.copies_to_host, before.copies_to_host, "%s", #call);                        \
    cr_expect_eq(after.allocations, before.allocations, "%s", #call);                              \
  } while (0)

#define EXPECT_FREE_REPEAT(call)                                                                   \
  do {                                                                                             \
    ASSERT_OK(call);                                                                               \
    EXPECT_UPLOADS(call, 0);                                                                       \
  } while (0)

enum { BLOCKS = 3, ROWS = 20, WIDTH = 37, COUNT = BLOCKS * ROWS * WIDTH };

Test(device_steps, a_repeated_step_is_one_launch_and_uploads_nothing) {
  tally_context *context = device_context((tally_context_options){.threads = 8});
  const tally_plan *plan = step_plan(test_schema(2, "x", NULL, NULL), "y = 2 * x; where x > 5");
  double *x = counting(context, COUNT), *y = counting(context, COUNT);
  const tally_blocks *from = matrices("x", x, NULL, BLOCKS, ROWS, WIDTH);
  const tally_blocks *to = matrices("x", y, NULL, BLOCKS, ROWS, WIDTH);
  EXPECT_FREE_REPEAT(tally_map(context, plan, from, NULL, to, &error));
  for (int32_t d = 0; d < 2; d++)
    EXPECT_FREE_REPEAT(
        tally_scan(context, plan, from, NULL, &(tally_scan_options){.dimension = d}, to, &error));
  tally_position first;
  EXPECT_FREE_REPEAT(tally_find_first(context, plan, from, NULL, &first, &error));
  int64_t counts[BLOCKS];
  EXPECT_FREE_REPEAT(
      tally_find_all(context, plan, from, NULL, (int64_t *)y, COUNT, counts, &error));
  int64_t *elsewhere = (int64_t *)counting(context, COUNT);
  EXPECT_UPLOADS(tally_find_all(context, plan, from, NULL, elsewhere, COUNT, counts, &error), 0);
  cr_expect(first.index[1] == 5 && counts[0] == COUNT - 5);
  to = matrices("x", y, NULL, BLOCKS, 0, COUNT / BLOCKS);
  EXPECT_FREE_REPEAT(tally_compact(context, plan, from, NULL, to, counts, &error));
  cr_expect_eq(downloaded(context, y, 1)[0], 6);
  to = matrices("x", x, NULL, BLOCKS, 0, COUNT / BLOCKS);
  EXPECT_FREE_REPEAT(tally_compact(context, plan, from, NULL, to, counts, &error));
}

Test(device_steps, only_a_new_initial_value_or_destination_is_uploaded) {
  tally_context *context = device_context((tally_context_options){.threads = 8});
  const tally_schema *schema = test_schema(2, "x", NULL, NULL);
  const tally_plan *plan = step_plan(schema, "y = x");
  const tally_blocks *from = matrices("x", counting(context, COUNT), NULL, 1, 1, COUNT);
  double *y[] = {counting(context, COUNT), counting(context, COUNT), counting(context, COUNT)};
  tally_blocks *to[] = {matrices("y", y[0], NULL, 1, 1, COUNT),
                        matrices("y", y[1], NULL, 1, 1, COUNT)};
  tally_value initial = {.real = 10};
  const tally_scan_options options = {.dimension = 1, .initial = &initial};
  for (int t = 0; t < 2; t++)
    ASSERT_OK(tally_scan(context, plan, from, NULL, &options, to[t], &error));
  EXPECT_UPLOADS(tally_scan(context, plan, from, NULL, &options, to[0], &error), 0);
  initial.real = 20;
  EXPECT_UPLOADS(tally_scan(context, plan, from, NULL, &options, to[1], &error), 1);
  initial.real = 30;
  tally_blocks_clear(to[1]);
  test_add_block(to[1], &(tally_block){.extent = {1, COUNT}, .views = &(tally_view){y[2]}});
  EXPECT_UPLOADS(tally_scan(context, plan, from, NULL, &options, to[1], &error), 2);
  for (int t = 0; t < COUNT_OF(y); t++) cr_expect_eq(downloaded(context, y[t], 2)[1], 13 + 10 * t);
}

Test(device_steps, records_beyond_the_workspace_limit_go_in_batches) {
  enum { MANY = 700, LIMIT = 120000 };
  tally_context *context =
      device_context((tally_context_options){.threads = 2, .workspace_limit = LIMIT});
  const tally_plan *plan = step_plan(test_schema(2, "x", NULL, NULL), "y = x; where int(x) & 1");
  const double *x = counting(context, 4L * MANY);
  const tally_blocks *blocks = matrices("x", x, NULL, MANY, 2, 2);
  int64_t counts[MANY];
  ASSERT_OK(tally_compact(context, plan, blocks, NULL, matrices("x", x, NULL, MANY, 0, 4), counts,
                          &error));
  ASSERT_OK(tally_scan(context, plan, blocks, NULL, NULL, blocks, &error));
  cr_expect_gt(test_statistics(context).launches, 6);
  const double *y = downloaded(context, x, 4L * MANY);
  for (int64_t b = 0; b < MANY; b++)
    cr_assert(counts[b] == 2 && y[4 * b + 1] == (double)(4 * b + 3) &&
              y[4 * b + 2] == (double)(8 * b + 4));
}

/* With small teams, or with an H100's number of them, these elements span several prefix tiles. */
enum { LONG = 300000 };

static void expect_long_scan(tally_context *context, int64_t width) {
  const size_t mark = test_mark();
  const int64_t rows = LONG / width, count = rows * width;
  const tally_plan *plan = step_plan(test_schema(2, "x", NULL, NULL), "y = x / 3");
  const tally_blocks *from = matrices("x", counting(context, count), NULL, 1, rows, width);
  const double *y = counting(context, count), *first = NULL;
  for (int repeat = 0; repeat < 2; repeat++) {
    ASSERT_OK(tally_scan(context, plan, from, NULL, NULL, matrices("y", y, NULL, 1, rows, width),
                         &error));
    const double *found = downloaded(context, y, count);
    if (!first) first = found;
    cr_expect_eq(memcmp((const char *)found, (const char *)first, count * sizeof *y), 0);
  }
  for (int64_t i = 0; i < count; i++) {
    const int64_t terms = i / width + 1;
    const double expected = (double)(terms * (i % width + 1 + i + 1)) / 6;
    if (!(fabs(first[i] - expected) <= 1e-14 * expected))
      cr_assert_fail("element %" PRId64 " of width %" PRId64 " is %.17g", i, width, first[i]);
  }
  test_release(mark);
}

Test(device_steps, long_lines_are_right_and_repeat_to_the_bit) {
  tally_context *context = device_context((tally_context_options){.threads = 2});
  const int64_t widths[] = {1, 3, 41};
  for (int w = 0; w < COUNT_OF(widths); w++) expect_long_scan(context, widths[w]);
}

Test(device_steps, a_scan_goes_on_in_another_launch_if_its_subtotals_do_not_fit) {
  tally_context *context =
      device_context((tally_context_options){.threads = 2, .workspace_limit = 200000});
  expect_long_scan(context, 41);
  cr_expect_gt(test_statistics(context).launches, 6);
}

/* Nearly all are kept, so each tile writes over the end of the one before it. */
Test(device_steps, a_compaction_in_place_overwrites_only_what_has_been_read) {
  tally_context *context = device_context((tally_context_options){.threads = 2});
  const tally_schema *schema = test_schema(2, "x y", NULL, NULL);
  const double *x = counting(context, LONG), *y = counting(context, LONG);
  const tally_blocks *from = matrices("x y", x, y, 1, 1, LONG);
  ASSERT_OK(tally_map(context, step_plan(schema, "a = x; b = -y"), from, NULL, from, &error));
  int64_t kept = 0;
  ASSERT_OK(tally_compact(context, step_plan(schema, "where int(x) & 1023"), from, NULL,
                          matrices("x y", x, y, 1, 0, LONG), &kept, &error));
  cr_assert_eq(kept, LONG - LONG / 1024);
  x = downloaded(context, x, kept), y = downloaded(context, y, kept);
  for (int64_t i = 0; i < kept; i++) {
    const int64_t expected = i + 1 + i / 1023;
    if (x[i] != (double)expected || y[i] != -x[i]) cr_assert_fail("element %" PRId64, i);
  }
}
