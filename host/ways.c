#include "host/ways.h"

/* A way is worth starting for this many elements. Ways begin at multiples of the other within a
 * block, which keeps tiles whole and aligned. */
enum { SHORTEST_WAY = 512, WAY_ALIGNMENT = 256 };

/* At or shortly before an element, which lies between two marks. */
static tally_mark mark_near(const tally_blocks *blocks, tally_mark low, tally_mark high,
                            int64_t element) {
  int64_t block = low.block;
  for (int64_t beyond = high.block + (high.block < blocks->count); beyond - block > 1;) {
    const int64_t middle = block + (beyond - block) / 2;
    if (tally_blocks_box(blocks, middle).start <= element)
      block = middle;
    else
      beyond = middle;
  }
  const int64_t start = tally_blocks_box(blocks, block).start;
  return (tally_mark){block, start + ((element - start) & -WAY_ALIGNMENT)};
}

void tally_ways_start(tally_ways *ways, const tally_route *route, tally_mark start,
                      tally_mark end) {
  const int64_t elements = end.element - start.element;
  ways->count = elements >= (int64_t)route->tiling.ways * SHORTEST_WAY ? route->tiling.ways : 1;
  ways->turn = ways->count - 1;
  ways->share = 0;
  tally_mark mark = start;
  for (int32_t w = 1; w <= ways->count; w++) {
    const tally_mark next = w == ways->count
                                ? end
                                : mark_near(route->blocks, mark, end,
                                            start.element + tally_share(elements, w, ways->count));
    tally_walker_start(&ways->walkers[w - 1], route, mark, next.element);
    mark = next;
  }
}

/* Appends the pieces of extents `first` to `last` - 1 of every walker, a piece of each in turn. */
static tally_piece *list_band(tally_ways *ways, int32_t first, int32_t last, tally_piece *piece) {
  const tally_piece *before = NULL;
  for (int64_t at = 0; piece != before; at += TALLY_PIECE_BYTES) {
    before = piece;
    for (const tally_walker *w = ways->walkers; w < ways->walkers + ways->count; w++)
      for (int32_t e = first; e < last && e < w->nextents; e++)
        if (at < w->extents[e].bytes && piece < ways->pieces + TALLY_MOST_PIECES)
          *piece++ = (tally_piece){w->extents[e].lead, w->extents[e].offset + at};
  }
  return piece;
}

/* Many columns go in bands of a few, in the order in which they are read. Those from malloc share
 * their sets of L1, and with all ten in one band beam46 took a tenth longer. */
void tally_ways_list_pieces(tally_ways *ways) {
  int32_t nextents = 0;
  for (int32_t w = 0; w < ways->count; w++)
    if (ways->walkers[w].nextents > nextents) nextents = ways->walkers[w].nextents;
  tally_piece *piece = ways->pieces;
  const int32_t nbands = nextents < TALLY_BAND ? 1 : nextents / TALLY_BAND;
  for (int32_t b = 0; b < nbands; b++)
    piece = list_band(ways, nextents * b / nbands, nextents * (b + 1) / nbands, piece);
  for (int32_t w = 0; w < ways->count; w++) ways->walkers[w].has_new_extents = false;
  const int32_t count = (int32_t)(piece - ways->pieces);
  ways->share = (count + ways->count - 1) / ways->count;
  for (int32_t p = count; p < ways->share * ways->count; p++) ways->pieces[p] = piece[-1];
}
