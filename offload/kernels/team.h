/* Where a thread is in its team and in the launch, and how teams share out work. */
#ifndef TALLY_OFFLOAD_KERNELS_TEAM_H
#define TALLY_OFFLOAD_KERNELS_TEAM_H

#include "offload/interface/pass.h"
#include "offload/kernels/hardware.h"

TALLY_INLINE int32_t floor_log2(int32_t n) { return 31 - __builtin_clz((unsigned)n); }
TALLY_INLINE int32_t round_up_to_power(int32_t n) { return 1 << floor_log2(2 * n - 1); }

/* x / n, where n is a power of two. */
TALLY_INLINE int32_t divide(int32_t x, int32_t n) { return x >> floor_log2(n); }

/* A full team has 8 warps of 32 lanes, as on NVIDIA's hardware. OpenMP may give a smaller team,
 * which has narrower warps, and then fewer. Threads beyond a power of two get a `warp` of `warps`
 * or more, and only take part in barriers. */
typedef struct thread_place {
  int32_t thread;
  int32_t warps, lanes;
  int32_t warp, lane;
} thread_place;

/* Kernels call this again in each phase, since keeping the answer would cost registers. */
TALLY_INLINE thread_place this_thread(void) {
  const int32_t thread = opaque(omp_get_thread_num());
  const int32_t present = opaque(omp_get_num_threads());
  const int32_t working = 1 << floor_log2((int32_t)tally_min(present, TALLY_TEAM_THREADS));
  const int32_t warps = (int32_t)tally_min(working, TALLY_TEAM_WARPS);
  const int32_t lanes = divide(working, warps);
  return (thread_place){thread, warps, lanes, divide(thread, lanes), thread & (lanes - 1)};
}

/* This thread's number among those of all teams, and how many there are. */
TALLY_INLINE int64_t launch_thread(void) {
  return (int64_t)omp_get_team_num() * omp_get_num_threads() + omp_get_thread_num();
}

TALLY_INLINE int64_t launch_threads(void) {
  return (int64_t)omp_get_num_teams() * omp_get_num_threads();
}

/* One of `shares` contiguous and nearly equal shares of `count` items. */
TALLY_INLINE tally_index_range share_of(int64_t count, int64_t number, int64_t shares) {
  const int64_t each = count / shares;
  const int64_t spare = count - each * shares;
  const int64_t first = number * each + tally_min(number, spare);
  return (tally_index_range){first, first + each + (number < spare)};
}

TALLY_INLINE tally_index_range team_share(int64_t count) {
  return share_of(count, opaque(omp_get_team_num()), opaque(omp_get_num_teams()));
}

#endif
