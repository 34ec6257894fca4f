/* The kernel of axis reductions, and of keys that are the same throughout each block. */
#define KERNEL_GENERAL true
#include "offload/kernels/tables/axes.h"

#define KERNEL_FUNCTION tally_kernel_axes
#define KERNEL_ARGS tally_axes_args
#define KERNEL_TEAM axes_team
#define KERNEL_BODY reduce_axes
#include "offload/kernels/region.h"
