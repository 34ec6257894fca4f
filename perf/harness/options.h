#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include <stdbool.h>

enum { BENCH_MAX_THREAD_COUNTS = 32, BENCH_ALL_THREADS = 0, BENCH_EXIT_USAGE = 2 };

typedef struct bench_options {
  const char *target;
  const char *only;
  const char *peer;
  int threads[BENCH_MAX_THREAD_COUNTS];
  int nthreads;
  double seconds;
  bool tiny, list;
  char **patterns;
  int npatterns;
} bench_options;

/* Exits after --help, or after explaining a mistake. */
bench_options bench_options_parse(int argc, char **argv);

#endif
