/* One kernel that keeps the rules of tools/check_gpu_code, and others that break them. They
 * are compiled and inspected, and never run. */
#include <math.h>
#include <omp.h>

enum { COUNT = 1 << 20, TEAM = 256 };

/* Keeps `width` values live across a loop. */
static inline __attribute__((always_inline)) void accumulate(double *data, double *sums,
                                                             const int width) {
#pragma clang loop unroll(full)
  for (int k = 0; k < width; k++) sums[k] = data[k];
#pragma clang loop unroll(disable)
  for (int i = omp_get_thread_num(); i < COUNT; i += TEAM) {
    const double x = data[i];
#pragma clang loop unroll(full)
    for (int k = 0; k < width; k++) sums[k] = sums[k] * x + x;
  }
#pragma clang loop unroll(full)
  for (int k = 0; k < width; k++) data[k * TEAM + omp_get_thread_num()] = sums[k];
}

static inline __attribute__((always_inline)) void reverse(double *data, double *tile, int size) {
  for (int i = omp_get_thread_num(); i < size; i += TEAM) tile[i] = data[i];
#pragma omp barrier
  for (int i = omp_get_thread_num(); i < size; i += TEAM) data[i] = sin(tile[size - 1 - i]);
}

enum { SOUND_TILE = 6016 }; /* 47 KiB: the device runtime takes a few bytes too */

void sound(double *data) {
#pragma omp target teams is_device_ptr(data) thread_limit(TEAM)
  {
    double tile[SOUND_TILE];
#pragma omp allocate(tile) allocator(omp_pteam_mem_alloc)
#pragma omp parallel
    reverse(data, tile, SOUND_TILE);
  }
}

/* NVIDIA's linker refuses more than 48 KiB by itself. */
#ifdef __AMDGPU__
enum { LARGE_TILE = 6145 };
#else
enum { LARGE_TILE = 1 };
#endif

void large_tile(double *data) {
#pragma omp target teams is_device_ptr(data) thread_limit(TEAM)
  {
    double tile[LARGE_TILE];
#pragma omp allocate(tile) allocator(omp_pteam_mem_alloc)
#pragma omp parallel
    reverse(data, tile, LARGE_TILE);
  }
}

/* An array with a run-time index lives on the stack, and no spill is reported. */
void indexed_array(double *data, const int *keys) {
#pragma omp target teams is_device_ptr(data, keys) thread_limit(TEAM)
#pragma omp parallel
  {
    double sums[128] = {0};
    for (int i = omp_get_thread_num(); i < COUNT; i += TEAM) sums[keys[i]] += data[i];
    data[omp_get_thread_num()] = sums[keys[0]];
  }
}

static double tree_sum(const double *data, int count) {
  if (count == 1) return *data;
  return tree_sum(data, count / 2) + tree_sum(data + count / 2, count - count / 2);
}

void recursive(double *data, int count) {
#pragma omp target teams distribute parallel for is_device_ptr(data) thread_limit(TEAM)
  for (int i = 0; i < COUNT; i++) data[i] = tree_sum(data + COUNT + i, count);
}

#ifdef __AMDGPU__
enum { WIDE = 136 };
#else
enum { WIDE = 80 };
#endif

void many_accumulators(double *data) {
#pragma omp target teams is_device_ptr(data) thread_limit(TEAM)
#pragma omp parallel
  {
    double sums[WIDE];
    accumulate(data, sums, WIDE);
  }
}

/* A team of 1,024 leaves each thread too few registers for the same work. */
void crowded_team(double *data) {
#pragma omp target teams is_device_ptr(data) thread_limit(1024)
#pragma omp parallel
  {
    double sums[WIDE];
    accumulate(data, sums, WIDE);
  }
}
