/* LLVM's CUDA plugin opens libcuda.so, but NVIDIA's driver package installs only libcuda.so.1. This
 * file becomes a library without code, whose soname is libcuda.so and which depends on
 * libcuda.so.1. Once Tally has loaded it, the dynamic linker gives it to whoever opens libcuda.so,
 * and symbols looked up in it are found in the driver. */
typedef int tally_cuda_alias; /* C forbids an empty file */
