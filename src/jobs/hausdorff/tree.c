/* Builds the trees of ops/tree.h. */
#include "jobs/hausdorff/job.h"

enum {
  /* A leaf holds between half of this and all of it. */
  LEAF_POINTS = 16,
  /* Putting a point in a tree costs about as much as comparing it with this many. */
  REPAYING_POINTS = 1024
};

bool tally_collection_wants_trees(const tally_hausdorff_job *job, int collection) {
  const bool searched = collection == job->ncollections - 1 || job->symmetric;
  return searched && job->collections[1 - collection].npoints >= REPAYING_POINTS;
}

static int32_t depth_for(int64_t count) {
  int32_t depth = 0;
  while (count > (int64_t)LEAF_POINTS << depth) depth++;
  return depth;
}

int64_t tally_tree_bytes(int64_t count) {
  return count * (int64_t)sizeof(tally_tree_entry) +
         ((int64_t)2 << depth_for(count)) * (int64_t)sizeof(tally_tree_box);
}

tally_tree tally_tree_at(void *memory, int64_t count) {
  tally_tree_entry *entries = memory;
  return (tally_tree){entries, (void *)(entries + count), count, depth_for(count)};
}

void tally_tree_fill(const tally_tree *tree, const tally_set *set, int ndims) {
  for (int64_t i = 0; i < tree->count; i++)
    tree->entries[i] = (tally_tree_entry){tally_set_point(set, i, ndims), i};
}

static tally_tree_box box_of(const tally_tree_entry *entries, int64_t count) {
  tally_tree_box box = {entries->point, entries->point};
  for (int64_t e = 1; e < count; e++) {
    for (int d = 0; d < TALLY_MAX_POINT_DIMS; d++) {
      const double x = entries[e].point.x[d];
      box.low.x[d] = box.low.x[d] < x ? box.low.x[d] : x;
      box.high.x[d] = box.high.x[d] > x ? box.high.x[d] : x;
    }
  }
  return box;
}

static int widest_axis(const tally_tree_box *box) {
  int widest = 0;
  for (int d = 1; d < TALLY_MAX_POINT_DIMS; d++)
    if (box->high.x[d] - box->low.x[d] > box->high.x[widest] - box->low.x[widest]) widest = d;
  return widest;
}

/* Moves the entries below `limit` to the front, and counts them. It has no branch to mispredict. */
static int64_t partition(tally_tree_entry *entries, int64_t count, int axis, double limit) {
  int64_t below = 0;
  for (int64_t e = 0; e < count; e++) {
    const tally_tree_entry entry = entries[e];
    const bool moves = entries[e].point.x[axis] < limit;
    entries[e] = entries[below];
    entries[below] = entry;
    below += moves;
  }
  return below;
}

/* Quickselect: brings the `wanted` lowest entries to the front. Pivots are pseudo-random, so that
 * no natural order of points is a bad one. */
static void select_lowest(tally_tree_entry *entries, int64_t count, int64_t wanted, int axis) {
  uint64_t random = (uint64_t)count;
  while (wanted > 0 && wanted < count) {
    random = random * 6364136223846793005U + 1442695040888963407U;
    const double pivot = entries[(random >> 16) % (uint64_t)count].point.x[axis];
    int64_t below = partition(entries, count, axis, pivot);
    if (below == 0) {
      /* The pivot is the lowest value. Take all its equals, which may be many. */
      below = partition(entries, count, axis, nextafter(pivot, INFINITY));
      if (wanted <= below) return;
    }
    if (wanted <= below) {
      count = below;
    } else {
      entries += below;
      count -= below;
      wanted -= below;
    }
  }
}

void tally_tree_split(const tally_tree *tree, int32_t level, int64_t number, int32_t last_level) {
  if (level > last_level || level > tree->depth) return;
  const int64_t leaves = (int64_t)1 << (tree->depth - level);
  const int64_t first = tally_leaf_start(tree, number * leaves);
  const int64_t count = tally_leaf_start(tree, (number + 1) * leaves) - first;
  tally_tree_box *box = &tree->boxes[((int64_t)1 << level) + number];
  *box = box_of(tree->entries + first, count);
  if (level == tree->depth) return;
  const int64_t left = tally_leaf_start(tree, number * leaves + leaves / 2) - first;
  select_lowest(tree->entries + first, count, left, widest_axis(box));
  tally_tree_split(tree, level + 1, 2 * number, last_level);
  tally_tree_split(tree, level + 1, 2 * number + 1, last_level);
}
