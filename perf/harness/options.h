#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

enum { BENCH_MAX_THREAD_COUNTS = 32, BENCH_ALL_THREADS = 0, BENCH_EXIT_USAGE = 2 };

typedef struct bench_options {
  const char *target;
  const char *only, *without;
  const char *peer;
  const char *json;
  int threads[BENCH_MAX_THREAD_COUNTS];
  int nthreads; /* 0 leaves them to each case */
  double seconds;
  int64_t memory; /* bytes; 0 means the default */
  bool quick, goals, common, tiny, check, count, list, serve;
  char **patterns;
  int npatterns;
} bench_options;

/* Exits after --help, or after explaining a mistake. */
bench_options bench_options_parse(int argc, char **argv);

const char *bench_mode(const bench_options *options);
/* Whether a name matches any of the patterns, or there are none. */
bool bench_matches(const char *name, char *const *patterns, int count);

#endif
