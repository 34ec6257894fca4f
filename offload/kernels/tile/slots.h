/* The layout of a tile's slots, which the loader fills and the sinks read. */
#ifndef TALLY_OFFLOAD_KERNELS_TILE_SLOTS_H
#define TALLY_OFFLOAD_KERNELS_TILE_SLOTS_H

#include "offload/kernels/team.h"

/* A kernel that defines this as true runs only exact plans, and leaves out what they cannot have.
 */
#ifndef KERNEL_EXACT
#define KERNEL_EXACT false
#endif

/* Slot s holds element i of strip k at word (s * TALLY_TEAM_WARPS + k) * strip + i. */
typedef struct tile {
  tally_word *words;
  int32_t strip;
} tile;

TALLY_INLINE int32_t slot_offset(tile slots, int32_t slot) {
  return slot * TALLY_TEAM_WARPS * slots.strip;
}

enum { WORD_BYTES = sizeof(tally_word) };

TALLY_INLINE uint32_t slot_bytes(tile slots, int32_t slot) {
  return (uint32_t)slot * (TALLY_TEAM_WARPS * WORD_BYTES * (uint32_t)slots.strip);
}

TALLY_INLINE tally_word *tile_slot(tile slots, int32_t slot) {
  return slots.words + slot_offset(slots, slot);
}

/* A slot that may be absent. `words` points into the tile even then, because with NULL the compiler
 * could not tell that it is team memory, and would use slower generic loads. */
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

/* The elements of a tile that one thread handles: first, first + step, and so on below `end`. */
typedef struct thread_elements {
  int32_t first, end, step;
} thread_elements;

#endif
