/* Where an element of a spread key goes. Bin n is point n of the splines of ops/splines.h, and a
 * spline may cover points beyond the bins. language/spread.c writes the same as nodes. */
#ifndef TALLY_OPS_DEPOSITS_H
#define TALLY_OPS_DEPOSITS_H

#include "ops/bins.h"
#include "ops/splines.h"

/* The most spread keys of a table that one pass can fill. */
enum { TALLY_MOST_SPREAD_KEYS = 3 };

/* What to add to a position, in bins from the lower bound, to get its spline's start. */
TALLY_INLINE double tally_deposit_shift(int order) { return tally_spline_start(order, -0.5); }

/* The cell that takes the share of a point, or -1 if none does. The point lies no more than a few
 * bins beyond the ends. */
TALLY_INLINE int32_t tally_deposit_cell(tally_ends ends, int32_t bins, int32_t point) {
  const int32_t outer = tally_outer_cells(ends);
  if ((uint32_t)point < (uint32_t)bins) return point + outer;
  if (tally_ends_drop(ends)) return -1;
  if (ends != TALLY_ENDS_WRAP) return point < 0 ? 0 : bins - 1 + 2 * outer;
  TALLY_ROLLED
  while ((uint32_t)point >= (uint32_t)bins) point += point < 0 ? bins : -bins;
  return point;
}

#endif
