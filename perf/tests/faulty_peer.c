/* A peer that goes wrong in a different way for each workload. None of them may be timed. */
#include "contender.h"

/* NOLINTNEXTLINE(readability-non-const-parameter): the contenders share this signature. */
static bench_problem write_nothing(void *state, double *answers) {
  (void)state, (void)answers;
  return NULL;
}

/* Right, but for one cell of the first box. */
static bench_problem drop_a_cell(void *state, double *answers) {
  const bench_data *data = state;
  answers[0] = 0;
  for (uint32_t cell = 1; cell < data->elements; cell++) {
    const int64_t at = bench_cell(data, cell), box = at / (data->stored / data->boxes);
    const double size = 1 / (double)((data->side * data->across) << bench_level(data, box));
    if (!((const int32_t *)data->host[1])[at])
      answers[0] += ((const double *)data->host[0])[at] * size * size * size;
  }
  return NULL;
}

static bench_problem fail_to_prepare(const bench_data *data, void **state) {
  (void)data, (void)state;
  return "no licence";
}

static const bench_contender contenders[] = {
    {"idle", NULL, "mesh5", NULL, write_nothing},
    {"hasty", NULL, "integral", NULL, drop_a_cell},
    {"unready", NULL, "cfl", fail_to_prepare, write_nothing},
};

const bench_peer bench_module = {"faulty", contenders, BENCH_COUNT(contenders)};
