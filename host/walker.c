#include "host/walker.h"

/* A row with at least this many elements left gets tiles of its own if they can be read in place,
 * which for rows of 64 took a fifth less time than gathering. Shorter ones are gathered, several to
 * a tile. */
enum { LONG_ROW = 64 };

/* A row must have this many elements left to be worth a short first tile that aligns the rest. */
enum { ALIGNED_ROW = 4096 };

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

/* Sets the tile's count and first stretch. A stretch that is short or ragged is filled up from the
 * following ones. */
static void shape_tile(tally_walker *walker, int64_t most) {
  const tally_frame *frame = walker->span.frame;
  const int64_t in_row = frame->merged.extent[0] - walker->first.at[0];
  if (frame->in_place && in_row >= LONG_ROW && in_row < most) most = in_row & -TALLY_GROUP;
  walker->shape = tally_cursor_stretch(&walker->first, &frame->merged, most);
  const int64_t count = walker->shape.length * walker->shape.rows;
  walker->span.count = count % TALLY_GROUP == 0 && 2 * count >= most ? count : most;
  walker->in_place = frame->in_place && walker->shape.length == walker->span.count &&
                     walker->span.count % TALLY_GROUP == 0;
}

/* Counts the tiles like this one among the `left` elements: parts of its row, rows of its plane, or
 * whole planes. Moves the cursor past them. */
static void find_repeats(tally_walker *walker, int32_t nloads, int64_t left) {
  const tally_frame *frame = walker->span.frame;
  const tally_loop *loop = &frame->merged;
  const tally_stretch shape = walker->shape;
  const int64_t count = walker->span.count;
  walker->repeats = 0;
  if (shape.length * shape.rows != count || left < 2 * count) {
    tally_cursor_pass(&walker->after, loop, count);
    return;
  }
  const int64_t steps[] = {shape.length, shape.rows, 1};
  int l = 0;
  while (l < 2 && l + 1 < loop->depth && steps[l] == loop->extent[l]) l++;
  int64_t ntiles = (loop->extent[l] - walker->first.at[l]) / steps[l];
  if (ntiles * count > left) ntiles = left / count;
  walker->repeats = ntiles - 1;
  for (int32_t k = 0; walker->repeats && k < nloads; k++)
    walker->advances[k] = steps[l] * frame->sources[k].strides[loop->dimension[l]];
  tally_cursor_step(&walker->after, loop, l, ntiles * steps[l]);
}

/* The elements before most loads reach a cache line, or 0. Large arrays from malloc all start 16
 * bytes into one, and beam46 took a fifth longer with every other vector across two lines. */
static int64_t unaligned_head(const tally_walker *walker, int32_t nloads) {
  const uintptr_t offset = (uintptr_t)walker->starts[0] % TALLY_LINE_BYTES;
  int32_t alike = 0;
  for (int32_t k = 0; k < nloads; k++)
    alike += (uintptr_t)walker->starts[k] % TALLY_LINE_BYTES == offset;
  return offset && 2 * alike > nloads ? (int64_t)((TALLY_LINE_BYTES - offset) / sizeof(tally_word))
                                      : 0;
}

static void cut(tally_walker *walker, const tally_route *route, bool new_frame) {
  tally_span *span = &walker->span;
  const tally_frame *frame = span->frame;
  const int32_t nloads = route->plan->nloads;
  int64_t left = least(frame->box.count, walker->end - frame->box.start) - span->first;
  const tally_stretch before = walker->shape;
  const bool was_one_stretch = before.length * before.rows == span->count;
  walker->first = walker->after;
  for (int32_t k = 0; k < nloads; k++)
    walker->starts[k] = tally_frame_address(frame, k, &walker->first);
  if (route->nprefetched && frame->in_place &&
      least(left, frame->merged.extent[0] - walker->first.at[0]) >= ALIGNED_ROW) {
    const int64_t head = unaligned_head(walker, nloads);
    if (head) left = head;
  }
  shape_tile(walker, least(route->tile, left));
  find_repeats(walker, nloads, left);

  const bool same_pieces = !new_frame && was_one_stretch && before.length == walker->shape.length &&
                           before.rows == walker->shape.rows &&
                           before.length * before.rows == span->count;
  if (route->nprefetched && !same_pieces) tally_list_pieces(walker, route);
}

static void enter(tally_walker *walker, const tally_route *route, tally_mark mark) {
  tally_frame *frame = &walker->frames[walker->span.frame == &walker->frames[0]];
  tally_frame_open(frame, route->plan, route->kernels, route->blocks, mark.block);
  walker->span = (tally_span){frame, mark.element - frame->box.start, 0};
  walker->after = tally_cursor_seek(&frame->merged, walker->span.first);
  cut(walker, route, true);
}

void tally_walker_start(tally_walker *walker, const tally_route *route, tally_mark start,
                        int64_t end) {
  walker->end = end;
  walker->entered = TALLY_NONE;
  walker->span.count = walker->npieces = 0;
  if (start.element < end) enter(walker, route, start);
}

void tally_walker_cut(tally_walker *walker, const tally_route *route) {
  const tally_frame *frame = walker->span.frame;
  const int64_t element = frame->box.start + walker->span.first;
  if (element == walker->end)
    walker->span.count = walker->npieces = 0;
  else if (walker->span.first == frame->box.count)
    enter(walker, route, (tally_mark){frame->number + 1, element});
  else
    cut(walker, route, false);
}
