/* The positions of a band's minima or maxima. Tiles come in any order of rank, but within one the
 * ranks rise from row to row. */
#ifndef TALLY_HOST_KERNELS_AXES_POSITIONS_H
#define TALLY_HOST_KERNELS_AXES_POSITIONS_H

#include "host/kernels/axes/ranges.h"

/* tally_order_code, of a vector. */
TALLY_INLINE integers keys_of(integers bits, bool real, bool maximum) {
  const integers ordered = real ? bits ^ (below(bits, (integers){0}) & INT64_MAX) : bits;
  const integers keys = maximum ? ~ordered : ordered;
  return real ? choose(is_nan((reals)bits), splat_integer(INT64_MIN), keys) : keys;
}

/* Where a lane's best element is in this tile, keeps the values that `at` asks for. */
TALLY_INLINE void keep_payloads(const tally_band_sink *sink, const tally_band_tile *tile,
                                int size) {
  const tally_word *best = word_of(sink, tile, TALLY_BEST_RANK);
  for (int32_t e = 0; e < sink->accumulator->form.nextras; e++) {
    const char *x = (const char *)tile->at[sink->slots.extras[e]];
    tally_word *kept = word_of(sink, tile, TALLY_BEST_PAYLOAD + e);
    for (int64_t l = 0; l < tile->lanes; l += LANES) {
      const integers rank = load_integers(best + l);
      integers value = held(tile, kept + l, 0);
      for (int64_t r = 0; r < tile->rows; r++)
        value = choose((integers)(rank == tile->rank + r * tile->rank_step),
                       load_column(x + (r * tile->pitch + l) * size, size), value);
      store(kept + l, value);
    }
  }
}

TALLY_INLINE void join_best(tally_word *keys, tally_word *ranks, integers key, integers rank,
                            bool fresh) {
  if (!fresh) {
    const integers old_key = load_integers(keys), old_rank = load_integers(ranks);
    const integers loses = below(old_key, key) | (~below(key, old_key) & below(old_rank, rank));
    key = choose(loses, old_key, key);
    rank = choose(loses, old_rank, rank);
  }
  store(keys, key);
  store(ranks, rank);
}

/* Going up from the last row leaves the first of equal keys. */
TALLY_INLINE void position_across(const tally_band_sink *sink, const tally_band_tile *tile,
                                  bool maximum, bool real, tally_band_input input) {
  const tally_band_tile t = *tile;
  const operands in = operands_of(sink, tile, t.lanes, input);
  tally_word *keys = word_of(sink, tile, TALLY_BEST_KEY);
  tally_word *ranks = word_of(sink, tile, TALLY_BEST_RANK);
  for (int64_t l = 0; l < t.lanes; l += REGISTER_LANES) {
    integers key[REGISTER_VECTORS], rank[REGISTER_VECTORS];
    EACH_VECTOR(v) key[v] = rank[v] = splat_integer(TALLY_NO_RANK);
    for (int64_t r = t.rows - 1; r >= 0; r--) {
      const integers here = splat_integer(t.rank + r * t.rank_step);
      look_ahead(&in, r * t.pitch + l, l);
      EACH_VECTOR(v) {
        const int64_t i = r * t.pitch + l + v * LANES;
        const integers offered = keys_of(values_at(&in, i), real, maximum);
        const integers loses = below(key[v], offered) | excluded_from(&in, i);
        key[v] = choose(loses, key[v], offered);
        rank[v] = choose(loses, rank[v], here);
      }
    }
    EACH_VECTOR(v) join_best(keys + l + v * LANES, ranks + l + v * LANES, key[v], rank[v], t.fresh);
  }
  keep_payloads(sink, tile, in.size);
}

/* Whether the two vectors of floats from `at` on hold this value. */
TALLY_INLINE bool has_float(const char *at, float value) {
  const integers equal = (integers)((full_floats)load_integers(at) == value) |
                         (integers)((full_floats)load_integers(at + sizeof(reals)) == value);
  return any(equal | (integers)((wrapping)equal << 32));
}

/* The first selected one of `rows` elements from `first` on that has this value, or `rows`. */
TALLY_INLINE int64_t find_row(const operands *in, int64_t first, int64_t rows, tally_word value,
                              bool real) {
  const bool nan = real && __builtin_isnan(value.real);
  int64_t next = 0;
  if (!nan && in->size == sizeof(float)) /* passes over those that cannot be it */
    while (next + 2 * FULL_FLOATS < rows &&
           !has_float(in->a + (first + next) * in->size, (float)value.real))
      next += 2 * FULL_FLOATS;
  for (; next < rows; next += LANES) {
    const int64_t r = next < rows - LANES ? next : rows - LANES;
    const integers x = values_at(in, first + r);
    const integers found = (nan ? is_nan((reals)x) : same_bits(x, splat_integer(value.integer))) &
                           ~excluded_from(in, first + r);
    if (any(found)) return r + first_lane(found);
  }
  return rows;
}

/* Keeps the tile's best element in lane `l`, if it beats what the lane holds. `value` is the tile's
 * extreme there, or the identity if no element is selected. */
TALLY_INLINE void offer(const tally_band_sink *sink, const tally_band_tile *t, const operands *in,
                        int64_t l, tally_word value, bool maximum, bool real) {
  int64_t *best_key = &word_of(sink, t, TALLY_BEST_KEY)[l].integer;
  int64_t *best_rank = &word_of(sink, t, TALLY_BEST_RANK)[l].integer;
  const int64_t key = tally_order_code(value, real, maximum);
  if (t->fresh) *best_key = *best_rank = TALLY_NO_RANK;
  if (key > *best_key || (key == *best_key && t->rank > *best_rank)) return;
  const int64_t row = find_row(in, l * t->pitch, t->rows, value, real);
  const int64_t rank = row < t->rows ? t->rank + row * t->rank_step : TALLY_NO_RANK;
  if (rank == TALLY_NO_RANK || (key == *best_key && rank > *best_rank)) return;
  *best_key = key;
  *best_rank = rank;
  for (int32_t e = 0; e < sink->accumulator->form.nextras; e++)
    word_of(sink, t, TALLY_BEST_PAYLOAD + e)[l].integer = load_element(
        (const char *)t->at[sink->slots.extras[e]] + (l * t->pitch + row) * in->size, in->size);
}

/* Finds each lane's extreme value first, and then searches for its row only if it may win. */
TALLY_INLINE void position_along(const tally_band_sink *sink, const tally_band_tile *tile,
                                 bool maximum, bool real, tally_band_input input) {
  const tally_band_tile t = *tile;
  const operands in = operands_of(sink, tile, t.rows, input);
  for (int64_t l = 0; l < set_gap(&t, SET_LANES); l++) {
    const lane_set all = {&t, l, SET_LANES};
    const set_ranges ranges = ranges_along(all, &in, real);
    int64_t extremes[SET_LANES];
    fold_members(extremes, all, maximum ? ranges.max : ranges.min, least, real);
    const int64_t *extreme = extremes;
    for (int64_t lane = l; lane < t.lanes; lane += set_gap(&t, SET_LANES)) {
      const tally_word value = {*extreme++ ^ (maximum ? tally_reversal(real) : 0)};
      offer(sink, &t, &in, lane, value, maximum, real);
    }
  }
}

INTEGER_KERNELS(argmin_integers, position, false, false)
REAL_KERNELS(argmin_reals, position, false, true)
INTEGER_KERNELS(argmax_integers, position, true, false)
REAL_KERNELS(argmax_reals, position, true, true)

#define POSITIONS_ENTRIES                                                                          \
  .add[TALLY_ARGMIN] = {INTEGER_ENTRY(argmin_integers), REAL_ENTRY(argmin_reals)},                 \
  .add[TALLY_ARGMAX] = {INTEGER_ENTRY(argmax_integers), REAL_ENTRY(argmax_reals)}

#endif
