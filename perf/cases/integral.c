/* The mass on three levels, without the cells that a finer level covers. */
#include "cases/workloads.h"
#include "harness/random.h"

enum { RHO, COVERED };
enum { LEVELS = 3 };

static const tally_column columns[] = {{"rho"}, {"covered", TALLY_I32}};
static const tally_param block_params[] = {{"dv"}};
static const char *const outputs[] = {"mass"};

static double volume_in(const bench_data *data, int64_t box) {
  const double size = 1 / (double)((data->side * data->across) << bench_level(data, box));
  return size * size * size;
}

static void cell_volume(const bench_data *data, int64_t box, tally_value *values) {
  values[0].real = volume_in(data, box);
}

/* Each level is twice as fine as the last, and covers the middle half of it in each direction. */
static bool is_covered(const bench_data *data, int64_t element) {
  const int64_t box = element / (data->stored / data->boxes), edge = data->side * data->across;
  for (int d = 0; d < 3; d++, element /= data->pitch) {
    const int64_t index = bench_origin(data, box, d) + element % data->pitch - data->ghosts;
    if (index < edge / 4 || index >= edge - edge / 4) return false;
  }
  return bench_level(data, box) < LEVELS - 1;
}

static void fill(const bench_data *data, int64_t first, int64_t count) {
  for (int64_t i = first; i < first + count; i++) {
    ((double *)data->host[RHO])[i] = bench_random(RHO, i, 0.5, 2);
    ((int32_t *)data->host[COVERED])[i] = is_covered(data, i);
  }
}

static void reference(const bench_data *data, double *answers) {
  const double *rho = data->host[RHO];
  const int32_t *covered = data->host[COVERED];
  answers[0] = 0;
  for (int64_t box = 0; box < data->boxes; box++) {
    double total = 0;
    for (int64_t row = 0; row < data->side * data->side; row++) {
      const int64_t first = bench_row(data, box, row % data->side, row / data->side);
      for (int64_t i = first; i < first + data->side; i++)
        if (!covered[i]) total += rho[i];
    }
    answers[0] += total * volume_in(data, box);
  }
}

/* One partial sum for each position in a row: the loop vectorises with no reassociation, no chain
 * of dependent additions, and no horizontal sum until the box ends. */
static double sum_box(const bench_data *data, int64_t box, double *restrict partial) {
  const int64_t side = data->side;
  for (int64_t i = 0; i < side; i++) partial[i] = 0;
  for (int64_t k = 0; k < side; k++)
    for (int64_t j = 0; j < side; j++) {
      const double *rho = (const double *)data->host[RHO] + bench_row(data, box, j, k);
      const int32_t *covered = (const int32_t *)data->host[COVERED] + bench_row(data, box, j, k);
#pragma omp simd
      for (int64_t i = 0; i < side; i++) {
        const double value = rho[i];
        partial[i] += covered[i] ? 0 : value;
      }
    }
  double total = 0;
  for (int64_t i = 0; i < side; i++) total += partial[i];
  return total;
}

static bench_problem fused(void *state, double *answers) {
  enum { MAX_SIDE = 256 };
  const bench_data *data = state;
  if (data->side > MAX_SIDE) return "the boxes are too large for this loop";
  double mass = 0;
#pragma omp parallel for schedule(static) num_threads(data->threads) reduction(+ : mass)
  for (int64_t box = 0; box < data->boxes; box++) {
    _Alignas(64) double partial[MAX_SIDE];
    mass += sum_box(data, box, partial) * volume_in(data, box);
  }
  answers[0] = mass;
  return NULL;
}

const bench_workload bench_integral = {
    .name = "integral",
    .schema = {.columns = columns,
               .ncolumns = BENCH_COUNT(columns),
               .ndims = 3,
               .block_params = block_params,
               .nblock_params = 1},
    .ghosts = 2,
    .levels = LEVELS,
    .text = "mass = sum(rho * dv where not covered)",
    .outputs = outputs,
    .noutputs = 1,
    .block_params = cell_volume,
    .fill = fill,
    .reference = reference,
    .fused = fused,
};
