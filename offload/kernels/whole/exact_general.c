/* The kernel of exact passes that have a library operation or global slots. */
#define KERNEL_FUNCTION tally_kernel_exact_general
#define KERNEL_GENERAL true
#define KERNEL_EXACT true
#include "offload/kernels/whole/reduce.h"
