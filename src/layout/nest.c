/* Orders, merges and rearranges the loops of a nest. */
#include "layout/nest.h"

#include <assert.h>

void tally_nest_order(tally_nest *nest, int ndims, const int64_t *extent, const uint64_t *distances,
                      uint32_t always) {
  int depth = 0;
  for (int d = ndims - 1; d >= 0; d--) {
    if (extent[d] == 1 && !(always >> d & 1)) continue;
    int at = depth++;
    for (; at > 0 && distances[nest->dimension[at - 1]] > distances[d]; at--)
      nest->dimension[at] = nest->dimension[at - 1];
    nest->dimension[at] = d;
  }
  if (depth == 0) nest->dimension[depth++] = ndims - 1;
  for (int l = 0; l < depth; l++) nest->extent[l] = extent[nest->dimension[l]];
  nest->depth = depth;
  nest->kept = 0;
}

void tally_nest_merge(tally_nest *nest, uint32_t gaps) {
  int last = 0;
  for (int l = 1; l < nest->depth; l++) {
    if (gaps >> l & 1 || tally_nest_keeps(nest, l) != tally_nest_keeps(nest, last)) {
      nest->dimension[++last] = nest->dimension[l];
      nest->extent[last] = nest->extent[l];
    } else {
      nest->extent[last] *= nest->extent[l];
    }
  }
  nest->depth = last + 1;
}

int tally_nest_find(const tally_nest *nest, int dimension) {
  int l = 0;
  while (nest->dimension[l] != dimension) l++;
  assert(l < nest->depth);
  return l;
}

void tally_nest_move(tally_nest *nest, int from, int to) {
  const int32_t dimension = nest->dimension[from];
  const int64_t extent = nest->extent[from];
  for (const int direction = to > from ? 1 : -1; from != to; from += direction) {
    nest->dimension[from] = nest->dimension[from + direction];
    nest->extent[from] = nest->extent[from + direction];
  }
  nest->dimension[to] = dimension;
  nest->extent[to] = extent;
}
