/* Each limit from both sides, and the largest plans that the limits allow. */
#include "tools/sweep.h"

#include <pthread.h>

TEST_SUITE(limits);

enum { COUNT = 70, TOTAL = COUNT * (COUNT - 1) / 2 };

/* x is 0, 1, ..., COUNT - 1. */
static test_table *ramp(void) {
  test_table *table = test_table_create(test_context(NULL), "x", COUNT);
  for (int i = 0; i < COUNT; i++) ((double *)table->columns[0])[i] = i;
  return table;
}

static const char *repeat(const char *piece, int times) {
  const size_t length = strlen(piece);
  char *text = test_array(times + 1, length + 1);
  for (int t = 0; t < times; t++) memcpy(text + t * length, piece, length + 1);
  return text;
}

static void expect_refused(const tally_schema *schema, const char *text, const char *cause) {
  tally_plan *plan = NULL;
  EXPECT_ERROR(tally_plan_create(schema, text, NULL, &plan, &error), TALLY_ERROR_LIMIT, cause);
  tally_plan_destroy(plan);
}

Test(limits, text) {
  const test_table *table = ramp();
  const char *text = test_format("%*s", TALLY_MAX_TEXT, "a = sum(x)");
  EXPECT_REAL(test_run(table, text), "a", TOTAL);
  expect_refused(table->schema, test_format(" %s", text), "text");
}

/* The call of sum is itself one level. */
static const char *nested(const char *open, const char *close, int depth) {
  return test_format("a = sum(%sx%s)", repeat(open, depth - 1), repeat(close, depth - 1));
}

Test(limits, nesting) {
  const test_table *table = ramp();
  const char *brackets[] = {"(", "abs(", "max(0, ", "(0 + 1 * "};
  for (int b = 0; b < COUNT_OF(brackets); b++) {
    test_note("%s", brackets[b]);
    EXPECT_REAL(test_run(table, nested(brackets[b], ")", TALLY_MAX_NESTING)), "a", TOTAL);
    expect_refused(table->schema, nested(brackets[b], ")", TALLY_MAX_NESTING + 1), "nest");
  }
}

Test(limits, runaway_nesting_does_not_overflow_the_stack) {
  const char *openings[] = {"(", "abs(", "-", "not ", "!", "x^"};
  for (int o = 0; o < COUNT_OF(openings); o++) {
    test_note("%s", openings[o]);
    expect_refused(test_schema(1, "x", NULL, NULL), nested(openings[o], "", 200000), "nest");
  }
}

typedef struct compilation {
  const tally_schema *schema;
  const char *text;
  tally_plan *plan;
  tally_error error;
} compilation;

static void *compile(void *job) {
  compilation *c = job;
  (void)tally_plan_create(c->schema, c->text, NULL, &c->plan, &c->error);
  return NULL;
}

static compilation compile_on_small_stack(const tally_schema *schema, const char *text) {
  compilation c = {schema, text};
  pthread_attr_t small;
  pthread_t thread;
  pthread_attr_init(&small);
  if (TEST_INSTRUMENTED || pthread_attr_setstacksize(&small, (size_t)64 << 10))
    cr_skip_test("a thread needs more than 64 KiB of stack here");
  cr_assert(!pthread_create(&thread, &small, compile, &c) && !pthread_join(thread, NULL));
  pthread_attr_destroy(&small);
  return c;
}

Test(limits, the_deepest_plan_compiles_on_a_small_stack) {
  const test_table *table = ramp();
  const compilation deepest = compile_on_small_stack(
      table->schema, nested("if(0 or 1 and 0 < 1 + 0 * 1, 0 + 1 * +", ", 0)", TALLY_MAX_NESTING));
  cr_assert(deepest.plan, "%s", deepest.error.message);
  tally_result *result = NULL;
  ASSERT_OK(tally_result_create(deepest.plan, &result, &error));
  test_reduce(table->context, test_table_blocks(table), NULL, result);
  EXPECT_REAL(result, "a", TOTAL);
  tally_result_destroy(result);
  tally_plan_destroy(deepest.plan);
}

Test(limits, outputs) {
  const test_table *table = ramp();
  test_text text = {0};
  for (int k = 0; k < TALLY_MAX_OUTPUTS; k++) test_append(&text, "o%d = sum(x + %d)\n", k, k);
  test_append(&text, "_private = max(x)\n");
  tally_result *result = test_run(table, text.string);
  for (int k = 0; k < TALLY_MAX_OUTPUTS; k++)
    EXPECT_REAL(result, test_format("o%d", k), TOTAL + COUNT * k);
  test_append(&text, "more = max(x)");
  expect_refused(table->schema, text.string, "outputs");
}

Test(limits, columns) {
  test_text names = {0}, text = {0};
  for (int c = 0; c < TALLY_MAX_COLUMNS; c++) {
    test_append(&names, "c%d:i16 ", c);
    test_append(&text, "m%d = max(c%d)\n", c, c);
  }
  test_append(&text, "total = sum(0");
  for (int c = 0; c < TALLY_MAX_COLUMNS; c++) test_append(&text, " + c%d", c);
  test_append(&text, ")");
  test_table *table = test_table_create(test_context(NULL), names.string, COUNT);
  for (int c = 0; c < TALLY_MAX_COLUMNS; c++)
    ((int16_t *)table->columns[c])[c % COUNT] = (int16_t)c;
  for (int on_host = 0; on_host < 2; on_host++) {
    table->on_host = on_host;
    tally_result *result = test_run(table, text.string);
    for (int c = 0; c < TALLY_MAX_COLUMNS; c++) EXPECT_INTEGER(result, test_format("m%d", c), c);
    EXPECT_INTEGER(result, "total", TALLY_MAX_COLUMNS * (TALLY_MAX_COLUMNS - 1) / 2);
  }
  test_append(&names, "more");
  expect_refused(test_schema(1, names.string, NULL, NULL), "a = count()", "columns");
}

Test(limits, dimensions) {
  cr_expect_not_null(test_plan(test_schema(TALLY_MAX_DIMS, "x", NULL, NULL), "a = sum(index(7))"));
  const tally_schema *schema = test_schema(TALLY_MAX_DIMS + 1, "x", NULL, NULL);
  expect_refused(schema, "a = count()", "dimensions");
  tally_blocks *blocks = NULL;
  EXPECT_ERROR(tally_blocks_create(schema, TALLY_HOST, &blocks, &error), TALLY_ERROR_LIMIT,
               "dimensions");
}

/* Long enough to overflow the stack of a recursive compiler. On `emu` a step costs too much to run
 * so many, and the compiler is the same. */
static int chain_length(void) { return (int)test_scale(50000, 300); }

Test(limits, long_operator_chains_are_not_nesting) {
  const test_table *table = ramp();
  const int n = chain_length();
  EXPECT_REAL(test_run(table, test_format("a = sum(x%s)", repeat("+x", n))), "a",
              (n + 1.0) * TOTAL);
  EXPECT_INTEGER(test_run(table, test_format("a = count(1%s<9)", repeat("<=x", n))), "a", 8);
  EXPECT_INTEGER(test_run(table, test_format("a = count(x%s)", repeat("&&x", n))), "a", COUNT - 1);
  EXPECT_REAL(test_run(table, test_format("a = sum(x)%s", repeat("-1", n))), "a", TOTAL - n);
  EXPECT_INTEGER(test_run(table, test_format("%sa = count()", repeat("where x>9\n", n))), "a",
                 COUNT - 10);
}

Test(limits, long_definition_chains_in_either_order) {
  const test_table *table = ramp();
  const int n = chain_length();
  for (int backward = 0; backward < 2; backward++) {
    test_text text = {0};
    for (int k = 0; k < n; k++) {
      const int link = backward ? n - k : k + 1;
      test_append(&text, "v%d=v%d+1\n", link, link - 1);
    }
    EXPECT_REAL(test_run(table, test_format("%sv0 = x; a = sum(v%d)", text.string, n)), "a",
                TOTAL + COUNT * n);
    tally_plan *plan = NULL;
    EXPECT_ERROR(tally_plan_create(table->schema,
                                   test_format("%sv0 = v%d; a = sum(v0)", text.string, n), NULL,
                                   &plan, &error),
                 TALLY_ERROR_PLAN, "");
  }
}

/* Every value is needed again after the sum of them all, so no order of steps can free one. */
Test(limits, thousands_of_live_values) {
  const int n = (int)test_scale(3000, 1000);
  test_text text = {0}, all = {0}, again = {0};
  for (int k = 1; k <= n; k++) {
    test_append(&text, "v%d = x + %d\n", k, k);
    test_append(&all, " + v%d", k);
    test_append(&again, " + (whole - v%d)", k);
  }
  test_append(&text, "whole = 0%s\na = sum(0%s)", all.string, again.string);
  EXPECT_REAL(test_run(ramp(), text.string), "a", (n - 1.0) * n * (TOTAL + COUNT * (n + 1) / 2.0));
}

Test(limits, thousands_of_covariances) {
  const int n = (int)test_scale(80, 46);
  test_text text = {0};
  for (int a = 1; a <= n; a++)
    for (int b = a; b <= n; b++)
      test_append(&text, "c%d_%d = cov(%d * x, %d * x, x + 1)\n", a, b, a, b);
  tally_result *result = test_run(ramp(), text.string);
  for (int a = 1; a <= n; a++)
    for (int b = a; b <= n; b++) {
      const double expected = a * b * (COUNT - 1.0) * (COUNT + 2) / 18;
      EXPECT_NEAR(result, test_format("c%d_%d", a, b), expected, 1e-12 * expected);
    }
}

Test(limits, thousands_of_filters_and_positions) {
  const int n = (int)test_scale(1000, 150);
  test_text text = {0};
  for (int k = 0; k < n; k++)
    test_append(&text,
                "f%d = x + %d <= %d; p%d = argmax(x where f%d); m%d = mean(x where f%d); a%d = "
                "at(p%d, x + %d)\n",
                k, k, k + k % COUNT, k, k, k, k, k, k, k);
  tally_result *result = test_run(ramp(), text.string);
  for (int k = 0; k < n; k++) {
    EXPECT_POSITION(result, test_format("p%d", k), 0, k % COUNT);
    EXPECT_NEAR(result, test_format("m%d", k), (k % COUNT) / 2.0, 1e-13);
    EXPECT_REAL(result, test_format("a%d", k), k % COUNT + k);
  }
}

Test(limits, thousands_of_values_at_one_position) {
  const int n = (int)test_scale(4000, 1000);
  test_text text = {0};
  for (int k = 0; k < n; k++) test_append(&text, "a%d = at(argmax(x), x + %d)\n", k, k);
  tally_result *result = test_run(ramp(), text.string);
  for (int k = 0; k < n; k++) EXPECT_REAL(result, test_format("a%d", k), COUNT - 1 + k);
}
