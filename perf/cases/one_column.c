/* Two more whole reductions of one column: the sum of floats, and the position of the minimum. */
#include "cases/workloads.h"

static void sum_floats(const bench_data *data, double *answers) {
  const float *x = data->host[0];
  answers[0] = 0;
  for (int64_t i = 0; i < data->elements; i++) answers[0] += x[i];
}

static const bench_workload sum_f32 = {
    .name = "sum-f32",
    .schema = {.columns = &(const tally_column){"x", TALLY_F32}, .ncolumns = 1},
    .text = "total = sum(x)",
    .outputs = (const char *const[]){"total"},
    .noutputs = 1,
    .ranges = &(const bench_range){0, 1},
    .reference = sum_floats,
};

static void find_minimum(const bench_data *data, double *answers) {
  const double *x = data->host[0];
  int64_t best = 0;
  for (int64_t i = 1; i < data->elements; i++)
    if (x[i] < x[best]) best = i;
  answers[0] = (double)best;
}

BENCH_REGISTER {
  static const char *const outputs[] = {"lowest"};
  static bench_workload argmin;
  argmin = bench_sum;
  argmin.name = "argmin";
  argmin.schema.ndims = 1;
  argmin.text = "lowest = argmin(x)";
  argmin.outputs = outputs;
  argmin.reference = find_minimum;
  bench_add((bench_case){.workload = &sum_f32,
                         .size = 1 << 28,
                         .placement = BENCH_DEVICE,
                         .goals = {{"cub", BENCH_SPEED_AT_LEAST, 0.95}}},
            "sum/256M/f32");
  bench_add((bench_case){.workload = &argmin, .size = 1 << 27, .placement = BENCH_DEVICE},
            "argmin/128M");
}
