/* Refuses a step whose outputs overlap each other or its inputs, unless they are exactly in place.
 */
#ifndef TALLY_API_STEPS_OVERLAP_H
#define TALLY_API_STEPS_OVERLAP_H

#include "api/context.h"
#include "jobs/steps/job.h"

/* Also sets the job's `in_place`. For n views, the time is about n log n. */
tally_status tally_step_check_overlap(tally_context *context, tally_step_job *job,
                                      tally_error *error);

#endif
