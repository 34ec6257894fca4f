/* Random expressions over random types, layouts and blocks, against MPFR. */
#include "property/random.h"
#include "exact/oracle.h"
#include "exact/samples.h"
#include "reference/parser.h"

TEST_SUITE(exact_random);

static double *values_of(const expression *value, const dataset *data) {
  double *values = test_array(data->count + 1, sizeof *values);
  for (int64_t i = 0; i < data->count; i++) values[i] = value_of(value, &data->elements[i]).real;
  return values;
}

static void check_case(tally_context *context, uint64_t seed) {
  test_random random = {seed};
  const dataset data = random_mesh(&random, context, 1200);
  plan_writer writer = {&random, data.schema};
  const term x = random_expression(&writer, 2);
  const term y = random_expression(&writer, 2);
  const term w = random_expression(&writer, 1);
  const term condition = random_condition(&writer);
  test_append(&writer.text, "where %s\n_x = 1.0 * (%s); _y = %s; _w = abs(1.0 * (%s))\n",
              condition.text, x.text, y.text, w.text);
  test_append(&writer.text,
              "total = sum(_x); plain = var(_x); m = mean(_x, _w); c = cov(_x, _y, _w)");
  const char *text = writer.text.string;
  test_note("TALLY_TEST_SEED=%" PRIu64 "\n%s\n%s", seed, text, data.description.string);
  tally_result *result =
      test_reduced(context, exact_plan(data.schema, text), data.blocks, data.params);

  const parsed_plan parsed = parse_plan(data.schema, text);
  const double *xs = values_of(definition_of(&parsed, "_x")->value, &data);
  const double *selected = values_of(parsed.filter, &data);
  const double *ys = values_of(definition_of(&parsed, "_y")->value, &data);
  const double *weights = values_of(definition_of(&parsed, "_w")->value, &data);
  int32_t *keep = test_array(data.count + 1, sizeof *keep);
  for (int64_t i = 0; i < data.count; i++) keep[i] = selected[i] != 0;
  const rounded weighted = rounded_of(xs, ys, weights, keep, data.count);
  EXPECT_REAL(result, "total", weighted.sum);
  EXPECT_REAL(result, "m", weighted.mean);
  EXPECT_REAL(result, "c", weighted.cov);
  EXPECT_REAL(result, "plain", rounded_of(xs, xs, NULL, keep, data.count).var);
}

Test(exact_random, plans_and_layouts) {
  tally_context *context = exact_context();
  const int64_t count = test_rounds(test_scale(100, 20));
  for (int64_t c = 0; c < count; c++) {
    const size_t mark = test_mark();
    check_case(context, test_seed(5000000) + (uint64_t)c);
    test_release(mark);
  }
}
