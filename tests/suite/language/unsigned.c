/* A u64 is unsigned in every operation, parameter, key and output. */
#include "tools/sweep.h"

TEST_SUITE(u64);

__extension__ typedef __int128 int128;

#define TOP (UINT64_C(1) << 63)

static const int128 edges[] = {0, 1, 6, 64, INT64_MAX, TOP, TOP + 5, UINT64_MAX, -1, -7, INT64_MIN};

enum {
  ADD,
  SUBTRACT,
  MULTIPLY,
  MODULO,
  LESS,
  AT_MOST,
  EQUAL,
  UNEQUAL,
  MIN,
  MAX,
  SHIFT,
  OPERATIONS
};
static const char *const spellings[OPERATIONS] = {"a + b",     "a - b",     "a * b",  "a % b",
                                                  "a < b",     "a <= b",    "a == b", "a != b",
                                                  "min(a, b)", "max(a, b)", "a >> b"};

/* A product that is far beyond 64 bits becomes 2^100. */
static int128 true_value(int operation, int128 a, int128 b) {
  switch (operation) {
  case ADD: return a + b;
  case SUBTRACT: return a - b;
  case MULTIPLY: return fabs((double)a * (double)b) > 0x1p100 ? (int128)1 << 100 : a * b;
  case MODULO: return b ? (a % b + b) % b : 0;
  case LESS: return a < b;
  case AT_MOST: return a <= b;
  case EQUAL: return a == b;
  case UNEQUAL: return a != b;
  case MIN: return a < b ? a : b;
  case MAX: return a > b ? a : b;
  default: return a >> (b < 0 || b > 64 ? 64 : b);
  }
}

/* The operands are columns, parameters or readings. */
enum { ELEMENTS, PARAMETERS, READINGS, LEVELS };

static void check_pair(tally_context *context, const tally_schema *schema, const tally_plan *plan,
                       int operation, const int128 pair[2]) {
  const tally_value values[] = {{.integer = (int64_t)pair[0]}, {.integer = (int64_t)pair[1]}};
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(
      blocks, &(tally_block){.extent = {1},
                             .views = (tally_view[]){{&values[0].integer}, {&values[1].integer}}});
  tally_result *result = test_result(plan);
  tally_output output;
  ASSERT_OK(tally_plan_output(plan, 0, &output, &error));
  uint64_t as_unsigned = 0;
  int64_t as_signed = 0;
  tally_status status = tally_reduce(context, blocks, values, result, NULL);
  if (!status)
    status = output.is_unsigned ? tally_result_unsigned(result, "s", &as_unsigned, NULL)
                                : tally_result_integer(result, "s", &as_signed, NULL);
  const int128 wanted = true_value(operation, pair[0], pair[1]);
  const bool fits = output.is_unsigned ? wanted == (uint64_t)wanted : wanted == (int64_t)wanted;
  cr_expect(fits ? !status && (int128)as_unsigned + as_signed == wanted
                 : status == TALLY_ERROR_RANGE && operation <= MULTIPLY,
            "%s of %g and %g: status %d", test_current_note(), (double)pair[0], (double)pair[1],
            status);
}

Test(u64, operations_agree_with_128_bits) {
  const char *frames[LEVELS] = {"a = u; b = v; s = max(", "a = p; b = q; s = max(",
                                "a = max(u); b = min(v); s = ("};
  tally_context *context = test_context(NULL);
  for (int level = 0; level < LEVELS; level++)
    for (int operation = 0; operation < OPERATIONS; operation++)
      for (int types = 1; types < 4; types++) {
        const char *first = types & 1 ? "u64" : "i64", *second = types & 2 ? "u64" : "i64";
        const tally_schema *schema = test_schema(1, test_format("u:%s v:%s", first, second),
                                                 test_format("p:%s q:%s", first, second), NULL);
        const char *text = test_format("%s%s)", frames[level], spellings[operation]);
        test_note("%s, for %s and %s", text, first, second);
        const tally_plan *plan =
            test_plan_with(schema, text, &(tally_plan_options){(const char *[]){"s"}, 1});
        const int step = (int)test_scale(1, 61),
                  start = (7 * operation + 13 * level + types) % step;
        for (int k = start; k < COUNT_OF(edges) * COUNT_OF(edges); k += step) {
          const int128 pair[] = {edges[k / COUNT_OF(edges)], edges[k % COUNT_OF(edges)]};
          if ((types & 1 ? pair[0] >= 0 : pair[0] <= INT64_MAX) &&
              (types & 2 ? pair[1] >= 0 : pair[1] <= INT64_MAX))
            check_pair(context, schema, plan, operation, pair);
        }
      }
}

static const uint64_t ids[] = {3, TOP + 5, UINT64_MAX, TOP};

static tally_blocks *blocks_of_ids(const tally_schema *schema) {
  static const double x[] = {1, 4, 2, 3};
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){.extent = {COUNT_OF(ids)},
                                        .views = (tally_view[]){{ids}, {x}},
                                        .params = &(tally_value){.integer = -1}});
  return blocks;
}

static const tally_schema *schema_of_ids(void) {
  return test_schema(1, "id:u64 x", "p:u64", "q:u64");
}
static const tally_value wanted_id = {.integer = (int64_t)(TOP + 5)};

Test(u64, ids_above_two_to_the_63) {
  const struct {
    const char *output;
    uint64_t value;
  } cases[] = {{"at(argmax(x), id)", TOP + 5},
               {"at(argmax(x), id) + 1", TOP + 6},
               {"count(id > 0)", 4},
               {"count(id)", 4},
               {"count(id == -1)", 0},
               {"count(id == p)", 1},
               {"count(id < q)", 3},
               {"count(id > 2^63)", 2},
               {"count(id == 2^63)", 1},
               {"count(id + 1 == 2^63)", 0},
               {"count(id < 2^64)", 4},
               {"count(id >= x)", 4},
               {"count(id > -0.5)", 4},
               {"count(id == 0xFFFFFFFFFFFFFFFF)", 1},
               {"max(id)", UINT64_MAX},
               {"min(id)", 3},
               {"min(id where x > 1)", TOP},
               {"min(id where x > 9)", UINT64_MAX},
               {"max(id) - min(id where x > 1)", INT64_MAX},
               {"at(argmax(id), index(0))", 2},
               {"at(argmin(id where x > 1), index(0))", 3},
               {"at(argmax(x), id % 4)", 1},
               {"at(argmax(x), id % 10)", (TOP + 5) % 10},
               {"at(argmax(x), id % 2^63)", 5},
               {"at(argmax(x), int(id % 1e9))", (TOP + 5) % 1000000000},
               {"at(argmax(x), int(fmod(id, -7.0 * x)))", (TOP + 5) % 28},
               {"at(argmax(x), id * 0x9E3779B97F4A7C15 % 2^64)", (TOP + 5) * 0x9E3779B97F4A7C15},
               {"at(argmax(x), id << 1 & 255)", 10},
               {"max(abs(id) + sign(id) where x > 3)", TOP + 6},
               {"max(if(x > 3, id, 0))", TOP + 5},
               {"max(id | 2 where x > 3)", TOP + 7},
               {"max(id - p where x > 1)", UINT64_MAX - TOP - 5}};
  tally_context *context = test_context(NULL);
  const tally_blocks *blocks = blocks_of_ids(schema_of_ids());
  for (int k = 0; k < COUNT_OF(cases); k++) {
    test_note("%s", cases[k].output);
    const tally_plan *plan = test_plan_with(schema_of_ids(), test_format("s = %s", cases[k].output),
                                            &(tally_plan_options){.exact = k % 2});
    uint64_t value = 0;
    ASSERT_OK(tally_result_unsigned(test_reduced(context, plan, blocks, &wanted_id), "s", &value,
                                    &error));
    cr_expect_eq(value, cases[k].value, "%s is %" PRIu64, cases[k].output, value);
  }
}

Test(u64, reading_as_another_type) {
  const char *text = "top = max(id); low = min(id); mean = mean(id); below = min(id - 5.0)\n"
                     "_none = argmax(x where x > 9); none = at(_none, id)\n"
                     "fallback = if(count(x > 9) > 0, at(_none, id), -1); minus = -count()";
  tally_result *result = test_reduced(test_context(NULL), test_plan(schema_of_ids(), text),
                                      blocks_of_ids(schema_of_ids()), NULL);
  int64_t as_signed = 0;
  uint64_t as_unsigned = 0;
  EXPECT_REAL(result, "top", 0x1p64);
  EXPECT_REAL(result, "mean", 0x1p63);
  EXPECT_REAL(result, "below", -2);
  EXPECT_REAL(result, "none", NAN);
  EXPECT_INTEGER(result, "low", 3);
  EXPECT_INTEGER(result, "fallback", -1);
  EXPECT_ERROR(tally_result_integer(result, "top", &as_signed, &error), TALLY_ERROR_RANGE,
               "tally_result_unsigned");
  EXPECT_ERROR(tally_result_unsigned(result, "none", &as_unsigned, &error), TALLY_ERROR_RANGE,
               "no value");
  EXPECT_ERROR(tally_result_unsigned(result, "minus", &as_unsigned, &error), TALLY_ERROR_RANGE,
               "unsigned");
  EXPECT_ERROR(tally_result_unsigned(result, "mean", &as_unsigned, &error), TALLY_ERROR_ARGUMENT,
               "is real");
}

Test(u64, tables_and_keys) {
  tally_context *context = test_context(NULL);
  const tally_schema *schema = schema_of_ids();
  const tally_blocks *blocks = blocks_of_ids(schema);
  uint64_t top[3] = {TOP + 1, 0, 9};
  const tally_plan *plan = test_plan(schema, "by id % 2 into 3; s = max(id)");
  ASSERT_OK(tally_reduce_into(context, plan, blocks, NULL, NULL,
                              &(tally_array){top, .type = TALLY_U64, .combine = 1}, &error));
  cr_expect(top[0] == TOP + 1 && top[1] == UINT64_MAX && top[2] == 9);
  EXPECT_ERROR(tally_reduce_into(context, plan, blocks, NULL, NULL,
                                 &(tally_array){top, .type = TALLY_I64}, &error),
               TALLY_ERROR_RANGE, "TALLY_U64");

  plan = test_plan(schema, "by id % 2 into 3; s = at(argmax(x), id)");
  double reals[3];
  tally_result *result = test_reduced(context, plan, blocks, NULL);
  ASSERT_OK(tally_result_read(result, "s", &(tally_array){top, .type = TALLY_U64}, &error));
  ASSERT_OK(tally_result_read(result, "s", &(tally_array){reals}, &error));
  cr_expect(top[0] == TOP && top[1] == TOP + 5 && top[2] == UINT64_MAX);
  cr_expect(reals[0] == 0x1p63 && isnan(reals[2]));

  const char *text = "by id into 8; s = count()";
  EXPECT_ERROR(tally_reduce(context, blocks, NULL, test_result(test_plan(schema, text)), &error),
               TALLY_ERROR_KEY, "is 9223372036854775813 at index (1)");
  int64_t counts[8];
  ASSERT_OK(tally_reduce_into(
      context, test_plan_with(schema, text, &(tally_plan_options){.drop_keys = 1}), blocks, NULL,
      NULL, &(tally_array){counts, .type = TALLY_I64}, &error));
  for (int k = 0; k < COUNT_OF(counts); k++) cr_expect_eq(counts[k], k == 3);
}

Test(u64, map) {
  uint64_t next[COUNT_OF(ids)];
  double halves[COUNT_OF(ids)];
  tally_blocks *to = test_blocks(test_schema(1, "next:u64 half", NULL, NULL), TALLY_HOST);
  test_add_block(
      to, &(tally_block){.extent = {COUNT_OF(ids)}, .views = (tally_view[]){{next}, {halves}}});
  const tally_plan *plan = test_plan_with(schema_of_ids(), "next = id - 1; half = id / 2",
                                          &(tally_plan_options){.elementwise = 1});
  ASSERT_OK(tally_map(test_context(NULL), plan, blocks_of_ids(schema_of_ids()), NULL, to, &error));
  for (int i = 0; i < COUNT_OF(ids); i++)
    cr_expect(next[i] == ids[i] - 1 && halves[i] == (double)ids[i] / 2);
}
