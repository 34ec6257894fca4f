/* The kernel of direct passes, which read a stencil's operands straight from the caller's arrays.
 */
#define KERNEL_FUNCTION tally_kernel_whole_direct
#define KERNEL_GENERAL false
#define KERNEL_DIRECT true
#define KERNEL_GROUP TALLY_DIRECT_GROUP
#include "offload/kernels/whole/reduce.h"
