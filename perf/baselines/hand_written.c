/* beam46 as applications compute it without Tally. Each way is written as well as it can be. */
#include "baselines/hand_written.h"

#include "cases/beam46.h"
#include "harness/trial.h"

#include <string.h>

/* A reduction that is chosen at run time. Its number is its place in `beam_totals`. */
typedef struct reduction {
  enum { WEIGHT, FIRST, SECOND, LOW, HIGH } kind;
  int a, b; /* columns */
} reduction;

enum { REDUCTIONS = BEAM_SUMS + 2 * BEAM_PHASE };
_Static_assert(sizeof(beam_totals) == REDUCTIONS * sizeof(double), "it is also an array");

static void list_reductions(reduction *next) {
  *next++ = (reduction){WEIGHT};
  for (int c = 0; c < BEAM_VALUES; c++) *next++ = (reduction){FIRST, c};
  for (int c = 0; c < BEAM_VALUES; c++) *next++ = (reduction){SECOND, c, c};
  for (int a = 0; a < BEAM_PHASE; a++)
    for (int b = a + 1; b < BEAM_PHASE; b++) *next++ = (reduction){SECOND, a, b};
  for (int c = 0; c < BEAM_PHASE; c++) *next++ = (reduction){LOW, c};
  for (int c = 0; c < BEAM_PHASE; c++) *next++ = (reduction){HIGH, c};
}

BENCH_INLINE double step(const beam_input *input, reduction r, double total, int64_t i) {
  const double *a = input->columns[r.a], *b = input->columns[r.b], *w = input->columns[BEAM_W];
  switch (r.kind) {
  case WEIGHT: return total + w[i];
  case FIRST: return total + w[i] * (a[i] - input->shift[r.a]);
  case SECOND: return total + w[i] * (a[i] - input->shift[r.a]) * (b[i] - input->shift[r.b]);
  case LOW: return a[i] < total ? a[i] : total;
  default: return a[i] > total ? a[i] : total;
  }
}

/* With a constant kind, this is a SIMD loop with several vectors of partial results. */
BENCH_INLINE double pass(const beam_input *input, reduction r, double start, int64_t first,
                         int64_t end) {
  enum { LANES = 32 };
  double lanes[LANES], total = start;
  for (int l = 0; l < LANES; l++) lanes[l] = start;
  for (; first + LANES <= end; first += LANES)
#pragma omp simd
    for (int l = 0; l < LANES; l++) lanes[l] = step(input, r, lanes[l], first + l);
  for (; first < end; first++) total = step(input, r, total, first);
  for (int l = 0; l < LANES; l++)
    total = r.kind == LOW    ? fmin(total, lanes[l])
            : r.kind == HIGH ? fmax(total, lanes[l])
                             : total + lanes[l];
  return total;
}

static void by_passes(const beam_input *input, const reduction *list, int64_t first, int64_t end,
                      double *totals) {
  for (int n = 0; n < REDUCTIONS; n++) {
#pragma GCC unroll 8
    for (unsigned kind = WEIGHT; kind <= HIGH; kind++)
      if (kind == list[n].kind)
        totals[n] = pass(input, (reduction){kind, list[n].a, list[n].b}, totals[n], first, end);
  }
}

static void by_switch(const beam_input *input, const reduction *list, int64_t first, int64_t end,
                      double *totals) {
  for (int64_t i = first; i < end; i++)
    for (int n = 0; n < REDUCTIONS; n++) totals[n] = step(input, list[n], totals[n], i);
}

/* Each thread takes a share of the particles, and merges once. */
static bench_problem run_chosen(const bench_data *data, double *answers,
                                void (*method)(const beam_input *, const reduction *, int64_t,
                                               int64_t, double *)) {
  const beam_input input = beam_input_of(data);
  reduction list[REDUCTIONS];
  list_reductions(list);
  beam_totals totals = beam_empty();
#pragma omp parallel for schedule(static) num_threads(data->threads)
  for (int part = 0; part < data->threads; part++) {
    union {
      beam_totals named;
      double all[REDUCTIONS];
    } mine = {beam_empty()};
    method(&input, list, data->elements * part / data->threads,
           data->elements * (part + 1) / data->threads, mine.all);
#pragma omp critical
    beam_merge(&totals, &mine.named);
  }
  beam_finish(&totals, input.shift, answers);
  return NULL;
}

static bench_problem run_passes(void *state, double *answers) {
  return run_chosen(state, answers, by_passes);
}
static bench_problem run_switch(void *state, double *answers) {
  return run_chosen(state, answers, by_switch);
}

/* The rest have their reductions fixed at compile time. */
static bench_problem run_clause(void *state, double *answers) {
  const bench_data *data = state;
  const beam_input input = beam_input_of(data);
  beam_totals totals = beam_empty();
  double sums[BEAM_SUMS] = {0}, low[BEAM_PHASE], high[BEAM_PHASE];
  memcpy(low, totals.low, sizeof low);
  memcpy(high, totals.high, sizeof high);
#pragma omp parallel for schedule(static) num_threads(data->threads) firstprivate(input)           \
    reduction(+ : sums) reduction(min : low) reduction(max : high)
  for (int64_t i = 0; i < data->elements; i++) beam_add(&input, i, sums, low, high);
  memcpy(totals.sums, sums, sizeof sums);
  memcpy(totals.low, low, sizeof low);
  memcpy(totals.high, high, sizeof high);
  beam_finish(&totals, input.shift, answers);
  return NULL;
}

static bench_problem run_critical(void *state, double *answers) {
  const bench_data *data = state;
  const beam_input input = beam_input_of(data);
  beam_totals totals = beam_empty();
#pragma omp parallel for schedule(static) num_threads(data->threads)
  for (int64_t i = 0; i < data->elements; i++) {
#pragma omp critical
    beam_add(&input, i, totals.sums, totals.low, totals.high);
  }
  beam_finish(&totals, input.shift, answers);
  return NULL;
}

/* Lowers or raises a bound, and writes only if the value is beyond it. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes through it. */
static void extend(double *bound, double value, double direction) {
  double seen;
  __atomic_load(bound, &seen, __ATOMIC_RELAXED);
  while (
      direction * value > direction * seen &&
      !__atomic_compare_exchange(bound, &seen, &value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}

static bench_problem run_atomics(void *state, double *answers) {
  const bench_data *data = state;
  const beam_input input = beam_input_of(data);
  beam_totals totals = beam_empty();
#pragma omp parallel for schedule(static) num_threads(data->threads)
  for (int64_t i = 0; i < data->elements; i++) {
    beam_totals one = beam_empty();
    beam_add(&input, i, one.sums, one.low, one.high);
    for (int s = 0; s < BEAM_SUMS; s++) {
#pragma omp atomic
      totals.sums[s] += one.sums[s];
    }
    for (int c = 0; c < BEAM_PHASE; c++) {
      extend(&totals.low[c], one.low[c], -1);
      extend(&totals.high[c], one.high[c], 1);
    }
  }
  beam_finish(&totals, input.shift, answers);
  return NULL;
}

static void enter(bench_trial *trial, const char *name, bench_problem (*run)(void *, double *)) {
  bench_trial_enter(trial, &(bench_entry){name, NULL, run, &trial->data});
}

void bench_enter_hand_written(bench_trial *trial, const bench_case *spec) {
  (void)spec;
  enter(trial, "clause", run_clause);
  enter(trial, "passes", run_passes);
  enter(trial, "switch", run_switch);
}

void bench_enter_all_hand_written(bench_trial *trial, const bench_case *spec) {
  bench_enter_hand_written(trial, spec);
  enter(trial, "critical", run_critical);
  enter(trial, "atomics", run_atomics);
}
