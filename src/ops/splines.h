/* The centred B-splines of order 0 to 3, which gather a field at a point and spread a deposit.
 *
 * Grid point n lies at coordinate n. A spline of order p at coordinate x covers p + 1 points:
 *
 *   start = tally_spline_start(p, x);  first = floor(start);  t = start - first
 *
 * and point first + k has the weight tally_spline_weight(p, k, t). */
#ifndef TALLY_OPS_SPLINES_H
#define TALLY_OPS_SPLINES_H

#include "ops/word.h"

enum { TALLY_MAX_SPLINE_ORDER = 3 };

TALLY_INLINE double tally_spline_start(int order, double x) { return x - 0.5 * (order - 1); }

/* For t from 0 to 1. The weights are not negative, and add up to 1 within rounding. At t = 1, those
 * of an order above 0 have the bits that the same points get from the next `first` and t = 0. */
TALLY_INLINE double tally_spline_weight(int order, int k, double t) {
  const double near = 2 * k > order ? t : 1 - t; /* it grows as x approaches the point */
  const bool outer = k == 0 || k == order;
  if (order == 0) return 1;
  if (order == 1) return near;
  if (order == 2) return outer ? 0.5 * near * near : 0.5 + t * (1 - t);
  return outer ? near * near * (near * (1.0 / 6)) : 1.0 / 6 + near * (0.5 + 0.5 * (t * (1 - t)));
}

#endif
