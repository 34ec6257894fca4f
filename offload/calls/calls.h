/* The kinds of call on a device. Each folder here builds one from the mechanisms in offload/. */
#ifndef TALLY_OFFLOAD_CALLS_CALLS_H
#define TALLY_OFFLOAD_CALLS_CALLS_H

#include "offload/workspace.h"

tally_status tally_offload_reduce(const tally_device_context *context, const tally_job *job,
                                  tally_error *error);

tally_status tally_offload_reduce_table(const tally_device_context *context,
                                        const tally_table_job *job, tally_error *error);

/* Whether tally_offload_reduce_table can run this job's `deposit` plan (plan/compound.h). */
bool tally_offload_can_deposit(const tally_backend *backend, const tally_table_job *job);

tally_status tally_offload_joint(const tally_device_context *context, const tally_joint_job *job,
                                 tally_error *error);

tally_status tally_offload_step(const tally_device_context *context, const tally_step_job *job,
                                tally_error *error);

tally_status tally_offload_hausdorff(const tally_device_context *context,
                                     const tally_hausdorff_job *job, tally_error *error);

#endif
