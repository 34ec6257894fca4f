/* Chooses the shape of a walker's next tile, and counts its repeats. */
#include "host/tile/walker.h"

/* A row with at least this many elements left gets tiles of its own if they can be read in place,
 * which for rows of 64 took a fifth less time than gathering. Shorter ones are gathered, several to
 * a tile. */
enum { LONG_ROW = 64 };

/* A row must have this many elements left to be worth a short first tile that aligns the rest. */
enum { ALIGNED_ROW = 4096 };

/* Sets the tile's count and first rectangle. If that rectangle is short or ragged, the tile is
 * filled up from the following ones. */
static void shape_tile(tally_walked_tile *tile, const tally_walk_settings *settings, int64_t left) {
  const tally_block_layout *block = tile->block;
  const tally_tiling *tiling = &settings->tiling;
  const int64_t in_row = block->merged.extent[0] - tile->start.at[0];
  const bool by_rows = settings->steps_rows && block->pitch && in_row % TALLY_GROUP == 0;
  const bool chained = settings->chained_strip && !(in_row & (settings->chained_strip - 1)) &&
                       block->in_place && !tile->start.at[0] && block->merged.depth > 1 &&
                       2 * in_row <= tiling->chained_tile;
  const bool by_row = !by_rows && !chained && block->in_place && in_row >= LONG_ROW;
  const int64_t row_tile =
      in_row <= tiling->tile && in_row > tiling->row_tile ? in_row : tiling->row_tile;
  const int64_t longest = chained ? tiling->chained_tile : tiling->tile;
  int64_t most = tally_min(left, by_rows || by_row ? row_tile & -TALLY_GROUP : longest);
  if (by_row && in_row < most) most = in_row & -TALLY_GROUP;
  tile->shape = tally_cursor_rectangle(&tile->start, &block->merged, most);
  const int64_t area = tile->shape.length * tile->shape.rows;
  const bool stands_alone = area % TALLY_GROUP == 0 && (by_rows || chained || 4 * area >= most);
  const int64_t count = tile->count = stands_alone ? area : most;
  tile->in_place = block->in_place && stands_alone && (by_rows || tile->shape.rows == 1);
  tile->rows = tile->in_place && tile->shape.rows > 1
                   ? (tally_rows){tile->shape.length, block->pitch, tile->shape.rows * block->pitch}
                   : (tally_rows){count, count, count};
}

static void pass_elements(tally_cursor *cursor, const tally_nest *nest, int64_t count) {
  while (count) {
    const tally_rectangle rectangle = tally_cursor_rectangle(cursor, nest, count);
    tally_cursor_skip(cursor, nest, rectangle);
    count -= rectangle.length * rectangle.rows;
  }
}

/* Counts the tiles like this one among the `left` elements: parts of its row, rows of its plane, or
 * whole planes. Moves the cursor past them. */
static void find_repeats(tally_walker *walker, int32_t nloads, int64_t left) {
  const tally_block_layout *block = walker->next.block;
  const tally_nest *nest = &block->merged;
  const tally_rectangle shape = walker->next.shape;
  const int64_t count = walker->next.count;
  walker->repeats = 0;
  if (shape.length * shape.rows != count || left < 2 * count) {
    pass_elements(&walker->after, nest, count);
    return;
  }
  const int64_t steps[] = {shape.length, shape.rows, 1};
  int l = 0;
  while (l < 2 && l + 1 < nest->depth && steps[l] == nest->extent[l]) l++;
  int64_t ntiles = (nest->extent[l] - walker->next.start.at[l]) / steps[l];
  if (ntiles * count > left) ntiles = left / count;
  walker->repeats = ntiles - 1;
  for (int32_t k = 0; walker->repeats && k < nloads; k++)
    walker->loads[k].start_advance = steps[l] * block->loads[k].strides[nest->dimension[l]];
  tally_cursor_step(&walker->after, nest, l, ntiles * steps[l]);
}

/* The elements before most loads reach the start of a cache line, or 0. Large arrays from malloc
 * all start 16 bytes into a line, and the benchmark beam46 took a fifth longer with every other
 * vector across two lines. */
static int64_t unaligned_head(const tally_walker *walker, int32_t nloads) {
  const uintptr_t offset = walker->loads[0].start % TALLY_LINE_BYTES;
  int32_t alike = 0;
  for (int32_t k = 0; k < nloads; k++) alike += walker->loads[k].start % TALLY_LINE_BYTES == offset;
  return offset && 2 * alike > nloads ? (int64_t)((TALLY_LINE_BYTES - offset) / sizeof(tally_word))
                                      : 0;
}

static void cut(tally_walker *walker, const tally_walk_settings *settings) {
  tally_walked_tile *tile = &walker->next;
  const tally_block_layout *block = tile->block;
  const tally_block_info *info = &block->indexed.info;
  const int32_t nloads = settings->plan->nloads;
  int64_t left = tally_min(info->count, walker->end - info->start) - tile->first;
  assert(left > 0);
  tile->start = walker->after;
  for (int32_t k = 0; k < nloads; k++)
    walker->loads[k].start = tally_block_address(block, k, &tile->start);
  if (block->in_place &&
      tally_min(left, block->merged.extent[0] - tile->start.at[0]) >= ALIGNED_ROW) {
    const int64_t head = unaligned_head(walker, nloads);
    if (head) left = head;
  }
  shape_tile(tile, settings, left);
  find_repeats(walker, nloads, left);
}

static void enter_block(tally_walker *walker, const tally_walk_settings *settings,
                        tally_boundary start) {
  tally_block_layout *block = &walker->blocks[walker->next.block == &walker->blocks[0]];
  tally_block_open(block, settings->plan, settings->blocks, start.block);
  walker->next.block = block;
  walker->next.first = start.element - block->indexed.info.start;
  walker->after = (tally_cursor){0};
  if (walker->next.first) walker->after = tally_cursor_seek(&block->merged, walker->next.first);
  cut(walker, settings);
}

void tally_walker_start(tally_walker *walker, const tally_walk_settings *settings,
                        tally_boundary start, int64_t end) {
  walker->end = end;
  walker->is_new = true;
  walker->evaluated = TALLY_NONE;
  walker->next.count = walker->nranges = 0;
  if (start.element >= end) return;
  enter_block(walker, settings, start);
  /* The first tile is needed at once, so only its repeats can be prefetched. */
  if (settings->tiling.prefetch && walker->repeats) tally_walker_look_ahead(walker, settings);
}

void tally_walker_cut(tally_walker *walker, const tally_walk_settings *settings) {
  const tally_block_layout *block = walker->next.block;
  const int64_t element = block->indexed.info.start + walker->next.first;
  walker->is_new = true;
  if (element == walker->end)
    walker->next.count = 0;
  else if (walker->next.first == block->indexed.info.count)
    enter_block(walker, settings, (tally_boundary){block->number + 1, element});
  else
    cut(walker, settings);
  if (settings->tiling.prefetch) tally_walker_look_ahead(walker, settings);
}
