/* Every operator and function, on every pair of awkward operands. */
#include "support/harness.h"
#include "tools/scalar.h"

TEST_SUITE(operations);

static const double reals[] = {
    0,         -0.0,   1,       -1,         0.5,          -0.75,   2,
    -2.5,      3,      0.1,     7.25,       -100,         1e-300,  0x1p-1074,
    1e300,     0x1p63, -0x1p63, 0x1p52 + 1, 0x1p51 + 0.5, DBL_MAX, INFINITY,
    -INFINITY, NAN};
static const int64_t integers[] = {0,
                                   1,
                                   -1,
                                   2,
                                   -2,
                                   3,
                                   -7,
                                   31,
                                   32,
                                   63,
                                   64,
                                   65,
                                   -64,
                                   255,
                                   256,
                                   INT32_MAX,
                                   INT32_MIN,
                                   0x100000001,
                                   0x20000000000001,
                                   -0x20000000000003,
                                   INT64_MAX,
                                   INT64_MIN,
                                   INT64_MIN + 1};
enum { OPERANDS = COUNT_OF(reals), PAIRS = OPERANDS * OPERANDS };
_Static_assert(COUNT_OF(integers) == OPERANDS, "the two lists are walked together");

/* An expression in the reals x and y and the integers i and j. */
typedef struct answer {
  const char *text;
  bool is_real;
  tally_value value;
} answer;

enum { MOST_ANSWERS = 32 };
typedef struct answers {
  answer list[MOST_ANSWERS + 1];
} answers;
typedef answers answer_key(double x, double y, int64_t i, int64_t j);

static answer real(const char *text, double value) { return (answer){text, true, {.real = value}}; }
static answer integer(const char *text, int64_t value) {
  return (answer){text, false, {.integer = value}};
}

static answers key_at(answer_key *key, int first, int second) {
  return key(reals[first], reals[second], integers[first], integers[second]);
}

static void expect_answer(tally_result *result, const char *name, answer expected,
                          double relative) {
  const double value = expected.value.real;
  if (!expected.is_real)
    EXPECT_INTEGER(result, name, expected.value.integer);
  else if (relative == 0)
    EXPECT_REAL(result, name, value);
  else
    EXPECT_NEAR(result, name, value, relative * fabs(value) + 0x1p-1072);
}

/* With both operands as call parameters, on the finished result. */
static void check_finished(tally_context *context, answer_key *key, double relative) {
  const tally_schema *schema = test_schema(1, "unused", "x y i:i64 j:i64", NULL);
  const answers texts = key_at(key, 0, 0);
  test_text text = {0};
  for (int a = 0; texts.list[a].text; a++)
    test_append(&text, "v%d = if(count(), 0, %s)\n", a, texts.list[a].text);
  const tally_plan *plan = test_plan(schema, text.string);
  const tally_blocks *none = test_blocks(schema, TALLY_HOST);
  for (int pair = 0; pair < PAIRS; pair++) {
    const int first = pair / OPERANDS, second = pair % OPERANDS;
    const tally_value params[] = {{.real = reals[first]},
                                  {.real = reals[second]},
                                  {.integer = integers[first]},
                                  {.integer = integers[second]}};
    tally_result *result = test_reduced(context, plan, none, params);
    const answers expected = key_at(key, first, second);
    for (int a = 0; expected.list[a].text; a++) {
      test_note("%s after the reduction, operands %d and %d", expected.list[a].text, first, second);
      expect_answer(result, test_format("v%d", a), expected.list[a], relative);
    }
  }
}

/* Block b pairs operand b, as a column and as a block parameter, with every operand in turn. The
 * last column holds the expected answers. */
static tally_blocks *pair_blocks(tally_context *context, const tally_schema *schema,
                                 const int64_t *expected) {
  const double *real_operands = test_upload(context, reals, sizeof reals);
  const int64_t *integer_operands = test_upload(context, integers, sizeof integers);
  const int64_t *placed = test_upload(context, expected, PAIRS * sizeof *expected), broadcast = 0;
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  for (int64_t b = 0; b < OPERANDS; b++) {
    const tally_view views[] = {{real_operands},
                                {integer_operands},
                                {real_operands + b, &broadcast},
                                {integer_operands + b, &broadcast},
                                {placed + b * OPERANDS}};
    const tally_value params[] = {{.real = reals[b]}, {.integer = integers[b]}};
    test_add_block(blocks,
                   &(tally_block){.extent = {OPERANDS}, .id = b, .views = views, .params = params});
  }
  return blocks;
}

static const struct {
  const char *definitions;
  bool block_is_first;
} forms[] = {{"x = r; i = n; y = column_r; j = column_n", false},
             {"x = r; i = n; y = block_r; j = block_n", false},
             {"y = r; j = n; x = block_r; i = block_n", true}};

/* The plan finds an element that differs from the expected column; if there is none, it finds the
 * first. That element is then compared here. */
static void check_per_element(tally_context *context, answer_key *key, int a, int form,
                              double relative) {
  answer expected[PAIRS];
  int64_t words[PAIRS];
  for (int pair = 0; pair < PAIRS; pair++) {
    const int block = pair / OPERANDS, element = pair % OPERANDS;
    const bool swap = forms[form].block_is_first;
    expected[pair] = key_at(key, swap ? block : element, swap ? element : block).list[a];
    const tally_value value = expected[pair].value;
    words[pair] = expected[pair].is_real ? (int64_t)test_bits(value.real) : value.integer;
  }
  const bool is_real = expected[0].is_real;
  const tally_schema *schema =
      test_schema(1, test_format("r n:i64 column_r column_n:i64 e:%s", is_real ? "f64" : "i64"),
                  NULL, "block_r block_n:i64");
  const char *same = is_real ? "v == e and 1 / v == 1 / e or isnan(v) and isnan(e)" : "v == e";
  if (is_real && relative > 0)
    same = test_format("%s or isfinite(e) and abs(v - e) <= %g * abs(e) + 2e-323", same, relative);
  const char *text = test_format("%s; v = %s; p = argmin(%s); value = at(p, v)",
                                 forms[form].definitions, expected[0].text, same);
  tally_result *result =
      test_reduced(context, test_plan(schema, text), pair_blocks(context, schema, words), NULL);
  const tally_position found = test_position(result, "p");
  test_note("%s\noperand %" PRId64 " of block %" PRId64, text, found.index[0], found.block_id);
  EXPECT_POSITION(result, "p", 0, 0);
  expect_answer(result, "value", expected[found.block_id * OPERANDS + found.index[0]], relative);
}

static void check_forms(answer_key *key, double relative, bool finished) {
  tally_context *context = test_context(NULL);
  if (finished) check_finished(context, key, relative);
  for (int a = 0; key_at(key, 0, 0).list[a].text; a++)
    for (int form = 0; form < test_scale(COUNT_OF(forms), 1); form++)
      check_per_element(context, key, a, form, relative);
}

static void check(answer_key *key, double relative) { check_forms(key, relative, true); }

static answers real_arithmetic(double x, double y, int64_t i, int64_t j) {
  return (answers){
      {real("x + y", x + y),
       real("x - y", x - y),
       real("x * y", x * y),
       real("x / y", x / y),
       real("x % y", real_modulo(x, y)),
       real("-x", -x),
       real("abs(x)", fabs(x)),
       real("sqrt(x)", sqrt(x)),
       real("x^2", x * x),
       real("floor(x)", floor(x)),
       real("ceil(x)", ceil(x)),
       real("round(x)", rint(x)),
       real("fmod(x, y)", fmod(x, y)),
       real("fabs(x)", fabs(x)),
       real("sign(x)", isnan(x) ? x : (x > 0) - (x < 0)),
       real("heaviside(x, y)", islessgreater(x, 0) ? x > 0 : y),
       integer("sign(i)", (i > 0) - (i < 0)),
       real("min(x, y)", real_min(x, y)),
       real("max(x, y)", real_max(x, y)),
       real("x * y + 0.1", x * y + 0.1),
       real("x * x - y * y", x * x - y * y),
       real("i + y", (double)i + y),
       real("i / j", (double)i / (double)j),
       real("if(x, y, 5)", x != 0 ? y : 5),
       real("if(i, y, x)", i ? y : x),
       integer("if(-2^63 <= x < 2^63, int(x), 7)", x >= -0x1p63 && x < 0x1p63 ? (int64_t)x : 7)}};
}

Test(operations, real_arithmetic_rounds_once) { check(real_arithmetic, 0); }

static answers integer_arithmetic(double x, double y, int64_t i, int64_t j) {
  return (answers){{integer("i % j", integer_modulo(i, j)), integer("i % 8", integer_modulo(i, 8)),
                    integer("i & j", i & j), integer("i | j", i | j),
                    integer("i >> j", shift_right(i, j)), integer("min(i, j)", i < j ? i : j),
                    integer("max(i, j)", i > j ? i : j), integer("int(i)", i),
                    integer("if(x < y, i, j)", x < y ? i : j)}};
}

Test(operations, integers_never_trap) { check(integer_arithmetic, 0); }

static answers low_bits(double x, double y, int64_t i, int64_t j) {
  (void)y;
  const int64_t mask = INT64_MAX, both = i | j;
  const double rest = isfinite(x) ? fmod(trunc(x), 0x1p63) : 0;
  return (answers){
      {integer("(i + j) % 2^63", wrapping_add(i, j) & mask),
       integer("(i - j) % 2^63", wrapping_subtract(i, j) & mask),
       integer("i * j % 2^63", wrapping_multiply(i, j) & mask),
       integer("(i << j) % 2^63", shift_left(i, j) & mask),
       integer("-(i | j) % 2^63", wrapping_subtract(0, both) & mask),
       integer("abs(i | j) % 2^63", (both < 0 ? wrapping_subtract(0, both) : both) & mask),
       integer("if(isfinite(x), int(x), 0) % 2^63", (int64_t)rest & mask)}};
}

Test(operations, overflow_keeps_the_low_bits) { check_forms(low_bits, 0, false); }

static answers conditions(double x, double y, int64_t i, int64_t j) {
  return (answers){{integer("x < y", x < y),
                    integer("x <= y", x <= y),
                    integer("x > y", x > y),
                    integer("x >= y", x >= y),
                    integer("x == y", x == y),
                    integer("x != y", x != y),
                    integer("i < j", i < j),
                    integer("i <= j", i <= j),
                    integer("i > j", i > j),
                    integer("i >= j", i >= j),
                    integer("i == j", i == j),
                    integer("i != j", i != j),
                    integer("i < y", (double)i < y),
                    integer("not x", x == 0),
                    integer("not i", !i),
                    integer("x and y", x != 0 && y != 0),
                    integer("x or y", x != 0 || y != 0),
                    integer("i and j", i && j),
                    integer("i or j", i || j),
                    integer("isnan(x)", isnan(x) != 0),
                    integer("isfinite(x)", isfinite(x) != 0)}};
}

Test(operations, conditions_give_0_or_1) { check(conditions, 0); }

static answers functions(double x, double y, int64_t i, int64_t j) {
  return (answers){{real("exp(x)", exp(x)), real("log(x)", log(x)), real("log10(x)", log10(x)),
                    real("sin(x)", sin(x)), real("cos(x)", cos(x)), real("tan(x)", tan(x)),
                    real("asin(x)", asin(x)), real("acos(x)", acos(x)), real("atan(x)", atan(x)),
                    real("atan2(x, y)", atan2(x, y)), real("tanh(x)", tanh(x)),
                    real("erf(x)", erf(x)), real("pow(x, y)", pow(x, y)), real("x ^ y", pow(x, y)),
                    real("x ^ 0.5", pow(x, 0.5)), real("x ^ 17", pow(x, 17)),
                    real("i ** j", pow((double)i, (double)j))}};
}

/* Device libraries promise a few units in the last place. */
Test(operations, functions_match_the_c_library) { check(functions, 2e-15); }

static answers rarer_functions(double x, double y, int64_t i, int64_t j) {
  (void)i, (void)j;
  return (answers){{real("sinh(x)", sinh(x)), real("cosh(x)", cosh(x)), real("asinh(x)", asinh(x)),
                    real("acosh(x)", acosh(x)), real("atanh(x)", atanh(x)),
                    real("log2(x)", log2(x)), real("log1p(x)", log1p(x)),
                    real("expm1(x)", expm1(x)), real("cbrt(x)", cbrt(x)),
                    real("hypot(x / 2, y / 2)", hypot(x / 2, y / 2))}};
}

Test(operations, rarer_functions_match_the_c_library) { check(rarer_functions, 2e-15); }
