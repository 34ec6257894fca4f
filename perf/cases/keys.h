#ifndef BENCH_KEYS_H
#define BENCH_KEYS_H

#include "harness/setup.h"

/* A keyed sum of doubles: `spec->shape` values under `spec->keys` keys of type `spec->option`. */
typedef struct bench_keyed_sum {
  bench_array *x, *keys, *sums;
} bench_keyed_sum;

/* Makes the arrays in that order, with uniform keys, and writes the right sums. */
bench_keyed_sum bench_make_keyed_sum(bench_trial *trial, const bench_case *spec);
void bench_enter_keyed_sum(bench_trial *trial, const char *name, bench_keyed_sum arrays,
                           tally_plan_options options);

#endif
