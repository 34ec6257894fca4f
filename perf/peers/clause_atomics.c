/* A keyed sum as an application first writes it: one atomic addition to the output per element. */
#include "contender.h"

#include <omp.h>

enum { VALUES, KEYS, SUMS };

static bench_problem prepare(const bench_data *data, void **state) {
  *state = (void *)data;
  return data->device < omp_get_num_devices() ? NULL
                                              : "the OpenMP runtime does not have this device";
}

// NOLINTNEXTLINE(readability-non-const-parameter): every contender has this signature
static bench_problem run(void *state, double *answers) {
  (void)answers;
  const bench_data *data = state;
  const double *x = data->arrays[VALUES].data;
  const int64_t *keys = data->arrays[KEYS].data;
  double *sums = data->arrays[SUMS].data;
  const int64_t count = data->arrays[VALUES].count;
  const int64_t nkeys = data->arrays[SUMS].count;
#pragma omp target teams distribute parallel for device(data->device) is_device_ptr(sums)
  for (int64_t k = 0; k < nkeys; k++) sums[k] = 0;
#pragma omp target teams distribute parallel for device(data->device) is_device_ptr(x, keys, sums)
  for (int64_t i = 0; i < count; i++) {
#pragma omp atomic
    sums[keys[i]] += x[i];
  }
  return NULL;
}

static const bench_contender contenders[] = {{"atomics", NULL, "keyed-sum", prepare, run}};

const bench_peer bench_module = {"OpenMP atomics", contenders, BENCH_COUNT(contenders)};
