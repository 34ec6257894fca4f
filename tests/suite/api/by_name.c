/* Views and parameters by name, the reduction in one call, wide cells, and the version's macros. */
#include "support/harness.h"

TEST_SUITE(by_name);

static const double x[] = {1, 2, 4, 8};
static const int32_t k[] = {0, 1, 1, 1};

#define EXPECT_BAD(call, cause) EXPECT_ERROR(call, TALLY_ERROR_ARGUMENT, cause)

Test(by_name, views_and_parameters_come_in_any_order) {
  const tally_schema *schema = test_schema(1, "k:i32 unread x", "a b:i64", "dx dy");
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  const int64_t alternate = 2 * sizeof *x;
  ASSERT_OK(
      tally_blocks_add_named(blocks, &(tally_block){{2}},
                             TALLY_VIEWS({"x", x, .strides = &alternate}, {"k", k, TALLY_I32}),
                             TALLY_PARAMS({"dy", {100}}, {"dx", {10}}), &error));
  tally_value params[2];
  ASSERT_OK(tally_order_params(schema, TALLY_PARAMS({"b", {.integer = 3}}, {"a", {0.5}}), params, 2,
                               &error));
  const tally_plan *plan = test_plan(schema, "s = a * sum(x * dx) + b * sum(k * dy)");
  EXPECT_REAL(test_reduced(test_context(NULL), plan, blocks, params), "s", 325);
}

Test(by_name, mistakes_are_named) {
  const tally_schema *schema = test_schema(1, "density k:i32", "gamma", NULL);
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  const tally_block block = {{4}};
  EXPECT_BAD(tally_blocks_add_named(blocks, &block, TALLY_VIEWS({"densty", x}), NULL, &error),
             "did you mean 'density'");
  EXPECT_BAD(tally_blocks_add_named(blocks, &block, TALLY_VIEWS({"k", k}, {"k", k}), NULL, &error),
             "'k' is given twice");
  EXPECT_BAD(tally_blocks_add_named(blocks, &block, TALLY_VIEWS({"k", k, TALLY_I64}), NULL, &error),
             "another type");
  EXPECT_BAD(tally_blocks_add_named(blocks, &block, NULL, TALLY_PARAMS({"gamma"}), &error),
             "no block parameter 'gamma'");
  EXPECT_BAD(
      tally_blocks_add_named(blocks, &(tally_block){.views = &(tally_view){x}}, NULL, NULL, &error),
      "must have NULL");
  EXPECT_INTEGER(test_reduced(test_context(NULL), test_plan(schema, "n = count()"), blocks, NULL),
                 "n", 0);
  tally_value value = {7};
  EXPECT_BAD(tally_order_params(schema, NULL, &value, 1, &error), "'gamma' is not given");
  EXPECT_BAD(tally_order_params(schema, TALLY_PARAMS({"gamma"}, {"c"}), &value, 1, &error), "'c'");
  EXPECT_ERROR(tally_order_params(schema, TALLY_PARAMS({"gamma"}), &value, 0, &error),
               TALLY_ERROR_CAPACITY, "1 parameters");
  cr_expect_eq(value.real, 7);
}

Test(by_name, one_call_reduces_plain_arrays) {
  const char *text = "s = c * sum(x); top = argmax(x); by k into 2 { n = count() }\n"
                     "middle = median(x); nobody = argmin(x where 0)";
  const tally_named_view *columns = TALLY_VIEWS({"x", x}, {"k", k, TALLY_I32});
  double out[6] = {0};
  EXPECT_ERROR(tally_compute(text, 4, columns, TALLY_PARAMS({"c", {2}}), out, 5, &error),
               TALLY_ERROR_CAPACITY, "6 values");
  EXPECT_ERROR(tally_compute(text, 4, columns, NULL, out, 6, &error), TALLY_ERROR_PLAN, "'c'");
  EXPECT_BAD(tally_compute(text, -1, columns, NULL, out, 6, &error), "length");
  cr_expect_eq(out[0], 0);
  ASSERT_OK(tally_compute(text, 4, columns, TALLY_PARAMS({"c", {2}}), out, 6, &error));
  const double expected[] = {30, 3, 1, 3, 2, -1};
  for (int v = 0; v < 6; v++) cr_expect_eq(out[v], expected[v], "value %d is %g", v, out[v]);
}

Test(by_name, wide_cells_are_exact) {
  static const int64_t big[] = {-5, INT64_MAX, INT64_MAX, 4};
  const tally_schema *schema = test_schema(1, "k:i32 big:i64", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){{4}, .views = (tally_view[]){{k}, {big}}});
  const char *text = "by k into 3; s = sum(big); top = at(argmax(big), big); m = mean(big)\n"
                     "least = min(big)";
  tally_result *result = test_reduced(test_context(NULL), test_plan(schema, text), blocks, NULL);
  int64_t high[3];
  uint64_t low[3];
  ASSERT_OK(tally_result_wide_cells(result, "s", high, low, 3, &error));
  cr_expect(high[0] == -1 && low[0] == (uint64_t)-5 && high[1] == 1 && low[1] == 2 && !high[2]);
  ASSERT_OK(tally_result_wide_cells(result, "top", high, low, 3, &error));
  cr_expect(high[1] == 0 && low[1] == INT64_MAX && high[2] == INT64_MIN);
  ASSERT_OK(tally_result_wide_cells(result, "least", high, low, 3, &error));
  cr_expect(high[0] == -1 && low[0] == (uint64_t)-5 && high[2] == 0 && low[2] == INT64_MAX);
  EXPECT_BAD(tally_result_wide_cells(result, "m", high, low, 3, &error), "is real");
  EXPECT_ERROR(tally_result_wide_cells(result, "s", high, low, 2, &error), TALLY_ERROR_CAPACITY,
               "3 cells");
}

#if !TALLY_VERSION_AT_LEAST(0, 0, 99) || TALLY_VERSION_AT_LEAST(TALLY_VERSION_MAJOR + 1, 0, 0) ||  \
    !TALLY_VERSION_AT_LEAST(TALLY_VERSION_MAJOR, TALLY_VERSION_MINOR, TALLY_VERSION_PATCH) ||      \
    TALLY_VERSION_AT_LEAST(TALLY_VERSION_MAJOR, TALLY_VERSION_MINOR, TALLY_VERSION_PATCH + 1)
#error "TALLY_VERSION_AT_LEAST is wrong"
#endif

Test(by_name, the_library_has_the_version_of_its_headers) {
  cr_expect_str_eq(tally_version(), test_format("%d.%d.%d", TALLY_VERSION_MAJOR,
                                                TALLY_VERSION_MINOR, TALLY_VERSION_PATCH));
}
