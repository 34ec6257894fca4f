#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include "harness/case.h"

extern const bench_workload bench_beam46, bench_beam46_valid, bench_beam_x;
extern const bench_workload bench_mesh5, bench_cfl, bench_integral;
extern const bench_workload bench_sum;

#endif
