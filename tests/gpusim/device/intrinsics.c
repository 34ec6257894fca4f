/* NVIDIA's special registers and arithmetic instructions. ../retarget says which name is which.
 * Approximate instructions give the exact value here. */
#include "device/team.h"

#include <math.h>
#include <string.h>

typedef unsigned __int128 u128;

GPUSIM_EXPORT int gpusim_thread(void) { return gpusim_running.thread; }
GPUSIM_EXPORT int gpusim_threads(void) { return gpusim_running.launch->threads; }
GPUSIM_EXPORT int gpusim_team(void) { return gpusim_running.team; }
GPUSIM_EXPORT int gpusim_teams(void) { return gpusim_running.launch->teams; }
GPUSIM_EXPORT int gpusim_lane(void) { return gpusim_running.thread % GPUSIM_WARP; }

GPUSIM_EXPORT int32_t gpusim_same(int32_t x) { return x; }

/* One thread runs at a time, so all see every write at once. */
GPUSIM_EXPORT void gpusim_fence(void) {}

static uint64_t bits_of(double x) {
  uint64_t bits = 0;
  memcpy(&bits, &x, sizeof x);
  return bits;
}

GPUSIM_EXPORT uint32_t gpusim_high_half(double x) { return (uint32_t)(bits_of(x) >> 32); }
GPUSIM_EXPORT uint32_t gpusim_low_half(double x) { return (uint32_t)bits_of(x); }

GPUSIM_EXPORT double gpusim_from_halves(uint32_t low, uint32_t high) {
  const uint64_t bits = (uint64_t)high << 32 | low;
  double x = 0;
  memcpy(&x, &bits, sizeof x);
  return x;
}

GPUSIM_EXPORT int32_t gpusim_nearest_int(double x) {
  return isnan(x) ? INT32_MIN : (int32_t)fmax(INT32_MIN, fmin(INT32_MAX, rint(x)));
}

GPUSIM_EXPORT int32_t gpusim_nearest_int_of_float(float x) {
  return isnan(x) ? 0 : gpusim_nearest_int(x);
}

GPUSIM_EXPORT double gpusim_add(double a, double b) { return a + b; }
GPUSIM_EXPORT double gpusim_multiply(double a, double b) { return a * b; }
GPUSIM_EXPORT double gpusim_reciprocal(double x) { return 1 / x; }
GPUSIM_EXPORT double gpusim_reciprocal_root(double x) { return 1 / sqrt(x); }

GPUSIM_EXPORT u128 gpusim_add_128(u128 a, u128 b) { return a + b; }
GPUSIM_EXPORT u128 gpusim_subtract_128(u128 a, u128 b) { return a - b; }
GPUSIM_EXPORT u128 gpusim_multiply_128(uint64_t a, uint64_t b) { return (u128)a * b; }
GPUSIM_EXPORT u128 gpusim_multiply_add_128(uint64_t a, uint64_t b, uint64_t c) {
  return (u128)a * b + c;
}
