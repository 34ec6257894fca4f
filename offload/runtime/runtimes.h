/* Keeps the module's OpenMP runtime apart from any other in the process. GCC's libgomp needs
 * nothing: its symbols have versions of their own. */
#ifndef TALLY_OFFLOAD_RUNTIME_RUNTIMES_H
#define TALLY_OFFLOAD_RUNTIME_RUNTIMES_H

#include "base/error.h"

/* Before a module is loaded. Adds to the `flags` for dlopen, or says why it cannot be. */
tally_status tally_runtimes_before_load(bool emu, int *flags, tally_error *error);

/* Before a loaded module is started. jobs/backend.h has the same for the core's runtime. */
void tally_start_modules_runtime(void);

#endif
