/* Cuts a range of the blocks' elements into tiles, one tile ahead of the work.
 *
 * Most tiles are one stretch of a block, and are followed by more of the same shape at even steps.
 * Going on to such a tile only moves two addresses per load, which makes small tiles cheap. */
#ifndef TALLY_HOST_WALKER_H
#define TALLY_HOST_WALKER_H

#include "host/division.h"
#include "host/frame.h"
#include "host/tiling.h"

/* Consecutive elements of one block, in the order of its loops. */
typedef struct tally_span {
  const tally_frame *frame;
  int64_t first, count; /* within the block */
} tally_span;

/* How a worker's tasks read a tile. */
typedef struct tally_intake {
  int32_t *loads; /* those to prefetch, in the order in which they are first read */
  int32_t nloads;
  int32_t nlate;     /* the last are read so late that a tile in place can prefetch its own */
  bool follows_rows; /* every task does, so a tile of several rows can be read in place */
} tally_intake;

/* What all walkers of a worker go by. */
typedef struct tally_route {
  const tally_plan *plan;
  const tally_kernels *kernels;
  const tally_blocks *blocks;
  tally_tiling tiling;
  tally_intake intake;
} tally_route;

/* A tile. Past the end of the range it has no elements. */
typedef struct tally_cut {
  tally_span span;
  tally_stretch shape; /* of its first stretch */
  tally_rows rows;     /* as the kernels see it */
  bool in_place;       /* they read all its sources where they are */
  tally_cursor first;  /* at its start, unless it repeats an earlier tile */
} tally_cut;

/* One load in the next tile: where it starts, and where its prefetches do. These are integers,
 * since they may lie outside any object. */
typedef union tally_trail {
  struct {
    uintptr_t start, lead;
    uintptr_t start_advance, lead_advance; /* to the tile's repeat */
  };
  uintptr_t __attribute__((vector_size(2 * sizeof(uintptr_t)))) pairs[2];
} tally_trail;

/* Bytes to prefetch, from an offset to a load's lead. */
typedef struct tally_extent {
  const tally_address *lead;
  int64_t offset, bytes;
} tally_extent;

/* Extents are prefetched in bands of at least this many. */
enum { TALLY_BAND = 3, TALLY_MOST_EXTENTS = 64 };

typedef struct tally_walker {
  tally_cut now, next;
  bool is_new;           /* `next` is no repeat of `now` */
  const tally_word **at; /* the operands of `now`, which begin with where each load starts */
  tally_trail *trails, *trails_end; /* per load */
  int64_t repeats;                  /* further tiles like `next` */
  tally_cursor after;               /* past the last of them */
  int64_t end;                      /* among all blocks' elements */

  tally_word *values; /* per node that is not per element, in the block that it last entered */
  int64_t entered;
  tally_frame frames[2]; /* `next` may be in the block after that of `now` */

  bool has_new_extents;
  int32_t nextents;
  tally_extent extents[TALLY_MOST_EXTENTS]; /* of `next` */
} tally_walker;

/* Cuts the first tile, as `next`. */
void tally_walker_start(tally_walker *walker, const tally_route *route, tally_mark start,
                        int64_t end);

/* Cuts the tile after the last repeat. */
void tally_walker_cut(tally_walker *walker, const tally_route *route);

/* Makes `next` the tile at hand. */
static inline void tally_walker_advance(tally_walker *walker, const tally_route *route) {
  if (walker->is_new) walker->now = walker->next;
  walker->is_new = false;
  if (!walker->now.span.count) return;
  walker->now.span.first = walker->next.span.first;
  tally_address *restrict at = (tally_address *)walker->at;
#pragma GCC unroll 2
  for (tally_trail *trail = walker->trails, *end = walker->trails_end; trail < end; trail++) {
    *at++ = trail->start;
    trail->pairs[0] += trail->pairs[1];
  }
  walker->next.span.first += walker->next.span.count;
  if (walker->repeats-- == 0) tally_walker_cut(walker, route);
}

/* Sets the leads and extents of a newly cut tile. */
void tally_walker_look_ahead(tally_walker *walker, const tally_route *route);

#endif
