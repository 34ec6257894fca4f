/* A group: the elements that a thread has in registers at one time.
 *
 * A kernel may define KERNEL_GROUP, their number, and KERNEL_UNIT. The latter is 1, or 2 if each
 * thread takes neighbouring elements in pairs, which it can then move 16 bytes at a time. The
 * `first` and `step` of its thread_elements are then even, and a pair that lacks its second element
 * has a copy of the first there. Below, a unit is one such element or pair. */
#ifndef TALLY_OFFLOAD_KERNELS_TILE_GROUP_H
#define TALLY_OFFLOAD_KERNELS_TILE_GROUP_H

#include "offload/kernels/tile/slots.h"

#ifndef KERNEL_GROUP
#define KERNEL_GROUP TALLY_USUAL_GROUP
#endif
#ifndef KERNEL_UNIT
#define KERNEL_UNIT 1
#endif

enum { GROUP = KERNEL_GROUP, UNIT = KERNEL_UNIT, GROUP_UNITS = GROUP / UNIT };

/* Loops over the elements of a group. They must be unrolled, or the group would be in memory. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `k`
#define EACH_IN_GROUP(k) TALLY_UNROLL for (int k = 0; (k) < GROUP; (k)++)

typedef struct group_values {
  tally_word of[GROUP];
} group_values;

/* Where each unit of a group starts in the first slot. */
typedef struct group {
  tally_word *unit[GROUP_UNITS];
} group;

/* Element k of the thread's first group. It may lie beyond the end. */
TALLY_INLINE int32_t group_element(thread_elements mine, uint32_t k) {
  return mine.first + (int32_t)(k / UNIT) * mine.step + (int32_t)(k % UNIT);
}

/* The first element of one of the thread's units. Beyond the end it repeats the first unit, which
 * costs less than a branch. */
TALLY_INLINE int32_t unit_start(thread_elements mine, int unit) {
  const int32_t start = mine.first + unit * mine.step;
  return unit == 0 || start < mine.end ? start : mine.first;
}

/* The first group of the thread's elements, of which there must be some. */
TALLY_INLINE group first_group(tile slots, thread_elements mine) {
  group found;
  TALLY_UNROLL
  for (int u = 0; u < GROUP_UNITS; u++) found.unit[u] = slots.words + unit_start(mine, u);
  return found;
}

/* The same, if it is known to be whole. */
TALLY_INLINE group whole_group(tile slots, thread_elements mine) {
  group found = {{slots.words + mine.first}};
  TALLY_UNROLL
  for (int u = 1; u < GROUP_UNITS; u++) found.unit[u] = found.unit[u - 1] + mine.step;
  return found;
}

/* What is left after that group. */
TALLY_INLINE thread_elements after_group(thread_elements mine) {
  return (thread_elements){mine.first + GROUP_UNITS * mine.step, mine.end, mine.step};
}

TALLY_INLINE tally_word *unit_in(tile slots, const group *where, int unit, int32_t slot) {
  return (tally_word *)((char *)where->unit[unit] + slot_bytes(slots, slot));
}

TALLY_INLINE group_values read_group(tile slots, const group *where, int32_t slot) {
  group_values read;
  TALLY_UNROLL
  for (int u = 0, k = 0; u < GROUP_UNITS; u++, k += UNIT)
    if (UNIT == 2)
      read_pair(&read.of[k], unit_in(slots, where, u, slot));
    else
      read.of[k].integer = unit_in(slots, where, u, slot)->integer;
  return read;
}

TALLY_INLINE void write_group(tile slots, const group *where, int32_t slot, group_values values) {
  TALLY_UNROLL
  for (int u = 0, k = 0; u < GROUP_UNITS; u++, k += UNIT)
    if (UNIT == 2)
      write_pair(unit_in(slots, where, u, slot), &values.of[k]);
    else
      unit_in(slots, where, u, slot)->integer = values.of[k].integer;
}

#endif
