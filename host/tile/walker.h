/* A walker cuts a range of the blocks' elements into tiles. It keeps one tile ahead of the work, so
 * that the next tile can be prefetched.
 *
 * Most tiles are one rectangle of a block, and are followed by more of the same shape at even
 * steps: their repeats. Going on to a repeat only moves two addresses for each load, which makes
 * small tiles cheap. */
#ifndef TALLY_HOST_TILE_WALKER_H
#define TALLY_HOST_TILE_WALKER_H

#include "host/team/units.h"
#include "host/tile/block.h"
#include "host/tile/tiling.h"

/* What all the walkers of a thread go by. */
typedef struct tally_walk_settings {
  const tally_plan *plan;
  const tally_blocks *blocks;
  tally_tiling tiling;

  int32_t *prefetched; /* the loads to prefetch, in the order in which tasks first read them */
  int32_t nprefetched;
  /* How many of the last of those are first read so late that, in a tile that is read in place,
   * they are prefetched during that same tile. */
  int32_t nlate;
  bool steps_rows; /* every task can, so a tile of several rows can be read in place */
  /* If only chains read the loads, the length of a strip, and otherwise 0. Rows that are a multiple
   * of it are read in place, several to a tile. */
  int64_t chained_strip;
} tally_walk_settings;

/* A tile. Past the end of the range it has no elements. */
typedef struct tally_walked_tile {
  const tally_block_layout *block;
  int64_t first, count;  /* elements within the block */
  tally_rectangle shape; /* of its first rectangle */
  tally_rows rows;       /* as the kernels see it */
  bool in_place;         /* they read every load where it is */
  tally_cursor start;    /* at its first element, unless the tile is a repeat */
} tally_walked_tile;

/* One load in the next tile: where it starts, and where its prefetches start. These are integers,
 * since they may lie outside any object. */
typedef union tally_load_addresses {
  struct {
    uintptr_t start, prefetch;
    uintptr_t start_advance, prefetch_advance; /* from a tile to its repeat */
  };
  uintptr_t __attribute__((vector_size(2 * sizeof(uintptr_t)))) pairs[2];
} tally_load_addresses;

/* Bytes to prefetch, from `offset` beyond the address in `*base`. */
typedef struct tally_prefetch_range {
  const tally_address *base;
  int64_t offset, bytes;
} tally_prefetch_range;

/* At least this many ranges are prefetched side by side; see tally_rounds_list_pieces. */
enum { TALLY_RANGES_TOGETHER = 3, TALLY_MOST_RANGES = 64 };

typedef struct tally_walker {
  tally_walked_tile now, next;
  bool is_new;           /* `next` is no repeat of `now` */
  const tally_word **at; /* the operands of `now`, which begin with where each load starts */
  tally_load_addresses *loads, *loads_end;
  int64_t repeats;    /* further tiles like `next` */
  tally_cursor after; /* past the last of them */
  int64_t end;        /* of the range, among all blocks' elements */

  tally_block_layout blocks[2]; /* `next` may be in the block after that of `now` */
  tally_word *values;           /* of the nodes that are per call or per block */
  int64_t evaluated;            /* the block that those values are for, or TALLY_NONE */

  bool has_new_ranges;
  int32_t nranges;
  tally_prefetch_range ranges[TALLY_MOST_RANGES]; /* of `next` */
} tally_walker;

/* Cuts the first tile, as `next`. */
void tally_walker_start(tally_walker *walker, const tally_walk_settings *settings,
                        tally_boundary start, int64_t end);

/* Cuts the tile after the last repeat. */
void tally_walker_cut(tally_walker *walker, const tally_walk_settings *settings);

/* Makes `next` the tile at hand. */
static inline void tally_walker_advance(tally_walker *walker, const tally_walk_settings *settings) {
  if (walker->is_new) walker->now = walker->next;
  walker->is_new = false;
  if (!walker->now.count) return;
  walker->now.first = walker->next.first;
  tally_address *restrict at = (tally_address *)walker->at;
#pragma GCC unroll 2
  for (tally_load_addresses *load = walker->loads, *end = walker->loads_end; load < end; load++) {
    *at++ = load->start;
    load->pairs[0] += load->pairs[1];
  }
  walker->next.first += walker->next.count;
  if (walker->repeats-- == 0) tally_walker_cut(walker, settings);
}

/* Lists the ranges to prefetch for a newly cut tile. */
void tally_walker_look_ahead(tally_walker *walker, const tally_walk_settings *settings);

#endif
