/* tally_scan: running sums along the dimension that `option` names. */
#include "harness/setup.h"

typedef struct scan {
  bench_step step;
  tally_scan_options options;
} scan;

static tally_status run(tally_context *context, void *state, tally_error *error) {
  const scan *self = state;
  return tally_scan(context, self->step.plan, self->step.from, NULL, &self->options, self->step.to,
                    error);
}

static void setup(bench_trial *trial, const bench_case *spec) {
  bench_array *x = bench_input(trial, "x", spec->type, spec->shape);
  bench_array *out = bench_output(trial, "out", spec->type, spec->shape);
  const int dimension = (int)spec->option;
  const int64_t length = x->extent[dimension];
  const int64_t width = x->strides[dimension] / x->strides[x->ndims - 1];
  double *totals = bench_scratch(trial, width * (int64_t)sizeof *totals);
  bench_fill(trial, x, spec->type == TALLY_I64 ? -10 : 0, spec->type == TALLY_I64 ? 11 : 1);
  for (int64_t i = 0; i < x->count; i++) {
    double *total = &totals[i % width];
    *total = (i / width % length ? *total : 0) + bench_get(x, i);
    bench_set(out, i, *total);
  }

  const scan self = {bench_step_of(trial, "out = x", BENCH_LIST(x), out), {.dimension = dimension}};
  bench_enter(trial, (bench_call){"tally", .run = run, .state = BENCH_KEEP(trial, self)});
  bench_enter_floor_of(trial, BENCH_LIST(x), BENCH_LIST(out));
  /* These two sum f32 in f32. */
  const double tolerance = spec->type == TALLY_F32 ? 1e-2 : 0;
  bench_enter_python(
      trial, (bench_python){"numpy", .tolerance = tolerance,
                            .statement = bench_format(trial, "x.cumsum(%d, out=out)", dimension)});
  bench_enter_python(trial, (bench_python){"torch", .tolerance = tolerance,
                                           .statement = bench_format(
                                               trial, "torch.cumsum(x, %d, out=out)", dimension)});
}

BENCH_REGISTER {
  static const bench_case shapes[] = {{"1d", .shape = {512000}},
                                      {"1", .shape = {1000, 512}, .option = 1},
                                      {"2", .shape = {1000, 512}, .option = 0},
                                      {"1L", .shape = {1000000, 3}, .option = 1},
                                      {"2L", .shape = {1000000, 3}, .option = 0}};
  for (int n = 0; n < 2 * BENCH_COUNT(shapes); n++) {
    bench_case spec = shapes[n / 2];
    spec.setup = setup;
    spec.type = n % 2 ? TALLY_I64 : TALLY_F32;
    spec.peers = n == 1 ? "scan" : NULL;
    spec.placement = BENCH_ANYWHERE;
    spec.goals[0] = (bench_goal)BENCH_AS_FAST_AS_NUMPY;
    if (spec.shape[1] == 3 && spec.type == TALLY_F32)
      spec.goals[1] = (bench_goal)BENCH_TWICE_THE_FLOOR;
    bench_add(spec, "steps/scan/%s/%s", spec.name, n % 2 ? "i64" : "f32");
  }
  static const bench_case large[] = {
      {"16M/f32", .type = TALLY_F32, .shape = {1 << 24}},
      {"8M/f64", .type = TALLY_F64, .shape = {1 << 23}, .peers = "scan"},
      {"8M/i64", .type = TALLY_I64, .shape = {1 << 23}, .peers = "scan"}};
  bench_add(
      (bench_case){
          .setup = setup, .type = TALLY_F64, .shape = {128, 1 << 16}, .placement = BENCH_ANYWHERE},
      "steps/scan/columns-8M/f64");
  bench_add((bench_case){.setup = setup,
                         .shape = {1 << 26},
                         .peers = "scan",
                         .placement = BENCH_DEVICE,
                         .goals = {{"cub", BENCH_SPEED_AT_LEAST, 0.8}}},
            "steps/scan/64M/f64");
  for (int n = 0; n < BENCH_COUNT(large); n++) {
    bench_case spec = large[n];
    spec.setup = setup;
    spec.placement = BENCH_ANYWHERE;
    spec.goals[0] = (bench_goal)BENCH_TWICE_THE_FLOOR;
    bench_add(spec, "steps/scan/%s", spec.name);
  }
}
