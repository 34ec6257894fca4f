/* One pass of a whole reduction, as each thread runs it.
 *
 * A team takes a contiguous share of the strips. For each tile, every warp loads and evaluates one
 * strip; then every subteam feeds the tile to its sink. The team that finishes last merges all
 * teams' partials in the order of their numbers, so the result does not depend on which team that
 * is. */
#ifndef TALLY_OFFLOAD_KERNELS_WHOLE_REDUCE_H
#define TALLY_OFFLOAD_KERNELS_WHOLE_REDUCE_H

#include "offload/kernels/tile/tile.h"
#include "offload/kernels/whole/sink.h"

/* The most elements that a partial takes before it is folded and started opaque. Their rounding
 * errors stay near 1e-14, and a fold costs about as much as thirty of them. */
enum { PARTIAL_ELEMENTS = 1024 };

_Static_assert(TALLY_TEAM_WARPS *TALLY_MAX_STRIP <= TALLY_SLICE_TERMS,
               "one tile must fit the slices of a partial");

/* Where a team has come to in its share of the strips. */
typedef struct share {
  int64_t next;
  int32_t record; /* at or before that of this warp's next strip */
} share;

/* The whole team calls these two. What seldom changes is left in team memory, to spare registers.
 */
TALLY_INLINE void start_pass(const tally_whole_args *args, team_memory *team) {
  if (omp_get_thread_num() == 0) {
    const index_range mine = team_share(args->pass.nstrips);
    team->teams = opaque(omp_get_num_teams());
    team->turn = 0;
    team->first = mine.first;
    team->end = mine.end;
  }
#pragma omp barrier
}

TALLY_INLINE void next_turn(team_memory *team) {
#pragma omp barrier
  if (omp_get_thread_num() == 0) team->turn += this_thread().warps;
#pragma omp barrier
}

/* Loads and evaluates this warp's strip of the next tile. */
TALLY_INLINE void prepare_tile(const tally_whole_args *args, team_memory *team, share *work) {
  const thread_place me = this_thread();
  const int64_t number = work->next + me.warp;
  work->next += me.warps;
  if (me.warp >= me.warps) return;
  if (number >= team->end) {
    if (me.lane == 0) team->count[me.warp] = 0;
    return;
  }
  const tally_record *record = advance_to_strip(&args->pass, number, &work->record);
  const tile slots = team_tile(&args->pass, team->words);
  const strip at = locate_strip(record, number, slots.strip);
  if (me.lane == 0) {
    team->count[me.warp] = at.count;
    team->record[me.warp] = work->record;
    team->block_id[me.warp] = record->id;
  }
  load_and_evaluate(&args->pass, &at, (visit){me.lane, at.count, me.lanes},
                    warp_part(slots, me.warp));
}

/* Full strips and the one after them have no gap between their elements, so they go together. */
TALLY_INLINE void feed_tile(const tally_whole_args *args, team_memory *team, subteam mine,
                            tally_partial *partial) {
  if (!mine.working) return;
  const tile slots = team_tile(&args->pass, team->words);
  const int32_t warps = this_thread().warps;
  uint32_t ends = 1U << (warps - 1);
  TALLY_UNROLL
  for (int k = 0; k < TALLY_TEAM_WARPS; k++)
    if (k < warps && team->count[k] != slots.strip) ends |= 1U << k;
  TALLY_ROLLED
  for (int32_t first = 0; ends; ends &= ends - 1) {
    const int32_t last = __builtin_ctz(ends);
    const visit run = {first * slots.strip + mine.rank, last * slots.strip + team->count[last],
                       mine.size};
    if (run.first < run.end)
      feed_partial(&args->sinks[opaque(mine.sink)], team, slots, run, partial);
    first = last + 1;
  }
}

TALLY_INLINE tally_word *partial_of(const tally_whole_args *args, int32_t team, subteam mine) {
  return args->partials[team * TALLY_TEAM_WARPS + mine.sink].word;
}

/* Folds the subteam's partials into the team's partial one. */
TALLY_INLINE void save_partials(const tally_whole_args *args, team_memory *team, subteam mine,
                                bool first, tally_partial *partial) {
  if (KERNEL_EXACT && mine.working) close_exact(&args->sinks[mine.sink], team, partial);
  fold_subteam(args, team, mine, mine.size, partial);
  if (!mine.working || mine.rank != 0) return;
  tally_word *saved = partial_of(args, opaque(omp_get_team_num()), mine);
  if (!first) merge_partial(args, mine, partial, (stored_partial){saved, 1});
  store_partial(partial, saved, 1);
}

/* Leaves the team's partial partials for the sinks whose turn it is. */
TALLY_INLINE void reduce_share(const tally_whole_args *args, team_memory *team) {
  share work = {team->first, find_record(&args->pass, team->first)};
  for (bool first = true, more = true; more; first = false) {
    const subteam mine = join_subteam(args, team->turn);
    int32_t tiles = divide(PARTIAL_ELEMENTS * mine.size, this_thread().warps * args->pass.strip);
    tally_partial partial = empty_partial(args, mine);
    do {
      prepare_tile(args, team, &work);
#pragma omp barrier
      feed_tile(args, team, join_subteam(args, team->turn), &partial);
#pragma omp barrier
      more = work.next < team->end;
    } while (--tiles > 0 && more);
    save_partials(args, team, join_subteam(args, team->turn), first, &partial);
  }
}

/* A team with fewer warps than the pass has sinks goes over its share again. */
TALLY_INLINE void reduce_turns(const tally_whole_args *args, team_memory *team) {
  for (start_pass(args, team); team->turn < args->nsinks; next_turn(team)) reduce_share(args, team);
}

/* No team waits for another. The flushes order every thread's writes before the count, and the last
 * team's reads after it: GPUs ignore the ordering of the atomic itself. */
TALLY_INLINE bool finishes_last(const tally_whole_args *args, team_memory *team) {
#pragma omp flush
#pragma omp barrier
  if (omp_get_thread_num() == 0) {
#pragma omp flush
    const uint32_t before = __atomic_fetch_add(args->finished, 1, __ATOMIC_ACQ_REL);
#pragma omp flush
    team->last = before + 1 == (uint32_t)team->teams;
  }
#pragma omp barrier
  return team->last;
}

TALLY_INLINE void merge_teams(const tally_whole_args *args, team_memory *team, subteam mine) {
  tally_partial partial = empty_partial(args, mine);
  TALLY_ROLLED
  for (int32_t t = mine.rank; mine.working && t < team->teams; t += mine.size)
    merge_partial(args, mine, &partial, (stored_partial){partial_of(args, t, mine), 1});
  fold_subteam(args, team, mine, team->teams, &partial);
  if (mine.working && mine.rank == 0)
    store_partial(&partial, args->outcome->partials[mine.sink].word, 1);
}

/* The whole of the last team calls it. */
TALLY_INLINE void finish_pass(const tally_whole_args *args, team_memory *team) {
  for (int32_t turn = 0; turn < args->nsinks; turn += this_thread().warps)
    merge_teams(args, team, join_subteam(args, turn));
  if (omp_get_thread_num() == 0) {
    *args->finished = 0;
    args->outcome->report =
        (tally_launch_report){is_on_device(), team->teams, omp_get_num_threads()};
  }
}

TALLY_INLINE void reduce_pass(const tally_whole_args *args, team_memory *team) {
  const tally_fpstate saved = tally_fpstate_enter();
  reduce_turns(args, team);
  if (finishes_last(args, team)) finish_pass(args, team);
  tally_fpstate_leave(&saved);
}

#endif
