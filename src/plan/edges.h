/* The edges of a key's bins, as results report them and as centre() and width() use them. */
#ifndef TALLY_PLAN_EDGES_H
#define TALLY_PLAN_EDGES_H

#include "ops/word.h"

typedef enum tally_spacing {
  TALLY_NO_EDGES, /* the key is no bin, or its bounds come from columns or blocks */
  TALLY_LINEAR
} tally_spacing;

typedef struct tally_edges {
  tally_spacing spacing;
  /* Nodes: the bounds, which are per call or per result, and the number of bins, which is per
   * call. */
  int32_t lo, hi, bins;
  int32_t table; /* of a compound plan: each of its cells has bounds of its own */
} tally_edges;

/* The lower edge of cell `k`, or NaN if there is no such edge. `values` has the per-call nodes. */
double tally_edge(const tally_edges *edges, const tally_word *values, double lo, double hi,
                  int64_t k);

/* The same description for other numbers of its nodes. It has no edges if one of them is gone. */
tally_edges tally_edges_renumbered(tally_edges edges, const int32_t *renumbered);

#endif
