/* Brings the columns of a strip into slots. Neighbouring lanes read neighbouring elements. */
#ifndef TALLY_OFFLOAD_KERNELS_TILE_LOAD_H
#define TALLY_OFFLOAD_KERNELS_TILE_LOAD_H

#include "offload/kernels/tile/strip.h"

/* Loads that a thread has in flight when they must pass through its registers. The general kernel's
 * pointers to slots are twice as wide, which leaves it room for fewer. */
enum { LOADS_IN_FLIGHT = KERNEL_GENERAL ? 2 : 4 };

TALLY_INLINE const void *as_pointer(uint64_t address) {
  return (const void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): views are words
}

/* Copies each element in aligned pieces of `width` bytes, which is a constant. */
TALLY_INLINE void load_through_registers(const strip *at, const path *along, thread_elements mine,
                                         int size, int width, tally_word *slot) {
  TALLY_ROLLED
  for (int32_t first = mine.first; first < mine.end; first += LOADS_IN_FLIGHT * mine.step) {
    TALLY_ROLLED
    for (int byte = 0; byte < size; byte += width) {
      int32_t element[LOADS_IN_FLIGHT];
      tally_word piece[LOADS_IN_FLIGHT];
      TALLY_UNROLL
      for (int b = 0, i = opaque(first); b < LOADS_IN_FLIGHT; b++, i += mine.step) {
        element[b] = i < mine.end ? i : first; /* a repeat costs less than a branch */
        copy_aligned(&piece[b], as_pointer(path_address(at, along, element[b]) + byte), width);
      }
      TALLY_UNROLL
      for (int b = 0; b < LOADS_IN_FLIGHT; b++)
        copy_aligned((char *)&slot[element[b]] + byte, &piece[b], width);
    }
  }
}

TALLY_INLINE void load_aligned(const strip *at, const path *along, thread_elements mine, int size,
                               bool background, tally_word *slot) {
  if (!background) {
    load_through_registers(at, along, mine, size, size, slot);
    return;
  }
  TALLY_ROLLED
  for (int32_t i = mine.first; i < mine.end; i += mine.step)
    start_copy(&slot[i], as_pointer(path_address(at, along, i)), size);
}

TALLY_INLINE void write_numbers(const strip *at, const path *along, thread_elements mine,
                                tally_word *slot) {
  TALLY_ROLLED
  for (int32_t i = mine.first; i < mine.end; i += mine.step)
    slot[i].integer = (int64_t)path_address(at, along, i);
}

TALLY_INLINE const int64_t *view_of(const tally_pass_args *pass, const strip *at, tally_load load) {
  return tally_record_view(at->record, pass->layout, load.view);
}

TALLY_INLINE bool loads_in_background(const tally_pass_args *pass) {
  return HAVE_BACKGROUND_COPIES && !(KERNEL_GENERAL && pass->global_slots);
}

/* Runs the loads from `first` on, each along its own path. */
TALLY_INLINE void load_each(const tally_pass_args *pass, int32_t first, const strip *at, bool flat,
                            thread_elements mine, tile slots) {
  TALLY_ROLLED
  for (int32_t l = first; l < pass->nloads; l++) {
    const tally_load load = pass->loads[l];
    const path along = strip_path(at, view_of(pass, at, load), flat);
    const uint32_t low_bits = along.start | along.jump[0] | along.jump[1] | along.jump[2];
    tally_word *slot = tile_slot(slots, load.slot);
    if (load.size == 8 && low_bits % 8 == 0)
      load_aligned(at, &along, mine, 8, loads_in_background(pass), slot);
    else if (load.size == 4 && low_bits % 4 == 0)
      load_aligned(at, &along, mine, 4, loads_in_background(pass), slot);
    else if (load.size == 0)
      write_numbers(at, &along, mine, slot);
    else
      load_through_registers(at, &along, mine, load.size, 1, slot);
  }
}

/* With many columns a strip is short, and finding a path for each column would cost more than
 * copying it. So columns that differ only in their address share one path. */
TALLY_INLINE void load_alike(const tally_pass_args *pass, const strip *at, thread_elements mine,
                             tile slots) {
  const int64_t *model = view_of(pass, at, pass->loads[0]);
  path along = strip_path(at, model, false);
  along.start -= (uint64_t)model[TALLY_VIEW_ADDRESS];
  TALLY_ROLLED
  for (int32_t i = mine.first; i < mine.end; i += 2 * mine.step) {
    const int32_t j = i + mine.step;
    const uint64_t offsets[] = {path_address(at, &along, i), path_address(at, &along, j)};
    for (int32_t l = 0; l < pass->ncolumns; l++) {
      const tally_load load = pass->loads[l];
      const uint64_t address = (uint64_t)view_of(pass, at, load)[TALLY_VIEW_ADDRESS];
      tally_word *slot = tile_slot(slots, load.slot);
      start_copy(&slot[i], as_pointer(address + offsets[0]), sizeof *slot);
      if (j < mine.end) start_copy(&slot[j], as_pointer(address + offsets[1]), sizeof *slot);
    }
  }
}

/* `slots` starts at the strip. On return, this thread may read the elements that it loaded. */
TALLY_INLINE void load_strip(const tally_pass_args *pass, const strip *at, thread_elements mine,
                             tile slots) {
  const bool alike = loads_in_background(pass) && at->record->alike && pass->ncolumns > 0;
  if (alike) load_alike(pass, at, mine, slots);
  const int32_t first = alike ? pass->ncolumns : 0;
  if (at->depth == 1)
    load_each(pass, first, at, true, mine, slots);
  else
    load_each(pass, first, at, false, mine, slots);
  finish_copies();
}

#endif
