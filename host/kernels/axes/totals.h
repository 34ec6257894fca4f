/* Sums and products of a band. A tile's rows are totalled on their own before they join what the
 * lanes hold. */
#ifndef TALLY_HOST_KERNELS_AXES_TOTALS_H
#define TALLY_HOST_KERNELS_AXES_TOTALS_H

#include "host/kernels/axes/along.h"
#include "host/kernels/products.h"

/* What a sum's kernel is compiled for. `op` is COPY, or makes the terms from operands a and b. */
typedef struct summand {
  bool real;
  tally_op op;
  bool uniform; /* b is, and has this value */
  integers b;
  watched_sums *watched; /* or NULL */
} summand;

TALLY_INLINE bool reads_b(const summand *s) {
  return s->op != TALLY_OP_COPY && s->op != TALLY_OP_ABS && !s->uniform;
}

/* What a running total starts from. */
TALLY_INLINE integers bias_of(const summand *s) {
  return s->watched ? s->watched->bias : (integers){0};
}

TALLY_INLINE integers add_term(const summand *s, integers total, integers x) {
  total = plus(total, x, s->real);
  if (s->watched) s->watched->bits |= total;
  return total;
}

TALLY_INLINE integers term(const operands *in, const summand *s, int64_t i) {
  return term_of(s->op, values_at(in, i),
                 reads_b(s) ? load_column(in->b + i * in->size, in->size) : s->b);
}

/* Two terms from each of LANES / 2 places that lie `pitch` apart. */
TALLY_INLINE integers term_pairs(const operands *in, const summand *s, int64_t i, int64_t pitch) {
  return term_of(s->op, load_pairs(in->a + i * in->size, pitch * in->size, in->size),
                 reads_b(s) ? load_pairs(in->b + i * in->size, pitch * in->size, in->size) : s->b);
}

/* Converting floats keeps the adders busy, so add_aside gives their sums to the multipliers. */
TALLY_INLINE void add_row(integers *totals, const operands *in, const summand *s, int64_t row) {
  EACH_VECTOR(v) {
    const integers x = term(in, s, row + v * LANES) & ~excluded_from(in, row + v * LANES);
    totals[v] = in->size == sizeof(float) ? (integers)add_aside((reals)x, (reals)totals[v])
                                          : add_term(s, totals[v], x);
  }
}

/* The usual number of rows is unrolled for floats, which are not bound by the caches. */
TALLY_INLINE void sum_across(const tally_band_tile t, tally_word *state, const operands *in,
                             summand s) {
  const bool unrolled = in->size == sizeof(float) && t.rows == TALLY_STREAM_ROWS && in->prefetches;
  for (int64_t l = 0; l < t.lanes; l += REGISTER_LANES) {
    integers totals[REGISTER_VECTORS];
    EACH_VECTOR(v) totals[v] = bias_of(&s);
    if (unrolled && l > 0) {
      TALLY_UNROLL
      for (int64_t r = 0; r < TALLY_STREAM_ROWS; r++) {
        look_ahead(in, l + r * t.pitch, l);
        add_row(totals, in, &s, l + r * t.pitch);
      }
    } else {
      EACH_ROW(row, l, t) {
        look_ahead(in, row, l);
        add_row(totals, in, &s, row);
      }
    }
    EACH_VECTOR(v) {
      tally_word *at = state + l + v * LANES;
      const integers total = minus(totals[v], bias_of(&s));
      store(at, t.fresh ? total : plus(load_integers(at), total, s.real));
    }
  }
}

typedef struct set_totals {
  summand summand;
  integers of[SET_LANES];
} set_totals;

TALLY_INLINE void take_terms(void *accumulators, int64_t w, const operands *in, int64_t i,
                             integers seen) {
  set_totals *totals = accumulators;
  const integers x = term(in, &totals->summand, i) & ~(seen | excluded_from(in, i));
  totals->of[w] = add_term(&totals->summand, totals->of[w], x);
}

/* The totals of LANES lanes, two rows at a time. An odd last row is read with the one before it. */
TALLY_INLINE integers total_pairs(const operands *in, const summand *s, int64_t first,
                                  int64_t pitch, int64_t rows) {
  const integers bias = bias_of(s);
  integers even = bias, odd = bias;
  for (int64_t i = first; i < first + rows - 1; i += 2) {
    even = add_term(s, even, term_pairs(in, s, i, 2 * pitch));
    odd = add_term(s, odd, term_pairs(in, s, i + pitch, 2 * pitch));
  }
  const integers totals =
      plus(minus(firsts(even, odd), bias), minus(seconds(even, odd), bias), s->real);
  if (rows % 2 == 0) return totals;
  const int64_t last = first + rows - 2;
  const integers x =
      seconds(term_pairs(in, s, last, 2 * pitch), term_pairs(in, s, last + pitch, 2 * pitch));
  if (s->watched) add_term(s, bias, x);
  return plus(totals, x, s->real);
}

/* Sums very short rows, a vector of lanes at a time, from four distant parts of the tile in turn.
 * Each lane that is left over fills a vector by itself. A constant `rows` unrolls the loop over
 * them. */
TALLY_INLINE void sum_pairs(const tally_band_tile t, int64_t rows, tally_word *state,
                            const operands *in, summand s) {
  const int64_t vector_bytes = LANES * rows * in->size, whole = t.lanes & -LANES;
  const int64_t gap = (whole / LANES + SET_LANES - 1) / SET_LANES * LANES;
  for (int64_t first = 0; first < gap; first += LANES)
    for (int64_t l = first; l < whole; l += gap) {
      for (int64_t at = 0; at < vector_bytes; at += TALLY_LINE_BYTES)
        tally_prefetch(in->a + l * t.pitch * in->size, tally_wrap_add(t.ahead, at));
      const integers totals = total_pairs(in, &s, l * t.pitch, t.pitch, rows);
      store(state + l, t.fresh ? totals : plus(load_integers(state + l), totals, s.real));
    }
  for (int64_t l = whole; l < t.lanes; l++) {
    const integers before = {t.fresh ? 0 : state[l].integer};
    state[l].integer = plus(before, total_pairs(in, &s, l * t.pitch, 0, rows), s.real)[0];
  }
}

TALLY_INLINE void sum_along(const tally_band_tile t, tally_word *state, const operands *in,
                            summand s) {
  if (!in->masked && t.rows < TALLY_PAIRED_ROWS) {
    if (t.rows == 2 && !reads_b(&s))
      sum_pairs(t, 2, state, in, s);
    else if (t.rows == 3 && !reads_b(&s))
      sum_pairs(t, 3, state, in, s);
    else
      sum_pairs(t, t.rows, state, in, s);
    return;
  }
  for (int64_t l = 0; l < set_gap(&t, SET_LANES); l++) {
    const lane_set all = {&t, l, SET_LANES};
    set_totals totals = {s};
    EACH_MEMBER(w, all) totals.of[w] = bias_of(&s);
    go_along(all, in, LANES, take_terms, &totals);
    EACH_MEMBER(w, all) totals.of[w] = minus(totals.of[w], bias_of(&s));
    fold_into(state, all, totals.of, plus, s.real);
  }
}

TALLY_INLINE void add_terms(const tally_band_sink *sink, const tally_band_tile *tile, summand s,
                            tally_band_input input, bool along) {
  const operands in = operands_of(sink, tile, along ? tile->rows : tile->lanes, input);
  tally_word *state = word_of(sink, tile, TALLY_SUM_PENDING);
  if (reads_b(&s) && sink->uniform) {
    s.uniform = true;
    s.b = load_integers(in.b);
    along ? sum_along(*tile, state, &in, s) : sum_across(*tile, state, &in, s);
  } else {
    along ? sum_along(*tile, state, &in, s) : sum_across(*tile, state, &in, s);
  }
}

TALLY_INLINE void add(const tally_band_sink *sink, const tally_band_tile *tile, bool real,
                      tally_op op, tally_band_input input, bool along) {
  if (real || !sink->watch->limit) {
    add_terms(sink, tile, (summand){real, op}, input, along);
    return;
  }
  /* A cell's rows are spread over at most LANES running totals, or three in total_pairs. Together
   * those may move by no more than the limit for each row. */
  watched_sums watched = watch_sums(sink->watch, tile->rows / tally_max(LANES, 3));
  add_terms(sink, tile, (summand){real, op, .watched = &watched}, input, along);
  note_sums(sink->watch, &watched);
}

#define add_across(...) add(__VA_ARGS__, false)
#define add_along(...) add(__VA_ARGS__, true)

/* The sum of an integer that is the same for the whole tile, as in count(). */
static void add_uniform(const tally_band_sink *sink, const tally_band_tile *tile) {
  const tally_band_tile t = *tile;
  const int64_t value = operand_of(sink, tile, TALLY_EXTRAS)->integer;
  const int64_t total = tally_wrap_mul(value, t.rows);
  tally_watch_note(sink->watch, tally_wrap_add(value, sink->watch->limit));
  tally_word *state = word_of(sink, tile, TALLY_SUM_PENDING);
  for (int64_t l = 0; l < t.lanes; l++)
    state[l].integer = tally_wrap_add(t.fresh ? 0 : state[l].integer, total);
}

TALLY_INLINE void multiply_integers(const tally_band_sink *sink, const tally_band_tile *tile,
                                    bool masked) {
  const tally_word *mask = operand_of(sink, tile, TALLY_MASK);
  const tally_word *x = operand_of(sink, tile, TALLY_VALUE);
  tally_word *state = word_of(sink, tile, 0);
  for (int64_t l = 0; l < tile->lanes; l += LANES) {
    wrapping product = (wrapping)held(tile, state + l, 1);
    EACH_ROW(i, l, *tile)
    product *=
        (wrapping)choose(excluded_at(mask, i, masked), splat_integer(1), load_integers(x + i));
    store(state + l, (integers)product);
  }
}

TALLY_INLINE void multiply_reals(const tally_band_sink *sink, const tally_band_tile *tile,
                                 tally_band_input input) {
  const tally_band_tile t = *tile;
  const operands in = operands_of(sink, tile, t.lanes, input);
  int64_t *significands = &word_of(sink, tile, 0)->integer;
  int64_t *exponents = &word_of(sink, tile, 1)->integer;
  for (int64_t l = 0; l < t.lanes; l += TALLY_GROUP) {
    for (int64_t row = 0; in.prefetches && row < t.rows; row++)
      prefetch_piece(in.a + (l + row * t.pitch) * in.size, distance_at(&in, l),
                     TALLY_GROUP * in.size, l == 0);
    scaled_products products;
    multiply_rows(&products, (factors){in.a + l * in.size, in.mask + (in.masked ? l : 0), t.rows,
                                       t.pitch, in.size, in.masked});
    for (int k = 0; t.fresh && k < TALLY_GROUP; k++) significands[l + k] = exponents[l + k] = 0;
    GROUP_LOOP
    for (int k = 0; k < TALLY_GROUP; k++) {
      const tally_product product =
          times_product((tally_product){significands[l + k], exponents[l + k]}, &products, k);
      significands[l + k] = product.significand;
      exponents[l + k] = product.exponent;
    }
  }
}

static void carry(tally_band_state state, int64_t count, bool first) {
  double *pending = &tally_band_word(state, TALLY_SUM_PENDING)->real;
  double *high = &tally_band_word(state, TALLY_SUM_HIGH)->real;
  double *low = &tally_band_word(state, TALLY_SUM_LOW)->real;
  for (int64_t l = 0; first && l < count; l++) high[l] = low[l] = 0;
#pragma omp simd
  for (int64_t l = 0; l < count; l++) {
    const tally_sum total = tally_sum_add((tally_sum){high[l], low[l]}, pending[l]);
    high[l] = total.high;
    low[l] = total.low;
    pending[l] = 0;
  }
}

INTEGER_KERNELS(add_integers, add, false, TALLY_OP_COPY)
INTEGER_KERNELS(add_integer_sums, add, false, TALLY_OP_IADD)
REAL_KERNELS(add_reals, add, true, TALLY_OP_COPY)
REAL_KERNELS(add_sums, add, true, TALLY_OP_ADD)
REAL_KERNELS(add_magnitudes, add, true, TALLY_OP_ABS)
REAL_KERNELS(add_products, add, true, TALLY_OP_MUL)
BAND_KERNEL(integer_product, multiply_integers, false)
BAND_KERNEL(integer_product_masked, multiply_integers, true)
BAND_KERNEL(real_product, multiply_reals, TALLY_FROM_WORDS)
BAND_KERNEL(real_product_masked, multiply_reals, TALLY_FROM_MASKED_WORDS)
BAND_KERNEL(real_product_floats, multiply_reals, TALLY_FROM_FLOATS)

#define TOTALS_ENTRIES                                                                             \
  .add[TALLY_ADD] = {INTEGER_ENTRY(add_integers), REAL_ENTRY(add_reals)},                          \
  .sum_of = {[TALLY_OP_ADD] = REAL_ENTRY(add_sums),                                                \
             [TALLY_OP_IADD] = INTEGER_ENTRY(add_integer_sums),                                    \
             [TALLY_OP_ABS] = REAL_ENTRY(add_magnitudes),                                          \
             [TALLY_OP_MUL] = REAL_ENTRY(add_products)},                                           \
  .sum_of_uniform = {{{add_uniform, NULL, add_uniform}, {add_uniform, NULL, add_uniform}}},        \
  .add[TALLY_PRODUCT] = {WORD_ENTRY(integer_product),                                              \
                         {{{real_product, real_product_masked, real_product_floats}}}},            \
  .carry = carry

#endif
