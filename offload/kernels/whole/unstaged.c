/* The kernel of unstaged passes, which hold a whole strip of their one column in registers. */
#define KERNEL_FUNCTION tally_kernel_whole_unstaged
#define KERNEL_GENERAL false
#define KERNEL_UNSTAGED true
#include "offload/kernels/whole/reduce.h"
