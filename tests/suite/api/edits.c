/* Packed results that are opened with an edited plan. */
#include "compound/particles.h"
#include "tools/sweep.h"

TEST_SUITE(edits);

enum { COUNT = 200 };

static const tally_plan *plan_of(const char *text, bool exact) {
  return test_plan_with(test_schema(1, "x px z w species:i32", "a b", NULL), text,
                        &(tally_plan_options){.exact = exact});
}

static const tally_value params[] = {{2}, {3}};

static tally_status reopen(const particles *p, const tally_plan *before, tally_result *result,
                           tally_error *failure) {
  tally_result *first =
      test_reduced(p->table->context, before, table_part(p->table, 0, 120), params);
  const int64_t size = tally_result_packed_size(first);
  char *bytes = test_array(size, 1);
  ASSERT_OK(tally_result_pack(first, bytes, size, &error));
  return tally_result_unpack(result, bytes, size, failure);
}

Test(edits, that_leave_the_reductions_alone_lose_nothing) {
  const char *const pairs[][2] = {
      {"s = a * sum(w); n = sum(species); c = cov(x, px, w); m = mean(z, w); p = argmax(x)\n"
       "u = at(p, z); v = at(p, px); lo = min(z); k = kurtosis(x); r = norm(x); t = norm(z)",
       "t2 = norm(z); k2 = kurtosis(x); _p = argmax(x); v2 = at(_p, px); hi = max(z); u2 = at(_p, "
       "z)\n"
       "m2 = std(z, w) * mean(z, w); c2 = b * cov(px, x, w); n2 = sum(species) + 1; s2 = sum(w) / "
       "a\n"
       "r2 = rms(x)"},
      {"by bin(z, 0, a, 4); h = sum(w * x); n = count()",
       "k = bin(z, 0, a, 4); by k { n = count(); h = sum(x * w); below = cumsum(h) }; top = "
       "max(h)"},
      {"by x > 0 { s = sum(w) }; by px > 0 { t = sum(w) }; all = mean(x)",
       "all = mean(x); by px > 0 { s = sum(w) }; by x > 0 { t = sum(w) / all }"}};
  const particles p = make_particles(COUNT);
  for (int c = 0; c < 2 * COUNT_OF(pairs); c++) {
    const bool exact = c % 2;
    if (exact && c < 2) continue; /* std(z, w) needs a further exact sum */
    const tally_plan *edited = plan_of(pairs[c / 2][1], exact);
    tally_result *result = test_result(edited);
    ASSERT_OK(reopen(&p, plan_of(pairs[c / 2][0], exact), result, &error));
    test_reduce(p.table->context, table_part(p.table, 120, COUNT), params, result);
    tally_result *whole =
        test_reduced(p.table->context, edited, test_table_blocks(p.table), params);
    for (int32_t o = 0; o < tally_plan_output_count(edited); o++) {
      tally_output output;
      ASSERT_OK(tally_plan_output(edited, o, &output, &error));
      test_note("%s, of pair %d", output.name, c / 2);
      for (int64_t cell = 0; cell < cells_of(whole, output.name); cell++)
        expect_close(read_reals(result, output.name)[cell], read_reals(whole, output.name)[cell]);
    }
  }
}

Test(edits, that_change_a_reduction_are_refused) {
  const char *const pairs[][2] = {
      {"s = sum(x)", "s = sum(px)"},
      {"s = sum(x - z)", "s = sum(z - x)"},
      {"s = sum(a * x)", "s = sum(b * x)"},
      {"s = sum(x)", "s = sum(x); where z > 0"},
      {"s = sum(x)", "s = sum(x); n = count()"},
      {"s = any(x > 0)", "s = count(x > 0)"},
      {"s = cov(x, z) + var(px)", "s = cov(x, px) + var(z)"},
      {"by bin(x, 0, 1, 2); s = count()", "by bin(x, 0, 2, 2); s = count()"},
      {"by x > 0, z > 0; s = count()", "by z > 0, x > 0; s = count()"},
      {"s = sum(x - mean(x))", "s = sum(x - mean(z))"}};
  const particles p = make_particles(COUNT);
  for (int c = 0; c < COUNT_OF(pairs); c++) {
    test_note("%s", pairs[c][1]);
    EXPECT_ERROR(
        reopen(&p, plan_of(pairs[c][0], false), test_result(plan_of(pairs[c][1], false)), &error),
        TALLY_ERROR_MISMATCH, "different plan");
  }
}

Test(edits, a_parameter_is_remembered_by_name_or_asked_for) {
  const particles p = make_particles(COUNT);
  tally_result *result = test_result(plan_of("n = count(); s = b * n; t = a * n", false));
  ASSERT_OK(reopen(&p, plan_of("t = a * count()", false), result, &error));
  double value = 0;
  EXPECT_ERROR(tally_result_real(result, "s", &value, &error), TALLY_ERROR_ARGUMENT, "'b'");
  const tally_blocks *none = test_blocks(p.table->schema, TALLY_HOST);
  EXPECT_ERROR(tally_reduce(p.table->context, none, (tally_value[]){{5}, {7}}, result, &error),
               TALLY_ERROR_MISMATCH, "'a'");
  ASSERT_OK(tally_reduce(p.table->context, none, (tally_value[]){{2}, {7}}, result, &error));
  EXPECT_REAL(result, "s", 7 * 120);
}

Test(edits, a_bound_that_an_output_now_uses_is_asked_for) {
  const particles p = make_particles(COUNT);
  tally_result *result = test_result(
      plan_of("by x > 0 { n = count() }; k = bin(z, 0, a, 2); by k { d = width(k) }", false));
  ASSERT_OK(reopen(&p, plan_of("by x > 0; n = count()", false), result, &error));
  double cells[2];
  EXPECT_ERROR(tally_result_read(result, "d", &(tally_array){cells}, &error), TALLY_ERROR_ARGUMENT,
               "'a'");
}
