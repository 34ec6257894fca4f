/* The libcuda.so of the CUDA toolkit's stubs folder, which is only for linking. */
enum { CUDA_STUB_LIBRARY = 34 };

int cuInit(unsigned flags) {
  (void)flags;
  return CUDA_STUB_LIBRARY;
}
