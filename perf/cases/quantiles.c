/* Three weighted quantiles of one column. NumPy sorts the data, and Tally makes a few passes. */
#include "harness/setup.h"

#include <stdlib.h>

enum { QUANTILES = 3 };
static const double probabilities[QUANTILES] = {0.01, 0.5, 0.99};

typedef struct weighted {
  double value, weight;
} weighted;

static int by_value(const void *a, const void *b) {
  const double first = ((const weighted *)a)->value, second = ((const weighted *)b)->value;
  return (first > second) - (first < second);
}

/* The weights are multiples of 1/1024, so their sums are exact and all contenders must agree. */
static void setup(bench_trial *trial, const bench_case *spec) {
  bench_array *x = bench_input(trial, "x", TALLY_F64, spec->shape);
  bench_array *w = bench_input(trial, "w", TALLY_F64, spec->shape);
  bench_array *outputs[QUANTILES];
  const char *text = "";
  for (int q = 0; q < QUANTILES; q++) {
    outputs[q] = bench_output(trial, bench_format(trial, "q%d", q), TALLY_F64, BENCH_SHAPE(1));
    outputs[q]->tolerance = 0;
    text = bench_format(trial, "%sq%d = quantile(x, %g, w)\n", text, q, probabilities[q]);
  }
  weighted *sorted = bench_scratch(trial, x->count * (int64_t)sizeof *sorted);
  double total = 0;
  for (int64_t i = 0; i < x->count; i++) {
    sorted[i] = (weighted){bench_normal(8, i), (int)bench_random(0, i, 512, 1536) / 1024.0};
    bench_set(x, i, sorted[i].value);
    bench_set(w, i, sorted[i].weight);
    total += sorted[i].weight;
  }
  qsort(sorted, x->count, sizeof *sorted, by_value);
  for (int q = 0; q < QUANTILES; q++) {
    const weighted *at = sorted;
    for (double below = 0; (below += at->weight) / total < probabilities[q];) at++;
    bench_set(outputs[q], 0, at->value);
  }

  bench_enter_reduction(trial,
                        (bench_reduction){"tally", .text = text, .inputs = BENCH_LIST(x, w)});
  bench_enter_floor_of(trial, BENCH_LIST(x, w), NULL);
  const char *statement = bench_format(
      trial, "q0, q1, q2 = np.quantile(x, [%g, %g, %g], method='inverted_cdf', weights=w)",
      probabilities[0], probabilities[1], probabilities[2]);
  bench_enter_python(trial, (bench_python){"numpy", .statement = statement});
}

BENCH_REGISTER {
  bench_add((bench_case){.setup = setup,
                         .shape = {1 << 23},
                         .goals = {{"numpy", BENCH_SPEED_AT_LEAST, 10, BENCH_ON_ONE_THREAD}}},
            "quantiles/8M");
}
