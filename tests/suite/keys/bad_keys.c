/* Keys that are out of range, and callbacks that fail. */
#include "keys/strategies.h"
#include "tools/sweep.h"

TEST_SUITE(bad_keys);

enum { COUNT = 700, NKEYS = 4 };

static test_table *good_table(tally_context *context) {
  test_table *table = test_table_create(context, "x k:i64 keep:u8", COUNT);
  fill_reals(table, "x", 1);
  for (int i = 0; i < COUNT; i++) ((int64_t *)table->columns[1])[i] = i % NKEYS;
  memset(table->columns[2], 1, COUNT);
  return table;
}

/* Neither a result nor an array may change, and nor may the memory around the array. */
static void expect_refusal(tally_context *context, const tally_plan *plan,
                           const tally_blocks *blocks, tally_status status, const char *cause) {
  enum { ROOM = 1024 };
  tally_result *result = test_result(plan);
  EXPECT_ERROR(tally_reduce(context, blocks, NULL, result, &error), status, cause);
  cr_expect_eq(read_reals(result, "s")[1], 0);
  char *memory = poisoned(context, ROOM);
  const tally_array array = {memory + ROOM / 2, .memory = test_info(context).memory};
  EXPECT_ERROR(tally_reduce_into(context, plan, blocks, NULL, NULL, &array, &error), status, cause);
  cr_expect(is_poison(test_download(context, memory, ROOM), ROOM), "%s", test_current_note());
}

static void check_one_bad_key(tally_context *context) {
  const int64_t values[] = {NKEYS, -1, INT64_MIN, INT64_MAX, (int64_t)1 << 32, NKEYS + 1};
  const int64_t places[] = {0, COUNT - 1, 17, 255, 256, 511};
  for (int i = 0; i < test_scale(COUNT_OF(values), 3); i++) {
    test_table *table = good_table(context);
    ((int64_t *)table->columns[1])[places[i]] = values[i];
    const tally_blocks *blocks = test_table_blocks(table);
    const char *text = "by k into 4; s = sum(x)";
    expect_refusal(context, test_plan(table->schema, text), blocks, TALLY_ERROR_KEY,
                   test_format("'k' is %" PRId64 " at index (%" PRId64 ")", values[i], places[i]));
    const tally_plan *dropping =
        test_plan_with(table->schema, text, &(tally_plan_options){.drop_keys = 1});
    const double *s = read_reals(test_reduced(context, dropping, blocks, NULL), "s");
    for (int k = 0; k < NKEYS; k++) cr_expect_eq(s[k], 175 - (places[i] % NKEYS == k));
  }
}

Test(bad_keys, are_named_or_dropped) { each_strategy(check_one_bad_key); }

/* In Fortran order, memory reaches (9, 1) long before (2, 30). The later block is all bad. */
static void check_first(tally_context *context) {
  enum { ROWS = 12, COLUMNS = 40 };
  int32_t k[COLUMNS][ROWS] = {[1][9] = 7, [30][2] = 8, [35][2] = 9};
  const tally_schema *schema = test_schema(2, "k:i32", NULL, NULL);
  const int32_t *keys = test_upload(context, k, sizeof k);
  const int64_t fortran[] = {sizeof **k, sizeof *k}, same[] = {0, 0};
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  test_add_block(blocks, &(tally_block){{ROWS, COLUMNS}, .id = 9, &(tally_view){keys, same}});
  test_add_block(blocks,
                 &(tally_block){{ROWS, COLUMNS}, {-5, 100}, 8, &(tally_view){keys, fortran}});
  test_add_block(blocks, &(tally_block){{ROWS, 9}, {-9, 0}, 7, &(tally_view){keys + 21, same}});
  expect_refusal(context, test_plan(schema, "by k & 1 into 2, k into 3; s = count()"), blocks,
                 TALLY_ERROR_KEY, "'k' is 8 at index (-3, 130) of the block with id 8");
}

Test(bad_keys, the_first_is_reported) { each_strategy(check_first); }

static void check_excused(tally_context *context) {
  test_table *table = good_table(context);
  for (int i = 0; i < COUNT; i += 7) {
    ((double *)table->columns[0])[i] = 50;
    ((int64_t *)table->columns[1])[i] = i % 2 ? -1 : 1000;
    ((uint8_t *)table->columns[2])[i] = 0;
  }
  const char *const excusing[] = {"by k into 4; where keep", "by k into 4, bin(x, 0, 2, 1)",
                                  "by bin(x, 0, 2, 1), k into 4"};
  for (int i = 0; i < COUNT_OF(excusing); i++) {
    const double *s = read_reals(test_run(table, test_format("%s; s = sum(x)", excusing[i])), "s");
    for (int k = 0; k < NKEYS; k++) cr_expect_eq(s[k], 150, "%s", excusing[i]);
  }
  const char *const not_excusing[] = {"by k into 4; s = sum(x where keep)",
                                      "by bin(x, 0, 100, 10) into 4; s = sum(x)"};
  for (int i = 0; i < COUNT_OF(not_excusing); i++)
    expect_refusal(context, test_plan(table->schema, not_excusing[i]), test_table_blocks(table),
                   TALLY_ERROR_KEY, "at index (0)");
}

Test(bad_keys, only_a_where_line_or_a_bin_outside_excuses_one) { each_strategy(check_excused); }

static void check_block_keys(tally_context *context) {
  const tally_schema *schema = test_schema(1, "", NULL, "level:i64");
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  for (int b = 0; b < 4; b++)
    test_add_block(blocks, &(tally_block){{300},
                                          {(int64_t)300 * b},
                                          b,
                                          .params = &(tally_value){.integer = b == 2 ? 3 : 1}});
  expect_refusal(context, test_plan(schema, "by level into 3; where index(0) > 650; s = count()"),
                 blocks, TALLY_ERROR_KEY, "'level' is 3 at index (651) of the block with id 2");
  const tally_plan *plan = test_plan(schema, "by level into 3; where index(0) < 600; s = count()");
  cr_expect_eq(read_reals(test_reduced(context, plan, blocks, NULL), "s")[1], 600);
}

Test(bad_keys, a_block_parameter_is_bad_only_if_it_has_elements) {
  each_strategy(check_block_keys);
}

/* The first coordinate is inside, and the second is not. */
static void check_histogram(tally_context *context) {
  const double x[] = {3.5, 3.5, 3.5, 0.5, 9.5, 10, 3.5}, y[] = {10.5, -0.5, NAN, -1, 11, 10, 4.5};
  test_table *table = test_table_create(context, "x y", COUNT_OF(x));
  memcpy(table->columns[0], x, sizeof x);
  memcpy(table->columns[1], y, sizeof y);
  const int64_t *n =
      read_integers(test_run(table, "by bin(x, 0, 10, 10), bin(y, 0, 10, 10); n = count()"), "n");
  for (int cell = 0; cell < 100; cell++) cr_expect_eq(n[cell], cell == 34 || cell == 99);
}

Test(bad_keys, a_bin_outside_is_not_counted_next_door) { each_strategy(check_histogram); }

static int fill_key(void *user, const void *block_data, const tally_tile *tile, void *values) {
  (void)block_data;
  for (int64_t i = 0; i < tile->count; i++) {
    if (tile->index[0] + i == *(const int64_t *)user) return 42;
    ((int64_t *)values)[i] = (tile->index[0] + i) % NKEYS;
  }
  return 0;
}

static void check_computed(tally_context *context) {
  int64_t failing = 0;
  const tally_schema schema = {&(tally_column){"k", TALLY_I64, fill_key, &failing}, 1};
  tally_blocks *blocks = test_blocks(&schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){{COUNT}, .views = &(tally_view){0}});
  const char *const texts[] = {"by k into 4; s = sum(k)", "by 3 into 4; s = sum(k * (k == 3))"};
  for (int i = 0; i < COUNT_OF(texts); i++) {
    const tally_plan *plan = test_plan(&schema, texts[i]);
    failing = COUNT - 9;
    expect_refusal(context, plan, blocks, TALLY_ERROR_CALLBACK, "returned 42");
    failing = -1;
    cr_expect_eq(read_integers(test_reduced(context, plan, blocks, NULL), "s")[3], 3 * 175);
  }
}

Test(bad_keys, a_computed_column_can_be_a_key_and_can_fail) {
  if (!test_on_cpu()) cr_skip_test("computed columns run on the CPU alone");
  each_strategy(check_computed);
}
