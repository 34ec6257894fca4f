/* The kernels of exact sums, for one state and for a table of them. */
#ifndef TALLY_HOST_KERNELS_EXACT_KERNELS_H
#define TALLY_HOST_KERNELS_EXACT_KERNELS_H

#include "host/kernels/kernels.h"

/* Element i goes to the state at states + cells[i] * pitch. Without `cells` its cell is i. */
typedef struct tally_exact_cells {
  tally_word *states;
  const tally_word *cells;
  int64_t pitch;
} tally_exact_cells;

typedef struct tally_exact_kernels {
  tally_task_kernel add[2]; /* [masked], of a tally_lane_sink; they issue their own prefetches */
  void (*scatter)(tally_exact_cells to, const tally_word *const *factors, int nfactors,
                  int64_t count);
} tally_exact_kernels;

#endif
