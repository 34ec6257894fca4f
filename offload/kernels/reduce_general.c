/* The kernel that can run any pass. */
#define REDUCE_FUNCTION tally_kernel_reduce_general
#define REDUCE_GENERAL true
#include "offload/kernels/region.h"
