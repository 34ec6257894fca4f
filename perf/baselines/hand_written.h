#ifndef BENCH_HAND_WRITTEN_H
#define BENCH_HAND_WRITTEN_H

#include "harness/case.h"

/* Setups that add to beam46 what applications do without Tally: "passes", "switch" and "clause";
 * and those with "critical" and "atomics", which are too slow for large sizes. */
void bench_enter_hand_written(bench_trial *trial, const bench_case *spec);
void bench_enter_all_hand_written(bench_trial *trial, const bench_case *spec);

#endif
