/* What the floors do to memory, a cache line at a time, with the widest vectors there are. */
#ifndef BENCH_LINES_H
#define BENCH_LINES_H

#include "contender.h"

#include <string.h>

#if defined(__AVX512F__)
enum { VECTOR_BYTES = 64 };
#elif defined(__AVX2__)
enum { VECTOR_BYTES = 32 };
#else
enum { VECTOR_BYTES = 16 };
#endif
enum { LINE_BYTES = 64, LINE_VECTORS = LINE_BYTES / VECTOR_BYTES };
typedef uint32_t vector __attribute__((vector_size(VECTOR_BYTES)));

/* Adds whole lines to LINE_VECTORS totals. `ahead` is the distance to prefetch, or 0. */
BENCH_INLINE void add_lines(vector *totals, const char *start, int64_t bytes, int64_t ahead) {
#pragma GCC unroll 2
  for (int64_t at = 0; at < bytes; at += LINE_BYTES) {
    if (ahead) __builtin_prefetch(start + at + ahead);
    for (int64_t v = 0; v < LINE_VECTORS; v++) {
      vector words;
      memcpy(&words, start + at + v * VECTOR_BYTES, sizeof words);
      totals[v] += words;
    }
  }
}

BENCH_INLINE uint32_t add_lanes(const vector *totals) {
  vector all = totals[0];
  uint32_t total = 0;
  for (int v = 1; v < LINE_VECTORS; v++) all += totals[v];
  for (size_t lane = 0; lane < sizeof all / sizeof total; lane++) total += all[lane];
  return total;
}

#endif
