/* Sinks of moments. With d an element's distance from the shifts, a partial sums w, w d and w d d'.
 * To stay accurate without reading the data twice, it moves the shifts to the current mean each
 * time that its weight has grown by TALLY_SHIFT_REACH. In every function here, `rectangle` is a
 * constant. */
#ifndef TALLY_OFFLOAD_KERNELS_WHOLE_PANEL_H
#define TALLY_OFFLOAD_KERNELS_WHOLE_PANEL_H

#include "offload/kernels/whole/partials.h"

TALLY_INLINE int panel_columns(bool rectangle) {
  return rectangle ? TALLY_PANEL_COLUMNS : TALLY_PANEL_SIDE;
}

TALLY_INLINE double *weight_of(tally_partial *partial) {
  return &partial->word[TALLY_PARTIAL_WEIGHT].real;
}

TALLY_INLINE double *shift_of(tally_partial *partial, int column) {
  return &partial->word[TALLY_PARTIAL_SHIFTS + column].real;
}

TALLY_INLINE double *sum_of(tally_partial *partial, int column) {
  return &partial->word[TALLY_PARTIAL_SUMS + column].real;
}

/* Adds a[i] b[j] to each product, where both arrays are indexed by column. */
TALLY_INLINE void add_products(tally_partial *partial, bool rectangle, const double *a,
                               const double *b) {
  TALLY_UNROLL
  for (int p = 0; p < TALLY_PANEL_PRODUCTS; p++) {
    const int i = p / TALLY_PANEL_SIDE;
    const int j = p % TALLY_PANEL_SIDE;
    double *product = &partial->word[TALLY_PARTIAL_PRODUCTS + p].real;
    if (rectangle || i <= j)
      *product = multiply_add(a[i], b[rectangle ? TALLY_PANEL_SIDE + j : j], *product);
  }
}

/* The weight and first moments of some elements. */
typedef struct first_moments {
  double weight;
  double shift[TALLY_PANEL_COLUMNS], sum[TALLY_PANEL_COLUMNS];
} first_moments;

/* Adds the sums of some elements, restated about the partial's shifts, and corrects the products
 * for that change of origin. The factors are ordered to give 0 for zero weight, at any distance. */
TALLY_INLINE void add_restated(tally_partial *partial, bool rectangle, const first_moments *from) {
  double gap[TALLY_PANEL_COLUMNS];
  double sum[TALLY_PANEL_COLUMNS];
  TALLY_UNROLL
  for (int c = 0; c < panel_columns(rectangle); c++)
    gap[c] = from->shift[c] - *shift_of(partial, c);
  add_products(partial, rectangle, gap, from->sum);
  TALLY_UNROLL
  for (int c = 0; c < panel_columns(rectangle); c++) {
    sum[c] = multiply_add(gap[c], from->weight, from->sum[c]);
    *sum_of(partial, c) += sum[c];
  }
  add_products(partial, rectangle, sum, gap);
}

/* A shift need only be near the mean, so one reciprocal serves all columns. If it overflows, the
 * result is 0, which leaves the heavier side's shifts as they are. */
TALLY_INLINE double scale_of(double total_weight) {
  const double reciprocal = 1 / total_weight;
  return tally_is_finite(reciprocal) ? reciprocal : 0;
}

/* Moves the shifts to the means that the partial will have once `coming` has joined it, given the
 * scale of their total weight. As in tally_blend_mean, it steps from the heavier side. */
TALLY_INLINE void move_shifts(tally_partial *partial, bool rectangle, const first_moments *coming,
                              double scale) {
  first_moments own = {*weight_of(partial)};
  const bool heavier = tally_is_heavier(coming->weight, own.weight);
  const double pull = (heavier ? -own.weight : coming->weight) * scale;
  TALLY_UNROLL
  for (int c = 0; c < panel_columns(rectangle); c++) {
    own.shift[c] = *shift_of(partial, c);
    own.sum[c] = *sum_of(partial, c);
    const double step =
        multiply_add(coming->shift[c] - own.shift[c], pull, (own.sum[c] + coming->sum[c]) * scale);
    *shift_of(partial, c) = (heavier ? coming->shift[c] : own.shift[c]) + step;
    *sum_of(partial, c) = -0.0; /* which, unlike +0, the compiler may drop from a sum */
  }
  add_restated(partial, rectangle, &own);
}

/* One element is given as moments whose shifts are its values, and whose sums are zero. */
TALLY_INLINE void add_element(tally_partial *partial, bool rectangle,
                              const first_moments *element) {
  const double weight = element->weight;
  const double total = *weight_of(partial) + tally_joining_weight(*weight_of(partial), weight);
  if (__builtin_expect(tally_is_heavier(total, partial->word[TALLY_PARTIAL_REACH].real), 0)) {
    move_shifts(partial, rectangle, element, scale_of(total));
    partial->word[TALLY_PARTIAL_REACH].real = TALLY_SHIFT_REACH * total;
  }
  double d[TALLY_PANEL_COLUMNS];
  double wd[TALLY_PANEL_COLUMNS];
  TALLY_UNROLL
  for (int c = 0; c < panel_columns(rectangle); c++) {
    d[c] = element->shift[c] - *shift_of(partial, c);
    wd[c] = weight * d[c];
    *sum_of(partial, c) = multiply_add(weight, d[c], *sum_of(partial, c));
  }
  add_products(partial, rectangle, wd, d);
  *weight_of(partial) = total;
}

TALLY_INLINE void feed_panel(const tally_whole_sink *sink, bool rectangle, tile slots,
                             thread_elements mine, tally_partial *partial) {
  const optional_slot mask = tile_optional(slots, sink->input[0].mask);
  const optional_slot weights = tile_optional(slots, sink->input[0].value);
  uint32_t columns[TALLY_PANEL_COLUMNS]; /* offsets take half the registers of pointers */
  TALLY_UNROLL
  for (int c = 0; c < panel_columns(rectangle); c++)
    columns[c] = slot_offset(slots, sink->extra[c]);
  TALLY_ROLLED
  for (int32_t i = mine.first; i < mine.end; i += mine.step) {
    if (!is_selected(mask, i)) continue;
    first_moments element = {weights.present ? weights.words[i].real : 1};
    TALLY_UNROLL
    for (int c = 0; c < panel_columns(rectangle); c++)
      element.shift[c] = slots.words[columns[c] + i].real;
    add_element(partial, rectangle, &element);
  }
}

TALLY_INLINE first_moments stored_moments(stored_partial from, bool rectangle) {
  first_moments read = {stored_word(from, TALLY_PARTIAL_WEIGHT).real};
  TALLY_UNROLL
  for (int c = 0; c < panel_columns(rectangle); c++) {
    read.shift[c] = stored_word(from, TALLY_PARTIAL_SHIFTS + c).real;
    read.sum[c] = stored_word(from, TALLY_PARTIAL_SUMS + c).real;
  }
  return read;
}

/* The division in scale_of compiles to a call, and no read is moved across it. It stands between
 * the two groups of reads, so that they do not need registers at the same time. */
TALLY_INLINE void merge_panels(bool rectangle, tally_partial *into, stored_partial from) {
  TALLY_UNROLL
  for (int w = TALLY_PARTIAL_PRODUCTS; w < TALLY_PANEL_WORDS; w++)
    into->word[w].real += stored_word(from, w).real;
  const double weight = stored_word(from, TALLY_PARTIAL_WEIGHT).real;
  const double total = *weight_of(into) + tally_joining_weight(*weight_of(into), weight);
  const double scale = scale_of(total);
  const first_moments coming = stored_moments(from, rectangle);
  move_shifts(into, rectangle, &coming, scale);
  add_restated(into, rectangle, &coming);
  *weight_of(into) = total;
}

#endif
