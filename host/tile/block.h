/* A block, ready to be cut into tiles: its nest, and how each load of a plan lies in it. */
#ifndef TALLY_HOST_TILE_BLOCK_H
#define TALLY_HOST_TILE_BLOCK_H

#include "host/kernels/kernels.h"
#include "host/tile/cursor.h"

typedef struct tally_load_layout {
  const char *data;
  int64_t *strides;           /* per dimension; all 0 for a computed column */
  int64_t stride, row_stride; /* of the two innermost loops */
  /* If the block lies in one stretch of memory with only short gaps, the bytes of that stretch for
   * each element. Otherwise 0. */
  double dense_bytes;
  int32_t input;
  bool computed;
  bool in_place; /* kernels can read its rows where they are */
  bool trails;   /* another load reads the same column further on in memory, and so first */
} tally_load_layout;

typedef struct tally_block_layout {
  tally_indexed_block indexed;
  int64_t number;                 /* in the list of blocks */
  int64_t extent[TALLY_MAX_DIMS]; /* that the layout was made for; all 0 before the first block */
  tally_nest merged;
  tally_load_layout *loads;
  int64_t *strides; /* room for a copy of those of every load */
  bool in_place;    /* every load is */
  int64_t pitch;    /* if so, and they all have as many words from row to row, that number; or 0 */
} tally_block_layout;

/* `block` holds the layout of an earlier block for the same plan, which need not exist any more, or
 * is all zero apart from `loads` and `strides`. */
void tally_block_open(tally_block_layout *block, const tally_plan *plan, const tally_blocks *blocks,
                      int64_t number);

/* The address of a load's element at a cursor in the merged nest. */
static inline uintptr_t tally_block_address(const tally_block_layout *block, int32_t load,
                                            const tally_cursor *cursor) {
  const tally_load_layout *layout = &block->loads[load];
  return (uintptr_t)layout->data + tally_nest_offset(&block->merged, cursor->at, layout->strides);
}

static inline tally_patch tally_load_patch(const tally_load_layout *layout, uintptr_t start,
                                           tally_rectangle shape) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it came from a pointer
  return (tally_patch){(const char *)start, shape.length, layout->stride, shape.rows,
                       layout->row_stride};
}

#endif
