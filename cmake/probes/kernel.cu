// If this compiles, nvcc has its headers and accepts the host's C++ compiler.
__global__ void probe(double *values) { values[threadIdx.x] = 0; }
