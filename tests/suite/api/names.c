/* Which array or column receives which output. */
#include "support/harness.h"

TEST_SUITE(names);

static const tally_plan_options reversed = {(const char *[]){"top", "total"}, 2};

static tally_blocks *one_block(const tally_schema *schema, const tally_view *views) {
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){{3}, .views = views});
  return blocks;
}

/* Over x = {1, 2, 4}. With `keyed`, into tables of one cell. */
static tally_status reduce(const tally_plan_options *options, bool keyed, tally_array first,
                           tally_array second, tally_error *error) {
  static const double x[] = {1, 2, 4};
  const tally_schema *schema = test_schema(1, "x", NULL, NULL);
  const char *text =
      keyed ? "total = sum(x); top = max(x); by bin(x, 0, 9, 1)" : "total = sum(x); top = max(x)";
  return tally_reduce_into(test_context(NULL), test_plan_with(schema, text, options),
                           one_block(schema, &(tally_view){x}), NULL, NULL,
                           (tally_array[]){first, second}, error);
}

Test(names, let_arrays_come_in_any_order) {
  for (int variant = 0; variant < 8; variant++) {
    double total = 0;
    float top = 0;
    const tally_array arrays[] = {{&total, .name = "total"},
                                  {&top, .type = TALLY_F32, .name = "top"}};
    const int first = variant & 1;
    ASSERT_OK(
        reduce(variant & 2 ? &reversed : NULL, variant & 4, arrays[first], arrays[!first], &error));
    cr_expect(total == 7 && top == 4, "variant %d", variant);
  }
}

Test(names, are_needed_for_a_selection_out_of_order) {
  double a = 0;
  double b = 0;
  EXPECT_ERROR(reduce(&reversed, false, (tally_array){&a}, (tally_array){&b}, &error),
               TALLY_ERROR_ARGUMENT, "give each array its `name`");
  cr_expect(a == 0 && b == 0);
  const tally_plan_options in_order = {(const char *[]){"total", "top"}, 2};
  ASSERT_OK(reduce(&in_order, false, (tally_array){&a}, (tally_array){&b}, &error));
  cr_expect(a == 7 && b == 4);
}

Test(names, must_cover_each_output_once) {
  double a = 0;
  double b = 0;
  const tally_array top = {&a, .name = "top"};
  EXPECT_ERROR(reduce(NULL, false, top, (tally_array){&b}, &error), TALLY_ERROR_ARGUMENT,
               "array 1 has no `name`");
  EXPECT_ERROR(reduce(NULL, false, top, (tally_array){&b, .name = "top"}, &error),
               TALLY_ERROR_ARGUMENT, "two arrays have the `name` 'top'");
  EXPECT_ERROR(reduce(NULL, false, top, (tally_array){&b, .name = "totl"}, &error),
               TALLY_ERROR_ARGUMENT, "no output 'totl'");
  tally_result *result = test_result(test_plan(test_schema(1, "x", NULL, NULL), "total = sum(x)"));
  EXPECT_ERROR(tally_result_read(result, "total", &top, &error), TALLY_ERROR_ARGUMENT,
               "whose `name` is 'top'");
}

Test(names, of_columns_must_not_contradict_the_order_of_a_step) {
  const double u[] = {1, 2, 3};
  double first[3] = {0};
  double second[3] = {0};
  tally_context *context = test_context(NULL);
  const tally_schema *schema = test_schema(1, "u", NULL, NULL);
  const tally_blocks *from = one_block(schema, &(tally_view){u});
  const struct {
    const char *columns;
    bool reordered;
    const char *cause;
  } cases[] = {{"x px", false, "'px' would go to column 'x'"},
               {"a px", false, "'x' would go to column 'px'"},
               {"a b", true, "the option `outputs`"},
               {"px x", true},
               {"a x", false}};
  for (int c = 0; c < COUNT_OF(cases); c++) {
    const tally_plan_options options = {(const char *[]){"x", "px"}, cases[c].reordered ? 2 : 0,
                                        .elementwise = 1};
    const tally_plan *plan = test_plan_with(schema, "px = u; x = -u", &options);
    const tally_blocks *to =
        one_block(test_schema(1, cases[c].columns, NULL, NULL), (tally_view[]){{first}, {second}});
    first[2] = second[2] = 0;
    if (cases[c].cause) {
      EXPECT_ERROR(tally_map(context, plan, from, NULL, to, &error), TALLY_ERROR_MISMATCH,
                   cases[c].cause);
      EXPECT_ERROR(tally_scan(context, plan, from, NULL, NULL, to, &error), TALLY_ERROR_MISMATCH,
                   cases[c].cause);
      cr_expect(first[2] == 0 && second[2] == 0);
    } else {
      ASSERT_OK(tally_map(context, plan, from, NULL, to, &error));
      cr_expect(first[2] == 3 && second[2] == -3);
    }
  }
}
