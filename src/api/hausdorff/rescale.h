/* Distances among points whose squared differences would overflow or underflow. */
#ifndef TALLY_API_HAUSDORFF_RESCALE_H
#define TALLY_API_HAUSDORFF_RESCALE_H

#include "api/context.h"

/* For a job that the back end has refused with TALLY_ERROR_RANGE. */
tally_status tally_hausdorff_rescaled(tally_context *context, tally_backend *backend,
                                      const tally_hausdorff_job *job, tally_error *error);

#endif
