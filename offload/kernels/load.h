/* Brings the columns of a strip into slots. Neighbouring lanes read neighbouring elements. */
#ifndef TALLY_OFFLOAD_KERNELS_LOAD_H
#define TALLY_OFFLOAD_KERNELS_LOAD_H

#include "offload/kernels/strip.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "loads fill a word from its low end");

/* Loads that a thread has in flight when they must pass through its registers. */
enum { LOAD_BATCH = 4 };

TALLY_INLINE const void *as_pointer(uint64_t address) {
  return (const void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): views are words
}

/* Reads `width` aligned bytes. */
TALLY_INLINE uint64_t read_piece(uint64_t address, int width) {
  typedef uint32_t __attribute__((may_alias)) any_32;
  typedef uint64_t __attribute__((may_alias)) any_64;
  if (width == 8) return *(const any_64 *)as_pointer(address);
  if (width == 4) return *(const any_32 *)as_pointer(address);
  return *(const uint8_t *)as_pointer(address);
}

/* Reads each element in pieces of `width` bytes. */
TALLY_INLINE void load_in_batches(const strip *at, const path *along, visit mine, int size,
                                  int width, tally_word *slot) {
  const int32_t step = afresh(mine.step);
  TALLY_ROLLED
  for (int32_t first = afresh(mine.first); first < mine.end; first += LOAD_BATCH * step) {
    uint64_t bits[LOAD_BATCH] = {0};
    TALLY_ROLLED
    for (int byte = 0; byte < size; byte += width) {
      TALLY_UNROLL
      for (int b = 0; b < LOAD_BATCH; b++) {
        /* Rereading the last element costs less than a branch between the loads. */
        const int32_t i = smaller(first + b * step, mine.end - 1);
        bits[b] |= read_piece(path_address(at, along, i) + byte, width) << 8 * byte;
      }
    }
    TALLY_UNROLL
    for (int b = 0; b < LOAD_BATCH; b++)
      if (first + b * step < mine.end) slot[first + b * step].integer = (int64_t)bits[b];
  }
}

TALLY_INLINE void load_aligned(const strip *at, const path *along, visit mine, int size,
                               bool background, tally_word *slot) {
  if (!background) {
    load_in_batches(at, along, mine, size, size, slot);
    return;
  }
  TALLY_ROLLED
  for (int32_t i = mine.first; i < mine.end; i += mine.step)
    start_copy(&slot[i], as_pointer(path_address(at, along, i)), size);
}

TALLY_INLINE void load_columns(const tally_launch *launch, const strip *at, bool flat, visit mine,
                               tile slots) {
  const bool background = HAVE_BACKGROUND_COPIES && !launch->spill;
  TALLY_ROLLED
  for (int32_t l = 0; l < launch->nloads; l++) {
    const tally_load load = launch->loads[l];
    const int64_t *view = at->record->words + tally_view_offset(launch->layout, load.view);
    const path along = strip_path(at, view, flat);
    const uint32_t low_bits = along.start | along.jump[0] | along.jump[1] | along.jump[2];
    tally_word *slot = tile_slot(slots, load.slot);
    if (load.size == 8 && low_bits % 8 == 0)
      load_aligned(at, &along, mine, 8, background, slot);
    else if (load.size == 4 && low_bits % 4 == 0)
      load_aligned(at, &along, mine, 4, background, slot);
    else
      load_in_batches(at, &along, mine, load.size, 1, slot);
  }
}

/* `slots` starts at the strip. On return, this thread may read the elements that it loaded. */
TALLY_INLINE void load_strip(const tally_launch *launch, const strip *at, visit mine, tile slots) {
  if (at->depth == 1)
    load_columns(launch, at, true, mine, slots);
  else
    load_columns(launch, at, false, mine, slots);
  finish_copies();
}

#endif
