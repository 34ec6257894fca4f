/* How a team is organised, and the tile that it shares. */
#ifndef TALLY_OFFLOAD_KERNELS_TEAM_H
#define TALLY_OFFLOAD_KERNELS_TEAM_H

#include "offload/interface/pass.h"
#include "offload/kernels/hardware.h"

/* A kernel that defines it as true runs only exact plans, and leaves out what they cannot have. */
#ifndef KERNEL_EXACT
#define KERNEL_EXACT false
#endif

/* A thread's place. A full team has 8 warps of 32 lanes, as the hardware does. A smaller one has
 * narrower warps, then fewer; threads beyond a power of two only attend the barriers. */
typedef struct thread_place {
  int32_t thread;
  int32_t warps, lanes;
  int32_t warp, lane;
} thread_place;

TALLY_INLINE int32_t floor_log2(int32_t n) { return 31 - __builtin_clz((unsigned)n); }
TALLY_INLINE int32_t round_up_to_power(int32_t n) { return 1 << floor_log2(2 * n - 1); }

/* x / n, where n is a power of two. */
TALLY_INLINE int32_t divide(int32_t x, int32_t n) { return x >> floor_log2(n); }

/* Each phase of the kernel calls this again, which is cheaper than keeping the answer. */
TALLY_INLINE thread_place this_thread(void) {
  const int32_t thread = opaque(omp_get_thread_num());
  const int32_t present = opaque(omp_get_num_threads());
  const int32_t working = 1 << floor_log2(tally_min(present, TALLY_TEAM_THREADS));
  const int32_t warps = tally_min(working, TALLY_TEAM_WARPS);
  const int32_t lanes = divide(working, warps);
  return (thread_place){thread, warps, lanes, divide(thread, lanes), thread & (lanes - 1)};
}

/* Slot s holds element i of strip k at word (s * TALLY_TEAM_WARPS + k) * strip + i. */
typedef struct tile {
  tally_word *words;
  int32_t strip;
} tile;

TALLY_INLINE int32_t slot_offset(tile slots, int32_t slot) {
  return slot * TALLY_TEAM_WARPS * slots.strip;
}

TALLY_INLINE tally_word *tile_slot(tile slots, int32_t slot) {
  return slots.words + slot_offset(slots, slot);
}

/* A slot that may be absent. Then it is never read, but stays a pointer into the tile, which lets
 * the compiler see what kind of memory it is. */
typedef struct optional_slot {
  bool present;
  const tally_word *words;
} optional_slot;

TALLY_INLINE optional_slot tile_optional(tile slots, int32_t slot) {
  return (optional_slot){slot >= 0, tile_slot(slots, slot >= 0 ? slot : 0)};
}

TALLY_INLINE bool is_selected(optional_slot mask, int32_t i) {
  return !mask.present || mask.words[i].integer != 0;
}

/* The elements of a tile that one thread visits. */
typedef struct visit {
  int32_t first, end, step;
} visit;

#endif
