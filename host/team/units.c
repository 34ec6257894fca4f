/* Chooses the number of units, finds where they start, and merges their states. */
#include "host/team/units.h"

/* Starting on a block takes about as long as this many elements. */
enum { BLOCK_ALLOWANCE = 64 };

/* A unit is worth a thread (TALLY_THREAD_WORK), and has at least this many elements. */
enum { FEWEST_UNIT_ELEMENTS = 512 };

/* Beyond this many units, their size grows as fast as their number. Starting and merging a unit of
 * the smallest size costs a few percent, which a large call should not have to pay. */
enum { SMALLEST_UNITS = 128 };

/* Units start at multiples of this within a block, which keeps tiles whole and aligned. */
enum { UNIT_ALIGNMENT = 256 };

tally_units tally_units_of(const tally_blocks *blocks, int64_t cost) {
  tally_units units = {blocks, blocks->elements + blocks->count * BLOCK_ALLOWANCE, 1};
  if (units.work < 2 * (int64_t)FEWEST_UNIT_ELEMENTS) return units;
  const int64_t room = units.work / tally_max(TALLY_THREAD_WORK / cost, FEWEST_UNIT_ELEMENTS);
  for (int64_t n = 2; n <= 1 << TALLY_TREE_HEIGHT && n <= room && n * n / SMALLEST_UNITS <= room;
       n *= 2)
    units.nunits = (int32_t)n;
  return units;
}

static int64_t work_before(const tally_blocks *blocks, int64_t block) {
  return tally_blocks_info(blocks, block).start + block * BLOCK_ALLOWANCE;
}

tally_boundary tally_part_start(const tally_units *units, int32_t part, int32_t nparts) {
  const tally_blocks *blocks = units->blocks;
  if (part == 0) return (tally_boundary){0, 0};
  if (part == nparts) return (tally_boundary){blocks->count, blocks->elements};
  const int64_t work = tally_share_start(units->work, part, nparts);
  int64_t block = 0;
  for (int64_t beyond = blocks->count; beyond - block > 1;) {
    const int64_t middle = block + (beyond - block) / 2;
    if (work_before(blocks, middle) <= work)
      block = middle;
    else
      beyond = middle;
  }
  const tally_block_info info = tally_blocks_info(blocks, block);
  const int64_t offset = (work - work_before(blocks, block)) / UNIT_ALIGNMENT * UNIT_ALIGNMENT;
  if (offset >= info.count) return (tally_boundary){block + 1, info.start + info.count};
  return (tally_boundary){block, info.start + offset};
}

void tally_forest_add(tally_forest *forest, const tally_plan *plan, tally_subtree subtree) {
  while (forest->count) {
    const tally_subtree *left = &forest->subtrees[forest->count - 1];
    if (left->nunits != subtree.nunits || (left->first & left->nunits)) break;
    tally_state_merge(plan, left->state, subtree.state);
    subtree = (tally_subtree){left->first, 2 * left->nunits, left->state};
    forest->count--;
  }
  assert(forest->count < TALLY_MOST_SUBTREES);
  forest->subtrees[forest->count++] = subtree;
}
