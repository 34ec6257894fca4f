#include "cases/loops.h"

#include "harness/trial.h"

typedef struct fused {
  bench_loop *loop;
  int64_t count;
  const void *in[BENCH_MAX_ARRAYS];
  void *out[BENCH_MAX_ARRAYS];
} fused;

static tally_status run(tally_context *context, void *state, tally_error *error) {
  (void)context, (void)error;
  const fused *self = state;
  self->loop(self->count, self->in, self->out);
  return TALLY_OK;
}

void bench_enter_fused(bench_trial *trial, bench_loop *loop) {
  bench_enter_loop(trial, "fused", loop);
}

void bench_enter_loop(bench_trial *trial, const char *name, bench_loop *loop) {
  fused self = {loop, trial->data.elements};
  void *answers[BENCH_MAX_ARRAYS];
  int inputs = 0, outputs = 0;
  for (const bench_array *array = trial->arrays; array < trial->arrays + trial->data.narrays;
       array++) {
    if (array->is_output) {
      answers[outputs] = array->host;
      self.out[outputs++] = array->data;
    } else {
      self.in[inputs++] = array->host;
    }
  }
  loop(self.count, self.in, answers);
  if (bench_memory(trial) == TALLY_HOST)
    bench_enter(trial, (bench_call){name, .run = run, .state = BENCH_KEEP(trial, self)});
}

/* Numba squares an f32 in f32. */
void bench_enter_numba(bench_trial *trial, const char *statement) {
  bench_enter_python(trial, (bench_python){"numba", .before = "from numba_loops import *",
                                           .statement = statement,
                                           .tolerance = trial->spec->type == TALLY_F32 ? 1e-6 : 0});
}

bench_array *bench_uniform(bench_trial *trial, const bench_case *spec, const char *name, double low,
                           double high) {
  bench_array *array = bench_input(trial, name, spec->type, spec->shape);
  bench_fill(trial, array, low, high);
  return array;
}

bench_array *bench_scalar(bench_trial *trial, const char *name) {
  return bench_output(trial, name, TALLY_F64, BENCH_SHAPE(1));
}

void bench_add_both_sizes(bench_case spec, const char *rival, double in_cache,
                          double beyond_cache) {
  spec.threads = 1;
  for (int large = 0; large < 2; large++) {
    const double speed = large ? beyond_cache : in_cache;
    spec.shape[0] = large ? BENCH_BEYOND_CACHE : BENCH_IN_CACHE;
    spec.goals[0] = (bench_goal){speed > 0 ? rival : NULL, BENCH_SPEED_AT_LEAST, speed};
    bench_add(spec, "%s/%s", spec.name, large ? "4M" : "20k");
  }
}
