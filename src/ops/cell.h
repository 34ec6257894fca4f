/* Adds one element to an accumulator's state. It is the general path of axis and keyed reductions,
 * where neighbouring elements may belong to different cells. */
#ifndef TALLY_OPS_CELL_H
#define TALLY_OPS_CELL_H

#include "ops/accumulator.h"

/* Element `i` of a tile. Extra e is `extras[e][i]`, or on a device word `i` of slot `slots[e]`. */
typedef struct tally_element {
  const tally_word *const *extras;
  int64_t i;
  const tally_word *tile;
  const int32_t *slots;
  int32_t slot_words;
} tally_element;

TALLY_INLINE tally_word tally_element_extra(tally_element element, int extra) {
  if (!element.tile) return element.extras[extra][element.i];
  const int32_t first = element.slots[extra] * element.slot_words;
  return element.tile[first + element.i];
}

TALLY_INLINE tally_sum tally_element_mean(tally_element element, int column) {
  return (tally_sum){tally_element_extra(element, column).real, 0};
}

/* A merge with the state of the element alone. */
TALLY_INLINE void tally_cell_add_moments(const tally_form *form, const tally_pair *pairs,
                                         tally_sum *state, double weight, tally_element element) {
  const tally_blend blend = tally_blend_of(state[0].high, weight);
  tally_sum *means = state + tally_moments_mean(0);
  for (int p = 0; p < form->npairs; p++) {
    const tally_pair of = pairs[p];
    tally_sum *product = state + tally_moments_product(form->nextras, p);
    *product = tally_blend_product(
        blend, tally_sum_at(product), (tally_sum){0, 0},
        tally_mean_gap(tally_sum_at(means + of.a), tally_element_mean(element, of.a)),
        tally_mean_gap(tally_sum_at(means + of.b), tally_element_mean(element, of.b)));
  }
  for (int c = 0; c < form->nextras; c++)
    means[c] = tally_blend_mean(blend, tally_sum_at(means + c), tally_element_mean(element, c));
  state[0] = tally_weight_add(tally_sum_at(state), weight);
}

/* A sum, a product or a range. */
TALLY_INLINE void tally_cell_add_scalar(const tally_form *form, tally_word *state,
                                        tally_word value) {
  if (form->primitive == TALLY_RANGE) {
    const tally_word keys[TALLY_RANGE_WORDS] = {{tally_key(value, form->real, false)},
                                                {tally_key(value, form->real, true)}};
    for (int k = 0; k < TALLY_RANGE_WORDS; k++)
      state[k].integer = tally_key_merge(state[k].integer, keys[k].integer);
  } else if (!form->real) {
    state->integer = form->primitive == TALLY_ADD ? tally_wrap_add(state->integer, value.integer)
                                                  : tally_wrap_mul(state->integer, value.integer);
  } else if (form->primitive == TALLY_ADD) {
    *(tally_sum *)state = tally_sum_add(tally_sum_at(state), value.real);
  } else {
    *(tally_product *)state =
        tally_product_merge(tally_product_at(state), tally_product_of(value.real));
  }
}

/* Any number of threads may add to a `shared` state at once. */
TALLY_INLINE void tally_cell_add_exact(const tally_form *form, tally_word *state, bool shared,
                                       double value, tally_element element) {
  const double y = form->nextras > 0 ? tally_element_extra(element, 0).real : 0;
  const double z = form->nextras > 1 ? tally_element_extra(element, 1).real : 0;
  tally_exact_add((tally_exact){state, tally_form_factors(form), shared}, value, y, z);
}

TALLY_INLINE int64_t tally_cell_place_key(const tally_form *form, tally_word value) {
  return tally_key(value, form->real, form->primitive == TALLY_ARGMAX);
}

/* Most elements fail this test, and so need no index. */
TALLY_INLINE bool tally_cell_may_take(const tally_word *state, int64_t key) {
  return !state[TALLY_PLACE_FOUND].integer || key <= state[TALLY_PLACE_KEY].integer;
}

/* `place` has the words of a position's state up to its payload. */
TALLY_INLINE void tally_cell_add_place(const tally_form *form, tally_word *state,
                                       const tally_word *place, tally_element element) {
  if (!tally_place_beats(place, state, form->ndims)) return;
  const int payload = tally_place_payload(form->ndims);
  for (int w = 0; w < payload; w++) state[w] = place[w];
  for (int e = 0; e < form->nextras; e++) state[payload + e] = tally_element_extra(element, e);
}

#endif
