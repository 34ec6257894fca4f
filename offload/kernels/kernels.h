/* The module's kernels, one for each source file. */
#ifndef TALLY_OFFLOAD_KERNELS_KERNELS_H
#define TALLY_OFFLOAD_KERNELS_KERNELS_H

#include "offload/interface/module.h"

tally_probe tally_kernel_probe(int threads);
void tally_kernel_whole_lean(int device, const tally_whole_args *args);
void tally_kernel_whole_general(int device, const tally_whole_args *args);
void tally_kernel_portable(int device, const tally_portable_pass *on_host,
                           const tally_portable_pass *on_device, tally_word *state);
void tally_kernel_hausdorff(int device, tally_hausdorff_phase phase, tally_hausdorff_args *args,
                            int teams, int threads);

typedef void tally_kernel_function(int device, tally_launch_buffer *launch_buffer, int teams,
                                   int threads);

#define TALLY_DECLARE_KERNEL(constant, name) tally_kernel_function tally_kernel_##name;
TALLY_KERNELS(TALLY_DECLARE_KERNEL)
#undef TALLY_DECLARE_KERNEL

#endif
