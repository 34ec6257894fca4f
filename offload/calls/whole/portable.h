/* A whole reduction by the portable kernel, of blocks that the device reads in place. */
#ifndef TALLY_OFFLOAD_CALLS_WHOLE_PORTABLE_H
#define TALLY_OFFLOAD_CALLS_WHOLE_PORTABLE_H

#include "offload/workspace.h"

/* Sets the state of each accumulator that `skips` does not name. That may be NULL. */
tally_status tally_offload_reduce_portably(const tally_device_context *context,
                                           const tally_job *job,
                                           bool (*skips)(const tally_form *form),
                                           tally_error *error);

#endif
