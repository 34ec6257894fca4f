/* The one kernel of all steps. A warp stages a strip, and the team scans the tile if the step has
 * tracks. Each thread then writes the elements that it loaded, so a step can work in place. */
#define KERNEL_GENERAL true
#include "offload/kernels/steps/scan.h"
#include "offload/kernels/steps/writes.h"

/* A warp's part of a tile. Without a strip, it has no elements. */
typedef struct part {
  strip at;
  int32_t record;
  int64_t ordinal; /* among the record's strips in this launch */
  bool ends_record;
} part;

TALLY_INLINE part find_part(const tally_steps_launch *launch, int64_t number, bool present,
                            int32_t cursor) {
  const tally_source *source = &launch->source;
  if (!present) return (part){{source->table, 0, 1}, cursor};
  const tally_record *record = advance_to_strip(source, number, &cursor);
  const int64_t first =
      cursor ? tally_record_at(source->table, source->layout, cursor - 1)->strip_end : 0;
  part mine = {locate_strip(record, number, source->strip), cursor, number - first,
               number + 1 == record->strip_end};
  if (launch->phase != TALLY_PHASE_DELIVER) return mine;
  const int64_t done = mine.ordinal * source->strip;
  const int64_t count = tally_min(launch->counts[cursor] - done, source->strip);
  mine.at = (strip){record, count > 0 ? (int32_t)count : 0, 1, {(uint64_t)done}};
  return mine;
}

TALLY_INLINE void post_count(const tally_steps_launch *launch, const part *mine, seat me,
                             tile slots) {
  const int32_t last = mine->at.count - 1;
  if (!mine->ends_record || me.lane != (last & (me.lanes - 1))) return;
  const int64_t count = tile_slot(slots, launch->work)[last].integer +
                        is_selected(tile_optional(slots, launch->mask), last);
  launch->posted_counts[mine->record] = launch->counts[mine->record] = count;
}

TALLY_INLINE void run_tile(const tally_steps_launch *launch, steps_team *team, const part *mine,
                           const tally_subtotal *before, tally_subtotal *after) {
  const tally_source *source = &launch->source;
  const tally_phase phase = launch->phase;
  const seat me = take_seat();
  const tile slots = warp_part(team_tile(source, team->words), mine->at.count ? me.warp : 0);
  const visit own = {me.lane, mine->at.count, me.lanes};
  if (phase != TALLY_PHASE_DELIVER) stage_strip(source, &mine->at, own, slots);

  /* A map fetches all that it copies first, since its writes may overwrite that. */
  TALLY_ROLLED
  for (int32_t w = 0; phase == TALLY_PHASE_MAP && w < launch->nwrites; w++)
    fetch(source, &launch->writes[w], &mine->at, own, slots);

  const bool masked = phase == TALLY_PHASE_MAP || phase == TALLY_PHASE_SELECT;
  TALLY_ROLLED
  for (int32_t k = 0; k < launch->ntracks || k < launch->nwrites; k++) {
    if (k < launch->ntracks) {
      set_terms(launch, &launch->tracks[k], own, slots);
      scan_tile(launch, team, &launch->tracks[k], run_of(launch, &mine->at, mine->ordinal == 0, me),
                tile_slot(slots, launch->work), before + k, after + k);
    }
    if (k >= launch->nwrites) continue;
    if (phase != TALLY_PHASE_MAP) fetch(source, &launch->writes[k], &mine->at, own, slots);
    store(source, &launch->writes[k], &mine->at, own, slots,
          tile_optional(slots, masked ? launch->mask : -1),
          tile_optional(slots, phase == TALLY_PHASE_SELECT ? launch->work : -1));
  }
  if (phase == TALLY_PHASE_SELECT) post_count(launch, mine, me, slots);
}

TALLY_INLINE void run_share(const tally_steps_launch *launch, steps_team *team, int32_t share) {
  const int64_t each = launch->source.nstrips / launch->nshares;
  const int64_t spare = launch->source.nstrips - each * launch->nshares;
  const int64_t first = share * each + (share < spare ? share : spare);
  const int64_t end = first + each + (share < spare);
  const int32_t row = share * launch->ntracks;
  int32_t cursor = find_record(&launch->source, first);
  TALLY_ROLLED
  for (int64_t next = first; next < end; next += take_seat().warps) {
    const seat me = take_seat();
    const part mine =
        find_part(launch, next + me.warp, me.warp < me.warps && next + me.warp < end, cursor);
    cursor = mine.record;
    run_tile(launch, team, &mine, (next == first ? launch->exchange : launch->carries) + row,
             (next + me.warps >= end ? launch->exchange : launch->carries) + row);
  }
}

/* The runtime may give fewer teams than there are shares. */
TALLY_INLINE void run_shares(const tally_steps_launch *launch, steps_team *team) {
  TALLY_ROLLED
  for (int32_t share = omp_get_team_num(); share < launch->nshares; share += omp_get_num_teams())
    run_share(launch, team, share);
}

#define KERNEL_FUNCTION tally_kernel_steps
#define KERNEL_LAUNCH tally_steps_launch
#define KERNEL_TEAM steps_team
#define KERNEL_BODY run_shares
#include "offload/kernels/region.h"
