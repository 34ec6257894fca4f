/* Exact third and fourth moments are correctly rounded, and the same however they were made. */
#include "exact/oracle.h"
#include "exact/samples.h"
#include "keys/strategies.h"
#include "tools/sweep.h"

TEST_SUITE(exact_higher_moments);

static const char text[] =
    "third = moment(x, 3); fourth = moment(x, 4); skew = skew(x); kurtosis = kurtosis(x)\n"
    "third_w = moment(x, 3, w); fourth_w = moment(x, 4, w); skew_w = skew(x, w)\n"
    "kurtosis_w = kurtosis(x, w); corr = corr(x, y where keep)\n";

static void expect_shape(tally_result *result, const char *suffix, rounded_shape expected) {
  EXPECT_REAL(result, test_format("third%s", suffix), expected.third);
  EXPECT_REAL(result, test_format("fourth%s", suffix), expected.fourth);
  EXPECT_REAL(result, test_format("skew%s", suffix), expected.skew);
  EXPECT_REAL(result, test_format("kurtosis%s", suffix), expected.kurtosis);
}

Test(exact_higher_moments, agree_with_mpfr) {
  tally_context *context = exact_context();
  test_random random = {test_seed(7)};
  for (const family *kind = families; kind->name; kind++) {
    const size_t mark = test_mark();
    const test_table *table = sample_table(context, kind, 2 + 3 * (kind - families), &random);
    double *x = table->columns[0], *w = table->columns[2];
    const rounded_shape weighted = rounded_shape_of(x, w, table->count);
    for (int64_t i = 0; (kind - families) % 3 == 1 && i < table->count; i++) w[i] = -w[i];
    tally_result *result = exact_run(table, text);
    expect_shape(result, "", rounded_shape_of(x, NULL, table->count));
    expect_shape(result, "_w", weighted);
    test_release(mark);
  }
}

/* Each cell has the bytes that one thread gives it, and the values of a whole reduction. */
Test(exact_higher_moments, are_the_same_by_key_and_under_any_cut) {
  test_random random = {test_seed(8)};
  test_table *table = sample_table(reference_context(), family_named("offset"), 600, &random);
  const tally_plan *plan = exact_plan(table->schema, test_format("%sby index(0) & 1 into 2", text));
  tally_result *expected = test_reduced(table->context, plan, test_table_blocks(table), NULL);
  table->context = exact_context();
  tally_result *merged = test_reduced(table->context, plan, table_part(table, 3, 600), NULL);
  test_reduce(table->context, table_part(table, 0, 3), NULL, merged);
  EXPECT_SAME_BYTES(merged, expected);
  tally_result *odd = exact_run(table, test_format("%swhere index(0) & 1", text));
  for (const char *const *name = (const char *[]){"third", "fourth_w", "skew_w", "corr", NULL};
       *name; name++)
    EXPECT_REAL(odd, *name, read_reals(merged, *name)[1]);
}
