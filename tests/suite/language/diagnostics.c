/* Wrong plan text: the place and the cause. */
#include "support/harness.h"

TEST_SUITE(diagnostics);

/* An @ marks the place that the error must give. Without one, any place will do. */
typedef struct mistake {
  const char *text, *cause;
} mistake;

static const tally_schema *schema(void) {
  return test_schema(2, "x density n:i32 id:u64", "charge", "level:i64");
}

static void check_mistake(mistake wrong) {
  test_text text = {0};
  int line = 1, column = 1;
  const char *place = strchr(wrong.text, '@');
  for (const char *c = wrong.text; place && c < place; c++, column++)
    if (*c == '\n') line++, column = 0;
  test_append(&text, "%.*s%s", place ? (int)(place - wrong.text) : 0, wrong.text,
              place ? place + 1 : wrong.text);
  test_note("%s", wrong.text);
  tally_plan *plan = NULL;
  tally_error error = {0};
  const tally_status status = tally_plan_create(schema(), text.string, NULL, &plan, &error);
  EXPECT_NO_FAULT(test_error_fault(status, &error, TALLY_ERROR_PLAN, wrong.cause));
  cr_expect_null(plan, "%s", wrong.text);
  tally_plan_destroy(plan);
  if (status == TALLY_OK) return;
  cr_expect(place ? error.line == line && error.column == column
                  : error.line > 0 && error.column > 0,
            "%s\nis placed at %d:%d: %s", wrong.text, error.line, error.column, error.message);
  cr_expect(strstr(error.message, test_format("%d", error.line)) &&
                strstr(error.message, test_format("%d", error.column)),
            "the place is missing from: %s", error.message);
}

static void check_mistakes(const mistake *mistakes, int count) {
  for (int m = 0; m < count; m++) check_mistake(mistakes[m]);
}

Test(diagnostics, syntax) {
  const mistake mistakes[] = {{"a = sum(x @$ 2)", "$"},
                              {"a = sum(x + @)", ")"},
                              {"a = sum(x)@)", ")"},
                              {"a = sum(x", ")"},
                              {"a = sum(x @x)", ""},
                              {"a = sum(x) @b = sum(x)", ""},
                              {"a = @* 2", "*"},
                              {"a =", ""},
                              {"sum(x)", "="},
                              {"@3 = sum(x)", ""},
                              {"a == sum(x)", "="},
                              {"a = sum(x @= 1)", "="},
                              {"a = sum(x) +@\n\n", "line ends"},
                              {"a = sum(x) +\nb @= sum(x)", "line before"},
                              {"a = sum(x @// 2)", "#"},
                              {"a = count(@~n)", "not"},
                              {"a = sum(beam@.x)", "_"},
                              {"a = std(x, ddof@=1)", "named"},
                              {"a = sum(x,@)", ""},
                              {"where\na = sum(x)", ""},
                              {"a = sum(x where @)", ""},
                              {"a = sum(x @\xe2\x88\x92 1)", ""},
                              {"a = sum(x @\x01)", ""},
                              {"a = sum(1e)", ""},
                              {"a = sum(1.2.3)", ""},
                              {"a = sum(0x)", ""},
                              {"a = sum(2x)", ""},
                              {"a = sum(@1e999)", "large"},
                              {"a = sum(@0x10000000000000000)", ""},
                              {"a = sum(x)\r\n\r\n# note\r\nb = sum(\r\n  x + @?)", "?"},
                              {"a = sum(x); b = @?", "?"}};
  check_mistakes(mistakes, COUNT_OF(mistakes));
}

Test(diagnostics, an_unknown_name_comes_with_the_nearest) {
  const mistake mistakes[] = {{"a = sum(@densty)", "densty"},
                              {"a = sum(@densty)", "density"},
                              {"a = sum(@Density)", "density"},
                              {"a = @chrage * sum(x)", "charge"},
                              {"a = sum(x * @levle)", "level"},
                              {"energy = x^2\na = sum(@enrgy)", "energy"},
                              {"a = sum(@enrgy)\nenergy = x^2", "energy"},
                              {"a = sum(@sqr(x))", "sqrt"},
                              {"a = @argmx(x)", "argmax"},
                              {"a = sum(x)\nunused = @densty", "density"},
                              {"where @densty > 0\na = count()", "density"}};
  check_mistakes(mistakes, COUNT_OF(mistakes));
}

Test(diagnostics, only_a_near_spelling_or_a_synonym_is_suggested) {
  const mistake mistakes[] = {{"a = sum(@ln(x))", "'log'"},
                              {"a = @avg(x)", "'mean'"},
                              {"a = sum(@arctan2(x, x))", "'atan2'"},
                              {"a = sum(@DENSITY)", "'density'"}};
  check_mistakes(mistakes, COUNT_OF(mistakes));
  const char *strangers[] = {"mode(x)", "entropy(x)", "sum(y)", "sum(p)", "sum(temperature)"};
  for (int s = 0; s < COUNT_OF(strangers); s++) {
    tally_plan *plan = NULL;
    tally_error error = {0};
    cr_expect(
        tally_plan_create(schema(), test_format("a = %s", strangers[s]), NULL, &plan, &error));
    cr_expect(strstr(error.message, "unknown") && !strstr(error.message, "did you"), "%s",
              error.message);
  }
}

Test(diagnostics, text_that_means_something_else_in_c_or_numpy) {
  const mistake mistakes[] = {{"a = sum(@!n * x)", "parentheses"},
                              {"a = sum(@!n & 1)", "parentheses"},
                              {"a = count(@!n == 1)", "parentheses"},
                              {"a = sum(@!(n) + 1)", "parentheses"},
                              {"a = sum(x * @!n * x)", "parentheses"},
                              {"a = sum(@!-n ^ 2 * x)", "parentheses"},
                              {"a = count(n > 1 @& n < 3)", "`and`"},
                              {"a = count(n == 1 @| n == 2)", "`or`"},
                              {"a = count(1 < n @& 3 > n)", "`and`"},
                              {"a = count(x > 0.5 @& x < 3)", "`and`"},
                              {"a = count(n == 1 @| 2)", "`or`"},
                              {"a = count(n > 1 @& (n < 3))", "`and`"},
                              {"a = count((n > 1) @& n < 3)", "`and`"},
                              {"a = count(isnan(x) @| n == 0)", "`or`"},
                              {"a = count(n @& index(0) > 1)", "`and`"},
                              {"a = count(n @& index(0) == 2)", "`and`"},
                              {"top = @max(x, density); a = sum(x)", "per element"},
                              {"a = sum(x); least = 2 * @MIN(x, 0, density)", "per element"},
                              {"top = @max(x, 0)", "per element"},
                              {"a = std(x, @1)", "ddof"},
                              {"a = var(x, @1.0 where n)", "ddof"},
                              {"a = mean(x, -@1)", "axis"},
                              {"a = cov(x, x, @0)", "ddof"},
                              {"a = norm(x, @2)", "ord"},
                              {"a = skew(x, @0)", "axis"},
                              {"a = kurtosis(x, @1)", "axis"},
                              {"a = moment(x, 3, @0)", "axis"},
                              {"a = corr(x, x, @1)", "ddof"},
                              {"a = moment(x, @5)", "2, 3 or 4"},
                              {"a = moment(x, @2.5)", "2, 3 or 4"},
                              {"a = moment(x, @density)", "moment(x, k, w)"},
                              {"ddof = 1; a = std(x, @ddof)", "ddof"},
                              {"a = sum(@Pi)", "pi or PI"},
                              {"a = sum(@pI)", "parameter"}};
  check_mistakes(mistakes, COUNT_OF(mistakes));
}

Test(diagnostics, the_same_words_are_taken_where_they_are_clear) {
  test_plan(schema(), "a = count(n & 3 != 3 or id & level == level or 2 == n & 3 or not n == 1)\n"
                      "b = count(0 < (n & 3) < 3 && !x); w = 1; c = std(x, w) + mean(x, charge)\n"
                      "used = max(x, 0); d = sum(used); _spare = max(x, 1); other = 2 * x\n"
                      "e = max(max(x), max(density)); least = min(charge, 1)");
}

Test(diagnostics, definitions) {
  const mistake mistakes[] = {{"total = sum(x)\n@total = max(x)", "total"},
                              {"c = 1; @c = 1.0; a = sum(x)", "own name"},
                              {"c = x - n; @c = n - x; a = sum(c)", "own name"},
                              {"a = count(n); @a = count(where n)", "own name"},
                              {"@density = 1; a = sum(x)", "column"},
                              {"@charge = 1; a = sum(x)", "parameter"},
                              {"@level = 1; a = sum(x)", "parameter"},
                              {"loop = loop + 1; a = sum(x)", "loop"},
                              {"one = two; two = one; a = sum(one)", "one"},
                              {"total = sum(x) + total", "total"},
                              {"and = sum(x)", ""},
                              {"by @n\na = count()", "into"}};
  check_mistakes(mistakes, COUNT_OF(mistakes));
}

Test(diagnostics, values_in_the_wrong_place) {
  const mistake mistakes[] = {{"a = density + sum(x)", "reduction"},
                              {"a = level * sum(x)", "block"},
                              {"h = 2 * level; a = h * sum(x)", "block"},
                              {"a = sum(x) + index(0)", "reduction"},
                              {"a = sum(x) + lo(0)", "reduction"},
                              {"a = argmax(x) + 1", "position"},
                              {"a = -argmax(x)", "position"},
                              {"a = if(1, argmax(x), argmin(x))", "position"},
                              {"a = at(max(x), x)", "position"},
                              {"a = at(3, x)", "position"},
                              {"a = sum(sqrt(x where x > 0))", "where"},
                              {"a = sum(x) where x > 0", "where"},
                              {"a = max(x, 1 where x > 0)", "where"}};
  check_mistakes(mistakes, COUNT_OF(mistakes));
}

Test(diagnostics, arguments) {
  const mistake mistakes[] = {{"a = @sum()", "sum"},
                              {"a = sum(x, x)", "sum"},
                              {"a = cov(x)", "cov"},
                              {"a = mean(x, x, x)", "mean"},
                              {"a = count(x, x)", "count"},
                              {"a = min()", "min"},
                              {"a = sum(atan2(x))", "atan2"},
                              {"a = sum(sqrt(x, x))", "sqrt"},
                              {"a = sum(if(x, x))", "if"},
                              {"a = sum(bin(x, 0, 1))", "bin"},
                              {"a = at(argmax(x))", "at"},
                              {"a = sum(index(2))", "dimension"},
                              {"a = sum(lo(-1))", "dimension"},
                              {"a = sum(hi(n))", "dimension"},
                              {"a = sum(index(0.5))", "dimension"},
                              {"a = sum(density(0))", "density"},
                              {"a = sum(sqrt)", "sqrt"}};
  check_mistakes(mistakes, COUNT_OF(mistakes));
}

Test(diagnostics, types) {
  const mistake mistakes[] = {
      {"a = sum(x & 1)", "integer"},     {"a = sum(n | 1.0)", "integer"},
      {"a = sum(x << 1)", "integer"},    {"a = sum(n >> x)", "integer"},
      {"a = sum(n / 2 & 1)", "integer"}, {"a = sum(floor(n) & 1)", "integer"},
      {"a = sum(id & x)", "integer"}};
  check_mistakes(mistakes, COUNT_OF(mistakes));
}

Test(diagnostics, a_plan_needs_an_output) {
  const char *texts[] = {"",          "\n# nothing\n", "y = 2 * x", "_a = sum(x)", "where x > 0",
                         "a = charge"};
  for (int t = 0; t < COUNT_OF(texts); t++) {
    tally_plan *plan = NULL;
    test_note("%s", texts[t]);
    EXPECT_ERROR(tally_plan_create(schema(), texts[t], NULL, &plan, &error), TALLY_ERROR_PLAN,
                 "output");
  }
}

Test(diagnostics, a_long_name_does_not_overrun_the_message) {
  check_mistake((mistake){test_format("a = sum(@n%05000d)", 0), "n000"});
}

/* Whatever a slip of the hand leaves either compiles or is explained. */
Test(diagnostics, damaged_text_never_crashes) {
  const char *sound =
      "where id >> 63 == 1 # valid\ng = sqrt(1.5d0 + x^2); _v = var(x, density where 0 < n <= "
      "0x1f)\n"
      "p = argmax(if(not g, lo(1), -level)); a = at(p, bin(x, 0, 1, 9)) % charge * _v";
  const tally_schema *names = schema();
  test_plan(names, sound);
  const int64_t length = (int64_t)strlen(sound);
  test_random random = {test_seed(1)};
  for (int turn = 0; turn < 3000; turn++) {
    const size_t mark = test_mark();
    const int kept = (int)test_random_between(&random, 0, length);
    const char *inserted = sound + test_random_between(&random, 0, length);
    const int64_t resumed = turn % 4 ? kept + test_random_between(&random, 0, 4) : length;
    const char *text = test_format("%.*s%.*s%s", kept, sound, turn % 5, inserted,
                                   sound + (resumed < length ? resumed : length));
    tally_plan *plan = NULL;
    tally_error error = {0};
    const tally_status status = tally_plan_create(names, text, NULL, &plan, &error);
    cr_assert(status == TALLY_OK ? plan != NULL : status == TALLY_ERROR_PLAN && error.message[0],
              "%s", text);
    tally_plan_destroy(plan);
    test_release(mark);
  }
}
