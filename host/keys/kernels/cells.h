/* From keys to cells, and the elements that have one. */
#ifndef TALLY_HOST_KEYS_KERNELS_CELLS_H
#define TALLY_HOST_KEYS_KERNELS_CELLS_H

#include "host/kernels/simd.h"
#include "host/keys/kernels.h"

/* Negative if the key is outside 0 to limit - 1. SSE2 can do this, and cannot compare. */
TALLY_INLINE int64_t outside(int64_t key, int64_t limit) {
  return key | tally_wrap_sub(limit - 1, key);
}

static tally_survey survey(const tally_word *cells, int64_t count, int64_t limit) {
  const int64_t *cell = &cells->integer;
  int64_t signs = outside(cell[0], limit);
  int64_t repeats = 0;
  const wrapping last = (wrapping)splat_integer(limit - 1);
  integers lane_signs = {0};
  integers lane_repeats = {0};
  int64_t i = 1;
  for (; i + TALLY_GROUP <= count; i += TALLY_GROUP) {
    TALLY_UNROLL
    for (int64_t v = 0; v < TALLY_GROUP; v += LANES) {
      const integers here = load_integers(cell + i + v);
      lane_signs |= here | (integers)(last - (wrapping)here);
      lane_repeats -= (integers)(here == load_integers(cell + i + v - 1));
    }
  }
  for (; i < count; i++) {
    signs |= outside(cell[i], limit);
    repeats += cell[i] == cell[i - 1];
  }
  for (int l = 0; l < LANES; l++) {
    signs |= lane_signs[l];
    repeats += lane_repeats[l];
  }
  return (tally_survey){signs < 0, repeats};
}

static bool append_key(tally_word *cells, const tally_word *keys, const tally_word *filter,
                       int64_t count, int64_t limit, bool binned) {
  const int64_t excused = -(int64_t)binned;
  int64_t *cell = &cells->integer;
  const int64_t *key = &keys->integer;
  const int64_t *kept = &filter->integer;
  int64_t signs = 0;
#pragma omp simd reduction(| : signs)
  for (int64_t i = 0; i < count; i++) {
    const int64_t sign = outside(key[i], limit);
    signs |= sign & ~(key[i] & excused) & (kept[i] | tally_wrap_sub(0, kept[i]));
    cell[i] = tally_wrap_add(tally_wrap_mul(cell[i], limit), key[i]) | (sign | cell[i]) >> 63;
  }
  return signs < 0;
}

static int64_t pick(int32_t *picks, const tally_word *cells, const tally_word *mask,
                    int64_t count) {
  int64_t picked = 0;
#pragma GCC unroll 4
  for (int32_t i = 0; i < count; i++) {
    picks[picked] = i;
    picked += (cells[i].integer >= 0) & (!mask || mask[i].integer);
  }
  return picked;
}

static void take(tally_word *out, const tally_word *values, const int32_t *picks, int64_t count) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) out[i] = values[picks[i]];
}

/* Writes an end for each of the elements from `i` up to `stop`, and keeps those that are one. */
TALLY_INLINE int32_t *list_ends(int32_t *ends, const tally_word *cells, int32_t i, int32_t stop) {
  TALLY_UNROLL
  for (; i < stop; i++) {
    *ends = i;
    ends += cells[i].integer != cells[i - 1].integer;
  }
  return ends;
}

static void find_runs(int32_t *ends, const tally_word *cells, int64_t count) {
  int32_t i = 1;
  for (; i + TALLY_GROUP <= count; i += TALLY_GROUP) {
    integers differ = {0};
    TALLY_UNROLL
    for (int v = i; v < i + TALLY_GROUP; v += LANES)
      differ |= load_integers(cells + v) ^ load_integers(cells + v - 1);
    if (any((integers)(differ != 0))) ends = list_ends(ends, cells, i, i + TALLY_GROUP);
  }
  *list_ends(ends, cells, i, (int32_t)count) = (int32_t)count;
}

#define CELLS_ENTRIES                                                                              \
  .survey = survey, .append_key = append_key, .pick = pick, .take = take, .find_runs = find_runs

#endif
