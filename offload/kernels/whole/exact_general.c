/* The kernel of exact passes that have a library operation or global slots. */
#define KERNEL_FUNCTION tally_kernel_exact_general
#define KERNEL_GENERAL true
#define KERNEL_EXACT true
#define KERNEL_GROUP 2 /* four would not fit its registers */
#include "offload/kernels/whole/reduce.h"
