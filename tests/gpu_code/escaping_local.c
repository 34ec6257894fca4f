/* A kernel that calls __kmpc_alloc_shared. It has a module of its own, since that rule is about a
 * whole image. */
#include <omp.h>
#include <stddef.h>

static void exchange(double **slots, double *data) {
  const int thread = omp_get_thread_num();
  double local = data[thread];
  slots[thread] = &local;
#pragma omp barrier
  data[thread] = *slots[thread ^ 1];
#pragma omp barrier
  slots[thread] = NULL;
}

/* Threads cannot read each other's stacks on a GPU, so the runtime allocates this variable. */
void escaping_local(double **slots, double *data) {
#pragma omp target teams is_device_ptr(slots, data)
#pragma omp parallel
  exchange(slots, data);
}
