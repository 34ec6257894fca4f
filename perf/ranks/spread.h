/* Each rank's own time for the same work. */
#ifndef BENCH_SPREAD_H
#define BENCH_SPREAD_H

#include "harness/summary.h"

typedef struct bench_rank {
  int number;
  char host[64];
  bench_estimate time;
} bench_rank;

/* Only the first rank's is filled in. */
typedef struct bench_spread {
  bench_rank *ranks;
  int count;
  char *json; /* members for the file of results */
} bench_spread;

/* Collective over all ranks. Returns false if memory ran out. */
bool bench_spread_gather(bench_spread *spread, const bench_trial *trial);
/* Prints it, naming the ranks that are slow, and frees it. */
void bench_spread_finish(bench_spread *spread);

#endif
