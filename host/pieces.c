/* Lists the memory of a walker's next tile, for prefetching. */
#include "host/walker.h"

static void list_bytes(tally_walker *walker, int32_t load, int64_t offset, int64_t bytes) {
  int32_t count = walker->npieces;
  for (int64_t at = 0; at < bytes && count < TALLY_MOST_PIECES; at += TALLY_PIECE_BYTES)
    walker->pieces[count++] = (tally_piece){&walker->starts[load], offset + at};
  walker->npieces = count;
}

/* Sparse elements and rows are left to the hardware: most of a piece would be fetched in vain.
 * Dense rows get a piece more, which carries the hardware's own prefetching over a gap of ghost
 * rows. */
static void list_patch(tally_walker *walker, int32_t load, tally_patch patch) {
  if (patch.stride < -TALLY_PIECE_BYTES || patch.stride > TALLY_PIECE_BYTES) return;
  const int64_t row_bytes = patch.length * (patch.stride < 0 ? -patch.stride : patch.stride);
  const int64_t offset = patch.start - walker->starts[load] - (patch.stride < 0 ? row_bytes : 0);
  if (patch.rows == 1)
    list_bytes(walker, load, offset, row_bytes);
  else if (patch.row_stride >= 0 && patch.row_stride <= row_bytes + TALLY_LINE_BYTES)
    list_bytes(walker, load, offset,
               (patch.rows - 1) * patch.row_stride + row_bytes + TALLY_PIECE_BYTES);
  else if (row_bytes >= TALLY_LINE_BYTES)
    for (int64_t r = 0; r < patch.rows; r++)
      list_bytes(walker, load, offset + r * patch.row_stride, row_bytes);
}

/* Whether two columns are fields of the same array of structs. */
static bool interleaved(const tally_source *a, const tally_source *b) {
  const uintptr_t gap = (uintptr_t)a->data - (uintptr_t)b->data;
  return a->stride == b->stride && a->stride > 0 && (gap < -gap ? gap : -gap) < (uint64_t)a->stride;
}

void tally_list_pieces(tally_walker *walker, const tally_route *route) {
  const tally_frame *frame = walker->span.frame;
  tally_cursor cursor = walker->first;
  walker->npieces = 0;
  for (int64_t left = walker->span.count; left;) {
    const tally_stretch stretch = tally_cursor_stretch(&cursor, &frame->merged, left);
    const tally_source *previous = NULL;
    for (int32_t i = 0; i < route->nprefetched; i++) {
      const int32_t k = route->prefetched[i];
      const tally_source *source = &frame->sources[k];
      if (!source->gather || (previous && interleaved(source, previous))) continue;
      list_patch(walker, k,
                 tally_source_patch(source, tally_frame_address(frame, k, &cursor), stretch));
      previous = source;
    }
    left -= stretch.length * stretch.rows;
    tally_cursor_skip(&cursor, &frame->merged, stretch);
  }
}
