/* The kernel of all steps. Each warp loads and evaluates a strip, and the team scans the tile if
 * the step has scans. Each thread then writes the elements that it loaded, so a step can work in
 * place. */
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

TALLY_INLINE part find_part(const tally_steps_args *args, int64_t number, bool present,
                            int32_t cursor) {
  const tally_pass_args *pass = &args->pass;
  if (!present) return (part){{pass->records, 0, 1}, cursor};
  const tally_record *record = advance_to_strip(pass, number, &cursor);
  const int64_t first = cursor ? tally_pass_record(pass, cursor - 1)->strip_end : 0;
  part mine = {locate_strip(record, number, pass->strip), cursor, number - first,
               number + 1 == record->strip_end};
  if (args->phase != TALLY_PHASE_DELIVER) return mine;
  const int64_t done = mine.ordinal * pass->strip;
  const int64_t count = tally_min(args->counts[cursor] - done, pass->strip);
  mine.at = (strip){record, count > 0 ? (int32_t)count : 0, 1, {(uint64_t)done}};
  return mine;
}

/* The thread with a record's last element stores how many of the record's were selected. */
TALLY_INLINE void store_count(const tally_steps_args *args, const part *mine, thread_place me,
                              tile slots) {
  const int32_t last = mine->at.count - 1;
  if (!mine->ends_record || me.lane != (last & (me.lanes - 1))) return;
  const int64_t count = tile_slot(slots, args->work)[last].integer +
                        is_selected(tile_optional(slots, args->mask), last);
  args->host_counts[mine->record] = args->counts[mine->record] = count;
}

TALLY_INLINE void run_tile(const tally_steps_args *args, steps_team *team, const part *mine,
                           const tally_subtotal *before, tally_subtotal *after) {
  const tally_pass_args *pass = &args->pass;
  const tally_phase phase = args->phase;
  const thread_place me = this_thread();
  const tile slots = warp_part(team_tile(pass, team->words), mine->at.count ? me.warp : 0);
  const thread_elements own = {me.lane, mine->at.count, me.lanes};
  if (phase != TALLY_PHASE_DELIVER) load_and_evaluate(pass, &mine->at, own, slots);

  /* A map fetches all that it copies first, since its writes may overwrite that. */
  TALLY_ROLLED
  for (int32_t w = 0; phase == TALLY_PHASE_MAP && w < args->nwrites; w++)
    fetch(pass, &args->writes[w], &mine->at, own, slots);

  const bool masked = phase == TALLY_PHASE_MAP || phase == TALLY_PHASE_SELECT;
  TALLY_ROLLED
  for (int32_t k = 0; k < args->nscans || k < args->nwrites; k++) {
    if (k < args->nscans) {
      set_terms(args, &args->scans[k], own, slots);
      scan_tile(args, team, &args->scans[k], run_of(args, &mine->at, mine->ordinal == 0, me),
                tile_slot(slots, args->work), before + k, after + k);
    }
    if (k >= args->nwrites) continue;
    if (phase != TALLY_PHASE_MAP) fetch(pass, &args->writes[k], &mine->at, own, slots);
    store(pass, &args->writes[k], &mine->at, own, slots,
          tile_optional(slots, masked ? args->mask : -1),
          tile_optional(slots, phase == TALLY_PHASE_SELECT ? args->work : -1));
  }
  if (phase == TALLY_PHASE_SELECT) store_count(args, mine, me, slots);
}

TALLY_INLINE void run_share(const tally_steps_args *args, steps_team *team, int32_t share) {
  const tally_index_range strips = share_of(args->pass.nstrips, share, args->nshares);
  const int64_t first = strips.first;
  const int64_t end = strips.end;
  const int32_t row = share * args->nscans;
  int32_t cursor = first_record(&args->pass, first);
  TALLY_ROLLED
  for (int64_t next = first; next < end; next += this_thread().warps) {
    const thread_place me = this_thread();
    const part mine =
        find_part(args, next + me.warp, me.warp < me.warps && next + me.warp < end, cursor);
    cursor = mine.record;
    run_tile(args, team, &mine, (next == first ? args->exchange : args->carries) + row,
             (next + me.warps >= end ? args->exchange : args->carries) + row);
  }
}

/* The runtime may give fewer teams than there are shares. */
TALLY_INLINE void run_shares(const tally_steps_args *args, steps_team *team) {
  TALLY_ROLLED
  for (int32_t share = omp_get_team_num(); share < args->nshares; share += omp_get_num_teams())
    run_share(args, team, share);
}

#define KERNEL_FUNCTION tally_kernel_steps
#define KERNEL_ARGS tally_steps_args
#define KERNEL_TEAM steps_team
#define KERNEL_BODY run_shares
#include "offload/kernels/region.h"
