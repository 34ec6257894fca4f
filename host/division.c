#include "host/division.h"

/* Starting on a block takes about as long as this many elements. */
enum { BLOCK_ALLOWANCE = 64 };

/* A unit is at least this many elements times the plan's cost, or about 10 us. That is several
 * times what a parallel region costs, so a second thread pays as soon as there is a second unit. */
enum { UNIT_WORK = 1 << 17, FEWEST_UNIT_ELEMENTS = 512 };

/* Beyond this many, units grow in size as fast as in number. Starting and merging one costs a few
 * percent of the smallest size, and that should vanish in a large call. */
enum { SMALLEST_UNITS = 128 };

/* Units start at multiples of this within a block, which keeps tiles whole and aligned. */
enum { UNIT_ALIGNMENT = 256 };

tally_division tally_divide(const tally_blocks *blocks, int64_t cost) {
  tally_division division = {blocks, blocks->elements + blocks->count * BLOCK_ALLOWANCE, 1};
  if (division.work < 2 * (int64_t)FEWEST_UNIT_ELEMENTS) return division;
  const int64_t smallest = UNIT_WORK / cost;
  const int64_t room =
      division.work / (smallest > FEWEST_UNIT_ELEMENTS ? smallest : FEWEST_UNIT_ELEMENTS);
  for (int64_t n = 2; n <= 1 << TALLY_TREE_HEIGHT && n <= room && n * n / SMALLEST_UNITS <= room;
       n *= 2)
    division.nunits = (int32_t)n;
  return division;
}

static int64_t work_before(const tally_blocks *blocks, int64_t block) {
  return tally_blocks_box(blocks, block).start + block * BLOCK_ALLOWANCE;
}

tally_mark tally_part_start(const tally_division *division, int32_t part, int32_t nparts) {
  const tally_blocks *blocks = division->blocks;
  if (part == 0) return (tally_mark){0, 0};
  if (part == nparts) return (tally_mark){blocks->count, blocks->elements};
  const int64_t work = tally_share(division->work, part, nparts);
  int64_t block = 0;
  for (int64_t beyond = blocks->count; beyond - block > 1;) {
    const int64_t middle = block + (beyond - block) / 2;
    if (work_before(blocks, middle) <= work)
      block = middle;
    else
      beyond = middle;
  }
  const tally_box box = tally_blocks_box(blocks, block);
  const int64_t offset = (work - work_before(blocks, block)) / UNIT_ALIGNMENT * UNIT_ALIGNMENT;
  if (offset >= box.count) return (tally_mark){block + 1, box.start + box.count};
  return (tally_mark){block, box.start + offset};
}

void tally_forest_add(tally_forest *forest, const tally_plan *plan, tally_subtree subtree) {
  while (forest->count) {
    const tally_subtree *left = &forest->subtrees[forest->count - 1];
    if (left->nunits != subtree.nunits || (left->first & left->nunits)) break;
    tally_state_merge(plan, left->state, subtree.state);
    subtree = (tally_subtree){left->first, 2 * left->nunits, left->state};
    forest->count--;
  }
  forest->subtrees[forest->count++] = subtree;
}
