/* Quantiles, against a sort. */
#include "compound/particles.h"

#include <stdlib.h>

TEST_SUITE(quantiles);

typedef struct weighted {
  double x, w;
} weighted;

static int by_value(const void *a, const void *b) {
  const double x = ((const weighted *)a)->x, y = ((const weighted *)b)->x;
  return (x > y) - (x < y);
}

/* NumPy's inverted_cdf. `species` may be negative, for all. */
static double sorted_quantile(const particles *p, int species, double probability, bool weighs) {
  weighted *all = test_array(p->count, sizeof *all);
  size_t count = 0;
  double total = 0, running = 0;
  for (int64_t i = 0; i < p->count; i++)
    if (species < 0 || p->species[i] == species)
      total += (all[count++] = (weighted){p->x[i], weighs ? p->w[i] : 1}).w;
  qsort(all, count, sizeof *all, by_value);
  for (size_t i = 0; i < count; i++) {
    running += all[i].w;
    if (running > 0 && (weighs ? running / total >= probability : running >= total * probability))
      return all[i].x;
  }
  return NAN;
}

static void check_quantiles(const particles *p) {
  const double probabilities[] = {0, 0.07, 0.5, 0.5000001, 0.99, 1};
  test_text text = {0};
  for (int q = 0; q < COUNT_OF(probabilities); q++)
    test_append(&text,
                "a%d = quantile(x, %.17g); by species into 4 { b%d = quantile(x, %.17g, w) }\n", q,
                probabilities[q], q, probabilities[q]);
  tally_result *result = test_run(p->table, text.string);
  for (int q = 0; q < COUNT_OF(probabilities); q++)
    for (int s = -1; s <= SPECIES; s++) {
      const double value =
          read_reals(result, test_format("%c%d", s < 0 ? 'a' : 'b', q))[s < 0 ? 0 : s];
      const double expected = sorted_quantile(p, s, probabilities[q], s >= 0);
      cr_expect(value == expected || (isnan(value) && isnan(expected)),
                "%g of %d: %.17g, not %.17g", probabilities[q], s, value, expected);
    }
}

Test(quantiles, are_elements_of_the_data) {
  const particles p = make_particles(1000);
  for (int i = 0; i < p.count; i += 7) p.w[i] = 0;
  check_quantiles(&p);
  check_quantiles((particles[]){make_particles(1)});
}

Test(quantiles, tell_neighbouring_doubles_apart) {
  const particles p = make_particles(400);
  const double special[] = {-INFINITY, INFINITY, -DBL_MAX, DBL_MIN / 4, 0, -1e-300};
  for (int i = 0; i < p.count; i++)
    p.x[i] =
        i < COUNT_OF(special) ? special[i] : (i % 3 ? 1 : -1) * (1 + (i * 37 % 50) * DBL_EPSILON);
  check_quantiles(&p);
}

Test(quantiles, keep_the_type_of_integers) {
  test_table *table = test_table_create(test_context(NULL), "k:i64 u:u64", 5);
  memcpy(table->columns[0], (int64_t[]){INT64_MAX, -3, INT64_MIN, INT64_MAX - 1, INT64_MAX - 2},
         40);
  memcpy(table->columns[1], (uint64_t[]){1, UINT64_MAX, UINT64_MAX - 1, UINT64_MAX - 2, 0}, 40);
  tally_result *result = test_run(table, "a = median(k); b = quantile(k, 0.3); c = median(u)\n"
                                         "none = median(k where k == 7)");
  EXPECT_INTEGER(result, "a", INT64_MAX - 2);
  EXPECT_INTEGER(result, "b", -3);
  uint64_t value = 0;
  ASSERT_OK(tally_result_unsigned(result, "c", &value, &error));
  cr_expect_eq(value, UINT64_MAX - 2);
  EXPECT_REAL(result, "none", NAN);
}

Test(quantiles, are_nan_for_bad_values_or_weights) {
  const particles p = make_particles(50);
  p.px[9] = NAN;
  tally_result *result =
      test_run(p.table, "a = median(px); b = median(x, w - 2); c = median(x, 0 * w)\n"
                        "d = median(x, px^2); good = median(px where isfinite(px))");
  for (const char *name = "abcd"; *name; name++) EXPECT_REAL(result, test_format("%c", *name), NAN);
  cr_expect(isfinite(test_real(result, "good")));
}

Test(quantiles, take_few_passes_and_a_workspace_of_one_size) {
  int64_t workspace[2];
  for (int turn = 0; turn < 2; turn++) {
    const particles p = make_particles(test_scale(100000, 2000) << turn);
    test_run(p.table, "a = quantile(x, 0.1, w); b = median(x, w); c = quantile(x, 0.9, w)");
    cr_expect_leq(test_statistics(p.table->context).passes, 4);
    workspace[turn] = test_statistics(p.table->context).workspace_bytes;
  }
  cr_expect_leq(workspace[1], workspace[0] + workspace[0] * 3 / 2); /* at most a table more */
  cr_expect_lt(workspace[1], 16 << 20);
}

Test(quantiles, a_probability_may_be_a_parameter) {
  const particles p = make_particles(50);
  const tally_plan *plan = test_plan(test_schema(1, "x px z w species:i32", "p", NULL),
                                     "q = quantile(x, p); mad = median(abs(x - median(x)))");
  const tally_blocks *blocks = test_table_blocks(p.table);
  tally_result *result = test_reduced(p.table->context, plan, blocks, &(tally_value){0.25});
  EXPECT_REAL(result, "q", sorted_quantile(&p, -1, 0.25, false));
  EXPECT_ERROR(
      tally_reduce(p.table->context, blocks, &(tally_value){25}, test_result(plan), &error),
      TALLY_ERROR_ARGUMENT, "from 0 to 1");
  const double median = sorted_quantile(&p, -1, 0.5, false);
  for (int i = 0; i < p.count; i++) p.x[i] = fabs(p.x[i] - median);
  EXPECT_REAL(result, "mad", sorted_quantile(&p, -1, 0.5, false));
}
