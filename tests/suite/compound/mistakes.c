/* What is refused in groups, functions and stages, and their limits. */
#include "support/harness.h"

TEST_SUITE(compound_mistakes);

/* An @ marks the place that the error must give. */
static void expect_refused(const char *marked, tally_status status, const char *cause,
                           const tally_plan_options *options) {
  const char *mark = strchr(marked, '@');
  const char *text = mark ? test_format("%.*s%s", (int)(mark - marked), marked, mark + 1) : marked;
  tally_plan *plan = NULL;
  tally_error error = {0};
  test_note("%.200s", text);
  const tally_status returned =
      tally_plan_create(test_schema(1, "x w j:i32 k:i32", "p", "dv"), text, options, &plan, &error);
  EXPECT_NO_FAULT(test_error_fault(returned, &error, status, cause));
  if (mark) cr_expect_eq(error.column, mark - marked + 1, "%s: %s", marked, error.message);
  tally_plan_destroy(plan);
}

#define TABLES "by j into 2 { a = sum(x) }; by k into 2 { b = sum(x) }; "

Test(compound_mistakes, errors_point_at_the_cause) {
  const char *const cases[][2] = {
      {TABLES "c = a + @b", "same keys"},
      {TABLES "c = sum(x * @a)", "beside a column"},
      {TABLES "c = x * @a", "beside a column"},
      {TABLES "c = mean(x, @a)", "beside a column"},
      {TABLES "where x > @a { c = count() }", "beside a column"},
      {TABLES "c = cov(a, @b)", "same keys"},
      {TABLES "c = mean(a, @k)", "lacks"},
      {TABLES "c = at(argmax(a), @x)", "beside a table"},
      {TABLES "where j > 0 { c = @sum(a) }", "not filled under"},
      {"by j into 2 { a = sum(x); where j > 0 { c = @cumsum(a) } }", "not filled under"},
      {"by j into 2 { a = 10 * j }; where j > 0 { c = @min(a) }", "not filled under"},
      {"by j into 2 { by @j into 2 { a = sum(x) } }", "each key once"},
      {"by j into 2 { a = sum(x); b = max(@a) }", "closing brace"},
      {"by j into 2 { a = sum(x); @b = a * x }", "no output"},
      {"@a = sum(x) * dv", "block parameter"},
      {"a = @cumsum(sum(x))", "last key"},
      {"by j into 2 { a = cumsum(@x) }", "tally_scan"},
      {"by j into 2 { a = sum(x) / width(@j) }", "takes a bin"},
      {"where x > m { m = @mean(x) }", "cycle"},
      {"where x > 0 { n = count() }; where x < 0 { @n = count() }", "global"},
      {"where x > 0 { @where w > 0; n = count() }", "whole plan"},
      {"@where x > 0 { n = count()", "'}'"},
      {"n = count() @}", "'{'"},
      {"f(a) = g(a); g(a) = @f(a); n = sum(f(x))", "itself"},
      {"f(a) = a; n = sum(@f(x, w))", "takes 1 argument"},
      {"f(a) = sum(a); n = @f(x where x > 0)", "group"},
      {"f(a, @a) = a", "two arguments"},
      {"@sqrt(a) = a; n = count()", "function of the language"},
      {"f(a) = a; @f(b) = b; n = count()", "twice"},
      {"use @bean", "beam"},
      {"use @norms", "unknown name 'u'"},
      {"use norms(u = x, @x = u)", "has no name 'x'"},
      {"use norms(u = x, @u = w)", "twice"},
      {"use norms(u = x); use @norms(u = w)", "twice"},
      {"q = quantile(x, @50)", "from 0 to 1"},
      {"q = quantile(x, @w)", "probability"}};
  for (int c = 0; c < COUNT_OF(cases); c++)
    expect_refused(cases[c][0], TALLY_ERROR_PLAN, cases[c][1], NULL);
  expect_refused("n = count(where x > @exp(mean(x)))", TALLY_ERROR_PLAN, "exact",
                 &(tally_plan_options){.exact = true});
  expect_refused("where x > 0 { @y = x }", TALLY_ERROR_PLAN, "only to reductions",
                 &(tally_plan_options){.elementwise = true});
  expect_refused("where x > 0 { @y = x / max(x) }", TALLY_ERROR_PLAN, "only to reductions",
                 &(tally_plan_options){.elementwise = true});
}

static const char *repeated(const char *start, const char *format, int count) {
  test_text text = {0};
  test_append(&text, "%s\n", start);
  for (int i = 1; i <= count; i++) {
    for (const char *c = format; *c; c++)
      if (*c == '#' || *c == '$')
        test_append(&text, "%d", i - (*c == '$'));
      else
        test_append(&text, "%c", *c);
    test_append(&text, "\n");
  }
  return text.string;
}

/* In a line that is repeated, # is its number and $ that of the one before. */
Test(compound_mistakes, limits_hold_and_are_refused_beyond) {
  const struct {
    const char *start, *line;
    int most;
    const char *cause;
  } limits[] = {{"", "where x > # { n# = count() }", TALLY_MAX_GROUPS, "groups"},
                {"", "by x > # { n# = count() }", TALLY_MAX_KEYS, "keys"},
                {"m0 = sum(x)", "m# = sum(x - m$)", TALLY_MAX_STAGES - 1, "stages"},
                {"", "by j + # into 1 << 27 { n# = count() }", 2, "cells"}};
  for (int l = 0; l < COUNT_OF(limits); l++) {
    test_plan(test_schema(1, "x j:i32", NULL, NULL),
              repeated(limits[l].start, limits[l].line, limits[l].most));
    expect_refused(repeated(limits[l].start, limits[l].line, limits[l].most + 1), TALLY_ERROR_LIMIT,
                   limits[l].cause, NULL);
  }
  expect_refused(repeated("f0(a) = a; n = sum(f60(x))", "f#(a) = f$(a) + f$(a)", 60),
                 TALLY_ERROR_LIMIT, "expand", NULL);
}
