/* What a block of a mesh can say about itself: its ghost cells, which a plan reads with an offset
 * such as u[1, 0, 0], and its level of refinement (docs/meshes.md). */
#ifndef TALLY_MESHES_H
#define TALLY_MESHES_H

#include "tally/core.h"

TALLY_BEGIN_DECLARATIONS

/* Layers of elements around a block: below its first index, and above its last. */
typedef struct tally_ghosts {
  int32_t below[TALLY_MAX_DIMS], above[TALLY_MAX_DIMS];
} tally_ghosts;

/* The `mesh` of a tally_block. */
typedef struct tally_mesh {
  /* One for each column of the schema, or NULL for none: how far beyond the block its view may be
   * read. The view's `data` is still the element at the block's origin. If its `strides` are NULL,
   * the array is packed with these layers included. */
  const tally_ghosts *ghosts;
  /* In each dimension, the number of this block's cells in a length that is the same for all
   * blocks, such as a cell of the coarsest level or the whole domain. Index 0 must start at the
   * same place on every level. See the `refinement` of tally_axes. */
  int32_t refinement[TALLY_MAX_DIMS];
  /* Where `refinement` is 0, blocks of different levels are taken to differ in it. */
  int32_t level;
  int64_t reserved[4];
} tally_mesh;

/* How far beyond a block the plan reads a column, given by its number in the schema, or any column
 * if that is -1. A call fails, before it reads anything, if a block has fewer ghost cells. */
tally_status tally_plan_reach(const tally_plan *plan, int32_t column, tally_ghosts *reach,
                              tally_error *error);

TALLY_END_DECLARATIONS

#endif
