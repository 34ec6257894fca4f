/* Divides a range among walkers, and interleaves their prefetches. */
#include "host/tile/rounds.h"

/* A further walker is worth starting for this many elements. */
enum { SHORTEST_PART = 512 };

/* Walkers start at multiples of this within a block, which keeps tiles whole and aligned. */
enum { PART_ALIGNMENT = 256 };

static tally_boundary aligned_boundary(const tally_blocks *blocks, int64_t element) {
  const int64_t block = tally_blocks_find(blocks, element);
  const int64_t start = tally_blocks_info(blocks, block).start;
  return (tally_boundary){block, start + ((element - start) & -PART_ALIGNMENT)};
}

void tally_rounds_start(tally_rounds *rounds, const tally_walk_settings *settings,
                        tally_boundary start, tally_boundary end) {
  const int64_t elements = end.element - start.element;
  const int32_t most = settings->tiling.walkers;
  const int32_t nparts = rounds->nwalkers = elements >= (int64_t)most * SHORTEST_PART ? most : 1;
  rounds->turn = nparts - 1;
  rounds->pieces_per_turn = 0;
  tally_boundary from = start;
  for (int32_t w = 1; w <= nparts; w++) {
    const tally_boundary next =
        w == nparts ? end
                    : aligned_boundary(settings->blocks,
                                       start.element + tally_share_start(elements, w, nparts));
    tally_walker_start(&rounds->walkers[w - 1], settings, from, next.element);
    from = next;
  }
}

/* Appends the pieces of ranges `first` to `end` - 1 of every walker, a piece of each in turn. */
static tally_prefetch_piece *interleave(tally_rounds *rounds, int32_t first, int32_t end,
                                        tally_prefetch_piece *piece) {
  const tally_prefetch_piece *before = NULL;
  for (int64_t at = 0; piece != before; at += TALLY_PIECE_BYTES) {
    before = piece;
    for (const tally_walker *w = rounds->walkers; w < rounds->walkers + rounds->nwalkers; w++)
      for (int32_t r = first; r < end && r < w->nranges; r++)
        if (at < w->ranges[r].bytes && piece < rounds->pieces + TALLY_MOST_PIECES)
          *piece++ = (tally_prefetch_piece){w->ranges[r].base, w->ranges[r].offset + at};
  }
  return piece;
}

/* Many columns are interleaved a few at a time, in the order in which they are read. Those from
 * malloc share their sets of L1, and with all ten interleaved the benchmark beam46 took a tenth
 * longer. */
void tally_rounds_list_pieces(tally_rounds *rounds) {
  int32_t nranges = 0;
  for (tally_walker *w = rounds->walkers; w < rounds->walkers + rounds->nwalkers; w++) {
    if (w->nranges > nranges) nranges = w->nranges;
    w->has_new_ranges = false;
  }
  tally_prefetch_piece *piece = rounds->pieces;
  const int32_t nsets = nranges < TALLY_RANGES_TOGETHER ? 1 : nranges / TALLY_RANGES_TOGETHER;
  for (int32_t s = 0; s < nsets; s++)
    piece = interleave(rounds, nranges * s / nsets, nranges * (s + 1) / nsets, piece);
  const int32_t count = (int32_t)(piece - rounds->pieces);
  rounds->pieces_per_turn = (count + rounds->nwalkers - 1) / rounds->nwalkers;
  for (int32_t p = count; p < rounds->pieces_per_turn * rounds->nwalkers; p++)
    rounds->pieces[p] = piece[-1];
}
