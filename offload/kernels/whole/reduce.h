/* The kernel of whole reductions, of which each source file in this folder makes one variant.
 *
 * A team takes a contiguous share of the strips. For each tile, every warp loads and evaluates one
 * strip. If the pass has one sink, each thread adds its own elements to it, with no barrier.
 * Otherwise each subteam then adds the whole tile to its sink. The team that finishes last merges
 * all teams' partials in the order of their numbers, so the result does not depend on which team
 * that is. Read it from the end: reduce_pass is what each thread runs. */
#define KERNEL_UNIT 2
#ifdef KERNEL_UNSTAGED
#define KERNEL_GROUP 16
#endif
#include "offload/kernels/whole/sink.h"

/* The most elements that a thread adds to a partial before its subteam merges theirs and starts new
 * ones. Rounding errors then stay near 1e-14, and a merge costs about as much as thirty elements.
 */
enum { PARTIAL_ELEMENTS = 1024 };

_Static_assert(TALLY_TEAM_WARPS *TALLY_MAX_STRIP <= TALLY_SLICE_TERMS,
               "one tile must fit the slices of a partial");

TALLY_INLINE bool has_one_sink(const tally_whole_args *args) {
  return KERNEL_UNSTAGED || KERNEL_DIRECT || args->nsinks == 1;
}

/* Evaluates the thread's first group. A pass's only sink takes its values as they come. */
TALLY_INLINE void run_group(const feed *from, const strip *at, tally_partial *partial) {
  const tally_pass_args *pass = &from->args->pass;
  const tally_whole_sink *sink = from->args->sinks;
  const bool feeds = has_one_sink(from->args);
  column_group held = {0};
  if (KERNEL_UNSTAGED) held = load_column(pass, at, from->mine, from->slots);
  evaluation e = start_evaluation(pass, at->record, from->mine, from->slots);
  e.first = (int64_t)at->quotient[0];
  TALLY_ROLLED
  for (int32_t s = feeds ? sink->nscalars : 0, done = 0;; s--) {
    const int32_t end = s ? sink->input[s].value : pass->ninstructions;
    held.values = run_instructions(&e, done, end, held.values);
    if (!s) break;
    done = end;
    add_held_values(sink, s, &e, held.values, partial);
  }
  if (feeds && large_part_of(sink) != TALLY_SINK_NONE && tally_sink_takes_groups(sink))
    add_to_large_part(from, held.values, selected_in_group(e.slots, e.mine, sink->input->mask),
                      held.quads, partial);
}

/* This warp's strip of the next tile, which may have no elements. */
TALLY_INLINE strip take_strip(const tally_whole_args *args, team_memory *team, share_cursor *work,
                              thread_place me, int32_t length) {
  const int64_t number = first_strip(team, me, work->turn) + me.warp;
  strip at = {args->pass.records, 0, 1};
  if (me.warp >= me.warps) return at;
  if (number < team->end)
    at = locate_strip(advance_to_strip(&args->pass, number, &work->record), number, length);
  if (!has_one_sink(args) && me.lane == 0) {
    team->count[me.warp] = at.count;
    team->record[me.warp] = work->record;
  }
  return at;
}

/* Loads and evaluates that strip, and returns its number of elements. */
TALLY_INLINE int32_t prepare_tile(const tally_whole_args *args, team_memory *team,
                                  share_cursor *cursor, tally_partial *partial) {
  share_cursor *work = cursor_of(team, cursor);
  const int32_t length = opaque(args->pass.strip);
  thread_place me = this_loader(length);
  const strip at = take_strip(args, team, work, me, length);
  if (KERNEL_UNSTAGED) {
    me.lane += (int32_t)(work->turn * me.lanes % FULL_LANES);
    me.lanes = FULL_LANES;
  }
  const tile slots = warp_part(team_tile(&args->pass, team->words), me.warp & (me.warps - 1));
  feed own = {args, team, 0, slots, {UNIT * me.lane, at.count, UNIT * me.lanes}, cursor};
  if (!KERNEL_UNSTAGED) load_strip(&args->pass, &at, own.mine, slots);
  if (!has_one_sink(args) && !args->pass.ninstructions) return at.count;
  TALLY_ROLLED
  for (; own.mine.first < own.mine.end; own.mine = after_group(own.mine)) {
    run_group(&own, &at, partial);
    if (KERNEL_UNSTAGED) break;
  }
  return at.count;
}

/* A bit for each strip that ends a contiguous range of elements: one that is not full, or the last.
 */
TALLY_INLINE uint32_t find_ends(const team_memory *team, int32_t strip) {
  const int32_t warps = this_thread().warps;
  uint32_t ends = 1U << (warps - 1);
  if (warps == TALLY_TEAM_WARPS) {
    const int32_quad counts = ((int32_quad *)team->count)[0] & ((int32_quad *)team->count)[1];
    if (counts[0] & counts[1] & counts[2] & counts[3] & strip) return ends;
  }
  TALLY_ROLLED
  for (int k = 0; k < warps; k++)
    if (team->count[k] != strip) ends |= 1U << k;
  return ends;
}

/* Feeds the sinks what they read from slots: the thread's own `count` elements if there is one
 * sink, and otherwise its subteam's share of the tile, one contiguous range at a time. */
TALLY_INLINE void feed_tile(const tally_whole_args *args, team_memory *team, share_cursor *work,
                            int32_t count, tally_partial *partial) {
  const bool alone = has_one_sink(args);
  uint32_t ends = alone ? 1 : find_ends(team, args->pass.strip);
  TALLY_ROLLED
  for (int32_t first = 0; ends; first = __builtin_ctz(ends) + 1, ends &= ends - 1) {
    feed own = {args, team, 0, team_tile(&args->pass, team->words), .work = work, .of_tile = true};
    const int32_t length = own.slots.strip;
    if (alone) {
      const thread_place me = this_loader(length);
      own.mine = (thread_elements){me.warp * length + UNIT * me.lane, me.warp * length + count,
                                   UNIT * me.lanes};
    } else {
      const subteam mine = join_subteam(args, team->first_sink);
      const int32_t last = __builtin_ctz(ends);
      if (!mine.working) return;
      own.sink = mine.sink;
      own.mine = (thread_elements){first * length + UNIT * mine.rank,
                                   last * length + team->count[last], UNIT * mine.size};
    }
    if (own.mine.first < own.mine.end) feed_from_slots(&own, alone, partial);
    count = 0; /* which frees its register */
  }
}

TALLY_INLINE void run_tile(const tally_whole_args *args, team_memory *team, share_cursor *work,
                           tally_partial *partial) {
  // NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): not every kernel has a use for it
  const int32_t count = prepare_tile(args, team, work, partial);
  if (KERNEL_UNSTAGED || KERNEL_DIRECT) return;
  const bool alone = has_one_sink(args);
  if (alone && (args->sinks->kind == TALLY_SINK_NONE || tally_sink_takes_groups(args->sinks)))
    return;
  if (!alone) {
#pragma omp barrier
  }
  feed_tile(args, team, work, count, partial);
  if (!alone) {
#pragma omp barrier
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
  share_cursor work;
  *cursor_of(team, &work) = (share_cursor){0, first_record(&args->pass, team->first)};
  uint32_t done = 0;
  do {
    tally_partial partial = empty_partial(args, join_subteam(args, team->first_sink));
    do {
      run_tile(args, team, &work, &partial);
      done = ++cursor_of(team, &work)->turn;
    } while (done < team->turns && done & (team->partial_turns - 1));
#pragma omp barrier
    save_partials(args, team, join_subteam(args, team->first_sink), done <= team->partial_turns,
                  &partial);
  } while (done < team->turns);
}

/* One thread calls it. */
TALLY_INLINE void take_share(const tally_whole_args *args, team_memory *team) {
  const tally_index_range share = team_share(args->pass.nstrips);
  const thread_place me = this_thread();
  team->teams = opaque(omp_get_num_teams());
  team->first_sink = 0;
  team->first = share.first;
  team->end = share.end;
  team->turns = (uint32_t)((share.end - share.first + me.warps - 1) >> floor_log2(me.warps)) *
                turns_per_tile(me);
  const int32_t each =
      divide(me.warps * args->pass.strip, join_subteam(args, 0).size * turns_per_tile(me));
  /* With several sinks, a thread may get a pair from every strip, however short they are. */
  const int32_t least = has_one_sink(args) ? GROUP : UNIT * TALLY_TEAM_WARPS;
  team->partial_turns = divide(PARTIAL_ELEMENTS, each > least ? each : least);
  for (int s = 0; s < TALLY_TEAM_WARPS; s++) team->best[s] = INT64_MAX;
  if (KERNEL_EXACT) team->sums = &args->team_sums[omp_get_team_num()];
}

/* A team with fewer warps than the pass has sinks goes over its share more than once. Values that
 * seldom change are kept in team memory, to spare registers. */
TALLY_INLINE void reduce_all_sinks(const tally_whole_args *args, team_memory *team) {
  if (omp_get_thread_num() == 0) take_share(args, team);
#pragma omp barrier
  while (team->first_sink < args->nsinks) {
    reduce_share(args, team);
#pragma omp barrier
    if (omp_get_thread_num() == 0) team->first_sink += this_thread().warps;
#pragma omp barrier
  }
}

/* Counts this team as finished, without waiting for any other. The flushes put every thread's
 * writes before the count, and the last team's reads after it. */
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
  if (!mine.working || mine.rank != 0) return;
  store_partial(&partial, args->outcome->partials[mine.sink].word, 1);
  const tally_whole_sink *sink = &args->sinks[mine.sink];
  if (large_part_of(sink) == TALLY_SINK_POSITION)
    report_position(&args->pass, sink, &partial, args->outcome->places[mine.sink]);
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
