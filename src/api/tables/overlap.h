/* Refuses output arrays that share a byte with each other, or with what the call reads. */
#ifndef TALLY_API_TABLES_OVERLAP_H
#define TALLY_API_TABLES_OVERLAP_H

#include "api/context.h"

/* The job's arrays and blocks must have passed their other checks. */
tally_status tally_table_check_overlap(tally_context *context, const tally_table_job *job,
                                       tally_error *error);

#endif
