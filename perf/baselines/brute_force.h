#ifndef BENCH_BRUTE_FORCE_H
#define BENCH_BRUTE_FORCE_H

#include "harness/case.h"

/* `x` and `y` are sets by points, and `distances` sets by sets. */
void bench_enter_brute_force(bench_trial *trial, const bench_array *x, const bench_array *y,
                             const bench_array *distances);

#endif
