/* Adds elements in slots to a state that no other thread is using. */
#ifndef TALLY_OFFLOAD_TABLES_KERNELS_FEED_H
#define TALLY_OFFLOAD_TABLES_KERNELS_FEED_H

#include "offload/tables/kernels/state.h"
#include "ops/cell.h"

/* What a thread has of one accumulator's operands. */
typedef struct operands {
  optional_slot mask, values;
  tally_element extras; /* but for its `i` */
  visit mine;
} operands;

TALLY_INLINE operands operands_of(const tally_cell_program *program, const tally_cell_feed *feed,
                                  tile slots, visit mine) {
  return (operands){tile_optional(slots, feed->mask),
                    tile_optional(slots, feed->value),
                    {.tile = slots.words,
                     .slots = program->lists + feed->extras,
                     .slot_words = slot_offset(slots, 1)},
                    mine};
}

TALLY_INLINE tally_element element_at(const operands *from, int32_t i) {
  tally_element element = from->extras;
  element.i = i;
  return element;
}

/* A visit is short enough for a plain sum. */
TALLY_INLINE void feed_real_sum(const operands *from, tally_word *state) {
  double sum = 0;
#pragma unroll 2
  for (int32_t i = from->mine.first; i < from->mine.end; i += from->mine.step)
    if (is_selected(from->mask, i)) sum += from->values.words[i].real;
  *(tally_sum *)state = tally_sum_add(tally_sum_at(state), sum);
}

/* With a constant primitive, the state stays in registers. */
TALLY_INLINE void feed_scalar(tally_form form, const operands *from, tally_word *state) {
  const bool two = tally_form_words(&form) == 2;
  tally_word held[2] = {state[0], state[two]};
  TALLY_ROLLED
  for (int32_t i = from->mine.first; i < from->mine.end; i += from->mine.step)
    if (is_selected(from->mask, i))
      tally_cell_add_scalar(&form, held, tally_word_at(from->values.words + i));
  state[0] = held[0];
  if (two) state[1] = held[1];
}

/* The element may take the place, going by its key. Ties go as in tally_place_beats, which would
 * need both places in registers. */
TALLY_INLINE void offer_place(const tally_form *form, const tally_word *indices, int64_t block_id,
                              int64_t key, tally_element element, tally_word *state) {
  const int32_t id = tally_place_block_id(form->ndims);
  if (state[TALLY_PLACE_FOUND].integer && key == state[TALLY_PLACE_KEY].integer) {
    bool lower = block_id < state[id].integer;
    TALLY_ROLLED
    for (int d = form->ndims - 1; d >= 0; d--) {
      const int64_t index = indices[(int64_t)(d * element.slot_words) + element.i].integer;
      const int64_t held = state[TALLY_PLACE_INDEX + d].integer;
      lower = index == held ? lower : index < held;
    }
    if (!lower) return;
  }
  state[TALLY_PLACE_FOUND].integer = true;
  state[TALLY_PLACE_KEY].integer = key;
  state[id].integer = block_id;
  TALLY_ROLLED
  for (int d = 0; d < form->ndims; d++)
    state[TALLY_PLACE_INDEX + d] = indices[(int64_t)(d * element.slot_words) + element.i];
  TALLY_ROLLED
  for (int e = 0; e < form->nextras; e++)
    state[tally_place_payload(form->ndims) + e] = tally_element_extra(element, e);
}

/* Moments, positions and exact sums. */
TALLY_INLINE void feed_each(const tally_cell_program *program, const tally_cell_feed *feed,
                            const operands *from, int64_t block_id, tally_word *state) {
  TALLY_ROLLED
  for (int32_t i = from->mine.first; i < from->mine.end; i += from->mine.step) {
    if (!is_selected(from->mask, i)) continue;
    const tally_cell_feed *own = AFRESH(feed);
    const tally_form *form = &own->form;
    const tally_word value = from->values.present ? from->values.words[i] : tally_word_real(1);
    const tally_element element = element_at(from, i);
    if (form->primitive == TALLY_MOMENTS) {
      tally_cell_add_moments(form, pairs_of(program, own), (tally_sum *)state, value.real, element);
    } else if (form->primitive == TALLY_EXACT) {
      tally_cell_add_exact(form, state, false, value.real, element);
    } else {
      const int64_t key = tally_cell_place_key(form, value);
      const int32_t indices = program->index * element.slot_words;
      if (tally_cell_may_take(state, key))
        offer_place(form, element.tile + indices, block_id, key, element, state);
    }
  }
}

TALLY_INLINE void feed_state(const tally_cell_program *program, tile slots, visit mine,
                             int64_t block_id, tally_word *state) {
  TALLY_ROLLED
  for (int32_t f = 0; f < program->nfeeds; f++) {
    const tally_cell_feed feed = program->feeds[f];
    const tally_form form = feed.form;
    mine.first = afresh(mine.first);
    const operands from = operands_of(program, &feed, slots, mine);
    tally_word *own = state + feed.offset;
    if (form.primitive == TALLY_ADD && form.real)
      feed_real_sum(&from, own);
    else if (form.primitive == TALLY_ADD)
      feed_scalar((tally_form){TALLY_ADD, false}, &from, own);
    else if (form.primitive == TALLY_RANGE)
      feed_scalar((tally_form){TALLY_RANGE, form.real}, &from, own);
    else if (form.primitive == TALLY_PRODUCT)
      feed_scalar((tally_form){TALLY_PRODUCT, form.real}, &from, own);
    else
      feed_each(program, &program->feeds[f], &from, block_id, own);
  }
}

#endif
