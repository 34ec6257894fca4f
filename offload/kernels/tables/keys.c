/* The kernel of keyed reductions. */
#define KERNEL_GENERAL true
#define KERNEL_UNIT 2
#include "offload/kernels/tables/keys.h"

#define KERNEL_FUNCTION tally_kernel_keys
#define KERNEL_ARGS tally_keys_args
#define KERNEL_TEAM keys_team
#define KERNEL_BODY reduce_keys
#include "offload/kernels/region.h"
