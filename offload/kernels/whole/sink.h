/* What is done with a bank, whatever its kind, and how the threads of one sink combine theirs. */
#ifndef TALLY_OFFLOAD_KERNELS_WHOLE_SINK_H
#define TALLY_OFFLOAD_KERNELS_WHOLE_SINK_H

#include "offload/kernels/whole/exact_sink.h"
#include "offload/kernels/whole/panel.h"
#include "offload/kernels/whole/position.h"
#include "offload/kernels/whole/scalars.h"

/* The neighbouring warps that feed one sink. */
typedef struct crew {
  bool working;
  int32_t sink;       /* its number in the pass, if the crew is working */
  int32_t size, rank; /* in threads; the size is a power of two, and the same for all crews */
} crew;

/* Shares the team's warps evenly between the sinks from `first` on, as far as they go round. */
TALLY_INLINE crew join_crew(const tally_launch *launch, int32_t first) {
  const seat me = take_seat();
  const int32_t count = tally_min(launch->nsinks - first, me.warps);
  const int32_t size = divide(me.warps * me.lanes, round_up_to_power(count));
  const int32_t number = divide(me.thread, size);
  return (crew){number < count, first + number, size, me.thread & (size - 1)};
}

TALLY_INLINE tally_bank empty_bank(const tally_launch *launch, crew mine) {
  tally_bank bank = {0};
  if (mine.working && launch->sinks[mine.sink].kind == TALLY_SINK_SCALARS)
    clear_scalars(&launch->sinks[mine.sink], &bank);
  return bank;
}

TALLY_INLINE void feed_bank(const tally_sink *sink, const team_memory *team, tile slots, visit mine,
                            tally_bank *bank) {
  switch (sink->kind) {
  case TALLY_SINK_SCALARS: feed_scalars(sink, slots, mine, bank); break;
  case TALLY_SINK_TRIANGLE:
    if (!KERNEL_EXACT) feed_panel(sink, false, slots, mine, bank);
    break;
  case TALLY_SINK_RECTANGLE:
    if (!KERNEL_EXACT) feed_panel(sink, true, slots, mine, bank);
    break;
  case TALLY_SINK_POSITION: feed_position(sink, team, slots, mine, bank); break;
  case TALLY_SINK_EXACT:
    if (KERNEL_EXACT) feed_exact(sink, team, slots, mine, bank);
    break;
  }
}

TALLY_INLINE void store_bank(const tally_bank *bank, tally_word *first, int pitch) {
  TALLY_UNROLL
  for (int w = 0, at = 0; w < TALLY_BANK_WORDS; w++, at += pitch) first[at] = bank->word[w];
}

TALLY_INLINE void merge_bank(const tally_launch *launch, crew mine, tally_bank *into,
                             stored_bank from) {
  const tally_sink *sink = &launch->sinks[afresh(mine.sink)];
  switch (sink->kind) {
  case TALLY_SINK_SCALARS: merge_scalars(sink, into, from); break;
  case TALLY_SINK_TRIANGLE:
    if (!KERNEL_EXACT) merge_panels(false, into, from);
    break;
  case TALLY_SINK_RECTANGLE:
    if (!KERNEL_EXACT) merge_panels(true, into, from);
    break;
  case TALLY_SINK_POSITION: merge_positions(into, from); break;
  case TALLY_SINK_EXACT: break; /* it has been closed */
  }
}

enum { MAILBOXES = TALLY_TEAM_THREADS / 2 };
_Static_assert(MAILBOXES *TALLY_BANK_WORDS <= TALLY_TEAM_WORDS, "mailboxes must fit team memory");

/* Merges the banks of each crew's first `count` threads into the first one's, in a fixed tree; the
 * other banks must be empty. The whole team calls it, while team memory is free. Threads r and
 * r + width / 2 share a mailbox. Its first letter is for thread r itself, which may therefore reuse
 * it without a barrier. */
TALLY_INLINE void fold_crew(const tally_launch *launch, team_memory *team, crew mine, int32_t count,
                            tally_bank *bank) {
  const int32_t width = tally_min(round_up_to_power(count), mine.size);
  const int32_t first_box = (omp_get_thread_num() - mine.rank) / 2;
  const int32_t wrap = width / 2 - 1;
  TALLY_ROLLED
  for (int32_t half = width / 2; half > 0; half /= 2) {
    if (mine.working && mine.rank >= half && mine.rank < 2 * half)
      store_bank(bank, &team->words[first_box + (mine.rank & wrap)], MAILBOXES);
#pragma omp barrier
    if (mine.working && mine.rank < half)
      merge_bank(launch, mine, bank,
                 (stored_bank){&team->words[first_box + ((mine.rank + half) & wrap)], MAILBOXES});
  }
#pragma omp barrier
}

#endif
