/* The program's companions: the files installed with it, peer modules, and child processes. */
#ifndef BENCH_PROCESS_H
#define BENCH_PROCESS_H

#include "harness/trial.h"

#include <limits.h>
#include <sys/types.h>

/* The path of a file, from the folder that holds the program. Returns whether it exists. */
__attribute__((format(printf, 2, 3))) bool bench_find_file(char path[static PATH_MAX],
                                                           const char *format, ...);

/* Peers are modules, so that the program starts without their runtimes and still times them in the
 * same process, on the same arrays. They stay loaded: their runtimes cannot be unloaded. Those that
 * ship with the program are found by a pattern for their names. */
bench_problem bench_peers_load(bench_peers *peers, const char *path);
bench_problem bench_peers_load_named(bench_peers *peers, const char *pattern);

/* Starts a child whose standard input is a socket, and returns the other end, or -1. */
int bench_spawn(char *const *arguments, pid_t *id);

#endif
