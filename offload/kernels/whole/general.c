/* The kernel that can run any pass of a plan that is not exact. */
#define KERNEL_FUNCTION tally_kernel_whole_general
#define KERNEL_GENERAL true
#include "offload/kernels/whole/reduce.h"
