/* What an application writes without Tally: a target loop with a `reduction` clause or with
 * atomics, compiled for its one workload. */
#include "cases/beam46.h"

#include <omp.h>
#include <string.h>

static bench_problem check_device(int device) {
  return device < omp_get_num_devices() ? NULL : "the OpenMP runtime does not have this device";
}

static bench_problem prepare(const bench_data *data, void **state) {
  *state = (void *)data;
  return check_device(data->device);
}

static bench_problem run_sum(void *state, double *answers) {
  const bench_data *data = state;
  const double *x = data->columns[0];
  const int64_t count = data->elements;
  double total = 0;
#pragma omp target teams distribute parallel for device(data->device) is_device_ptr(x)             \
    reduction(+ : total)
  for (int64_t i = 0; i < count; i++) total += x[i];
  answers[0] = total;
  return NULL;
}

static bench_problem run_beam(void *state, double *answers) {
  const bench_data *data = state;
  const beam_input input = beam_input_of(data);
  const int64_t count = data->elements;
  beam_totals totals = beam_empty();
  double sums[BEAM_SUMS] = {0}, low[BEAM_PHASE], high[BEAM_PHASE];
  memcpy(low, totals.low, sizeof low);
  memcpy(high, totals.high, sizeof high);
#pragma omp target teams distribute parallel for device(data->device) map(to : input)              \
    reduction(+ : sums) reduction(min : low) reduction(max : high)
  for (int64_t i = 0; i < count; i++) beam_add(&input, i, sums, low, high);
  memcpy(totals.sums, sums, sizeof sums);
  memcpy(totals.low, low, sizeof low);
  memcpy(totals.high, high, sizeof high);
  beam_finish(&totals, input.shift, answers);
  return NULL;
}

static bench_problem run_mesh(void *state, double *answers) {
  const bench_data mesh = *(const bench_data *)state;
  const double *cells = mesh.columns[0];
  const uint32_t count = (uint32_t)mesh.elements;
  if (count != mesh.elements) return "the mesh is too large for 32-bit indices";
  double minimum = INFINITY, maximum = -INFINITY, total = 0, norm1 = 0, norm_max = 0;
#pragma omp target teams distribute parallel for device(mesh.device) map(to : mesh)                \
    is_device_ptr(cells) reduction(min : minimum) reduction(max : maximum, norm_max)               \
    reduction(+ : total, norm1)
  for (uint32_t cell = 0; cell < count; cell++) {
    const double u = cells[bench_cell(&mesh, cell)], size = __builtin_fabs(u);
    minimum = u < minimum ? u : minimum;
    maximum = u > maximum ? u : maximum;
    total += u;
    norm1 += size;
    norm_max = size > norm_max ? size : norm_max;
  }
  memcpy(answers, (double[]){minimum, maximum, total, norm1, norm_max}, sizeof(double[5]));
  return NULL;
}

/* A keyed sum as an application first writes it: one atomic addition to the output per element. */
// NOLINTNEXTLINE(readability-non-const-parameter): every contender has this signature
static bench_problem run_keyed_sum(void *state, double *answers) {
  enum { VALUES, KEYS, SUMS }; /* as cases/keys.c makes them */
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

static bench_problem copy(int device, void *to, const void *from, int64_t bytes) {
  const bench_problem problem = check_device(device);
  if (problem) return problem;
  uint64_t *target = to;
  const uint64_t *source = from;
  const int64_t words = bytes / (int64_t)sizeof *source;
#pragma omp target teams distribute parallel for device(device) is_device_ptr(target, source)
  for (int64_t i = 0; i < words; i++) target[i] = source[i];
  return NULL;
}

static const bench_contender contenders[] = {
    {"clause", NULL, "sum", prepare, run_sum},
    {"clause", NULL, "beam46", prepare, run_beam},
    {"clause", NULL, "mesh5", prepare, run_mesh},
    {"atomics", NULL, "keyed-sum", prepare, run_keyed_sum},
};

const bench_peer bench_module = {"OpenMP", contenders, BENCH_COUNT(contenders), copy};
