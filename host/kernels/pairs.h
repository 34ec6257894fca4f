/* Loads neighbouring elements two at a time, and takes such pairs apart. */
#ifndef TALLY_HOST_KERNELS_PAIRS_H
#define TALLY_HOST_KERNELS_PAIRS_H

#include "host/kernels/simd.h"

typedef int64_t two_words __attribute__((vector_size(16)));
typedef double float_pairs __attribute__((vector_size(4 * LANES)));

/* The first, or the second, of every two elements of a and b in turn: a0 b0 a2 b2 ... */
#if TALLY_LANES == 2
#define FIRSTS 0, 2
#define SECONDS 1, 3
#elif TALLY_LANES == 4
#define FIRSTS 0, 4, 2, 6
#define SECONDS 1, 5, 3, 7
#else
#define FIRSTS 0, 8, 2, 10, 4, 12, 6, 14
#define SECONDS 1, 9, 3, 11, 5, 13, 7, 15
#endif

TALLY_INLINE integers firsts(integers a, integers b) {
  return __builtin_shufflevector(a, b, FIRSTS);
}

TALLY_INLINE integers seconds(integers a, integers b) {
  return __builtin_shufflevector(a, b, SECONDS);
}

TALLY_INLINE int64_t load_element(const char *at, int size) {
  float narrow;
  int64_t word;
  if (size == sizeof(tally_word))
    memcpy(&word, at, sizeof word);
  else
    memcpy(&narrow, at, sizeof narrow), word = tally_bits(narrow);
  return word;
}

TALLY_INLINE two_words load_two_words(const char *at) {
  two_words x;
  memcpy(&x, at, sizeof x);
  return x;
}

/* Two consecutive elements from each of LANES / 2 places that lie `stride` apart. */
TALLY_INLINE integers load_pairs(const char *at, int64_t stride, int size) {
#if defined(X86) && TALLY_LANES == 4
  if (size != sizeof(tally_word))
    return widen_floats(_mm_loadh_pi((float_lanes)_mm_loadu_si64(at), (const void *)(at + stride)));
#endif
  if (size != sizeof(tally_word)) {
    float_pairs x = {0};
    TALLY_UNROLL
    for (int p = 0; p < LANES / 2; p++) x[p] = tally_from_bits(load_element(at + p * stride, 8));
    return widen_floats((float_lanes)x);
  }
#define TWO_PAIRS(at)                                                                              \
  __builtin_shufflevector(load_two_words(at), load_two_words((at) + stride), 0, 1, 2, 3)
#if TALLY_LANES == 2
  return load_two_words(at);
#elif TALLY_LANES == 4
  return TWO_PAIRS(at);
#else
  return __builtin_shufflevector(TWO_PAIRS(at), TWO_PAIRS(at + 2 * stride), 0, 1, 2, 3, 4, 5, 6, 7);
#endif
#undef TWO_PAIRS
}

#endif
