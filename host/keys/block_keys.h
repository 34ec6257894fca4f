/* Keys that are the same throughout each block. */
#ifndef TALLY_HOST_KEYS_BLOCK_KEYS_H
#define TALLY_HOST_KEYS_BLOCK_KEYS_H

#include "jobs/tables/job.h"

enum { TALLY_LEFT_OUT = -1, TALLY_BAD_KEY = -2 };

/* What a block's keys add to the cells of its elements, or one of those two. `values` holds its
 * per-block values. It is 0 for a plan without keys. */
int64_t tally_cell_of_block(const tally_table_job *job, const tally_word *values);

#endif
