/* The nest: the loops that visit a block's elements, for every kind of call on every back end.
 *
 * A nest is made in three moves. Order the loops so that the innermost has the shortest strides.
 * Ask each view that the call reads or writes where it has gaps. Merge the loops that have no gap
 * between them in any view:
 *
 *   tally_nest_order(&nest, ndims, extent, distances, 0);
 *   tally_nest_merge(&nest, tally_nest_gaps(&nest, strides_a) | tally_nest_gaps(&nest, strides_b));
 *
 * So a packed block becomes one long row, and a block with ghost cells keeps a loop per dimension.
 */
#ifndef TALLY_LAYOUT_NEST_H
#define TALLY_LAYOUT_NEST_H

#include "tally.h"

#include <stdbool.h>

/* Nested loops, innermost first. There is always at least one. */
typedef struct tally_nest {
  int32_t depth;
  /* A bit for each dimension of the block that the call keeps: the axes of a table, or the one that
   * a scan runs along. A kept loop never merges with one that is not kept. */
  uint32_t kept;
  /* The dimension whose stride each loop takes. For a merged loop, the innermost of them. */
  int32_t dimension[TALLY_MAX_DIMS];
  int64_t extent[TALLY_MAX_DIMS];
} tally_nest;

/* The bytes that a stride moves through, in either direction. */
static inline uint64_t tally_stride_distance(int64_t stride) {
  return stride < 0 ? -(uint64_t)stride : (uint64_t)stride;
}

/* Makes a loop for each dimension that is longer than 1 or has a bit in `always`, with none kept.
 * The dimension with the least of `distances` is innermost. Among equals the last one is. */
void tally_nest_order(tally_nest *nest, int ndims, const int64_t *extent, const uint64_t *distances,
                      uint32_t always);

static inline bool tally_nest_keeps(const tally_nest *nest, int loop) {
  return nest->kept >> nest->dimension[loop] & 1;
}

/* Whether, in a view with these strides, one step along `outer` is `extent` steps along `inner`. */
static inline bool tally_strides_continue(const int64_t *strides, int inner, int64_t extent,
                                          int outer) {
  int64_t end = 0;
  return !__builtin_mul_overflow(strides[inner], extent, &end) && end == strides[outer];
}

/* Bit l is set if, in a view with these strides, loop l does not go on where loop l - 1 ends. */
static inline uint32_t tally_nest_gaps(const tally_nest *nest, const int64_t *strides) {
  uint32_t gaps = 0;
  for (int l = 1; l < nest->depth; l++)
    if (!tally_strides_continue(strides, nest->dimension[l - 1], nest->extent[l - 1],
                                nest->dimension[l]))
      gaps |= 1U << l;
  return gaps;
}

/* Merges each loop whose bit in `gaps` is clear into the loop inside it. The elements are still
 * visited in the same order, but a merged loop no longer tells their indices. */
void tally_nest_merge(tally_nest *nest, uint32_t gaps);

/* The loop of a dimension that has one. */
int tally_nest_find(const tally_nest *nest, int dimension);

/* Moves one loop to another place, and keeps the order of the rest. */
void tally_nest_move(tally_nest *nest, int from, int to);

/* The bytes from a view's first element to the one that is `at[l]` steps into each loop l. */
static inline int64_t tally_nest_offset(const tally_nest *nest, const int64_t *at,
                                        const int64_t *strides) {
  int64_t offset = at[0] * strides[nest->dimension[0]];
  for (int l = 1; l < nest->depth; l++) offset += at[l] * strides[nest->dimension[l]];
  return offset;
}

#endif
