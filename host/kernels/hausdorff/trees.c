/* The kernels' searches of trees, which are scalar, and so are compiled once. */
#include "host/kernels/hausdorff/kernels.h"

tally_match tally_host_tree_nearest(const tally_tree *tree, tally_point from, int ndims,
                                    bool break_ties) {
  return tally_tree_nearest(tree, from, ndims, 0, break_ties);
}

tally_match tally_host_tree_offer(const tally_set *chunk, const int32_t *open, int32_t count,
                                  const tally_set *target, int ndims, tally_match farthest) {
  int64_t neighbour = 0;
  for (int32_t p = 0; p < count; p++)
    farthest = tally_tree_offer(target, tally_set_point(chunk, open[p], ndims), open[p], ndims,
                                farthest, &neighbour);
  return farthest;
}
