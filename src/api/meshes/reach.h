/* Compares how far a plan reads beyond each block with the ghost cells that the blocks have. */
#ifndef TALLY_API_MESHES_REACH_H
#define TALLY_API_MESHES_REACH_H

#include "layout/blocks.h"
#include "plan/plan.h"

/* Refuses an input whose offset leaves the ghost cells of some block. */
tally_status tally_check_reach(const tally_input *input, const tally_blocks *blocks,
                               tally_error *error);

#endif
