/* Minima, maxima and their positions.
 *
 * Each value is turned into an integer, its order code, and the lowest code wins. That one rule
 * orders -0 below +0, lets NaN beat everything, and serves minima and maxima of both reals and
 * integers. */
#ifndef TALLY_OPS_EXTREME_H
#define TALLY_OPS_EXTREME_H

#include "ops/form.h"

/* Maps the bits of a double to an integer with the same order, and back. */
TALLY_INLINE int64_t tally_order_bits(int64_t bits) { return bits ^ (bits >> 63 & INT64_MAX); }

TALLY_INLINE int64_t tally_order_code(tally_word value, bool real, bool maximum) {
  if (real && __builtin_isnan(value.real)) return INT64_MIN;
  const int64_t ordered = real ? tally_order_bits(value.integer) : value.integer;
  return maximum ? ~ordered : ordered;
}

TALLY_INLINE tally_word tally_order_decode(int64_t code, bool real, bool maximum) {
  const int64_t ordered = maximum ? ~code : code;
  return tally_word_integer(real ? tally_order_bits(ordered) : ordered);
}

/* The code of no element, for minima and maxima alike: that of an infinity or an integer extreme.
 */
TALLY_INLINE int64_t tally_order_empty(bool real) {
  return real ? tally_bits(__builtin_inf()) : INT64_MAX;
}

TALLY_INLINE int64_t tally_order_merge(int64_t a, int64_t b) { return a < b ? a : b; }

/* The primitive TALLY_RANGE. Its state is the codes of the minimum and the maximum. */

enum { TALLY_RANGE_MIN, TALLY_RANGE_MAX, TALLY_RANGE_WORDS };

TALLY_INLINE int tally_range_words(const tally_form *form) {
  (void)form;
  return TALLY_RANGE_WORDS;
}

TALLY_INLINE tally_word tally_range_identity(const tally_form *form) {
  return tally_word_integer(tally_order_empty(form->real));
}

TALLY_INLINE void tally_range_state_merge(const tally_form *form, const tally_pair *pairs,
                                          tally_word *into, const tally_word *from) {
  (void)form, (void)pairs;
  for (int w = 0; w < TALLY_RANGE_WORDS; w++)
    into[w].integer = tally_order_merge(into[w].integer, from[w].integer);
}

TALLY_INLINE void tally_range_state_add(const tally_form *form, const tally_pair *pairs,
                                        tally_word *state, tally_word value,
                                        tally_element element) {
  (void)element;
  const tally_word alone[TALLY_RANGE_WORDS] = {{tally_order_code(value, form->real, false)},
                                               {tally_order_code(value, form->real, true)}};
  tally_range_state_merge(form, pairs, state, alone);
}

TALLY_INLINE tally_word tally_range_state_read(const tally_form *form, const tally_pair *pairs,
                                               const tally_reading *reading, bool real,
                                               const tally_word *state) {
  (void)pairs, (void)real;
  const bool maximum = reading->kind == TALLY_READ_MAX;
  return tally_order_decode(state[maximum ? TALLY_RANGE_MAX : TALLY_RANGE_MIN].integer, form->real,
                            maximum);
}

/* The primitives TALLY_ARGMIN and TALLY_ARGMAX. */

/* The words of a position's state. After the code come one global index per dimension, the block's
 * id, and the values that `at` asks for. All zero is no position. */
enum { TALLY_POSITION_FOUND, TALLY_POSITION_CODE, TALLY_POSITION_INDEX };

TALLY_INLINE int tally_position_block_id(int ndims) { return TALLY_POSITION_INDEX + ndims; }
TALLY_INLINE int tally_position_payload(int ndims) { return TALLY_POSITION_INDEX + ndims + 1; }

/* Whether `a` wins over `b`: by code, then global index, then block id. Early returns would leave
 * undefined values on some paths, to which a GPU's compiler gives registers for the whole kernel.
 */
TALLY_INLINE bool tally_position_beats(const tally_word *a, const tally_word *b, int ndims) {
  bool lower = false;
  for (int i = tally_position_block_id(ndims); i >= TALLY_POSITION_CODE; i--)
    lower = a[i].integer == b[i].integer ? lower : a[i].integer < b[i].integer;
  return a[TALLY_POSITION_FOUND].integer && (lower || !b[TALLY_POSITION_FOUND].integer);
}

TALLY_INLINE int tally_position_words(const tally_form *form) {
  return tally_position_payload(form->ndims) + form->nextras;
}

/* Whether an element with this code may win. Most cannot, and so need no index. */
TALLY_INLINE bool tally_position_may_lose_to(const tally_word *state, int64_t code) {
  return !state[TALLY_POSITION_FOUND].integer || code <= state[TALLY_POSITION_CODE].integer;
}

/* Makes the element the state's position if it wins. Ties go as in tally_position_beats, but
 * calling that would need the element's whole position in a GPU's registers. */
TALLY_INLINE void tally_position_consider(const tally_form *form, tally_word *state, int64_t code,
                                          tally_element element) {
  if (!tally_position_may_lose_to(state, code)) return;
  const int id = tally_position_block_id(form->ndims);
  if (state[TALLY_POSITION_FOUND].integer && code == state[TALLY_POSITION_CODE].integer) {
    bool lower = element.block_id < state[id].integer;
    TALLY_ROLLED
    for (int d = form->ndims - 1; d >= 0; d--) {
      const int64_t index = tally_element_index(element, d);
      const int64_t held = state[TALLY_POSITION_INDEX + d].integer;
      lower = index == held ? lower : index < held;
    }
    if (!lower) return;
  }
  state[TALLY_POSITION_FOUND].integer = true;
  state[TALLY_POSITION_CODE].integer = code;
  state[id].integer = element.block_id;
  TALLY_ROLLED
  for (int d = 0; d < form->ndims; d++)
    state[TALLY_POSITION_INDEX + d].integer = tally_element_index(element, d);
  TALLY_ROLLED
  for (int e = 0; e < form->nextras; e++)
    state[tally_position_payload(form->ndims) + e] = tally_element_extra(element, e);
}

TALLY_INLINE void tally_argmin_state_add(const tally_form *form, const tally_pair *pairs,
                                         tally_word *state, tally_word value,
                                         tally_element element) {
  (void)pairs;
  tally_position_consider(form, state, tally_order_code(value, form->real, false), element);
}

TALLY_INLINE void tally_argmax_state_add(const tally_form *form, const tally_pair *pairs,
                                         tally_word *state, tally_word value,
                                         tally_element element) {
  (void)pairs;
  tally_position_consider(form, state, tally_order_code(value, form->real, true), element);
}

TALLY_INLINE void tally_position_state_merge(const tally_form *form, const tally_pair *pairs,
                                             tally_word *into, const tally_word *from) {
  (void)pairs;
  if (!tally_position_beats(from, into, form->ndims)) return;
  for (int w = 0; w < tally_position_words(form); w++) into[w] = from[w];
}

TALLY_INLINE tally_word tally_position_state_read(const tally_form *form, const tally_pair *pairs,
                                                  const tally_reading *reading, bool real,
                                                  const tally_word *state) {
  (void)pairs;
  if (reading->kind == TALLY_READ_FOUND) return state[TALLY_POSITION_FOUND];
  if (real && !state[TALLY_POSITION_FOUND].integer) return tally_word_real(__builtin_nan(""));
  return state[tally_position_payload(form->ndims) + reading->item];
}

#endif
