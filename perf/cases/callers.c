/* Many threads of an application, each with a context and data of its own, and one plan for all.
 * "one-thread" makes the same calls in turn. A lock or an allocator that they shared would show. */
#include "harness/setup.h"

#include <math.h>

enum { CALLS = 50 }; /* by each, to hide the cost of starting them */

typedef struct caller {
  tally_context *context;
  tally_blocks *blocks;
  tally_result *result;
} caller;

typedef struct application {
  caller *callers;
  int ncallers, threads;
  double *answers;
} application;

static tally_status call(const caller *self, double *answer, tally_error *error) {
  tally_status status = TALLY_OK;
  for (int i = 0; i < CALLS && !status; i++) {
    tally_result_reset(self->result);
    status = tally_reduce(self->context, self->blocks, NULL, self->result, error);
  }
  return status ? status : tally_result_real(self->result, "answer", answer, error);
}

static tally_status run(tally_context *context, void *state, tally_error *error) {
  (void)context;
  const application *self = state;
  tally_status status = TALLY_OK;
#pragma omp parallel for schedule(static) num_threads(self->threads)
  for (int i = 0; i < self->ncallers; i++) {
    tally_error mine;
    if (!call(&self->callers[i], &self->answers[i], &mine)) continue;
#pragma omp critical
    status = (*error = mine).status;
  }
  return status;
}

static double reference(const double *x, int64_t count) {
  double squares = 0, largest = 0;
  for (int64_t i = 0; i < count; i++) {
    squares += x[i] * x[i];
    largest = fmax(largest, x[i]);
  }
  return sqrt(squares) / largest;
}

static void setup(bench_trial *trial, const bench_case *spec) {
  const int count = bench_threads(trial);
  const int64_t length = spec->shape[0];
  bench_array *x = bench_input(trial, "x", TALLY_F64, BENCH_SHAPE(count * length));
  bench_array *answers = bench_output(trial, "answers", TALLY_F64, BENCH_SHAPE(count));
  bench_fill(trial, x, 0, 1);
  const tally_plan *plan =
      bench_plan(trial, BENCH_LIST(x), "answer = sqrt(sum(x * x)) / max(x)", NULL);
  application self = {bench_scratch(trial, count * (int64_t)sizeof(caller)), count, count,
                      answers->data};
  for (int i = 0; i < count; i++) {
    bench_array share = *x;
    share.data = (double *)x->data + i * length;
    share.extent[0] = length;
    self.callers[i] = (caller){bench_new_context(trial, 1, NULL),
                               bench_blocks(trial, BENCH_LIST(&share)), bench_result(trial, plan)};
    bench_set(answers, i, reference(share.data, length));
  }
  bench_enter(trial, (bench_call){"tally", .run = run, .state = BENCH_KEEP(trial, self)});
  self.threads = 1;
  bench_enter(trial, (bench_call){"one-thread", .run = run, .state = BENCH_KEEP(trial, self)});
  bench_count(trial, CALLS * x->count, CALLS * x->count * (int64_t)sizeof(double));
}

BENCH_REGISTER {
  bench_add((bench_case){.setup = setup, .shape = {256}, .thread_sweep = true}, "callers/256");
  bench_add((bench_case){.setup = setup, .shape = {16384}, .thread_sweep = true}, "callers/16k");
}
