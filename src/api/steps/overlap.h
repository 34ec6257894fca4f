/* Refuses a step whose outputs overlap each other or its inputs, unless they are exactly in place.
 */
#ifndef TALLY_API_STEPS_OVERLAP_H
#define TALLY_API_STEPS_OVERLAP_H

#include "jobs/steps/job.h"

/* The scratch memory that the check of this job takes. */
int64_t tally_overlap_bytes(const tally_step_job *job);

/* Also sets the job's `in_place`. It takes about n log n steps for n views. */
tally_status tally_check_overlap(tally_step_job *job, void *scratch, tally_error *error);

#endif
