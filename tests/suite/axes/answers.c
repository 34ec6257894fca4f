/* Every kind of plan against the reference, over shapes, layouts, cuts and strategies. */
#include "axes/field.h"

#include <stdlib.h>

TEST_SUITE(axes);

static void check(tally_context *context, const char *strategy, field f, const char *kept,
                  plan_kind kind, int destinations, test_random *random) {
  const size_t mark = test_mark();
  test_note("keeping '%s', strategy '%s'", kept, strategy);
  const dataset data = random_field_data(f, context, random);
  const query asked = field_query(&data, kind, kept);
  check_reduction(&asked, destinations);
  test_release(mark);
}

static const char *const column_types[] = {"x w n:i64",    "x:f32 w:f32 n:i32", "x:f32 w n:i64",
                                           "x w:f32 n:i8", "x:f32 w:f32 n:i16", "x w n:i32"};

/* Rows and columns on both sides of the vectors, groups, warps, tiles, strips and blocked sums, and
 * of the lengths at which the strategy changes. */
static const int64_t matrices[][2] = {
    {1, 1},    {3, 2},    {70, 3},   {33, 257}, {2, 1025}, {1100, 2}, {16, 16},
    {1, 40},   {40, 1},   {5, 4},    {4, 5},    {17, 7},   {9, 8},    {8, 9},
    {7, 15},   {15, 17},  {19, 31},  {31, 32},  {32, 33},  {18, 63},  {63, 64},
    {65, 65},  {6, 127},  {5, 128},  {17, 129}, {9, 255},  {4, 256},  {5, 511},
    {16, 512}, {3, 513},  {5, 1023}, {4, 1024}, {2, 2049}, {255, 12}, {257, 20},
    {513, 6},  {1023, 3}, {1024, 3}, {2071, 3}, {130, 40}, {129, 40}};

static void check_matrices(const char *kept) {
  tally_context *context = test_context(NULL);
  test_random random = {test_seed(40)};
  for (int m = 0; m < test_scale(COUNT_OF(matrices), 7); m++)
    for (int turn = 0; turn < test_scale(3, 1); turn++) {
      const field f = {
          2, {matrices[m][0], matrices[m][1]}, .columns = column_types[(m + turn) % 2]};
      const plan_kind kind =
          turn ? (plan_kind)((m / 2 + 3 * turn) % EXTREMES) : (plan_kind)(EVERYTHING - m % 3);
      check(context, "", f, kept, kind, INTO_ARRAYS, &random);
    }
}

Test(axes, along_the_rows_of_matrices) { check_matrices("0"); }
Test(axes, along_the_columns_of_matrices) { check_matrices("1"); }

/* Each plan has kernels of its own for words and for floats, in both directions. */
Test(axes, every_kind_of_plan_on_short_and_long_rows) {
  static const int64_t shapes[][2] = {{19, 3}, {22, 2}, {11, 7}, {9, 37}, {40, 70}, {5, 270}};
  tally_context *context = test_context(NULL);
  test_random random = {test_seed(39)};
  for (int kind = 0; kind < COLUMNS; kind++)
    for (int v = 0; v < test_scale(4 * (int64_t)COUNT_OF(shapes), 1); v++) {
      const field f = {2, {shapes[v / 4][0], shapes[v / 4][1]}, .columns = column_types[v % 2]};
      check(context, "", f, v / 2 % 2 ? "1" : "0", (plan_kind)kind, INTO_ARRAYS, &random);
    }
}

/* Where rows are wide, a tile's need not be neighbours. */
Test(axes, indices_and_exact_mode_in_wide_rows) {
  static const char *const outputs[] = {"marks", "first", "best", "there", "total", "heavy"};
  test_random random = {test_seed(38)};
  tally_context *context = test_context(NULL);
  for (int variant = 0; variant < test_scale(8, 2); variant++) {
    const size_t mark = test_mark();
    const dataset data =
        random_field_data((field){2, {variant % 4 < 2 ? 19 : 140, 70}, {-4, 3}}, context, &random);
    query asked = field_query(&data, EVERYTHING, variant < 4 ? "1" : "0");
    asked.options =
        (tally_plan_options){outputs + variant % 2, COUNT_OF(outputs) - 1, .exact = variant % 2};
    test_note("variant %d", variant);
    check_reduction(&asked, INTO_ARRAYS);
    test_release(mark);
  }
}

Test(axes, every_strategy_on_every_set_of_axes) {
  static const char *const sets[] = {"0", "1", "2", "01", "20", "12", "210", ""};
  test_random random = {test_seed(41)};
  for (int s = 0; s < strategy_count(); s++) {
    tally_context *context = context_with_strategy(strategy_name(s), 1 + s % 2);
    for (int k = 0; k < COUNT_OF(sets); k++) {
      const field f = {3, {3, 21, 5}, {-2, 7, 0}, .layout = (box_layout)((s + k / 3) % 3)};
      check(context, strategy_name(s), f, sets[k], (plan_kind)((s + k) % PLAN_KINDS),
            test_is_small() ? INTO_ARRAYS << k % 2 : INTO_ARRAYS | INTO_RESULT, &random);
    }
  }
}

Test(axes, profiles_and_projections_of_many_boxes) {
  static const char *const sets[] = {"0", "1", "2", "21"};
  test_random random = {test_seed(42)};
  for (int s = 0; s < strategy_count(); s++) {
    tally_context *context = context_with_strategy(strategy_name(s), 1 + s % 3);
    for (int step = (int)test_scale(1, 2), k = s % step; k < COUNT_OF(sets); k += step) {
      const field f = {3, {20, 7, 6}, {-16, 0, 3}, {16, 4, 4}, GHOSTED, .on_host = k == 2};
      check(context, strategy_name(s), f, sets[k], (s + k) % 2 ? EVERYTHING : PLAIN_SUMS,
            INTO_ARRAYS | INTO_RESULT, &random);
    }
  }
}

Test(axes, components_of_boxes_with_ghost_cells) {
  static const plan_kind kinds[] = {NORMS, ONE_SUM, ONE_POSITION};
  test_random random = {test_seed(37)};
  const char *const strategies[] = {"", test_on_cpu() ? "folded,split" : ""};
  for (int s = 0; s < test_scale(2, 1); s++) {
    tally_context *context = context_with_strategy(strategies[s], 2);
    for (int k = 0; k < test_scale(COUNT_OF(kinds), 1); k++) {
      const field f = {
          4, {32, s ? 5 : 16, 15 + k % 2, 2}, {0}, {s ? 16 : 0}, GHOSTED, column_types[k % 2]};
      check(context, strategies[s], f, "3", kinds[k], INTO_ARRAYS, &random);
    }
  }
}

static field random_field(test_random *random) {
  field f = {(int)test_random_between(random, 1, test_random_one_in(random, 4) ? 8 : 4)};
  f.layout = test_random_one_in(random, 2) ? AWKWARD : test_random_between(random, 0, GHOSTED);
  if (f.ndims > 4 && f.layout == GHOSTED) f.layout = FORTRAN_ORDER;
  f.columns = column_types[test_random_between(random, 0, COUNT_OF(column_types) - 1)];
  f.on_host = test_random_one_in(random, 5);
  const bool cut = test_random_one_in(random, 3);
  const int first = (int)test_random_between(random, 0, f.ndims - 1);
  const int64_t scale = getenv("TALLY_TEST_SLOW") ? 40 : 1;
  for (int64_t k = 0, room = 1500 * scale; k < f.ndims; k++) {
    const int d = (int)((first + k) % f.ndims);
    const int64_t most = f.ndims > 4 || test_random_one_in(random, 2)
                             ? 4
                             : 80 * test_random_between(random, 1, scale);
    f.extent[d] = test_random_between(random, 1, most < room ? most : room);
    f.origin[d] = test_random_between(random, -9, 9);
    if (cut && k < 3) f.side[d] = test_random_between(random, (f.extent[d] + 2) / 3, f.extent[d]);
    room /= f.extent[d];
  }
  return f;
}

static void random_axes(test_random *random, int ndims, char *kept) {
  int count = 0;
  for (int d = 0; d < ndims; d++) {
    if (test_random_one_in(random, 2)) continue;
    const int64_t at =
        test_random_one_in(random, 3) ? test_random_between(random, 0, count) : count;
    kept[count++] = kept[at];
    kept[at] = (char)('0' + d);
  }
}

Test(axes, random_fields) {
  test_random random = {test_seed(43)};
  const int64_t rounds = test_scale(TEST_INSTRUMENTED ? 60 : 210, 12) / strategy_count();
  for (int s = 0; s < strategy_count(); s++) {
    tally_context *context = context_with_strategy(strategy_name(s), 1 + s % 2);
    for (int64_t round = 0; round < rounds; round++) {
      const field f = random_field(&random);
      char kept[TALLY_MAX_DIMS + 1] = {0};
      random_axes(&random, f.ndims, kept);
      check(context, strategy_name(s), f, kept,
            (plan_kind)test_random_between(&random, 0, EVERYTHING),
            (int)test_random_between(&random, INTO_ARRAYS, INTO_RESULT), &random);
    }
  }
}

Test(axes, cells_that_no_block_reaches_are_empty) {
  test_random random = {test_seed(44)};
  tally_context *context = test_context(NULL);
  for (int64_t side = 0; side <= 3; side += 3) {
    const dataset data =
        random_field_data((field){3, {5, 4, 18}, {2, 0, -3}, {side}}, context, &random);
    query asked = field_query(&data, EVERYTHING, "");
    asked.axes = (tally_axes){2, {0, 2}, {1, -5}, {8, 21}};
    check_reduction(&asked, INTO_ARRAYS);
  }
}

Test(axes, no_blocks_after_some) {
  test_random random = {test_seed(45)};
  dataset data = random_field_data((field){2, {9, 20}}, test_context(NULL), &random);
  const query asked = field_query(&data, EVERYTHING, "1");
  check_reduction(&asked, INTO_ARRAYS);
  tally_blocks_clear(data.blocks);
  data.count = 0;
  check_reduction(&asked, INTO_ARRAYS);
}
