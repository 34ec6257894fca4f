/* Adds elements in slots to a state that no other thread is using. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_FEED_H
#define TALLY_OFFLOAD_KERNELS_TABLES_FEED_H

#include "offload/kernels/tables/state.h"
#include "ops/primitives.h"

/* What a thread has of one accumulator's operands. */
typedef struct operands {
  optional_slot mask, values;
  tally_element extras; /* but for its `i` */
  visit mine;
} operands;

TALLY_INLINE operands operands_of(const tally_cell_plan *plan,
                                  const tally_cell_accumulator *accumulator, tile slots,
                                  visit mine) {
  return (operands){tile_optional(slots, accumulator->mask),
                    tile_optional(slots, accumulator->value),
                    {.tile = slots.words,
                     .slots = plan->lists + accumulator->extras,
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
      tally_form_add(&form, NULL, held, tally_word_at(from->values.words + i), (tally_element){0});
  state[0] = held[0];
  if (two) state[1] = held[1];
}

/* Any primitive. */
TALLY_INLINE void feed_each(const tally_cell_plan *plan, const tally_cell_accumulator *accumulator,
                            const operands *from, int64_t block_id, tally_word *state) {
  TALLY_ROLLED
  for (int32_t i = from->mine.first; i < from->mine.end; i += from->mine.step) {
    if (!is_selected(from->mask, i)) continue;
    const tally_cell_accumulator *own = OPAQUE(accumulator);
    const tally_form *form = &own->form;
    const tally_word value = from->values.present ? from->values.words[i] : tally_word_real(1);
    tally_element element = element_at(from, i);
    const int32_t indices = plan->index * element.slot_words;
    if (tally_form_needs_position(form)) element.index = element.tile + indices + i;
    element.index_pitch = element.slot_words;
    element.block_id = block_id;
    tally_form_add(form, pairs_of(plan, own), state, value, element);
  }
}

TALLY_INLINE void feed_state(const tally_cell_plan *plan, tile slots, visit mine, int64_t block_id,
                             tally_word *state) {
  TALLY_ROLLED
  for (int32_t f = 0; f < plan->naccumulators; f++) {
    const tally_cell_accumulator accumulator = plan->accumulators[f];
    const tally_form form = accumulator.form;
    mine.first = opaque(mine.first);
    const operands from = operands_of(plan, &accumulator, slots, mine);
    tally_word *own = state + accumulator.offset;
    if (form.primitive == TALLY_ADD && form.real)
      feed_real_sum(&from, own);
    else if (form.primitive == TALLY_ADD)
      feed_scalar((tally_form){TALLY_ADD, false}, &from, own);
    else if (form.primitive == TALLY_RANGE)
      feed_scalar((tally_form){TALLY_RANGE, form.real}, &from, own);
    else if (form.primitive == TALLY_PRODUCT)
      feed_scalar((tally_form){TALLY_PRODUCT, form.real}, &from, own);
    else
      feed_each(plan, &plan->accumulators[f], &from, block_id, own);
  }
}

#endif
