/* A block, ready to be walked: its loops, and how each load reads it. */
#ifndef TALLY_HOST_FRAME_H
#define TALLY_HOST_FRAME_H

#include "host/cursor.h"
#include "host/task.h"

typedef struct tally_source {
  const char *data;
  const int64_t *strides;
  int64_t stride, row_stride; /* of the two innermost loops */
  double pace;                /* if the block is dense, its bytes for each element; or else 0 */
  tally_gather gather;        /* NULL for a computed column */
  int32_t column;
  bool in_place; /* kernels can read its rows where they are */
} tally_source;

typedef struct tally_frame {
  int64_t number; /* TALLY_NONE until it has been opened on these blocks */
  tally_box box;
  tally_nest ordered, merged;
  tally_source *sources; /* per load */
  bool in_place;         /* all of them are */
  int64_t pitch; /* if so, and all have as many words from row to row, that number; or else 0 */
} tally_frame;

void tally_frame_open(tally_frame *frame, const tally_plan *plan, const tally_kernels *kernels,
                      const tally_blocks *blocks, int64_t number);

/* The address of a load's element at a cursor in the merged loops. */
static inline const char *tally_frame_address(const tally_frame *frame, int32_t load,
                                              const tally_cursor *cursor) {
  const tally_source *source = &frame->sources[load];
  if (!source->gather) return NULL;
  int64_t offset = cursor->at[0] * source->stride;
  for (int l = 1; l < frame->merged.depth; l++)
    offset += cursor->at[l] * source->strides[frame->merged.dimension[l]];
  return source->data + offset;
}

static inline tally_patch tally_source_patch(const tally_source *source, const char *start,
                                             tally_stretch stretch) {
  return (tally_patch){start, stretch.length, source->stride, stretch.rows, source->row_stride};
}

#endif
