/* The kernels that turn keys into cells, and select the elements that have one. They test the signs
 * of words, since SSE2 cannot compare 64-bit integers. */
#ifndef TALLY_HOST_KERNELS_KEYS_CELLS_H
#define TALLY_HOST_KERNELS_KEYS_CELLS_H

#include "host/kernels/keys/kernels.h"
#include "host/kernels/simd.h"
#include "ops/keys.h"

/* The kernels of keys fetch the caller's columns for themselves, this many elements ahead. From 128
 * to 256 did equally well, and fetching a tile in one burst took a tenth longer. */
enum { ELEMENTS_AHEAD = 192, LINE_WORDS = TALLY_LINE_BYTES / sizeof(tally_word) };

TALLY_INLINE void prefetch_column(const void *element) {
  tally_prefetch(element, ELEMENTS_AHEAD * sizeof(tally_word));
}

/* Negative if the mask selects. */
TALLY_INLINE int64_t selected(int64_t mask) { return mask | tally_wrap_sub(0, mask); }

/* Whether any cell is out of range. Negative ones do not count if `excused` is -1. */
TALLY_INLINE bool any_stray(const tally_word *cells, int64_t count, int64_t limit,
                            int64_t excused) {
  const int64_t *cell = &cells->integer;
  int64_t signs = 0;
#pragma omp simd reduction(| : signs)
  for (int64_t i = 0; i < count; i++)
    signs |= tally_key_range_sign(cell[i], limit) & ~(cell[i] & excused);
  return signs < 0;
}

/* A bit for each lane that is negative. */
TALLY_INLINE uint64_t sign_bits(integers x) {
#if defined(X86) && TALLY_LANES < 8
  return (uint64_t)X86(movemask_pd)((reals)x);
#else
  uint64_t bits = 0;
  for (int l = 0; l < LANES; l++) bits |= (uint64_t)(x[l] < 0) << l;
  return bits;
#endif
}

static bool any_outside(const tally_word *cells, int64_t count, int64_t limit) {
  return any_stray(cells, count, limit, 0);
}

static bool any_beyond(const tally_word *cells, int64_t count, int64_t limit) {
  return any_stray(cells, count, limit, -1);
}

static int64_t count_outside(const tally_word *cells, int64_t count, int64_t limit) {
  const int64_t *cell = &cells->integer;
  int64_t outside = 0;
#pragma omp simd reduction(+ : outside)
  for (int64_t i = 0; i < count; i++)
    outside += tally_shift_logical(tally_key_range_sign(cell[i], limit), 63);
  return outside;
}

static int32_t count_repeats(const tally_word *cells, int64_t count) {
  if (count <= TALLY_SAMPLED_CELLS) return 0;
  integers lanes = {0};
  TALLY_UNROLL
  for (int i = 0; i < TALLY_SAMPLED_CELLS; i += LANES)
    lanes -= (integers)(load_integers(cells + i) == load_integers(cells + i + 1));
  int64_t repeats = 0;
  for (int l = 0; l < LANES; l++) repeats += lanes[l];
  return (int32_t)repeats;
}

static bool add_key(tally_word *cells, const tally_word *keys, const tally_word *filter,
                    int64_t count, tally_key_range range) {
  const int64_t excused = -(int64_t)range.binned;
  int64_t *cell = &cells->integer;
  const int64_t *key = &keys->integer;
  const int64_t *kept = &filter->integer;
  int64_t signs = 0;
#pragma omp simd reduction(| : signs)
  for (int64_t i = 0; i < count; i++) {
    const int64_t sign = tally_key_range_sign(key[i], range.limit);
    signs |= sign & ~(key[i] & excused) & selected(kept[i]);
    cell[i] = tally_wrap_add(cell[i], tally_wrap_mul(key[i], range.pitch)) | (sign | cell[i]) >> 63;
  }
  return signs < 0;
}

static void apply_mask(tally_word *out, const tally_word *cells, const tally_word *mask,
                       int64_t count) {
  int64_t *masked = &out->integer;
  const int64_t *cell = &cells->integer;
  const int64_t *kept = &mask->integer;
#pragma omp simd
  for (int64_t i = 0; i < count; i++) masked[i] = cell[i] | ~selected(kept[i]) >> 63;
}

static int64_t pick(int32_t *picks, const tally_word *cells, int64_t count, int64_t limit) {
  int64_t picked = 0;
#pragma GCC unroll 4
  for (int32_t i = 0; i < count; i++) {
    picks[picked] = i;
    picked += tally_key_in_range(cells[i].integer, limit);
  }
  return picked;
}

static int64_t pick_few(int32_t *picks, const tally_word *cells, int64_t count, int64_t limit) {
  enum { BITS = 64 };
  int64_t picked = 0;
  int32_t i = 0;
  for (; i + BITS <= count; i += BITS) {
    uint64_t outside = 0;
    TALLY_UNROLL
    for (int v = 0; v < BITS; v += LANES) {
      const wrapping cell = (wrapping)load_integers(cells + i + v);
      outside |= sign_bits((integers)(cell | ((uint64_t)limit - 1 - cell))) << v;
    }
    for (uint64_t inside = ~outside; inside; inside &= inside - 1)
      picks[picked++] = i + __builtin_ctzll(inside);
  }
  for (; i < count; i++)
    if (tally_key_in_range(cells[i].integer, limit)) picks[picked++] = i;
  return picked;
}

static void take(tally_word *out, const tally_word *values, const int32_t *picks, int64_t count) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) out[i] = values[picks[i]];
}

#define CELLS_ENTRIES                                                                              \
  .any_outside = any_outside, .any_beyond = any_beyond, .count_outside = count_outside,            \
  .count_repeats = count_repeats, .add_key = add_key, .apply_mask = apply_mask, .pick = pick,      \
  .pick_few = pick_few, .take = take

#endif
