/* Shares a team's threads between the sinks, dispatches on a sink's kind, and merges partials. */
#ifndef TALLY_OFFLOAD_KERNELS_WHOLE_SINK_H
#define TALLY_OFFLOAD_KERNELS_WHOLE_SINK_H

#include "offload/kernels/whole/exact_sink.h"
#include "offload/kernels/whole/panel.h"
#include "offload/kernels/whole/position.h"
#include "offload/kernels/whole/scalars.h"

/* The neighbouring warps that feed one sink. */
typedef struct subteam {
  bool working;
  int32_t sink;       /* its number in the pass, if the subteam is working */
  int32_t size, rank; /* in threads; the size is a power of two, and the same for all subteams */
} subteam;

/* Shares the team's warps evenly between the sinks from `first` on, with at least one for each. */
TALLY_INLINE subteam join_subteam(const tally_whole_args *args, int32_t first) {
  const thread_place me = this_thread();
  const int32_t count = (int32_t)tally_min(args->nsinks - first, me.warps);
  const int32_t size = divide(me.warps * me.lanes, round_up_to_power(count));
  const int32_t number = divide(me.thread, size);
  return (subteam){number < count, first + number, size, me.thread & (size - 1)};
}

TALLY_INLINE tally_partial empty_partial(const tally_whole_args *args, subteam mine) {
  tally_partial partial = {0};
  if (mine.working && args->sinks[mine.sink].kind == TALLY_SINK_SCALARS)
    clear_scalars(&args->sinks[mine.sink], &partial);
  return partial;
}

TALLY_INLINE void feed_partial(const tally_whole_sink *sink, const team_memory *team, tile slots,
                               thread_elements mine, tally_partial *partial) {
  switch (sink->kind) {
  case TALLY_SINK_SCALARS: feed_scalars(sink, slots, mine, partial); break;
  case TALLY_SINK_PANEL:
    if (!KERNEL_EXACT && sink->rectangle)
      feed_panel(sink, true, slots, mine, partial);
    else if (!KERNEL_EXACT)
      feed_panel(sink, false, slots, mine, partial);
    break;
  case TALLY_SINK_NONE: TALLY_UNREACHABLE();
  case TALLY_SINK_POSITION: feed_position(sink, team, slots, mine, partial); break;
  case TALLY_SINK_EXACT:
    if (KERNEL_EXACT) feed_exact(sink, team, slots, mine, partial);
    break;
  }
}

TALLY_INLINE void store_partial(const tally_partial *partial, tally_word *first, int pitch) {
  TALLY_UNROLL
  for (int w = 0, at = 0; w < TALLY_PARTIAL_WORDS; w++, at += pitch) first[at] = partial->word[w];
}

TALLY_INLINE void merge_partial(const tally_whole_args *args, subteam mine, tally_partial *into,
                                stored_partial from) {
  const tally_whole_sink *sink = &args->sinks[opaque(mine.sink)];
  switch (sink->kind) {
  case TALLY_SINK_SCALARS: merge_scalars(sink, into, from); break;
  case TALLY_SINK_PANEL:
    if (!KERNEL_EXACT && sink->rectangle)
      merge_panels(true, into, from);
    else if (!KERNEL_EXACT)
      merge_panels(false, into, from);
    break;
  case TALLY_SINK_NONE: TALLY_UNREACHABLE();
  case TALLY_SINK_POSITION: merge_positions(into, from); break;
  case TALLY_SINK_EXACT: break; /* close_exact has emptied it into the team's sum */
  }
}

/* Threads pass partials through team memory, which has a place for each pair of threads. */
enum { EXCHANGE_PITCH = TALLY_TEAM_THREADS / 2 };
_Static_assert(EXCHANGE_PITCH *TALLY_PARTIAL_WORDS <= TALLY_TEAM_WORDS,
               "those places must fit team memory");

/* Merges the partials of each subteam's first `count` threads into its first thread's, in a fixed
 * tree. The other partials must be empty. The whole team calls it, while no slots are in use.
 *
 * In each round, the upper half of the remaining threads store their partials and the lower half
 * merge them. One barrier a round is enough: in the first round thread r reads place r, and after
 * that only thread r ever writes there. */
TALLY_INLINE void fold_subteam(const tally_whole_args *args, team_memory *team, subteam mine,
                               int32_t count, tally_partial *partial) {
  const int32_t width = (int32_t)tally_min(round_up_to_power(count), mine.size);
  const int32_t first_place = (omp_get_thread_num() - mine.rank) / 2;
  const int32_t wrap = width / 2 - 1;
  TALLY_ROLLED
  for (int32_t half = width / 2; half > 0; half /= 2) {
    if (mine.working && mine.rank >= half && mine.rank < 2 * half)
      store_partial(partial, &team->words[first_place + (mine.rank & wrap)], EXCHANGE_PITCH);
#pragma omp barrier
    if (mine.working && mine.rank < half)
      merge_partial(args, mine, partial,
                    (stored_partial){&team->words[first_place + ((mine.rank + half) & wrap)],
                                     EXCHANGE_PITCH});
  }
#pragma omp barrier
}

#endif
