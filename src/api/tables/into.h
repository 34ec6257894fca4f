/* The part of tally_reduce_into that the keyed sums of matrices share. */
#ifndef TALLY_API_TABLES_INTO_H
#define TALLY_API_TABLES_INTO_H

#include "jobs/tables/job.h"

/* Checks the job's arrays and blocks against its grid, sets its values and numbering, and runs it
 * on the right back end. */
tally_status tally_table_into_arrays(tally_context *context, tally_table_job *job,
                                     const tally_value *params, tally_error *error);

#endif
