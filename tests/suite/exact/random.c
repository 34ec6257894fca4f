/* Random expressions over random types, layouts and blocks, against MPFR. */
#include "exact/oracle.h"
#include "exact/samples.h"
#include "property/expression.h"

#include <stdlib.h>

TEST_SUITE(exact_random);

static double *values_of(const expression *value, const mesh *data) {
  double *values = test_array(data->count + 1, sizeof *values);
  for (int64_t i = 0; i < data->count; i++) values[i] = evaluate(value, &data->elements[i]).real;
  return values;
}

static void check_case(tally_context *context, uint64_t seed) {
  test_random random = {seed};
  const mesh data = random_mesh(&random, context, 1200);
  test_text text = {0};
  expression_source source = {&random, data.schema, &text};
  const expression *x = random_expression(&source, 2);
  const expression *y = random_expression(&source, 2);
  const expression *w = random_expression(&source, 1);
  const expression *condition = random_condition(&source);
  test_append(&text, "where %s\n_x = 1.0 * (%s); _y = %s; _w = abs(1.0 * (%s))\n", condition->text,
              x->text, y->text, w->text);
  test_append(&text, "total = sum(_x); plain = var(_x); m = mean(_x, _w); c = cov(_x, _y, _w)");
  test_note("TALLY_TEST_SEED=%" PRIu64 "\n%s\n%s", seed, text.string, data.description.string);

  tally_blocks *blocks = test_blocks(data.schema, data.memory);
  ASSERT_OK(tally_blocks_add(blocks, data.blocks, data.nblocks, &error));
  tally_result *result =
      test_reduced(context, exact_plan(data.schema, text.string), blocks, data.params);

  const double *xs = values_of(x, &data);
  const double *selected = values_of(condition, &data);
  double *weights = values_of(w, &data);
  int32_t *keep = test_array(data.count + 1, sizeof *keep);
  for (int64_t i = 0; i < data.count; i++) {
    keep[i] = selected[i] != 0;
    weights[i] = fabs(weights[i]);
  }
  const rounded weighted = rounded_of(xs, values_of(y, &data), weights, keep, data.count);
  EXPECT_REAL(result, "total", weighted.sum);
  EXPECT_REAL(result, "m", weighted.mean);
  EXPECT_REAL(result, "c", weighted.cov);
  EXPECT_REAL(result, "plain", rounded_of(xs, xs, NULL, keep, data.count).var);
}

Test(exact_random, plans_and_layouts) {
  tally_context *context = exact_context();
  const char *rounds = getenv("TALLY_TEST_ROUNDS");
  const int64_t count = test_scale(100, 20) * (rounds ? strtol(rounds, NULL, 10) : 1);
  cr_assert_gt(count, 0);
  for (int64_t c = 0; c < count; c++) {
    const size_t mark = test_mark();
    check_case(context, test_seed(5000000) + (uint64_t)c);
    test_release(mark);
  }
}
