/* Loads the one column of an unstaged pass straight into registers. A warp's strip is then one
 * group for each of its lanes. */
#ifndef TALLY_OFFLOAD_KERNELS_TILE_COLUMN_H
#define TALLY_OFFLOAD_KERNELS_TILE_COLUMN_H

#include "offload/kernels/tile/evaluate.h"
#include "offload/kernels/tile/load.h"

enum { QUAD = 4, FULL_LANES = TALLY_MAX_STRIP / GROUP, FULL_STEP = UNIT * FULL_LANES };

typedef struct column_group {
  group_values values;
  /* The group is of units of QUAD elements, which start twice as far into the strip as pairs. */
  bool quads;
} column_group;

TALLY_INLINE group_values load_pairs(const strip *at, const path *along, int32_t first) {
  group_values values;
  if (at->depth == 1) {
    const tally_word *from = (const tally_word *)as_pointer(along->start) + first;
    TALLY_UNROLL
    for (int k = 0, i = 0; k < GROUP; k += 2, i += FULL_STEP) read_pair(&values.of[k], from + i);
    return values;
  }
  TALLY_UNROLL
  for (int k = 0, i = first; k < GROUP; k += 2, i += FULL_STEP)
    read_pair(&values.of[k], as_pointer(path_address(at, along, i)));
  return values;
}

TALLY_INLINE group_values load_quads(const int32_t *from) {
  group_values values;
  TALLY_UNROLL
  for (int k = 0, i = 0; k < GROUP; k += QUAD, i += 2 * FULL_STEP) {
    const int32_quad quad = *(const int32_quad *)(from + i);
    TALLY_UNROLL
    for (int j = 0; j < QUAD; j++) values.of[k + j].integer = (uint32_t)quad[j];
  }
  return values;
}

TALLY_INLINE group_values widen_column(const tally_pass_args *pass, group_values values) {
  return pass->loads->f32 ? widen_f32_group(values) : values;
}

/* The group of one of a full warp's lanes. A strip that is short, strided or misaligned passes
 * through the slot. */
TALLY_INLINE column_group load_column(const tally_pass_args *pass, const strip *at,
                                      thread_elements mine, tile slots) {
  const alike_loads loads = plan_loads(pass, pass->loads, 1, 0, at);
  path along = loads.along;
  along.start += view_address(pass, at, loads.first->view);
  const bool full = at->count == TALLY_MAX_STRIP;
  if (full && loads.width == PAIR_BYTES)
    return (column_group){load_pairs(at, &along, mine.first), false};
  if (full && at->depth == 1 && loads.size == 4 && along.jump[0] == 4 &&
      along.start % PAIR_BYTES == 0) {
    const int32_t *from = (const int32_t *)as_pointer(along.start) + mine.first + mine.first;
    return (column_group){widen_column(pass, load_quads(from)), true};
  }
  load_strip(pass, at, mine, slots);
  const group where = first_group(slots, mine);
  return (column_group){widen_column(pass, read_group(slots, &where, 0)), false};
}

#endif
