/* Walks through several distant parts of a range at once, which memory serves faster than one.
 *
 * Each part has a walker. In a round, one tile of every walker is worked on, while all the tiles of
 * the next round are prefetched. The hardware runs only a few lines ahead in each stream of
 * addresses, so the prefetches take a piece of each stream in turn. Then no stream stands still,
 * however long a tile takes. */
#ifndef TALLY_HOST_TILE_ROUNDS_H
#define TALLY_HOST_TILE_ROUNDS_H

#include "host/tile/walker.h"

typedef struct tally_rounds {
  int32_t nwalkers;
  int32_t turn;            /* the walker whose tile is at hand */
  int32_t pieces_per_turn; /* the last piece is repeated to make the turns equal */
  tally_walker walkers[TALLY_STREAMS];
  tally_prefetch_piece pieces[TALLY_MOST_PIECES + TALLY_STREAMS];
} tally_rounds;

/* Divides a range among the walkers. That depends on nothing but the settings and its two ends. */
void tally_rounds_start(tally_rounds *rounds, const tally_walk_settings *settings,
                        tally_boundary start, tally_boundary end);

/* Cuts the walkers' prefetch ranges into pieces. */
void tally_rounds_list_pieces(tally_rounds *rounds);

/* Advances every walker. Returns false if none has a tile left. */
static inline bool tally_rounds_next(tally_rounds *rounds, const tally_walk_settings *settings) {
  bool more = false;
  bool changed = false;
  for (tally_walker *w = rounds->walkers, *end = w + rounds->nwalkers; w < end; w++) {
    tally_walker_advance(w, settings);
    more |= w->now.count != 0;
    changed |= w->has_new_ranges;
  }
  if (changed) tally_rounds_list_pieces(rounds);
  return more;
}

#endif
