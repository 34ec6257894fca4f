/* A peer that goes wrong in a different way for each workload. None of them may be timed. */
#include "contender.h"

#include <string.h>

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

/* Copies the right distances, but for the last, which Tally has written just before. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the contenders share this signature. */
static bench_problem stop_short(void *state, double *answers) {
  (void)answers;
  const bench_data *data = state;
  const bench_array *distances = &data->arrays[data->narrays - 1];
  memcpy(distances->data, distances->host, (size_t)(distances->count - 1) * sizeof(double));
  return NULL;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the contenders share this signature. */
static bench_problem misplace_one(void *state, double *answers) {
  (void)answers;
  const bench_data *data = state;
  const bench_array *distances = &data->arrays[data->narrays - 1];
  double *cells =
      memcpy(distances->data, distances->host, (size_t)distances->count * sizeof *cells);
  cells[distances->count - 2] *= 1 + 1e-8;
  return NULL;
}

static bench_problem fail_to_prepare(const bench_data *data, void **state) {
  (void)data, (void)state;
  return "no licence";
}

static const bench_contender contenders[] = {
    {"idle", NULL, "mesh5", NULL, write_nothing},
    {"hasty", NULL, "integral", NULL, drop_a_cell},
    {"short", NULL, "hausdorff", NULL, stop_short},
    {"rough", NULL, "hausdorff", NULL, misplace_one},
    {"unready", NULL, "cfl", fail_to_prepare, write_nothing},
};

const bench_peer bench_module = {"faulty", contenders, BENCH_COUNT(contenders)};
