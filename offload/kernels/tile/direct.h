/* Reads the operands of a direct pass (translate.h) from the caller's arrays, with no slot between.
 */
#ifndef TALLY_OFFLOAD_KERNELS_TILE_DIRECT_H
#define TALLY_OFFLOAD_KERNELS_TILE_DIRECT_H

#include "offload/kernels/tile/load.h"

/* A kernel that defines this as true runs only direct passes. */
#ifndef KERNEL_DIRECT
#define KERNEL_DIRECT false
#endif

/* The bytes from a view's address to each element of a group. They serve all views with the same
 * strides. The host has checked that they fit. */
typedef struct group_offsets {
  uint32_t of[GROUP];
} group_offsets;

/* Elements beyond the end repeat earlier ones, as they do in slots (group.h). The strip is located
 * anew, since keeping its place in each loop would cost registers. */
TALLY_INLINE group_offsets locate_group(const tally_pass_args *pass, const tally_record *record,
                                        int64_t first, thread_elements mine, int32_t view_number) {
  const strip found = locate_span(record, (tally_strip_range){first + opaque(0), mine.end});
  const strip *at = &found;
  const int64_t *view = tally_record_view(record, pass->layout, view_number);
  path along = strip_path(at, view, false);
  along.start -= (uint64_t)view[TALLY_VIEW_ADDRESS];
  group_offsets offsets;
  mine.first = opaque(mine.first);
  EACH_IN_GROUP(k) offsets.of[k] = (uint32_t)find_transfer(at, &along, mine, WORD_BYTES, k).offset;
  return offsets;
}

/* `size` is a constant: 8, or 4 for an f32, which is left at the start of its word. */
TALLY_INLINE group_values read_direct(uint64_t address, const group_offsets *offsets, int size) {
  group_values values = {0};
  EACH_IN_GROUP(k) values.of[k].integer = read_global(address + offsets->of[k], size);
  return values;
}

#endif
