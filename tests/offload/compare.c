#include "compare.h"

const char *const mixed_plan =
    "where n != 3\n"
    "total = sum(x * y); count = count(); low = min(x); high = max(n); sign = prod(if(x < 0, -1, "
    "1))\n"
    "mx = mean(x, w); xy = cov(x, y, w); xz = cov(x, z, w); xu = cov(x, u, w); vu = var(u, w)\n"
    "first = argmax(x); its_y = at(first, y); last = argmin(n where y > 0)";

tally_context *device_context(tally_context_options options) {
  if (test_on_cpu()) cr_skip_test("TALLY_TEST_TARGET names no device");
  if (!options.threads) options.threads = SMALL_TEAM;
  return test_context(&options);
}

test_table *mixed_table(tally_context *context, int64_t count) {
  test_table *table = test_table_create(context, "x y z u w n:i32", count);
  test_random random = {test_seed(count)};
  for (int64_t i = 0; i < count; i++) {
    for (int c = 0; c < 4; c++)
      ((double *)table->columns[c])[i] = (double)test_random_between(&random, -50, 50);
    ((double *)test_column(table, "w"))[i] = (double)test_random_between(&random, 0, 9);
    ((int32_t *)test_column(table, "n"))[i] = (int32_t)test_random_between(&random, 0, 9);
  }
  return table;
}

void expect_close(const tally_plan *plan, tally_result *result, tally_result *expected) {
  for (int32_t o = 0; o < tally_plan_output_count(plan); o++) {
    tally_output output;
    ASSERT_OK(tally_plan_output(plan, o, &output, &error));
    if (output.kind == TALLY_POSITION) {
      const tally_position position = test_position(expected, output.name);
      EXPECT_NO_FAULT(test_position_fault(result, output.name, &position));
    } else if (output.kind == TALLY_INTEGER && !isnan(test_real(expected, output.name))) {
      EXPECT_INTEGER(result, output.name, test_integer(expected, output.name));
    } else {
      /* The absolute part covers covariances near 0, of columns that spread by about 30. */
      const double value = test_real(expected, output.name);
      if (isfinite(value))
        EXPECT_NEAR(result, output.name, value, 1e-12 * (fabs(value) + 1000));
      else
        EXPECT_REAL(result, output.name, value);
    }
  }
}

tally_result *cpu_result(const test_table *table, const tally_plan *plan) {
  test_table host = *table;
  host.context = test_context_on("cpu", &(tally_context_options){.threads = 1});
  host.on_host = true;
  return test_reduced(host.context, plan, test_table_blocks(&host), NULL);
}

void expect_as_on_cpu(const test_table *table, const char *text) {
  const tally_plan *plan = test_plan(table->schema, text);
  expect_close(plan, test_reduced(table->context, plan, test_table_blocks(table), NULL),
               cpu_result(table, plan));
}
