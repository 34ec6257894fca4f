/* A checked list of blocks, in compact records. Empty blocks are not kept. */
#ifndef TALLY_LAYOUT_BLOCKS_H
#define TALLY_LAYOUT_BLOCKS_H

#include "base/hash.h"
#include "layout/mesh.h"
#include "layout/schema.h"
#include "ops/word.h"

struct tally_blocks {
  tally_arena arena;
  tally_schema schema; /* a copy, with `ndims` at least 1 */
  tally_hash layout;   /* of the schema */
  tally_memory memory;

  int64_t count, capacity;
  int64_t added;       /* with the empty ones, for numbering blocks in messages */
  int64_t elements;    /* in all blocks */
  tally_hash contents; /* of all records; equal lists have equal hashes */
  int64_t *first_null; /* per column: the first block added with no data for it, or -1 */
  tally_mesh_summary mesh;
  double share; /* the value of share(): 1, except in the lists of api/meshes/levels.c */

  int64_t param_words; /* in a record; see layout/arrays.h */
  int64_t record_words;
  int64_t *records;
};

/* One block, as read from its record. No size, index or address computed from it overflows. */
typedef struct tally_block_info {
  int64_t start; /* elements in the blocks before it */
  int64_t count; /* elements in this block */
  int64_t id;
  int64_t number;                 /* its number in the caller's list, empty blocks included */
  const int64_t *origin, *extent; /* per dimension */
  const int64_t *params;          /* the bits of each block parameter */
  const int64_t *views;           /* per column: the address, then a stride per dimension */
  double share;
} tally_block_info;

enum {
  TALLY_RECORD_START,
  TALLY_RECORD_COUNT,
  TALLY_RECORD_ID,
  TALLY_RECORD_NUMBER,
  TALLY_RECORD_REFINEMENT, /* its entry in the list's `mesh.refinements` */
  TALLY_RECORD_ORIGIN
};

static inline tally_block_info tally_blocks_info(const tally_blocks *blocks, int64_t number) {
  const int64_t *record = blocks->records + number * blocks->record_words;
  const int64_t *origin = record + TALLY_RECORD_ORIGIN;
  const int64_t *extent = origin + blocks->schema.ndims;
  const int64_t *params = extent + blocks->schema.ndims;
  return (tally_block_info){record[TALLY_RECORD_START],
                            record[TALLY_RECORD_COUNT],
                            record[TALLY_RECORD_ID],
                            record[TALLY_RECORD_NUMBER],
                            origin,
                            extent,
                            params,
                            params + blocks->param_words,
                            blocks->share};
}

static inline const tally_refinement *tally_blocks_refinement(const tally_blocks *blocks,
                                                              int64_t number) {
  return &blocks->mesh.refinements[blocks->records[number * blocks->record_words +
                                                   TALLY_RECORD_REFINEMENT]];
}

/* The record that holds an element, given by its number among all blocks' elements. */
static inline int64_t tally_blocks_find(const tally_blocks *blocks, int64_t element) {
  int64_t record = 0;
  for (int64_t beyond = blocks->count; beyond - record > 1;) {
    const int64_t middle = record + (beyond - record) / 2;
    if (tally_blocks_info(blocks, middle).start <= element)
      record = middle;
    else
      beyond = middle;
  }
  return record;
}

/* Where a column lies in a block: the address of its first element, and its strides in bytes. */
static inline tally_view tally_block_view(const tally_block_info *block, int ndims, int column) {
  const int64_t *words = block->views + (int64_t)column * (1 + ndims);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): records hold addresses as words
  return (tally_view){(const void *)(intptr_t)words[0], words + 1};
}

static inline const int64_t *tally_block_strides(const tally_block_info *block, int ndims,
                                                 int column) {
  return tally_block_view(block, ndims, column).strides;
}

static inline const char *tally_block_data(const tally_block_info *block, int ndims, int column) {
  return tally_block_view(block, ndims, column).data;
}

/* How far an element lies from a view's first, given its offset in each dimension of the block.
 * tally_nest_offset does the same for a place in each loop. */
static inline int64_t tally_strided_offset(const int64_t *offsets, const int64_t *strides,
                                           int ndims) {
  int64_t offset = 0;
  for (int d = 0; d < ndims; d++) offset += offsets[d] * strides[d];
  return offset;
}

/* Writes a view's strides, and returns whether all its bytes have addresses. No extent is 0. */
bool tally_view_strides(const tally_view *view, const int64_t *extent, int ndims, int size,
                        int64_t *strides);

#endif
