/* Moves one sum from each of a group of scattered states into vectors, and back. */
#ifndef TALLY_HOST_KERNELS_KEYS_STATES_H
#define TALLY_HOST_KERNELS_KEYS_STATES_H

#include "host/kernels/quads.h"

/* One tally_sum of each state of a group. */
typedef struct group_sums {
  double high[TALLY_GROUP], low[TALLY_GROUP];
} group_sums;

typedef double sum_pair __attribute__((vector_size(sizeof(tally_sum)), aligned(1)));

TALLY_INLINE void gather_sums(group_sums *sums, double *const *states, int64_t number) {
  TALLY_UNROLL
  for (int l = 0; l < TALLY_GROUP; l += QUAD) {
    sum_pair s[QUAD];
    TALLY_UNROLL
    for (int q = 0; q < QUAD; q++) s[q] = ((const sum_pair *)states[l + q])[number];
    const quad even = __builtin_shufflevector(s[0], s[2], 0, 1, 2, 3);
    const quad odd = __builtin_shufflevector(s[1], s[3], 0, 1, 2, 3);
    *(quad *)(sums->high + l) = __builtin_shufflevector(even, odd, 0, 4, 2, 6);
    *(quad *)(sums->low + l) = __builtin_shufflevector(even, odd, 1, 5, 3, 7);
  }
}

TALLY_INLINE void scatter_sums(const group_sums *sums, double *const *states, int64_t number) {
  TALLY_UNROLL
  for (int l = 0; l < TALLY_GROUP; l += QUAD) {
    const quad high = *(const quad *)(sums->high + l), low = *(const quad *)(sums->low + l);
    const quad even = __builtin_shufflevector(high, low, 0, 4, 2, 6);
    const quad odd = __builtin_shufflevector(high, low, 1, 5, 3, 7);
    ((sum_pair *)states[l])[number] = __builtin_shufflevector(even, even, 0, 1);
    ((sum_pair *)states[l + 1])[number] = __builtin_shufflevector(odd, odd, 0, 1);
    ((sum_pair *)states[l + 2])[number] = __builtin_shufflevector(even, even, 2, 3);
    ((sum_pair *)states[l + 3])[number] = __builtin_shufflevector(odd, odd, 2, 3);
  }
}

TALLY_INLINE tally_sum lane_sum(const group_sums *sums, int l) {
  return (tally_sum){sums->high[l], sums->low[l]};
}

TALLY_INLINE void set_lane_sum(group_sums *sums, int l, tally_sum x) {
  sums->high[l] = x.high;
  sums->low[l] = x.low;
}

#endif
