/* The least that going parallel can cost: a two-thread region that does nothing. */
#include "harness/trial.h"

#include <omp.h>

/* NOLINTNEXTLINE(readability-non-const-parameter): the contenders share this signature. */
static bench_problem run(void *state, double *answers) {
  (void)state, (void)answers;
#pragma omp parallel num_threads(2)
  __asm__ volatile(""); /* compilers delete a region that is really empty */
  return NULL;
}

bench_problem bench_enter_empty_region(bench_trial *trial) {
  if (!bench_trial_wants(trial, "empty-region")) return NULL;
  int threads = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  threads = omp_get_num_threads();
  if (threads != 2) return NULL; /* its goal is then reported as not measured */

  bench_entry *entry = bench_trial_enter(trial, "empty-region", NULL);
  if (!entry) return "too many contenders";
  entry->run = run;
  entry->no_answers = entry->no_data = true;
  return NULL;
}
