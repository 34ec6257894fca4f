/* The record: how a kernel sees one block. A launch is given an array of them.
 *
 * A block's elements are numbered in loop order and cut into strips, each of which one warp loads.
 * A slab is one run of the three innermost loops, and no strip crosses the end of one. */
#ifndef TALLY_OFFLOAD_INTERFACE_RECORD_H
#define TALLY_OFFLOAD_INTERFACE_RECORD_H

#include "ops/word.h"

enum {
  TALLY_SLAB_DEPTH = 3,
  TALLY_MAX_STRIP = 512,
  /* Kernels divide offsets within a strip by a loop's extent in fixed point. A strip crosses the
   * end of a longer loop than this at most once, so the extent can be clipped to it. */
  TALLY_CLIPPED_EXTENT = 2 * TALLY_MAX_STRIP,
  /* Enough to be exact for dividends below 1,536, and few enough for 32-bit products. */
  TALLY_FRACTION_BITS = 21
};

typedef struct tally_record {
  /* A launch numbers its strips consecutively through its records. A batch may start or end in the
   * middle of a block, so `strip_origin` can be negative. */
  int64_t strip_origin; /* the number that the block's first strip has, or would have */
  int64_t strip_end;    /* the first that belongs to a later record */
  int64_t slab_elements, slab_strips;
  int64_t id;
  int32_t alike; /* if the inputs differ only in their addresses, how those are aligned; or 0 */
  int32_t depth; /* loops in use */
  uint32_t reciprocal[TALLY_SLAB_DEPTH - 1]; /* of the clipped extents; 0 for the outermost loop */
  /* The extent of each loop, innermost first; the per-block values; then the views. */
  int64_t words[];
} tally_record;

/* A view is an address and one jump per loop. If q[0] is an element's number and q[k + 1] is
 * q[k] / extent[k], the element is at the address plus the sum of q[k] * jump[k], modulo 2^64. So
 * jump[0] is the innermost stride, and jump[1] is the gap between rows. A view can also generate
 * numbers, such as a global index: the "address" is then the value itself. */
enum { TALLY_VIEW_ADDRESS, TALLY_VIEW_JUMPS };

typedef struct tally_record_layout {
  int32_t bytes;
  int32_t values, views; /* where each starts in `words` */
  int32_t view_words;
  int32_t notes; /* where the data that a kind of call adds starts, after the views */
} tally_record_layout;

TALLY_INLINE int32_t tally_view_offset(tally_record_layout layout, int32_t view) {
  return layout.views + view * layout.view_words;
}

TALLY_INLINE const int64_t *tally_record_view(const tally_record *record,
                                              tally_record_layout layout, int32_t view) {
  return record->words + tally_view_offset(layout, view);
}

/* A view's value at one element. This divides, so inner loops use kernels/tile/strip.h instead. */
TALLY_INLINE int64_t tally_view_value(const tally_record *record, const int64_t *view,
                                      int64_t element) {
  uint64_t value = (uint64_t)view[TALLY_VIEW_ADDRESS];
  TALLY_ROLLED
  for (int k = 0; k < record->depth; k++) {
    if (k > 0) element /= record->words[k - 1];
    value += (uint64_t)element * (uint64_t)view[TALLY_VIEW_JUMPS + k];
  }
  return (int64_t)value;
}

/* Consecutive elements, strips or tasks: from `first` up to, but not including, `end`. */
typedef struct tally_index_range {
  int64_t first, end;
} tally_index_range;

typedef struct tally_strip_range {
  int64_t first; /* an element's number in its block */
  int32_t count;
} tally_strip_range;

/* The elements of the strip with this number in the launch. */
TALLY_INLINE tally_strip_range tally_strip_elements(const tally_record *record, int64_t number,
                                                    int32_t strip) {
  int64_t within = number - record->strip_origin;
  int64_t slab = 0;
  if (record->depth > TALLY_SLAB_DEPTH) {
    slab = within / record->slab_strips;
    within -= slab * record->slab_strips;
  }
  const int64_t left = record->slab_elements - within * strip;
  return (tally_strip_range){slab * record->slab_elements + within * strip,
                             left < strip ? (int32_t)left : strip};
}

#endif
