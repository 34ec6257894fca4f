/* Prefetches the next tile while this one is worked on.
 *
 * The tile's addresses are listed as pieces of two cache lines, and every task issues its share of
 * the list. In one burst they would fill the core's miss queue and stall it, and memory would then
 * idle while the tasks run. */
#ifndef TALLY_HOST_KERNELS_PREFETCH_H
#define TALLY_HOST_KERNELS_PREFETCH_H

#include "ops/word.h"

enum { TALLY_LINE_BYTES = 64, TALLY_PIECE_BYTES = 2 * TALLY_LINE_BYTES, TALLY_MOST_PIECES = 256 };

TALLY_INLINE void tally_prefetch(const void *address, int64_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie outside any object
  __builtin_prefetch((const char *)((uintptr_t)address + offset));
}

/* An address, which may be kept as a pointer or as an integer. */
typedef uintptr_t __attribute__((may_alias)) tally_address;

/* A piece lies `offset` bytes from the address in `*tile`. That address moves from tile to tile, so
 * one list serves every tile of the same shape. */
typedef struct tally_prefetch_piece {
  const tally_address *tile;
  int64_t offset;
} tally_prefetch_piece;

/* The pieces that the running task has yet to issue. A kernel with a long loop issues them within
 * that loop, and moves `next` on. */
typedef struct tally_lookahead {
  const tally_prefetch_piece *next, *end;
} tally_lookahead;

TALLY_INLINE void tally_prefetch_next(tally_lookahead *ahead) {
  if (ahead->next >= ahead->end) return;
  const uintptr_t start = *ahead->next->tile + ahead->next->offset;
  ahead->next++;
  TALLY_UNROLL
  for (int line = 0; line < TALLY_PIECE_BYTES; line += TALLY_LINE_BYTES)
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie outside any object
    __builtin_prefetch((const char *)(start + line));
}

TALLY_INLINE void tally_prefetch_rest(tally_lookahead *ahead) {
  tally_lookahead rest = *ahead;
  while (rest.next < rest.end) tally_prefetch_next(&rest);
  ahead->next = rest.next;
}

#endif
