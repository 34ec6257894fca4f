/* Accumulates in registers the primitives that interface/tuning.h calls scalars. Whole, axis and
 * keyed reductions all use these loops. */
#ifndef TALLY_OFFLOAD_KERNELS_SCALARS_H
#define TALLY_OFFLOAD_KERNELS_SCALARS_H

#include "offload/interface/tuning.h"
#include "offload/kernels/tile/slots.h"

typedef struct scalar_state {
  tally_word word[TALLY_SCALAR_WORDS];
} scalar_state;

TALLY_INLINE scalar_state empty_scalar(tally_form form) {
  const tally_word identity = tally_form_identity(&form);
  return (scalar_state){{identity, identity}};
}

/* A thread has few enough elements of a tile for a plain sum. Only its total is compensated. */
TALLY_INLINE void add_reals(optional_slot mask, const tally_word *values, thread_elements mine,
                            scalar_state *state) {
  double sum = 0;
#pragma unroll 2
  for (int32_t i = mine.first; i < mine.end; i += mine.step) {
    const double next = sum + values[i].real;
    if (is_selected(mask, i)) sum = next;
  }
  *(tally_sum *)state->word = tally_sum_add(tally_sum_at(state->word), sum);
}

/* Compares reals as ordered integers. That order puts every NaN beyond an infinity, so only the two
 * extremes need to reach the state. */
TALLY_INLINE void add_extremes(bool real, optional_slot mask, const tally_word *values,
                               thread_elements mine, scalar_state *state) {
  int64_t lowest = INT64_MAX;
  int64_t highest = INT64_MIN;
#pragma unroll 2
  for (int32_t i = mine.first; i < mine.end; i += mine.step) {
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
                           thread_elements mine, tally_word *state) {
  const bool two = tally_form_words(&form) == 2;
  scalar_state held = {{state[0], state[two]}};
  if (form.primitive == TALLY_ADD && form.real) {
    add_reals(mask, values, mine, &held);
  } else if (form.primitive == TALLY_RANGE) {
    add_extremes(form.real, mask, values, mine, &held);
  } else {
    TALLY_ROLLED
    for (int32_t i = mine.first; i < mine.end; i += mine.step)
      if (is_selected(mask, i))
        tally_form_add(&form, NULL, held.word, tally_word_at(values + i), (tally_element){0});
  }
  state[0] = held.word[0];
  if (two) state[1] = held.word[1];
}

/* The two functions below branch to a copy of their work for each scalar primitive. With a
 * primitive that is known only at run time, the state would have to be in memory. */

/* Adds the thread's selected elements to a state. Does nothing, and returns false, if the primitive
 * is not a scalar. */
TALLY_INLINE bool add_to_scalar(tally_form form, optional_slot mask, const tally_word *values,
                                thread_elements mine, tally_word *state) {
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
