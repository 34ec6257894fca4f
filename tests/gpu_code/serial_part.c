/* A kernel in generic mode. It has a module of its own, since it changes the device runtime for
 * every kernel beside it. */
#include <omp.h>

/* An effect that the compiler cannot see into keeps it from giving this part to every thread. */
void serial_part(double *data) {
#pragma omp target teams is_device_ptr(data)
  {
    data[omp_get_team_num()] = 1;
    __asm__ volatile("" ::: "memory");
#pragma omp parallel
    data[omp_get_thread_num()] *= 2;
  }
}
