/* Checks `to` against the plan and `from`, and works out what each of its columns receives. */
#ifndef TALLY_API_STEPS_WRITES_H
#define TALLY_API_STEPS_WRITES_H

#include "jobs/steps/job.h"

/* `writes` has room for the columns of `to`. `scan` is NULL unless the job is one. */
tally_status tally_list_writes(const tally_step_job *job, const tally_scan_options *scan,
                               tally_write *writes, tally_error *error);

/* The error for a write that a back end has reported in the job's `misfit`. */
tally_status tally_refuse_write(const tally_step_job *job, int32_t number, tally_error *error);

#endif
