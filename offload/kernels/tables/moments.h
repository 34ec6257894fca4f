/* Adds a thread's elements to a state of moments, as plain sums about a shift (ops/moments.h).
 *
 * It takes a few elements at a time, and tries the first as the shift. If centring the sums shows
 * that this loses too much, it takes the heaviest, which loses at most a factor of their number. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_MOMENTS_H
#define TALLY_OFFLOAD_KERNELS_TABLES_MOMENTS_H

#include "offload/kernels/tables/operands.h"

/* This factor times the error of a plain sum of this many terms is a tenth of the promised 1e-12.
 */
enum { SHIFTED_TERMS = 32 };

TALLY_INLINE double weight_at(const operand_slots *from, int32_t i) {
  return from->values.present ? from->values.words[i].real : 1;
}

/* The element whose values are the shifts. */
typedef struct pivot {
  int32_t element;
  bool heaviest;
  bool both_signs; /* the weights have; known only if it is the heaviest */
} pivot;

TALLY_INLINE pivot heaviest_of(const operand_slots *from, int32_t first) {
  const thread_elements turns = from->list.turns;
  double most = 0;
  bool positive = false;
  bool negative = false;
  TALLY_ROLLED
  for (int32_t k = turns.first; k < turns.end; k += turns.step) {
    const int32_t i = listed_element(from->list, k);
    if (!is_selected(from->mask, i)) continue;
    const double weight = weight_at(from, i);
    positive |= weight > 0;
    negative |= weight < 0;
    if (!tally_is_heavier(weight, most)) continue;
    most = weight;
    first = i;
  }
  return (pivot){first, true, positive && negative};
}

/* The elements' own moments of two columns. */
typedef struct centred_pair {
  double weight;
  tally_sum mean_a, mean_b;
  double product;
  bool doubtful; /* of one column: the shift may be too far off, or weights may have both signs */
} centred_pair;

/* `same` is a constant, which says that the two columns are one. */
TALLY_INLINE centred_pair centre_pair(const operand_slots *from, pivot about, tally_pair of,
                                      bool same) {
  const tally_word *a = extra_slot(from, of.a);
  const tally_word *b = same ? a : extra_slot(from, of.b);
  const thread_elements turns = from->list.turns;
  const double shift_a = a[about.element].real;
  const double shift_b = b[about.element].real;
  const int64_t sign = tally_bits(weight_at(from, about.element));
  int64_t other_signs = 0;
  double total = 0;
  double sum_a = 0;
  double sum_b = 0;
  double product = 0;
  TALLY_ROLLED
  for (int32_t k = turns.first; k < turns.end; k += turns.step) {
    const int32_t i = listed_element(from->list, k);
    if (!is_selected(from->mask, i)) continue;
    const double weight = weight_at(from, i);
    const double weighted_a = weight * (a[i].real - shift_a);
    const double deviation_b = b[i].real - shift_b;
    other_signs |= tally_bits(weight) ^ sign;
    total += weight;
    sum_a += weighted_a;
    sum_b += weight * deviation_b;
    product = multiply_add(weighted_a, deviation_b, product);
  }
  const double offset_b = tally_moments_offset(total, same ? sum_a : sum_b);
  const double centred = tally_moments_centre(product, sum_a, offset_b);
  const bool close = sum_a == 0 || tally_is_heavier(SHIFTED_TERMS * centred, product);
  return (centred_pair){about.both_signs ? __builtin_nan("") : total,
                        tally_sum_of(shift_a, tally_moments_offset(total, sum_a)),
                        tally_sum_of(shift_b, offset_b), centred, !close || other_signs < 0};
}

/* Where the elements are. Each pass finds its slots from this again, which spares registers. */
typedef struct moment_source {
  const tally_cell_plan *plan;
  const tally_cell_accumulator *accumulator;
  tile slots;
  element_list list;
} moment_source;

TALLY_INLINE operand_slots moment_operands(moment_source source) {
  source.list.turns.first = opaque(source.list.turns.first);
  return operands_of(source.plan, OPAQUE(source.accumulator), source.slots, source.list);
}

TALLY_INLINE tally_pair pair_at(const moment_source *source, int32_t p) {
  return pairs_of(source->plan, OPAQUE(source->accumulator))[p];
}

TALLY_INLINE double gap_to(const tally_sum *sums, int32_t column, tally_sum mean) {
  return tally_mean_gap(tally_sum_at(sums + tally_moments_mean(column)), mean);
}

TALLY_INLINE void blend_product(const moment_source *source, tally_blend blend, double own,
                                double gap_a, double gap_b, tally_sum *sums, int32_t p) {
  tally_sum *product = sums + tally_moments_product(OPAQUE(source->accumulator)->form.nextras, p);
  *product = tally_blend_product(blend, tally_sum_at(product), (tally_sum){own, 0}, gap_a, gap_b);
}

/* At most SHIFTED_TERMS elements, of which the first is selected. Covariances go first, since they
 * need the state's earlier means. Then one pass over each column gives its variance and its mean.
 */
TALLY_INLINE void add_few_moments(const moment_source *source, tally_sum *sums) {
  const tally_form *form = &source->accumulator->form;
  pivot about = {listed_element(source->list, source->list.turns.first)};
  TALLY_ROLLED
  for (int32_t p = 0; p < form->npairs; p++) {
    const tally_pair of = pair_at(source, p);
    if (of.a == of.b) continue;
    const operand_slots from = moment_operands(*source);
    if (!about.heaviest) about = heaviest_of(&from, about.element);
    const centred_pair own = centre_pair(&from, about, of, false);
    const double gap_a = gap_to(sums, of.a, own.mean_a);
    const double gap_b = gap_to(sums, of.b, own.mean_b);
    blend_product(source, tally_blend_of(sums[0].high, own.weight), own.product, gap_a, gap_b, sums,
                  p);
  }
  TALLY_ROLLED
  for (int32_t c = 0; c < form->nextras;) {
    const operand_slots from = moment_operands(*source);
    const centred_pair own = centre_pair(&from, about, (tally_pair){c, c}, true);
    if (own.doubtful && !about.heaviest) {
      const operand_slots again = moment_operands(*source);
      about = heaviest_of(&again, about.element);
      continue;
    }
    const tally_blend blend = tally_blend_of(sums[0].high, own.weight);
    const double gap = gap_to(sums, c, own.mean_a);
    TALLY_ROLLED
    for (int32_t p = 0; p < form->npairs; p++) {
      const tally_pair of = pair_at(source, p);
      if (of.a == c && of.b == c) blend_product(source, blend, own.product, gap, gap, sums, p);
    }
    tally_sum *mean = sums + tally_moments_mean(c);
    *mean = tally_blend_mean(blend, tally_sum_at(mean), own.mean_a);
    if (++c == form->nextras) sums[0] = tally_weight_add(tally_sum_at(sums), own.weight);
  }
}

TALLY_INLINE void add_moments(moment_source source, tally_word *state) {
  thread_elements *few = &source.list.turns;
  const int32_t end = few->end;
  TALLY_ROLLED
  while (few->first < end) {
    const optional_slot mask = tile_optional(source.slots, source.accumulator->mask);
    if (!is_selected(mask, listed_element(source.list, few->first))) {
      few->first += few->step;
      continue;
    }
    const int32_t limit = few->first + SHIFTED_TERMS * few->step;
    few->end = limit < end ? limit : end;
    add_few_moments(&source, (tally_sum *)state);
    few->first = few->end;
  }
}

#endif
