/* Minima, maxima and their positions.
 *
 * A value is turned into an integer key, and the lowest key wins. That one rule orders -0 below +0,
 * lets NaN beat everything, and serves minima and maxima of both kinds. */
#ifndef TALLY_OPS_EXTREME_H
#define TALLY_OPS_EXTREME_H

#include "ops/word.h"

/* Maps the bits of a double to an integer with the same order, and back. */
TALLY_INLINE int64_t tally_order_bits(int64_t bits) { return bits < 0 ? bits ^ INT64_MAX : bits; }

TALLY_INLINE int64_t tally_key(tally_word value, bool real, bool maximum) {
  if (real && __builtin_isnan(value.real)) return INT64_MIN;
  const int64_t ordered = real ? tally_order_bits(value.integer) : value.integer;
  return maximum ? ~ordered : ordered;
}

TALLY_INLINE tally_word tally_key_value(int64_t key, bool real, bool maximum) {
  const int64_t ordered = maximum ? ~key : key;
  return tally_word_integer(real ? tally_order_bits(ordered) : ordered);
}

/* The key of no element, for minima and maxima alike: that of an infinity or an integer extreme. */
TALLY_INLINE int64_t tally_key_empty(bool real) {
  return real ? tally_bits(__builtin_inf()) : INT64_MAX;
}

TALLY_INLINE int64_t tally_key_merge(int64_t a, int64_t b) { return a < b ? a : b; }

/* The words of a range's state. */
enum { TALLY_RANGE_MIN, TALLY_RANGE_MAX, TALLY_RANGE_WORDS };

/* The words of a position's state. After the key come one global index per dimension, the block's
 * id, and the values that `at` asks for. All zero is no position. */
enum { TALLY_PLACE_FOUND, TALLY_PLACE_KEY, TALLY_PLACE_INDEX };

TALLY_INLINE int tally_place_block_id(int ndims) { return TALLY_PLACE_INDEX + ndims; }
TALLY_INLINE int tally_place_payload(int ndims) { return TALLY_PLACE_INDEX + ndims + 1; }

/* Whether `a` wins over `b`: by key, then global index, then block id. Early returns would leave
 * undefined values on some paths, to which a GPU's compiler gives registers for the whole kernel.
 */
TALLY_INLINE bool tally_place_beats(const tally_word *a, const tally_word *b, int ndims) {
  bool lower = false;
  for (int i = tally_place_block_id(ndims); i >= TALLY_PLACE_KEY; i--)
    lower = a[i].integer == b[i].integer ? lower : a[i].integer < b[i].integer;
  return a[TALLY_PLACE_FOUND].integer && (lower || !b[TALLY_PLACE_FOUND].integer);
}

#endif
