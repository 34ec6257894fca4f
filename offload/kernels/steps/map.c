/* The kernel of tally_map. Each warp loads and evaluates a strip, and each thread then writes the
 * elements that it loaded, so a map can work in place. */
#define KERNEL_GENERAL true
#include "offload/kernels/steps/writes.h"

typedef struct map_team {
  tally_word words[TALLY_STEPS_WORDS];
} map_team;

TALLY_INLINE void map_strip(const tally_map_args *args, const strip *at, tile slots) {
  const thread_place me = this_thread();
  const thread_elements own = {me.lane, at->count, me.lanes};
  load_and_evaluate(&args->pass, at, own, slots);
  fetch_all(args, at, own, slots);
  TALLY_ROLLED
  for (int32_t w = 0; w < args->nwrites; w++)
    store(args, w, at, own, slots, tile_optional(slots, args->mask), false);
}

TALLY_INLINE void run_map(const tally_map_args *args, map_team *team) {
  const tally_pass_args *pass = &args->pass;
  const thread_place me = this_thread();
  if (me.warp >= me.warps) return;
  const tally_index_range strips = team_share(pass->nstrips);
  int32_t cursor = first_record(pass, strips.first);
  TALLY_ROLLED
  for (int64_t number = strips.first + me.warp; number < strips.end; number += me.warps) {
    const strip at = locate_strip(advance_to_strip(pass, number, &cursor), number, pass->strip);
    map_strip(args, &at, warp_part(team_tile(pass, team->words), this_thread().warp));
  }
}

#define KERNEL_FUNCTION tally_kernel_map
#define KERNEL_ARGS tally_map_args
#define KERNEL_TEAM map_team
#define KERNEL_BODY run_map
#include "offload/kernels/region.h"
