/* Sums and products. Each tile is totalled on its own before it joins the lanes, which keeps the
 * rounding error of a sum that of a blocked one. */
#ifndef TALLY_HOST_KERNELS_TOTALS_H
#define TALLY_HOST_KERNELS_TOTALS_H

#include "host/kernels/simd.h"

TALLY_INLINE integers combine(integers a, integers b, tally_form form) {
  if (form.primitive == TALLY_ADD)
    return form.real ? (integers)((reals)a + (reals)b) : (integers)((wrapping)a + (wrapping)b);
  return form.real ? (integers)((reals)a * (reals)b) : (integers)((wrapping)a * (wrapping)b);
}

TALLY_INLINE void total(const tally_task *task, const tally_word *const *at, int64_t count,
                        tally_primitive primitive, bool real, bool masked) {
  const tally_form form = {primitive, real};
  const integers identity = splat_integer(tally_form_identity(&form).integer);
  const tally_word *mask = at[task->operand[TALLY_MASK]];
  const tally_word *x = at[task->operand[TALLY_VALUE]];
  integers totals[GROUP_VECTORS];
  TALLY_UNROLL
  for (int v = 0; v < GROUP_VECTORS; v++) totals[v] = identity;
  for (int64_t i = 0; i < count; i += TALLY_GROUP) {
    TALLY_UNROLL
    for (int64_t v = 0; v < GROUP_VECTORS; v++) {
      const integers excluded = excluded_at(mask, i + v * LANES, masked);
      const integers value = choose(excluded, identity, load_integers(x + i + v * LANES));
      totals[v] = combine(totals[v], value, form);
    }
  }
  TALLY_UNROLL
  for (int v = 1; v < GROUP_VECTORS; v++) totals[0] = combine(totals[0], totals[v], form);
  *lanes_of(task, 0) = (reals)combine((integers)*lanes_of(task, 0), totals[0], form);
}

KERNELS(add_integers, total, TALLY_ADD, false)
KERNELS(add_reals, total, TALLY_ADD, true)
KERNELS(multiply_integers, total, TALLY_PRODUCT, false)
KERNELS(multiply_reals, total, TALLY_PRODUCT, true)

#define TOTALS_ENTRIES                                                                             \
  .add = {BOTH(add_integers), BOTH(add_reals)},                                                    \
  .product = {BOTH(multiply_integers), BOTH(multiply_reals)}

#endif
