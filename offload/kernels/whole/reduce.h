/* One pass of a whole reduction, as each thread runs it.
 *
 * A team takes a contiguous share of the strips. For each tile, every warp loads and evaluates one
 * strip; then every crew feeds the tile to its sink. The team that finishes last merges all teams'
 * banks in the order of their numbers, so the result does not depend on which team that is. */
#ifndef TALLY_OFFLOAD_KERNELS_WHOLE_REDUCE_H
#define TALLY_OFFLOAD_KERNELS_WHOLE_REDUCE_H

#include "offload/kernels/whole/sink.h"
#include "offload/kernels/tile/tile.h"

/* The most elements that a bank takes before it is folded and started afresh. Their rounding errors
 * stay near 1e-14, and a fold costs about as much as thirty of them. */
enum { BANK_ELEMENTS = 1024 };

_Static_assert(TALLY_TEAM_WARPS *TALLY_MAX_STRIP <= TALLY_SLICE_TERMS,
               "one tile must fit the slices of a bank");

/* Where a team has come to in its share of the strips. */
typedef struct share {
  int64_t next;
  int32_t record; /* at or before that of this warp's next strip */
} share;

/* The whole team calls these two. What seldom changes is left in team memory, to spare registers.
 */
TALLY_INLINE void start_pass(const tally_launch *launch, team_memory *team) {
  if (omp_get_thread_num() == 0) {
    const portion mine = team_portion(launch->source.nstrips);
    team->teams = afresh(omp_get_num_teams());
    team->turn = 0;
    team->first = mine.first;
    team->end = mine.end;
  }
#pragma omp barrier
}

TALLY_INLINE void next_turn(team_memory *team) {
#pragma omp barrier
  if (omp_get_thread_num() == 0) team->turn += take_seat().warps;
#pragma omp barrier
}

/* Loads and evaluates this warp's strip of the next tile. */
TALLY_INLINE void stage_tile(const tally_launch *launch, team_memory *team, share *work) {
  const seat me = take_seat();
  const int64_t number = work->next + me.warp;
  work->next += me.warps;
  if (me.warp >= me.warps) return;
  if (number >= team->end) {
    if (me.lane == 0) team->count[me.warp] = 0;
    return;
  }
  const tally_record *record = advance_to_strip(&launch->source, number, &work->record);
  const tile slots = team_tile(&launch->source, team->words);
  const strip at = locate_strip(record, number, slots.strip);
  if (me.lane == 0) {
    team->count[me.warp] = at.count;
    team->record[me.warp] = work->record;
    team->block_id[me.warp] = record->id;
  }
  stage_strip(&launch->source, &at, (visit){me.lane, at.count, me.lanes},
              warp_part(slots, me.warp));
}

/* Full strips and the one after them have no gap between their elements, so they go together. */
TALLY_INLINE void feed_tile(const tally_launch *launch, team_memory *team, crew mine,
                            tally_bank *bank) {
  if (!mine.working) return;
  const tile slots = team_tile(&launch->source, team->words);
  const int32_t warps = take_seat().warps;
  uint32_t ends = 1U << (warps - 1);
  TALLY_UNROLL
  for (int k = 0; k < TALLY_TEAM_WARPS; k++)
    if (k < warps && team->count[k] != slots.strip) ends |= 1U << k;
  TALLY_ROLLED
  for (int32_t first = 0; ends; ends &= ends - 1) {
    const int32_t last = __builtin_ctz(ends);
    const visit run = {first * slots.strip + mine.rank, last * slots.strip + team->count[last],
                       mine.size};
    if (run.first < run.end) feed_bank(&launch->sinks[afresh(mine.sink)], team, slots, run, bank);
    first = last + 1;
  }
}

TALLY_INLINE tally_word *partial_of(const tally_launch *launch, int32_t team, crew mine) {
  return launch->partials[team * TALLY_TEAM_WARPS + mine.sink].word;
}

/* Folds the crew's banks into the team's partial one. */
TALLY_INLINE void save_banks(const tally_launch *launch, team_memory *team, crew mine, bool first,
                             tally_bank *bank) {
  if (KERNEL_EXACT && mine.working) close_exact(&launch->sinks[mine.sink], team, bank);
  fold_crew(launch, team, mine, mine.size, bank);
  if (!mine.working || mine.rank != 0) return;
  tally_word *partial = partial_of(launch, afresh(omp_get_team_num()), mine);
  if (!first) merge_bank(launch, mine, bank, (stored_bank){partial, 1});
  store_bank(bank, partial, 1);
}

/* Leaves the team's partial banks for the sinks whose turn it is. */
TALLY_INLINE void reduce_share(const tally_launch *launch, team_memory *team) {
  share work = {team->first, find_record(&launch->source, team->first)};
  for (bool first = true, more = true; more; first = false) {
    const crew mine = join_crew(launch, team->turn);
    int32_t tiles = divide(BANK_ELEMENTS * mine.size, take_seat().warps * launch->source.strip);
    tally_bank bank = empty_bank(launch, mine);
    do {
      stage_tile(launch, team, &work);
#pragma omp barrier
      feed_tile(launch, team, join_crew(launch, team->turn), &bank);
#pragma omp barrier
      more = work.next < team->end;
    } while (--tiles > 0 && more);
    save_banks(launch, team, join_crew(launch, team->turn), first, &bank);
  }
}

/* A team with fewer warps than the pass has sinks goes over its share again. */
TALLY_INLINE void reduce_turns(const tally_launch *launch, team_memory *team) {
  for (start_pass(launch, team); team->turn < launch->nsinks; next_turn(team))
    reduce_share(launch, team);
}

/* No team waits for another. The flushes order every thread's writes before the count, and the last
 * team's reads after it: GPUs ignore the ordering of the atomic itself. */
TALLY_INLINE bool finishes_last(const tally_launch *launch, team_memory *team) {
#pragma omp flush
#pragma omp barrier
  if (omp_get_thread_num() == 0) {
#pragma omp flush
    const uint32_t before = __atomic_fetch_add(launch->finished, 1, __ATOMIC_ACQ_REL);
#pragma omp flush
    team->last = before + 1 == (uint32_t)team->teams;
  }
#pragma omp barrier
  return team->last;
}

TALLY_INLINE void merge_teams(const tally_launch *launch, team_memory *team, crew mine) {
  tally_bank bank = empty_bank(launch, mine);
  TALLY_ROLLED
  for (int32_t t = mine.rank; mine.working && t < team->teams; t += mine.size)
    merge_bank(launch, mine, &bank, (stored_bank){partial_of(launch, t, mine), 1});
  fold_crew(launch, team, mine, team->teams, &bank);
  if (mine.working && mine.rank == 0) store_bank(&bank, launch->outcome->banks[mine.sink].word, 1);
}

/* The whole of the last team calls it. */
TALLY_INLINE void finish_pass(const tally_launch *launch, team_memory *team) {
  for (int32_t turn = 0; turn < launch->nsinks; turn += take_seat().warps)
    merge_teams(launch, team, join_crew(launch, turn));
  if (omp_get_thread_num() == 0) {
    *launch->finished = 0;
    launch->outcome->seen = (tally_sighting){is_on_device(), team->teams, omp_get_num_threads()};
  }
}

TALLY_INLINE void reduce_pass(const tally_launch *launch, team_memory *team) {
  const tally_fpstate saved = tally_fpstate_enter();
  reduce_turns(launch, team);
  if (finishes_last(launch, team)) finish_pass(launch, team);
  tally_fpstate_leave(&saved);
}

#endif
