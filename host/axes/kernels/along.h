/* Going along a few lanes at once, each with a vector of its own that is folded at the end. */
#ifndef TALLY_HOST_AXES_KERNELS_ALONG_H
#define TALLY_HOST_AXES_KERNELS_ALONG_H

#include "host/axes/kernels/vectors.h"

enum { WAYS = TALLY_LANES_TOGETHER };

/* Lanes of a tile that are taken together: `first`, and those at each gap from it. */
typedef struct ways {
  const tally_strip_tile *tile;
  int64_t first;
  int count; /* 2 or WAYS */
} ways;

#define EACH_WAY(w, of) TALLY_UNROLL for (int64_t w = 0; (w) < (of).count; (w)++)

/* Takes the vector from element `i` on, but for the elements that are `seen`, into way `w`. */
typedef void take_function(void *accumulators, int64_t w, const meal *m, int64_t i, integers seen);

/* -1 in the elements before `end`. */
TALLY_INLINE integers before_element(int64_t end) {
  integers numbers = {0};
  TALLY_UNROLL
  for (int k = 0; k < LANES; k++) numbers[k] = k;
  return (integers)(numbers < end);
}

/* The ways are this many lanes apart, so that each is a stream of its own in a long tile. */
TALLY_INLINE int64_t way_gap(const tally_strip_tile *t, int count) {
  return (t->lanes + count - 1) / count;
}

TALLY_INLINE int64_t way_lane(ways of, int64_t w) {
  return of.first + w * way_gap(of.tile, of.count);
}

TALLY_INLINE void prefetch_ways(ways of, const meal *m, const int64_t *first, int64_t row) {
  if (!m->prefetches) return;
  EACH_WAY(w, of) tally_prefetch(m->a + (first[w] + row) * m->size, lead_at(m, row));
}

/* Takes all rows, `step` at a time. Lanes beyond the tile's last repeat it. The last vector
 * overlaps the one before it, so nothing beyond the rows is read. */
TALLY_INLINE void go_along(ways of, const meal *m, int64_t step, take_function *take,
                           void *accumulators) {
  const tally_strip_tile *t = of.tile;
  const int64_t line = TALLY_LINE_BYTES / m->size, last = t->rows - step;
  const integers none = {0}, seen = before_element(-t->rows & (step - 1));
  int64_t first[WAYS];
  EACH_WAY(w, of) first[w] = tally_min(way_lane(of, w), t->lanes - 1) * t->pitch;
  int64_t r = 0;
  for (; r + line - step < last; r += line) {
    prefetch_ways(of, m, first, r);
    TALLY_UNROLL
    for (int64_t k = 0; k < line; k += step)
      EACH_WAY(w, of) take(accumulators, w, m, first[w] + r + k, none);
  }
  prefetch_ways(of, m, first, r);
  prefetch_ways(of, m, first, t->rows - 1);
  for (; r < last; r += step) EACH_WAY(w, of) take(accumulators, w, m, first[w] + r, none);
  EACH_WAY(w, of) take(accumulators, w, m, first[w] + last, seen);
}

typedef integers join_function(integers a, integers b, bool real);

/* Swaps the halves of every `width` elements. */
TALLY_INLINE integers swap_halves(integers x, int width) {
#if TALLY_LANES == 2
  (void)width;
  return x;
#elif TALLY_LANES == 4
  (void)width;
  return __builtin_shufflevector(x, x, 2, 3, 0, 1);
#else
  return width == 4 ? __builtin_shufflevector(x, x, 2, 3, 0, 1, 6, 7, 4, 5)
                    : __builtin_shufflevector(x, x, 4, 5, 6, 7, 0, 1, 2, 3);
#endif
}

/* Folds a into the first element, and b into the second. */
TALLY_INLINE integers fold_two(integers a, integers b, join_function *join, bool real) {
  integers x = join(firsts(a, b), seconds(a, b), real);
  TALLY_UNROLL
  for (int width = 4; width <= LANES; width *= 2) x = join(x, swap_halves(x, width), real);
  return x;
}

/* Folds each way's vector into `folded`. */
TALLY_INLINE void fold_ways(int64_t *folded, ways of, const integers *vectors, join_function *join,
                            bool real) {
  TALLY_UNROLL
  for (int w = 0; w < of.count; w += 2) {
    const integers x = fold_two(vectors[w], vectors[w + 1], join, real);
    folded[w] = x[0];
    folded[w + 1] = x[1];
  }
}

/* Folds them, and joins each to what its lane holds. */
TALLY_INLINE void settle(tally_word *state, ways of, const integers *vectors, join_function *join,
                         bool real) {
  int64_t folded[WAYS];
  fold_ways(folded, of, vectors, join, real);
  EACH_WAY(w, of) {
    const int64_t l = way_lane(of, w);
    if (l >= of.tile->lanes) continue;
    if (!of.tile->fresh)
      folded[w] = join((integers){state[l].integer}, (integers){folded[w]}, real)[0];
    state[l].integer = folded[w];
  }
}

#endif
