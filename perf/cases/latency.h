#ifndef BENCH_LATENCY_H
#define BENCH_LATENCY_H

/* The first call in a process can be timed only in a new one. tally-bench starts itself as
 * `tally-bench first-call TARGET THREADS`, and main hands over to this. */
#define BENCH_FIRST_CALL "first-call"
int bench_first_call(const char *target, const char *threads);

#endif
