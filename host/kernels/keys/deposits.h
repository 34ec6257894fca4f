/* The kernels of sums by spread keys. Their table has margins (host/calls/keys/deposit.c), so that
 * all of an element's points lie in it, whatever the ends are. */
#ifndef TALLY_HOST_KERNELS_KEYS_DEPOSITS_H
#define TALLY_HOST_KERNELS_KEYS_DEPOSITS_H

#include "host/kernels/keys/bins.h"

/* Adding this rounds a number of either sign to a whole one, which it leaves in the low bits. */
static const double whole_point = 0x1.8p52;

/* A whole number from x - 1 to x, plus whole_point. A spline may start at either of two such. */
TALLY_INLINE reals whole_below(reals x) { return (x - 0.5) + whole_point; }

/* Returns a group's values, wrapped. Most lie between the bounds already, and `room` is used only
 * if one does not. */
TALLY_INLINE const tally_word *wrap_group(const tally_word *x, double lo, double hi,
                                          tally_word *room) {
  integers outside = {0};
  TALLY_UNROLL
  for (int i = 0; i < TALLY_GROUP; i += LANES)
    outside |= (integers)(load(x + i) < lo) | (integers)(load(x + i) >= hi);
  if (!any(outside)) return x;
  GROUP_LOOP
  for (int i = 0; i < TALLY_GROUP; i++) room[i].real = tally_wrap_between(x[i].real, lo, hi);
  return room;
}

/* The start is that of language/spread.c, but is counted from the start of the margin. */
TALLY_INLINE void place_splines(tally_word *cells, tally_word *fractions, const tally_word *x,
                                int64_t count, tally_bins bins, int64_t pitch, bool first,
                                tally_ends ends) {
  const double margin = bins.order;
  const reals shift = splat(margin + tally_deposit_shift(bins.order));
  const reals limit = splat((double)bins.count + margin);
  for (int64_t group = 0; group < count; group += TALLY_GROUP) {
    for (int i = 0; i < TALLY_GROUP; i += LINE_WORDS) prefetch_column(x + group + i);
    tally_word room[TALLY_GROUP];
    const tally_word *values =
        ends == TALLY_ENDS_WRAP ? wrap_group(x + group, bins.lo, bins.hi, room) : x + group;
    TALLY_UNROLL
    for (int64_t v = 0; v < GROUP_VECTORS; v++) {
      const int64_t i = group + v * LANES;
      reals start =
          multiply_add(load(values + v * LANES) - bins.lo, splat(bins.bins_per_unit), shift);
      const integers dropped = ends == TALLY_ENDS_DROP
                                   ? ~((integers)(start >= 0) & (integers)(start < limit))
                                   : is_nan(start);
      if (ends == TALLY_ENDS_CLAMP) start = lesser(greater(start, splat(0)), limit);
      const reals whole = whole_below(start);
      store(fractions + i, (integers)(start - (whole - whole_point)));
      const wrapping corner = (wrapping)whole - (wrapping)splat(whole_point);
      add_offsets(cells + i, (integers)times(corner, pitch) | dropped, first);
    }
  }
}

static void add_spread(tally_word *cells, tally_word *fractions, const tally_word *x, int64_t count,
                       const tally_bins *bins, int64_t pitch, bool first) {
  if (tally_ends_drop(bins->ends))
    place_splines(cells, fractions, x, count, *bins, pitch, first, TALLY_ENDS_DROP);
  else if (bins->ends == TALLY_ENDS_WRAP)
    place_splines(cells, fractions, x, count, *bins, pitch, first, TALLY_ENDS_WRAP);
  else
    place_splines(cells, fractions, x, count, *bins, pitch, first, TALLY_ENDS_CLAMP);
}

/* The weights of a group, by key and point. Those of key 0 are multiplied by the values. */
typedef double group_weights[TALLY_MOST_SPREAD_KEYS][TALLY_MAX_SPLINE_ORDER + 1][TALLY_GROUP];

TALLY_INLINE void weigh_group(group_weights weights, const tally_deposit *d, int64_t first,
                              int order, int nkeys) {
  const double *values = &d->values[first].real;
  TALLY_UNROLL
  for (int key = 0; key < nkeys; key++) {
    const double *t = &d->fractions[key][first].real;
    TALLY_UNROLL
    for (int k = 0; k <= order; k++) {
      GROUP_LOOP
      for (int i = 0; i < TALLY_GROUP; i++)
        weights[key][k][i] = tally_spline_weight(order, k, t[i]) * (key ? 1 : values[i]);
    }
  }
}

/* Adds the points of element `i`. Those along key 0 are neighbours in memory, and are added as one
 * `row` of two or four. With order 2, the fourth is zero. */
#define ADD_POINTS(name, width, ...)                                                               \
  TALLY_INLINE void name(double *corner, const tally_deposit *d, group_weights weights, int i,     \
                         int order, int nkeys) {                                                   \
    typedef double row __attribute__((vector_size(8 * (width)), aligned(8)));                      \
    const double(*w)[TALLY_GROUP] = (const double(*)[TALLY_GROUP])weights[0];                      \
    const int rows = nkeys > 1 ? order + 1 : 1, planes = nkeys > 2 ? order + 1 : 1;                \
    const row along = {__VA_ARGS__};                                                               \
    TALLY_UNROLL                                                                                   \
    for (int k = 0; k < planes; k++) {                                                             \
      const row plane = along * (nkeys > 2 ? weights[2][k][i] : 1);                                \
      TALLY_UNROLL                                                                                 \
      for (int j = 0; j < rows; j++)                                                               \
        *(row *)(corner + k * d->pitch[2] + j * d->pitch[1]) +=                                    \
            plane * (nkeys > 1 ? weights[1][j][i] : 1);                                            \
    }                                                                                              \
  }
ADD_POINTS(add_pairs, 2, w[0][i], w[1][i])
ADD_POINTS(add_fours, 4, w[0][i], w[1][i], w[2][i], order > 2 ? w[3][i] : 0)

TALLY_INLINE void deposit(tally_deposit d, int order, int nkeys) {
  for (int64_t first = 0; first < d.count; first += TALLY_GROUP) {
    group_weights weights;
    for (int i = 0; i < TALLY_GROUP; i += LINE_WORDS) prefetch_column(d.values + first + i);
    weigh_group(weights, &d, first, order, nkeys);
    const int count = (int)tally_min(d.count - first, TALLY_GROUP);
    for (int i = 0; i < count; i++) {
      const int64_t cell = d.cells[first + i].integer;
      if (cell < 0) continue;
      if (order == 1)
        add_pairs(d.sums + cell, &d, weights, i, order, nkeys);
      else
        add_fours(d.sums + cell, &d, weights, i, order, nkeys);
    }
  }
}

#define DEPOSIT_KERNEL(order, nkeys)                                                               \
  static void deposit_##order##_##nkeys(const tally_deposit *d) { deposit(*d, order, nkeys); }
#define DEPOSIT_KERNELS(order)                                                                     \
  DEPOSIT_KERNEL(order, 1) DEPOSIT_KERNEL(order, 2) DEPOSIT_KERNEL(order, 3)
DEPOSIT_KERNELS(1)
DEPOSIT_KERNELS(2)
DEPOSIT_KERNELS(3)

#define DEPOSITS_OF(order) {deposit_##order##_1, deposit_##order##_2, deposit_##order##_3}
#define DEPOSITS_ENTRIES                                                                           \
  .add_spread = add_spread, .deposit = {DEPOSITS_OF(1), DEPOSITS_OF(2), DEPOSITS_OF(3)}

#endif
