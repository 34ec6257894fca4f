/* Minima and maxima of a strip. */
#ifndef TALLY_HOST_AXES_KERNELS_RANGES_H
#define TALLY_HOST_AXES_KERNELS_RANGES_H

#include "host/axes/kernels/along.h"

/* For reals, tally_real_min: it keeps a NaN, and puts -0 first. */
TALLY_INLINE integers least(integers a, integers b, bool real) {
  if (!real) return choose(below(a, b), a, b);
  return (integers)lesser((reals)a, (reals)b) | (integers)lesser((reals)b, (reals)a);
}

/* The values from element `i` on, in reverse order for a maximum. Those excluded come last. */
TALLY_INLINE integers contenders(const meal *m, int64_t i, bool real, bool maximum) {
  return choose(excluded_from(m, i), splat_integer(tally_key_empty(real)),
                values_at(m, i) ^ (maximum ? tally_reversal(real) : 0));
}

TALLY_INLINE void range_across(const tally_feed *feed, const tally_strip_tile *tile, bool real,
                               tally_diet diet) {
  const tally_strip_tile t = *tile;
  const meal m = meal_of(feed, tile, t.lanes, diet);
  tally_word *mins = word_of(feed, tile, TALLY_RANGE_MIN);
  tally_word *maxes = word_of(feed, tile, TALLY_RANGE_MAX);
  for (int64_t l = 0; l < t.lanes; l += BAND) {
    integers min[ABREAST], max[ABREAST];
    EACH_VECTOR(v) {
      min[v] = held(&t, mins + l + v * LANES, tally_key_empty(real));
      max[v] = held(&t, maxes + l + v * LANES, tally_key_empty(real));
    }
    EACH_ROW(row, l, t) {
      look_ahead(&m, row, l);
      EACH_VECTOR(v) {
        min[v] = least(contenders(&m, row + v * LANES, real, false), min[v], real);
        max[v] = least(contenders(&m, row + v * LANES, real, true), max[v], real);
      }
    }
    EACH_VECTOR(v) {
      store(mins + l + v * LANES, min[v]);
      store(maxes + l + v * LANES, max[v]);
    }
  }
}

/* A kernel that uses only one of the two does not compute the other. */
typedef struct way_ranges {
  bool real;
  integers min[WAYS], max[WAYS];
} way_ranges;

TALLY_INLINE void take_extremes(void *accumulators, int64_t w, const meal *m, int64_t i,
                                integers seen) {
  (void)seen;
  way_ranges *r = accumulators;
  r->min[w] = least(contenders(m, i, r->real, false), r->min[w], r->real);
  r->max[w] = least(contenders(m, i, r->real, true), r->max[w], r->real);
}

/* Comparing loses nothing by staying in floats, of which a vector holds twice as many. */
typedef struct float_ranges {
  full_floats min[WAYS], max[WAYS];
} float_ranges;

TALLY_INLINE full_floats least_floats(full_floats a, full_floats b) {
  return (full_floats)((integers)lesser_floats(a, b) | (integers)lesser_floats(b, a));
}

TALLY_INLINE void take_float_extremes(void *accumulators, int64_t w, const meal *m, int64_t i,
                                      integers seen) {
  (void)seen;
  float_ranges *r = accumulators;
  const full_floats x = (full_floats)load_integers(m->a + i * m->size);
  r->min[w] = least_floats(x, r->min[w]);
  r->max[w] = least_floats(-x, r->max[w]);
}

TALLY_INLINE integers widen_least(full_floats x) {
  floats halves[2];
  memcpy(halves, &x, sizeof x);
  return least(widen_floats(halves[0]), widen_floats(halves[1]), true);
}

TALLY_INLINE bool fills_floats(const meal *m, int64_t rows) {
  return m->size == sizeof(float) && rows >= FULL_FLOATS;
}

TALLY_INLINE way_ranges ranges_along(ways of, const meal *m, bool real) {
  way_ranges ranges = {real};
  if (fills_floats(m, of.tile->rows)) {
    float_ranges narrow;
    EACH_WAY(w, of) narrow.min[w] = narrow.max[w] = (full_floats){0} + __builtin_inff();
    go_along(of, m, FULL_FLOATS, take_float_extremes, &narrow);
    EACH_WAY(w, of) {
      ranges.min[w] = widen_least(narrow.min[w]);
      ranges.max[w] = widen_least(narrow.max[w]);
    }
    return ranges;
  }
  EACH_WAY(w, of) ranges.min[w] = ranges.max[w] = splat_integer(tally_key_empty(real));
  go_along(of, m, LANES, take_extremes, &ranges);
  return ranges;
}

TALLY_INLINE void range_along(const tally_feed *feed, const tally_strip_tile *tile, bool real,
                              tally_diet diet) {
  const tally_strip_tile t = *tile;
  const meal m = meal_of(feed, tile, t.rows, diet);
  tally_word *mins = word_of(feed, tile, TALLY_RANGE_MIN);
  tally_word *maxes = word_of(feed, tile, TALLY_RANGE_MAX);
  for (int64_t l = 0; l < way_gap(&t, WAYS); l++) {
    const ways all = {&t, l, WAYS};
    const way_ranges ranges = ranges_along(all, &m, real);
    settle(mins, all, ranges.min, least, real);
    settle(maxes, all, ranges.max, least, real);
  }
}

INTEGER_FEEDS(integer_range, range, false)
REAL_FEEDS(real_range, range, true)

#define RANGES_ENTRIES .range = {INTEGER_ENTRY(integer_range), REAL_ENTRY(real_range)}

#endif
