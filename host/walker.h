/* Cuts a range of the blocks' elements into tiles, and knows what to prefetch for the next one.
 *
 * Most tiles are one stretch of a block, and are followed by more of the same shape at even steps.
 * Going on to such a tile only moves an address per load, which is what makes small tiles cheap. */
#ifndef TALLY_HOST_WALKER_H
#define TALLY_HOST_WALKER_H

#include "host/division.h"
#include "host/frame.h"

/* Consecutive elements of one block, in the order of its loops. */
typedef struct tally_span {
  const tally_frame *frame;
  int64_t first, count; /* within the block */
} tally_span;

enum { TALLY_MOST_PIECES = 128 };

/* What all walkers of a worker go by. */
typedef struct tally_route {
  const tally_plan *plan;
  const tally_kernels *kernels;
  const tally_blocks *blocks;
  int64_t tile;
  const int32_t *prefetched; /* loads, in the order in which the tasks first read them */
  int32_t nprefetched;
} tally_route;

typedef struct tally_walker {
  /* The next tile. At the end of the range it has no elements. */
  tally_span span;
  tally_stretch shape; /* of its first stretch */
  bool in_place;       /* it is one row of whole groups, and so are all its sources */
  const char **starts; /* per load */
  int32_t npieces;

  int64_t repeats;    /* further tiles like it */
  int64_t *advances;  /* per load: bytes from each of them to the next */
  tally_cursor first; /* at the first of them */
  tally_cursor after; /* past the last of them */
  int64_t end;        /* among all blocks' elements */

  tally_word *values; /* per node that is not per element, in the block that it last entered */
  int64_t entered;
  tally_frame frames[2]; /* the next tile may be in the block after the one being worked on */
  tally_piece pieces[TALLY_MOST_PIECES];
} tally_walker;

void tally_walker_start(tally_walker *walker, const tally_route *route, tally_mark start,
                        int64_t end);

/* Cuts the tile after the last repeat. */
void tally_walker_cut(tally_walker *walker, const tally_route *route);

static inline void tally_walker_advance(tally_walker *walker, const tally_route *route) {
  walker->span.first += walker->span.count;
  if (walker->repeats-- == 0) {
    tally_walker_cut(walker, route);
    return;
  }
  const char **restrict starts = walker->starts;
  const int64_t *restrict advances = walker->advances;
  for (int32_t k = route->plan->nloads - 1; k >= 0; k--)
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a computed column's is NULL
    starts[k] = (const char *)((uintptr_t)starts[k] + advances[k]);
}

/* Lists the pieces of the walker's next tile. */
void tally_list_pieces(tally_walker *walker, const tally_route *route);

#endif
