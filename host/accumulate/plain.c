/* Adds elements to whole states, by the definitions in ops/primitives.h. */
#include "host/accumulate/plain.h"

#include "host/kernels/exact/kernels.h"

tally_elements tally_tile_elements(const tally_evaluator *evaluator,
                                   const tally_accumulator *accumulator,
                                   const tally_operand_slots *slots) {
  for (int32_t e = 0; e < accumulator->form.nextras; e++)
    evaluator->extras[e] = evaluator->at[slots->extras[e]];
  if (accumulator->form.primitive == TALLY_ADD && !accumulator->form.real)
    tally_watch_note(evaluator->watch, UINT64_MAX); /* the plain path does not watch its terms */
  return (tally_elements){accumulator,
                          .mask = slots->mask == TALLY_NONE ? NULL : evaluator->at[slots->mask],
                          .values = slots->value == TALLY_NONE ? NULL : evaluator->at[slots->value],
                          .magnitudes = slots->magnitudes, .extras = evaluator->extras};
}

/* Gives element `i` of a row its position. `index` has room for one. */
TALLY_INLINE void locate(const tally_elements *e, int64_t row, int64_t i, int ndims,
                         tally_word *index, tally_element *element) {
  const tally_indexed_block *in = e->indexed;
  if (!in) {
    element->index = e->positions + element->i;
    element->index_pitch = e->position_pitch;
    element->block_id = tally_element_index(*element, ndims);
    return;
  }
  for (int d = 0; d < ndims; d++) index[d].integer = in->info.origin[d];
  index[in->nest.dimension[0]].integer += i;
  if (row) index[in->nest.dimension[1]].integer += row * in->row_step;
  element->index = index;
  element->index_pitch = 1;
  element->block_id = in->info.id;
}

void tally_add_plainly(const tally_elements *elements) {
  const tally_elements e = *elements;
  const tally_form form = e.accumulator->form;
  tally_word index[TALLY_MAX_DIMS];
  for (int64_t row = 0; row < e.rows; row++) {
    for (int64_t i = 0, at = row * e.row_pitch; i < e.count; i++, at++) {
      if (e.mask && !e.mask[at].integer) continue;
      tally_word value = e.values ? e.values[at] : tally_word_real(1);
      if (e.magnitudes) value.real = fabs(value.real);
      tally_element element = {e.extras, at};
      if (tally_form_needs_position(&form)) locate(&e, row, i, form.ndims, index, &element);
      if (e.cells) tally_prefetch_state(&e, i);
      tally_word *state = e.states + (e.cells ? e.cells[i].integer : i) * e.pitch;
      tally_form_add(&form, e.accumulator->pairs, state, value, element);
    }
  }
}

void tally_add_exactly(const tally_kernels *kernels, const tally_elements *elements) {
  const tally_exact_cells to = {elements->states, elements->cells, elements->pitch};
  const int nfactors = tally_form_factors(&elements->accumulator->form);
  assert(elements->accumulator->form.primitive == TALLY_EXACT && !elements->mask);
  for (int64_t row = 0, at = 0; row < elements->rows; row++, at += elements->row_pitch) {
    const tally_word *factors[TALLY_MOST_FACTORS] = {elements->values + at};
    for (int f = 1; f < nfactors; f++) factors[f] = elements->extras[f - 1] + at;
    kernels->exact->scatter(to, factors, nfactors, elements->count);
  }
}
