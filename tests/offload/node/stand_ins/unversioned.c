/* An OpenMP runtime whose symbols have no versions. Tally's module must not reach it. */
#include <stdlib.h>

int omp_get_max_threads(void) { return 1; }
int omp_get_num_devices(void) { abort(); }
void *omp_target_alloc(size_t bytes, int device) {
  (void)bytes, (void)device;
  abort();
}
