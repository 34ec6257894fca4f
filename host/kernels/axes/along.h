/* The loop of the kernels that go along. It takes a set of lanes at once, to cover the latency of
 * their operations. Each member of the set has a whole vector, which is folded at the end. */
#ifndef TALLY_HOST_KERNELS_AXES_ALONG_H
#define TALLY_HOST_KERNELS_AXES_ALONG_H

#include "host/kernels/axes/vectors.h"

enum { SET_LANES = TALLY_LANES_TOGETHER };

/* Lanes of a tile that are taken together: `first`, and those at each gap from it. */
typedef struct lane_set {
  const tally_band_tile *tile;
  int64_t first;
  int count; /* 2 or SET_LANES */
} lane_set;

#define EACH_MEMBER(w, of) TALLY_UNROLL for (int64_t w = 0; (w) < (of).count; (w)++)

/* Adds the vector from element `i` on to member `w`, except for the elements that are `seen`. */
typedef void take_function(void *accumulators, int64_t w, const operands *in, int64_t i,
                           integers seen);

/* -1 in the elements before `end`. */
TALLY_INLINE integers before_element(int64_t end) {
  integers numbers = {0};
  TALLY_UNROLL
  for (int k = 0; k < LANES; k++) numbers[k] = k;
  return (integers)(numbers < end);
}

/* The members of a set are this many lanes apart, so that each is a stream of its own in a long
 * tile. */
TALLY_INLINE int64_t set_gap(const tally_band_tile *t, int count) {
  return (t->lanes + count - 1) / count;
}

TALLY_INLINE int64_t member_lane(lane_set of, int64_t w) {
  return of.first + w * set_gap(of.tile, of.count);
}

TALLY_INLINE void prefetch_members(lane_set of, const operands *in, const int64_t *first,
                                   int64_t row) {
  if (!in->prefetches) return;
  EACH_MEMBER(w, of) tally_prefetch(in->a + (first[w] + row) * in->size, distance_at(in, row));
}

/* Takes all rows, `step` at a time. Lanes beyond the tile's last repeat it. The last vector
 * overlaps the one before it, so nothing beyond the rows is read. */
TALLY_INLINE void go_along(lane_set of, const operands *in, int64_t step, take_function *take,
                           void *accumulators) {
  const tally_band_tile *t = of.tile;
  const int64_t line = TALLY_LINE_BYTES / in->size, last = t->rows - step;
  const integers none = {0}, seen = before_element(-t->rows & (step - 1));
  int64_t first[SET_LANES];
  EACH_MEMBER(w, of) first[w] = tally_min(member_lane(of, w), t->lanes - 1) * t->pitch;
  int64_t r = 0;
  for (; r + line - step < last; r += line) {
    prefetch_members(of, in, first, r);
    TALLY_UNROLL
    for (int64_t k = 0; k < line; k += step)
      EACH_MEMBER(w, of) take(accumulators, w, in, first[w] + r + k, none);
  }
  prefetch_members(of, in, first, r);
  prefetch_members(of, in, first, t->rows - 1);
  for (; r < last; r += step) EACH_MEMBER(w, of) take(accumulators, w, in, first[w] + r, none);
  EACH_MEMBER(w, of) take(accumulators, w, in, first[w] + last, seen);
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

/* Folds each member's vector into `folded`. */
TALLY_INLINE void fold_members(int64_t *folded, lane_set of, const integers *vectors,
                               join_function *join, bool real) {
  TALLY_UNROLL
  for (int w = 0; w < of.count; w += 2) {
    const integers x = fold_two(vectors[w], vectors[w + 1], join, real);
    folded[w] = x[0];
    folded[w + 1] = x[1];
  }
}

/* Folds them, and joins each to what its lane holds. */
TALLY_INLINE void fold_into(tally_word *state, lane_set of, const integers *vectors,
                            join_function *join, bool real) {
  int64_t folded[SET_LANES];
  fold_members(folded, of, vectors, join, real);
  EACH_MEMBER(w, of) {
    const int64_t l = member_lane(of, w);
    if (l >= of.tile->lanes) continue;
    if (!of.tile->fresh)
      folded[w] = join((integers){state[l].integer}, (integers){folded[w]}, real)[0];
    state[l].integer = folded[w];
  }
}

#endif
