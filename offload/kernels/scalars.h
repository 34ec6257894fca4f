/* Accumulates in registers the primitives that interface/tuning.h calls scalars. Axis and keyed
 * reductions use these loops. Whole ones have unrolled ones, and share the states. */
#ifndef TALLY_OFFLOAD_KERNELS_SCALARS_H
#define TALLY_OFFLOAD_KERNELS_SCALARS_H

#include "offload/interface/tuning.h"
#include "offload/kernels/tile/slots.h"

/* A thread's elements of a tile. If they are `sorted`, its turns are places in `order`. */
typedef struct element_list {
  thread_elements turns;
  bool sorted;
  const uint16_t *order;
} element_list;

TALLY_INLINE int32_t listed_element(element_list list, int32_t turn) {
  return list.sorted ? list.order[turn] : turn;
}

typedef struct scalar_state {
  tally_word word[TALLY_SCALAR_WORDS];
} scalar_state;

TALLY_INLINE scalar_state empty_scalar(tally_form form) {
  const tally_word identity = tally_form_identity(&form);
  return (scalar_state){{identity, identity}};
}

/* A thread has few enough elements of a tile for a plain sum. Only its total is compensated. */
TALLY_INLINE double plain_sum(optional_slot mask, const tally_word *values, element_list mine) {
  double sum = 0;
  if (!mask.present && mine.sorted) {
    const int32_t step = mine.turns.step;
    const uint16_t *end = mine.order + mine.turns.end;
    const uint16_t *at = mine.order + mine.turns.first;
    TALLY_ROLLED
    for (const uint16_t *next = at + step; next < end; at = next + step, next = at + step)
      sum += values[*at].real + values[*next].real;
    return at < end ? sum + values[*at].real : sum;
  }
  if (!mask.present) {
#pragma unroll 2
    for (int32_t k = mine.turns.first; k < mine.turns.end; k += mine.turns.step)
      sum += values[k].real;
    return sum;
  }
  TALLY_ROLLED
  for (int32_t k = mine.turns.first; k < mine.turns.end; k += mine.turns.step) {
    const int32_t i = listed_element(mine, k);
    if (is_selected(mask, i)) sum += values[i].real;
  }
  return sum;
}

/* Significands are below 2, so this many can be multiplied before their product is normalised. */
enum { PLAIN_FACTORS = 1000 };

TALLY_INLINE tally_product multiply_reals(tally_product so_far, optional_slot mask,
                                          const tally_word *values, element_list mine) {
  double significand = tally_significand(so_far);
  int64_t exponent = so_far.exponent;
  TALLY_ROLLED
  for (int32_t k = mine.turns.first; k < mine.turns.end; k += mine.turns.step) {
    const int32_t i = listed_element(mine, k);
    if (!is_selected(mask, i)) continue;
    const tally_product factor = tally_product_of(values[i].real);
    significand *= tally_significand(factor);
    exponent = tally_wrap_add(exponent, factor.exponent);
  }
  return tally_normalise(significand, exponent);
}

/* Compares reals as ordered integers. That order puts every NaN beyond an infinity, so only the two
 * extremes need to reach the state. */
TALLY_INLINE void add_extremes(bool real, optional_slot mask, const tally_word *values,
                               element_list mine, scalar_state *state) {
  int64_t lowest = INT64_MAX;
  int64_t highest = INT64_MIN;
#pragma unroll 2
  for (int32_t k = mine.turns.first; k < mine.turns.end; k += mine.turns.step) {
    const int32_t i = listed_element(mine, k);
    const int64_t ordered = real ? tally_order_bits(values[i].integer) : values[i].integer;
    const bool selected = is_selected(mask, i);
    if (selected && ordered < lowest) lowest = ordered;
    if (selected && ordered > highest) highest = ordered;
  }
  if (lowest > highest) return;
  const tally_form form = {TALLY_RANGE, real};
  const tally_element none = {0};
  tally_form_add(&form, NULL, state->word, tally_order_decode(lowest, real, false), none);
  tally_form_add(&form, NULL, state->word, tally_order_decode(highest, real, false), none);
}

/* The form is a constant, so the state can be held in registers meanwhile. */
TALLY_INLINE void add_form(tally_form form, optional_slot mask, const tally_word *values,
                           element_list mine, tally_word *state) {
  const bool two = tally_form_words(&form) == 2;
  scalar_state held = {{state[0], state[two]}};
  if (form.primitive == TALLY_ADD && form.real) {
    *(tally_sum *)held.word = tally_sum_add(tally_sum_at(held.word), plain_sum(mask, values, mine));
  } else if (form.primitive == TALLY_PRODUCT && form.real &&
             mine.turns.end - mine.turns.first <= PLAIN_FACTORS * mine.turns.step) {
    *(tally_product *)held.word = multiply_reals(tally_product_at(held.word), mask, values, mine);
  } else if (form.primitive == TALLY_RANGE) {
    add_extremes(form.real, mask, values, mine, &held);
  } else {
    TALLY_ROLLED
    for (int32_t k = mine.turns.first; k < mine.turns.end; k += mine.turns.step) {
      const int32_t i = listed_element(mine, k);
      if (is_selected(mask, i))
        tally_form_add(&form, NULL, held.word, tally_word_at(values + i), (tally_element){0});
    }
  }
  state[0] = held.word[0];
  if (two) state[1] = held.word[1];
}

/* The two functions below branch to a copy of their work for each scalar primitive. With a
 * primitive that is known only at run time, the state would have to be in memory. */

/* Adds the thread's selected elements to a state. Does nothing, and returns false, if the primitive
 * is not a scalar. */
TALLY_INLINE bool add_to_scalar(tally_form form, optional_slot mask, const tally_word *values,
                                element_list mine, tally_word *state) {
#define ADD_ROW(name, sink, atomic)                                                                \
  if ((sink) == TALLY_SINK_SCALARS && form.primitive == (name)) {                                  \
    if (form.real) add_form((tally_form){name, true}, mask, values, mine, state);                  \
    if (!form.real) add_form((tally_form){name, false}, mask, values, mine, state);                \
    return true;                                                                                   \
  }
  TALLY_TUNED_PRIMITIVES(ADD_ROW)
#undef ADD_ROW
  return false;
}

TALLY_INLINE scalar_state merge_scalar(tally_form form, scalar_state into, scalar_state from) {
#define MERGE_ROW(name, sink, atomic)                                                              \
  if ((sink) == TALLY_SINK_SCALARS && form.primitive == (name)) {                                  \
    tally_form_merge(&(tally_form){name, form.real}, NULL, into.word, from.word);                  \
    return into;                                                                                   \
  }
  TALLY_TUNED_PRIMITIVES(MERGE_ROW)
#undef MERGE_ROW
  TALLY_UNREACHABLE();
}

#endif
