/* Fixed amounts of arithmetic on each thread, which keep a core's vector units or its integer units
 * full. They slow down when the clock does or the core is shared, as the floor does when memory is,
 * so that a comparison of two runs can tell a change in Tally from a change in the machine. */
#include "harness/trial.h"

enum { VECTOR_CHAINS = 12, SCALAR_CHAINS = 8, STEPS = 4000 };
typedef double pair __attribute__((vector_size(16)));

static double vector_work(void) {
  static const volatile double factor = 0.5;
  const double half = factor;
  pair chains[VECTOR_CHAINS];
  for (int c = 0; c < VECTOR_CHAINS; c++) chains[c] = (pair){c, -c};
  for (int step = 0; step < STEPS; step++)
    for (int c = 0; c < VECTOR_CHAINS; c++) chains[c] = chains[c] * half + half;
  for (int c = 1; c < VECTOR_CHAINS; c++) chains[0] += chains[c];
  return chains[0][0] + chains[0][1];
}

static double scalar_work(void) {
  uint32_t chains[SCALAR_CHAINS] = {0};
  for (uint32_t step = 0; step < STEPS; step++) {
#pragma GCC unroll 8
    for (uint32_t c = 0; c < SCALAR_CHAINS; c++) {
      uint32_t chain = (chains[c] + step) ^ (c + 1);
      __asm__("" : "+r"(chain)); /* not to be vectorised */
      chains[c] = chain;
    }
  }
  for (int c = 1; c < SCALAR_CHAINS; c++) chains[0] += chains[c];
  return chains[0];
}

static bench_problem share(const bench_data *data, double (*work)(void), double *answers) {
  double total = 0;
#pragma omp parallel num_threads(data->threads) reduction(+ : total)
  total += work();
  answers[0] = total;
  return NULL;
}

static bench_problem run_vector(void *state, double *answers) {
  return share(state, vector_work, answers);
}
static bench_problem run_scalar(void *state, double *answers) {
  return share(state, scalar_work, answers);
}

void bench_enter_yardsticks(bench_trial *trial) {
  bench_trial_enter(trial, &(bench_entry){"yardstick", NULL, run_vector, &trial->data,
                                          .no_answers = true, .no_data = true});
  bench_trial_enter(trial, &(bench_entry){"yardstick-scalar", NULL, run_scalar, &trial->data,
                                          .no_answers = true, .no_data = true});
}
