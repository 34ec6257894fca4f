/* Adds a run straight to the limbs of an exact sum, whatever it holds. */
#ifndef TALLY_HOST_EXACT_LIMBS_H
#define TALLY_HOST_EXACT_LIMBS_H

#include "host/exact/terms.h"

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

TALLY_INLINE void add_each(tally_exact sum, const run *x, int64_t first, int64_t end) {
  const tally_word *a = x->factor[0];
  const tally_word *b = x->factor[sum.nfactors > 1];
  const tally_word *c = x->factor[sum.nfactors - 1];
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): masked copies are stored as vectors
  for (int64_t i = first; i < end; i++) tally_exact_add(sum, a[i].real, b[i].real, c[i].real);
}

static void add_values_to_limbs(tally_word *state, const run *x) {
  const tally_exact sum = {state, 1, false};
  for (int64_t first = 0; first < x->count; first += TALLY_GROUP) {
    digits cut;
    if (!cut_group(&cut, x->factor[0] + first)) {
      add_each(sum, x, first, first + TALLY_GROUP);
      continue;
    }
    for (int i = 0; i < TALLY_GROUP; i++) {
      tally_exact_deposit(sum, (int32_t)cut.limb[i], cut.low[i]);
      tally_exact_deposit(sum, (int32_t)cut.limb[i] + 1, cut.high[i]);
    }
  }
}

static void add_to_limbs(tally_exact sum, const run *x) {
  if (sum.nfactors == 1)
    add_values_to_limbs(sum.state, x);
  else if (sum.nfactors == 2)
    add_each((tally_exact){sum.state, 2, false}, x, 0, x->count);
  else
    add_each((tally_exact){sum.state, 3, false}, x, 0, x->count);
}

#endif
