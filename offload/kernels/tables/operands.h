/* What one thread is to add to one accumulator, and where in the tile it finds that. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_OPERANDS_H
#define TALLY_OFFLOAD_KERNELS_TABLES_OPERANDS_H

#include "offload/kernels/scalars.h"
#include "offload/kernels/tables/state.h"

typedef struct operand_slots {
  optional_slot mask, values;
  tally_element extras; /* complete but for its `i` */
  element_list list;
} operand_slots;

TALLY_INLINE operand_slots operands_of(const tally_cell_plan *plan,
                                       const tally_cell_accumulator *accumulator, tile slots,
                                       element_list list) {
  return (operand_slots){tile_optional(slots, accumulator->mask),
                         tile_optional(slots, accumulator->value),
                         {.tile = slots.words,
                          .slots = plan->lists + accumulator->extras,
                          .slot_words = slot_offset(slots, 1)},
                         list};
}

TALLY_INLINE tally_element element_at(const operand_slots *from, int32_t i) {
  tally_element element = from->extras;
  element.i = i;
  return element;
}

TALLY_INLINE const tally_word *extra_slot(const operand_slots *from, int32_t extra) {
  const int32_t first = from->extras.slots[extra] * from->extras.slot_words;
  return from->extras.tile + first;
}

#endif
