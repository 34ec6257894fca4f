/* Whether a key is in range, and what becomes of an element whose key is not.
 *
 * A key is in range from 0 to its count - 1. An element is left out of the table if bin() gave it a
 * negative key, which means that it lies outside the bins. Any other key out of range is bad: it
 * fails the call, unless the plan drops such keys. */
#ifndef TALLY_OPS_KEYS_H
#define TALLY_OPS_KEYS_H

#include "ops/integers.h"

/* What an element gets in place of a cell's number, if it belongs in no cell. */
enum { TALLY_LEFT_OUT = -1, TALLY_BAD_KEY = -2 };

TALLY_INLINE bool tally_key_in_range(int64_t key, int64_t count) {
  return (uint64_t)key < (uint64_t)count;
}

/* The same test for SIMD loops, since SSE2 cannot compare 64-bit integers: the result is negative
 * if the key is out of range. */
TALLY_INLINE int64_t tally_key_range_sign(int64_t key, int64_t count) {
  return key | tally_wrap_sub(count - 1, key);
}

TALLY_INLINE bool tally_key_misses_bins(int64_t key, bool binned) { return binned && key < 0; }

#endif
