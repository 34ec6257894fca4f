/* Adds a run of doubles to an exact sum, in SIMD if they fit a window of ops/slices.h. */
#ifndef TALLY_HOST_EXACT_WINDOW_H
#define TALLY_HOST_EXACT_WINDOW_H

#include "host/kernels/simd.h"
#include "ops/slices.h"

/* Two slices hold full doubles that are within 14 decades of each other, and four within 44. With
 * more, adding one value at a time is as fast. */
enum { FEW_SLICES = 2, MANY_SLICES = 4 };

/* After this many runs the slow ways look whether they are still needed. A look costs about as much
 * as one run through few slices. */
enum { SLOW_RUNS = 16 };

/* What suited the last run. All zero knows nothing. */
typedef struct window {
  int16_t unit;
  uint8_t nslices;   /* 0 for one value at a time */
  uint8_t slow_runs; /* that are left, unless there are few slices */
} window;

/* The extreme magnitudes among values that are neither zero nor NaN, or 0 if there are none. */
typedef struct spread {
  double smallest, largest;
} spread;

/* One less than the bits of zero is a NaN, which a minimum passes over. */
static spread spread_of(const tally_word *x, int64_t count) {
  reals below[2] = {splat(INFINITY), splat(INFINITY)};
  reals above[2] = {0};
  for (int64_t i = 0; i < count; i += (int64_t)2 * LANES) {
    TALLY_UNROLL
    for (int64_t v = 0; v < 2; v++) {
      const reals size = magnitude(load(x + i + v * LANES));
      below[v] = lesser((reals)((integers)size - 1), below[v]);
      above[v] = greater(size, above[v]);
    }
  }
  const reals low = lesser(below[0], below[1]);
  const reals high = greater(above[0], above[1]);
  spread all = {INFINITY, 0};
  for (int l = 0; l < LANES; l++) {
    all.smallest = low[l] < all.smallest ? low[l] : all.smallest;
    all.largest = high[l] > all.largest ? high[l] : all.largest;
  }
  all.smallest = all.largest == 0 ? 0 : tally_from_bits(tally_bits(all.smallest) + 1);
  return all;
}

/* Small values stray further than large ones, so most of the room to spare is left below. */
static window window_for(spread values) {
  const int32_t top = tally_exponent_of(values.largest) + 2;
  const int32_t span = top - (tally_exponent_of(values.smallest) - TALLY_MANTISSA_BITS);
  const int nslices = span <= FEW_SLICES * TALLY_SLICE_BITS ? FEW_SLICES : MANY_SLICES;
  const int32_t spare = nslices * TALLY_SLICE_BITS - span;
  return (window){(int16_t)tally_window_unit(top + spare / 4, nslices), spare < 0 ? 0 : nslices,
                  SLOW_RUNS};
}

TALLY_INLINE uint64_t lane_total(wrapping x) {
  uint64_t total = 0;
  for (int l = 0; l < LANES; l++) total += x[l];
  return total;
}

/* Adds all the values if they fit, and otherwise none. */
TALLY_INLINE bool add_slices(tally_exact sum, int32_t unit, int nslices, const tally_word *x,
                             int64_t count) {
  reals anchors[MANY_SLICES];
  wrapping totals[MANY_SLICES] = {0};
  integers too_large = {0};
  integers left_over = {0};
  TALLY_UNROLL
  for (int s = 0; s < nslices; s++) anchors[s] = splat(tally_anchor(unit - s * TALLY_SLICE_BITS));
  for (const tally_word *end = x + count; x < end; x += (int64_t)2 * LANES) {
    TALLY_UNROLL
    for (int64_t v = 0; v < 2; v++) {
      reals rest = load(x + v * LANES);
      TALLY_UNROLL
      for (int s = 0; s < nslices; s++) {
        const reals anchored = rest + anchors[s];
        const reals slice = anchored - anchors[s];
        totals[s] += (wrapping)anchored;
        if (s == 0) too_large |= (integers)anchored ^ (integers)anchors[0];
        if (s == nslices - 1) left_over |= (integers)rest ^ (integers)slice;
        rest -= slice;
      }
    }
  }
  /* The signs of the last slice and its value differ only for -0. */
  if (any((integers)(((integers)((wrapping)too_large >> TALLY_MANTISSA_BITS) |
                      (left_over & INT64_MAX)) != 0)))
    return false;
  TALLY_UNROLL
  for (int s = 0; s < nslices; s++) {
    const int32_t own = unit - s * TALLY_SLICE_BITS;
    const uint64_t anchored = (uint64_t)count * (uint64_t)tally_bits(tally_anchor(own));
    tally_exact_add_scaled(sum, (int64_t)(lane_total(totals[s]) - anchored), own);
  }
  return true;
}

static __attribute__((noinline)) void add_slowly(tally_exact sum, window *last, const tally_word *x,
                                                 int64_t count) {
  const bool still = last->nslices != FEW_SLICES && last->slow_runs && --last->slow_runs;
  if (still && last->nslices && add_slices(sum, last->unit, MANY_SLICES, x, count)) return;
  if (!still || last->nslices) *last = window_for(spread_of(x, count));
  if (last->nslices == FEW_SLICES && add_slices(sum, last->unit, FEW_SLICES, x, count)) return;
  if (last->nslices == MANY_SLICES && add_slices(sum, last->unit, MANY_SLICES, x, count)) return;
  last->nslices = 0;
  if (sum.nfactors == 1)
    for (int64_t i = 0; i < count; i++)
      tally_exact_add((tally_exact){sum.state, 1, false}, x[i].real, 1, 1);
  else
    for (int64_t i = 0; i < count; i++)
      tally_exact_add((tally_exact){sum.state, sum.nfactors, false}, x[i].real, 1, 1);
}

/* `count` is a multiple of TALLY_GROUP, and at most TALLY_SLICE_TERMS. */
TALLY_INLINE void add_run(tally_exact sum, window *last, const tally_word *x, int64_t count) {
  if (last->nslices != FEW_SLICES || !add_slices(sum, last->unit, FEW_SLICES, x, count))
    add_slowly(sum, last, x, count);
}

#endif
