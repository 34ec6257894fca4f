/* If this builds, the toolchain has a device runtime and a device maths library for the target. */
#include <math.h>

void probe(double *values) {
#pragma omp target teams distribute parallel for is_device_ptr(values)
  for (int i = 0; i < 1024; i++) values[i] = sin(values[i]);
}
