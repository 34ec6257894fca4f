/* Adds a run to an exact sum through a window of ops/slices.h. */
#ifndef TALLY_HOST_KERNELS_EXACT_WINDOW_H
#define TALLY_HOST_KERNELS_EXACT_WINDOW_H

#include "host/kernels/exact/terms.h"

/* The slices for each term. Two slices hold full doubles that are within 14 decades of each other,
 * and four within 44. With many more, going straight to the limbs is as fast. */
enum { FEW_SLICES = 2, MANY_SLICES = 4, DEEPEST = MANY_SLICES + TALLY_MOST_FACTORS - 1 };

typedef struct window {
  int32_t unit;
  int32_t nslices; /* 0 if no window will do */
} window;

/* The extreme exponents among the rounded products that are neither zero nor NaN. */
typedef struct exponents {
  int32_t lowest, highest;
} exponents;

static exponents exponents_of(const run *x, int nfactors) {
  reals below = splat(INFINITY);
  reals above = {0};
  for (int64_t i = 0; i < x->count; i += LANES) {
    reals product = load(x->factor[0] + i);
    for (int f = 1; f < nfactors; f++) product *= load(x->factor[f] + i);
    below = lesser(just_below(product), below);
    above = greater(magnitude(product), above);
  }
  double largest = 0;
  for (int l = 0; l < LANES; l++) largest = above[l] > largest ? above[l] : largest;
  double smallest = largest;
  for (int l = 0; l < LANES; l++) smallest = below[l] < smallest ? below[l] : smallest;
  return (exponents){tally_exponent_of(smallest), tally_exponent_of(largest)};
}

/* Small values stray further than large ones, so most of the room to spare is left below. */
static window window_for(exponents range, int nfactors, int nslices) {
  const int32_t top = range.highest + 2;
  const int32_t bottom = range.lowest - nfactors * (TALLY_MANTISSA_BITS + 1);
  const int32_t depth = nslices + nfactors - 1;
  const int32_t spare = depth * TALLY_SLICE_BITS - (top - bottom);
  return (window){tally_window_unit(top + spare / 4, depth), spare < 0 ? 0 : nslices};
}

/* What a run leaves in each lane. Terms share the slices at one depth. */
typedef struct slices {
  reals anchor[DEEPEST];
  wrapping total[DEEPEST]; /* of the anchored values' bits */
  integers too_large, left_over;
  reals smallest_factor;
} slices;

TALLY_INLINE void slice_term(slices *s, int term, int nslices, reals rest) {
  const int first = tally_term_depth(term);
  TALLY_UNROLL
  for (int d = first; d < first + nslices; d++) {
    const reals anchored = rest + s->anchor[d];
    const reals slice = anchored - s->anchor[d];
    s->total[d] += (wrapping)anchored;
    if (d == first && (term == 0 || ERRORS_MAY_OVERFLOW))
      s->too_large |= (integers)anchored ^ (integers)s->anchor[d];
    if (d == first + nslices - 1) s->left_over |= (integers)rest ^ (integers)slice;
    rest -= slice;
  }
}

TALLY_INLINE void slice_vector(slices *s, const run *x, int nfactors, int nslices, int64_t i) {
  reals terms[TALLY_MOST_TERMS];
  load_terms(terms, x, nfactors, i);
  TALLY_UNROLL
  for (int t = 0; t < 1 << (nfactors - 1); t++) slice_term(s, t, nslices, terms[t]);
  if (nfactors == 1) return;
  TALLY_UNROLL
  for (int f = 0; f < nfactors; f++)
    s->smallest_factor = lesser(just_below(load(x->factor[f] + i)), s->smallest_factor);
}

/* The signs of a last slice and of its value differ only for -0. */
TALLY_INLINE bool all_fit(const slices *s) {
  const wrapping misfits = (wrapping)s->too_large >> TALLY_MANTISSA_BITS | (wrapping)s->left_over
                                                                               << 1;
  return !any((integers)(misfits != 0) | (integers)(s->smallest_factor < TALLY_SMALLEST_FACTOR));
}

/* The number of units at one depth, over all lanes. */
TALLY_INLINE int64_t units_at(const slices *s, int depth, int nfactors, int nslices,
                              int64_t count) {
  uint64_t total = 0;
  for (int l = 0; l < LANES; l++) total += s->total[depth][l];
  TALLY_UNROLL
  for (int t = 0; t < 1 << (nfactors - 1); t++)
    if (depth >= tally_term_depth(t) && depth < tally_term_depth(t) + nslices)
      total -= (uint64_t)count * (uint64_t)tally_bits(s->anchor[depth][0]);
  return (int64_t)total;
}

/* Adds all the elements if they fit, and otherwise none. */
TALLY_INLINE bool add_slices(tally_exact sum, int32_t unit, int nslices, run x,
                             tally_lookahead *lookahead) {
  enum { STEP = TALLY_PIECE_BYTES / sizeof(tally_word) };
  const int depth = nslices + sum.nfactors - 1;
  const int64_t vectors = sum.nfactors == 1 ? GROUP_VECTORS : 1;
  slices s = {.smallest_factor = splat(INFINITY)};
  TALLY_UNROLL
  for (int d = 0; d < depth; d++) s.anchor[d] = splat(tally_anchor(unit - d * TALLY_SLICE_BITS));
  tally_lookahead ahead = *lookahead;
  for (int64_t i = 0; i < x.count; i += vectors * LANES) {
    if (i % STEP == 0) tally_prefetch_next(&ahead);
    TALLY_UNROLL
    for (int64_t v = 0; v < vectors; v++)
      slice_vector(&s, &x, sum.nfactors, nslices, i + v * LANES);
  }
  lookahead->next = ahead.next;
  if (!all_fit(&s)) return false;
  TALLY_UNROLL
  for (int d = 0; d < depth; d++)
    tally_exact_add_scaled(sum, units_at(&s, d, sum.nfactors, nslices, x.count),
                           unit - d * TALLY_SLICE_BITS);
  return true;
}

#endif
