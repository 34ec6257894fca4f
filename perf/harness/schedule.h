/* Turns the options into a list of jobs: which cases run, how large, and on how many threads. */
#ifndef BENCH_SCHEDULE_H
#define BENCH_SCHEDULE_H

#include "harness/options.h"
#include "harness/trial.h"

typedef struct bench_job {
  bench_case spec;
  bench_settings settings;
  char only[256]; /* which `settings` may point to */
} bench_job;

typedef struct bench_schedule {
  bench_job *jobs; /* to be freed */
  int count;
} bench_schedule;

/* Whether the options pick the case, which is as it runs on their target. */
bool bench_is_chosen(const bench_options *options, const bench_case *spec);

/* `jobs` is NULL if memory ran out. */
bench_schedule bench_schedule_make(const bench_options *options, const tally_context_info *info,
                                   const bench_peers *peers);

/* Runs jobs as another process asks, for `tally-bench compare`. Returns the exit status. */
int bench_serve(const bench_schedule *schedule, double seconds);

#endif
