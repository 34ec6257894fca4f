/* Sinks of third and fourth moments. With d an element's distance from a column's shift, a partial
 * sums w and each w d^k. It moves its shifts as a panel does, but more often. */
#ifndef TALLY_OFFLOAD_KERNELS_WHOLE_POWERS_H
#define TALLY_OFFLOAD_KERNELS_WHOLE_POWERS_H

#include "offload/kernels/whole/panel.h"

/* In place of TALLY_SHIFT_REACH, since a partial has far more than TALLY_MOST_POWER_TERMS terms.
 * Centring then magnifies the error of at most 512 of them at most 40 times. */
enum { POWERS_REACH = 2 };

/* Adds sums whose deviations are from a point `by` above the column's shift. */
TALLY_INLINE void add_powers(tally_partial *partial, int column, tally_powers from, double by) {
  const tally_powers gain = tally_powers_gain(from, by);
  partial->word[tally_partial_power(column, 1)].real += from.first + gain.first;
  partial->word[tally_partial_power(column, 2)].real += from.second + gain.second;
  partial->word[tally_partial_power(column, 3)].real += from.third + gain.third;
  partial->word[tally_partial_power(column, 4)].real += from.fourth + gain.fourth;
}

/* Moves a column's shift to the mean that it will have once some elements have joined it, which
 * have these sums of w and w d about `shift`. */
TALLY_INLINE void move_shift(tally_partial *partial, int column, double shift, double weight,
                             double first, double scale) {
  const tally_powers own = tally_partial_powers(partial, column);
  const double before = *shift_of(partial, column);
  *shift_of(partial, column) =
      joint_mean(own.weight, before, weight, shift, own.first + first, scale);
  TALLY_UNROLL
  for (int k = 1; k <= TALLY_POWERS; k++) partial->word[tally_partial_power(column, k)].real = -0.0;
  add_powers(partial, column, own, before - *shift_of(partial, column));
}

TALLY_INLINE void add_element_powers(tally_partial *partial, int column, double weight, double x) {
  const double d = x - *shift_of(partial, column);
  double term = weight;
  TALLY_UNROLL
  for (int k = 1; k <= TALLY_POWERS; k++) {
    double *sum = &partial->word[tally_partial_power(column, k)].real;
    *sum = multiply_add(term, d, *sum);
    term *= d;
  }
}

TALLY_INLINE void feed_powers(const feed *from, tally_partial *partial) {
  const tally_whole_sink *sink = &from->args->sinks[opaque(from->sink)];
  const optional_slot mask = tile_optional(from->slots, sink->input->mask);
  const optional_slot weights = tile_optional(from->slots, sink->input->value);
  uint32_t columns[TALLY_PANEL_SIDE];
  TALLY_UNROLL
  for (int c = 0; c < TALLY_PANEL_SIDE; c++) columns[c] = slot_bytes(from->slots, sink->extra[c]);
  /* A thread's elements are pairs, which start at even numbers. */
  TALLY_ROLLED
  for (int32_t i = from->mine.first; i < from->mine.end; i += i & 1 ? from->mine.step - 1 : 1) {
    if (!is_selected(mask, i)) continue;
    const double weight = weights.present ? weights.words[i].real : 1;
    double x[TALLY_PANEL_SIDE];
    TALLY_UNROLL
    for (int c = 0; c < TALLY_PANEL_SIDE; c++)
      x[c] = ((const tally_word *)((const char *)(from->slots.words + i) + columns[c]))->real;
    const double total = *weight_of(partial) + tally_joining_weight(*weight_of(partial), weight);
    if (tally_is_heavier(total, partial->word[TALLY_PARTIAL_REACH].real)) {
      const double scale = scale_of(total);
      TALLY_UNROLL
      for (int c = 0; c < TALLY_PANEL_SIDE; c++) move_shift(partial, c, x[c], weight, 0, scale);
      partial->word[TALLY_PARTIAL_REACH].real = POWERS_REACH * total;
    }
    TALLY_UNROLL
    for (int c = 0; c < TALLY_PANEL_SIDE; c++) add_element_powers(partial, c, weight, x[c]);
    *weight_of(partial) = total;
  }
}

TALLY_INLINE void merge_powers(tally_partial *into, stored_partial from) {
  const double weight = stored_word(from, TALLY_PARTIAL_WEIGHT).real;
  const double total = *weight_of(into) + tally_joining_weight(*weight_of(into), weight);
  const double scale = scale_of(total);
  TALLY_UNROLL
  for (int c = 0; c < TALLY_PANEL_SIDE; c++) {
    const double shift = stored_word(from, TALLY_PARTIAL_SHIFTS + c).real;
    const double first = stored_word(from, tally_partial_power(c, 1)).real;
    move_shift(into, c, shift, weight, first, scale);
    const tally_powers coming = {weight, first, stored_word(from, tally_partial_power(c, 2)).real,
                                 stored_word(from, tally_partial_power(c, 3)).real,
                                 stored_word(from, tally_partial_power(c, 4)).real};
    add_powers(into, c, coming, shift - *shift_of(into, c));
  }
  *weight_of(into) = total;
}

#endif
