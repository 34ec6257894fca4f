/* Results that were stored in each format must open in every later release. Never change a fixture,
 * or the texts and data that it was made from. */
#include "format1.h"
#include "support/harness.h"

TEST_SUITE(stored);

#define OUTPUTS                                                                                    \
  "where not (k < 0) && 0 < w <= 0x10\n"                                                           \
  "_y = -2.5 * x^2 + if(k == 1, index(1), j % 2)\n"                                                \
  "s = q * sum(x); n = count(where x > 2); lo = min(_y); hi = max(abs(k)); yes = any(x > 7)\n"     \
  "m = mean(x, w); v = var(x, w); c = cov(x, _y, w); p = argmax(x); there = at(p, _y)\n"
#define PRODUCTS "real = prod(x); whole = prod(k + 2)"

typedef struct fixture {
  const uint64_t *words;
  int64_t size;
  const char *text;
  tally_plan_options options;
  tally_axes axes;
} fixture;

static const fixture fixtures[] = {{format1_whole, sizeof format1_whole, OUTPUTS PRODUCTS},
                                   {format1_table,
                                    sizeof format1_table,
                                    "by k into 2\n" OUTPUTS PRODUCTS,
                                    {.drop_keys = 1},
                                    {1, {0}, {-1}, {2}}},
                                   {format1_exact, sizeof format1_exact, OUTPUTS, {.exact = 1}}};

static tally_result *empty_result(const tally_plan *plan, const fixture *f, tally_result **result) {
  ASSERT_OK(tally_result_create_table(plan, &f->axes, result, &error));
  return *result;
}

static void add_data(const tally_schema *schema, tally_result *result) {
  static const double x[] = {1, 2, 4, 8, 3, 5, 0.5, 7}, w[] = {4, 2, 1, 1, 1, 3, 2, 2};
  static const int32_t k[] = {0, 1, 1, 0, 1, 0, 0, 1};
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){{2, 4}, {-1, 10}, 9, (tally_view[]){{x}, {w}, {k}}});
  test_reduce(test_context(NULL), blocks, (tally_value[]){{.real = 0.25}, {.integer = 3}}, result);
}

static void expect_alike(const tally_plan *plan, tally_result *result, tally_result *expected) {
  enum { CELLS = 4 };
  for (int32_t o = 0; o < tally_plan_output_count(plan); o++) {
    tally_output output;
    tally_position places[2][CELLS] = {0};
    double values[2][CELLS] = {0};
    ASSERT_OK(tally_plan_output(plan, o, &output, &error));
    for (int side = 0; side < 2; side++) {
      tally_result *read = side ? expected : result;
      ASSERT_OK(output.kind == TALLY_POSITION
                    ? tally_result_positions(read, output.name, places[side], CELLS, &error)
                    : tally_result_read(read, output.name, &(tally_array){values[side]}, &error));
    }
    cr_expect_arr_eq(places[0], places[1], sizeof places[0]);
    for (int c = 0; c < CELLS; c++)
      cr_expect_leq(fabs(values[0][c] - values[1][c]), 1e-13 * fabs(values[1][c]), "%s in cell %d",
                    output.name, c);
  }
}

static void open_and_go_on(const fixture *list, int count) {
  const tally_schema *schema = test_schema(2, "x w k:i32", "q j:i64", NULL);
  for (const fixture *f = list; f < list + count; f++) {
    const tally_plan *plan = test_plan_with(schema, f->text, &f->options);
    tally_result *stored, *fresh;
    add_data(schema, empty_result(plan, f, &fresh));
    ASSERT_OK(tally_result_unpack(empty_result(plan, f, &stored), f->words, f->size, &error));
    expect_alike(plan, stored, fresh);
    add_data(schema, stored);
    add_data(schema, fresh);
    expect_alike(plan, stored, fresh);
    tally_result_destroy(stored);
    tally_result_destroy(fresh);
  }
}

Test(stored, format_1_opens_whole_and_goes_on) { open_and_go_on(fixtures, COUNT_OF(fixtures)); }

/* The presets had other lines for their 2-norms, which needed fewer reductions. */
Test(stored, format_1_opens_with_the_present_presets) {
  const char *norms = NULL, *volume_norms = NULL;
  ASSERT_OK(tally_preset("norms", &norms, &error));
  ASSERT_OK(tally_preset("volume_norms", &volume_norms, &error));
  const char *text = test_format("u = x; dv = w\n%s%slast = sum(k * x)", norms, volume_norms);
  const tally_plan_options some = {.outputs = (const char *[]){"norm2", "volume_norm2", "last"},
                                   .noutputs = 3};
  open_and_go_on((fixture[]){{format1_norms, sizeof format1_norms, text},
                             {format1_some_norms, sizeof format1_some_norms, text, some}},
                 2);
}

/* Format 1 has no count of positive weights. */
Test(stored, a_cell_of_format_1_takes_negative_weights_only_if_it_is_empty) {
  test_table *table = test_table_create(test_context(NULL), "x w k:i32", 2);
  memcpy(table->columns[0], (double[]){5, 7}, 2 * sizeof(double));
  memcpy(table->columns[1], (double[]){-4, -4}, 2 * sizeof(double));
  ((int32_t *)table->columns[2])[1] = 1;
  tally_result *result =
      test_result(test_plan_with(table->schema, "by k into 2; m = mean(x, w); n = count()",
                                 &(tally_plan_options){.exact = 1}));
  double m[2];
  ASSERT_OK(tally_result_unpack(result, format1_weights, sizeof format1_weights, &error));
  ASSERT_OK(tally_result_read(result, "m", &(tally_array){m}, &error));
  cr_expect(m[0] == 2 && isnan(m[1]));
  test_reduce(table->context, test_table_blocks(table), NULL, result);
  ASSERT_OK(tally_result_read(result, "m", &(tally_array){m}, &error));
  cr_expect(isnan(m[0]) && m[1] == 7);
}

Test(stored, comments_spelling_and_unused_columns_do_not_matter) {
  const tally_plan *plan =
      test_plan(test_schema(1, "x", NULL, NULL), "a = sum(x^2 where x > 0 && x < 9)");
  const tally_schema *grown = test_schema(1, "new:i8 x:f32", "unused", NULL);
  ASSERT_OK(tally_result_merge(
      test_result(plan), test_result(test_plan(grown, "# why\n a=SUM((x)**2 where x>0 and x<9);")),
      &error));
  const char *others[] = {"a = sum(x^2 where x > 0 && x < 8)", "b = sum(x^2 where x > 0 && x < 9)",
                          "a = sum(2^x where x > 0 && x < 9)", "a = sum(x^2 where x > 0 || x < 9)",
                          "a = max(x^2 where x > 0 && x < 9)"};
  for (int i = 0; i < COUNT_OF(others); i++)
    EXPECT_ERROR(
        tally_result_merge(test_result(plan), test_result(test_plan(grown, others[i])), &error),
        TALLY_ERROR_MISMATCH, "plans");
}

Test(stored, the_kind_of_a_block_parameter_matters) {
  const char *text = "a = 0.5 * at(argmax(x), p)";
  EXPECT_ERROR(tally_result_merge(test_result(test_plan(test_schema(1, "x", NULL, "p"), text)),
                                  test_result(test_plan(test_schema(1, "x", NULL, "p:i64"), text)),
                                  &error),
               TALLY_ERROR_MISMATCH, "plans");
}

/* Format 1 ordered these as signed. It holds the ids 7, 3 and 12. */
Test(stored, extremes_of_a_u64_go_on_as_unsigned) {
  static const uint64_t ids[] = {5, (UINT64_C(1) << 63) + 1};
  const char *text = "_v = id & m; lo = min(_v); hi = max(_v); none = max(_v where id == 0); "
                     "s = sum(_v)\nthere = at(argmin(_v), id)";
  const tally_schema *schema = test_schema(1, "id:u64", "m:i64", NULL);
  tally_result *result = test_result(test_plan(schema, text));
  ASSERT_OK(tally_result_unpack(result, format1_unsigned, sizeof format1_unsigned, &error));
  EXPECT_INTEGER(result, "hi", 12);
  EXPECT_INTEGER(result, "s", 22);
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){{COUNT_OF(ids)}, .views = &(tally_view){ids}});
  test_reduce(test_context(NULL), blocks, &(tally_value){.integer = -1}, result);
  EXPECT_INTEGER(result, "lo", 3);
  EXPECT_REAL(result, "hi", 0x1p63);
  EXPECT_REAL(result, "s", 0x1p63);
  EXPECT_INTEGER(result, "none", 0);
  EXPECT_INTEGER(result, "there", 3);

  const tally_plan *as_signed = test_plan(test_schema(1, "id:i64", "m:i64", NULL), text);
  EXPECT_ERROR(tally_result_merge(result, test_result(as_signed), &error), TALLY_ERROR_MISMATCH,
               "plans");
}

Test(stored, a_later_format_is_refused_by_number) {
  uint64_t words[COUNT_OF(format1_whole)];
  memcpy(words, format1_whole, sizeof words);
  words[1] = 99;
  tally_result *result =
      test_result(test_plan(test_schema(2, "x w k:i32", "q j:i64", NULL), OUTPUTS PRODUCTS));
  EXPECT_ERROR(tally_result_unpack(result, words, sizeof words, &error), TALLY_ERROR_ARGUMENT,
               "format 99");
}
