/* Nearest points in a large set, through a balanced k-d tree with a box for each node.
 *
 * The root is node 1, and the children of node n are 2n and 2n + 1. The nodes of a level share the
 * entries equally, so a node needs nothing but its box, and a search needs no stack. */
#ifndef TALLY_OPS_TREE_H
#define TALLY_OPS_TREE_H

#include "ops/hausdorff.h"

typedef struct tally_tree_entry {
  tally_point point;
  int64_t index; /* in the set */
} tally_tree_entry;

typedef struct tally_tree_box {
  tally_point low, high;
} tally_tree_box;

typedef struct tally_tree {
  tally_tree_entry *entries;
  tally_tree_box *boxes;
  int64_t count;
  int32_t depth; /* the level of the leaves; the root's is 0 */
} tally_tree;

/* Where the entries of leaf number `leaf` start. The first leaves take one more than the others. */
TALLY_INLINE int64_t tally_leaf_start(const tally_tree *tree, int64_t leaf) {
  const int64_t each = tree->count >> tree->depth;
  const int64_t longer = tree->count - (each << tree->depth);
  return leaf * each + (leaf < longer ? leaf : longer);
}

TALLY_INLINE double tally_clamp(double x, double low, double high) {
  const double above = x > low ? x : low;
  return above < high ? above : high;
}

/* Rounding is monotonic, so no point of the box has a lower computed distance: pruning is exact. */
TALLY_INLINE double tally_tree_box_distance(const tally_tree_box *box, tally_point from,
                                            int ndims) {
  tally_point nearest = {{0}};
  TALLY_UNROLL
  for (int d = 0; d < TALLY_MAX_POINT_DIMS; d++)
    if (d < ndims) nearest.x[d] = tally_clamp(from.x[d], box->low.x[d], box->high.x[d]);
  return tally_squared_distance(from, nearest, ndims);
}

TALLY_INLINE tally_match tally_leaf_nearest(const tally_tree *tree, int64_t leaf, tally_point from,
                                            int ndims, tally_match best) {
  const int64_t end = tally_leaf_start(tree, leaf + 1);
  for (int64_t e = tally_leaf_start(tree, leaf); e < end; e++) {
    const tally_tree_entry *entry = &tree->entries[e];
    const tally_match match = {tally_squared_distance(from, entry->point, ndims), entry->index};
    if (tally_is_nearer(match, best)) best = match;
  }
  return best;
}

/* Returns the nearest point, or the first found whose squared distance is below `enough`. Only
 * `break_ties` makes it visit boxes that can hold no nearer point, but may hold a lower index. */
TALLY_INLINE tally_match tally_tree_nearest(const tally_tree *tree, tally_point from, int ndims,
                                            double enough, bool break_ties) {
  const int64_t first_leaf = (int64_t)1 << tree->depth;
  tally_match best = tally_no_nearest();
  int64_t node = 1;
  uint64_t pending = 0; /* bit k: the sibling of the node's k-th ancestor is still to be visited */
  for (double gap = 0;;) {
    if (gap < best.squared || (break_ties && gap == best.squared)) {
      if (node < first_leaf) {
        const double left = tally_tree_box_distance(&tree->boxes[2 * node], from, ndims);
        const double right = tally_tree_box_distance(&tree->boxes[2 * node + 1], from, ndims);
        node = 2 * node + (right < left);
        gap = right < left ? right : left;
        pending = 2 * pending + 1;
        continue;
      }
      best = tally_leaf_nearest(tree, node - first_leaf, from, ndims, best);
    }
    if (!pending || best.squared < enough) return best;
    const int levels = __builtin_ctzll(pending);
    node = (node >> levels) ^ 1;
    pending = (pending >> levels) ^ 1;
    gap = tally_tree_box_distance(&tree->boxes[node], from, ndims);
  }
}

/* Returns `farthest`, or this source point if its distance to the target is greater. `neighbour` is
 * any point of the target, and is updated to the nearest one. Consecutive points of a track lie
 * close together, so the distance to the last neighbour usually rules out the next point without a
 * search. */
TALLY_INLINE tally_match tally_tree_offer(const tally_set *target, tally_point point, int64_t index,
                                          int ndims, tally_match farthest, int64_t *neighbour) {
  const double bound =
      tally_squared_distance(point, tally_set_point(target, *neighbour, ndims), ndims);
  if (!tally_is_farther((tally_match){bound, index}, farthest)) return farthest;
  const tally_match nearest =
      tally_tree_nearest(target->tree, point, ndims, farthest.squared, false);
  *neighbour = nearest.index;
  return tally_farther((tally_match){nearest.squared, index}, farthest);
}

#endif
