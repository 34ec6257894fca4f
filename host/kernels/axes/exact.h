/* Exact sums of a band. Each lane is two doubles, which hold any sum of terms within some 14
 * decades of each other. The kernel notes if that ever loses a bit, and the band is then added
 * again, to whole states. */
#ifndef TALLY_HOST_KERNELS_AXES_EXACT_H
#define TALLY_HOST_KERNELS_AXES_EXACT_H

#include "host/kernels/axes/vectors.h"

/* Adds x to a sum, and returns the rounding error, as tally_sum_of does. That is NaN if the sum is
 * not finite. */
TALLY_INLINE reals add_with_error(reals *sum, reals x) {
  const reals before = *sum, after = *sum = before + x, taken = after - before;
  return (before - (after - taken)) + (x - taken);
}

TALLY_INLINE void add_exactly(const tally_band_sink *sink, const tally_band_tile *tile,
                              tally_band_input input) {
  const tally_band_tile t = *tile;
  const operands in = operands_of(sink, tile, t.lanes, input);
  tally_word *highs = word_of(sink, tile, TALLY_EXACT_HIGH);
  tally_word *lows = word_of(sink, tile, TALLY_EXACT_LOW);
  tally_word *losses = word_of(sink, tile, TALLY_EXACT_LOST);
  for (int64_t l = 0; l < t.lanes; l += REGISTER_LANES) {
    reals high[REGISTER_VECTORS], low[REGISTER_VECTORS];
    integers lost[REGISTER_VECTORS];
    EACH_VECTOR(v) {
      high[v] = (reals)held(tile, highs + l + v * LANES, 0);
      low[v] = (reals)held(tile, lows + l + v * LANES, 0);
      lost[v] = held(tile, losses + l + v * LANES, 0);
    }
    EACH_ROW(row, l, t) {
      look_ahead(&in, row, l);
      EACH_VECTOR(v) {
        const int64_t i = row + v * LANES;
        const reals x = zero_where(excluded_from(&in, i), (reals)values_at(&in, i));
        lost[v] |= (integers)add_with_error(&low[v], add_with_error(&high[v], x));
      }
    }
    EACH_VECTOR(v) {
      store(highs + l + v * LANES, (integers)high[v]);
      store(lows + l + v * LANES, (integers)low[v]);
      store(losses + l + v * LANES, lost[v]);
    }
  }
}

/* One addition rounds the exact sum of the two doubles once. */
static void read_exact(tally_word *values, const tally_accumulator *accumulator,
                       tally_reading reading, bool real, tally_band_state state, int64_t count) {
  (void)accumulator, (void)reading, (void)real;
  assert(reading.kind == TALLY_READ_TOTAL);
  const tally_word *highs = tally_band_word(state, TALLY_EXACT_HIGH);
  const tally_word *lows = tally_band_word(state, TALLY_EXACT_LOW);
  for (int64_t l = 0; l < count; l += LANES)
    store(values + l, (integers)(load(highs + l) + load(lows + l)));
}

BAND_KERNEL(add_exact, add_exactly, TALLY_FROM_WORDS)
BAND_KERNEL(add_exact_masked, add_exactly, TALLY_FROM_MASKED_WORDS)

#define EXACT_ENTRIES                                                                              \
  .add[TALLY_EXACT][true] = WORD_ENTRY(add_exact), .read[TALLY_EXACT] = read_exact

#endif
