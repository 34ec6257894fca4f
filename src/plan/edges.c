/* Computes edges on the host, with the same bits as the comparisons of ops/bins.h. */
#include "plan/edges.h"

#include <math.h>

double tally_edge(const tally_edges *edges, const tally_word *values, double lo, double hi,
                  int64_t k) {
  const int64_t bins = values[edges->bins].integer;
  if (k < 0 || k > bins) return NAN;
  return k == bins ? hi : (double)k * ((hi - lo) / (double)bins) + lo;
}

tally_edges tally_edges_renumbered(tally_edges edges, const int32_t *renumbered) {
  if (!edges.spacing) return edges;
  edges.lo = renumbered[edges.lo];
  edges.hi = renumbered[edges.hi];
  edges.bins = renumbered[edges.bins];
  return edges.lo < 0 || edges.hi < 0 || edges.bins < 0 ? (tally_edges){0} : edges;
}
