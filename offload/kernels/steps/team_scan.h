/* Gives each thread of a team the total of all that comes before its run: in its warp, in its tile
 * and in earlier tiles. */
#ifndef TALLY_OFFLOAD_KERNELS_STEPS_TEAM_SCAN_H
#define TALLY_OFFLOAD_KERNELS_STEPS_TEAM_SCAN_H

#include "offload/kernels/steps/look_back.h"
#include "offload/kernels/warp.h"

TALLY_INLINE tally_subtotal empty_subtotal(tally_running_kind kind) {
  return (tally_subtotal){tally_running_empty(kind)};
}

/* The subtotal of a's elements followed by b's. `in_strip` says that all lie in one strip, which is
 * so short that a real sum needs no compensation. */
TALLY_INLINE tally_subtotal join(tally_running_kind kind, tally_subtotal a, tally_subtotal b,
                                 bool in_strip) {
  const tally_running joined =
      in_strip && kind == TALLY_RUNNING_REAL_SUM
          ? tally_running_add(kind, a.total, tally_word_integer(b.total.first))
          : tally_running_join(kind, a.total, b.total);
  return (tally_subtotal){
      {b.restarted ? b.total.first : joined.first, b.restarted ? b.total.second : joined.second},
      (a.restarted != 0) | (b.restarted != 0)};
}

typedef struct subtotals {
  int64_t first[TALLY_TEAM_THREADS], second[TALLY_TEAM_THREADS];
  int32_t restarted[TALLY_TEAM_THREADS];
} subtotals;

TALLY_INLINE tally_subtotal subtotal_at(const subtotals *all, int32_t i) {
  return (tally_subtotal){{all->first[i], all->second[i]}, all->restarted[i] != 0};
}

TALLY_INLINE void set_subtotal(subtotals *all, int32_t i, tally_subtotal subtotal) {
  all->first[i] = subtotal.total.first;
  all->second[i] = subtotal.total.second;
  all->restarted[i] = (int32_t)subtotal.restarted;
}

/* Both arrays are indexed by subteam, and then by line. */
typedef struct team_totals {
  subtotals of_tile, of_earlier_tiles;
  int32_t first_needed; /* the tile in which the first line of this one starts */
} team_totals;

/* Neighbouring threads take neighbouring lines, `lines` of them at a time. A subteam is the threads
 * that combine their subtotals by shuffles: a warp on a GPU, and on emu one thread for each line.
 */
typedef struct scan_place {
  int32_t thread, threads; /* those that work */
  int32_t lines, subteam;  /* both are powers of two */
  int32_t scan, first_line;
  int32_t tile;
  bool last_tile;
} scan_place;

TALLY_INLINE int32_t line_of(const scan_place *me) { return me->thread & (me->lines - 1); }
TALLY_INLINE int32_t in_subteam(const scan_place *me) { return me->thread & (me->subteam - 1); }

TALLY_INLINE int32_t subteam_index(const scan_place *me) {
  return divide(me->thread, me->subteam) * me->lines + line_of(me);
}

TALLY_INLINE int64_t shuffle_word(int64_t value, int32_t lane) {
  return (int64_t)((uint64_t)warp_shuffle((int32_t)(value >> 32), lane) << 32 |
                   (uint32_t)warp_shuffle((int32_t)value, lane));
}

/* The subtotal of the thread this far `back` in the subteam, or an empty one. */
TALLY_INLINE tally_subtotal from_earlier_lane(tally_running_kind kind, const scan_place *me,
                                              tally_subtotal own, int32_t back, bool in_strip) {
  const bool exists = in_subteam(me) >= back;
  const int32_t lane = warp_lane() - (exists ? back : 0);
  const bool two_words =
      kind == TALLY_RUNNING_REAL_PROD || (kind == TALLY_RUNNING_REAL_SUM && !in_strip);
  const tally_running none = tally_running_empty(kind);
  const int64_t first = shuffle_word(own.total.first, lane);
  const int64_t second = two_words ? shuffle_word(own.total.second, lane) : none.second;
  const bool restarted = warp_shuffle((int32_t)own.restarted, lane);
  return (tally_subtotal){{exists ? first : none.first, exists ? second : none.second},
                          exists & restarted};
}

/* An inclusive scan of each line within the subteam, whose totals go to `all`. */
TALLY_INLINE tally_subtotal scan_subteam(tally_running_kind kind, const scan_place *me,
                                         tally_subtotal own, bool in_strip, subtotals *all) {
  TALLY_ROLLED
  for (int32_t back = me->lines; back < me->subteam; back *= 2)
    own = join(kind, from_earlier_lane(kind, me, own, back, in_strip), own, in_strip);
  if (me->thread < me->threads && in_subteam(me) >= me->subteam - me->lines)
    set_subtotal(all, subteam_index(me), own);
  return own;
}

/* An exclusive scan, in place, of this thread's line in the first subteams. Returns their total. */
TALLY_INLINE tally_subtotal scan_subteams(tally_running_kind kind, const scan_place *me,
                                          int32_t subteams, subtotals *all) {
  tally_subtotal total = empty_subtotal(kind);
  TALLY_ROLLED
  for (int32_t i = me->thread; i < subteams * me->lines; i += me->lines) {
    const tally_subtotal next = subtotal_at(all, i);
    set_subtotal(all, i, total);
    total = join(kind, total, next, false);
  }
  return total;
}

/* Shares out the earlier tiles that matter, and totals them by subteams. Returns how many do so. */
TALLY_INLINE int32_t look_back(tally_running_kind kind, const tally_scan_args *args,
                               const scan_place *me, team_totals *team) {
  const int32_t first =
      (int32_t)tally_max(last_prefix_tile(args, me->tile - 1), team->first_needed);
  const int32_t readers = divide(me->threads, me->lines);
  const int32_t each = divide(me->tile - first + readers - 1, readers);
  const int32_t threads = (int32_t)tally_min(me->tile - first, readers) * me->lines;
  if (me->thread - warp_lane() < threads) {
    const int32_t start = first + divide(me->thread, me->lines) * each;
    tally_subtotal own = empty_subtotal(kind);
    TALLY_ROLLED
    for (int32_t t = start; t < tally_min(start + each, me->tile); t++)
      own = join(kind, own,
                 wait_for(args, entry_of(args, me->scan, t, me->first_line + line_of(me))), false);
    scan_subteam(kind, me, own, false, &team->of_earlier_tiles);
  }
  return divide(threads + me->subteam - 1, me->subteam);
}

/* Takes the subtotal of this thread's run, and returns that of all before it in its line. The whole
 * team calls it. The first thread of each line publishes the tile's subtotal. */
TALLY_INLINE tally_subtotal scan_team(tally_running_kind kind, const tally_scan_args *args,
                                      const scan_place *me, tally_subtotal own, team_totals *team) {
  own = scan_subteam(kind, me, own, true, &team->of_tile);
  const tally_subtotal in_strip =
      WARP_LANES > 1 ? from_earlier_lane(kind, me, own, me->lines, true) : empty_subtotal(kind);
#pragma omp barrier
  const bool leads = me->thread < me->lines;
  const bool is_prefix_tile = last_prefix_tile(args, me->tile) == me->tile;
  const int32_t line = me->first_line + me->thread;
  if (leads) {
    own = scan_subteams(kind, me, divide(me->threads, me->subteam), &team->of_tile);
    if (!is_prefix_tile) publish(args, entry_of(args, me->scan, me->tile, line), own);
  }
  const int32_t subteams = look_back(kind, args, me, team);
#pragma omp barrier
  if (leads) {
    tally_subtotal earlier = scan_subteams(kind, me, subteams, &team->of_earlier_tiles);
    if (me->tile == 0) earlier = args->before[me->scan * args->band + line];
    set_subtotal(&team->of_earlier_tiles, me->thread, earlier);
    own = join(kind, earlier, own, false);
    if (is_prefix_tile) publish(args, entry_of(args, me->scan, me->tile, line), own);
    if (me->last_tile) args->after[me->scan * args->band + line] = own;
  }
#pragma omp barrier
  if (me->thread >= me->threads) return in_strip;
  const tally_subtotal before_subteam =
      join(kind, subtotal_at(&team->of_earlier_tiles, line_of(me)),
           subtotal_at(&team->of_tile, subteam_index(me)), false);
  return join(kind, before_subteam, in_strip, false);
}

#endif
