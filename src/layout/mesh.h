/* What a list of blocks keeps of their tally_mesh: the ghost cells that all of them have, and their
 * different refinements. */
#ifndef TALLY_LAYOUT_MESH_H
#define TALLY_LAYOUT_MESH_H

#include "tally.h"

/* The narrowest ghost cells of one column, and the first block that has each of those widths. */
typedef struct tally_least_ghosts {
  tally_ghosts widths;
  int64_t block_below[TALLY_MAX_DIMS], block_above[TALLY_MAX_DIMS];
} tally_least_ghosts;

/* In each dimension, a block's `refinement` if it has one, and otherwise minus its `level`. */
typedef struct tally_refinement {
  int32_t along[TALLY_MAX_DIMS];
  int64_t block; /* the first that has it, in the caller's numbering */
} tally_refinement;

typedef struct tally_mesh_summary {
  int64_t first_without_ghosts; /* the first block whose `ghosts` are NULL, or -1 */
  int64_t with_ghosts;          /* the number of the others */
  tally_least_ghosts *ghosts;   /* per column, among those */
  tally_refinement *refinements;
  int32_t nrefinements, room;
} tally_mesh_summary;

#endif
