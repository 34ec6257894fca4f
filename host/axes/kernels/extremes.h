/* Ranges and positions, a cell to each lane. */
#ifndef TALLY_HOST_AXES_KERNELS_EXTREMES_H
#define TALLY_HOST_AXES_KERNELS_EXTREMES_H

#include "host/axes/kernels/vectors.h"

/* For reals, tally_real_min: it keeps a NaN, and puts -0 first. */
TALLY_INLINE integers least(integers a, integers b, bool real) {
  if (!real) return choose((integers)(a < b), a, b);
  return (integers)lesser((reals)a, (reals)b) | (integers)lesser((reals)b, (reals)a);
}

TALLY_INLINE void range(const tally_feed *feed, const tally_strip_tile *tile, bool real,
                        bool masked) {
  const tally_strip_tile t = *tile;
  const tally_word *mask = operand_of(feed, tile, TALLY_MASK);
  const tally_word *x = operand_of(feed, tile, TALLY_VALUE);
  tally_word *mins = word_of(feed, tile, TALLY_RANGE_MIN);
  tally_word *maxes = word_of(feed, tile, TALLY_RANGE_MAX);
  const int64_t empty = tally_key_empty(real);
  for (int64_t l = 0; l < t.pitch; l += BAND) {
    integers min[ABREAST], max[ABREAST];
    EACH_VECTOR(v) {
      min[v] = held(&t, mins + l + v * LANES, empty);
      max[v] = held(&t, maxes + l + v * LANES, empty);
    }
    for (int64_t i = l; i < t.rows * t.pitch; i += t.pitch) {
      EACH_VECTOR(v) {
        const integers excluded = excluded_at(mask, i + v * LANES, masked);
        const integers value = load_integers(x + i + v * LANES);
        const integers reversed = value ^ tally_reversal(real);
        min[v] = least(choose(excluded, splat_integer(empty), value), min[v], real);
        max[v] = least(choose(excluded, splat_integer(empty), reversed), max[v], real);
      }
    }
    EACH_VECTOR(v) {
      store(mins + l + v * LANES, min[v]);
      store(maxes + l + v * LANES, max[v]);
    }
  }
}

/* tally_key, of a vector. */
TALLY_INLINE integers keys_at(const tally_word *x, bool real, bool maximum) {
  const integers bits = load_integers(x);
  const integers ordered = real ? bits ^ ((integers)(bits < 0) & INT64_MAX) : bits;
  const integers keys = maximum ? ~ordered : ordered;
  return real ? choose(is_nan(load(x)), splat_integer(INT64_MIN), keys) : keys;
}

/* Where a lane's best element is in this tile, keeps the values that `at` asks for. */
static void keep_payloads(const tally_feed *feed, const tally_strip_tile *tile) {
  const tally_word *best = word_of(feed, tile, TALLY_BEST_RANK);
  for (int32_t e = 0; e < feed->accumulator->form.nextras; e++) {
    const tally_word *x = tile->at[feed->extras[e]];
    tally_word *kept = word_of(feed, tile, TALLY_BEST_PAYLOAD + e);
    for (int64_t l = 0; l < tile->pitch; l += LANES) {
      const integers rank = load_integers(best + l);
      integers value = held(tile, kept + l, 0);
      for (int64_t r = 0; r < tile->rows; r++)
        value = choose((integers)(rank == tile->rank + r * tile->rank_step),
                       load_integers(x + r * tile->pitch + l), value);
      store(kept + l, value);
    }
  }
}

/* Ranks rise within a tile, so going up from its last row leaves the first of equal keys. Tiles
 * come in any order of rank. */
TALLY_INLINE void position(const tally_feed *feed, const tally_strip_tile *tile, bool maximum,
                           bool real, bool masked) {
  const tally_strip_tile t = *tile;
  const tally_word *mask = operand_of(feed, tile, TALLY_MASK);
  const tally_word *x = operand_of(feed, tile, TALLY_VALUE);
  tally_word *keys = word_of(feed, tile, TALLY_BEST_KEY);
  tally_word *ranks = word_of(feed, tile, TALLY_BEST_RANK);
  for (int64_t l = 0; l < t.pitch; l += BAND) {
    integers key[ABREAST], rank[ABREAST];
    EACH_VECTOR(v) key[v] = rank[v] = splat_integer(TALLY_NO_RANK);
    for (int64_t r = t.rows - 1; r >= 0; r--) {
      const integers here = splat_integer(t.rank + r * t.rank_step);
      EACH_VECTOR(v) {
        const int64_t i = r * t.pitch + l + v * LANES;
        const integers offered = keys_at(x + i, real, maximum);
        const integers loses = (integers)(offered > key[v]) | excluded_at(mask, i, masked);
        key[v] = choose(loses, key[v], offered);
        rank[v] = choose(loses, rank[v], here);
      }
    }
    EACH_VECTOR(v) {
      const int64_t at = l + v * LANES;
      if (!t.fresh) {
        const integers old_key = load_integers(keys + at), old_rank = load_integers(ranks + at);
        const integers loses = (integers)(key[v] > old_key) |
                               ((integers)(key[v] == old_key) & (integers)(rank[v] > old_rank));
        key[v] = choose(loses, old_key, key[v]);
        rank[v] = choose(loses, old_rank, rank[v]);
      }
      store(keys + at, key[v]);
      store(ranks + at, rank[v]);
    }
  }
  keep_payloads(feed, tile);
}

FEEDS(integer_range, range, false)
FEEDS(real_range, range, true)
FEEDS(argmin_integers, position, false, false)
FEEDS(argmin_reals, position, false, true)
FEEDS(argmax_integers, position, true, false)
FEEDS(argmax_reals, position, true, true)

#define EXTREMES_ENTRIES                                                                           \
  .range = {BOTH(integer_range), BOTH(real_range)},                                                \
  .position = {{BOTH(argmin_integers), BOTH(argmin_reals)},                                        \
               {BOTH(argmax_integers), BOTH(argmax_reals)}}

#endif
