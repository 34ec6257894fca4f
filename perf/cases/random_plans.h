/* The plans that random_plans.py generates, each with a C loop that computes the same. */
#ifndef BENCH_RANDOM_PLANS_H
#define BENCH_RANDOM_PLANS_H

#include "cases/loops.h"

/* The columns are x0, x1, ..., the parameters p0, p1, ... and the outputs r0, r1, ... */
typedef struct bench_random_plan {
  const char *text;
  bench_loop *loop;
  int operations, ncolumns, noutputs;
} bench_random_plan;

extern const bench_random_plan bench_random_plans[];
extern const int bench_nrandom_plans;
/* Each column is uniform from its entry here up to 1. */
extern const double bench_random_lows[];
extern const tally_value bench_random_params[];
extern const int bench_nrandom_params;

#endif
