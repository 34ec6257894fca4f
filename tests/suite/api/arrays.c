/* Which arrays tally_reduce_into may write. */
#include "support/harness.h"

TEST_SUITE(arrays);

enum { ROWS = 4, PITCH = 5 };

/* Reduces the first three columns of each row. */
static tally_status reduce_rows(tally_context *context, double (*matrix)[PITCH], tally_array sums,
                                tally_array maxima, tally_error *error) {
  const tally_schema *schema = test_schema(2, "x", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  for (int64_t r = 0; r < ROWS; r++)
    test_add_block(blocks, &(tally_block){{1, 3}, {r}, .views = &(tally_view){matrix[r]}});
  return tally_reduce_into(context, test_plan(schema, "s = sum(x); m = max(x)"), blocks, NULL,
                           &(tally_axes){1, .extent = {ROWS}}, (tally_array[]){sums, maxima},
                           error);
}

Test(arrays, may_lie_between_the_inputs_and_not_on_them) {
  tally_context *context = test_context(NULL);
  double matrix[ROWS][PITCH] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {1, 1, 1}}, apart[2 * ROWS];
  const int64_t down = sizeof *matrix;
  const tally_array spare[] = {{&matrix[0][3], &down}, {&matrix[0][4], &down}};
  ASSERT_OK(reduce_rows(context, matrix, spare[0], spare[1], &error));
  cr_expect(matrix[2][3] == 24 && matrix[2][4] == 9);

  double before[ROWS][PITCH];
  memcpy(before, matrix, sizeof before);
  EXPECT_ERROR(reduce_rows(context, matrix, spare[0], (tally_array){&matrix[0][2], &down}, &error),
               TALLY_ERROR_ARGUMENT, "'m' overlaps column 'x'");
  EXPECT_ERROR(
      reduce_rows(context, matrix, (tally_array){&matrix[2][4]}, (tally_array){apart}, &error),
      TALLY_ERROR_ARGUMENT, "of block 3");
  EXPECT_ERROR(
      reduce_rows(context, matrix, (tally_array){apart}, (tally_array){apart + ROWS - 1}, &error),
      TALLY_ERROR_ARGUMENT, "overlaps the array for");
  EXPECT_ERROR(reduce_rows(context, matrix, spare[0], (tally_array){apart, &(int64_t){1}}, &error),
               TALLY_ERROR_ARGUMENT, "overlaps itself");
  cr_expect_arr_eq(matrix, before, sizeof before);
}
