/* Exchanges values between the registers of a warp's threads.
 *
 * Here a warp is WARP_LANES consecutive threads, of which the last in a team may lack some. That is
 * 32 on every GPU, so one of AMD's wavefronts of 64 is two warps. On emu each thread is a warp by
 * itself. All the threads of a warp must make each call together.
 *
 * The warps of team.h, which each load a strip, are the same threads only in a full team on a GPU.
 * A smaller team has narrower ones, and several of them then share a warp of this file. */
#ifndef TALLY_OFFLOAD_KERNELS_WARP_H
#define TALLY_OFFLOAD_KERNELS_WARP_H

#include "offload/kernels/hardware.h"

#if defined(__NVPTX__) || defined(__AMDGPU__)
enum { WARP_LANES = 32 };
#else
enum { WARP_LANES = 1 };
#endif

TALLY_INLINE int32_t warp_lane(void) { return omp_get_thread_num() & (WARP_LANES - 1); }

#ifdef __AMDGPU__
/* Where this warp starts in its wavefront: at 0 or 32. */
TALLY_INLINE uint32_t warp_in_wavefront(void) {
  return __builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0)) & WARP_LANES;
}
#endif

/* A bit for each lane whose vote is true. */
TALLY_INLINE uint32_t warp_ballot(bool vote) {
#if defined(__NVPTX__)
  return __nvvm_vote_ballot_sync(~0U, vote);
#elif defined(__AMDGPU__)
  enum { NOT_EQUAL = 33 };
  return (uint32_t)(__builtin_amdgcn_uicmp(vote, 0, NOT_EQUAL) >> warp_in_wavefront());
#else
  return vote;
#endif
}

/* The value that another lane passes. That lane must exist. */
TALLY_INLINE int32_t warp_shuffle(int32_t value, int32_t lane) {
#if defined(__NVPTX__)
  return __nvvm_shfl_sync_idx_i32(~0U, value, lane, WARP_LANES - 1);
#elif defined(__AMDGPU__)
  return __builtin_amdgcn_ds_bpermute((int32_t)(warp_in_wavefront() + lane) * 4, value);
#else
  (void)lane;
  return value;
#endif
}

/* A barrier for one warp, after which its lanes can read what the others wrote before it. */
TALLY_INLINE void warp_barrier(void) {
#if defined(__NVPTX__)
  __nvvm_bar_warp_sync(~0U);
#elif defined(__AMDGPU__)
  __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront");
  __builtin_amdgcn_wave_barrier();
#endif
}

#endif
