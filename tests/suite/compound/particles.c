#include "compound/particles.h"

particles make_particles(int64_t count) {
  test_table *table = test_table_create(test_context(NULL), "x px z w species:i32", count);
  void **column = table->columns;
  const particles p = {table, count, column[0], column[1], column[2], column[3], column[4]};
  test_random random = {test_seed(19)};
  for (int64_t i = 0; i < count; i++) {
    p.species[i] = (int32_t)test_random_between(&random, 0, SPECIES - 1);
    p.x[i] = p.species[i] + test_random_normal(&random);
    p.px[i] = 0.3 * p.x[i] + test_random_normal(&random);
    p.z[i] = 1.2 * test_random_uniform(&random) - 0.1;
    p.w[i] = (double)test_random_between(&random, 1, 4);
  }
  return p;
}

int64_t cells_of(const tally_result *result, const char *name) {
  tally_table_info info;
  ASSERT_OK(tally_result_table(result, name, &info, &error));
  return info.shape.cells;
}

void expect_close(double value, double expected) {
  cr_expect(value == expected || fabs(value - expected) <= 1e-11 * (1 + fabs(expected)) ||
                (isnan(value) && isnan(expected)),
            "%.17g is not %.17g: %s", value, expected, test_current_note());
}

void expect_as_plan(const particles *p, tally_result *result, const char *name, const char *text) {
  tally_result *ordinary = test_run(p->table, text);
  test_note("%s, against %s", name, text);
  cr_assert_eq(cells_of(result, name), cells_of(ordinary, "v"), "%s", test_current_note());
  const double *values = read_reals(result, name);
  const double *expected = read_reals(ordinary, "v");
  for (int64_t c = 0; c < cells_of(result, name); c++) expect_close(values[c], expected[c]);
}
