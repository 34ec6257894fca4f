/* Walks through several distant parts of a range at once, which memory serves faster than one.
 *
 * In each round every walker has one tile worked on, while the tiles of the next round are
 * prefetched together. The hardware runs only some lines ahead in each stream of addresses, so the
 * prefetches go round all streams a piece at a time. Then none stands still, however long a tile.
 */
#ifndef TALLY_HOST_WAYS_H
#define TALLY_HOST_WAYS_H

#include "host/walker.h"

typedef struct tally_ways {
  int32_t count;
  int32_t turn;  /* the walker whose tile is at hand */
  int32_t share; /* of the pieces, for each turn; the last is repeated to make them equal */
  tally_walker walkers[TALLY_STREAMS];
  tally_piece pieces[TALLY_MOST_PIECES + TALLY_STREAMS];
} tally_ways;

/* How the range is divided depends on nothing but the route and its two ends. */
void tally_ways_start(tally_ways *ways, const tally_route *route, tally_mark start, tally_mark end);

/* Makes the pieces from the walkers' extents. */
void tally_ways_list_pieces(tally_ways *ways);

/* Returns false if the round has no tiles. */
static inline bool tally_ways_next_round(tally_ways *ways, const tally_route *route) {
  bool more = false;
  bool changed = false;
  for (tally_walker *w = ways->walkers, *end = w + ways->count; w < end; w++) {
    tally_walker_advance(w, route);
    more |= w->now.span.count != 0;
    changed |= w->has_new_extents;
  }
  if (changed) tally_ways_list_pieces(ways);
  return more;
}

#endif
