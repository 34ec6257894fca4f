/* Merging and reading results, and the statistics of a context. */
#include "tools/sweep.h"

TEST_SUITE(results);

static const char text[] =
    "a = sum(x); b = prod(int(x) | 1 where x % 10 == 3); c = min(x); d = max(int(x)); e = "
    "any(x == 3); f = all(x < 90)\n"
    "g = count(); p = argmax(x % 10); h = at(p, x)";

static test_table *ramp(void) {
  test_table *table = test_table_create(test_context(NULL), "x", 100);
  for (int i = 0; i < 100; i++) ((double *)table->columns[0])[i] = i;
  return table;
}

Test(results, merge_in_either_order_across_plans_and_targets) {
  test_table *table = ramp(), on_cpu = *table;
  on_cpu.context = test_context_on("cpu", NULL);
  const tally_plan *plan = test_plan(table->schema, text),
                   *twin = test_plan(table->schema, test_format("# twin\n%s", text));
  tally_result *whole = test_run(table, text);
  const int64_t cuts[] = {0, 5, 50, 100};
  for (int c = 0; c < 2 * COUNT_OF(cuts); c++) {
    tally_result *parts[] = {
        test_reduced(table->context, plan, table_part(table, 0, cuts[c / 2]), NULL),
        test_reduced(on_cpu.context, twin, table_part(&on_cpu, cuts[c / 2], 100), NULL)};
    tally_result *into = parts[c % 2], *from = parts[1 - c % 2];
    const int64_t before = test_integer(from, "g");
    EXPECT_INTEGER(into, "g", 100 - before);
    ASSERT_OK(tally_result_merge(into, from, &error));
    EXPECT_SAME(plan, into, whole);
    EXPECT_INTEGER(from, "g", before);
  }
}

Test(results, of_different_plans_do_not_merge) {
  const test_table *table = ramp();
  tally_result *result = test_run(table, "a = sum(x + 1)");
  const char *others[] = {"a = sum(x + 2)",
                          "a = max(x + 1)",
                          "b = sum(x + 1)",
                          "a = 2 * sum(x + 1)",
                          "a = sum(x + 1); b = count()",
                          "where x > 0\na = sum(x + 1)"};
  for (int o = 0; o < COUNT_OF(others); o++) {
    test_note("%s", others[o]);
    EXPECT_ERROR(
        tally_result_merge(result, test_result(test_plan(table->schema, others[o])), &error),
        TALLY_ERROR_MISMATCH, "plan");
  }
  EXPECT_REAL(result, "a", 5050);
}

Test(results, a_merge_with_itself_doubles_or_is_refused) {
  tally_result *result = test_run(ramp(), "a = sum(x); v = var(x)");
  const bool merged = tally_result_merge(result, result, NULL) == TALLY_OK;
  EXPECT_REAL(result, "a", merged ? 9900 : 4950);
  EXPECT_NEAR(result, "v", 833.25, 1e-10);
}

Test(results, reals_read_as_integers_truncate_or_are_refused) {
  tally_result *result =
      test_run(ramp(), "n = count(); a = n / 7; b = -a; c = n * 1e17; d = -n / 0; e = sqrt(-n)");
  EXPECT_REAL(result, "n", 100);
  EXPECT_INTEGER(result, "a", 14);
  EXPECT_INTEGER(result, "b", -14);
  int64_t value = 0;
  for (const char *const *name = (const char *[]){"c", "d", "e", NULL}; *name; name++)
    EXPECT_ERROR(tally_result_integer(result, *name, &value, &error), TALLY_ERROR_RANGE,
                 "NaN or does not fit");
}

Test(results, a_bad_read_leaves_its_output_alone) {
  tally_result *result = test_run(ramp(), "total = sum(x); best = argmax(x)");
  double real = 7;
  int64_t integer = 7;
  tally_position position = {7};
  EXPECT_ERROR(tally_result_real(result, "totla", &real, &error), TALLY_ERROR_ARGUMENT, "totla");
  EXPECT_ERROR(tally_result_real(result, "TOTAL", &real, &error), TALLY_ERROR_ARGUMENT, "total");
  EXPECT_ERROR(tally_result_real(result, "best", &real, &error), TALLY_ERROR_ARGUMENT, "position");
  EXPECT_ERROR(tally_result_integer(result, "best", &integer, &error), TALLY_ERROR_ARGUMENT,
               "position");
  EXPECT_ERROR(tally_result_position(result, "total", &position, &error), TALLY_ERROR_ARGUMENT,
               "position");
  cr_expect(real == 7 && integer == 7 && position.found == 7);
}

Test(results, statistics_count_calls_elements_and_passes) {
  test_table *table = ramp();
  cr_expect_eq(test_statistics(table->context).calls, 0);
  test_run(table, text);
  cr_expect_eq(test_statistics(table->context).bytes_streamed, 0);
  table->on_host = true;
  test_run(table, "v = var(x)");
  const tally_statistics statistics = test_statistics(table->context);
  cr_expect_eq(statistics.calls, 2);
  cr_expect_eq(statistics.device_calls, test_on_cpu() ? 0 : 2);
  cr_expect_eq(statistics.elements, 200);
  cr_expect_eq(statistics.passes, 2);
  cr_expect_eq(statistics.bytes_streamed, test_on_cpu() ? 0 : 800);
  cr_expect_eq(statistics.launches > 0, !test_on_cpu());
  cr_expect(statistics.teams >= 1 && statistics.threads >= 1 && statistics.tile >= 1);
}

Test(results, success_does_not_write_the_error) {
  const test_table *table = ramp();
  tally_error error = {.line = 7, .message = "untouched"};
  tally_result *result = test_result(test_plan(table->schema, text));
  cr_assert_eq(tally_reduce(table->context, test_table_blocks(table), NULL, result, &error),
               TALLY_OK);
  cr_expect(error.line == 7 && strcmp(error.message, "untouched") == 0);
}

/* The allocator gives each plan the last one's memory, in which their parts lie differently. */
Test(results, do_not_depend_on_plans_that_the_context_ran_before) {
  test_table *table = ramp();
  const tally_blocks *blocks = test_table_blocks(table);
  const tally_schema *schemas[] = {test_schema(1, "x", "p", NULL),
                                   test_schema(1, "x", "p q", NULL)};
  const char *lines = "s0 = sum(x * 0.5)";
  for (int n = 1; n < 130; n++) {
    lines = test_format("%s\ns%d = sum(x * %d.5)", lines, n, n);
    for (int round = 0; n >= 30 && n % 10 == 9 && round < 12; round++) {
      tally_plan *plan = NULL;
      tally_result *result = NULL;
      ASSERT_OK(tally_plan_create(schemas[round % 2], lines, NULL, &plan, &error));
      ASSERT_OK(tally_result_create(plan, &result, &error));
      ASSERT_OK(tally_reduce(table->context, blocks, NULL, result, &error));
      EXPECT_REAL(result, "s0", 2475);
      tally_result_destroy(result);
      tally_plan_destroy(plan);
    }
  }
}
