/* Brings the operands of a pass into slots: the part that all kernels which run a plan share.
 *
 * The including file defines KERNEL_GENERAL. If it is false, the kernel is smaller and quicker, but
 * cannot run a source that is `general`. */
#ifndef TALLY_OFFLOAD_KERNELS_TILE_TILE_H
#define TALLY_OFFLOAD_KERNELS_TILE_TILE_H

#include "offload/kernels/tile/load.h"
#include "offload/kernels/tile/evaluate.h"

typedef struct portion {
  int64_t first, end;
} portion;

/* This team's contiguous share of `count` things. */
TALLY_INLINE portion team_portion(int64_t count) {
  const int64_t number = afresh(omp_get_team_num());
  const int64_t teams = afresh(omp_get_num_teams());
  const int64_t each = count / teams;
  const int64_t spare = count - each * teams;
  const int64_t first = number * each + (number < spare ? number : spare);
  return (portion){first, first + each + (number < spare)};
}

/* The team's slots: at `words` in team memory, or else in the spill area. */
TALLY_INLINE tile team_tile(const tally_source *source, tally_word *words) {
  const int32_t length = afresh(source->strip);
  if (!KERNEL_GENERAL || !source->spill) return (tile){words, length};
  const int64_t each = (int64_t)source->nslots * TALLY_TEAM_WARPS * length;
  return (tile){source->spill + afresh(omp_get_team_num()) * each, length};
}

/* The same slots, from one warp's strip on. */
TALLY_INLINE tile warp_part(tile slots, int32_t warp) {
  const int32_t offset = warp * slots.strip;
  return (tile){slots.words + offset, slots.strip};
}

/* The record of the strip with this number. `cursor` is at or before it, and moves there. */
TALLY_INLINE const tally_record *advance_to_strip(const tally_source *source, int64_t number,
                                                  int32_t *cursor) {
  while (tally_record_at(source->table, source->layout, *cursor)->strip_end <= number) ++*cursor;
  return tally_record_at(source->table, source->layout, *cursor);
}

/* Loads and evaluates this thread's elements of a strip: element i goes to word i of each slot. The
 * thread may read them at once, and others after a barrier. Each call site is a large piece of
 * code, so a kernel should have one. */
TALLY_INLINE void stage_strip(const tally_source *source, const strip *at, visit mine, tile slots) {
  load_strip(source, at, mine, slots);
  run_steps(source, at->record, mine, slots);
}

#endif
