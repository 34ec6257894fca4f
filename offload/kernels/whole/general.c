/* The kernel that can run any pass. */
#define KERNEL_FUNCTION tally_kernel_whole_general
#define KERNEL_GENERAL true
#include "offload/kernels/whole/region.h"
