/* What the kernels of whole reductions need beyond kernels/simd.h. */
#ifndef TALLY_HOST_KERNELS_WHOLE_VECTORS_H
#define TALLY_HOST_KERNELS_WHOLE_VECTORS_H

#include "host/kernels/simd.h"
#include "host/kernels/whole/kernels.h"

/* Runs `i` over the starts of the tile's groups. */
#define FOR_EACH_GROUP(i, rows)                                                                    \
  for (int64_t row_ = 0; row_ < (rows).end; row_ += (rows).pitch)                                  \
    for (int64_t i = row_; (i) < row_ + (rows).length; (i) += TALLY_GROUP)

/* Called for each vector of a group. It issues a piece for each cache line that is read. */
TALLY_INLINE void prefetch_at(tally_lookahead *ahead, int64_t vector) {
  if (vector * sizeof(reals) % TALLY_LINE_BYTES == 0) tally_prefetch_next(ahead);
}

/* Vector `number` of a task's lanes. */
TALLY_INLINE reals *lanes_of(const tally_task *task, int number) {
  return (reals *)task->out + number;
}

/* The vector of one of a bundle's byproducts, given the first of the bundle's own. */
TALLY_INLINE reals *byproduct_of(reals *lanes, int byproduct) {
  return lanes - TALLY_NBYPRODUCTS + byproduct;
}

#endif
