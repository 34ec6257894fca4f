/* The kinetic energy of weighted relativistic particles: one sum of a long expression. */
#include "cases/workloads.h"
#include "harness/random.h"

#include <math.h>

enum { X, Y, Z, W };

static const tally_column columns[] = {{"x"}, {"y"}, {"z"}, {"w"}};
static const char *const outputs[] = {"energy"};

static void fill(const bench_data *data, int64_t first, int64_t count) {
  for (int c = X; c <= W; c++)
    for (int64_t i = first; i < first + count; i++)
      ((double *)data->host[c])[i] = bench_random(c, i, c == W ? 0 : -1, 1);
}

static void reference(const bench_data *data, double *answers) {
  const double *x = data->host[X], *y = data->host[Y], *z = data->host[Z], *w = data->host[W];
  double energy = 0;
  for (int64_t i = 0; i < data->elements; i++)
    energy += w[i] * (sqrt(1 + x[i] * x[i] + y[i] * y[i] + z[i] * z[i]) - 1);
  answers[0] = energy;
}

static const bench_workload kinetic = {
    .name = "kinetic",
    .schema = {.columns = columns, .ncolumns = BENCH_COUNT(columns)},
    .text = "energy = sum(w * (sqrt(1 + x^2 + y^2 + z^2) - 1))",
    .outputs = outputs,
    .noutputs = BENCH_COUNT(outputs),
    .fill = fill,
    .reference = reference,
};

BENCH_REGISTER {
  bench_add((bench_case){.workload = &kinetic,
                         .size = 1 << 25,
                         .placement = BENCH_DEVICE,
                         .goals = {{"copy", BENCH_SPEED_AT_LEAST, 0.7}}},
            "kinetic/32M");
}
