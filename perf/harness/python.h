#ifndef BENCH_PYTHON_H
#define BENCH_PYTHON_H

#include "harness/trial.h"

/* Replaces this process with one of the scripts in tools/. `arguments` ends with NULL, and its
 * first two entries are overwritten. */
_Noreturn void bench_run_tool(const char *name, char **arguments);

/* The version of a Python contender's library; NULL for other contenders. */
const char *bench_python_version(const bench_entry *entry);

#endif
