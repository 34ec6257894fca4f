/* Brings the operands of a pass into slots: the part that all kernels which run a plan share.
 *
 * The including file defines KERNEL_GENERAL. If it is false, the kernel is smaller and quicker, but
 * cannot run a pass that is `general`. */
#ifndef TALLY_OFFLOAD_KERNELS_TILE_TILE_H
#define TALLY_OFFLOAD_KERNELS_TILE_TILE_H

#include "offload/kernels/tile/evaluate.h"
#include "offload/kernels/tile/load.h"

typedef struct index_range {
  int64_t first, end;
} index_range;

/* This team's contiguous share of `count` things. */
TALLY_INLINE index_range team_share(int64_t count) {
  const int64_t number = opaque(omp_get_team_num());
  const int64_t teams = opaque(omp_get_num_teams());
  const int64_t each = count / teams;
  const int64_t spare = count - each * teams;
  const int64_t first = number * each + (number < spare ? number : spare);
  return (index_range){first, first + each + (number < spare)};
}

/* The team's slots: at `words` in team memory, or else in the global_slots area. */
TALLY_INLINE tile team_tile(const tally_pass_args *pass, tally_word *words) {
  const int32_t length = opaque(pass->strip);
  if (!KERNEL_GENERAL || !pass->global_slots) return (tile){words, length};
  const int64_t each = (int64_t)pass->nslots * TALLY_TEAM_WARPS * length;
  return (tile){pass->global_slots + opaque(omp_get_team_num()) * each, length};
}

/* The same slots, from one warp's strip on. */
TALLY_INLINE tile warp_part(tile slots, int32_t warp) {
  const int32_t offset = warp * slots.strip;
  return (tile){slots.words + offset, slots.strip};
}

/* The record of the strip with this number. `cursor` is at or before it, and moves there. */
TALLY_INLINE const tally_record *advance_to_strip(const tally_pass_args *pass, int64_t number,
                                                  int32_t *cursor) {
  while (tally_record_at(pass->records, pass->layout, *cursor)->strip_end <= number) ++*cursor;
  return tally_record_at(pass->records, pass->layout, *cursor);
}

/* Loads and evaluates this thread's elements of a strip: element i goes to word i of each slot. The
 * thread may read them at once, and others after a barrier. Each call context is a large piece of
 * code, so a kernel should have one. */
TALLY_INLINE void load_and_evaluate(const tally_pass_args *pass, const strip *at, visit mine,
                                    tile slots) {
  load_strip(pass, at, mine, slots);
  run_program(pass, at->record, mine, slots);
}

#endif
