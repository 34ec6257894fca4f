/* The kernel of exact passes with a remainder, a long power or a global_slots area. */
#define KERNEL_FUNCTION tally_kernel_exact_general
#define KERNEL_GENERAL true
#include "offload/kernels/whole/exact.h"
