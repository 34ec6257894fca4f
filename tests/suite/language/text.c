/* Text as people type it. */
#include "tools/sweep.h"

#include <locale.h>

TEST_SUITE(text);

/* Each text must give `total` the value 7.5, from x = 1, 2, 3. */
static void check_texts(const char *const *texts, int count) {
  test_table *table = test_table_create(test_context(NULL), "x", 3);
  memcpy(table->columns[0], (const double[]){1, 2, 3}, 3 * sizeof(double));
  for (int t = 0; t < count; t++) {
    test_note("%s", texts[t]);
    EXPECT_REAL(test_run(table, texts[t]), "total", 7.5);
  }
}

Test(text, spacing_and_separators) {
  const char *texts[] = {"total=sum(x*1.25)",
                         "\n\n  \t total\t=\tsum ( x * 1.25 )  \n\n",
                         "y = x * 1.25\r\n\r\ntotal = sum(y)\r\n",
                         "\xef\xbb\xbftotal = sum(x * 1.25)",
                         "total = sum(x * 1.25);",
                         "y = x * 1.25; total = sum(y);\n",
                         "total = sum(\n  x\r\n  * (1 +\n\n 0.25)\n  where x > 0\n)"};
  check_texts(texts, COUNT_OF(texts));
}

Test(text, a_line_goes_on_at_an_operator) {
  const char *texts[] = {
      "total = sum(x) +\n 1.5", "total =\r\n\r\n sum(x) * # why\n # and how\n 1.25",
      "total = sum(x)\n  + 2 # more\n\n  - 0.5\nother = 1",
      "where x > 1 and\n not\n x > 3\n or 0\nandroid = 1.5\ntotal = sum(x * android)"};
  check_texts(texts, COUNT_OF(texts));
}

Test(text, a_definition_may_be_repeated) {
  const char *texts[] = {"c = 1.25; total = sum(x * c); c = 12.5e-1",
                         "total = sum(x^1 * 1.25 where x)\ntotal = sum((x ** 1) * 1.25 where x)"};
  check_texts(texts, COUNT_OF(texts));
  cr_expect_eq(tally_plan_output_count(test_plan(test_schema(1, "x", NULL, NULL), texts[1])), 1);
}

Test(text, comments) {
  const char *texts[] = {"# heading\ntotal = sum(x * 1.25) # no line break follows",
                         "total = sum(x * 1.25) # ; total = 0 ) \"\r\n#\n",
                         "total = sum(x # the value )\n * 1.25)",
                         "# \xcf\x83 in \xc2\xb5m\ntotal = sum(x * 1.25)"};
  check_texts(texts, COUNT_OF(texts));
}

Test(text, keywords_and_functions_in_any_case) {
  const char *texts[] = {"WHERE x > 1 AND NOT x > 3 Or 0\ntotal = SUM(ABS(x) * 1.5)",
                         "total = Sum(If(x > 0, x, PI) * 1.5 Where Index(0) >= 1)",
                         "total = AT(ArgMax(x), x) * 2.5",
                         "X = 1.25; Total = sum(x); total = Total * X"};
  check_texts(texts, COUNT_OF(texts));
}

Test(text, names_that_begin_with_keywords) {
  const char *texts[] = {
      "nothing = x; order = 1; android = 0.25; total = sum(nothing * (order + android))",
      "whereas = 1.25; by_2 = x; e1 = by_2; d0 = e1; total = sum(d0 * whereas)"};
  check_texts(texts, COUNT_OF(texts));
}

Test(text, long_names_are_told_apart) {
  const char *name = test_format("n%05000d", 0);
  const char *text =
      test_format("%sa = 1; %sb = 1.25; total = sum(x * %sb * %sa)", name, name, name, name);
  check_texts(&text, 1);
}

/* Turkish has a decimal comma, and its I is not the capital of i. CMake builds it if it can. */
Test(text, the_locale_does_not_matter) {
  if (!setlocale(LC_ALL, "tr_TR.ISO-8859-9")) cr_skip_test("there is no Turkish locale");
  cr_assert_str_eq(localeconv()->decimal_point, ",");
  const char *texts[] = {"total = sum(x * 1.25)", "total = sum(x * 12.5d-1)",
                         "total = MIN(IF(ISFINITE(x), 7.5, PI))"};
  check_texts(texts, COUNT_OF(texts));
  tally_plan *plan = NULL;
  EXPECT_ERROR(
      tally_plan_create(test_schema(1, "x", NULL, NULL), "\xe7 = sum(x)", NULL, &plan, &error),
      TALLY_ERROR_PLAN, "");
  cr_expect_str_eq(localeconv()->decimal_point, ",");
  (void)setlocale(LC_ALL, "C");
}

Test(text, the_plan_keeps_its_own_copy) {
  tally_context *context = test_context(NULL);
  char text[] = "total = sum(x + 1)", name[] = "x";
  const tally_schema schema = {.columns = &(tally_column){.name = name}, .ncolumns = 1};
  const tally_plan *plan = test_plan(&schema, text);
  memset(text, '?', strlen(text));
  name[0] = '?';
  EXPECT_REAL(
      test_reduced(context, plan, test_table_blocks(test_table_create(context, "x", 3)), NULL),
      "total", 3);
}

Test(text, a_bare_filter_may_start_with_a_sign_and_hexadecimals_are_never_negative) {
  test_table *table = test_table_create(test_context(NULL), "x", 3);
  ((double *)table->columns[0])[1] = 2;
  tally_result *result = test_run(
      table, "a = count(where -x < 0); b = count(where +x < 1); c = count(0x8000000000000000 > x)");
  EXPECT_INTEGER(result, "a", 1);
  EXPECT_INTEGER(result, "b", 2);
  EXPECT_INTEGER(result, "c", 3);
}
