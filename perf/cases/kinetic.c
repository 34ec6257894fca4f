/* The kinetic energy of weighted relativistic particles: one sum of a long expression. */
#include "cases/loops.h"
#include "cases/workloads.h"

#include <math.h>

enum { X, Y, Z, W };

static const tally_column columns[] = {{"x"}, {"y"}, {"z"}, {"w"}};
static const char *const outputs[] = {"energy"};

BENCH_INLINE double energy_of(double x, double y, double z, double w) {
  return w * (sqrt(1 + x * x + y * y + z * z) - 1);
}

static void reference(const bench_data *data, double *answers) {
  const double *x = data->host[X], *y = data->host[Y], *z = data->host[Z], *w = data->host[W];
  double energy = 0;
  for (int64_t i = 0; i < data->elements; i++) energy += energy_of(x[i], y[i], z[i], w[i]);
  answers[0] = energy;
}

static const bench_workload kinetic = {
    .name = "kinetic",
    .schema = {.columns = columns, .ncolumns = BENCH_COUNT(columns)},
    .text = "energy = sum(w * (sqrt(1 + x^2 + y^2 + z^2) - 1))",
    .outputs = outputs,
    .noutputs = BENCH_COUNT(outputs),
    .ranges = (const bench_range[]){{-1, 1}, {-1, 1}, {-1, 1}, {0, 1}},
    .reference = reference,
};

#define LOOP(name, type, stride, ...)                                                              \
  static void name(int64_t count, const void *const *in, void *const *out) {                       \
    const type *const first = in[0], *const at[] = {first, __VA_ARGS__};                           \
    double energy = 0;                                                                             \
    _Pragma("omp simd reduction(+ : energy)") for (int64_t i = 0; i < count; i++) energy +=        \
        energy_of(at[X][i * (stride)], at[Y][i * (stride)], at[Z][i * (stride)],                   \
                  at[W][i * (stride)]);                                                            \
    *(double *)out[0] = energy;                                                                    \
  }
LOOP(loop_f64, double, 1, in[Y], in[Z], in[W])
LOOP(loop_f32, float, 1, in[Y], in[Z], in[W])
LOOP(loop_records, double, 4, first + Y, first + Z, first + W)

static void enter_tally(bench_trial *trial, bench_array *const *inputs) {
  bench_scalar(trial, "energy");
  bench_enter_reduction(trial, (bench_reduction){"tally", .text = kinetic.text, .inputs = inputs});
}

static void setup_columns(bench_trial *trial, const bench_case *spec) {
  bench_array *inputs[W + 2] = {0};
  for (int c = X; c <= W; c++)
    inputs[c] = bench_uniform(trial, spec, columns[c].name, c == W ? 0 : -1, 1);
  enter_tally(trial, inputs);
  bench_enter_floor_of(trial, inputs, NULL);
  bench_enter_fused(trial, spec->type == TALLY_F32 ? loop_f32 : loop_f64);
  bench_enter_numba(trial, "energy = kinetic(x, y, z, w)");
}

/* Each particle is a record of 32 bytes. */
static void setup_records(bench_trial *trial, const bench_case *spec) {
  bench_array *records = bench_input(trial, "p", TALLY_F64, BENCH_SHAPE(spec->shape[0], W + 1));
  bench_fill(trial, records, 0, 1);
  bench_array fields[W + 1];
  for (int c = X; c <= W; c++)
    fields[c] =
        (bench_array){columns[c].name, .ndims = 1, .extent = {spec->shape[0]},
                      .strides = {records->strides[0]}, .data = (double *)records->data + c};
  enter_tally(trial, BENCH_LIST(&fields[X], &fields[Y], &fields[Z], &fields[W]));
  bench_enter_floor_of(trial, BENCH_LIST(records), NULL);
  bench_enter_fused(trial, loop_records);
  bench_enter_numba(trial, "energy = kinetic_of_records(p.view(PARTICLE).ravel())");
}

BENCH_REGISTER {
  static const bench_case layouts[] = {{"kinetic/f64", .setup = setup_columns},
                                       {"kinetic/f32", .setup = setup_columns, .type = TALLY_F32},
                                       {"kinetic/records", .setup = setup_records}};
  for (int i = 0; i < BENCH_COUNT(layouts); i++)
    bench_add_both_sizes(layouts[i], "numba", 0.9, 0.9);
  bench_add((bench_case){.workload = &kinetic,
                         .size = 1 << 25,
                         .placement = BENCH_DEVICE,
                         .goals = {{"copy", BENCH_SPEED_AT_LEAST, 0.7}}},
            "kinetic/32M");
}
