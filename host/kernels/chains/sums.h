/* Sums of reals that a chain feeds from its registers. As in whole/totals.h, each tile is totalled
 * on its own before it joins the lanes. */
#ifndef TALLY_HOST_KERNELS_CHAINS_SUMS_H
#define TALLY_HOST_KERNELS_CHAINS_SUMS_H

#include "host/kernels/chains/strip.h"

/* -1 in the lanes from `first` on. */
TALLY_INLINE integers lanes_from(int64_t first) {
  integers numbers = {0};
  TALLY_UNROLL
  for (int l = 0; l < LANES; l++) numbers[l] = l;
  return (integers)(numbers >= first);
}

TALLY_INLINE void add_strip(place p, strip x, bool weighted, bool masked, bool partial) {
  const tally_word *mask = masked ? operand_at(p, 0, TALLY_IN_SLOT) : NULL;
  const tally_word *weights = weighted ? operand_at(p, 1, TALLY_IN_SLOT) : NULL;
  reals *of_tile = (reals *)p.op->out + 1, totals[4];
  EACH_VECTOR(k) {
    const integers padding =
        partial ? lanes_from((p.bytes - p.i) / (int64_t)sizeof(tally_word) - k * LANES)
                : (integers){0};
    const reals term = zero_where(padding | excluded_at(mask, k * LANES, masked),
                                  weighted ? x.v[k] * load(weights + k * LANES) : x.v[k]);
    totals[k / 2] = k % 2 ? totals[k / 2] + term : term;
  }
  *of_tile += (totals[0] + totals[1]) + (totals[2] + totals[3]);
}

TALLY_INLINE strip sum(place p, strip x, bool weighted, bool masked) {
  if (__builtin_expect(p.i + STRIP_BYTES > p.bytes, 0))
    add_strip(p, x, weighted, masked, true);
  else
    add_strip(p, x, weighted, masked, false);
  return x;
}

static void fold_sum(CHAIN_PARAMETERS) {
  reals *lanes = (reals *)op->out;
  lanes[0] += lanes[1];
  lanes[1] = (reals){0};
  call(op + 1, (place){op, i, bytes}, (strip){{v0, v1, v2, v3, v4, v5, v6, v7}});
}

CHAIN_FUNCTION(sum_values, sum, false, false)
CHAIN_FUNCTION(sum_values_masked, sum, false, true)
CHAIN_FUNCTION(sum_products, sum, true, false)
CHAIN_FUNCTION(sum_products_masked, sum, true, true)

#define SUM_ENTRIES                                                                                \
  .fold = CODE(fold_sum), .sum = {{CODE(sum_values), CODE(sum_values_masked)},                     \
                                  {CODE(sum_products), CODE(sum_products_masked)}}

#endif
