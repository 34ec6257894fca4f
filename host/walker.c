#include "host/walker.h"

/* A row with at least this many elements left gets tiles of its own if they can be read in place,
 * which for rows of 64 took a fifth less time than gathering. Shorter ones are gathered, several to
 * a tile. */
enum { LONG_ROW = 64 };

/* A row must have this many elements left to be worth a short first tile that aligns the rest. */
enum { ALIGNED_ROW = 4096 };

/* Sets the tile's count and first stretch. A stretch that is short or ragged is filled up from the
 * following ones. */
static void shape_tile(tally_cut *tile, const tally_route *route, int64_t left) {
  const tally_frame *frame = tile->span.frame;
  const int64_t in_row = frame->merged.extent[0] - tile->first.at[0];
  const bool by_rows = route->intake.follows_rows && frame->pitch && in_row % TALLY_GROUP == 0;
  const bool by_row = !by_rows && frame->in_place && in_row >= LONG_ROW;
  const int64_t visit =
      in_row <= route->tiling.tile && in_row > route->tiling.visit ? in_row : route->tiling.visit;
  int64_t most = tally_min(left, by_rows || by_row ? visit & -TALLY_GROUP : route->tiling.tile);
  if (by_row && in_row < most) most = in_row & -TALLY_GROUP;
  tile->shape = tally_cursor_stretch(&tile->first, &frame->merged, most);
  const int64_t stretch = tile->shape.length * tile->shape.rows;
  const bool stands_alone = stretch % TALLY_GROUP == 0 && (by_rows || 4 * stretch >= most);
  const int64_t count = tile->span.count = stands_alone ? stretch : most;
  tile->in_place = frame->in_place && stands_alone && (by_rows || tile->shape.rows == 1);
  tile->rows = tile->in_place && tile->shape.rows > 1
                   ? (tally_rows){tile->shape.length, frame->pitch, tile->shape.rows * frame->pitch}
                   : (tally_rows){count, count, count};
}

/* Counts the tiles like this one among the `left` elements: parts of its row, rows of its plane, or
 * whole planes. Moves the cursor past them. */
static void find_repeats(tally_walker *walker, int32_t nloads, int64_t left) {
  const tally_frame *frame = walker->next.span.frame;
  const tally_nest *loop = &frame->merged;
  const tally_stretch shape = walker->next.shape;
  const int64_t count = walker->next.span.count;
  walker->repeats = 0;
  if (shape.length * shape.rows != count || left < 2 * count) {
    tally_cursor_pass(&walker->after, loop, count);
    return;
  }
  const int64_t steps[] = {shape.length, shape.rows, 1};
  int l = 0;
  while (l < 2 && l + 1 < loop->depth && steps[l] == loop->extent[l]) l++;
  int64_t ntiles = (loop->extent[l] - walker->next.first.at[l]) / steps[l];
  if (ntiles * count > left) ntiles = left / count;
  walker->repeats = ntiles - 1;
  for (int32_t k = 0; walker->repeats && k < nloads; k++)
    walker->trails[k].start_advance = steps[l] * frame->sources[k].strides[loop->dimension[l]];
  tally_cursor_step(&walker->after, loop, l, ntiles * steps[l]);
}

/* The elements before most loads reach a cache line, or 0. Large arrays from malloc all start 16
 * bytes into one, and beam46 took a fifth longer with every other vector across two lines. */
static int64_t unaligned_head(const tally_walker *walker, int32_t nloads) {
  const uintptr_t offset = walker->trails[0].start % TALLY_LINE_BYTES;
  int32_t alike = 0;
  for (int32_t k = 0; k < nloads; k++)
    alike += walker->trails[k].start % TALLY_LINE_BYTES == offset;
  return offset && 2 * alike > nloads ? (int64_t)((TALLY_LINE_BYTES - offset) / sizeof(tally_word))
                                      : 0;
}

static void cut(tally_walker *walker, const tally_route *route) {
  tally_cut *tile = &walker->next;
  const tally_frame *frame = tile->span.frame;
  const int32_t nloads = route->plan->nloads;
  int64_t left = tally_min(frame->box.count, walker->end - frame->box.start) - tile->span.first;
  tile->first = walker->after;
  for (int32_t k = 0; k < nloads; k++)
    walker->trails[k].start = (uintptr_t)tally_frame_address(frame, k, &tile->first);
  if (route->tiling.prefetch && frame->in_place &&
      tally_min(left, frame->merged.extent[0] - tile->first.at[0]) >= ALIGNED_ROW) {
    const int64_t head = unaligned_head(walker, nloads);
    if (head) left = head;
  }
  shape_tile(tile, route, left);
  find_repeats(walker, nloads, left);
}

static void enter(tally_walker *walker, const tally_route *route, tally_mark mark) {
  tally_frame *frame = &walker->frames[walker->next.span.frame == &walker->frames[0]];
  tally_frame_open(frame, route->plan, route->kernels, route->blocks, mark.block);
  walker->next.span = (tally_span){frame, mark.element - frame->box.start, 0};
  walker->after = (tally_cursor){0};
  if (walker->next.span.first)
    walker->after = tally_cursor_seek(&frame->merged, walker->next.span.first);
  cut(walker, route);
}

/* The first tile is needed at once, so only its repeats can be prefetched. */
void tally_walker_start(tally_walker *walker, const tally_route *route, tally_mark start,
                        int64_t end) {
  walker->end = end;
  walker->is_new = true;
  walker->entered = walker->frames[0].number = walker->frames[1].number = TALLY_NONE;
  walker->next.span.count = walker->nextents = 0;
  if (start.element >= end) return;
  enter(walker, route, start);
  if (route->tiling.prefetch && walker->repeats) tally_walker_look_ahead(walker, route);
}

void tally_walker_cut(tally_walker *walker, const tally_route *route) {
  const tally_frame *frame = walker->next.span.frame;
  const int64_t element = frame->box.start + walker->next.span.first;
  walker->is_new = true;
  if (element == walker->end)
    walker->next.span.count = 0;
  else if (walker->next.span.first == frame->box.count)
    enter(walker, route, (tally_mark){frame->number + 1, element});
  else
    cut(walker, route);
  if (route->tiling.prefetch) tally_walker_look_ahead(walker, route);
}
