/* The kinds of call that run a plan on a device. */
#ifndef TALLY_OFFLOAD_CALLS_CALLS_H
#define TALLY_OFFLOAD_CALLS_CALLS_H

#include "offload/workspace.h"

/* A whole reduction: one launch for each pass over each table. */
tally_status tally_offload_reduce(const tally_device_context *context, const tally_job *job,
                                  tally_error *error);

tally_status tally_offload_reduce_table(const tally_device_context *context,
                                        const tally_table_job *job, tally_error *error);

tally_status tally_offload_step(const tally_device_context *context, const tally_step_job *job,
                                tally_error *error);

#endif
