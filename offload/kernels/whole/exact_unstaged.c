/* The kernel of exact passes that are unstaged. */
#define KERNEL_FUNCTION tally_kernel_exact_unstaged
#define KERNEL_GENERAL false
#define KERNEL_UNSTAGED true
#define KERNEL_EXACT true
#include "offload/kernels/whole/reduce.h"
