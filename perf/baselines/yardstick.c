/* A fixed amount of arithmetic on each thread, which keeps a core's vector units full. It slows
 * down when the clock does or the core is shared, as the floor does when memory is, so that a
 * comparison of two runs can tell a change in Tally from a change in the machine. */
#include "harness/trial.h"

enum { CHAINS = 12, STEPS = 4000 };
typedef double pair __attribute__((vector_size(16)));

static double work(void) {
  static const volatile double factor = 0.5;
  const double half = factor;
  pair chains[CHAINS];
  for (int c = 0; c < CHAINS; c++) chains[c] = (pair){c, -c};
  for (int step = 0; step < STEPS; step++)
    for (int c = 0; c < CHAINS; c++) chains[c] = chains[c] * half + half;
  for (int c = 1; c < CHAINS; c++) chains[0] += chains[c];
  return chains[0][0] + chains[0][1];
}

static bench_problem run(void *state, double *answers) {
  const bench_data *data = state;
  double total = 0;
#pragma omp parallel num_threads(data->threads) reduction(+ : total)
  total += work();
  answers[0] = total;
  return NULL;
}

bench_problem bench_enter_yardstick(bench_trial *trial) {
  if (!bench_trial_wants(trial, "yardstick")) return NULL;
  bench_entry *entry = bench_trial_enter(trial, "yardstick", NULL);
  if (!entry) return "too many contenders";
  entry->state = &trial->data;
  entry->run = run;
  entry->no_answers = entry->no_data = true;
  return NULL;
}
