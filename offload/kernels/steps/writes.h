/* Takes a strip from a slot to a view. Neighbouring lanes write neighbouring elements. */
#ifndef TALLY_OFFLOAD_KERNELS_STEPS_WRITES_H
#define TALLY_OFFLOAD_KERNELS_STEPS_WRITES_H

#include "offload/interface/steps.h"
#include "offload/kernels/tile/tile.h"
#include "ops/narrow.h"

/* Loads the elements that the writes copy bit for bit, all before any is written, since a write may
 * overwrite them. The same thread may use them at once. */
TALLY_INLINE void fetch_all(const tally_map_args *args, const strip *at, thread_elements mine,
                            tile slots) {
  TALLY_ROLLED
  for (int32_t w = 0; w < args->nwrites; w++) {
    const tally_pass_args one = {.loads = &args->writes[w].load,
                                 .nloads = 1,
                                 .layout = args->pass.layout,
                                 .global_slots = args->pass.global_slots};
    if (one.loads->size) start_loads(&one, at, mine, slots);
  }
  finish_copies();
}

/* The element that a value becomes, in the low bits. */
TALLY_INLINE int64_t element_of(tally_type type, bool real, tally_word value) {
#define NARROW_CASE(name, ...)                                                                     \
  case name:                                                                                       \
    return real ? tally_narrow_real(name, value.real) : tally_narrow_integer(name, value.integer);
  switch (type) { TALLY_COLUMN_TYPES(NARROW_CASE) }
#undef NARROW_CASE
  return 0;
}

TALLY_INLINE void put(uint64_t address, int64_t element, int size) {
  void *to = (void *)as_pointer(address);
  const uint32_t low = (uint32_t)element;
  if (size == 8 && address % 8 == 0) {
    copy_aligned(to, &element, 8);
  } else if (size == 4 && address % 4 == 0) {
    copy_aligned(to, &low, 4);
  } else {
    TALLY_ROLLED
    for (int byte = 0; byte < size; byte++) ((uint8_t *)to)[byte] = (uint8_t)(element >> 8 * byte);
  }
}

/* The next two take values that need no check to aligned elements of a constant `size`. */

TALLY_INLINE void put_plain(uint64_t address, const tally_word *value, int size, bool rounds) {
  const int64_t element = rounds ? tally_narrow_real(TALLY_F32, value->real) : value->integer;
  copy_aligned((void *)as_pointer(address), &element, size);
}

TALLY_INLINE void store_plain(const strip *at, const path *along, thread_elements mine,
                              const tally_word *values, int size, bool rounds) {
  if (at->depth > 1) {
    TALLY_ROLLED
    for (int32_t i = mine.first; i < mine.end; i += mine.step)
      put_plain(path_address(at, along, i), &values[i], size, rounds);
    return;
  }
  uint64_t address = along->start + (uint32_t)mine.first * along->jump[0];
  TALLY_ROLLED
  for (const tally_word *value = values + mine.first; value < values + mine.end;
       value += mine.step, address += (uint32_t)mine.step * along->jump[0])
    put_plain(address, value, size, rounds);
}

/* Rank r goes to `front` plus r times `jump`. */
TALLY_INLINE void store_ranked(uint64_t front, uint64_t jump, thread_elements mine,
                               const tally_word *ranks, const tally_word *values, int size) {
  values += mine.first;
  TALLY_ROLLED
  for (const tally_word *rank = ranks + mine.first; rank < ranks + mine.end;
       rank += mine.step, values += mine.step)
    if (rank->integer) put_plain(front + (uint64_t)rank->integer * jump, values, size, false);
}

/* Selected elements go to their own places in the view, or if they are `ranked` to the ranks that
 * the mask holds, which count from 1. */
TALLY_INLINE void store(const tally_map_args *args, int32_t number, const strip *at,
                        thread_elements mine, tile slots, optional_slot mask, bool ranked) {
  const tally_device_write *write = &args->writes[number];
  const int64_t *view = tally_record_view(at->record, args->pass.layout, write->view);
  const path along = strip_path(at, view, false);
  const uint64_t front = (uint64_t)view[TALLY_VIEW_ADDRESS] - along.jump[0];
  const tally_word *values = tile_slot(slots, write->load.slot);
  const tally_type type = write->type;
  const int size = tally_type_size(type);
  const bool real = write->real, checked = write->checked;
  const bool converts = write->load.size == 0 && !tally_type_holds(type, real);
  const bool aligned =
      ((along.start | along.jump[0] | along.jump[1] | along.jump[2]) & (size - 1)) == 0;
  if (aligned && ranked && size >= 4) {
    if (size == 8) store_ranked(front, along.jump[0], mine, mask.words, values, 8);
    if (size == 4) store_ranked(front, along.jump[0], mine, mask.words, values, 4);
    return;
  }
  if (aligned && !checked && !mask.present) {
    const bool whole = size == 8 && !converts, rounds = type == TALLY_F32 && real && converts;
    if (whole) store_plain(at, &along, mine, values, 8, false);
    if (rounds) store_plain(at, &along, mine, values, 4, true);
    if (whole || rounds) return;
  }
  TALLY_ROLLED
  for (int32_t i = mine.first; i < mine.end; i += mine.step) {
    if (!is_selected(mask, i)) continue;
    if (checked) {
      const tally_limits limits = write->limits;
      if (!tally_value_fits(type, real, limits, tally_word_at(&values[i])))
        __atomic_store_n(&args->misfits[number], 1, __ATOMIC_RELAXED);
    }
    const uint64_t address =
        ranked ? front + mask.words[i].integer * along.jump[0] : path_address(at, &along, i);
    put(address, converts ? element_of(type, real, tally_word_at(&values[i])) : values[i].integer,
        size);
  }
}

#endif
