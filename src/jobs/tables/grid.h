/* The cells of a table: its kept axes, and then its keys. The last dimension is fastest. */
#ifndef TALLY_JOBS_TABLES_GRID_H
#define TALLY_JOBS_TABLES_GRID_H

#include "layout/blocks.h"
#include "plan/compound.h"

typedef struct tally_grid {
  int32_t naxes, ndims;               /* key k is dimension naxes + k */
  int32_t dimension[TALLY_MAX_DIMS];  /* of the blocks, for each axis */
  int64_t origin[TALLY_MAX_DIMS];     /* for each axis */
  int32_t refinement[TALLY_MAX_DIMS]; /* for each axis; may be 0 */
  int64_t extent[TALLY_MAX_DIMS];
  int64_t pitch[TALLY_MAX_DIMS]; /* cells between neighbours */
  int64_t cells;                 /* the bytes of their states fit 62 bits */
} tally_grid;

/* Checks `axes`, which may be NULL. The counts of the keys are the plan's, unless `key_counts`
 * gives others. For a compound plan it is the grid of the axes alone. */
tally_status tally_grid_make(const tally_plan *plan, const tally_axes *axes,
                             const int64_t *key_counts, tally_grid *grid, tally_error *error);

/* The indices from `first` to `last`. */
typedef struct tally_index_span {
  int64_t first, last;
} tally_index_span;

/* Turns indices of blocks with this refinement into those of the table's cells that they overlap,
 * along one axis. Returns false if they overflow. */
bool tally_grid_rescale(const tally_grid *grid, int axis, const tally_refinement *refinement,
                        tally_index_span *indices);

/* Refuses a block that has indices outside the table along a kept axis, or whose refinement does
 * not suit the table's. */
tally_status tally_grid_check_blocks(const tally_grid *grid, const tally_blocks *blocks,
                                     tally_error *error);

void tally_grid_add_key(tally_grid *grid, int64_t count);

/* These take the grid from tally_grid_make, and give that of one table or output. */
tally_grid tally_grid_of_table(const tally_compound *compound, const tally_grid *axes,
                               int32_t table);

static inline tally_grid tally_grid_of_output(const tally_plan *plan, const tally_grid *grid,
                                              const tally_named_output *output) {
  return plan->compound ? tally_grid_of_table(plan->compound, grid, output->table) : *grid;
}

tally_shape tally_grid_shape(const tally_grid *grid);
tally_hash tally_grid_hash(const tally_grid *grid);

/* The cell of a block's first element, if all its keys are 0. */
static inline int64_t tally_grid_corner(const tally_grid *grid, const tally_block_info *block) {
  int64_t cell = 0;
  for (int a = 0; a < grid->naxes; a++)
    cell += (block->origin[grid->dimension[a]] - grid->origin[a]) * grid->pitch[a];
  return cell;
}

#endif
