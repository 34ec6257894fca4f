/* What the sinks of a whole reduction share: team memory, the elements that they are fed, and how
 * they read another thread's partial. A partial is one thread's state of a sink, in registers. */
#ifndef TALLY_OFFLOAD_KERNELS_WHOLE_PARTIALS_H
#define TALLY_OFFLOAD_KERNELS_WHOLE_PARTIALS_H

#include "offload/interface/whole.h"
#include "offload/kernels/tile/column.h"
#include "offload/kernels/tile/tile.h"

_Static_assert(UNIT == 2, "the sinks take their elements in pairs");

/* How far a team has come in its share of the strips. A turn takes one tile, except that a narrow
 * warp needs several for an unstaged strip. */
typedef struct share_cursor {
  uint32_t turn;
  int32_t record; /* at or before that of this warp's next strip */
} share_cursor;

// NOLINTBEGIN(misc-redundant-expression): each is a constant of the kernel
enum {
  STORES_CURSORS =
      FEWER_REGISTERS || KERNEL_GENERAL || KERNEL_DIRECT || (KERNEL_EXACT && !KERNEL_UNSTAGED)
};
// NOLINTEND(misc-redundant-expression)

typedef struct team_memory {
  /* Slots; or partials, while threads merge them. */
  _Alignas(PAIR_BYTES) tally_word words[TALLY_TEAM_WORDS];
  /* For each strip of the tile, if there are several sinks. */
  int32_t count[TALLY_TEAM_WARPS];
  int32_t record[TALLY_TEAM_WARPS];
  int64_t best[TALLY_TEAM_WARPS]; /* for each sink of a position: the lowest order code so far */
  int64_t first, end;             /* of the team's share of the strips */
  tally_pass_sums *sums;          /* its own, in an exact kernel */
  uint32_t turns, partial_turns;  /* in that share, and for one partial: a power of two */
  int32_t teams;                  /* in the launch */
  int32_t first_sink;             /* of those that its warps are feeding */
  share_cursor cursors[STORES_CURSORS ? TALLY_TEAM_THREADS : 1];
  bool last; /* every other team has finished */
} team_memory;

/* Some kernels have no registers to spare for their cursor. */
TALLY_INLINE share_cursor *cursor_of(team_memory *team, share_cursor *in_registers) {
  return STORES_CURSORS ? &team->cursors[opaque(omp_get_thread_num())] : in_registers;
}

TALLY_INLINE int32_t turns_per_tile(thread_place me) {
  return KERNEL_UNSTAGED ? divide(FULL_LANES, me.lanes) : 1;
}

/* The number of the first strip of a turn's tile. */
TALLY_INLINE int64_t first_strip(const team_memory *team, thread_place me, uint32_t turn) {
  return team->first +
         (int64_t)((uint64_t)(turn >> floor_log2(turns_per_tile(me))) * (uint32_t)me.warps);
}

/* The thread's place in the warp that loads a strip. A short strip has a narrower warp, so that
 * each thread still has a whole group. */
TALLY_INLINE thread_place this_loader(int32_t strip) {
  thread_place me = this_thread();
  if (KERNEL_UNSTAGED || me.lanes * GROUP <= strip) return me;
  me.lanes = divide(strip + GROUP - 1, GROUP);
  me.warp = divide(me.thread, me.lanes);
  me.lane = me.thread & (me.lanes - 1);
  return me;
}

/* A thread's elements of one strip, or of a whole tile, on their way to a sink. */
typedef struct feed {
  const tally_whole_args *args;
  team_memory *team;
  int32_t sink; /* its number in the pass */
  tile slots;
  thread_elements mine;
  share_cursor *work; /* for cursor_of */
  bool of_tile;       /* `mine` counts from the start of the tile, and not of a strip */
} feed;

TALLY_INLINE const tally_whole_sink *sink_of(const feed *from) {
  return &from->args->sinks[from->sink];
}

/* Sets of a group's elements have a bit for each. */
enum { WHOLE_GROUP = (1 << GROUP) - 1 };

/* Those of the thread's first group that lie before the end. */
TALLY_INLINE uint32_t present_in_group(thread_elements mine) {
  if (group_element(mine, GROUP - 1) < mine.end) return WHOLE_GROUP;
  uint32_t present = 0;
  mine.first = opaque(mine.first);
  TALLY_ROLLED
  for (int k = 0; group_element(mine, k) < mine.end; k++) present |= 1U << k;
  return present;
}

/* Those of them that a mask selects, if there is one. */
TALLY_INLINE uint32_t selected_in_group(tile slots, thread_elements mine, int32_t mask) {
  const uint32_t present = present_in_group(mine);
  if (KERNEL_UNSTAGED || mask < 0) return present;
  const group where = first_group(slots, mine);
  const group_values truths = read_group(slots, &where, mask);
  uint32_t selected = 0;
  EACH_IN_GROUP(k) selected |= (uint32_t)(truths.of[k].integer != 0) << k;
  return selected & present;
}

TALLY_INLINE group_values replace_unselected(group_values values, uint32_t selected,
                                             int64_t instead) {
  if (selected != WHOLE_GROUP)
    EACH_IN_GROUP(k) values.of[k].integer = selected >> k & 1 ? values.of[k].integer : instead;
  return values;
}

/* A partial in memory. Two partials do not fit a thread's registers, so a merge reads each word of
 * the other only when it needs it. The reads are volatile, or the compiler would do them all first.
 */
typedef struct stored_partial {
  const tally_word *first;
  int32_t pitch; /* from each word to the next */
} stored_partial;

TALLY_INLINE tally_word stored_word(stored_partial partial, int32_t word) {
  const int32_t offset = word * partial.pitch;
  return tally_word_integer(*(const volatile int64_t *)&partial.first[offset].integer);
}

#endif
