/* Checks the tally_mesh of each block that is added to a list, and keeps the list's summary. */
#ifndef TALLY_API_MESHES_DESCRIBE_H
#define TALLY_API_MESHES_DESCRIBE_H

#include "layout/blocks.h"

/* Checks the `mesh` of the next block, which is not empty. `refinement` receives the number of the
 * block's entry in the summary, which may be a new one. */
tally_status tally_mesh_enter(tally_blocks *blocks, const tally_mesh *mesh, int64_t *refinement,
                              tally_error *error);

/* tally_view_strides, for a column of a checked block together with its ghost cells. */
bool tally_mesh_strides(const tally_schema *schema, const tally_block *block, int32_t column,
                        int64_t *strides);

/* Notes the ghost cells of the block with this number, once nothing can make its addition fail. */
void tally_mesh_note_ghosts(tally_blocks *blocks, const tally_mesh *mesh, int64_t number);

#endif
