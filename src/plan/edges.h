/* The edges of a key's bins, as results report them and as centre() and width() use them. */
#ifndef TALLY_PLAN_EDGES_H
#define TALLY_PLAN_EDGES_H

#include "ops/bins.h"

typedef enum tally_spacing {
  TALLY_NO_EDGES, /* the key is no bin, or its bounds come from columns or blocks */
  TALLY_LINEAR,
  /* Only a compound plan has these two, since its elements fetch their edges from a table. */
  TALLY_GEOMETRIC,
  TALLY_LISTED /* the edges are the consecutive per-call nodes from `lo` to `hi` */
} tally_spacing;

typedef struct tally_edges {
  tally_spacing spacing;
  /* Nodes: the bounds, which are per call or per result, and the number of bins, which is per
   * call. */
  int32_t lo, hi, bins;
  int32_t table; /* of a compound plan: each of its cells has bounds of its own */
  tally_ends ends;
} tally_edges;

/* Writes the first `count` edges, from `lo` on. Those beyond `hi` are NaN. `values` has the
 * per-call nodes. */
void tally_write_edges(const tally_edges *edges, const tally_word *values, double lo, double hi,
                       double *row, int64_t count);

/* Edge `k` of those, or NaN if there is none. Geometric edges are computed all at once, and are
 * kept in `cache` until the bounds change. That has room for them, and starts as zeros. */
double tally_edge(const tally_edges *edges, const tally_word *values, double lo, double hi,
                  int64_t k, double *cache);

/* The same description for other numbers of its nodes. It has no edges if one of them is gone. */
tally_edges tally_edges_renumbered(tally_edges edges, const int32_t *renumbered);

/* ---- geometric.c ---- */

/* Writes the first `count` of the `bins` + 1 edges, or NaNs unless 0 < lo < hi < infinity. */
void tally_geometric_edges(double lo, double hi, int64_t bins, double *row, int64_t count);

#endif
