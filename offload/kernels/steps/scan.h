/* A team's scan of one tile. Each thread totals a run of neighbouring elements, the team scans
 * those totals, and each thread goes over its run again from what comes before it. */
#ifndef TALLY_OFFLOAD_KERNELS_STEPS_SCAN_H
#define TALLY_OFFLOAD_KERNELS_STEPS_SCAN_H

#include "offload/interface/steps.h"
#include "offload/kernels/tile/tile.h"

typedef struct thread_totals {
  int64_t first[TALLY_TEAM_THREADS], second[TALLY_TEAM_THREADS];
  int32_t restarted[TALLY_TEAM_THREADS];
} thread_totals;

typedef struct steps_team {
  tally_word words[TALLY_STEPS_WORDS];
  thread_totals totals[2]; /* each round reads one and writes the other */
} steps_team;

TALLY_INLINE tally_subtotal total_of(const thread_totals *all, int32_t thread) {
  return (tally_subtotal){{all->first[thread], all->second[thread]}, all->restarted[thread]};
}

TALLY_INLINE void set_total(thread_totals *all, int32_t thread, tally_subtotal total) {
  all->first[thread] = total.total.first;
  all->second[thread] = total.total.second;
  all->restarted[thread] = (int32_t)total.restarted;
}

/* An inclusive scan of the first `count` threads' totals. The whole team calls it. */
TALLY_INLINE const thread_totals *scan_threads(steps_team *team, tally_running_kind kind,
                                               int32_t count, tally_subtotal own) {
  enum { RADIX = 4 }; /* against a radix of 2: half the barriers, and 1.5 times the joins */
  const int32_t thread = omp_get_thread_num();
  int32_t side = 0;
  if (thread < count) set_total(&team->totals[side], thread, own);
#pragma omp barrier
  TALLY_ROLLED
  for (int32_t reach = 1; reach < count; reach *= RADIX, side ^= 1) {
    TALLY_ROLLED
    for (int32_t back = reach; thread < count && back <= thread && back < RADIX * reach;
         back += reach)
      own = tally_subtotal_join(kind, total_of(&team->totals[side], thread - back), own);
    if (thread < count) set_total(&team->totals[side ^ 1], thread, own);
#pragma omp barrier
  }
  return &team->totals[side];
}

/* A thread's run of elements. Scans restart at element `restart`, and then at every `period`th. */
typedef struct scan_run {
  int32_t first, end;
  int32_t restart, period;
} scan_run;

/* An odd length puts the lanes' runs in different banks of team memory. */
TALLY_INLINE scan_run run_of(const tally_steps_args *args, const strip *at, bool starts_record,
                             thread_place me) {
  enum { NEVER = TALLY_MAX_STRIP };
  const int32_t length = divide(args->pass.strip, me.lanes) | 1;
  const int32_t first = me.lane * length;
  scan_run mine = {first, (int32_t)tally_min(first + length, at->count), NEVER, NEVER};
  if (args->restart == TALLY_RESTART_RECORDS && starts_record) mine.restart = 0;
  if (args->restart != TALLY_RESTART_LINES || mine.first >= mine.end) return mine;
  const uint64_t line = (uint64_t)at->record->words[0];
  const uint64_t ahead = line - 1 - (at->quotient[0] + first + line - 1) % line;
  if (ahead < NEVER) mine.restart = first + (int32_t)ahead;
  if (line < NEVER) mine.period = (int32_t)line;
  return mine;
}

/* Returns the total at the end of the run. If it `writes`, totals replace the values. */
TALLY_INLINE tally_subtotal follow_run(const tally_device_scan *scan, scan_run mine,
                                       tally_running carry, bool writes, bool exclusive,
                                       tally_word *values) {
  const tally_running_kind kind = scan->kind;
  tally_running own = tally_running_empty(kind);
  bool restarted = false;
  TALLY_ROLLED
  for (int32_t i = mine.first; i < mine.end; i++) {
    if (i == mine.restart) {
      mine.restart += mine.period;
      carry = scan->initial;
      own = tally_running_empty(kind);
      restarted = true;
    }
    const tally_running before = own;
    const tally_word value = tally_word_at(&values[i]);
    if (writes && tally_running_wraps(kind, tally_running_join(kind, carry, own), value))
      __atomic_store_n(scan->wrapped, 1, __ATOMIC_RELAXED);
    own = tally_running_add(kind, own, value);
    const tally_running shown = {exclusive ? before.first : own.first,
                                 exclusive ? before.second : own.second};
    if (writes) values[i] = tally_running_value(kind, tally_running_join(kind, carry, shown));
  }
  return (tally_subtotal){tally_running_join(kind, carry, own), restarted};
}

TALLY_INLINE void set_terms(const tally_steps_args *args, const tally_device_scan *scan,
                            thread_elements mine, tile slots) {
  const optional_slot mask = tile_optional(slots, args->mask);
  const optional_slot values = tile_optional(slots, scan->slot);
  const int64_t identity = tally_running_identity(scan->kind).integer;
  tally_word *terms = tile_slot(slots, args->work);
  TALLY_ROLLED
  for (int32_t i = mine.first; i < mine.end; i += mine.step) {
    const int64_t value = values.present ? values.words[i].integer : 1;
    terms[i].integer = is_selected(mask, i) ? value : identity;
  }
}

/* Scans the terms in `values`. The whole team calls it. Its first thread reads the total of earlier
 * tiles from `before`, and leaves the new total in `after`. */
TALLY_INLINE void scan_tile(const tally_steps_args *args, steps_team *team,
                            const tally_device_scan *scan, scan_run mine, tally_word *values,
                            const tally_subtotal *before, tally_subtotal *after) {
  const thread_place me = this_thread();
  const int32_t count = me.warps * me.lanes;
  tally_subtotal carry = {tally_running_empty(scan->kind)};
#pragma omp barrier
  tally_subtotal own = follow_run(scan, mine, carry.total, false, false, values);
  if (me.thread == 0) {
    carry = *before;
    own = tally_subtotal_join(scan->kind, carry, own);
  }
  const thread_totals *totals = scan_threads(team, scan->kind, count, own);
  if (me.thread == 0)
    *after = total_of(totals, count - 1);
  else if (me.thread < count)
    carry = total_of(totals, me.thread - 1);
  if (args->phase != TALLY_PHASE_TOTAL)
    follow_run(scan, mine, carry.total, true, args->exclusive, values);
#pragma omp barrier
}

#endif
