/* Tables with many cells, which the CPU adds to and delivers in ways that depend on how many
 * elements a cell gets. The plain path on a machine with large caches gives the answers. */
#include "keys/strategies.h"

#include <stdio.h>
#include <stdlib.h>

TEST_SUITE(key_tables);

enum { ROWS = 50, COLUMNS = 101, CELLS = ROWS * COLUMNS, MOST_OUTPUTS = 6 };

typedef struct keyed_plan {
  const char *text;
  int noutputs;
} keyed_plan;

static const keyed_plan plans[] = {
    {"a = sum(x); b = count(); c = sum(y where x > 0); d = 7.5", 4},
    {"a = mean(x); b = max(y); c = min(x)", 3},
    {"a = std(x, w); b = argmin(y); c = sum(w) / count()", 3},
    {"a = cov(x, y, w); b = cov(y, x, w); c = mean(y, w); d = var(x, -w)", 4},
    {"a = cov(x, y); b = cov(x * y, w); c = var(x + w); d = cov(x + w, y); e = mean(w)", 5},
    {"a = cov(x, w, w); b = cov(y, w, w); c = var(y, w); d = prod(w); e = norm(x); f = rms(y)", 6}};

/* A tenth of the elements miss the bins. The first few and the last fall in the end cells. */
static test_table *scattered(tally_context *context, int64_t count) {
  test_table *table = test_table_create(context, "x y w z k:i64", count);
  test_random random = {test_seed(18)};
  table->on_host = true;
  for (int64_t i = 0; i < count; i++) {
    const bool first = i < 3, last = i == count - 1;
    ((double *)table->columns[0])[i] = test_random_normal(&random);
    ((double *)table->columns[1])[i] = 5 + test_random_normal(&random);
    ((double *)table->columns[2])[i] = i % 11 ? 2 * test_random_uniform(&random) : 0;
    ((double *)table->columns[3])[i] = first ? 0 : last ? 1 : 1.1 * test_random_uniform(&random);
    ((int64_t *)table->columns[4])[i] = first  ? 0
                                        : last ? COLUMNS - 1
                                               : test_random_between(&random, 0, COLUMNS - 1);
  }
  return table;
}

/* Odd outputs are written transposed. */
static double *reduce(tally_context *context, const tally_plan *plan, const test_table *table) {
  static const int64_t transposed[] = {sizeof(double), ROWS * sizeof(double)};
  double *values = memset(test_array(MOST_OUTPUTS * (int64_t)CELLS, sizeof *values), POISON,
                          sizeof(double[MOST_OUTPUTS][CELLS]));
  tally_array arrays[MOST_OUTPUTS];
  for (int64_t o = 0; o < MOST_OUTPUTS; o++)
    arrays[o] = (tally_array){values + o * CELLS, o % 2 ? transposed : NULL};
  ASSERT_OK(tally_reduce_into(context, plan, test_table_blocks(table), NULL, NULL, arrays, &error));
  return values;
}

static const char *first_difference(const double *got, const double *wanted, int64_t count) {
  for (int64_t i = 0; i < count; i++)
    if (got[i] != wanted[i] && !(isnan(got[i]) && isnan(wanted[i])) &&
        !(fabs(got[i] - wanted[i]) <= 1e-12 * (1 + fabs(wanted[i]))))
      return test_format("output %" PRId64 ", cell %" PRId64 ": %.17g, not %.17g", i / CELLS,
                         i % CELLS, got[i], wanted[i]);
  return NULL;
}

Test(key_tables, from_nearly_empty_to_full) {
  const int64_t counts[] = {4, 300, 3000, 40 * (int64_t)CELLS};
  unsetenv("HWLOC_SYNTHETIC");
  tally_context *plain = context_forced("plain", &(tally_context_options){.threads = 1});
  tally_context *context = small_machine("", 1);
  for (int c = 0; c < COUNT_OF(counts); c++) {
    const test_table *table = scattered(context, counts[c]);
    for (const keyed_plan *p = plans; p < plans + COUNT_OF(plans); p++) {
      const size_t mark = test_mark();
      const tally_plan *plan = test_plan(
          table->schema, test_format("by bin(z, 0, 1, %d), k into %d; %s", ROWS, COLUMNS, p->text));
      NOTE_CASE("%" PRId64 " elements, %s", counts[c], p->text);
      const double *wanted = reduce(plain, plan, table);
      EXPECT_NO_FAULT(
          first_difference(reduce(context, plan, table), wanted, p->noutputs * (int64_t)CELLS));
      tally_result *result = test_reduced(context, plan, test_table_blocks(table), NULL);
      EXPECT_NO_FAULT(first_difference(read_reals(result, "a"), wanted, CELLS));
      test_release(mark);
    }
  }
}

/* Its values for one state are more than a chunk has room for. */
Test(key_tables, a_long_expression_of_the_sums) {
  enum { STEPS = 2100 };
  tally_context *context = small_machine("", 1);
  const test_table *table = scattered(context, 300);
  char *text = test_array(STEPS + 4, 32);
  int length = sprintf(text, "by bin(z, 0, 1, %d), k into %d; b = sum(w); s0 = b", ROWS, COLUMNS);
  for (int s = 1; s <= STEPS; s++) length += sprintf(text + length, "; s%d = s%d + b", s, s - 1);
  const char *names[] = {test_format("s%d", STEPS)};
  const tally_plan *plan =
      test_plan_with(table->schema, text, &(tally_plan_options){.outputs = names, .noutputs = 1});
  double *wanted =
      reduce(context,
             test_plan_with(table->schema, text,
                            &(tally_plan_options){.outputs = (const char *[]){"b"}, .noutputs = 1}),
             table);
  for (int c = 0; c < CELLS; c++) wanted[c] *= STEPS + 1;
  EXPECT_NO_FAULT(first_difference(reduce(context, plan, table), wanted, CELLS));
}
