/* Stores the values of a table's output in the caller's array. The compiler vectorises the scalar
 * definition in ops/store.h. */
#ifndef TALLY_HOST_KERNELS_WRITE_H
#define TALLY_HOST_KERNELS_WRITE_H

#include "host/kernels/simd.h"

/* Outputs are written in bursts, which the hardware's prefetcher is slow to follow. So each piece
 * of this many values prefetches the array this many bytes ahead. */
enum { WRITE_PIECE = 64, WRITE_LEAD = 2048 };

TALLY_INLINE bool write_values(char *restrict to, const tally_word *restrict values, int64_t count,
                               bool real, tally_type type, tally_combiner combiner, bool exact) {
  const tally_store_form form = {real, type, combiner, (int16_t)(!real && exact)};
  int64_t misfits = 0;
  const int64_t size = tally_type_size(type);
  for (int64_t first = 0; first < count; first += WRITE_PIECE) {
    const int64_t end = tally_min(first + WRITE_PIECE, count);
    for (int64_t at = 0; at < WRITE_PIECE * size; at += TALLY_LINE_BYTES)
      tally_prefetch(to + first * size, WRITE_LEAD + at);
#pragma omp simd reduction(| : misfits)
    for (int64_t l = first; l < end; l++)
      misfits |= !tally_store(form, to + l * size,
                              real ? tally_word_real(((const double *)values)[l])
                                   : tally_word_integer(((const int64_t *)values)[l]));
  }
  return !misfits;
}

/* Reals into integers, integers into reals and combined truth values are rare, and have none. */
// clang-format off
#define COMBINERS(X, real, type)                                                                   \
  X(real, type, OVERWRITE) X(real, type, COMBINE_SUM) X(real, type, COMBINE_PROD)                  \
  X(real, type, COMBINE_MIN) X(real, type, COMBINE_MAX)
#define WRITES(X) COMBINERS(X, 1, F64) COMBINERS(X, 1, F32) COMBINERS(X, 0, I64) COMBINERS(X, 0, I32)
// clang-format on

#define WRITE_KERNEL(real, type, combiner)                                                         \
  static bool write_##type##_##combiner(char *to, const tally_word *values, int64_t count,         \
                                        bool exact) {                                              \
    return write_values(to, values, count, real, TALLY_##type, TALLY_##combiner, exact);           \
  }
WRITES(WRITE_KERNEL)

#define WRITE_ENTRY(real, type, combiner)                                                          \
  [real][TALLY_##type][TALLY_##combiner] = write_##type##_##combiner,
#define WRITE_ENTRIES .write = {WRITES(WRITE_ENTRY)}

#endif
