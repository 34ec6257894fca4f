/* Going along a few lanes at once, each with a vector of its own that is folded at the end. */
#ifndef TALLY_HOST_AXES_KERNELS_ALONG_H
#define TALLY_HOST_AXES_KERNELS_ALONG_H

#include "host/axes/kernels/vectors.h"

enum { WAYS = TALLY_LANES_TOGETHER };

#define EACH_WAY(w) TALLY_UNROLL for (int w = 0; (w) < WAYS; (w)++)

/* Takes the vector from element `i` on, but for the elements that are `seen`, into way `w`. */
typedef void take_function(void *accumulators, int w, const meal *m, int64_t i, integers seen);

/* -1 in the elements before `end`. */
TALLY_INLINE integers before_element(int64_t end) {
  integers numbers = {0};
  TALLY_UNROLL
  for (int k = 0; k < LANES; k++) numbers[k] = k;
  return (integers)(numbers < end);
}

/* Takes all rows of the lanes from `lane` on. Lanes beyond the tile's last repeat it. The last
 * vector overlaps the one before it, so nothing beyond the rows is read. */
TALLY_INLINE void go_along(const tally_strip_tile *t, int64_t lane, const meal *m,
                           take_function *take, void *accumulators) {
  const int64_t line = TALLY_LINE_BYTES / m->size, last = t->rows - LANES;
  int64_t first[WAYS];
  EACH_WAY(w) first[w] = (lane + w < t->lanes ? lane + w : t->lanes - 1) * t->pitch;
  int64_t r = 0;
  for (; r + line - LANES < last; r += line) {
    EACH_WAY(w) if (m->ahead) prefetch(m->a + (first[w] + r) * m->size, m->ahead);
    TALLY_UNROLL
    for (int64_t k = 0; k < line; k += LANES)
      EACH_WAY(w) take(accumulators, w, m, first[w] + r + k, (integers){0});
  }
  for (; r < last; r += LANES) EACH_WAY(w) take(accumulators, w, m, first[w] + r, (integers){0});
  EACH_WAY(w) if (m->ahead) prefetch(m->a + (first[w] + last) * m->size, m->ahead);
  EACH_WAY(w) take(accumulators, w, m, first[w] + last, before_element(-t->rows & (LANES - 1)));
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

/* Folds each way's vector, and joins it to its lane. */
TALLY_INLINE void settle(tally_word *state, const integers *ways, bool fresh, join_function *join,
                         bool real) {
  TALLY_UNROLL
  for (int w = 0; w < WAYS; w += 2) {
    integers x = fold_two(ways[w], ways[w + 1], join, real);
    if (!fresh) x = join(load_pairs((const char *)(state + w), 0, sizeof *state), x, real);
    const two_words both = __builtin_shufflevector(x, x, 0, 1);
    memcpy(state + w, &both, sizeof both);
  }
}

#endif
