/* The table of --count: what Tally's kernels cost on the simulated GPU. */
#ifndef BENCH_COUNTS_H
#define BENCH_COUNTS_H

#include "harness/trial.h"

/* Whether the GPU's driver in this process is the simulator. */
bool bench_is_simulated(void);

/* Sets the simulator up, and prints the table's heading. */
void bench_counts_start(void);
/* Calls each contender once, or only the one that has a goal, and prints a row for it. */
bench_problem bench_counts_print(const bench_trial *trial, bool only_goals);

#endif
