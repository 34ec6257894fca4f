/* The beam preset: whole, behind a validity filter, and with two outputs selected. */
#include "cases/beam46.h"
#include "cases/workloads.h"
#include "harness/random.h"

static const double INVALID_SHARE = 0.1;

static const tally_column columns[] = {{"x"},
                                       {"y"},
                                       {"t"},
                                       {"px"},
                                       {"py"},
                                       {"pt"},
                                       {"sx"},
                                       {"sy"},
                                       {"sz"},
                                       {"w"},
                                       {"idcpu", TALLY_U64}};

/* clang-format off */
static const char *const outputs[] = {
    "weight",
    "mean_x", "var_x", "sigma_x",    "mean_y", "var_y", "sigma_y",    "mean_t", "var_t", "sigma_t",
    "mean_px", "var_px", "sigma_px", "mean_py", "var_py", "sigma_py", "mean_pt", "var_pt", "sigma_pt",
    "mean_sx", "var_sx", "sigma_sx", "mean_sy", "var_sy", "sigma_sy", "mean_sz", "var_sz", "sigma_sz",
    "min_x", "max_x",   "min_y", "max_y",   "min_t", "max_t",
    "min_px", "max_px", "min_py", "max_py", "min_pt", "max_pt",
    "cov_x_y", "cov_x_t", "cov_x_px", "cov_x_py", "cov_x_pt",
    "cov_y_t", "cov_y_px", "cov_y_py", "cov_y_pt",
    "cov_t_px", "cov_t_py", "cov_t_pt",
    "cov_px_py", "cov_px_pt",
    "cov_py_pt",
    "emittance_x", "emittance_y", "emittance_t",
    "dispersion_x", "dispersion_y", "dispersion_px", "dispersion_py",
    "beta_x", "alpha_x", "beta_y", "alpha_y", "beta_t", "alpha_t"};
/* clang-format on */
static const char *const x_outputs[] = {"mean_x", "sigma_x"};

/* A term common to all columns keeps every covariance away from zero. */
static void fill(const bench_data *data, int64_t first, int64_t count) {
  uint64_t *idcpu = data->host[BEAM_IDCPU];
  for (int64_t i = first; i < first + count; i++) {
    const int64_t id = data->before + i;
    const double common = bench_random(BENCH_MAX_COLUMNS, id, -1, 1);
    for (int c = 0; c < BEAM_VALUES; c++)
      ((double *)data->host[c])[i] = 1e-3 * (c + 1) * (common + bench_random(c, id, 0, 2));
    ((double *)data->host[BEAM_W])[i] = bench_random(BEAM_W, id, 0.5, 1.5);
    if (idcpu)
      idcpu[i] =
          (uint64_t)(bench_random(BEAM_IDCPU, id, 0, 1) >= INVALID_SHARE) << 63 | (uint64_t)id;
  }
}

static beam_totals add_valid_particles(const bench_data *data, const beam_input *input) {
  const uint64_t *idcpu = data->host[BEAM_IDCPU];
  beam_totals totals = beam_empty();
  for (int64_t i = 0; i < data->elements; i++)
    if (!idcpu || idcpu[i] >> 63) beam_add(input, i, totals.sums, totals.low, totals.high);
  return totals;
}

/* Two passes: the second is about the means that the first finds. */
static void reference(const bench_data *data, double *answers) {
  beam_input input = {0};
  for (int c = 0; c <= BEAM_W; c++) input.columns[c] = data->host[c];
  beam_totals totals = add_valid_particles(data, &input);
  for (int c = 0; c < BEAM_VALUES; c++)
    input.shift[c] = totals.sums[BEAM_FIRSTS + c] / totals.sums[0];
  totals = add_valid_particles(data, &input);
  beam_finish(&totals, input.shift, answers);
}

static void x_reference(const bench_data *data, double *answers) {
  double all[BENCH_COUNT(outputs)];
  reference(data, all);
  answers[0] = all[1];
  answers[1] = all[3];
}

const bench_workload bench_beam46 = {
    .name = "beam46",
    .schema = {.columns = columns, .ncolumns = BEAM_W + 1},
    .preset = "beam",
    .outputs = outputs,
    .noutputs = BENCH_COUNT(outputs),
    .fill = fill,
    .reference = reference,
};

const bench_workload bench_beam46_valid = {
    .name = "beam46-valid",
    .schema = {.columns = columns, .ncolumns = BEAM_IDCPU + 1},
    .preset = "beam",
    .text = "where idcpu >> 63 == 1",
    .outputs = outputs,
    .noutputs = BENCH_COUNT(outputs),
    .fill = fill,
    .reference = reference,
};

const bench_workload bench_beam_x = {
    .name = "beam-x",
    .schema = {.columns = columns, .ncolumns = BEAM_W + 1},
    .preset = "beam",
    .outputs = x_outputs,
    .noutputs = BENCH_COUNT(x_outputs),
    .reads = 1U << BEAM_X | 1U << BEAM_W,
    .fill = fill,
    .reference = x_reference,
};
