/* The file of results, in Google Benchmark's layout. docs/benchmarks.md defines its format, which
 * later versions must go on reading. The file is whole JSON after every trial, so that an interrupt
 * or a crash loses none that had finished. */
#ifndef BENCH_RESULTS_H
#define BENCH_RESULTS_H

#include "harness/trial.h"

#include <stdio.h>

enum { BENCH_FORMAT = 1 };

typedef struct bench_results {
  FILE *file; /* NULL if none is wanted; the calls then do nothing */
  int entries;
} bench_results;

/* `mode` is "full", "goals", "quick" or "tiny". */
bench_problem bench_results_open(bench_results *results, const char *path,
                                 const tally_context_info *info, const char *mode);
/* `extra` is NULL, or more members for each of the trial's entries, starting with a comma. */
bench_problem bench_results_add(bench_results *results, const bench_trial *trial,
                                const char *extra);
bench_problem bench_results_close(bench_results *results, bool complete);

#endif
