/* tally_map: arithmetic, conversion and permuted dimensions. */
#include "harness/setup.h"

static tally_status run(tally_context *context, void *state, tally_error *error) {
  const bench_step *self = state;
  return tally_map(context, self->plan, self->from, NULL, self->to, error);
}

/* Enters Tally and the floor. */
static void enter(bench_trial *trial, const char *text, bench_array *const *from,
                  bench_array *out) {
  const bench_step self = bench_step_of(trial, text, from, out);
  bench_enter(trial, (bench_call){"tally", .run = run, .state = BENCH_KEEP(trial, self)});
  bench_enter_floor_of(trial, from, BENCH_LIST(out));
}

static void five_operations(bench_trial *trial, const bench_case *spec) {
  bench_array *x = bench_input(trial, "x", TALLY_F64, spec->shape);
  bench_array *y = bench_input(trial, "y", TALLY_F64, spec->shape);
  bench_array *z = bench_input(trial, "z", TALLY_F64, spec->shape);
  bench_array *out = bench_output(trial, "out", TALLY_F64, spec->shape);
  bench_fill(trial, x, 0, 1);
  bench_fill(trial, y, 0, 1);
  bench_fill(trial, z, 0, 1);
  for (int64_t i = 0; i < out->count; i++)
    bench_set(out, i,
              2.5 * bench_get(x, i) + 1.5 * bench_get(y, i) - bench_get(x, i) * bench_get(z, i));
  enter(trial, "out = 2.5 * x + 1.5 * y - x * z", BENCH_LIST(x, y, z), out);
  bench_enter_python(trial, (bench_python){"numexpr", "evaluate",
                                           "ne.evaluate('2.5 * x + 1.5 * y - x * z', out=out)"});
  bench_enter_python(trial,
                     (bench_python){"numexpr", "compiled", "f(x, y, z, out=out, ex_uses_vml=False)",
                                    "f = ne.NumExpr('2.5 * x + 1.5 * y - x * z')"});
  bench_enter_python(trial,
                     (bench_python){"torch", .statement = "out = 2.5 * x + 1.5 * y - x * z"});
}

static void axpy(bench_trial *trial, const bench_case *spec) {
  bench_array *x = bench_input(trial, "x", TALLY_F64, spec->shape);
  bench_array *y = bench_input(trial, "y", TALLY_F64, spec->shape);
  bench_array *out = bench_output(trial, "out", TALLY_F64, spec->shape);
  bench_fill(trial, x, 0, 1);
  bench_fill(trial, y, 0, 1);
  for (int64_t i = 0; i < out->count; i++)
    bench_set(out, i, 2.5 * bench_get(x, i) + bench_get(y, i));
  enter(trial, "out = 2.5 * x + y", BENCH_LIST(x, y), out);
  bench_enter_python(trial,
                     (bench_python){"torch", .statement = "torch.add(y, x, alpha=2.5, out=out)"});
}

static void convert(bench_trial *trial, const bench_case *spec) {
  bench_array *x = bench_input(trial, "x", TALLY_F64, spec->shape);
  bench_array *out = bench_output(trial, "out", spec->type, spec->shape);
  bench_fill(trial, x, -1000, 1000);
  for (int64_t i = 0; i < out->count; i++) bench_set(out, i, bench_get(x, i));
  out->tolerance = 0;
  enter(trial, "out = x", BENCH_LIST(x), out);
  bench_enter_python(trial, (bench_python){"numpy", .statement = "out[...] = x"});
  bench_enter_python(trial, (bench_python){"torch", .statement = "out.copy_(x)"});
}

/* `text` has a digit for each dimension of the output: the one of the input that it is. */
static void permute(bench_trial *trial, const bench_case *spec) {
  bench_array *x = bench_input(trial, "x", spec->type, spec->shape);
  bench_array *view = BENCH_KEEP(trial, *x);
  const char *axes = "";
  for (int d = 0; d < x->ndims; d++) {
    view->extent[d] = x->extent[spec->text[d] - '0'];
    view->strides[d] = x->strides[spec->text[d] - '0'];
    axes = bench_format(trial, "%s%c,", axes, spec->text[d]);
  }
  int64_t shape[TALLY_MAX_DIMS] = {0};
  for (int d = 0; d < x->ndims; d++) shape[d] = view->extent[d];
  bench_array *out = bench_output(trial, "out", spec->type, shape);
  bench_fill(trial, x, 0, 1000);
  for (int64_t i = 0; i < out->count; i++) {
    int64_t offset = 0;
    int64_t rest = i;
    for (int d = x->ndims - 1; d >= 0; rest /= view->extent[d--])
      offset += rest % view->extent[d] * view->strides[d];
    bench_set(out, i, bench_get(x, offset / x->strides[x->ndims - 1]));
  }
  out->tolerance = 0;
  enter(trial, "out = x", BENCH_LIST(view), out);
  bench_enter_python(trial,
                     (bench_python){"numpy", .statement = "out[...] = view",
                                    .before = bench_format(trial, "view = x.transpose(%s)", axes)});
  bench_enter_python(trial,
                     (bench_python){"torch", .statement = "out.copy_(view)",
                                    .before = bench_format(trial, "view = x.permute(%s)", axes)});
}

BENCH_REGISTER {
  const bench_goal numexpr = {"numexpr", BENCH_SPEED_AT_LEAST, 1, BENCH_ON_ONE_THREAD};
  bench_add((bench_case){.setup = five_operations, .shape = {512000}, .goals = {numexpr}},
            "steps/map/512k");
  bench_add((bench_case){.setup = five_operations,
                         .shape = {1 << 22},
                         .peers = "five-operations",
                         .placement = BENCH_ANYWHERE,
                         .goals = {numexpr, BENCH_TWICE_THE_FLOOR}},
            "steps/map/4M");
  bench_add((bench_case){.setup = axpy, .shape = {1 << 25}, .placement = BENCH_DEVICE},
            "steps/axpy/32M");
  bench_add((bench_case){.setup = convert, .shape = {1 << 23}, .goals = {BENCH_TWICE_THE_FLOOR}},
            "steps/copy/8M");
  bench_add((bench_case){.setup = convert,
                         .type = TALLY_F32,
                         .shape = {12 << 20},
                         .placement = BENCH_ANYWHERE,
                         .goals = {BENCH_TWICE_THE_FLOOR}},
            "steps/to-f32/12M");

  static const bench_case shapes[] = {{"512x1000", .shape = {512, 1000}, .text = "10"},
                                      {"512x40x25", .shape = {512, 40, 25}, .text = "210"},
                                      {"512x40x25", .shape = {512, 40, 25}, .text = "201"},
                                      {"512x10x10x10", .shape = {512, 10, 10, 10}, .text = "3210"},
                                      {"512x10x10x10", .shape = {512, 10, 10, 10}, .text = "1032"}};
  for (int n = 0; n < 2 * BENCH_COUNT(shapes); n++) {
    bench_case spec = shapes[n / 2];
    spec.setup = permute;
    spec.type = n % 2 ? TALLY_I64 : TALLY_F32;
    spec.placement = n % 2 ? BENCH_MALLOC : BENCH_ANYWHERE;
    spec.goals[0] = (bench_goal)BENCH_AS_FAST_AS_NUMPY;
    bench_add(spec, "steps/transpose/%s/%s/%s", spec.name, spec.text, n % 2 ? "i64" : "f32");
  }
  bench_add((bench_case){.setup = permute,
                         .type = TALLY_F32,
                         .shape = {4000, 4000},
                         .text = "10",
                         .placement = BENCH_ANYWHERE},
            "steps/transpose/4000x4000/10/f32");
}
