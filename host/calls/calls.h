/* The kinds of call on the CPU. Each puts together the mechanisms in the other folders of host/,
 * which docs/cpu.md lists. */
#ifndef TALLY_HOST_CALLS_CALLS_H
#define TALLY_HOST_CALLS_CALLS_H

#include "jobs/backend.h"

tally_status tally_host_reduce(tally_backend *self, const tally_job *job, tally_error *error);
tally_status tally_host_axes(tally_backend *self, const tally_table_job *job, tally_error *error);
tally_status tally_host_keys(tally_backend *self, const tally_table_job *job, tally_error *error);
tally_status tally_host_joint(tally_backend *self, const tally_joint_job *job, tally_error *error);
tally_status tally_host_deposit(tally_backend *self, const tally_table_job *job, bool *done,
                                tally_error *error);
tally_status tally_host_step(tally_backend *self, const tally_step_job *job, tally_error *error);
tally_status tally_host_hausdorff(tally_backend *self, const tally_hausdorff_job *job,
                                  tally_error *error);

#endif
