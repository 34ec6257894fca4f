/* Divides a call into units, and the units among threads.
 *
 * Units depend on the plan and the blocks alone. Each is reduced from an empty state, and their
 * states are merged along one fixed binary tree, so the bits of a result do not depend on which
 * thread did what, or on how many there were. */
#ifndef TALLY_HOST_TEAM_UNITS_H
#define TALLY_HOST_TEAM_UNITS_H

#include "layout/blocks.h"
#include "plan/plan.h"

/* This many elements times their cost take about 10 us. That is several times what a parallel
 * region costs, so it is worth a further thread. */
enum { TALLY_THREAD_WORK = 1 << 17 };

/* There are at most 2^12 units: enough to balance hundreds of threads. */
enum { TALLY_TREE_HEIGHT = 12 };

typedef struct tally_units {
  const tally_blocks *blocks;
  int64_t work;   /* in elements, with an allowance for each block */
  int32_t nunits; /* a power of two */
} tally_units;

/* `cost` is the work for each element, in the unit of a plan's cost. */
tally_units tally_units_of(const tally_blocks *blocks, int64_t cost);

/* Where a range of elements starts or ends: the next element's block, and its number among all
 * blocks' elements. */
typedef struct tally_boundary {
  int64_t block, element;
} tally_boundary;

/* Where a part starts, when the work is cut into `nparts`. For `nparts`, where the last ends. */
tally_boundary tally_part_start(const tally_units *units, int32_t part, int32_t nparts);

/* Where part `part` starts, when `count` things are cut into `nparts` consecutive, equal parts. */
static inline int64_t tally_share_start(int64_t count, int64_t part, int64_t nparts) {
  return count / nparts * part + count % nparts * part / nparts;
}

/* Consecutive things: `first` to `end` - 1. */
typedef struct tally_share {
  int64_t first, end;
} tally_share;

static inline tally_share tally_share_of(int64_t count, int64_t part, int64_t nparts) {
  if (nparts == 1) return (tally_share){0, count}; /* a small call would notice the divisions */
  return (tally_share){tally_share_start(count, part, nparts),
                       tally_share_start(count, part + 1, nparts)};
}

/* A forest holds the states of some consecutive units, merged as far as the tree allows. Its
 * subtrees are in order, and their heights rise and then fall, which bounds their number. */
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
