/* Minima and maxima of a band. */
#ifndef TALLY_HOST_KERNELS_AXES_RANGES_H
#define TALLY_HOST_KERNELS_AXES_RANGES_H

#include "host/kernels/axes/along.h"

/* The minimum in each lane. For reals it is tally_real_min: it keeps a NaN, and puts -0 first. */
TALLY_INLINE integers least(integers a, integers b, bool real) {
  if (!real) return choose(below(a, b), a, b);
  return (integers)lesser((reals)a, (reals)b) | (integers)lesser((reals)b, (reals)a);
}

/* A vector of values from element `i` on, ready for `least`: their order is reversed for a maximum,
 * and those that the mask excludes become the greatest. */
TALLY_INLINE integers candidates(const operands *in, int64_t i, bool real, bool maximum) {
  return choose(excluded_from(in, i), splat_integer(tally_order_empty(real)),
                values_at(in, i) ^ (maximum ? tally_reversal(real) : 0));
}

TALLY_INLINE void range_across(const tally_band_sink *sink, const tally_band_tile *tile, bool real,
                               tally_band_input input) {
  const tally_band_tile t = *tile;
  const operands in = operands_of(sink, tile, t.lanes, input);
  tally_word *mins = word_of(sink, tile, TALLY_RANGE_MIN);
  tally_word *maxes = word_of(sink, tile, TALLY_RANGE_MAX);
  for (int64_t l = 0; l < t.lanes; l += REGISTER_LANES) {
    integers min[REGISTER_VECTORS], max[REGISTER_VECTORS];
    EACH_VECTOR(v) {
      min[v] = held(&t, mins + l + v * LANES, tally_order_empty(real));
      max[v] = held(&t, maxes + l + v * LANES, tally_order_empty(real));
    }
    EACH_ROW(row, l, t) {
      look_ahead(&in, row, l);
      EACH_VECTOR(v) {
        min[v] = least(candidates(&in, row + v * LANES, real, false), min[v], real);
        max[v] = least(candidates(&in, row + v * LANES, real, true), max[v], real);
      }
    }
    EACH_VECTOR(v) {
      store(mins + l + v * LANES, min[v]);
      store(maxes + l + v * LANES, max[v]);
    }
  }
}

/* The compiler drops the minima or the maxima from a kernel that does not use them. */
typedef struct set_ranges {
  bool real;
  integers min[SET_LANES], max[SET_LANES];
} set_ranges;

TALLY_INLINE void take_extremes(void *accumulators, int64_t w, const operands *in, int64_t i,
                                integers seen) {
  (void)seen;
  set_ranges *r = accumulators;
  r->min[w] = least(candidates(in, i, r->real, false), r->min[w], r->real);
  r->max[w] = least(candidates(in, i, r->real, true), r->max[w], r->real);
}

/* Comparing loses nothing by staying in floats, of which a vector holds twice as many. */
typedef struct float_ranges {
  full_floats min[SET_LANES], max[SET_LANES];
} float_ranges;

TALLY_INLINE full_floats least_floats(full_floats a, full_floats b) {
  return (full_floats)((integers)lesser_floats(a, b) | (integers)lesser_floats(b, a));
}

TALLY_INLINE void take_float_extremes(void *accumulators, int64_t w, const operands *in, int64_t i,
                                      integers seen) {
  (void)seen;
  float_ranges *r = accumulators;
  const full_floats x = (full_floats)load_integers(in->a + i * in->size);
  r->min[w] = least_floats(x, r->min[w]);
  r->max[w] = least_floats(-x, r->max[w]);
}

TALLY_INLINE integers widen_least(full_floats x) {
  float_lanes halves[2];
  memcpy(halves, &x, sizeof x);
  return least(widen_floats(halves[0]), widen_floats(halves[1]), true);
}

TALLY_INLINE bool fills_floats(const operands *in, int64_t rows) {
  return in->size == sizeof(float) && rows >= FULL_FLOATS;
}

TALLY_INLINE set_ranges ranges_along(lane_set of, const operands *in, bool real) {
  set_ranges ranges = {real};
  if (fills_floats(in, of.tile->rows)) {
    float_ranges narrow;
    EACH_MEMBER(w, of) narrow.min[w] = narrow.max[w] = (full_floats){0} + __builtin_inff();
    go_along(of, in, FULL_FLOATS, take_float_extremes, &narrow);
    EACH_MEMBER(w, of) {
      ranges.min[w] = widen_least(narrow.min[w]);
      ranges.max[w] = widen_least(narrow.max[w]);
    }
    return ranges;
  }
  EACH_MEMBER(w, of) ranges.min[w] = ranges.max[w] = splat_integer(tally_order_empty(real));
  go_along(of, in, LANES, take_extremes, &ranges);
  return ranges;
}

TALLY_INLINE void range_along(const tally_band_sink *sink, const tally_band_tile *tile, bool real,
                              tally_band_input input) {
  const tally_band_tile t = *tile;
  const operands in = operands_of(sink, tile, t.rows, input);
  tally_word *mins = word_of(sink, tile, TALLY_RANGE_MIN);
  tally_word *maxes = word_of(sink, tile, TALLY_RANGE_MAX);
  for (int64_t l = 0; l < set_gap(&t, SET_LANES); l++) {
    const lane_set all = {&t, l, SET_LANES};
    const set_ranges ranges = ranges_along(all, &in, real);
    fold_into(mins, all, ranges.min, least, real);
    fold_into(maxes, all, ranges.max, least, real);
  }
}

INTEGER_KERNELS(integer_range, range, false)
REAL_KERNELS(real_range, range, true)

#define RANGES_ENTRIES .add[TALLY_RANGE] = {INTEGER_ENTRY(integer_range), REAL_ENTRY(real_range)}

#endif
