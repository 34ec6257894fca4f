/* The kernel of most exact passes: no library operation, and all slots in team memory. */
#define KERNEL_FUNCTION tally_kernel_exact_lean
#define KERNEL_GENERAL false
#define KERNEL_EXACT true
#include "offload/kernels/whole/reduce.h"
