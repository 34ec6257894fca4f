/* Values that their array cannot hold, and integers that have no value, in every kind of output. */
#include "keys/strategies.h"

TEST_SUITE(ranges);

/* Each column of the two rows is a cell of a table, as an axis or by its key k. */
enum { ROWS = 2, COLUMNS = 40, CELLS = COLUMNS };

typedef enum route { WHOLE, AXIS, KEYS, NROUTES } route;

typedef struct range_case {
  const char *text; /* defines n, over columns x:i64 and k:i32 */
  int64_t x;        /* the last element of the last row; the others are 1 */
  tally_type type;
  double held;       /* nonzero combines with it */
  double last;       /* the last cell of a table, or a whole reduction of the last column */
  const char *cause; /* or the error */
  bool only_single;  /* the error is not one in a table */
} range_case;

static void put(void *to, tally_type type, int64_t cell, double value) {
  if (type == TALLY_F64) ((double *)to)[cell] = value;
  if (type == TALLY_F32) ((float *)to)[cell] = (float)value;
  if (type == TALLY_I32) ((int32_t *)to)[cell] = (int32_t)value;
  if (type == TALLY_I64) ((int64_t *)to)[cell] = (int64_t)value;
}

static double get(const void *from, tally_type type, int64_t cell) {
  if (type == TALLY_F64) return ((const double *)from)[cell];
  if (type == TALLY_F32) return ((const float *)from)[cell];
  return type == TALLY_I32 ? ((const int32_t *)from)[cell] : (double)((const int64_t *)from)[cell];
}

/* The rows are 2^24 + 1 apart, which is the position of the last one along that axis. */
static tally_blocks *rows_of(const tally_schema *schema, int64_t last, route by) {
  int64_t *x = test_array((int64_t)ROWS * COLUMNS, sizeof *x);
  int32_t *k = test_array(COLUMNS, sizeof *k);
  for (int i = 0; i < ROWS * COLUMNS; i++) x[i] = i == ROWS * COLUMNS - 1 ? last : 1;
  for (int i = 0; i < COLUMNS; i++) k[i] = i;
  const int first = by == WHOLE ? COLUMNS - 1 : 0;
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  for (int64_t r = 0; r < ROWS; r++)
    test_add_block(blocks,
                   &(tally_block){{1, COLUMNS - first},
                                  {r * ((1 << 24) + 1)},
                                  .views = (tally_view[]){{x + r * COLUMNS + first}, {k + first}}});
  return blocks;
}

typedef enum destination { HOST_ARRAY, TARGET_ARRAY, RESULT, NDESTINATIONS } destination;

static void run(tally_context *context, const range_case *t, route by, destination to, bool exact) {
  const size_t mark = test_mark();
  const tally_schema *schema = test_schema(2, "x:i64 k:i32", NULL, NULL);
  const char *text = test_format("%s%s", t->text, by == KEYS ? "; by k into 40" : "");
  const tally_plan *plan = test_plan_with(schema, text, &(tally_plan_options){.exact = exact});
  const tally_blocks *blocks = rows_of(schema, t->x, by);
  const tally_axes axes = {by == AXIS, {1}, .extent = {COLUMNS}};
  const int64_t cell = by == WHOLE ? 0 : CELLS - 1;
  const int64_t bytes = CELLS * (int64_t)sizeof(double);
  void *data = test_array(CELLS, sizeof(double));
  for (int c = 0; c < CELLS; c++) put(data, t->type, c, t->held);
  tally_array array = {data, .type = t->type, .combine = t->held != 0};
  if (to == TARGET_ARRAY) {
    array.data = test_upload(context, data, bytes);
    array.memory = test_info(context).memory;
  }
  NOTE_CASE("%s, x = %" PRId64 ", into %s, route %d, destination %d", text, t->x,
            test_type_name(t->type), by, to);

  tally_error failure = {0};
  tally_status status = TALLY_OK;
  if (to == RESULT) {
    tally_result *result = NULL;
    ASSERT_OK(tally_result_create_table(plan, &axes, &result, &error));
    test_reduce(context, blocks, NULL, result);
    status = tally_result_read(result, "n", &array, &failure);
    tally_result_destroy(result);
  } else {
    status = tally_reduce_into(context, plan, blocks, NULL, &axes, &array, &failure);
  }
  if (to == TARGET_ARRAY) data = test_download(context, array.data, bytes);
  const double got = get(data, t->type, cell);
  if (t->cause && (by == WHOLE || !t->only_single)) {
    EXPECT_NO_FAULT(test_error_fault(status, &failure, TALLY_ERROR_RANGE, t->cause));
    if (by == WHOLE || to == RESULT)
      cr_expect_eq(get(data, t->type, 0), t->held, "%s", test_current_note());
  } else {
    cr_expect(!status && (got == t->last || (isnan(got) && isnan(t->last))), "%s: %g; %s",
              test_current_note(), got, failure.message);
  }
  test_release(mark);
}

static void run_all(tally_context *context, const range_case *cases, int count) {
  for (const range_case *t = cases; t < cases + count; t++)
    for (route by = 0; by < NROUTES; by++)
      for (destination to = 0; to < NDESTINATIONS; to++) {
        const bool position = strncmp(t->text, "n = arg", 7) == 0;
        if (position && (to == RESULT || by == KEYS)) continue;
        run(context, t, by, to, false);
        if (to == TARGET_ARRAY && !strstr(t->text, "prod")) run(context, t, by, to, true);
      }
}

static void check_sums(tally_context *context) {
  static const range_case cases[] = {
      {"n = sum(x)", INT32_MAX - 1, TALLY_I32, .last = INT32_MAX},
      {"n = sum(x)", INT32_MAX, TALLY_I32, .cause = "'n' has a value that does not fit a 32-bit"}};
  run_all(context, cases, COUNT_OF(cases));
}

Test(ranges, hold_under_every_strategy) { each_strategy(check_sums); }

Test(ranges, a_value_that_does_not_fit_is_an_error) {
  static const range_case cases[] = {
      {"n = sum(x)", -3000000000, TALLY_I32, .cause = "32-bit integer"},
      {"n = sum(x)", INT64_MAX - 1, TALLY_I32, .cause = "32-bit integer"},
      {"n = count()", 1, TALLY_I32, INT32_MAX - 2, .last = INT32_MAX},
      {"n = count()", 1, TALLY_I32, INT32_MAX - 1, .cause = "32-bit integer"},
      {"n = sum(x)", INT64_C(1) << 62, TALLY_I64, 0x1p62, .cause = "64-bit integer"},
      {"n = prod(x)", INT64_C(1) << 60, TALLY_I32, 16, .cause = "32-bit integer"},
      {"n = min(x where x < 0)", 1, TALLY_I32, .last = INT32_MAX},
      {"n = count(x > 0)", 1, TALLY_F32, 0x1p24, .last = 0x1p24 + 2},
      {"n = count(x > 0)", 1, TALLY_F32, 0x1p24 - 1, .cause = "32-bit real would round"},
      {"n = sum(x)", 1 << 24, TALLY_F32, .last = 0x1p24},
      {"n = argmax(x)", 2, TALLY_F32, .cause = "32-bit real would round"},
      {"n = argmax(x)", 2, TALLY_I32, .last = 0x1p24 + 1},
      {"n = at(argmax(x), x)", (1 << 24) + 1, TALLY_F32, .cause = "32-bit real would round"},
      {"n = mean(x)", 4, TALLY_I32, .last = 2},
      {"n = mean(x)", 6000000000, TALLY_I32, .cause = "read it as a real"},
      {"n = mean(x where x < 0)", 1, TALLY_I64, .cause = "NaN"}};
  run_all(test_context(NULL), cases, COUNT_OF(cases));
}

#define NOWHERE "at(argmax(x where x < 0), x)"

Test(ranges, at_has_no_value_if_nothing_is_selected) {
  static const range_case cases[] = {
      {"n = " NOWHERE, -5, TALLY_I64, .last = -5},
      {"n = " NOWHERE, -5, TALLY_F32, .last = -5},
      {"n = " NOWHERE, 1, TALLY_F64, .last = NAN},
      {"n = " NOWHERE, 1, TALLY_F32, .last = NAN},
      {"n = " NOWHERE, 1, TALLY_I64, .last = -0x1p63, "'n' has no value", true},
      {"n = " NOWHERE " + 1 > 0", 1, TALLY_I32, .last = INT32_MIN, "'n' has no value", true},
      {"n = 0.5 * " NOWHERE, 1, TALLY_F64, .last = NAN},
      {"n = if(" NOWHERE " < 0, 1.5, 2.5)", 1, TALLY_F64, .last = NAN},
      {"n = if(count(x < 0) > 0, " NOWHERE ", -1)", 1, TALLY_I32, .last = -1},
      {"n = if(count(x < 0) == 0, " NOWHERE ", -1)", 1, TALLY_F64, .last = NAN},
      {"n = any(x < 0) and " NOWHERE " == 0", 1, TALLY_I64, .last = 0},
      {"n = " NOWHERE " == 7 or all(x > 0)", 1, TALLY_I64, .last = 1},
      {"n = " NOWHERE " == 0 and all(x > 0)", 1, TALLY_F64, .last = NAN}};
  run_all(test_context(NULL), cases, COUNT_OF(cases));
}

Test(ranges, of_single_readings) {
  const tally_schema *schema = test_schema(2, "x:i64 k:i32", NULL, NULL);
  const tally_plan *plan =
      test_plan(schema, "none = " NOWHERE "; low = at(argmin(x), x); big = 1e19 * count()");
  tally_result *result = test_reduced(test_context(NULL), plan, rows_of(schema, 0, WHOLE), NULL);
  int64_t value = 7;
  EXPECT_REAL(result, "none", NAN);
  EXPECT_INTEGER(result, "low", 0);
  EXPECT_ERROR(tally_result_integer(result, "none", &value, &error), TALLY_ERROR_RANGE,
               "selected nothing");
  EXPECT_ERROR(tally_result_integer(result, "big", &value, &error), TALLY_ERROR_RANGE,
               "read it as a real");
  cr_expect_eq(value, 7);
  result = test_reduced(test_context(NULL), plan, rows_of(schema, INT64_MIN, WHOLE), NULL);
  EXPECT_INTEGER(result, "none", INT64_MIN);
}
