/* Computes edges on the host, with the same bits as the comparisons of ops/bins.h. */
#include "plan/edges.h"

#include <math.h>

double tally_edge(const tally_edges *edges, const tally_word *values, double lo, double hi,
                  int64_t k, double *cache) {
  const int64_t bins = values[edges->bins].integer;
  if (k < 0 || k > bins) return NAN;
  if (edges->spacing == TALLY_LISTED) return values[edges->lo + k].real;
  if (edges->spacing == TALLY_LINEAR)
    return k == bins ? hi : (double)k * ((hi - lo) / (double)bins) + lo;
  if (cache[0] != lo || cache[bins] != hi) tally_geometric_edges(lo, hi, bins, cache, bins + 1);
  return cache[k];
}

void tally_write_edges(const tally_edges *edges, const tally_word *values, double lo, double hi,
                       double *row, int64_t count) {
  int64_t k = 0;
  if (edges->spacing == TALLY_GEOMETRIC) {
    const int64_t bins = values[edges->bins].integer;
    k = count <= bins ? count : bins + 1;
    tally_geometric_edges(lo, hi, bins, row, k);
  }
  for (; k < count; k++) row[k] = tally_edge(edges, values, lo, hi, k, row);
}

tally_edges tally_edges_renumbered(tally_edges edges, const int32_t *renumbered) {
  if (!edges.spacing) return edges;
  edges.lo = renumbered[edges.lo];
  edges.hi = renumbered[edges.hi];
  edges.bins = renumbered[edges.bins];
  return edges.lo < 0 || edges.hi < 0 || edges.bins < 0 ? (tally_edges){0} : edges;
}
