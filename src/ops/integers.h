/* Integer arithmetic that C lacks, or leaves undefined on overflow. */
#ifndef TALLY_OPS_INTEGERS_H
#define TALLY_OPS_INTEGERS_H

#include "ops/word.h"

TALLY_INLINE int64_t tally_min(int64_t a, int64_t b) { return a < b ? a : b; }
TALLY_INLINE int64_t tally_max(int64_t a, int64_t b) { return a > b ? a : b; }

/* `count` / `size`, rounded up. The count is not negative. */
TALLY_INLINE int64_t tally_ceil_div(int64_t count, int64_t size) {
  return count / size + (count % size != 0);
}

TALLY_INLINE int64_t tally_wrap_add(int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a + (uint64_t)b);
}

TALLY_INLINE int64_t tally_wrap_sub(int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a - (uint64_t)b);
}

TALLY_INLINE int64_t tally_wrap_mul(int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a * (uint64_t)b);
}

TALLY_INLINE int64_t tally_shift_left(int64_t a, int64_t b) {
  return (uint64_t)b < 64 ? (int64_t)((uint64_t)a << b) : 0;
}

TALLY_INLINE int64_t tally_shift_logical(int64_t a, int64_t b) {
  return (uint64_t)b < 64 ? (int64_t)((uint64_t)a >> b) : 0;
}

#endif
