/* Sinks of sums, products and ranges. The partial holds the accumulators' own states. */
#ifndef TALLY_OFFLOAD_KERNELS_WHOLE_SCALARS_H
#define TALLY_OFFLOAD_KERNELS_WHOLE_SCALARS_H

#include "offload/kernels/whole/partials.h"

typedef struct scalar {
  tally_word word[TALLY_SCALAR_WORDS];
} scalar;

/* Merges `from` into one of the partial's scalars. Each call below has a constant primitive, which
 * leaves out the merges that index their states at run time. */
TALLY_INLINE void merge_scalar(tally_sink_input input, tally_partial *partial, int number,
                               scalar from) {
  const int first = number * TALLY_SCALAR_WORDS;
  scalar into = {{partial->word[first], partial->word[first + 1]}};
  if (input.primitive == TALLY_ADD)
    tally_form_merge(&(tally_form){TALLY_ADD, input.real}, NULL, into.word, from.word);
  else if (input.primitive == TALLY_RANGE)
    tally_form_merge(&(tally_form){TALLY_RANGE, input.real}, NULL, into.word, from.word);
  else
    tally_form_merge(&(tally_form){TALLY_PRODUCT, input.real}, NULL, into.word, from.word);
  partial->word[first] = into.word[0];
  partial->word[first + 1] = into.word[1];
}

TALLY_INLINE scalar empty_scalar(tally_primitive primitive, bool real) {
  const tally_word identity = tally_form_identity(&(tally_form){primitive, real});
  return (scalar){{identity, identity}};
}

/* A sum or a product of integers, by the operation `op`. */
TALLY_INLINE scalar chain(tally_op op, scalar total, optional_slot mask, const tally_word *values,
                          visit mine) {
#pragma unroll 2
  for (int32_t i = mine.first; i < mine.end; i += mine.step) {
    const tally_word value = tally_word_at(values + i);
    const tally_word next = tally_op_apply(op, total.word[0], value, value);
    if (is_selected(mask, i)) total.word[0] = next;
  }
  return total;
}

TALLY_INLINE scalar real_product(optional_slot mask, const tally_word *values, visit mine) {
  tally_product product = {0};
#pragma unroll 1
  for (int32_t i = mine.first; i < mine.end; i += mine.step)
    product =
        tally_product_merge(product, tally_product_of(is_selected(mask, i) ? values[i].real : 1));
  return (scalar){{{product.significand}, {product.exponent}}};
}

/* Ordered bits put every NaN beyond an infinity, so only the two extremes need become keys. */
TALLY_INLINE scalar range(bool real, optional_slot mask, const tally_word *values, visit mine) {
  int64_t lowest = INT64_MAX;
  int64_t highest = INT64_MIN;
#pragma unroll 2
  for (int32_t i = mine.first; i < mine.end; i += mine.step) {
    const int64_t ordered = real ? tally_order_bits(values[i].integer) : values[i].integer;
    const bool selected = is_selected(mask, i);
    if (selected && ordered < lowest) lowest = ordered;
    if (selected && ordered > highest) highest = ordered;
  }
  scalar keys = empty_scalar(TALLY_RANGE, real);
  if (lowest > highest) return keys;
  const tally_word low = tally_key_value(lowest, real, false);
  const tally_word high = tally_key_value(highest, real, false);
  keys.word[TALLY_RANGE_MIN].integer =
      tally_key_merge(tally_key(low, real, false), tally_key(high, real, false));
  keys.word[TALLY_RANGE_MAX].integer =
      tally_key_merge(tally_key(low, real, true), tally_key(high, real, true));
  return keys;
}

/* The state of the visited elements alone. */
TALLY_INLINE scalar reduce_scalar(tally_sink_input input, tile slots, visit mine) {
  const optional_slot mask = tile_optional(slots, input.mask);
  const tally_word *values = tile_slot(slots, input.value);
  const scalar empty = empty_scalar(input.primitive, input.real);
  if (input.primitive == TALLY_RANGE)
    return input.real ? range(true, mask, values, mine) : range(false, mask, values, mine);
  if (input.primitive == TALLY_ADD)
    return input.real ? chain(TALLY_OP_ADD, empty, mask, values, mine)
                      : chain(TALLY_OP_IADD, empty, mask, values, mine);
  return input.real ? real_product(mask, values, mine)
                    : chain(TALLY_OP_IMUL, empty, mask, values, mine);
}

TALLY_INLINE void clear_scalars(const tally_whole_sink *sink, tally_partial *partial) {
  TALLY_UNROLL
  for (int w = 0; w < TALLY_SCALARS * TALLY_SCALAR_WORDS; w++) {
    const tally_sink_input input = sink->input[w / TALLY_SCALAR_WORDS];
    partial->word[w] = empty_scalar(input.primitive, input.real).word[0];
  }
}

TALLY_INLINE void feed_scalars(const tally_whole_sink *sink, tile slots, visit mine,
                               tally_partial *partial) {
  TALLY_UNROLL
  for (int s = 0; s < TALLY_SCALARS; s++)
    if (s < sink->count)
      merge_scalar(sink->input[s], partial, s, reduce_scalar(sink->input[s], slots, mine));
}

TALLY_INLINE void merge_scalars(const tally_whole_sink *sink, tally_partial *into,
                                stored_partial from) {
  TALLY_UNROLL
  for (int s = 0; s < TALLY_SCALARS; s++)
    if (s < sink->count)
      merge_scalar(sink->input[s], into, s,
                   (scalar){{stored_word(from, s * TALLY_SCALAR_WORDS),
                             stored_word(from, s * TALLY_SCALAR_WORDS + 1)}});
}

#endif
