/* Reductions of derivatives, from the presets: the largest divergence error, and the enstrophy. */
#include "cases/stencils.h"

#include "harness/case.h"

static const tally_param sizes[] = {{"dx"}, {"dy"}, {"dz"}};
static const bench_range ranges[] = {{-1, 1}, {-1, 1}, {-1, 1}};

static void cell_sizes(const bench_data *data, int64_t box, tally_value *values) {
  (void)box;
  for (int d = 0; d < 3; d++) values[d].real = cell_size(data, d);
}

static void divergence_reference(const bench_data *data, double *answers) {
  const vector_field f = field_in(data);
  answers[0] = 0;
  for (int64_t cell = 0; cell < data->elements; cell++)
    answers[0] = fmax(answers[0], fabs(divergence_at(&f, bench_cell(data, (uint32_t)cell))));
}

static void enstrophy_reference(const bench_data *data, double *answers) {
  const vector_field f = field_in(data);
  long double total = 0;
  for (int64_t cell = 0; cell < data->elements; cell++)
    total += curl_squared_at(&f, bench_cell(data, (uint32_t)cell));
  answers[0] = (double)total * cell_volume(data) / 8;
}

/* The fused loops keep a row of partial results, so that no row ends in a horizontal step. */
enum { LONGEST_ROW = 256 };

static bench_problem divergence_fused(void *state, double *answers) {
  const bench_data *data = state;
  if (data->side > LONGEST_ROW) return "the boxes are too wide";
  double most = 0;
#pragma omp parallel for schedule(static) reduction(max : most) num_threads(data->threads)
  for (int64_t box = 0; box < data->boxes; box++) {
    const vector_field f = field_in(data);
    double partial[LONGEST_ROW] = {0};
    for (int64_t k = 0; k < data->side; k++)
      for (int64_t j = 0; j < data->side; j++) {
        const int64_t first = bench_row(data, box, j, k);
#pragma omp simd
        for (int64_t i = 0; i < data->side; i++) {
          const double size = fabs(divergence_at(&f, first + i));
          partial[i] = size > partial[i] ? size : partial[i];
        }
      }
    for (int64_t i = 0; i < data->side; i++) most = fmax(most, partial[i]);
  }
  answers[0] = most;
  return NULL;
}

static bench_problem enstrophy_fused(void *state, double *answers) {
  const bench_data *data = state;
  if (data->side > LONGEST_ROW) return "the boxes are too wide";
  double total = 0;
#pragma omp parallel for schedule(static) reduction(+ : total) num_threads(data->threads)
  for (int64_t box = 0; box < data->boxes; box++) {
    const vector_field f = field_in(data);
    double partial[LONGEST_ROW] = {0};
    for (int64_t k = 0; k < data->side; k++)
      for (int64_t j = 0; j < data->side; j++) {
        const int64_t first = bench_row(data, box, j, k);
#pragma omp simd
        for (int64_t i = 0; i < data->side; i++) partial[i] += curl_squared_at(&f, first + i);
      }
    for (int64_t i = 0; i < data->side; i++) total += partial[i];
  }
  answers[0] = total * cell_volume(data) / 8;
  return NULL;
}

static const bench_workload divergence = {
    .name = "divergence",
    .schema = {(const tally_column[]){{"Bx"}, {"By"}, {"Bz"}}, 3, .ndims = 3, .block_params = sizes,
               .nblock_params = 3},
    .ghosts = 1,
    .reads_ghosts = true,
    .preset = "div_b",
    .outputs = (const char *const[]){"div_b_max"},
    .noutputs = 1,
    .block_params = cell_sizes,
    .ranges = ranges,
    .reference = divergence_reference,
    .fused = divergence_fused,
};

static const bench_workload enstrophy = {
    .name = "enstrophy",
    .schema = {(const tally_column[]){{"u"}, {"v"}, {"w"}}, 3, .ndims = 3, .block_params = sizes,
               .nblock_params = 3},
    .ghosts = 1,
    .reads_ghosts = true,
    .preset = "vorticity",
    .outputs = (const char *const[]){"enstrophy"},
    .noutputs = 1,
    .block_params = cell_sizes,
    .ranges = ranges,
    .reference = enstrophy_reference,
    .fused = enstrophy_fused,
};

BENCH_REGISTER {
  const bench_workload *const workloads[] = {&divergence, &enstrophy};
  for (int w = 0; w < BENCH_COUNT(workloads); w++)
    bench_add((bench_case){.workload = workloads[w],
                           .size = 256,
                           .box = 32,
                           .placement = BENCH_ANYWHERE,
                           .goals = {{"amrex", BENCH_SPEED_AT_LEAST, 1}}},
              "stencil/%s/box32", workloads[w]->name);
}
