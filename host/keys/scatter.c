/* Adds elements to their cells' states one by one, by the definitions in ops/primitives.h. */
#include "host/keys/table.h"
#include "ops/primitives.h"

TALLY_INLINE tally_word *state_of(const tally_selected *feed, int64_t i) {
  return feed->states + feed->cells[i].integer * feed->pitch;
}

TALLY_INLINE tally_element element_of(const tally_selected *feed, int64_t i) {
  return (tally_element){feed->operands + TALLY_EXTRAS, i};
}

static void add_products(tally_selected feed) {
  const tally_form form = {TALLY_PRODUCT, feed.accumulator->form.real};
  const tally_word *values = feed.operands[TALLY_VALUE];
  for (int64_t i = 0; i < feed.count; i++)
    tally_form_add(&form, NULL, state_of(&feed, i), values[i], (tally_element){0});
}

/* Few elements widen a range. The others store nothing, so equal keys do not wait for each other.
 */
TALLY_INLINE void add_ranges(tally_selected feed, bool real) {
  const tally_form form = {TALLY_RANGE, real};
  const tally_word *values = feed.operands[TALLY_VALUE];
  for (int64_t i = 0; i < feed.count; i++) {
    tally_word *range = state_of(&feed, i);
    const int64_t key = tally_key(values[i], real, false); /* ~key is a maximum's, but for NaN */
    if (key < range[TALLY_RANGE_MIN].integer || ~key < range[TALLY_RANGE_MAX].integer)
      tally_form_add(&form, NULL, range, values[i], (tally_element){0});
  }
}

/* Any primitive. */
static void add_each(tally_selected feed) {
  const tally_form form = feed.accumulator->form;
  const tally_word *values = feed.operands[TALLY_VALUE];
  tally_word index[TALLY_MAX_DIMS];
  for (int64_t i = 0; i < feed.count; i++) {
    tally_element element = element_of(&feed, i);
    if (tally_form_needs_position(&form)) {
      for (int d = 0; d < form.ndims; d++) index[d] = feed.places[d][i];
      element.index = index;
      element.index_pitch = 1;
      element.block_id = feed.places[form.ndims][i].integer;
    }
    tally_form_add(&form, feed.accumulator->pairs, state_of(&feed, i),
                   values ? values[i] : tally_word_real(1), element);
  }
}

void tally_scatter_elements(const tally_selected *feed) {
  const tally_form *form = &feed->accumulator->form;
  if (form->primitive == TALLY_RANGE && form->real)
    add_ranges(*feed, true);
  else if (form->primitive == TALLY_RANGE)
    add_ranges(*feed, false);
  else if (form->primitive == TALLY_PRODUCT)
    add_products(*feed);
  else
    add_each(*feed);
}
