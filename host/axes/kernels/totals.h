/* Sums and products of a strip. A tile's rows are totalled on their own before they join what the
 * lanes hold. */
#ifndef TALLY_HOST_AXES_KERNELS_TOTALS_H
#define TALLY_HOST_AXES_KERNELS_TOTALS_H

#include "host/axes/kernels/along.h"

TALLY_INLINE integers plus(integers a, integers b, bool real) {
  return real ? (integers)((reals)a + (reals)b) : (integers)((wrapping)a + (wrapping)b);
}

/* What a kernel is compiled for. `op` is COPY, or makes the terms from a and b. */
typedef struct summand {
  bool real;
  tally_op op;
  bool uniform; /* b is, and has this value */
  integers b;
} summand;

TALLY_INLINE integers term(const meal *m, const summand *s, int64_t i) {
  const integers a = values_at(m, i);
  if (s->op == TALLY_OP_COPY) return a;
  if (s->op == TALLY_OP_ABS) return (integers)magnitude((reals)a);
  const integers b = s->uniform ? s->b : load_column(m->b + i * m->size, m->size);
  return s->op == TALLY_OP_MUL ? (integers)((reals)a * (reals)b) : plus(a, b, s->real);
}

TALLY_INLINE void sum_across(const tally_strip_tile t, tally_word *state, const meal *m,
                             summand s) {
  for (int64_t l = 0; l < t.lanes; l += BAND) {
    integers totals[ABREAST] = {0};
    EACH_ROW(row, l, t) {
      look_ahead(m, row);
      EACH_VECTOR(v) {
        const int64_t i = row + v * LANES;
        totals[v] = plus(totals[v], term(m, &s, i) & ~excluded_from(m, i), s.real);
      }
    }
    EACH_VECTOR(v) {
      tally_word *at = state + l + v * LANES;
      store(at, t.fresh ? totals[v] : plus(load_integers(at), totals[v], s.real));
    }
  }
}

typedef struct way_totals {
  summand summand;
  integers of[WAYS];
} way_totals;

TALLY_INLINE void take_terms(void *accumulators, int w, const meal *m, int64_t i, integers seen) {
  way_totals *totals = accumulators;
  const integers x = term(m, &totals->summand, i) & ~(seen | excluded_from(m, i));
  totals->of[w] = plus(totals->of[w], x, totals->summand.real);
}

TALLY_INLINE void sum_along(const tally_strip_tile t, tally_word *state, const meal *m, summand s) {
  for (int64_t l = 0; l < t.lanes; l += WAYS) {
    way_totals totals = {s};
    go_along(&t, l, m, take_terms, &totals);
    settle(state + l, totals.of, t.fresh, plus, s.real);
  }
}

TALLY_INLINE void add(const tally_feed *feed, const tally_strip_tile *tile, bool real, tally_op op,
                      tally_diet diet, bool along) {
  const meal m = meal_of(feed, tile, diet);
  tally_word *state = word_of(feed, tile, TALLY_SUM_PENDING);
  if (op != TALLY_OP_COPY && op != TALLY_OP_ABS && feed->uniform) {
    const summand s = {real, op, true, load_integers(m.b)};
    along ? sum_along(*tile, state, &m, s) : sum_across(*tile, state, &m, s);
  } else {
    const summand s = {real, op};
    along ? sum_along(*tile, state, &m, s) : sum_across(*tile, state, &m, s);
  }
}

#define add_across(...) add(__VA_ARGS__, false)
#define add_along(...) add(__VA_ARGS__, true)

/* The sum of an integer that is the same for the whole tile, as in count(). */
static void add_uniform(const tally_feed *feed, const tally_strip_tile *tile) {
  const tally_strip_tile t = *tile;
  const int64_t total = tally_wrap_mul(operand_of(feed, tile, TALLY_EXTRAS)->integer, t.rows);
  tally_word *state = word_of(feed, tile, TALLY_SUM_PENDING);
  const int64_t end = (t.lanes + WAYS - 1) & -WAYS;
  for (int64_t l = 0; l < end; l++)
    state[l].integer = tally_wrap_add(t.fresh ? 0 : state[l].integer, total);
}

TALLY_INLINE void multiply_integers(const tally_feed *feed, const tally_strip_tile *tile,
                                    bool masked) {
  const tally_word *mask = operand_of(feed, tile, TALLY_MASK);
  const tally_word *x = operand_of(feed, tile, TALLY_VALUE);
  tally_word *state = word_of(feed, tile, 0);
  for (int64_t l = 0; l < tile->lanes; l += LANES) {
    wrapping product = (wrapping)held(tile, state + l, 1);
    EACH_ROW(i, l, *tile)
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
  for (int64_t l = 0; l < t.lanes; l += TALLY_GROUP) {
    int64_t *kept = &word_of(feed, tile, 0)[l].integer;
    int64_t *exponents = &word_of(feed, tile, 1)[l].integer;
    double significands[TALLY_GROUP];
    for (int k = 0; t.fresh && k < TALLY_GROUP; k++) kept[k] = exponents[k] = 0;
    for (int k = 0; k < TALLY_GROUP; k++)
      significands[k] = tally_significand((tally_product){kept[k]});
    EACH_ROW(i, l, t) {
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

INTEGER_FEEDS(add_integers, add, false, TALLY_OP_COPY)
INTEGER_FEEDS(add_integer_sums, add, false, TALLY_OP_IADD)
REAL_FEEDS(add_reals, add, true, TALLY_OP_COPY)
REAL_FEEDS(add_sums, add, true, TALLY_OP_ADD)
REAL_FEEDS(add_magnitudes, add, true, TALLY_OP_ABS)
REAL_FEEDS(add_products, add, true, TALLY_OP_MUL)
FEED(integer_product, multiply_integers, false)
FEED(integer_product_masked, multiply_integers, true)
FEED(real_product, multiply_reals, false)
FEED(real_product_masked, multiply_reals, true)

#define TOTALS_ENTRIES                                                                             \
  .add = {INTEGER_ENTRY(add_integers), REAL_ENTRY(add_reals)},                                     \
  .add_of = {[TALLY_OP_ADD] = REAL_ENTRY(add_sums),                                                \
             [TALLY_OP_IADD] = INTEGER_ENTRY(add_integer_sums),                                    \
             [TALLY_OP_ABS] = REAL_ENTRY(add_magnitudes),                                          \
             [TALLY_OP_MUL] = REAL_ENTRY(add_products)},                                           \
  .add_uniform = {{{add_uniform, NULL, add_uniform}, {add_uniform, NULL, add_uniform}}},           \
  .product = {WORD_ENTRY(integer_product), WORD_ENTRY(real_product)}, .carry = carry

#endif
