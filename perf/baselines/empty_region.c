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

void bench_enter_empty_region(bench_trial *trial) {
  if (!bench_trial_wants(trial, "empty-region")) return;
  int threads = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  threads = omp_get_num_threads();
  if (threads != 2) return; /* its goal is then reported as not measured */
  bench_trial_enter(trial,
                    &(bench_entry){"empty-region", NULL, run, .no_answers = true, .no_data = true});
}
