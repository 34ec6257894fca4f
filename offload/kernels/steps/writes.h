/* Takes a strip from a slot to a view. Neighbouring lanes write neighbouring elements. */
#ifndef TALLY_OFFLOAD_KERNELS_STEPS_WRITES_H
#define TALLY_OFFLOAD_KERNELS_STEPS_WRITES_H

#include "offload/interface/steps.h"
#include "offload/kernels/tile/tile.h"
#include "ops/narrow.h"

/* Loads the elements that a write copies bit for bit. The same thread may use them at once. */
TALLY_INLINE void fetch(const tally_pass_args *pass, const tally_device_write *write,
                        const strip *at, thread_elements mine, tile slots) {
  const tally_pass_args one = {.loads = &write->load,
                               .nloads = 1,
                               .layout = pass->layout,
                               .global_slots = pass->global_slots};
  if (write->load.size == 0) return;
  load_each(&one, 0, at, false, mine, slots);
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

/* Elements go to their own places in the view, or else to their `ranks`. */
TALLY_INLINE void store(const tally_pass_args *pass, const tally_device_write *write,
                        const strip *at, thread_elements mine, tile slots, optional_slot mask,
                        optional_slot ranks) {
  const int64_t *view = tally_record_view(at->record, pass->layout, write->view);
  const path along = strip_path(at, view, false);
  const uint64_t front = (uint64_t)view[TALLY_VIEW_ADDRESS];
  const tally_word *values = tile_slot(slots, write->load.slot);
  const tally_type type = write->type;
  const bool real = write->real;
  const bool converts = write->load.size == 0 && !tally_type_holds(type, real);
  TALLY_ROLLED
  for (int32_t i = mine.first; i < mine.end; i += mine.step) {
    if (!is_selected(mask, i)) continue;
    const tally_limits limits = write->limits;
    if (write->misfit && !tally_value_fits(type, real, limits, tally_word_at(&values[i])))
      __atomic_store_n(write->misfit, 1, __ATOMIC_RELAXED);
    const uint64_t address = ranks.present ? front + ranks.words[i].integer * along.jump[0]
                                           : path_address(at, &along, i);
    put(address, converts ? element_of(type, real, tally_word_at(&values[i])) : values[i].integer,
        tally_type_size(type));
  }
}

#endif
