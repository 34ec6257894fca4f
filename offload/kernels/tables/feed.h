/* Adds elements in slots to a state that no other thread is using. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_FEED_H
#define TALLY_OFFLOAD_KERNELS_TABLES_FEED_H

#include "offload/kernels/scalars.h"
#include "offload/kernels/tables/state.h"

/* What a thread has of one accumulator's operands. */
typedef struct operand_slots {
  optional_slot mask, values;
  tally_element extras; /* complete but for its `i` */
  thread_elements mine;
} operand_slots;

TALLY_INLINE operand_slots operands_of(const tally_cell_plan *plan,
                                       const tally_cell_accumulator *accumulator, tile slots,
                                       thread_elements mine) {
  return (operand_slots){tile_optional(slots, accumulator->mask),
                         tile_optional(slots, accumulator->value),
                         {.tile = slots.words,
                          .slots = plan->lists + accumulator->extras,
                          .slot_words = slot_offset(slots, 1)},
                         mine};
}

TALLY_INLINE tally_element element_at(const operand_slots *from, int32_t i) {
  tally_element element = from->extras;
  element.i = i;
  return element;
}

/* A primitive that is not a scalar adds one element at a time to its state in memory. */
TALLY_INLINE void feed_each(const tally_cell_plan *plan, const tally_cell_accumulator *accumulator,
                            const operand_slots *from, int64_t block_id, tally_word *state) {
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

TALLY_INLINE void feed_state(const tally_cell_plan *plan, tile slots, thread_elements mine,
                             int64_t block_id, tally_word *state) {
  TALLY_ROLLED
  for (int32_t f = 0; f < plan->naccumulators; f++) {
    const tally_cell_accumulator accumulator = plan->accumulators[f];
    mine.first = opaque(mine.first);
    const operand_slots from = operands_of(plan, &accumulator, slots, mine);
    tally_word *own = state + accumulator.offset;
    const tally_form form = {accumulator.form.primitive, accumulator.form.real};
    if (!add_to_scalar(form, from.mask, from.values.words, mine, own))
      feed_each(plan, &plan->accumulators[f], &from, block_id, own);
  }
}

#endif
