/* Runs a table job whose blocks may be of several AMR levels. */
#ifndef TALLY_API_MESHES_LEVELS_H
#define TALLY_API_MESHES_LEVELS_H

#include "api/guard.h"

/* Passes the job to the back end's `reduce_table`: as it is, if its blocks have the table's
 * refinement, and otherwise one level at a time. It refuses what would mix the indices of different
 * levels, or count an element twice. tally_grid_check_blocks must have passed the blocks. */
tally_status tally_reduce_levels(const tally_guarded *call, const tally_table_job *job,
                                 tally_error *error);

/* Whether that would pass the job on as it is. */
bool tally_is_of_one_level(const tally_table_job *job);

/* Refuses a compound plan that looks up an element's cell along the axes, unless every block has
 * the table's refinement. */
tally_status tally_check_staged_levels(const tally_plan *plan, const tally_grid *grid,
                                       const tally_blocks *blocks, tally_error *error);

#endif
