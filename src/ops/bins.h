/* Bins of equal width. Edge k is k * step + lo, rounded twice, as in numpy.linspace. Finding a
 * value's bin takes three operations: tally_bin_cap, tally_nearest_edge and tally_bin. */
#ifndef TALLY_OPS_BINS_H
#define TALLY_OPS_BINS_H

#include "ops/word.h"

/* What becomes of a value outside the edges: the last argument of a bin. */
typedef enum tally_ends {
  TALLY_ENDS_DROP,
  TALLY_ENDS_HALF_OPEN,
  TALLY_ENDS_CLAMP,
  TALLY_ENDS_OVERFLOW,
  TALLY_ENDS_WRAP,
  TALLY_NENDS
} tally_ends;

TALLY_INLINE bool tally_ends_drop(tally_ends ends) {
  return ends == TALLY_ENDS_DROP || ends == TALLY_ENDS_HALF_OPEN;
}

/* The cells before the first bin, and as many after the last. */
TALLY_INLINE int tally_outer_cells(tally_ends ends) { return ends == TALLY_ENDS_OVERFLOW; }

/* Moves x by whole periods to between the bounds, as the nodes of tally_graph_wrap do. Comparisons
 * decide whether it is outside them, since the quotient may round to the wrong side. Only NaN and
 * the infinities give NaN. */
TALLY_INLINE double tally_wrap_between(double x, double lo, double hi) {
  const double period = hi - lo, quotient = __builtin_floor((x - lo) / period);
  const double periods = x < lo ? (quotient < -1 ? quotient : -1) : x < hi ? 0 : quotient;
  const double moved = x - periods * period;
  const double above = moved < lo ? lo : moved;
  return above > hi ? hi : above;
}

/* Handles the upper end, where the last bin includes its upper edge. A value in that bin is moved
 * down to its lower edge, and one that is not `within` the upper bound becomes NaN. */
TALLY_INLINE double tally_bin_cap(double x, double last_edge, bool within) {
  const double capped = x < last_edge ? x : last_edge;
  return within ? capped : __builtin_nan("");
}

/* Lets an f32 be binned as if the edges were rounded to f32, without rounding them. It returns the
 * greatest double that rounds to `x`, which reaches an edge exactly when `x` reaches the rounded
 * edge. The midpoint between two floats rounds to the even one, so it is left out for an odd `x`
 * that is not subnormal. */
TALLY_INLINE double tally_f32_reach(double x) {
  enum { SPARE_BITS = 52 - 23 };
  const uint64_t bits = (uint64_t)tally_bits(x);
  const uint64_t half = (1 << (SPARE_BITS - 1)) - (bits >> SPARE_BITS & 1);
  const double outward = tally_from_bits((int64_t)(bits + half));
  const double inward = tally_from_bits((int64_t)(bits - half));
  /* The greatest of three, in which the NaN beside a zero or an infinity is passed over. */
  const double subnormal = x + 0x1p-150;
  const double greater = outward > subnormal ? outward : subnormal;
  return inward > greater ? inward : greater;
}

/* The number of the edge that seems nearest, or 0 for NaN. Adding 2^52 leaves the nearest whole
 * number in the low bits, and unlike a conversion vectorises in every instruction set. */
TALLY_INLINE double tally_nearest_edge(double x, double lo, double bins_per_unit) {
  const double steps = (x - lo) * bins_per_unit;
  return ((steps > 0 ? steps : 0) + 0x1p52) - 0x1p52;
}

/* The bin of a capped x, or -1 if it is below the first or NaN. Rounding moves the estimate and the
 * edges by less than half a step (language/bins.c sees to that). So x is in one of the two bins
 * that meet at the edge that seems nearest, and one comparison tells which. */
TALLY_INLINE int64_t tally_bin(double x, double edge, double number) {
  return tally_bits(number + (x >= edge ? 0x1p52 + 1 : 0x1p52)) - tally_bits(0x1p52 + 1);
}

#endif
