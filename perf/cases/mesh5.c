/* Five norms of one field, from the norms preset, in boxes with two ghost layers. */
#include "cases/workloads.h"

#include <math.h>

static const tally_column columns[] = {{"u"}};
static const char *const outputs[] = {"minimum", "maximum", "total", "norm1", "norm_max"};

static void reference(const bench_data *data, double *answers) {
  double minimum = INFINITY, maximum = -INFINITY, total = 0, norm1 = 0;
  for (int64_t box = 0; box < data->boxes; box++)
    for (int64_t row = 0; row < data->side * data->side; row++) {
      const double *u =
          (const double *)data->host[0] + bench_row(data, box, row % data->side, row / data->side);
      for (int64_t i = 0; i < data->side; i++) {
        minimum = fmin(minimum, u[i]);
        maximum = fmax(maximum, u[i]);
        total += u[i];
        norm1 += fabs(u[i]);
      }
    }
  answers[0] = minimum;
  answers[1] = maximum;
  answers[2] = total;
  answers[3] = norm1;
  answers[4] = fmax(-minimum, maximum);
}

const bench_workload bench_mesh5 = {
    .name = "mesh5",
    .schema = {.columns = columns, .ncolumns = 1, .ndims = 3},
    .ghosts = 2,
    .preset = "norms",
    .outputs = outputs,
    .noutputs = BENCH_COUNT(outputs),
    .ranges = (const bench_range[]){{-2, 1}},
    .reference = reference,
};
