/* The module's kernels, one for each source file. */
#ifndef TALLY_OFFLOAD_KERNELS_KERNELS_H
#define TALLY_OFFLOAD_KERNELS_KERNELS_H

#include "offload/interface/module.h"

tally_launch_shape tally_kernel_probe(int threads);
void tally_kernel_portable(int device, const tally_portable_pass *on_host,
                           const tally_portable_pass *on_device, tally_word *state);

#define TALLY_DECLARE_KERNEL(constant, name) tally_kernel_function tally_kernel_##name;
TALLY_KERNELS(TALLY_DECLARE_KERNEL)
#undef TALLY_DECLARE_KERNEL

#endif
