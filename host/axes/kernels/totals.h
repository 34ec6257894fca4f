/* Sums and products, a cell to each lane. A tile's rows are totalled on their own, from the first
 * to the last, before they join what the lanes hold. */
#ifndef TALLY_HOST_AXES_KERNELS_TOTALS_H
#define TALLY_HOST_AXES_KERNELS_TOTALS_H

#include "host/axes/kernels/copy.h"

TALLY_INLINE integers plus(integers a, integers b, bool real) {
  return real ? (integers)((reals)a + (reals)b) : (integers)((wrapping)a + (wrapping)b);
}

/* `op` is COPY, or makes the terms from a and b. */
TALLY_INLINE integers term(tally_op op, const tally_word *a, const tally_word *b) {
  switch (op) {
  case TALLY_OP_ABS: return (integers)magnitude(load(a));
  case TALLY_OP_MUL: return (integers)(load(a) * load(b));
  case TALLY_OP_ADD: return plus(load_integers(a), load_integers(b), true);
  case TALLY_OP_IADD: return plus(load_integers(a), load_integers(b), false);
  default: return load_integers(a);
  }
}

TALLY_INLINE void add(const tally_feed *feed, const tally_strip_tile *tile, bool real, tally_op op,
                      bool masked) {
  const tally_strip_tile t = *tile;
  const tally_word *mask = operand_of(feed, tile, TALLY_MASK);
  const tally_word *a = operand_of(feed, tile, TALLY_VALUE);
  const tally_word *b = operand_of(feed, tile, TALLY_EXTRAS);
  const int64_t moves = feed->uniform ? 0 : -1;
  tally_word *state = word_of(feed, tile, TALLY_SUM_PENDING);
  for (int64_t l = 0; l < t.pitch; l += BAND) {
    integers totals[ABREAST] = {0};
    for (int64_t i = l; i < t.rows * t.pitch; i += t.pitch) {
      EACH_VECTOR(v) {
        const integers x = term(op, a + i + v * LANES, b + (i & moves) + v * LANES);
        totals[v] = plus(totals[v], x & ~excluded_at(mask, i + v * LANES, masked), real);
      }
    }
    EACH_VECTOR(v) {
      tally_word *at = state + l + v * LANES;
      store(at, t.fresh ? totals[v] : plus(load_integers(at), totals[v], real));
    }
  }
}

/* The sum of an integer that is the same for the whole tile, as in count(). */
static void add_uniform(const tally_feed *feed, const tally_strip_tile *tile) {
  const tally_strip_tile t = *tile;
  const integers total =
      splat_integer(tally_wrap_mul(operand_of(feed, tile, TALLY_EXTRAS)->integer, t.rows));
  tally_word *state = word_of(feed, tile, TALLY_SUM_PENDING);
  for (int64_t l = 0; l < t.pitch; l += LANES)
    store(state + l, plus(held(&t, state + l, 0), total, false));
}

TALLY_INLINE void multiply_integers(const tally_feed *feed, const tally_strip_tile *tile,
                                    bool masked) {
  const tally_word *mask = operand_of(feed, tile, TALLY_MASK);
  const tally_word *x = operand_of(feed, tile, TALLY_VALUE);
  tally_word *state = word_of(feed, tile, 0);
  for (int64_t l = 0; l < tile->pitch; l += LANES) {
    wrapping product = (wrapping)held(tile, state + l, 1);
    for (int64_t i = l; i < tile->rows * tile->pitch; i += tile->pitch)
      product *=
          (wrapping)choose(excluded_at(mask, i, masked), splat_integer(1), load_integers(x + i));
    store(state + l, (integers)product);
  }
}

/* A tile's few significands cannot overflow, so they are multiplied plainly. */
TALLY_INLINE void multiply_reals(const tally_feed *feed, const tally_strip_tile *tile,
                                 bool masked) {
  const tally_strip_tile t = *tile;
  const int64_t *mask = &operand_of(feed, tile, TALLY_MASK)->integer;
  const int64_t *x = &operand_of(feed, tile, TALLY_VALUE)->integer;
  for (int64_t l = 0; l < t.pitch; l += TALLY_GROUP) {
    int64_t *kept = &word_of(feed, tile, 0)[l].integer;
    int64_t *exponents = &word_of(feed, tile, 1)[l].integer;
    double significands[TALLY_GROUP];
    for (int k = 0; t.fresh && k < TALLY_GROUP; k++) kept[k] = exponents[k] = 0;
    for (int k = 0; k < TALLY_GROUP; k++)
      significands[k] = tally_significand((tally_product){kept[k]});
    for (int64_t i = l; i < t.rows * t.pitch; i += t.pitch) {
      GROUP_LOOP
      for (int k = 0; k < TALLY_GROUP; k++) {
        const int64_t excluded = masked ? -(int64_t)(mask[i + k] == 0) : 0;
        const tally_product factor =
            tally_product_of(tally_from_bits((x[i + k] & ~excluded) | (tally_bits(1) & excluded)));
        significands[k] *= tally_significand(factor);
        exponents[k] += factor.exponent;
      }
    }
    GROUP_LOOP
    for (int k = 0; k < TALLY_GROUP; k++) {
      const tally_product product = tally_normalise(significands[k], exponents[k]);
      kept[k] = product.significand;
      exponents[k] = product.exponent;
    }
  }
}

static void carry(tally_strip_state state, int64_t count, bool first) {
  double *pending = &tally_strip_word(state, TALLY_SUM_PENDING)->real;
  double *high = &tally_strip_word(state, TALLY_SUM_HIGH)->real;
  double *low = &tally_strip_word(state, TALLY_SUM_LOW)->real;
  for (int64_t l = 0; first && l < count; l++) high[l] = low[l] = 0;
#pragma omp simd
  for (int64_t l = 0; l < count; l++) {
    const tally_sum total = tally_sum_add((tally_sum){high[l], low[l]}, pending[l]);
    high[l] = total.high;
    low[l] = total.low;
    pending[l] = 0;
  }
}

FEEDS(add_integers, add, false, TALLY_OP_COPY)
FEEDS(add_integer_sums, add, false, TALLY_OP_IADD)
FEEDS(add_reals, add, true, TALLY_OP_COPY)
FEEDS(add_sums, add, true, TALLY_OP_ADD)
FEEDS(add_magnitudes, add, true, TALLY_OP_ABS)
FEEDS(add_products, add, true, TALLY_OP_MUL)
FEED(integer_product, multiply_integers, false)
FEED(integer_product_masked, multiply_integers, true)
FEED(real_product, multiply_reals, false)
FEED(real_product_masked, multiply_reals, true)

#define TOTALS_ENTRIES                                                                             \
  .add = {BOTH(add_integers), BOTH(add_reals)},                                                    \
  .add_of = {[TALLY_OP_ADD] = BOTH(add_sums),                                                      \
             [TALLY_OP_IADD] = BOTH(add_integer_sums),                                             \
             [TALLY_OP_ABS] = BOTH(add_magnitudes),                                                \
             [TALLY_OP_MUL] = BOTH(add_products)},                                                 \
  .add_uniform = add_uniform, .product = {BOTH(integer_product), BOTH(real_product)},              \
  .carry = carry

#endif
