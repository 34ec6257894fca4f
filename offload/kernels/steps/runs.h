/* A thread's share of a scan: a run of consecutive elements of one line, in its warp's strip. It
 * totals the run, learns what comes before it, and goes over it again. */
#ifndef TALLY_OFFLOAD_KERNELS_STEPS_RUNS_H
#define TALLY_OFFLOAD_KERNELS_STEPS_RUNS_H

#include "offload/interface/steps.h"
#include "offload/kernels/tile/strip.h"
#include "offload/kernels/warp.h"

/* A new line starts at element `restart`, and then at every `period`th. */
typedef struct scan_run {
  int32_t first, end, step;
  int32_t restart, period;
} scan_run;

enum { NEVER = 2 * TALLY_MAX_STRIP }; /* a distance that leaves the strip */

TALLY_INLINE int32_t lines_in_band(const tally_scan_args *args, const tally_record *record) {
  return args->band > 1 ? (int32_t)record->words[0] : 1;
}

TALLY_INLINE uint64_t elements_in_band(const tally_scan_args *args, const tally_record *record) {
  return (uint64_t)(record->words[0] * (args->band > 1 ? record->words[1] : 1));
}

/* The strip's elements of one `line` of a band are cut into `parts` runs, and this returns run
 * number `part`. An odd length puts the lanes' runs in different banks of team memory. */
TALLY_INLINE scan_run run_of(const tally_scan_args *args, const strip *at, bool starts_record,
                             int32_t line, int32_t part, int32_t parts) {
  const int32_t step = lines_in_band(args, at->record);
  int32_t rows = args->step.pass.strip, first = 0;
  if (step > 1) {
    rows = (rows + step - 1) / step;
    first = (line + step - (int32_t)(at->quotient[0] % (uint32_t)step)) % step;
  }
  const int32_t length = (divide(rows + parts - 1, parts) | 1) * step;
  first += part * length;
  const int32_t end = line < step ? (int32_t)tally_min(first + length, at->count) : 0;
  scan_run mine = {first, end, step, first + NEVER, NEVER};
  if (args->restart == TALLY_RESTART_RECORDS && starts_record && first == 0) mine.restart = 0;
  if (args->restart != TALLY_RESTART_LINES || first >= end) return mine;
  const uint64_t band = elements_in_band(args, at->record);
  const uint64_t ahead = band - 1 - (at->quotient[0] + first - line + band - 1) % band;
  if (ahead < NEVER) mine.restart = first + (int32_t)ahead;
  if (band < NEVER) mine.period = (int32_t)band;
  return mine;
}

/* ---- Running totals. Each loop is compiled for each kind. ------------------------------------ */

TALLY_INLINE tally_running total_of_kind(tally_running_kind kind, scan_run mine,
                                         const tally_word *terms) {
  tally_running own = tally_running_empty(kind);
  TALLY_ROLLED
  for (const tally_word *term = terms + mine.first; term < terms + mine.end; term += mine.step)
    own = tally_running_add(kind, own, tally_word_at(term));
  return own;
}

TALLY_INLINE tally_subtotal total_run(tally_running_kind kind, scan_run mine,
                                      const tally_word *terms) {
  const bool restarts = mine.restart < mine.end;
  if (restarts)
    mine.first = mine.end - 1 - (int32_t)((uint32_t)(mine.end - 1 - mine.restart) % mine.period);
#define TOTAL_CASE(name, ...)                                                                      \
  case TALLY_RUNNING_##name:                                                                       \
    return (tally_subtotal){total_of_kind(TALLY_RUNNING_##name, mine, terms), restarts};
  switch (kind) { TALLY_RUNNING_KINDS(TOTAL_CASE) }
#undef TOTAL_CASE
  __builtin_unreachable();
}

/* `restarts` is a constant. If it is false, no line starts after the run's first element. */
TALLY_INLINE bool write_of_kind(tally_running_kind kind, scan_run mine, bool restarts,
                                tally_running initial, tally_running earlier, bool exclusive,
                                tally_word *terms) {
  tally_running own = tally_running_empty(kind);
  tally_running carry = tally_running_join(kind, earlier, initial);
  if (!restarts && mine.restart == mine.first) carry = initial;
  const tally_word *restart = terms + mine.restart;
  bool wrapped = false;
  TALLY_ROLLED
  for (tally_word *at = terms + mine.first; at < terms + mine.end; at += mine.step) {
    if (restarts && at == restart) {
      restart += mine.period;
      carry = initial;
      own = tally_running_empty(kind);
    }
    const tally_running before = own;
    const tally_word term = tally_word_at(at);
    wrapped |= tally_running_wraps(kind, tally_running_join(kind, carry, own), term);
    own = tally_running_add(kind, own, term);
    const tally_running shown = {exclusive ? before.first : own.first,
                                 exclusive ? before.second : own.second};
    *at = tally_running_value(kind, tally_running_join(kind, carry, shown));
  }
  return wrapped;
}

/* Replaces the terms with running totals, given the total of the line's `earlier` elements. Returns
 * whether an integer total overflowed. The whole warp calls it. */
TALLY_INLINE bool write_run(tally_running_kind kind, scan_run mine, tally_running initial,
                            tally_running earlier, bool exclusive, tally_word *terms) {
  const int32_t next = mine.restart + (mine.restart == mine.first ? mine.period : 0);
  if ((kind == TALLY_RUNNING_REAL_SUM || kind == TALLY_RUNNING_INTEGER_SUM) &&
      !warp_ballot(next < mine.end))
    return write_of_kind(kind, mine, false, initial, earlier, exclusive, terms);
#define WRITE_CASE(name, ...)                                                                      \
  case TALLY_RUNNING_##name:                                                                       \
    return write_of_kind(TALLY_RUNNING_##name, mine, true, initial, earlier, exclusive, terms);
  switch (kind) { TALLY_RUNNING_KINDS(WRITE_CASE) }
#undef WRITE_CASE
  __builtin_unreachable();
}

/* ---- Ranks. A record starts only at the start of a run. -------------------------------------- */

TALLY_INLINE tally_subtotal count_run(scan_run mine, const tally_word *mask) {
  int32_t count = 0;
  TALLY_ROLLED
  for (const tally_word *at = mask + mine.first; at < mask + mine.end; at++)
    count += at->integer != 0;
  return (tally_subtotal){{count}, mine.restart < mine.end};
}

/* Sets the mask of each selected element to its rank, counting from 1. */
TALLY_INLINE void rank_run(scan_run mine, int64_t earlier, tally_word *mask) {
  int64_t rank = mine.restart < mine.end ? 0 : earlier;
  TALLY_ROLLED
  for (tally_word *at = mask + mine.first; at < mask + mine.end; at++) {
    const bool selected = at->integer != 0;
    rank += selected;
    at->integer = selected ? rank : 0;
  }
}

#endif
