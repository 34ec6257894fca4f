/* Loads and evaluates a tile: the one interface through which every kernel runs a plan. A warp
 *
 *   1. finds the record of its strip, with first_record and then advance_to_strip;
 *   2. finds the strip in that record, with locate_strip;
 *   3. calls load_and_evaluate, after which its sinks can read their operands from slots.
 *
 * A kernel whose sinks take values from registers calls load_strip and run_instructions instead.
 *
 * The including file defines KERNEL_GENERAL. If that is false the kernel is smaller and quicker,
 * but cannot run a pass that is `general`. */
#ifndef TALLY_OFFLOAD_KERNELS_TILE_TILE_H
#define TALLY_OFFLOAD_KERNELS_TILE_TILE_H

#include "offload/kernels/tile/evaluate.h"
#include "offload/kernels/tile/load.h"

/* The team's slots: at `words` in team memory, unless the pass has global slots. Then it gets
 * those with this number, which no other team of the launch may use. */
TALLY_INLINE tile tile_of_team(const tally_pass_args *pass, tally_word *words, int32_t number) {
  const int32_t length = opaque(pass->strip);
  if (!KERNEL_GENERAL || !pass->global_slots) return (tile){words, length};
  const int64_t each = (int64_t)pass->nslots * TALLY_TEAM_WARPS * length;
  return (tile){pass->global_slots + number * each, length};
}

TALLY_INLINE tile team_tile(const tally_pass_args *pass, tally_word *words) {
  return tile_of_team(pass, words, opaque(omp_get_team_num()));
}

/* The same slots, from one warp's strip on. */
TALLY_INLINE tile warp_part(tile slots, int32_t warp) {
  const int32_t offset = warp * slots.strip;
  return (tile){slots.words + offset, slots.strip};
}

/* The number of the record that has this strip, by binary search. */
TALLY_INLINE int32_t first_record(const tally_pass_args *pass, int64_t number) {
  return tally_find_record(pass, __builtin_offsetof(tally_record, strip_end), number);
}

/* The record that has this strip, by moving `cursor` forward from an earlier one. */
TALLY_INLINE const tally_record *advance_to_strip(const tally_pass_args *pass, int64_t number,
                                                  int32_t *cursor) {
  assert(number < pass->nstrips);
  while (tally_pass_record(pass, *cursor)->strip_end <= number) ++*cursor;
  return tally_pass_record(pass, *cursor);
}

/* Runs the pass for this thread's elements of a strip: element i goes to word i of each slot. The
 * thread may read them at once, and other threads after a barrier. This inlines a great deal of
 * code, so a kernel should call it from one place. */
TALLY_INLINE void load_and_evaluate(const tally_pass_args *pass, const strip *at,
                                    thread_elements mine, tile slots) {
  assert(KERNEL_GENERAL || !pass->general);
  load_strip(pass, at, mine, slots);
  TALLY_ROLLED
  for (; pass->ninstructions && mine.first < mine.end; mine = after_group(mine)) {
    evaluation e = start_evaluation(pass, at->record, mine, slots);
    run_instructions(&e, 0, pass->ninstructions, (group_values){0});
  }
}

#endif
