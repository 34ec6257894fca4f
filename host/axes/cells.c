/* Adds a tile to whole states, element by element. It serves plans whose accumulators are too large
 * for lanes, which exact sums are. */
#include "host/axes/sweeper.h"
#include "host/exact/kernels.h"
#include "ops/primitives.h"

static void add_lane(const tally_sweeper *sweeper, const tally_feed *feed, tally_word *state,
                     const tally_area *area, const tally_strip_tile *tile, int64_t lane) {
  const tally_form form = feed->accumulator->form;
  const tally_word *mask = tile->at[feed->operand[TALLY_MASK]];
  const tally_word *values = tile->at[feed->operand[TALLY_VALUE]];
  const bool weighted = feed->accumulator->operands[TALLY_VALUE] != TALLY_NONE;
  for (int64_t r = 0; r < tile->rows; r++) {
    tally_element element = {sweeper->extras, r * tile->pitch + lane};
    if (!mask[element.i].integer) continue;
    tally_word value = weighted ? values[element.i] : tally_word_real(1);
    if (feed->magnitudes) value.real = fabs(value.real);
    tally_word index[TALLY_MAX_DIMS];
    if (tally_form_needs_position(&form)) {
      /* With positions, loops are not merged, so an area's corner gives indices. */
      tally_spot spot = area->corner;
      spot.at[tally_lane_dimension(&sweeper->nest)] += lane;
      spot.at[tally_row_dimension(&sweeper->nest)] += r * area->row_step;
      for (int d = 0; d < form.ndims; d++) index[d].integer = sweeper->box.origin[d] + spot.at[d];
      element.index = index;
      element.index_pitch = 1;
      element.block_id = sweeper->box.id;
    }
    tally_form_add(&form, feed->accumulator->pairs, state, value, element);
  }
}

/* An exact sum without a filter takes a row at a time, partly in SIMD. */
static void add_rows_exactly(const tally_sweeper *sweeper, const tally_feed *feed,
                             tally_exact_cells to, int64_t lanes, const tally_strip_tile *tile) {
  const int nfactors = tally_form_factors(&feed->accumulator->form);
  for (int64_t r = 0; r < tile->rows; r++) {
    const tally_word *factors[TALLY_MOST_FACTORS] = {tile->at[feed->operand[TALLY_VALUE]] +
                                                     r * tile->pitch};
    for (int f = 1; f < nfactors; f++) factors[f] = sweeper->extras[f - 1] + r * tile->pitch;
    sweeper->call->host->kernels->exact->scatter(to, factors, nfactors, lanes);
  }
}

void tally_add_to_cells(const tally_sweeper *sweeper, const tally_feed *feed,
                        const tally_strip *strip, const tally_area *area,
                        const tally_strip_tile *tile) {
  for (int32_t e = 0; e < feed->accumulator->form.nextras; e++)
    sweeper->extras[e] = tile->at[feed->extras[e]];
  tally_word *states = strip->cells + feed->accumulator->offset;
  if (feed->accumulator->form.primitive == TALLY_EXACT &&
      feed->accumulator->operands[TALLY_MASK] == TALLY_NONE) {
    const tally_exact_cells to = {states + tile->lane * strip->cell_words, NULL, strip->cell_words};
    add_rows_exactly(sweeper, feed, to, area->lanes, tile);
    return;
  }
  for (int64_t l = 0; l < area->lanes; l++)
    add_lane(sweeper, feed, states + (tile->lane + l) * strip->cell_words, area, tile, l);
}
