/* Divides a call into units, and the units among threads.
 *
 * Units depend on the plan and the blocks alone. Each is reduced from an empty state, and their
 * states are merged along one fixed binary tree, so the bits of a result do not depend on which
 * thread did what, or on how many there were. */
#ifndef TALLY_HOST_DIVISION_H
#define TALLY_HOST_DIVISION_H

#include "layout/blocks.h"
#include "plan/plan.h"

/* There are at most 2^12 units: enough to balance hundreds of threads. */
enum { TALLY_TREE_HEIGHT = 12 };

typedef struct tally_division {
  const tally_blocks *blocks;
  int64_t work;   /* in elements, with an allowance for each block */
  int32_t nunits; /* a power of two */
} tally_division;

tally_division tally_divide(const tally_blocks *blocks, int64_t cost);

/* An element: the block that holds it, and its number among all blocks' elements. */
typedef struct tally_mark {
  int64_t block, element;
} tally_mark;

/* Where a part starts, when the work is cut into `nparts`; for `nparts`, where the last one ends.
 */
tally_mark tally_part_start(const tally_division *division, int32_t part, int32_t nparts);

/* Where part `part` starts, when `count` things are cut into `nparts` consecutive, equal parts. */
static inline int64_t tally_share(int64_t count, int64_t part, int64_t nparts) {
  return count / nparts * part + count % nparts * part / nparts;
}

/* The finished subtrees over some consecutive units, in order. Their heights rise, then fall. */
enum { TALLY_MOST_SUBTREES = 2 * TALLY_TREE_HEIGHT };

typedef struct tally_subtree {
  int32_t first, nunits;
  tally_word *state;
} tally_subtree;

typedef struct tally_forest {
  int32_t count;
  tally_subtree subtrees[TALLY_MOST_SUBTREES];
} tally_forest;

/* Appends the next subtree, and merges each pair of siblings that this completes into the left. */
void tally_forest_add(tally_forest *forest, const tally_plan *plan, tally_subtree subtree);

#endif
