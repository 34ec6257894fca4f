/* The kernel of most passes: no library operation, and all slots in team memory. */
#define KERNEL_FUNCTION tally_kernel_whole_lean
#define KERNEL_GENERAL false
#include "offload/kernels/whole/reduce.h"
