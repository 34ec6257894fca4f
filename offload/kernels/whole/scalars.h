/* Sinks of sums, products and ranges. The bank holds the accumulators' own states. */
#ifndef TALLY_OFFLOAD_KERNELS_WHOLE_SCALARS_H
#define TALLY_OFFLOAD_KERNELS_WHOLE_SCALARS_H

#include "offload/kernels/whole/partials.h"

typedef struct scalar {
  tally_word word[TALLY_SCALAR_WORDS];
} scalar;

/* Merges `from` into one of the bank's scalars. Each call below has a constant primitive, which
 * leaves out the merges that index their states at run time. */
TALLY_INLINE void merge_scalar(tally_feed feed, tally_bank *bank, int number, scalar from) {
  const int first = number * TALLY_SCALAR_WORDS;
  scalar into = {{bank->word[first], bank->word[first + 1]}};
  if (feed.primitive == TALLY_ADD)
    tally_form_merge(&(tally_form){TALLY_ADD, feed.real}, NULL, into.word, from.word);
  else if (feed.primitive == TALLY_RANGE)
    tally_form_merge(&(tally_form){TALLY_RANGE, feed.real}, NULL, into.word, from.word);
  else
    tally_form_merge(&(tally_form){TALLY_PRODUCT, feed.real}, NULL, into.word, from.word);
  bank->word[first] = into.word[0];
  bank->word[first + 1] = into.word[1];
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
TALLY_INLINE scalar reduce_scalar(tally_feed feed, tile slots, visit mine) {
  const optional_slot mask = tile_optional(slots, feed.mask);
  const tally_word *values = tile_slot(slots, feed.value);
  const scalar empty = empty_scalar(feed.primitive, feed.real);
  if (feed.primitive == TALLY_RANGE)
    return feed.real ? range(true, mask, values, mine) : range(false, mask, values, mine);
  if (feed.primitive == TALLY_ADD)
    return feed.real ? chain(TALLY_OP_ADD, empty, mask, values, mine)
                     : chain(TALLY_OP_IADD, empty, mask, values, mine);
  return feed.real ? real_product(mask, values, mine)
                   : chain(TALLY_OP_IMUL, empty, mask, values, mine);
}

TALLY_INLINE void clear_scalars(const tally_sink *sink, tally_bank *bank) {
  TALLY_UNROLL
  for (int w = 0; w < TALLY_SCALARS * TALLY_SCALAR_WORDS; w++) {
    const tally_feed feed = sink->feed[w / TALLY_SCALAR_WORDS];
    bank->word[w] = empty_scalar(feed.primitive, feed.real).word[0];
  }
}

TALLY_INLINE void feed_scalars(const tally_sink *sink, tile slots, visit mine, tally_bank *bank) {
  TALLY_UNROLL
  for (int s = 0; s < TALLY_SCALARS; s++)
    if (s < sink->count)
      merge_scalar(sink->feed[s], bank, s, reduce_scalar(sink->feed[s], slots, mine));
}

TALLY_INLINE void merge_scalars(const tally_sink *sink, tally_bank *into, stored_bank from) {
  TALLY_UNROLL
  for (int s = 0; s < TALLY_SCALARS; s++)
    if (s < sink->count)
      merge_scalar(sink->feed[s], into, s,
                   (scalar){{stored_word(from, s * TALLY_SCALAR_WORDS),
                             stored_word(from, s * TALLY_SCALAR_WORDS + 1)}});
}

#endif
