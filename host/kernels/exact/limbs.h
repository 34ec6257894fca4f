/* Adds a run straight to the limbs of exact sums, whatever it holds. */
#ifndef TALLY_HOST_KERNELS_EXACT_LIMBS_H
#define TALLY_HOST_KERNELS_EXACT_LIMBS_H

#include "host/kernels/exact/kernels.h"
#include "host/kernels/exact/terms.h"

/* What tally_exact_add() works out for one factor, for a group at once. */
typedef struct digits {
  int64_t limb[TALLY_GROUP], low[TALLY_GROUP], high[TALLY_GROUP];
} digits;

/* Returns whether all are finite. */
TALLY_INLINE bool cut_group(digits *out, const tally_word *x) {
  /* Multiplying by this and dropping 20 bits divides any place by the bits of a limb. */
  enum { RECIPROCAL = (1 << 20) / TALLY_LIMB_BITS + 1 };
  integers finite = splat_integer(-1);
  TALLY_UNROLL
  for (int i = 0; i < TALLY_GROUP; i += LANES) {
    const reals size = magnitude(load(x + i));
    const wrapping place =
        ((wrapping)size >> TALLY_MANTISSA_BITS) + (wrapping)(size >= splat(0x1p-1022));
    const wrapping significand = (wrapping)size - (place << TALLY_MANTISSA_BITS);
    const wrapping limb = place * RECIPROCAL >> 20;
    const wrapping shift = place - limb * TALLY_LIMB_BITS;
    const wrapping sign = (wrapping)(load(x + i) < 0);
    const wrapping low = ((significand << shift & TALLY_LIMB_MASK) ^ sign) - sign;
    const wrapping high = (significand >> (TALLY_LIMB_BITS - shift) ^ sign) - sign;
    memcpy(out->limb + i, &limb, sizeof limb);
    memcpy(out->low + i, &low, sizeof low);
    memcpy(out->high + i, &high, sizeof high);
    finite &= (integers)(size < splat(INFINITY));
  }
  return !any(~finite);
}

TALLY_INLINE tally_exact sum_at(tally_exact_cells to, int nfactors, int64_t i) {
  return (tally_exact){to.states + (to.cells ? to.cells[i].integer : i) * to.pitch, nfactors,
                       false};
}

TALLY_INLINE void add_each(tally_exact_cells to, int nfactors, const run *x, int64_t first,
                           int64_t end) {
  const tally_word *a = x->factor[0];
  const tally_word *b = x->factor[nfactors > 1];
  const tally_word *c = x->factor[nfactors - 1];
  for (int64_t i = first; i < end; i++)
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): masked copies are stored as vectors
    tally_exact_add(sum_at(to, nfactors, i), a[i].real, b[i].real, c[i].real);
}

TALLY_INLINE void add_values(tally_exact_cells to, const run *x) {
  for (int64_t first = 0; first < x->count; first += TALLY_GROUP) {
    const int64_t end = first + TALLY_GROUP;
    digits cut;
    if (end > x->count || !cut_group(&cut, x->factor[0] + first)) {
      add_each(to, 1, x, first, end < x->count ? end : x->count);
      continue;
    }
    for (int i = 0; i < TALLY_GROUP; i++) {
      const tally_exact sum = sum_at(to, 1, first + i);
      tally_exact_deposit(sum, (int32_t)cut.limb[i], cut.low[i]);
      tally_exact_deposit(sum, (int32_t)cut.limb[i] + 1, cut.high[i]);
    }
  }
}

/* The run may have any length. */
TALLY_INLINE void add_to_limbs(tally_exact_cells to, int nfactors, const run *x) {
  if (nfactors == 1)
    add_values(to, x);
  else if (nfactors == 2)
    add_each(to, 2, x, 0, x->count);
  else
    add_each(to, 3, x, 0, x->count);
}

#endif
