tally_add_kernel_source(kernels.c)
