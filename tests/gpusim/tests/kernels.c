/* Kernels with planted faults, and others whose results or costs are known. */
#include "kernels.h"

#include "offload/kernels/hardware.h"

#ifdef __NVPTX__

#define WHOLE_WARP 0xFFFFFFFFU

typedef struct place {
  const int32_t *in;
  int32_t *out, *tile;
  int thread, index;
} place;

/* Reverses each team's words. */
TALLY_INLINE void sound(place p) {
  start_copy(team_address_of(&p.tile[p.thread]), &p.in[p.index], 4);
  finish_copies();
  __syncthreads();
  p.out[p.index] = p.tile[THREADS - 1 - p.thread];
}

TALLY_INLINE void past_allocation(place p) { p.out[p.index] = p.in[p.index + 1]; }

TALLY_INLINE void past_team_variable(place p) { p.tile[p.thread + 1] = 1; }

/* The caller passes its own array. */
TALLY_INLINE void host_pointer(place p) { p.out[p.index] = p.in[p.index]; }

TALLY_INLINE void misaligned(place p) {
  if (p.index == 1) p.out[0] = (int32_t)(*(const volatile int64_t *)&p.in[p.index] >> 7);
}

TALLY_INLINE void unwritten_device(place p) { p.out[p.index] += p.in[p.index]; }

/* Only an earlier team can have written the last word. */
TALLY_INLINE void unwritten_team(place p) {
  if (p.index != WORDS - 1) p.tile[p.thread] = p.in[p.index];
  __syncthreads();
  p.out[p.index] = p.tile[THREADS - 1 - p.thread];
}

TALLY_INLINE void unfinished_copy(place p) {
  start_copy(team_address_of(&p.tile[p.thread]), &p.in[p.index], 4);
  __syncthreads();
  p.out[p.index] = p.tile[THREADS - 1 - p.thread];
}

TALLY_INLINE void divergent_barrier(place p) {
  if (p.thread < THREADS - 1) sound(p);
}

TALLY_INLINE void divergent_warp(place p) {
  if (p.thread != 5) p.out[p.index] = __nvvm_shfl_sync_idx_i32(WHOLE_WARP, p.thread, 0, 31);
  sound(p);
}

/* No order changes the result, since the same values are written again. */
TALLY_INLINE void race(place p) {
  sound(p);
  p.tile[p.thread] = p.in[p.index];
}

/* Swaps neighbours. A shuffle holds the lanes together, and does not order their memory. */
TALLY_INLINE void swap_in_warp(place p, bool synchronises) {
  p.tile[p.thread] = p.in[p.index];
  if (synchronises) __nvvm_bar_warp_sync(WHOLE_WARP);
  p.out[p.index] = p.tile[__nvvm_shfl_sync_bfly_i32(WHOLE_WARP, p.thread, 1, 31)];
}

TALLY_INLINE void race_in_warp(place p) { swap_in_warp(p, false); }
TALLY_INLINE void warp_sync(place p) { swap_in_warp(p, true); }

TALLY_INLINE void thread_order(place p) {
  if (p.thread == 0) *p.tile = 0;
  __syncthreads();
  p.out[p.index] = __atomic_fetch_add(p.tile, 1, __ATOMIC_RELAXED);
}

TALLY_INLINE void team_order(place p) {
  if (p.thread == 0) *p.out = p.index;
}

/* One byte from each kind. The last works in segments of 8 lanes. */
TALLY_INLINE void shuffles(place p) {
  p.out[p.index] = __nvvm_shfl_sync_down_i32(WHOLE_WARP, p.thread, 3, 31) |
                   __nvvm_shfl_sync_up_i32(WHOLE_WARP, p.thread, 2, 0) << 8 |
                   __nvvm_shfl_sync_bfly_i32(WHOLE_WARP, p.thread, 5, 31) << 16 |
                   __nvvm_shfl_sync_idx_i32(WHOLE_WARP, p.thread, 1, (32 - 8) << 8 | 31) << 24;
}

/* Among the lanes 0 to 7 of each warp. */
TALLY_INLINE void votes(place p) {
  enum { SOME = 0xFF };
  p.out[p.index] = 0;
  if (p.thread % 32 >= 8) return;
  p.out[p.index] = (int32_t)(__nvvm_vote_ballot_sync(SOME, p.thread % 32 % 3 == 0) |
                             __nvvm_match_any_sync_i32(SOME, p.thread & 1) << 8) |
                   __nvvm_vote_any_sync(SOME, p.thread == 2) << 16 |
                   __nvvm_vote_all_sync(SOME, p.thread != 2) << 17 |
                   __nvvm_vote_uni_sync(SOME, p.thread < 4) << 18;
}

TALLY_INLINE void side_by_side(place p) {
  p.tile[p.thread] = p.in[p.index];
  __syncthreads();
  p.out[p.index] = p.tile[p.thread ^ 1];
}

/* A warp reads every second word: from twice the sectors, and from half the banks. */
TALLY_INLINE void scattered(place p) {
  const int word = p.thread % 32 * 2 + p.thread / 32;
  p.tile[p.thread] = p.in[p.index - p.thread + word];
  __syncthreads();
  p.out[p.index] = __atomic_fetch_add(&p.tile[word], 1, __ATOMIC_RELAXED);
}

#define AS_CASE(name)                                                                              \
  case BODY_##name: name(here); break;

TALLY_INLINE void run_thread(body which, const int32_t *in, int32_t *out, int32_t *tile) {
  const int thread = omp_get_thread_num();
  const place here = {in, out, tile, thread, omp_get_team_num() * THREADS + thread};
  switch (which) {
    BODIES(AS_CASE)
  default: break;
  }
}

#else
#define run_thread(which, in, out, tile) ((void)(which), (void)(in), (void)(out), (void)(tile))
#endif

// NOLINTNEXTLINE(readability-non-const-parameter): the device's code writes it
void run_body(body which, const int32_t *in, int32_t *out) {
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS) is_device_ptr(in, out)
  {
    int32_t tile[THREADS];
    TALLY_TEAM_MEMORY(tile)
#pragma omp parallel firstprivate(which, in, out)
    run_thread(which, in, out, tile);
  }
}
