/* Adds elements to their cells' states one by one, by the definitions in ops/cell.h. */
#include "host/keys/table.h"
#include "ops/cell.h"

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
    tally_cell_add_scalar(&form, state_of(&feed, i), values[i]);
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
      tally_cell_add_scalar(&form, range, values[i]);
  }
}

static void add_positions(tally_selected feed) {
  const tally_form form = feed.accumulator->form;
  const tally_word *values = feed.operands[TALLY_VALUE];
  tally_word place[TALLY_PLACE_INDEX + TALLY_MAX_DIMS + 1] = {{1}};
  for (int64_t i = 0; i < feed.count; i++) {
    const int64_t key = tally_cell_place_key(&form, values[i]);
    if (!tally_cell_may_take(state_of(&feed, i), key)) continue;
    place[TALLY_PLACE_KEY].integer = key;
    for (int w = 0; w <= form.ndims; w++) place[TALLY_PLACE_INDEX + w] = feed.places[w][i];
    tally_cell_add_place(&form, state_of(&feed, i), place, element_of(&feed, i));
  }
}

static void add_moments(tally_selected feed) {
  const tally_form form = feed.accumulator->form;
  const tally_word *weights = feed.operands[TALLY_VALUE];
  for (int64_t i = 0; i < feed.count; i++)
    tally_cell_add_moments(&form, feed.accumulator->pairs, (tally_sum *)state_of(&feed, i),
                           weights ? weights[i].real : 1, element_of(&feed, i));
}

void tally_scatter_elements(const tally_selected *feed) {
  const tally_form *form = &feed->accumulator->form;
  if (form->primitive == TALLY_RANGE && form->real)
    add_ranges(*feed, true);
  else if (form->primitive == TALLY_RANGE)
    add_ranges(*feed, false);
  else if (form->primitive == TALLY_PRODUCT)
    add_products(*feed);
  else if (form->primitive == TALLY_MOMENTS)
    add_moments(*feed);
  else
    add_positions(*feed);
}
