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

TALLY_INLINE bool reads_b(const summand *s) {
  return s->op != TALLY_OP_COPY && s->op != TALLY_OP_ABS && !s->uniform;
}

TALLY_INLINE integers term_of(const summand *s, integers a, integers b) {
  if (s->op == TALLY_OP_COPY) return a;
  if (s->op == TALLY_OP_ABS) return (integers)magnitude((reals)a);
  return s->op == TALLY_OP_MUL ? (integers)((reals)a * (reals)b) : plus(a, b, s->real);
}

TALLY_INLINE integers term(const meal *m, const summand *s, int64_t i) {
  return term_of(s, values_at(m, i), reads_b(s) ? load_column(m->b + i * m->size, m->size) : s->b);
}

/* Two terms from each of LANES / 2 places that lie `pitch` apart. */
TALLY_INLINE integers term_pairs(const meal *m, const summand *s, int64_t i, int64_t pitch) {
  return term_of(s, load_pairs(m->a + i * m->size, pitch * m->size, m->size),
                 reads_b(s) ? load_pairs(m->b + i * m->size, pitch * m->size, m->size) : s->b);
}

/* Conversions keep the adders busy, so floats are multiplied by one to be added elsewhere. */
TALLY_INLINE void add_row(integers *totals, const meal *m, const summand *s, int64_t row) {
  EACH_VECTOR(v) {
    const integers x = term(m, s, row + v * LANES) & ~excluded_from(m, row + v * LANES);
    totals[v] = m->size == sizeof(float) ? (integers)add_aside((reals)x, (reals)totals[v])
                                         : plus(totals[v], x, s->real);
  }
}

/* The usual number of rows is unrolled for floats, which are not bound by the caches. */
TALLY_INLINE void sum_across(const tally_strip_tile t, tally_word *state, const meal *m,
                             summand s) {
  const bool unrolled = m->size == sizeof(float) && t.rows == TALLY_STREAM_ROWS && m->prefetches;
  for (int64_t l = 0; l < t.lanes; l += BAND) {
    integers totals[ABREAST] = {0};
    if (unrolled && l > 0) {
      TALLY_UNROLL
      for (int64_t r = 0; r < TALLY_STREAM_ROWS; r++) {
        look_ahead(m, l + r * t.pitch, l);
        add_row(totals, m, &s, l + r * t.pitch);
      }
    } else {
      EACH_ROW(row, l, t) {
        look_ahead(m, row, l);
        add_row(totals, m, &s, row);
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

TALLY_INLINE void take_terms(void *accumulators, int64_t w, const meal *m, int64_t i,
                             integers seen) {
  way_totals *totals = accumulators;
  const integers x = term(m, &totals->summand, i) & ~(seen | excluded_from(m, i));
  totals->of[w] = plus(totals->of[w], x, totals->summand.real);
}

/* The totals of LANES lanes, two rows at a time. An odd last row is read with the one before it. */
TALLY_INLINE integers total_pairs(const meal *m, const summand *s, int64_t first, int64_t pitch,
                                  int64_t rows) {
  integers even = {0}, odd = {0};
  for (int64_t i = first; i < first + rows - 1; i += 2) {
    even = plus(even, term_pairs(m, s, i, 2 * pitch), s->real);
    odd = plus(odd, term_pairs(m, s, i + pitch, 2 * pitch), s->real);
  }
  const integers totals = plus(firsts(even, odd), seconds(even, odd), s->real);
  if (rows % 2 == 0) return totals;
  const int64_t last = first + rows - 2;
  return plus(totals,
              seconds(term_pairs(m, s, last, 2 * pitch), term_pairs(m, s, last + pitch, 2 * pitch)),
              s->real);
}

/* Each way takes a part of the tile's vectors of lanes. The lanes that are left get a vector each,
 * in which they are repeated. A constant `rows` unrolls the loop over them. */
TALLY_INLINE void sum_pairs(const tally_strip_tile t, int64_t rows, tally_word *state,
                            const meal *m, summand s) {
  const int64_t vector_bytes = LANES * rows * m->size, whole = t.lanes & -LANES;
  const int64_t gap = (whole / LANES + WAYS - 1) / WAYS * LANES;
  for (int64_t first = 0; first < gap; first += LANES)
    for (int64_t l = first; l < whole; l += gap) {
      for (int64_t at = 0; at < vector_bytes; at += TALLY_LINE_BYTES)
        tally_prefetch(m->a + l * t.pitch * m->size, tally_wrap_add(t.ahead, at));
      const integers totals = total_pairs(m, &s, l * t.pitch, t.pitch, rows);
      store(state + l, t.fresh ? totals : plus(load_integers(state + l), totals, s.real));
    }
  for (int64_t l = whole; l < t.lanes; l++) {
    const integers before = {t.fresh ? 0 : state[l].integer};
    state[l].integer = plus(before, total_pairs(m, &s, l * t.pitch, 0, rows), s.real)[0];
  }
}

TALLY_INLINE void sum_along(const tally_strip_tile t, tally_word *state, const meal *m, summand s) {
  if (!m->masked && t.rows < TALLY_PAIRED_ROWS) {
    if (t.rows == 2 && !reads_b(&s))
      sum_pairs(t, 2, state, m, s);
    else if (t.rows == 3 && !reads_b(&s))
      sum_pairs(t, 3, state, m, s);
    else
      sum_pairs(t, t.rows, state, m, s);
    return;
  }
  for (int64_t l = 0; l < way_gap(&t, WAYS); l++) {
    const ways all = {&t, l, WAYS};
    way_totals totals = {s};
    go_along(all, m, LANES, take_terms, &totals);
    settle(state, all, totals.of, plus, s.real);
  }
}

TALLY_INLINE void add(const tally_feed *feed, const tally_strip_tile *tile, bool real, tally_op op,
                      tally_diet diet, bool along) {
  const meal m = meal_of(feed, tile, along ? tile->rows : tile->lanes, diet);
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
  for (int64_t l = 0; l < t.lanes; l++)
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
