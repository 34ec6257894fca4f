/* How the teams of a scan learn what comes before their tiles, in one pass over the data.
 *
 * Teams take tiles in order, by drawing tickets. A team publishes its tile's subtotal, and then
 * waits for those of earlier tiles. Their teams have all started, and wait for no later tile, so
 * this cannot hang in whatever order teams run.
 *
 * Tiles at a fixed spacing are prefix tiles. They publish the total of the line so far instead, and
 * later tiles look back no further. Unlike the usual decoupled look-back, which stops at whichever
 * tile happens to have finished, this adds in an order that timing cannot change. So the bits
 * repeat. */
#ifndef TALLY_OFFLOAD_KERNELS_STEPS_LOOK_BACK_H
#define TALLY_OFFLOAD_KERNELS_STEPS_LOOK_BACK_H

#include "offload/interface/steps.h"
#include "offload/kernels/team.h"

/* ---- Tickets --------------------------------------------------------------------------------- */

typedef struct ticket {
  int32_t tile;
  int32_t arrival; /* on a team's first ticket: how many teams came before it */
} ticket;

/* Each team draws until it gets a number beyond the tiles. The last to do so resets the counter,
 * whose low half counts tickets and whose high half counts teams. */
TALLY_INLINE ticket draw_ticket(const tally_look_back *shared, int32_t tiles, bool first) {
  const uint64_t drawn =
      __atomic_fetch_add(shared->tickets, (uint64_t)first << 32 | 1, __ATOMIC_RELAXED);
  if ((int32_t)drawn == tiles + omp_get_num_teams() - 1)
    __atomic_store_n(shared->tickets, 0, __ATOMIC_RELAXED);
  return (ticket){(int32_t)drawn, (int32_t)(drawn >> 32)};
}

/* ---- Prefix tiles ---------------------------------------------------------------------------- */

/* Each prefix tile waits for the one before. So that this does not limit the speed, the tiles in
 * between must hold about as much data as the device moves in a round trip to its L2 cache. With a
 * band of up to 8 lines, each thread of a full team then reads at most one subtotal. */
TALLY_INLINE int32_t prefix_spacing(const tally_scan_args *args) {
  enum { FEWEST = 32 };
  return (int32_t)tally_max(FEWEST, divide(TALLY_TEAM_THREADS, args->band));
}

/* The last prefix tile up to and including this tile. */
TALLY_INLINE int32_t last_prefix_tile(const tally_scan_args *args, int32_t tile_number) {
  return tile_number & -prefix_spacing(args);
}

/* ---- Published subtotals --------------------------------------------------------------------- */

/* Each word has 32 bits of the total, and above them the launch's stamp and `restarted`. A reader
 * that sees the stamp in every word has the whole total, so no fence is needed. Stamps only
 * grow, so a word that an earlier launch left compares lower. */

TALLY_INLINE uint64_t *published_word(const tally_scan_args *args, int32_t entry, int word) {
  const int32_t entries = args->nscans * args->look_back.tiles * args->band;
  return args->look_back.published + (word * entries + entry);
}

TALLY_INLINE int32_t entry_of(const tally_scan_args *args, int32_t scan, int32_t tile_number,
                              int32_t line) {
  return (scan * args->look_back.tiles + tile_number) * args->band + line;
}

TALLY_INLINE void publish(const tally_scan_args *args, int32_t entry, tally_subtotal subtotal) {
  const uint64_t tag = (uint64_t)(2 * args->look_back.stamp + (subtotal.restarted != 0)) << 32;
  TALLY_UNROLL
  for (int w = 0; w < TALLY_PUBLISHED_WORDS; w++) {
    const uint64_t bits = (uint64_t)(w < 2 ? subtotal.total.first : subtotal.total.second);
    store_for_teams(published_word(args, entry, w), tag | (uint32_t)(bits >> w % 2 * 32));
  }
}

TALLY_INLINE tally_subtotal wait_for(const tally_scan_args *args, int32_t entry) {
  const uint64_t least = (uint64_t)args->look_back.stamp << 33;
  for (;; pause_briefly()) {
    uint64_t words[TALLY_PUBLISHED_WORDS];
    bool arrived = true;
    TALLY_UNROLL
    for (int w = 0; w < TALLY_PUBLISHED_WORDS; w++) {
      words[w] = load_from_teams(published_word(args, entry, w));
      arrived &= words[w] >= least;
    }
    if (arrived)
      return (tally_subtotal){{(int64_t)(words[1] << 32 | (uint32_t)words[0]),
                               (int64_t)(words[3] << 32 | (uint32_t)words[2])},
                              (int64_t)(words[0] >> 32 & 1)};
  }
}

#endif
