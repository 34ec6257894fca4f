#ifndef TALLY_API_TABLES_OVERLAP_H
#define TALLY_API_TABLES_OVERLAP_H

#include "api/context.h"

/* For a job whose arrays and blocks have passed their other checks. */
tally_status tally_table_check_overlap(tally_context *context, const tally_table_job *job,
                                       tally_error *error);

#endif
