/* The sum of one column of doubles. */
#include "cases/workloads.h"

static const tally_column columns[] = {{"x"}};
static const char *const outputs[] = {"total"};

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
    .ranges = (const bench_range[]){{0, 1}},
    .reference = reference,
};
