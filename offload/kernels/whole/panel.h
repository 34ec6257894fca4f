/* Sinks of moments. With d an element's distance from the shifts, a partial sums w, w d and w d d'.
 * To stay accurate without reading the data twice, it moves the shifts to the current mean each
 * time that its weight has grown by TALLY_SHIFT_REACH. In every function here, `rectangle` is a
 * constant. */
#ifndef TALLY_OFFLOAD_KERNELS_WHOLE_PANEL_H
#define TALLY_OFFLOAD_KERNELS_WHOLE_PANEL_H

#include "offload/kernels/whole/partials.h"

TALLY_INLINE double *weight_of(tally_partial *partial) {
  return &partial->word[TALLY_PARTIAL_WEIGHT].real;
}

TALLY_INLINE double *shift_of(tally_partial *partial, int column) {
  return &partial->word[TALLY_PARTIAL_SHIFTS + column].real;
}

TALLY_INLINE double *sum_of(tally_partial *partial, bool rectangle, int column) {
  return &partial->word[tally_partial_sum(rectangle, column)].real;
}

/* Adds a[i] b[j] to each product, where both arrays are indexed by column. */
TALLY_INLINE void add_products(tally_partial *partial, bool rectangle, const double *a,
                               const double *b) {
  TALLY_UNROLL
  for (int p = 0; p < TALLY_PANEL_PRODUCTS; p++) {
    const int i = p / TALLY_PANEL_SIDE;
    const int j = p % TALLY_PANEL_SIDE;
    if (!rectangle && i > j) continue;
    double *product = &partial->word[tally_partial_product(rectangle, i, j)].real;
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
  for (int c = 0; c < tally_panel_columns(rectangle); c++)
    gap[c] = from->shift[c] - *shift_of(partial, c);
  add_products(partial, rectangle, gap, from->sum);
  TALLY_UNROLL
  for (int c = 0; c < tally_panel_columns(rectangle); c++) {
    sum[c] = multiply_add(gap[c], from->weight, from->sum[c]);
    *sum_of(partial, rectangle, c) += sum[c];
  }
  add_products(partial, rectangle, sum, gap);
}

/* A shift need only be near the mean, so one reciprocal serves all columns. If it overflows, the
 * result is 0, which leaves the heavier side's shifts as they are. */
TALLY_INLINE double scale_of(double total_weight) {
  const double reciprocal = 1 / total_weight;
  return tally_is_finite(reciprocal) ? reciprocal : 0;
}

/* The mean of two sets of elements, each with a weight and a shift. `sum` is that of w d over both,
 * and `scale` is that of their total weight. As in tally_blend_mean, it steps from the heavier
 * side. */
TALLY_INLINE double joint_mean(double own_weight, double own_shift, double weight, double shift,
                               double sum, double scale) {
  const bool heavier = tally_is_heavier(weight, own_weight);
  const double pull = (heavier ? -own_weight : weight) * scale;
  return (heavier ? shift : own_shift) + multiply_add(shift - own_shift, pull, sum * scale);
}

/* Moves the shifts to the means that the partial will have once `coming` has joined it. */
TALLY_INLINE void move_shifts(tally_partial *partial, bool rectangle, const first_moments *coming,
                              double scale) {
  first_moments own = {*weight_of(partial)};
  TALLY_UNROLL
  for (int c = 0; c < tally_panel_columns(rectangle); c++) {
    own.shift[c] = *shift_of(partial, c);
    own.sum[c] = *sum_of(partial, rectangle, c);
    *shift_of(partial, c) = joint_mean(own.weight, own.shift[c], coming->weight, coming->shift[c],
                                       own.sum[c] + coming->sum[c], scale);
    *sum_of(partial, rectangle, c) = -0.0; /* which, unlike +0, the compiler may drop from a sum */
  }
  add_restated(partial, rectangle, &own);
}

/* One element is given as moments whose shifts are its values, and whose sums are zero. This leaves
 * the partial's weight to the caller. */
TALLY_INLINE void add_deviations(tally_partial *partial, bool rectangle,
                                 const first_moments *element) {
  double d[TALLY_PANEL_COLUMNS];
  double wd[TALLY_PANEL_COLUMNS];
  TALLY_UNROLL
  for (int c = 0; c < tally_panel_columns(rectangle); c++) {
    d[c] = element->shift[c] - *shift_of(partial, c);
    wd[c] = element->weight * d[c];
    double *sum = sum_of(partial, rectangle, c);
    *sum = multiply_add(element->weight, d[c], *sum);
  }
  add_products(partial, rectangle, wd, d);
}

/* Adds element i, whatever its weight. */
TALLY_INLINE void add_element(const feed *from, bool rectangle, int32_t i, tally_partial *partial) {
  const tally_whole_sink *sink = &from->args->sinks[opaque(from->sink)];
  if (!is_selected(tile_optional(from->slots, sink->input->mask), i)) return;
  const optional_slot weights = tile_optional(from->slots, sink->input->value);
  first_moments element = {weights.present ? weights.words[i].real : 1};
  TALLY_UNROLL
  for (int c = 0; c < tally_panel_columns(rectangle); c++)
    element.shift[c] = tile_slot(from->slots, sink->extra[c])[i].real;
  const double total =
      *weight_of(partial) + tally_joining_weight(*weight_of(partial), element.weight);
  if (tally_is_heavier(total, partial->word[TALLY_PARTIAL_REACH].real)) {
    move_shifts(partial, rectangle, &element, scale_of(total));
    partial->word[TALLY_PARTIAL_REACH].real = TALLY_SHIFT_REACH * total;
  }
  add_deviations(partial, rectangle, &element);
  *weight_of(partial) = total;
}

/* Adds pairs for as long as their weights have the total's sign and leave the shifts where they
 * are. Returns the first element that it has not added. */
TALLY_INLINE int32_t add_pairs(const feed *from, bool rectangle, int32_t i,
                               tally_partial *partial) {
  const tally_whole_sink *sink = &from->args->sinks[opaque(from->sink)];
  const optional_slot mask = tile_optional(from->slots, sink->input->mask);
  const optional_slot weights = tile_optional(from->slots, sink->input->value);
  uint32_t columns[TALLY_PANEL_COLUMNS]; /* offsets take half the registers of pointers */
  TALLY_UNROLL
  for (int c = 0; c < tally_panel_columns(rectangle); c++)
    columns[c] = slot_bytes(from->slots, sink->extra[c]);
  TALLY_ROLLED
  for (; i + 1 < from->mine.end; i += from->mine.step) {
    tally_word weight[2] = {{.real = 1}, {.real = 1}};
    tally_word truth[2] = {{1}, {1}};
    if (weights.present) read_pair(weight, weights.words + i);
    if (mask.present) {
      read_pair(truth, mask.words + i);
      if (!truth[0].integer) weight[0].real = 0;
      if (!truth[1].integer) weight[1].real = 0;
    }
    const int64_t before = tally_bits(*weight_of(partial));
    const double total = *weight_of(partial) + weight[0].real + weight[1].real;
    if (((before ^ weight[0].integer) | (before ^ weight[1].integer)) < 0 ||
        tally_is_heavier(total, partial->word[TALLY_PARTIAL_REACH].real))
      break;
    *weight_of(partial) = total;
    first_moments first = {weight[0].real};
    first_moments second = {weight[1].real};
    TALLY_UNROLL
    for (int c = 0; c < tally_panel_columns(rectangle); c++) {
      tally_word pair[2];
      read_pair(pair, (const char *)(from->slots.words + i) + columns[c]);
      first.shift[c] = pair[0].real;
      second.shift[c] = pair[1].real;
    }
    if (truth[0].integer) add_deviations(partial, rectangle, &first);
    if (truth[1].integer) add_deviations(partial, rectangle, &second);
  }
  return i;
}

TALLY_INLINE void feed_panel(const feed *from, bool rectangle, tally_partial *partial) {
  const thread_elements mine = from->mine;
  TALLY_ROLLED
  for (int32_t i = mine.first; (i = add_pairs(from, rectangle, i, partial)) < mine.end;
       i += mine.step) {
    TALLY_ROLLED
    for (int32_t j = i; j < i + 2 && j < mine.end; j++) add_element(from, rectangle, j, partial);
  }
}

TALLY_INLINE first_moments stored_moments(stored_partial from, bool rectangle) {
  first_moments read = {stored_word(from, TALLY_PARTIAL_WEIGHT).real};
  TALLY_UNROLL
  for (int c = 0; c < tally_panel_columns(rectangle); c++) {
    read.shift[c] = stored_word(from, TALLY_PARTIAL_SHIFTS + c).real;
    read.sum[c] = stored_word(from, tally_partial_sum(rectangle, c)).real;
  }
  return read;
}

/* The division in scale_of compiles to a call, and no read is moved across it. It stands between
 * the two groups of reads, so that they do not need registers at the same time. */
TALLY_INLINE void merge_panels(bool rectangle, tally_partial *into, stored_partial from) {
  TALLY_UNROLL
  for (int w = tally_partial_product(rectangle, 0, 0); w < tally_panel_words(rectangle); w++)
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
