/* Integers that outgrow 64 bits or a double's 53, and f32 columns beside doubles. */
#include "tools/sweep.h"

TEST_SUITE(numbers);

#define LIGHT 299792458.0

/* One element, with w = 1. c is a constant, a call parameter or a block parameter. */
enum { CONSTANT, OF_CALL, OF_BLOCK, WAYS };

static tally_status run_with(tally_context *context, int way, int64_t c, const char *text,
                             tally_result **result, tally_error *error) {
  static const double w = 1;
  static const uint64_t id = UINT64_MAX;
  const tally_schema *schema =
      test_schema(1, "w id:u64", way == OF_CALL ? "c:i64" : NULL, way == OF_BLOCK ? "c:i64" : NULL);
  const tally_value value = {.integer = c};
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(
      blocks,
      &(tally_block){.extent = {1}, .views = (tally_view[]){{&w}, {&id}}, .params = &value});
  if (way == CONSTANT) text = test_format("c = %" PRId64 "; %s", c, text);
  test_note("%s, way %d", text, way);
  *result =
      test_result(test_plan_with(schema, text, &(tally_plan_options){.exact = way == OF_CALL}));
  return tally_reduce(context, blocks, &value, *result, error);
}

Test(numbers, constants_and_parameters_do_not_wrap_on_their_way_to_a_real) {
  const struct {
    const char *text;
    int64_t c;
    double value;
  } cases[] = {{"c * c * c * w", 299792458, LIGHT * LIGHT * LIGHT},
               {"w / (c * c * c * c * c - 1)", 299792458, 1 / pow(LIGHT, 5)},
               {"sqrt(c * c * c * c)", -299792458, LIGHT * LIGHT},
               {"if(c > 0, c * c * c, 0) * w", 299792458, LIGHT * LIGHT * LIGHT},
               {"(c + 1) * w", INT64_MAX, 0x1p63},
               {"(c - 1) * w", INT64_MIN, -0x1p63},
               {"-c * w + abs(c)", INT64_MIN, 0x1p64},
               {"(3 << c) * w", 100, 0x3p100},
               {"(3 << c) * w", -1, 0},
               {"(c + 1 - c) * w", INT64_MAX, 1},
               {"(c * c - (c - 1) * (c + 1)) * w", 4000000001, 1},
               {"if(c < 9, c * c * c, 2)", 299792458, 2},
               {"id & 1 << c != 0", 63, 1}};
  tally_context *context = test_context(NULL);
  for (int k = 0; k < COUNT_OF(cases); k++)
    for (int way = 0; way < WAYS; way++) {
      tally_result *result = NULL;
      ASSERT_OK(run_with(context, way, cases[k].c, test_format("s = sum(%s)", cases[k].text),
                         &result, &error));
      EXPECT_NEAR(result, "s", cases[k].value, 1e-15 * fabs(cases[k].value));
    }
  tally_result *result = NULL;
  ASSERT_OK(run_with(context, OF_CALL, 299792458, "s = count() * c * c * c / 2", &result, &error));
  EXPECT_NEAR(result, "s", LIGHT * LIGHT * LIGHT / 2, 1e10);
}

Test(numbers, a_parameter_that_overflows_as_an_integer_fails_the_call) {
  const char *texts[] = {"s = sum(c * c * c)", "s = count(index(0) < c * c * c)",
                         "s = sum(c * c * c * (index(0) + 1))", "s = sum(max(c * c * c, 0) * w)",
                         "s = count(); by c * c * c % 3 into 3"};
  tally_context *context = test_context(NULL);
  for (int t = 0; t < COUNT_OF(texts); t++)
    for (int way = OF_CALL; way < WAYS; way++) {
      tally_result *result = NULL;
      ASSERT_OK(run_with(context, way, (1 << 21) - 1, texts[t], &result, &error));
      EXPECT_ERROR(run_with(context, way, 1 << 21, texts[t], &result, &error), TALLY_ERROR_RANGE,
                   "overflows");
    }
}

Test(numbers, a_constant_is_an_integer_while_it_fits) {
  tally_result *result =
      test_run(test_table_create(test_context(NULL), "x", 1),
               "a = max((1 << 63) - 1); b = max(-(1 << 62) * 2); c = max(1 << 63)");
  EXPECT_INTEGER(result, "a", INT64_MAX);
  EXPECT_INTEGER(result, "b", INT64_MIN);
  EXPECT_REAL(result, "c", 0x1p63);
}

Test(numbers, a_large_integer_is_not_rounded_to_meet_a_whole_real) {
  const int64_t t = (INT64_C(1) << 62) + (INT64_C(1) << 59) + 12345;
  test_table *table = test_table_create(test_context(NULL), "t:i64 d", 1);
  *(int64_t *)table->columns[0] = t;
  *(double *)table->columns[1] = 1000;
  tally_result *result = test_run(
      table, "a = max(t % 2^24); b = max(-t % 2^24); c = max(t % 1e9); e = max(t % d)\n"
             "f = max(fmod(-t, 2^24)); g = max(fmod(t, -d)); h = max(t % 2^60); i = max(t) % 2^24\n"
             "u = t - 12344; j = count(u == 2^62 + 2^59); k = count(2^62 + 2^59 < u)\n"
             "l = max(t % 2^24 % 2.5); m = max(t % (d - d))");
  EXPECT_REAL(result, "a", 12345);
  EXPECT_REAL(result, "b", 0x1p24 - 12345);
  EXPECT_REAL(result, "c", (double)(t % 1000000000));
  EXPECT_REAL(result, "e", (double)(t % 1000));
  EXPECT_REAL(result, "f", -12345);
  EXPECT_REAL(result, "g", (double)(t % 1000));
  EXPECT_INTEGER(result, "h", (INT64_C(1) << 59) + 12345);
  EXPECT_REAL(result, "i", 12345);
  EXPECT_INTEGER(result, "j", 0);
  EXPECT_INTEGER(result, "k", 1);
  EXPECT_REAL(result, "l", 0);
  EXPECT_REAL(result, "m", NAN);
}

Test(numbers, what_is_compared_with_an_f32_is_rounded_to_f32) {
  static const float x[] = {0.1F, -0.1F, 1e20F, 0x1p24F};
  static const double y[] = {0.1, -0.1, 1e20, 0};
  const struct {
    const char *output;
    int64_t value;
  } cases[] = {{"count(x == 0.1)", 1},
               {"count(1e20 != x)", 3},
               {"count(x > 0.1)", 2},
               {"count(x <= p)", 2},
               {"count(x >= q)", 1},
               {"count(x == 16777217)", 1},
               {"count(x == p / 2 * 2)", 1},
               {"count(abs(x) == 0.1)", 2},
               {"count(-0.1 <= -x <= 0.1)", 2},
               {"count(max(x, 0) == 0.1)", 1},
               {"count(if(y > 0, x, 0) == 0.1)", 1},
               {"max(x) == 1e20", 1},
               {"at(argmin(y), x) == -0.1", 1},
               {"count(x == y)", 0},
               {"count(y == 0.1)", 1},
               {"count((x > 0) < 1.00000001)", 4}};
  const tally_schema *schema = test_schema(1, "x:f32 y", "p", "q");
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){.extent = {COUNT_OF(x)},
                                        .views = (tally_view[]){{x}, {y}},
                                        .params = &(tally_value){.real = 1.00000003e20}});
  tally_context *context = test_context(NULL);
  for (int k = 0; k < COUNT_OF(cases); k++) {
    test_note("%s", cases[k].output);
    const tally_plan *plan = test_plan_with(schema, test_format("a = %s", cases[k].output),
                                            &(tally_plan_options){.exact = k % 2});
    EXPECT_INTEGER(test_reduced(context, plan, blocks, &(tally_value){.real = 0.1}), "a",
                   cases[k].value);
  }
}

Test(numbers, a_zero_remainder_has_the_same_sign_as_between_reals) {
  test_table *table = test_table_create(test_context(NULL), "t:i64", 1);
  *(int64_t *)test_column(table, "t") = -6;
  tally_result *result = test_run(
      table, "a = min(t % -3.0); b = min(t % 3.0); c = min(fmod(t, 3.0)); d = min(fmod(-t, -3.0))");
  EXPECT_REAL(result, "a", -0.0);
  EXPECT_REAL(result, "b", 0.0);
  EXPECT_REAL(result, "c", -0.0);
  EXPECT_REAL(result, "d", 0.0);
}
