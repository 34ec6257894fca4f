/* Adds elements in slots to a state that no other thread is using. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_FEED_H
#define TALLY_OFFLOAD_KERNELS_TABLES_FEED_H

#include "offload/kernels/tables/moments.h"

/* Element i of the tile is of the block whose id is ids[i >> bits]. */
typedef struct tile_blocks {
  const int64_t *ids;
  int32_t bits;
} tile_blocks;

TALLY_INLINE tile_blocks one_block(const tally_record *record) {
  return (tile_blocks){&record->id, 31};
}

/* Narrows the elements to those that may become the state's position: none, the best, or those
 * from the first to the last of several equals. */
TALLY_INLINE thread_elements contenders(tally_form form, const operand_slots *from,
                                        const tally_word *state) {
  const thread_elements turns = from->list.turns;
  thread_elements best = turns;
  int64_t lowest = INT64_MAX;
  TALLY_ROLLED
  for (int32_t k = turns.first; k < turns.end; k += turns.step) {
    const int32_t i = listed_element(from->list, k);
    if (!is_selected(from->mask, i)) continue;
    const int64_t code = tally_order_code(tally_word_at(from->values.words + i), form.real,
                                          form.primitive == TALLY_ARGMAX);
    if (code < lowest) best.first = k;
    if (code <= lowest) best.end = k + 1;
    lowest = tally_order_merge(lowest, code);
  }
  if (!tally_position_may_lose_to(state, lowest)) best.end = best.first;
  return best;
}

/* Any primitive can add one element at a time to its state in memory. */
TALLY_INLINE void feed_each(const tally_cell_plan *plan, const tally_cell_accumulator *accumulator,
                            const operand_slots *from, tile_blocks blocks, tally_word *state) {
  const thread_elements turns = from->list.turns;
  TALLY_ROLLED
  for (int32_t k = turns.first; k < turns.end; k += turns.step) {
    const int32_t i = listed_element(from->list, k);
    if (!is_selected(from->mask, i)) continue;
    const tally_cell_accumulator *own = OPAQUE(accumulator);
    const tally_form *form = &own->form;
    const tally_word value = from->values.present ? from->values.words[i] : tally_word_real(1);
    tally_element element = element_at(from, i);
    const int32_t indices = plan->index * element.slot_words;
    if (tally_form_needs_position(form)) element.index = element.tile + indices + i;
    element.index_pitch = element.slot_words;
    element.block_id = blocks.ids[i >> blocks.bits];
    tally_form_add(form, pairs_of(plan, own), state, value, element);
  }
}

TALLY_INLINE void feed_state(const tally_cell_plan *plan, tile slots, element_list list,
                             tile_blocks blocks, tally_word *state) {
  TALLY_ROLLED
  for (int32_t f = 0; f < plan->naccumulators; f++) {
    const tally_cell_accumulator *accumulator = &plan->accumulators[f];
    list.turns.first = opaque(list.turns.first);
    operand_slots from = operands_of(plan, accumulator, slots, list);
    tally_word *own = state + accumulator->offset;
    const tally_form form = {accumulator->form.primitive, accumulator->form.real};
    if (add_to_scalar(form, from.mask, from.values.words, list, own)) continue;
    if (form.primitive == TALLY_MOMENTS) {
      add_moments((moment_source){plan, accumulator, slots, list}, own);
      continue;
    }
    if (form.primitive == TALLY_ARGMIN || form.primitive == TALLY_ARGMAX)
      from.list.turns = contenders(form, &from, own);
    feed_each(plan, accumulator, &from, blocks, own);
  }
}

#endif
