/* Computes the addresses of a strip's elements. It divides once for each strip, never per element.
 */
#ifndef TALLY_OFFLOAD_KERNELS_TILE_STRIP_H
#define TALLY_OFFLOAD_KERNELS_TILE_STRIP_H

#include "offload/kernels/tile/slots.h"

/* Counts how often a loop reaches its end, by multiplying in fixed point instead of dividing. After
 * n iterations that is (phase + n * reciprocal) >> TALLY_FRACTION_BITS. */
typedef struct wrap_counter {
  uint32_t phase, reciprocal;
} wrap_counter;

TALLY_INLINE uint32_t count_wraps(wrap_counter loop, uint32_t iterations) {
  return (loop.phase + iterations * loop.reciprocal) >> TALLY_FRACTION_BITS;
}

typedef struct strip {
  const tally_record *record;
  int32_t count, depth;
  uint64_t quotient[TALLY_SLAB_DEPTH]; /* q[k] of its first element; see interface/record.h */
  wrap_counter loop[TALLY_SLAB_DEPTH - 1];
} strip;

/* The range has at most TALLY_MAX_STRIP elements, all in one slab. */
TALLY_INLINE strip locate_span(const tally_record *record, tally_strip_range span) {
  strip found = {record, span.count, record->depth, {(uint64_t)span.first}};
  TALLY_UNROLL
  for (int k = 0; k < TALLY_SLAB_DEPTH - 1; k++) {
    if (k + 1 >= found.depth) continue;
    const uint64_t extent = (uint64_t)record->words[k];
    found.quotient[k + 1] = found.quotient[k] / extent;
    const uint64_t left = extent * (found.quotient[k + 1] + 1) - found.quotient[k];
    const uint32_t clipped = extent < TALLY_CLIPPED_EXTENT ? extent : TALLY_CLIPPED_EXTENT;
    const uint32_t done = left < clipped ? clipped - (uint32_t)left : 0;
    found.loop[k] = (wrap_counter){done * record->reciprocal[k], record->reciprocal[k]};
  }
  return found;
}

TALLY_INLINE strip locate_strip(const tally_record *record, int64_t number, int32_t length) {
  return locate_span(record, tally_strip_elements(record, number, length));
}

/* One view, restricted to a strip: the address of the first element, and the slab's jumps. */
typedef struct path {
  uint64_t start;
  uint64_t jump[TALLY_SLAB_DEPTH];
} path;

/* a / b. A GPU divides 64-bit integers in a subroutine, whose registers the loader cannot spare. So
 * those, which only a huge block has, are divided one bit at a time. */
TALLY_INLINE uint64_t outer_quotient(uint64_t a, uint64_t b) {
  if ((a | b) >> 32 == 0) return (uint32_t)a / (uint32_t)b;
  uint64_t rest = 0;
  TALLY_ROLLED
  for (int bit = 0; bit < 64; bit++) {
    rest = rest << 1 | a >> 63;
    a = a << 1 | (rest >= b);
    if (rest >= b) rest -= b;
  }
  return a;
}

/* `flat` says that the strip's depth is 1. As a constant, it removes the work for other loops. */
TALLY_INLINE path strip_path(const strip *at, const int64_t *view, bool flat) {
  path along = {(uint64_t)view[TALLY_VIEW_ADDRESS]};
  TALLY_UNROLL
  for (int k = 0; k < (flat ? 1 : TALLY_SLAB_DEPTH); k++) {
    along.jump[k] = k == 0 || k < at->depth ? (uint64_t)view[TALLY_VIEW_JUMPS + k] : 0;
    along.start += at->quotient[k] * along.jump[k];
  }
  uint64_t quotient = at->quotient[TALLY_SLAB_DEPTH - 1];
  TALLY_ROLLED
  for (int k = TALLY_SLAB_DEPTH; !flat && k < at->depth; k++) {
    quotient = outer_quotient(quotient, (uint64_t)at->record->words[k - 1]);
    along.start += quotient * (uint64_t)view[TALLY_VIEW_JUMPS + k];
  }
  return along;
}

TALLY_INLINE uint64_t path_address(const strip *at, const path *along, uint32_t element) {
  const uint32_t rows = count_wraps(at->loop[0], element);
  const uint32_t planes = count_wraps(at->loop[1], rows);
  return along->start + element * along->jump[0] + rows * along->jump[1] + planes * along->jump[2];
}

#endif
