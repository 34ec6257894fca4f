/* The sum of one column of doubles. */
#include "cases/workloads.h"
#include "harness/random.h"

static const tally_column columns[] = {{"x"}};
static const char *const outputs[] = {"total"};

static void fill(const bench_data *data, int64_t first, int64_t count) {
  double *x = data->host[0];
  for (int64_t i = first; i < first + count; i++) x[i] = bench_random(0, i, 0, 1);
}

static void reference(const bench_data *data, double *answers) {
  const double *x = data->host[0];
  double total = 0;
  for (int64_t i = 0; i < data->elements; i++) total += x[i];
  answers[0] = total;
}

const bench_workload bench_sum = {
    .name = "sum",
    .schema = {.columns = columns, .ncolumns = 1},
    .text = "total = sum(x)",
    .outputs = outputs,
    .noutputs = 1,
    .fill = fill,
    .reference = reference,
};
