#ifndef TALLY_HOST_EXACT_KERNELS_H
#define TALLY_HOST_EXACT_KERNELS_H

#include "host/task.h"

typedef struct tally_exact_kernels {
  tally_kernel add[2]; /* [masked]; they prefetch for themselves */
} tally_exact_kernels;

#endif
