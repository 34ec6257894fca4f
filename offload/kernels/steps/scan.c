/* The kernel of scans, searches and compaction. A team takes a tile, each warp loads and evaluates
 * a strip, and the team scans the tile. Each thread then writes the elements that it loaded.
 *
 * A compaction may work in place. It writes over earlier tiles only once they have published their
 * counts, which they do after reading all their columns.
 *
 * Read it from the end: run_scan is what each thread runs. */
#define KERNEL_GENERAL true
#include "offload/kernels/steps/runs.h"
#include "offload/kernels/steps/team_scan.h"
#include "offload/kernels/steps/writes.h"

/* One warp's strip of a tile. It has no elements if the launch's strips have run out. */
typedef struct warp_strip {
  strip at;
  int32_t tile, record;
  int64_t ordinal; /* among the record's strips in this list */
  bool ends_record;
} warp_strip;

typedef struct scan_memory {
  tally_word words[TALLY_STEPS_WORDS];
  team_totals totals;
  /* They are kept here to save registers. The last is for threads beyond the working warps. */
  warp_strip strips[TALLY_TEAM_WARPS + 1];
  int32_t tile, arrival;
} scan_memory;

TALLY_INLINE int32_t count_tiles(const tally_scan_args *args) {
  const int32_t warps = this_thread().warps;
  const int64_t strips = args->strips.end - args->strips.first;
  return (int32_t)tally_min((strips + warps - 1) >> floor_log2(warps), args->look_back.tiles);
}

TALLY_INLINE warp_strip find_strip(const tally_scan_args *args, int32_t tile_number) {
  const tally_pass_args *pass = &args->step.pass;
  const thread_place me = this_thread();
  const int64_t number = args->strips.first + (int64_t)tile_number * me.warps + me.warp;
  if (me.warp >= me.warps || number >= args->strips.end)
    return (warp_strip){{pass->records, 0, 1}, tile_number};
  const int32_t cursor = first_record(pass, number);
  const tally_record *record = tally_pass_record(pass, cursor);
  const int64_t first = cursor ? tally_pass_record(pass, cursor - 1)->strip_end : 0;
  return (warp_strip){locate_strip(record, number, pass->strip), tile_number, cursor,
                      number - first, number + 1 == record->strip_end};
}

/* Given a tile's first strip, finds the tile in which that strip's first line starts. */
TALLY_INLINE int32_t first_needed(const tally_scan_args *args, const warp_strip *mine) {
  if (args->restart == TALLY_RESTART_NEVER) return 0;
  int64_t strips = mine->ordinal;
  if (args->restart == TALLY_RESTART_LINES) {
    const int32_t length = args->step.pass.strip;
    const uint64_t done = mine->at.quotient[0] % elements_in_band(args, mine->at.record);
    strips = (int64_t)(done + length - 1) >> floor_log2(length);
  }
  const int32_t warps = this_thread().warps;
  return (int32_t)tally_max(0, mine->tile - ((strips + warps - 1) >> floor_log2(warps)));
}

TALLY_INLINE int64_t first_number(const tally_scan_args *args, const strip *at) {
  return tally_record_view(at->record, args->step.pass.layout,
                           args->number_view)[TALLY_VIEW_ADDRESS] +
         (int64_t)at->quotient[0];
}

/* Fills the scan's work slot with its terms, unless they are there already. The whole team calls
 * it. */
TALLY_INLINE void set_terms(const tally_scan_args *args, const tally_device_scan *scan,
                            const strip *at, thread_elements mine, tile slots) {
  const bool searches = args->use == TALLY_USE_SEARCH;
  const optional_slot mask = tile_optional(slots, args->step.mask);
  if (!searches && (args->use != TALLY_USE_TOTALS || (!mask.present && scan->values == scan->work)))
    return;
  const int64_t identity = tally_running_identity(scan->kind).integer;
  const int64_t number = first_number(args, at);
  const tally_word *values = tile_slot(slots, scan->values);
  tally_word *terms = tile_slot(slots, scan->work);
  TALLY_ROLLED
  for (int32_t i = mine.first; i < mine.end; i += mine.step) {
    const int64_t value = searches ? number + i : values[i].integer;
    terms[i].integer = is_selected(mask, i) ? value : identity;
  }
#pragma omp barrier
}

/* Scans as many of the band's lines, from `first_line` on, as a warp has lanes. */
TALLY_INLINE void scan_lines(tally_running_kind kind, const tally_scan_args *args, int32_t scan,
                             int32_t first_line, const warp_strip *mine, tally_word *terms,
                             team_totals *totals) {
  const thread_place me = this_thread();
  const int32_t lines = (int32_t)tally_min(args->band, me.lanes);
  const scan_place place = {
      me.thread, me.warps * me.lanes, lines,      WARP_LANES > 1 ? me.lanes : lines,
      scan,      first_line,          mine->tile, mine->tile + 1 == count_tiles(args)};
  const scan_run run = run_of(args, &mine->at, mine->ordinal == 0, first_line + line_of(&place),
                              divide(me.lane, lines), divide(me.lanes, lines));
  const bool ranks = kind == TALLY_RUNNING_INTEGER_SUM && args->use != TALLY_USE_TOTALS;
  const tally_subtotal own = ranks ? count_run(run, terms) : total_run(kind, run, terms);
  const tally_subtotal earlier = scan_team(kind, args, &place, own, totals);

  if (ranks && args->restart == TALLY_RESTART_RECORDS && mine->ends_record &&
      me.lane == me.lanes - 1)
    args->counts[mine->record] = join(kind, earlier, own, true).total.first;
  if (args->step.nwrites == 0) return;
  if (ranks)
    rank_run(run, earlier.total.first, terms);
  else if (write_run(kind, run, args->scans[scan].initial, earlier.total, args->exclusive, terms))
    __atomic_store_n(&args->step.misfits[scan], 1, __ATOMIC_RELAXED);
}

/* Sums get code of their own. The other kinds share theirs, apart from the loops over a run. */
TALLY_INLINE void scan_tile(const tally_scan_args *args, int32_t scan, const warp_strip *mine,
                            tally_word *terms, team_totals *totals) {
  const tally_running_kind kind = args->scans[scan].kind;
  TALLY_ROLLED
  for (int32_t line = 0; line < args->band; line += this_thread().lanes) {
    if (kind == TALLY_RUNNING_REAL_SUM)
      scan_lines(TALLY_RUNNING_REAL_SUM, args, scan, line, mine, terms, totals);
    else if (kind == TALLY_RUNNING_INTEGER_SUM)
      scan_lines(TALLY_RUNNING_INTEGER_SUM, args, scan, line, mine, terms, totals);
    else
      scan_lines(kind, args, scan, line, mine, terms, totals);
#pragma omp barrier
  }
}

/* Writes the selected elements' numbers at their ranks. */
TALLY_INLINE void store_numbers(const tally_scan_args *args, const strip *at, thread_elements mine,
                                const tally_word *ranks) {
  const int64_t *view =
      tally_record_view(at->record, args->step.pass.layout, args->step.writes[0].view);
  const uint64_t front = (uint64_t)view[TALLY_VIEW_ADDRESS] + args->numbers - sizeof *ranks;
  int64_t number = first_number(args, at) + mine.first;
  TALLY_ROLLED
  for (const tally_word *rank = ranks + mine.first; rank < ranks + mine.end;
       rank += mine.step, number += mine.step)
    if (rank->integer) put(front + (uint64_t)rank->integer * sizeof number, number, sizeof number);
}

TALLY_INLINE warp_strip *own_strip(scan_memory *team) {
  const thread_place me = this_thread();
  return &team->strips[me.warp < me.warps ? me.warp : me.warps];
}

TALLY_INLINE thread_elements own_elements(const strip *at) {
  const thread_place me = this_thread();
  return (thread_elements){me.lane, at->count, me.lanes};
}

TALLY_INLINE tile own_slots(const tally_scan_args *args, scan_memory *team, const strip *at) {
  return warp_part(tile_of_team(&args->step.pass, team->words, team->arrival),
                   at->count ? this_thread().warp : 0);
}

TALLY_INLINE void load_tile(const tally_scan_args *args, scan_memory *team) {
  const warp_strip mine = find_strip(args, team->tile);
  const thread_place me = this_thread();
  if (me.thread == 0) team->totals.first_needed = first_needed(args, &mine);
  if (me.lane == 0 && me.warp <= me.warps) team->strips[me.warp] = mine;
  const tile slots = own_slots(args, team, &mine.at);
  load_and_evaluate(&args->step.pass, &mine.at, own_elements(&mine.at), slots);
#pragma omp barrier
  if (args->use != TALLY_USE_COPIES) return;
  const strip at = own_strip(team)->at;
  fetch_all(&args->step, &at, own_elements(&at), own_slots(args, team, &at));
}

TALLY_INLINE void write_tile(const tally_scan_args *args, scan_memory *team, int32_t write) {
  const strip at = own_strip(team)->at;
  const tile slots = own_slots(args, team, &at);
  const bool copies = args->use == TALLY_USE_COPIES;
  if (args->use == TALLY_USE_NUMBERS)
    store_numbers(args, &at, own_elements(&at), tile_slot(slots, args->step.mask));
  else
    store(&args->step, write, &at, own_elements(&at), slots,
          tile_optional(slots, copies ? args->step.mask : -1), copies);
}

TALLY_INLINE void run_tile(const tally_scan_args *args, scan_memory *team) {
  load_tile(args, team);
  TALLY_ROLLED
  for (int32_t k = 0; k < args->nscans || k < args->step.nwrites; k++) {
    if (k < args->nscans) {
      const warp_strip *mine = own_strip(team);
      const tile slots = own_slots(args, team, &mine->at);
      set_terms(args, &args->scans[k], &mine->at, own_elements(&mine->at), slots);
      scan_tile(args, k, mine, tile_slot(slots, args->scans[k].work), &team->totals);
    }
    if (k < args->step.nwrites) write_tile(args, team, k);
  }
}

TALLY_INLINE void run_scan(const tally_scan_args *args, scan_memory *team) {
  if (args->words_to_clear) {
    TALLY_ROLLED
    for (int64_t w = launch_thread(); w < args->words_to_clear; w += launch_threads())
      args->look_back.tickets[w] = 0;
    return;
  }
  if (launch_thread() == 0)
    *args->reached = tally_min(args->strips.end, args->strips.first + (int64_t)count_tiles(args) *
                                                                          this_thread().warps);
  TALLY_ROLLED
  for (bool first = true;; first = false) {
    if (omp_get_thread_num() == 0) {
      const ticket drawn = draw_ticket(&args->look_back, count_tiles(args), first);
      team->tile = drawn.tile;
      if (first) team->arrival = drawn.arrival;
    }
#pragma omp barrier
    if (team->tile >= count_tiles(args)) return;
    run_tile(args, team);
  }
}

#define KERNEL_FUNCTION tally_kernel_scan
#define KERNEL_ARGS tally_scan_args
#define KERNEL_TEAM scan_memory
#define KERNEL_BODY run_scan
#include "offload/kernels/region.h"
