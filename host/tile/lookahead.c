/* Works out which ranges of memory to prefetch for a walker's next tile. */
#include "host/tile/walker.h"

/* The walker's ranges, while they are being written over those of its last tile. */
typedef struct list {
  tally_walker *walker;
  int32_t count;
} list;

/* Whether the old range will do in place of the new one. That saves listing the pieces again, which
 * any change of range makes necessary.
 *
 * The old range may be half as long again as the new. It may be longer still for a short tile that
 * has no repeats, such as the end of a plane, since what follows that tile is needed next anyway,
 * unless the block ends there. */
TALLY_INLINE bool old_will_do(const tally_walker *walker, tally_prefetch_range old,
                              tally_prefetch_range range) {
  const tally_walked_tile *tile = &walker->next;
  const bool excess_is_useful =
      !walker->repeats && tile->first + tile->count < tile->block->indexed.info.count;
  return old.base == range.base && old.offset == range.offset && old.bytes >= range.bytes &&
         (excess_is_useful || 2 * old.bytes <= 3 * range.bytes);
}

TALLY_INLINE void add_range(list *l, const tally_address *base, int64_t offset, int64_t bytes) {
  const tally_prefetch_range range = {base, offset, bytes};
  if (l->count == TALLY_MOST_RANGES) return;
  tally_prefetch_range *old = &l->walker->ranges[l->count++];
  if (l->count <= l->walker->nranges && old_will_do(l->walker, *old, range)) return;
  l->walker->has_new_ranges = true;
  *old = range;
}

/* The prefetches of a dense load move evenly through all its bytes, gaps included. */
static void add_dense(list *l, tally_load_addresses *load, const tally_load_layout *layout) {
  const tally_walked_tile *tile = &l->walker->next;
  load->prefetch = (uintptr_t)layout->data + (int64_t)(layout->dense_bytes * (double)tile->first);
  load->prefetch_advance = (int64_t)(layout->dense_bytes * (double)tile->count);
  add_range(l, &load->prefetch, 0, (int64_t)load->prefetch_advance);
}

/* Sparse elements and rows are left to the hardware: most of a piece would be fetched in vain. */
static void add_patch(list *l, const tally_load_addresses *load, tally_patch patch) {
  if (patch.stride < -TALLY_PIECE_BYTES || patch.stride > TALLY_PIECE_BYTES) return;
  const int64_t row_bytes = patch.length * (patch.stride < 0 ? -patch.stride : patch.stride);
  const int64_t offset =
      (int64_t)((uintptr_t)patch.start - load->start) - (patch.stride < 0 ? row_bytes : 0);
  if (patch.rows == 1 ||
      (patch.row_stride >= 0 && patch.row_stride <= row_bytes + TALLY_LINE_BYTES))
    add_range(l, &load->prefetch, offset, (patch.rows - 1) * patch.row_stride + row_bytes);
  else if (row_bytes >= TALLY_LINE_BYTES)
    for (int64_t r = 0; r < patch.rows; r++)
      add_range(l, &load->prefetch, offset + r * patch.row_stride, row_bytes);
}

/* The prefetches of any other load follow the rectangles of the tile. */
static void add_rectangles(list *l, tally_load_addresses *load, int32_t k) {
  const tally_walked_tile *tile = &l->walker->next;
  const tally_block_layout *block = tile->block;
  tally_cursor cursor = tile->start;
  load->prefetch = load->start;
  load->prefetch_advance = load->start_advance;
  for (int64_t left = tile->count; left;) {
    const tally_rectangle shape = tally_cursor_rectangle(&cursor, &block->merged, left);
    add_patch(l, load,
              tally_load_patch(&block->loads[k], tally_block_address(block, k, &cursor), shape));
    left -= shape.length * shape.rows;
    tally_cursor_skip(&cursor, &block->merged, shape);
  }
}

/* Whether two columns are fields of the same array of structs. */
static bool interleaved(const tally_load_layout *a, const tally_load_layout *b) {
  const uintptr_t gap = (uintptr_t)a->data - (uintptr_t)b->data;
  return a->stride == b->stride && a->stride > 0 && (gap < -gap ? gap : -gap) < (uint64_t)a->stride;
}

/* A chain reads its columns side by side, as a compiled loop does, and the hardware follows those
 * by itself. Prefetching them too took a sixth longer. Short, gathered rows still need it. */
static bool hardware_keeps_up(const tally_walked_tile *tile, const tally_walk_settings *settings) {
  enum { LONG_ROW = 4096 };
  return settings->plan->computes_on_all &&
         (tile->in_place || tile->block->merged.extent[0] >= LONG_ROW);
}

void tally_walker_look_ahead(tally_walker *walker, const tally_walk_settings *settings) {
  const tally_walked_tile *tile = &walker->next;
  const int32_t first_late = settings->nprefetched - settings->nlate;
  list l = {walker};

  /* The late loads of the tile at hand come first. `at` has their addresses. */
  const tally_walked_tile *in_place = tile->count && tile->in_place ? tile : &walker->now;
  for (int32_t i = first_late; in_place->in_place && i < settings->nprefetched; i++)
    add_range(&l, (const tally_address *)&walker->at[settings->prefetched[i]], 0,
              in_place->rows.end * (int64_t)sizeof(tally_word));

  const int32_t count = !tile->count || hardware_keeps_up(tile, settings) ? 0
                        : tile->in_place                                  ? first_late
                                                                          : settings->nprefetched;
  const tally_load_layout *previous = NULL;
  for (int32_t i = 0; i < count; i++) {
    const int32_t k = settings->prefetched[i];
    const tally_load_layout *layout = &tile->block->loads[k];
    if (layout->computed || layout->trails || (previous && interleaved(layout, previous))) continue;
    if (layout->dense_bytes > 0)
      add_dense(&l, &walker->loads[k], layout);
    else
      add_rectangles(&l, &walker->loads[k], k);
    previous = layout;
  }
  walker->has_new_ranges |= l.count != walker->nranges;
  walker->nranges = l.count;
}
