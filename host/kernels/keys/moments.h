/* The kernel that adds elements straight to the states of moments, for tables with few elements in
 * a cell. A group of elements with different cells is added at once, with a lane for each. The
 * compiler vectorises ops/moments.h. */
#ifndef TALLY_HOST_KERNELS_KEYS_MOMENTS_H
#define TALLY_HOST_KERNELS_KEYS_MOMENTS_H

#include "host/kernels/keys/kernels.h"
#include "host/kernels/keys/states.h"

/* True only if a group's cells all differ, so that its lanes update different states. For speed it
 * compares just their low 16 bits, each with the next 15, so it may also be false when they do. */
TALLY_INLINE bool cells_differ(const uint16_t *low) {
  typedef uint16_t shorts __attribute__((vector_size(LANES == 2 ? 16 : 32), aligned(2)));
  typedef uint64_t words __attribute__((vector_size(sizeof(shorts))));
  shorts same = {0};
  for (const uint16_t *end = low + TALLY_GROUP; low < end; low += sizeof same / sizeof *low) {
    TALLY_UNROLL
    for (int shift = 1; shift < TALLY_GROUP; shift++)
      same |= (shorts)(*(const shorts *)low == *(const shorts *)(low + shift));
  }
  uint64_t all = 0;
  for (size_t w = 0; w < sizeof same / sizeof all; w++) all |= ((words)same)[w];
  return !all;
}

/* A tally_blend in each lane. */
typedef struct group_blends {
  double from_heavier[TALLY_GROUP], light_share[TALLY_GROUP], reduced[TALLY_GROUP];
} group_blends;

TALLY_INLINE tally_blend lane_blend(const group_blends *blends, int l) {
  return (tally_blend){blends->from_heavier[l] != 0, blends->light_share[l], blends->reduced[l]};
}

TALLY_INLINE void add_weight(group_sums *totals, group_blends *blends, int l, double weight) {
  const tally_blend blend = tally_blend_of(totals->high[l], weight);
  blends->from_heavier[l] = blend.from_heavier ? 1 : 0;
  blends->light_share[l] = blend.light_share;
  blends->reduced[l] = blend.reduced;
  set_lane_sum(totals, l, tally_weight_add(lane_sum(totals, l), weight));
}

/* Returns the element's gap from the mean as it was. */
TALLY_INLINE double add_to_mean(group_sums *means, const group_blends *blends, int l, double x) {
  const tally_sum mean = lane_sum(means, l), element = {x, 0};
  set_lane_sum(means, l, tally_blend_mean(lane_blend(blends, l), mean, element));
  return tally_mean_gap(mean, element);
}

TALLY_INLINE void add_to_product(group_sums *products, const group_blends *blends, int l,
                                 double gap_a, double gap_b) {
  set_lane_sum(products, l,
               tally_blend_product(lane_blend(blends, l), lane_sum(products, l), (tally_sum){0, 0},
                                   gap_a, gap_b));
}

TALLY_INLINE void prefetch_states(double *const *states, int64_t word) {
  TALLY_UNROLL
  for (int l = 0; l < TALLY_GROUP; l++) __builtin_prefetch(states[l] + word, 1);
}

/* tally_moments_state_add, for the group from element `i` on. It prefetches the states `later`. */
TALLY_INLINE void add_group_to_moments(const tally_cell_moments *s, int64_t i,
                                       double *const *states, double *const *later,
                                       const double *weights, int32_t npairs) {
  const tally_form *form = &s->accumulator->form;
  group_sums sums;
  group_blends blends;
  prefetch_states(later, 0);
  gather_sums(&sums, states, 0);
  GROUP_LOOP
  for (int l = 0; l < TALLY_GROUP; l++) add_weight(&sums, &blends, l, weights[l]);
  scatter_sums(&sums, states, 0);
  prefetch_states(later, 2 * (int64_t)tally_moments_product(form->nextras, npairs) - 1);
  for (int64_t c = 0; c < form->nextras; c++) {
    const double *x = &s->columns[c][i].real;
    double *gaps = s->spare + c * TALLY_GROUP;
    gather_sums(&sums, states, tally_moments_mean((int)c));
    GROUP_LOOP
    for (int l = 0; l < TALLY_GROUP; l++) gaps[l] = add_to_mean(&sums, &blends, l, x[l]);
    scatter_sums(&sums, states, tally_moments_mean((int)c));
  }
  for (int32_t p = 0; p < npairs; p++) {
    const double *a = s->spare + (int64_t)s->accumulator->pairs[p].a * TALLY_GROUP;
    const double *b = s->spare + (int64_t)s->accumulator->pairs[p].b * TALLY_GROUP;
    gather_sums(&sums, states, tally_moments_product(form->nextras, p));
    GROUP_LOOP
    for (int l = 0; l < TALLY_GROUP; l++) add_to_product(&sums, &blends, l, a[l], b[l]);
    scatter_sums(&sums, states, tally_moments_product(form->nextras, p));
  }
}

enum { LONGEST_PIECE = 1024 };

static void add_piece_to_moments(tally_cell_moments s, int64_t first, int64_t count,
                                 int32_t npairs) {
  enum { STATES_AHEAD = 2 * TALLY_GROUP };
  double *states[LONGEST_PIECE], ones[TALLY_GROUP];
  uint16_t low[LONGEST_PIECE + TALLY_GROUP];
  const int64_t *cells = &s.cells[first].integer;
#pragma omp simd
  for (int64_t j = 0; j < count; j++) {
    states[j] = s.moments + cells[j] * s.pitch;
    low[j] = (uint16_t)cells[j];
  }
  for (int l = 0; l < TALLY_GROUP; l++) {
    low[count + l] = UINT16_MAX;
    ones[l] = 1;
  }
  for (int64_t j = 0; j < count; j += TALLY_GROUP) {
    const int64_t i = first + j;
    if (j + TALLY_GROUP <= count && cells_differ(low + j)) {
      add_group_to_moments(&s, i, states + j,
                           states + tally_min(j + STATES_AHEAD, count - TALLY_GROUP),
                           s.weights ? &s.weights[i].real : ones, npairs);
      continue;
    }
    for (int64_t l = 0; l < tally_min(TALLY_GROUP, count - j); l++)
      tally_moments_state_add(
          &s.accumulator->form, s.accumulator->pairs, (tally_word *)states[j + l],
          s.weights ? s.weights[i + l] : tally_word_real(1), (tally_element){s.columns, i + l});
  }
}

static void add_to_moments(const tally_cell_moments *scatter, int32_t npairs) {
  for (int64_t first = 0; first < scatter->count; first += LONGEST_PIECE)
    add_piece_to_moments(*scatter, first, tally_min(scatter->count - first, LONGEST_PIECE), npairs);
}

#define MOMENTS_ENTRIES .add_to_moments = add_to_moments

#endif
