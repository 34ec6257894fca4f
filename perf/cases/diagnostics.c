/* All that a beam code reports in a step, as one plan with groups: 20 single values, three profiles
 * and two histograms of phase space. Its rivals are a plan for each group, and one C loop. */
#include "cases/loops.h"

#include <math.h>
#include <string.h>

enum { COLUMNS = 7, SINGLES = 20, TABLES = 5, PROFILE = 128, SIDE = 64 };

static const char definitions[] =
    "gamma = sqrt(1 + px^2 + py^2 + pz^2); r2 = x^2 + y^2\n"
    "emittance(q, p) = sqrt(var(q, w) * var(p, w) - cov(q, p, w)^2)\n";

static const char *const singles[SINGLES][2] = {{"charge", "sum(w)"},
                                                {"energy", "sum(w * (gamma - 1))"},
                                                {"halo", "sum(w where r2 > 9)"},
                                                {"mean_x", "mean(x, w)"},
                                                {"mean_y", "mean(y, w)"},
                                                {"mean_z", "mean(z, w)"},
                                                {"mean_gamma", "mean(gamma, w)"},
                                                {"std_x", "std(x, w)"},
                                                {"std_y", "std(y, w)"},
                                                {"std_z", "std(z, w)"},
                                                {"std_gamma", "std(gamma, w)"},
                                                {"std_px", "std(px, w)"},
                                                {"std_py", "std(py, w)"},
                                                {"emit_x", "emittance(x, px)"},
                                                {"emit_y", "emittance(y, py)"},
                                                {"min_z", "min(z)"},
                                                {"max_z", "max(z)"},
                                                {"min_gamma", "min(gamma)"},
                                                {"max_gamma", "max(gamma)"},
                                                {"max_r", "sqrt(max(r2))"}};

static const struct table {
  const char *name, *keys, *value;
  int64_t shape[TALLY_MAX_DIMS];
} tables[TABLES] = {
    {"current", "bin(z, -4, 4, 128)", "sum(w)", {PROFILE}},
    {"spectrum", "bin(gamma, 96, 104, 128)", "sum(w)", {PROFILE}},
    {"radial_energy", "bin(sqrt(r2), 0, 4, 128)", "mean(gamma, w)", {PROFILE}},
    {"transverse", "bin(x, -4, 4, 64), bin(px, -4, 4, 64)", "sum(w)", {SIDE, SIDE}},
    {"longitudinal", "bin(z, -4, 4, 64), bin(gamma, 96, 104, 64)", "sum(w)", {SIDE, SIDE}}};

/* ---- One loop ---- */

/* -1 for a value that lies in no bin. */
BENCH_INLINE int bin_at(double x, double lo, double hi, int bins) {
  return x >= lo && x < hi ? (int)((x - lo) * (bins / (hi - lo))) : -1;
}

/* It keeps raw sums, which is faster and less accurate than Tally's way. */
static void fused_loop(int64_t count, const void *const *in, void *const *out) {
  enum { X, Y, Z, GAMMA, PX, PY, MOMENTS };
  const double *x = in[0], *y = in[1], *z = in[2], *px = in[3], *py = in[4], *pz = in[5];
  const double *w = in[6];
  double *restrict current = memset(out[SINGLES], 0, sizeof(double[PROFILE]));
  double *restrict spectrum = memset(out[SINGLES + 1], 0, sizeof(double[PROFILE]));
  double *restrict transverse = memset(out[SINGLES + 3], 0, sizeof(double[SIDE][SIDE]));
  double *restrict longitudinal = memset(out[SINGLES + 4], 0, sizeof(double[SIDE][SIDE]));
  double radial[PROFILE][2] = {0}, first[MOMENTS] = {0}, second[MOMENTS] = {0};
  double charge = 0, halo = 0, x_px = 0, y_py = 0, max_r2 = 0;
  double min_z = INFINITY, max_z = -INFINITY, min_gamma = INFINITY, max_gamma = -INFINITY;
  for (int64_t i = 0; i < count; i++) {
    const double gamma = sqrt(1 + px[i] * px[i] + py[i] * py[i] + pz[i] * pz[i]);
    const double r2 = x[i] * x[i] + y[i] * y[i];
    const double v[MOMENTS] = {x[i], y[i], z[i], gamma - 100, px[i], py[i]};
    charge += w[i];
    halo += r2 > 9 ? w[i] : 0;
    for (int c = 0; c < MOMENTS; c++) first[c] += w[i] * v[c], second[c] += w[i] * v[c] * v[c];
    x_px += w[i] * x[i] * px[i];
    y_py += w[i] * y[i] * py[i];
    min_z = z[i] < min_z ? z[i] : min_z;
    max_z = z[i] > max_z ? z[i] : max_z;
    min_gamma = gamma < min_gamma ? gamma : min_gamma;
    max_gamma = gamma > max_gamma ? gamma : max_gamma;
    max_r2 = r2 > max_r2 ? r2 : max_r2;

    const int iz = bin_at(z[i], -4, 4, PROFILE), ig = bin_at(gamma, 96, 104, PROFILE);
    const int ir = bin_at(sqrt(r2), 0, 4, PROFILE);
    const int ix = bin_at(x[i], -4, 4, SIDE), ip = bin_at(px[i], -4, 4, SIDE);
    if (iz >= 0) current[iz] += w[i];
    if (ig >= 0) spectrum[ig] += w[i];
    if (ir >= 0) radial[ir][0] += w[i], radial[ir][1] += w[i] * gamma;
    if (ix >= 0 && ip >= 0) transverse[ix * SIDE + ip] += w[i];
    if (iz >= 0 && ig >= 0) longitudinal[iz / 2 * SIDE + ig / 2] += w[i];
  }

  double mean[MOMENTS], var[MOMENTS];
  for (int c = 0; c < MOMENTS; c++) {
    mean[c] = first[c] / charge;
    var[c] = second[c] / charge - mean[c] * mean[c];
  }
  const double cov_x = x_px / charge - mean[X] * mean[PX];
  const double cov_y = y_py / charge - mean[Y] * mean[PY];
  const double values[SINGLES] = {charge,
                                  first[GAMMA] + 99 * charge,
                                  halo,
                                  mean[X],
                                  mean[Y],
                                  mean[Z],
                                  mean[GAMMA] + 100,
                                  sqrt(var[X]),
                                  sqrt(var[Y]),
                                  sqrt(var[Z]),
                                  sqrt(var[GAMMA]),
                                  sqrt(var[PX]),
                                  sqrt(var[PY]),
                                  sqrt(var[X] * var[PX] - cov_x * cov_x),
                                  sqrt(var[Y] * var[PY] - cov_y * cov_y),
                                  min_z,
                                  max_z,
                                  min_gamma,
                                  max_gamma,
                                  sqrt(max_r2)};
  for (int s = 0; s < SINGLES; s++) *(double *)out[s] = values[s];
  for (int b = 0; b < PROFILE; b++) ((double *)out[SINGLES + 2])[b] = radial[b][1] / radial[b][0];
}

/* ---- Separate plans ---- */

typedef struct separate {
  const tally_blocks *blocks;
  const tally_plan *plans[1 + TABLES];
  tally_array arrays[SINGLES + TABLES];
} separate;

static tally_status run_separately(tally_context *context, void *state, tally_error *error) {
  const separate *self = state;
  tally_status status = TALLY_OK;
  for (int p = 0; p <= TABLES && !status; p++)
    status = tally_reduce_into(context, self->plans[p], self->blocks, NULL, NULL,
                               self->arrays + (p ? SINGLES + p - 1 : 0), error);
  return status;
}

/* ---- The case ---- */

static void setup(bench_trial *trial, const bench_case *spec) {
  static const char *const names[COLUMNS] = {"x", "y", "z", "px", "py", "pz", "w"};
  static const double centres[COLUMNS - 1] = {0.1, -0.1, 0.2, 0.1, 0.1, 100};
  bench_array *inputs[COLUMNS + 1] = {0};
  separate alone = {0};
  for (int c = 0; c < COLUMNS; c++)
    inputs[c] = bench_input(trial, names[c], TALLY_F64, spec->shape);
  const char *text = definitions;
  for (int s = 0; s < SINGLES; s++) {
    alone.arrays[s] = bench_destination(bench_scalar(trial, singles[s][0]));
    text = bench_format(trial, "%s%s = %s\n", text, singles[s][0], singles[s][1]);
  }
  alone.plans[0] = bench_plan(trial, inputs, text, NULL);
  for (int t = 0; t < TABLES; t++) {
    const struct table *own = &tables[t];
    const char *group = bench_format(trial, "%s = %s", own->name, own->value);
    alone.arrays[SINGLES + t] =
        bench_destination(bench_output(trial, own->name, TALLY_F64, own->shape));
    alone.plans[1 + t] = bench_plan(
        trial, inputs, bench_format(trial, "%sby %s; %s", definitions, own->keys, group), NULL);
    text = bench_format(trial, "%sby %s { %s }\n", text, own->keys, group);
  }
  for (int c = 0; c < COLUMNS - 1; c++)
    for (int64_t i = 0; i < inputs[c]->count; i++)
      bench_set(inputs[c], i, centres[c] + bench_normal(8 + 2 * c, i));
  bench_fill(trial, inputs[COLUMNS - 1], 0.5, 1.5);

  alone.blocks = bench_blocks(trial, inputs);
  bench_enter_reduction(trial, (bench_reduction){"tally", .text = text, .inputs = inputs});
  bench_enter(trial, (bench_call){"tally-separate", .run = run_separately,
                                  .state = BENCH_KEEP(trial, alone)});
  bench_enter_floor_of(trial, inputs, NULL);
  bench_enter_fused(trial, fused_loop);
}

BENCH_REGISTER {
  bench_add((bench_case){.setup = setup,
                         .shape = {1 << 23},
                         .placement = BENCH_ANYWHERE,
                         .goals = {{"tally-separate", BENCH_SPEED_AT_LEAST, 1.5},
                                   {"fused", BENCH_SPEED_AT_LEAST, 0.8, BENCH_ON_ONE_THREAD}}},
            "diagnostics/8M");
}
