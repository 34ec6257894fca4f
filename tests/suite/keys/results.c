/* Tables of keys as results and as arrays. */
#include "keys/strategies.h"
#include "tools/sweep.h"

TEST_SUITE(key_results);

enum { COUNT = 60, CELLS = 6 };
static const char text[] = "by k into 3, i & 1 into 2\n"
                           "s = sum(i); m = mean(i); last = argmax(i)";

/* Element i goes to the cell (i % 3, i % 2). */
static test_table *numbers(tally_context *context) {
  test_table *table = test_table_create(context, "i:i64 k:i16", COUNT);
  for (int i = 0; i < COUNT; i++) {
    ((int64_t *)table->columns[0])[i] = i;
    ((int16_t *)table->columns[1])[i] = (int16_t)(i % 3);
  }
  return table;
}

static void expect_all_numbers(tally_result *result) {
  const int64_t *s = read_integers(result, "s");
  const double *m = read_reals(result, "m");
  tally_position last[CELLS];
  ASSERT_OK(tally_result_positions(result, "last", last, CELLS, &error));
  for (int i = 0; i < CELLS; i++) {
    const int cell = i % 3 * 2 + i % 2;
    cr_expect_eq(s[cell], 270 + 10 * i);
    cr_expect_float_eq(m[cell], 27 + i, 1e-13);
    cr_expect_eq(last[cell].index[0], COUNT - CELLS + i);
  }
}

static void check_more_blocks(tally_context *context) {
  const test_table *table = numbers(context);
  const tally_plan *plan = test_plan(table->schema, text);
  tally_result *result = test_reduced(context, plan, table_part(table, 25, COUNT), NULL);
  cr_expect_eq(read_integers(result, "s")[0], 30 + 36 + 42 + 48 + 54);
  test_reduce(context, table_part(table, 0, 25), NULL, result);
  for (int turn = 0; turn < 2; turn++) expect_all_numbers(result);
}

Test(key_results, takes_more_blocks_and_can_be_read_between) { each_strategy(check_more_blocks); }

Test(key_results, merges_packs_and_resets) {
  const test_table *table = numbers(test_context(NULL));
  const tally_plan *plan = test_plan(table->schema, text);
  tally_result *head = test_reduced(table->context, plan, table_part(table, 0, 4), NULL);
  tally_result *tail = test_reduced(table->context, plan, table_part(table, 4, COUNT), NULL);
  tally_result *received = test_result(test_plan(table->schema, text));
  const int64_t size = tally_result_packed_size(tail);
  char *bytes = test_array(size, 1);
  ASSERT_OK(tally_result_pack(tail, bytes, size, &error));
  ASSERT_OK(tally_result_unpack(received, bytes, size, &error));
  ASSERT_OK(tally_result_merge(head, received, &error));
  expect_all_numbers(head);

  bytes[size / 2] ^= 1;
  cr_expect_neq(tally_result_unpack(head, bytes, size, NULL), TALLY_OK);
  expect_all_numbers(head);
  tally_result_reset(head);
  for (int cell = 0; cell < CELLS; cell++)
    cr_expect(read_integers(head, "s")[cell] == 0 && isnan(read_reals(head, "m")[cell]));
}

Test(key_results, other_keys_or_counts_do_not_merge) {
  const tally_schema *schema = test_schema(1, "x j:i32 k:i32", NULL, NULL);
  tally_result *result = test_result(test_plan(schema, "by j into 2, k into 3; s = sum(x)"));
  const char *const others[] = {"by j into 3, k into 2", "by k into 2, j into 3", "by j into 6",
                                ""};
  for (int i = 0; i < COUNT_OF(others); i++) {
    tally_result *other = test_result(test_plan(schema, test_format("%s\ns = sum(x)", others[i])));
    EXPECT_ERROR(tally_result_merge(result, other, &error), TALLY_ERROR_MISMATCH, "");
    const int64_t size = tally_result_packed_size(other);
    void *bytes = test_array(size, 1);
    ASSERT_OK(tally_result_pack(other, bytes, size, &error));
    cr_expect_neq(tally_result_unpack(result, bytes, size, NULL), TALLY_OK, "%s", others[i]);
  }
}

Test(key_results, a_table_is_not_read_as_one_value) {
  tally_result *result = test_result(test_plan(test_schema(1, "i:i64 k:i16", NULL, NULL), text));
  double real = 0;
  tally_position positions[CELLS];
  EXPECT_ERROR(tally_result_real(result, "m", &real, &error), TALLY_ERROR_ARGUMENT, "table");
  EXPECT_ERROR(tally_result_position(result, "last", positions, &error), TALLY_ERROR_ARGUMENT,
               "table");
  cr_expect_neq(tally_result_positions(result, "last", positions, CELLS - 1, NULL), TALLY_OK);
}

/* The outputs are transposed, and lie in the fields of one array of structs. */
static void check_combining(tally_context *context) {
  typedef struct row {
    float sum;
    int32_t count;
    double low;
  } row;
  row rows[CELLS];
  for (int cell = 0; cell < CELLS; cell++) rows[cell] = (row){0.5F, 100, 2.5};
  const test_table *table = numbers(context);
  const tally_plan *plan =
      test_plan(table->schema,
                "by k into 3, i & 1 into 2; s = sum(1.0 * i); n = count(); low = min(1.0 * i)");
  row *there = test_upload(context, rows, sizeof rows);
  const int64_t strides[] = {sizeof(row), 3 * sizeof(row)};
  const tally_memory memory = test_info(context).memory;
  const tally_array arrays[] = {{&there->sum, strides, TALLY_F32, memory, 1},
                                {&there->count, strides, TALLY_I32, memory, 1},
                                {&there->low, strides, TALLY_F64, memory, 1}};
  ASSERT_OK(tally_reduce_into(context, plan, test_table_blocks(table), NULL, NULL, arrays, &error));
  const row *after = test_download(context, there, sizeof rows);
  for (int i = 0; i < CELLS; i++) {
    const row got = after[i % 2 * 3 + i % 3];
    cr_expect(got.sum == 270.5 + 10 * i && got.count == 110 && got.low == fmin(i, 2.5), "%s",
              test_current_note());
  }
}

Test(key_results, arrays_are_combined_once) { each_strategy(check_combining); }
