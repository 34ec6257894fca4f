/* The kernel of whole reductions, of which each source file in this folder makes one variant.
 *
 * A team takes a contiguous share of the strips. For each tile, every warp loads and evaluates one
 * strip; then each subteam adds the tile to its sink. The team that finishes last merges all teams'
 * partials in the order of their numbers, so the result does not depend on which team that is. */
#include "offload/kernels/tile/tile.h"
#include "offload/kernels/whole/sink.h"

/* The most elements that a thread adds to a partial before its subteam merges theirs and starts new
 * ones. Rounding errors then stay near 1e-14, and a merge costs about as much as thirty elements.
 */
enum { PARTIAL_ELEMENTS = 1024 };

_Static_assert(TALLY_TEAM_WARPS *TALLY_MAX_STRIP <= TALLY_SLICE_TERMS,
               "one tile must fit the slices of a partial");

/* How far a team has come in its share of the strips. */
typedef struct share_cursor {
  int64_t next;
  int32_t record; /* at or before that of this warp's next strip */
} share_cursor;

/* Loads and evaluates this warp's strip of the next tile. */
TALLY_INLINE void prepare_tile(const tally_whole_args *args, team_memory *team,
                               share_cursor *work) {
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
  load_and_evaluate(&args->pass, &at, (thread_elements){me.lane, at.count, me.lanes},
                    warp_part(slots, me.warp));
}

/* Adds the tile to the subteam's sink, one contiguous range of elements at a time. A range ends
 * with each strip that is not full, and with the last: those have a bit in `ends`. */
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
    const thread_elements own = {first * slots.strip + mine.rank,
                                 last * slots.strip + team->count[last], mine.size};
    if (own.first < own.end)
      feed_partial(&args->sinks[opaque(mine.sink)], team, slots, own, partial);
    first = last + 1;
  }
}

TALLY_INLINE tally_word *partial_of(const tally_whole_args *args, int32_t team, subteam mine) {
  return args->partials[team * TALLY_TEAM_WARPS + mine.sink].word;
}

/* Merges the subteam's partials into the team's, which is in device memory. */
TALLY_INLINE void save_partials(const tally_whole_args *args, team_memory *team, subteam mine,
                                bool first, tally_partial *partial) {
  if (KERNEL_EXACT && mine.working) close_exact(&args->sinks[mine.sink], team, partial);
  fold_subteam(args, team, mine, mine.size, partial);
  if (!mine.working || mine.rank != 0) return;
  tally_word *saved = partial_of(args, opaque(omp_get_team_num()), mine);
  if (!first) merge_partial(args, mine, partial, (stored_partial){saved, 1});
  store_partial(partial, saved, 1);
}

/* Reduces the team's share for the sinks from `team->first_sink` on, as many as it has warps. */
TALLY_INLINE void reduce_share(const tally_whole_args *args, team_memory *team) {
  share_cursor work = {team->first, first_record(&args->pass, team->first)};
  for (bool first = true, more = true; more; first = false) {
    const subteam mine = join_subteam(args, team->first_sink);
    int32_t tiles = divide(PARTIAL_ELEMENTS * mine.size, this_thread().warps * args->pass.strip);
    tally_partial partial = empty_partial(args, mine);
    do {
      prepare_tile(args, team, &work);
#pragma omp barrier
      feed_tile(args, team, join_subteam(args, team->first_sink), &partial);
#pragma omp barrier
      more = work.next < team->end;
    } while (--tiles > 0 && more);
    save_partials(args, team, join_subteam(args, team->first_sink), first, &partial);
  }
}

/* A team with fewer warps than the pass has sinks goes over its share more than once. Values that
 * seldom change are kept in team memory, to spare registers. */
TALLY_INLINE void reduce_all_sinks(const tally_whole_args *args, team_memory *team) {
  if (omp_get_thread_num() == 0) {
    const tally_index_range share = team_share(args->pass.nstrips);
    team->teams = opaque(omp_get_num_teams());
    team->first_sink = 0;
    team->first = share.first;
    team->end = share.end;
    if (KERNEL_EXACT) team->sums = &args->team_sums[omp_get_team_num()];
  }
#pragma omp barrier
  while (team->first_sink < args->nsinks) {
    reduce_share(args, team);
#pragma omp barrier
    if (omp_get_thread_num() == 0) team->first_sink += this_thread().warps;
#pragma omp barrier
  }
}

/* Counts this team as finished, without waiting for any other. GPUs ignore the memory order of an
 * atomic operation, so flushes put every thread's writes before it, and the last team's reads
 * after. */
TALLY_INLINE bool finishes_last(const tally_whole_args *args, team_memory *team) {
  flush_memory();
#pragma omp barrier
  if (omp_get_thread_num() == 0) {
    flush_memory();
    const uint32_t before = __atomic_fetch_add(&args->shared->finished, 1, __ATOMIC_ACQ_REL);
    flush_memory();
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

TALLY_INLINE void reduce_pass(const tally_whole_args *args, team_memory *team) {
  if (KERNEL_EXACT) update_sums(args, CLEAR_OWN_SUMS);
  reduce_all_sinks(args, team);
  if (KERNEL_EXACT) update_sums(args, ADD_OWN_SUMS);
  if (!finishes_last(args, team)) return;
  if (KERNEL_EXACT) update_sums(args, TAKE_SHARED_SUMS);
  for (int32_t first = 0; first < args->nsinks; first += this_thread().warps)
    merge_teams(args, team, join_subteam(args, first));
  if (omp_get_thread_num() == 0) args->shared->finished = 0;
}

#define KERNEL_ARGS tally_whole_args
#define KERNEL_PARAMETERS
#define KERNEL_TEAM team_memory
#define KERNEL_BODY reduce_pass
#include "offload/kernels/region.h"
