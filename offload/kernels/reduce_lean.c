/* The kernel of most passes: no library operation, and all slots in team memory. */
#define REDUCE_FUNCTION tally_kernel_reduce_lean
#define REDUCE_GENERAL false
#include "offload/kernels/region.h"
