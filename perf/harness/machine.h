/* Facts about this build, this machine and this process. */
#ifndef BENCH_MACHINE_H
#define BENCH_MACHINE_H

#include <stdint.h>
#include <stdio.h>

extern const char bench_commit[]; /* written by commit.cmake */

/* Writes members of a JSON object, each after a comma. */
void bench_describe_machine(FILE *file);

/* Bytes that can be had without swapping, and within the limits of a batch job or a container. */
int64_t bench_available_memory(void);

/* The most that was resident since it was last forgotten, or 0 if the system does not say. */
int64_t bench_peak_memory(void);
void bench_forget_peak_memory(void);

#endif
