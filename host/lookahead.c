/* Works out what memory to prefetch for a walker's next tile. */
#include "host/walker.h"

/* A list that is being written over its former self. */
typedef struct list {
  tally_walker *walker;
  int32_t count;
} list;

/* A new extent means a new list of pieces. So a short tile that is not repeated, such as the end of
 * a plane, keeps a longer one: what follows it is wanted next, unless the block ends there. */
TALLY_INLINE bool serves(const tally_walker *walker, tally_extent old, tally_extent extent) {
  const tally_span *span = &walker->next.span;
  const bool passing = !walker->repeats && span->first + span->count < span->frame->box.count;
  return old.lead == extent.lead && old.offset == extent.offset && old.bytes >= extent.bytes &&
         (passing || 2 * old.bytes <= 3 * extent.bytes);
}

TALLY_INLINE void add_extent(list *l, tally_extent extent) {
  if (l->count == TALLY_MOST_EXTENTS) return;
  tally_extent *old = &l->walker->extents[l->count++];
  if (l->count <= l->walker->nextents && serves(l->walker, *old, extent)) return;
  l->walker->has_new_extents = true;
  *old = extent;
}

/* The lead of a dense source moves evenly through its bytes, and so never falls behind a tile. */
static void follow_pace(list *l, tally_trail *trail, const tally_source *source) {
  const tally_span *span = &l->walker->next.span;
  trail->lead = (uintptr_t)source->data + (int64_t)(source->pace * (double)span->first);
  trail->lead_advance = (int64_t)(source->pace * (double)span->count);
  add_extent(l, (tally_extent){&trail->lead, 0, (int64_t)trail->lead_advance});
}

/* Sparse elements and rows are left to the hardware: most of a piece would be fetched in vain. */
static void add_patch(list *l, const tally_trail *trail, tally_patch patch) {
  if (patch.stride < -TALLY_PIECE_BYTES || patch.stride > TALLY_PIECE_BYTES) return;
  const int64_t row_bytes = patch.length * (patch.stride < 0 ? -patch.stride : patch.stride);
  const int64_t offset =
      (int64_t)((uintptr_t)patch.start - trail->start) - (patch.stride < 0 ? row_bytes : 0);
  if (patch.rows == 1 ||
      (patch.row_stride >= 0 && patch.row_stride <= row_bytes + TALLY_LINE_BYTES))
    add_extent(
        l, (tally_extent){&trail->lead, offset, (patch.rows - 1) * patch.row_stride + row_bytes});
  else if (row_bytes >= TALLY_LINE_BYTES)
    for (int64_t r = 0; r < patch.rows; r++)
      add_extent(l, (tally_extent){&trail->lead, offset + r * patch.row_stride, row_bytes});
}

static void follow_stretches(list *l, tally_trail *trail, int32_t load) {
  const tally_cut *tile = &l->walker->next;
  const tally_frame *frame = tile->span.frame;
  tally_cursor cursor = tile->first;
  trail->lead = trail->start;
  trail->lead_advance = trail->start_advance;
  for (int64_t left = tile->span.count; left;) {
    const tally_stretch stretch = tally_cursor_stretch(&cursor, &frame->merged, left);
    add_patch(l, trail,
              tally_source_patch(&frame->sources[load], tally_frame_address(frame, load, &cursor),
                                 stretch));
    left -= stretch.length * stretch.rows;
    tally_cursor_skip(&cursor, &frame->merged, stretch);
  }
}

/* Whether two columns are fields of the same array of structs. */
static bool interleaved(const tally_source *a, const tally_source *b) {
  const uintptr_t gap = (uintptr_t)a->data - (uintptr_t)b->data;
  return a->stride == b->stride && a->stride > 0 && (gap < -gap ? gap : -gap) < (uint64_t)a->stride;
}

void tally_walker_look_ahead(tally_walker *walker, const tally_route *route) {
  const tally_intake *intake = &route->intake;
  const tally_cut *tile = &walker->next;
  const int32_t first_late = intake->nloads - intake->nlate;
  const int32_t nloads = !tile->span.count ? 0 : tile->in_place ? first_late : intake->nloads;
  const tally_cut *in_place = tile->span.count && tile->in_place ? tile : &walker->now;
  list l = {walker};
  for (int32_t i = first_late; in_place->in_place && i < intake->nloads; i++)
    add_extent(&l, (tally_extent){(const tally_address *)&walker->at[intake->loads[i]], 0,
                                  in_place->rows.end * (int64_t)sizeof(tally_word)});
  const tally_source *previous = NULL;
  for (int32_t i = 0; i < nloads; i++) {
    const int32_t k = intake->loads[i];
    const tally_source *source = &walker->next.span.frame->sources[k];
    if (!source->gather || (previous && interleaved(source, previous))) continue;
    if (source->pace > 0)
      follow_pace(&l, &walker->trails[k], source);
    else
      follow_stretches(&l, &walker->trails[k], k);
    previous = source;
  }
  walker->has_new_extents |= l.count != walker->nextents;
  walker->nextents = l.count;
}
