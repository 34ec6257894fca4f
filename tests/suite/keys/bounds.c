/* A cell of a binned table stands for one interval, so a result holds one set of bounds. */
#include "api/format1.h"
#include "keys/strategies.h"

TEST_SUITE(key_bounds);

static const tally_schema *schema(void) { return test_schema(2, "x", "q lo hi m:i64", NULL); }

static tally_status add(tally_result *result, const tally_value *params, tally_error *error) {
  static const double x[] = {1, 2, 4, 8, 3, 5, 0.5, 7};
  tally_blocks *blocks = test_blocks(schema(), TALLY_HOST);
  test_add_block(blocks, &(tally_block){{2, 4}, {0}, 0, (tally_view[]){{x}}});
  return tally_reduce(test_context(NULL), blocks, params, result, error);
}

static tally_result *reduced(const tally_plan *plan, const tally_value *params) {
  tally_result *result = test_result(plan);
  ASSERT_OK(add(result, params, &error));
  return result;
}

static tally_result *repacked(const tally_plan *plan, const tally_result *result) {
  tally_result *copy = test_result(plan);
  const int64_t size = tally_result_packed_size(result);
  void *bytes = test_array(size, 1);
  ASSERT_OK(tally_result_pack(result, bytes, size, &error));
  ASSERT_OK(tally_result_unpack(copy, bytes, size, &error));
  return copy;
}

static void expect_counts(tally_result *result, const char *name, int64_t first, int64_t second) {
  const int64_t *counts = read_integers(result, name);
  cr_expect(counts[0] == first && counts[1] == second, "%" PRId64 " and %" PRId64 "\n%s", counts[0],
            counts[1], test_current_note());
}

static const tally_value usual[] = {{1}, {0}, {10}, {.integer = 2}};

Test(key_bounds, other_bounds_are_refused_and_change_nothing) {
  const struct {
    const char *keys, *name;
    tally_value other[4];
  } cases[] = {{"by bin(x, lo, hi, 2)", "'lo'", {{1}, {100}, {110}, {.integer = 2}}},
               {"by bin(x, lo, 10, 2)", "'lo'", {{1}, {1}, {10}, {.integer = 2}}},
               {"by bin(x, 0, hi / q, 2)", "'q'", {{2}, {0}, {10}, {.integer = 2}}},
               {"by bin(x, 0, 10, m) into 2", "'m'", {{1}, {0}, {10}, {.integer = 1}}},
               {"_b = bin(x, 0, hi, 2); by _b", "'hi'", {{1}, {0}, {20}, {.integer = 2}}},
               {"by bin(x, 0, 10, 1) * 2 + bin(x, 0, hi, 2) into 2", "'hi'", {{1}, {0}, {20}}},
               {"by bin(x, 0, 10, 1), bin(x, 0, hi, 2)", "'hi'", {{1}, {0}, {20}}}};
  for (int i = 0; i < 2 * COUNT_OF(cases); i++) {
    const char *keys = cases[i / 2].keys, *name = cases[i / 2].name;
    const tally_value *other = cases[i / 2].other;
    test_note("%s", keys);
    const tally_plan *plan = test_plan_with(schema(), test_format("%s\nc = count()", keys),
                                            &(tally_plan_options){.exact = i % 2});
    tally_result *result = reduced(plan, usual);
    EXPECT_ERROR(add(result, other, &error), TALLY_ERROR_MISMATCH, name);
    EXPECT_ERROR(tally_result_merge(result, reduced(plan, other), &error), TALLY_ERROR_MISMATCH,
                 "bins");
    EXPECT_ERROR(add(repacked(plan, result), other, &error), TALLY_ERROR_MISMATCH, name);
    ASSERT_OK(tally_result_merge(result, repacked(plan, result), &error));
    expect_counts(result, "c", 10, 6);
    tally_result_reset(result);
    ASSERT_OK(add(result, other, &error));
  }
}

Test(key_bounds, other_parameters_may_change) {
  const tally_plan *plan =
      test_plan(schema(), "by bin(x * q, 0, hi, 2); c = count(where bin(x, lo, 99, 2) == 0)");
  tally_result *result = reduced(plan, usual);
  ASSERT_OK(add(result, (tally_value[]){{0.5}, {-1}, {10}, {0}}, &error));
  expect_counts(result, "c", 5 + 8, 3);
}

static tally_result *without_bounds(const tally_plan *plan) {
  tally_result *result = test_result(plan);
  ASSERT_OK(tally_result_unpack(result, format1_bins, sizeof format1_bins, &error));
  return result;
}

Test(key_bounds, bytes_without_bounds_take_the_first_that_are_given) {
  const tally_plan *plan = test_plan(schema(), FORMAT1_BINS_TEXT);
  const tally_value right[4] = {{10}}, wrong[4] = {{20}};
  tally_result *results[] = {without_bounds(plan), repacked(plan, without_bounds(plan)),
                             without_bounds(plan), reduced(plan, right), test_result(plan)};
  expect_counts(results[0], "n", 5, 3);
  ASSERT_OK(add(results[0], right, &error));
  ASSERT_OK(add(results[1], right, &error));
  ASSERT_OK(tally_result_merge(results[2], reduced(plan, right), &error));
  ASSERT_OK(tally_result_merge(results[3], without_bounds(plan), &error));
  ASSERT_OK(tally_result_merge(results[4], without_bounds(plan), &error));
  ASSERT_OK(add(results[4], right, &error));
  for (int i = 0; i < COUNT_OF(results); i++) {
    test_note("result %d", i);
    EXPECT_ERROR(add(results[i], wrong, &error), TALLY_ERROR_MISMATCH, "'q'");
    expect_counts(results[i], "n", 10, 6);
  }
}
