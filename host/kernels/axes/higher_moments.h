/* The third and fourth moments of a band.
 *
 * As in moments.h, a tile's rows are first summed about their heaviest. That is too far from their
 * mean for fourth powers, so it only serves to find the mean, and a second pass sums about that. */
#ifndef TALLY_HOST_KERNELS_AXES_HIGHER_MOMENTS_H
#define TALLY_HOST_KERNELS_AXES_HIGHER_MOMENTS_H

#include "host/kernels/axes/moments.h"

/* One column's sums in a tile, for each of the lanes. */
typedef struct lane_powers {
  tally_word shift[REGISTER_LANES], first[REGISTER_LANES], second[REGISTER_LANES];
  tally_word third[REGISTER_LANES], fourth[REGISTER_LANES];
} lane_powers;

/* Moves the shifts to the means of the rows. */
TALLY_INLINE void centre_shifts(const register_lanes *b, const tally_word *x, tally_word *shift) {
  reals sums[REGISTER_VECTORS] = {0};
  EACH_ROW(row, 0, b->tile) {
    if (b->tile.ahead)
      prefetch_piece((const char *)(x + row), b->tile.ahead, REGISTER_LANES * sizeof *x,
                     b->lane == 0);
    EACH_VECTOR(v) {
      const int64_t l = v * LANES, i = row + l;
      const reals d = load(x + i) - load(shift + l);
      sums[v] +=
          zero_where(excluded_at(b->mask, i, b->masked), b->weighted ? d * load(b->weight + i) : d);
    }
  }
  const double *weight = &own(b, 0)->real, *sum = (double *)sums;
#pragma omp simd
  for (int l = 0; l < REGISTER_LANES; l++) shift[l].real += tally_moments_offset(weight[l], sum[l]);
}

TALLY_INLINE void sum_powers(const register_lanes *b, const tally_word *x, lane_powers *out) {
  for (int64_t l = 0; l < REGISTER_LANES; l += LANES) {
    const reals shift = load(out->shift + l);
    reals first = {0}, second = {0}, third = {0}, fourth = {0};
    EACH_ROW(i, l, b->tile) {
      const reals d = zero_where(excluded_at(b->mask, i, b->masked), load(x + i) - shift);
      const reals wd = b->weighted ? weight_at(b, i) * d : d, wdd = wd * d, wddd = wdd * d;
      first += wd;
      second += wdd;
      third += wddd;
      fourth += wddd * d;
    }
    store(out->first + l, (integers)first);
    store(out->second + l, (integers)second);
    store(out->third + l, (integers)third);
    store(out->fourth + l, (integers)fourth);
  }
}

/* The lanes' tally_central_sums of one column. */
typedef struct lane_central_sums {
  lane_sums mean, second, third, fourth;
} lane_central_sums;

TALLY_INLINE void fold_lane(lane_central_sums held, int l, double weight, double shift,
                            tally_powers from) {
  tally_central_sums sums = {get(held.mean, l), get(held.second, l), get(held.third, l),
                             get(held.fourth, l)};
  tally_central_fold(&sums, weight, tally_blend_of(weight, from.weight), shift, from);
  put(held.mean, l, sums.mean);
  put(held.second, l, sums.second);
  put(held.third, l, sums.third);
  put(held.fourth, l, sums.fourth);
}

static void fold_powers(const register_lanes *b, int32_t column, const lane_powers *from) {
  const int64_t k = tally_central_offset(column) / 2;
  const lane_central_sums held = {held_sums(b, k), held_sums(b, k + 1), held_sums(b, k + 2),
                                  held_sums(b, k + 3)};
  const double *weight = held_sums(b, 0).high, *own_weight = &own(b, 0)->real;
#pragma omp simd
  for (int l = 0; l < REGISTER_LANES; l++)
    fold_lane(held, l, weight[l], from->shift[l].real,
              (tally_powers){own_weight[l], from->first[l].real, from->second[l].real,
                             from->third[l].real, from->fourth[l].real});
}

TALLY_INLINE void higher_moments(const tally_band_sink *sink, const tally_band_tile *tile,
                                 bool weighted, tally_band_input input) {
  const tally_form *form = &sink->accumulator->form;
  for (int w = 0; tile->fresh && w < tally_higher_words(form); w++)
    memset(word_of(sink, tile, w), 0, tile->lanes * sizeof(tally_word));
  for (int64_t lane = 0; lane < tile->lanes; lane += REGISTER_LANES) {
    const register_lanes b = register_lanes_at(sink, tile, lane, weighted, input);
    const register_lanes copy = b; /* for the merge, so that the flags stay constant here */
    tally_word heaviest[REGISTER_LANES];
    weigh_rows(&b, heaviest);
    for (int32_t c = 0; c < form->nextras; c++) {
      lane_powers sums;
      shift_to_heaviest(&b, c, heaviest, sums.shift);
      centre_shifts(&b, column_of(&b, c), sums.shift);
      sum_powers(&b, column_of(&b, c), &sums);
      fold_powers(&copy, c, &sums);
    }
    add_own_weight(&copy);
  }
}

WORD_KERNELS(even_higher_moments, higher_moments, false)
WORD_KERNELS(weighted_higher_moments, higher_moments, true)

static void read_higher_moments(tally_word *values, const tally_accumulator *accumulator,
                                tally_reading reading, bool real, tally_band_state state,
                                int64_t count) {
  const int first = tally_central_offset(reading.item);
  reading.item = 0;
  for (int64_t l = 0; l < count; l++) {
    tally_word one[2 + TALLY_CENTRAL_WORDS] = {tally_band_word(state, 0)[l]}; /* of that column */
    for (int w = 0; w < TALLY_CENTRAL_WORDS; w++)
      one[tally_central_offset(0) + w] = tally_band_word(state, first + w)[l];
    values[l] = tally_higher_state_read(&accumulator->form, NULL, &reading, real, one);
  }
}

#define HIGHER_MOMENTS_ENTRIES                                                                     \
  .add[TALLY_HIGHER_MOMENTS] = {WORD_ENTRY(even_higher_moments),                                   \
                                WORD_ENTRY(weighted_higher_moments)},                              \
  .read[TALLY_HIGHER_MOMENTS] = read_higher_moments

#endif
