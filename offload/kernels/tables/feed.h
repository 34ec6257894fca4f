/* Adds elements in slots to a state that no other thread is using. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_FEED_H
#define TALLY_OFFLOAD_KERNELS_TABLES_FEED_H

#include "offload/kernels/tables/moments.h"

/* Element i of a tile is element first + i of this record. */
typedef struct origin {
  const tally_record *record;
  int64_t first;
} origin;

/* Where a tile's elements come from: all from one origin, or each strip from its own. */
typedef struct tile_origins {
  const tally_pass_args *pass;
  origin whole;
  bool by_strip;
  const origin *strips;
} tile_origins;

/* Few elements are asked for their global indices, so those are computed here and have no slots. */
TALLY_INLINE tally_element with_position(const tally_cell_plan *plan, tile_origins origins,
                                         int32_t ndims, tally_element element) {
  const tally_pass_args *pass = origins.pass;
  origin from = origins.whole;
  if (origins.by_strip) from = origins.strips[divide((int32_t)element.i, pass->strip)];
  const int32_t threads = opaque(omp_get_num_threads());
  const int32_t earlier = opaque(omp_get_team_num()) * ndims * threads;
  tally_word *index = plan->indices + (earlier + (int64_t)opaque(omp_get_thread_num()));
  TALLY_ROLLED
  for (int32_t d = 0, at = 0; d < ndims; d++, at += threads) {
    const int64_t *view = tally_record_view(from.record, pass->layout, plan->index_view + d);
    index[at].integer = tally_view_value(from.record, view, from.first + element.i);
  }
  element.index = index;
  element.index_pitch = threads;
  element.block_id = from.record->id;
  return element;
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
                            const operand_slots *from, tile_origins origins, tally_word *state) {
  const thread_elements turns = from->list.turns;
  TALLY_ROLLED
  for (int32_t k = turns.first; k < turns.end; k += turns.step) {
    const int32_t i = listed_element(from->list, k);
    if (!is_selected(from->mask, i)) continue;
    const tally_cell_accumulator *own = OPAQUE(accumulator);
    const tally_form *form = &own->form;
    tally_element element = element_at(from, i);
    if (tally_form_needs_position(form))
      element = with_position(plan, origins, form->ndims, element);
    const tally_word value = from->values.present ? from->values.words[i] : tally_word_real(1);
    tally_form_add(form, pairs_of(plan, own), OPAQUE(state), value, element);
  }
}

TALLY_INLINE void feed_state(const tally_cell_plan *plan, tile slots, element_list list,
                             tile_origins origins, tally_word *state) {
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
    feed_each(plan, accumulator, &from, origins, own);
  }
}

#endif
