/* The largest stable time step of a gas, and the cell that sets it. */
#include "cases/cfl.h"

#include "cases/workloads.h"

static const tally_column columns[] = {{"rho"}, {"mx"}, {"my"}, {"mz"}, {"p"}};
static const tally_param params[] = {{"gamma"}};
static const tally_param block_params[] = {{"dx"}, {"dy"}, {"dz"}};
static const tally_value param_values[] = {{.real = GAMMA}};
static const char *const outputs[] = {"dt", "cell"};
static const char text[] = "c = sqrt(gamma * p / rho)\n"
                           "step_x = dx / (abs(mx) / rho + c)\n"
                           "step_y = dy / (abs(my) / rho + c)\n"
                           "step_z = dz / (abs(mz) / rho + c)\n"
                           "step = min(min(step_x, step_y), step_z)\n"
                           "dt = min(step); cell = argmin(step)\n";

static void cell_sizes(const bench_data *data, int64_t box, tally_value *sizes) {
  (void)box;
  for (int d = 0; d < 3; d++) sizes[d].real = gas_in(data, data->host).sizes[d];
}

static void search_row(const bench_data *data, const gas *g, int64_t box, int64_t j, int64_t k,
                       limit *best) {
  for (int64_t i = 0; i < data->side; i++) {
    const double step = step_at(g, bench_row(data, box, j, k) + i);
    if (step < best->step) *best = (limit){step, box, {i, j, k}};
  }
}

static void reference(const bench_data *data, double *answers) {
  limit best = {INFINITY};
  for (int64_t box = 0; box < data->boxes; box++) {
    const gas g = gas_in(data, data->host);
    for (int64_t k = 0; k < data->side; k++)
      for (int64_t j = 0; j < data->side; j++) search_row(data, &g, box, j, k, &best);
  }
  write_answers(data, &best, answers);
}

/* The SIMD loop only asks whether a row holds a new minimum. Few rows do, and those are searched.
 */
static void search_box(const bench_data *data, int64_t box, limit *best) {
  const gas g = gas_in(data, data->host);
  for (int64_t k = 0; k < data->side; k++)
    for (int64_t j = 0; j < data->side; j++) {
      const int64_t first = bench_row(data, box, j, k), end = first + data->side;
      const double bound = best->step;
      int64_t below = 0;
      for (int64_t i = first; i < end; i++) below += step_at(&g, i) < bound;
      if (below) search_row(data, &g, box, j, k, best);
    }
}

static bench_problem fused(void *state, double *answers) {
  const bench_data *data = state;
  limit best = {INFINITY};
#pragma omp parallel num_threads(data->threads)
  {
    limit mine = {INFINITY};
#pragma omp for schedule(static) nowait
    for (int64_t box = 0; box < data->boxes; box++) search_box(data, box, &mine);
#pragma omp critical
    if (mine.step < best.step) best = mine;
  }
  write_answers(data, &best, answers);
  return NULL;
}

const bench_workload bench_cfl = {
    .name = "cfl",
    .schema = {.columns = columns,
               .ncolumns = BENCH_COUNT(columns),
               .ndims = 3,
               .params = params,
               .nparams = 1,
               .block_params = block_params,
               .nblock_params = 3},
    .ghosts = 2,
    .text = text,
    .outputs = outputs,
    .noutputs = BENCH_COUNT(outputs),
    .params = param_values,
    .block_params = cell_sizes,
    .ranges = (const bench_range[]){{0.5, 2}, {-2, 2}, {-2, 2}, {-2, 2}, {0.5, 2}},
    .reference = reference,
    .fused = fused,
};
