/* How many threads the process can still start. An OpenMP runtime exits when it cannot start one,
 * so Tally has to know beforehand. */
#ifndef TALLY_HOST_MACHINE_THREAD_LIMIT_H
#define TALLY_HOST_MACHINE_THREAD_LIMIT_H

#include <stdint.h>

enum { TALLY_MOST_THREADS = 4096 };

/* How many of `wanted` more threads the runtime may start: at most half of those that the process
 * could, so that the application is left some threads and some address space. `wanted` is below
 * TALLY_MOST_THREADS, and only one thread may ask at a time. */
int32_t tally_spare_threads(int32_t wanted);

#endif
