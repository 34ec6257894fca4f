/* The dot product of two columns. It is also the model of a case with arrays. */
#include "harness/setup.h"

typedef struct dot {
  tally_blocks *blocks;
  tally_result *result;
  double *total;
} dot;

static tally_status run(tally_context *context, void *state, tally_error *error) {
  const dot *self = state;
  tally_result_reset(self->result);
  const tally_status status = tally_reduce(context, self->blocks, NULL, self->result, error);
  return status ? status : tally_result_real(self->result, "total", self->total, error);
}

static void setup(bench_trial *trial, const bench_case *spec) {
  bench_array *x = bench_input(trial, "x", spec->type, spec->shape);
  bench_array *y = bench_input(trial, "y", spec->type, spec->shape);
  bench_array *total = bench_host_output(trial, "total", TALLY_F64, BENCH_SHAPE(1));
  bench_fill(trial, x, 0, 1);
  bench_fill(trial, y, 0, 1);
  double *expected = total->host;
  for (int64_t i = 0; i < x->count; i++) *expected += bench_get(x, i) * bench_get(y, i);

  const tally_plan *plan = bench_plan(trial, BENCH_LIST(x, y), "total = sum(x * y)", NULL);
  const dot self = {bench_blocks(trial, BENCH_LIST(x, y)), bench_result(trial, plan), total->data};
  bench_enter(trial, (bench_call){"tally", .run = run, .state = BENCH_KEEP(trial, self)});
  bench_enter_floor_of(trial, BENCH_LIST(x, y), NULL);
  bench_enter_python(trial, (bench_python){"numpy", .statement = "total = x @ y"});
  bench_enter_python(trial,
                     (bench_python){"numexpr", .statement = "total = ne.evaluate('sum(x * y)')"});
  bench_enter_python(trial, (bench_python){"torch", .statement = "total = (x @ y).item()"});
}

BENCH_REGISTER {
  bench_add((bench_case){.setup = setup, .shape = {10000}}, "dot/10k");
  bench_add((bench_case){.setup = setup, .shape = {1 << 23}, .placement = BENCH_ANYWHERE},
            "dot/8M");
}
