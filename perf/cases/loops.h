/* What the cases share that set a plan beside a loop compiled for it, on one CPU thread. */
#ifndef BENCH_LOOPS_H
#define BENCH_LOOPS_H

#include "harness/setup.h"

/* A loop written for one case. `in` and `out` hold the case's arrays in the order in which it made
 * them, and `count` is its number of elements. It overwrites every output. */
typedef void bench_loop(int64_t count, const void *const *in, void *const *out);

/* Takes the right answers from the loop, so the inputs must be filled. On the CPU it also enters
 * the loop, as "fused". Call it after entering Tally. */
void bench_enter_fused(bench_trial *trial, bench_loop *loop);
/* The same under another name. */
void bench_enter_loop(bench_trial *trial, const char *name, bench_loop *loop);

/* Enters "numba", with a statement that may call the functions of peers/numba_loops.py. */
void bench_enter_numba(bench_trial *trial, const char *statement);

/* An input of the case's type and shape that is uniform in [low, high), and an f64 output of one
 * element. */
bench_array *bench_uniform(bench_trial *trial, const bench_case *spec, const char *name, double low,
                           double high);
bench_array *bench_scalar(bench_trial *trial, const char *name);

enum { BENCH_IN_CACHE = 20000, BENCH_BEYOND_CACHE = 1 << 22 };

/* Adds the case at both sizes, as NAME/20k and NAME/4M, with the least speed that Tally aims for
 * at each as a multiple of the rival's. 0 means no goal. */
void bench_add_both_sizes(bench_case spec, const char *rival, double in_cache, double beyond_cache);

#endif
