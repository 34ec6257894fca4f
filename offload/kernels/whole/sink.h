/* Shares a team's threads between the sinks, dispatches on a sink's kind, and merges partials. */
#ifndef TALLY_OFFLOAD_KERNELS_WHOLE_SINK_H
#define TALLY_OFFLOAD_KERNELS_WHOLE_SINK_H

#include "offload/kernels/whole/exact_sink.h"
#include "offload/kernels/whole/panel.h"
#include "offload/kernels/whole/position.h"
#include "offload/kernels/whole/powers.h"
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

/* A direct pass has only scalars, which leaves it the registers for its larger groups. */
TALLY_INLINE tally_sink_kind large_part_of(const tally_whole_sink *sink) {
  return KERNEL_DIRECT ? TALLY_SINK_NONE : sink->kind;
}

TALLY_INLINE tally_partial empty_partial(const tally_whole_args *args, subteam mine) {
  tally_partial partial = {0};
  if (mine.working) clear_scalars(&args->sinks[mine.sink], &partial);
  return partial;
}

/* Adds the values of the thread's first group, if tally_sink_takes_groups. */
TALLY_INLINE void add_to_large_part(const feed *from, group_values values, uint32_t selected,
                                    bool quads, tally_partial *partial) {
  if (KERNEL_EXACT && sink_of(from)->kind == TALLY_SINK_EXACT)
    add_to_window(from, values, selected, partial);
  else
    add_to_position(from, values, selected, quads, partial);
}

TALLY_INLINE void feed_groups(feed from, tally_partial *partial) {
  TALLY_ROLLED
  for (; from.mine.first < from.mine.end; from.mine = after_group(from.mine)) {
    const tally_sink_input *input = sink_of(&from)->input;
    const group where = first_group(from.slots, from.mine);
    add_to_large_part(&from, read_group(from.slots, &where, input->value),
                      selected_in_group(from.slots, from.mine, input->mask), false, partial);
  }
}

/* `alone` says that the pass has no other sink. run_group has then added its scalars already. */
TALLY_INLINE void feed_from_slots(const feed *from, bool alone, tally_partial *partial) {
  const tally_whole_sink *sink = sink_of(from);
  if (!alone) feed_scalars(from, partial);
  if (sink->kind == TALLY_SINK_NONE) return;
  if (tally_sink_takes_groups(sink))
    feed_groups(*from, partial);
  else if (KERNEL_EXACT)
    feed_products(from, partial);
  else if (sink->kind == TALLY_SINK_POWERS)
    feed_powers(from, partial);
  else if (sink->rectangle)
    feed_panel(from, true, partial);
  else
    feed_panel(from, false, partial);
}

TALLY_INLINE void store_partial(const tally_partial *partial, tally_word *first, int pitch) {
  TALLY_UNROLL
  for (int w = 0, at = 0; w < TALLY_PARTIAL_WORDS; w++, at += pitch) first[at] = partial->word[w];
}

TALLY_INLINE void merge_partial(const tally_whole_args *args, subteam mine, tally_partial *into,
                                stored_partial from) {
  const tally_whole_sink *sink = &args->sinks[opaque(mine.sink)];
  /* close_exact has emptied an exact sum's window into the team's sum. */
  const bool has_moments = KERNEL_UNSTAGED ? false : !KERNEL_EXACT;
  const tally_sink_kind kind = large_part_of(sink);
  const bool panel = has_moments && kind == TALLY_SINK_PANEL;
  if (panel && sink->rectangle)
    merge_panels(true, into, from);
  else if (panel)
    merge_panels(false, into, from);
  else if (has_moments && kind == TALLY_SINK_POWERS)
    merge_powers(into, from);
  else if (kind == TALLY_SINK_POSITION)
    merge_positions(&args->pass, sink, into, from);
  merge_scalars(sink, into, from);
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
