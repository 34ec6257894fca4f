/* A keyed reduction, as each thread runs it. Each warp stages a strip, turns its keys into cells,
 * and adds each element to its thread's copy of the table, in team memory or in the device's. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_KEYS_H
#define TALLY_OFFLOAD_KERNELS_TABLES_KEYS_H

#include "offload/kernels/tile/tile.h"
#include "offload/kernels/tables/atomic.h"

enum { NO_CELL = -1 };

typedef struct keys_team {
  tally_word words[TALLY_TEAM_WORDS]; /* slots, then any cached copies, then their locks */
  int64_t first_fault;
  int64_t end;      /* of the team's share of the strips */
  uint32_t waiting; /* some thread has a run that it must still merge */
} keys_team;

/* ---- Copies of the table --------------------------------------------------------------------- */

TALLY_INLINE bool is_cached(const tally_keys_launch *launch) { return launch->cached_at >= 0; }

/* A cell's cached copies are neighbours, which keeps a warp's threads in different banks. */
TALLY_INLINE table_copy cached_copy(const tally_keys_launch *launch, keys_team *team) {
  const int32_t words = launch->program.words;
  const int32_t first =
      launch->cached_at + (afresh(omp_get_thread_num()) & (launch->copies - 1)) * words;
  const int32_t pitch = launch->copies * words;
  return (table_copy){team->words + first, pitch};
}

TALLY_INLINE int64_t global_copy_number(const tally_keys_launch *launch) {
  return (afresh(omp_get_team_num()) * omp_get_num_threads() + omp_get_thread_num()) &
         (launch->copies - 1);
}

TALLY_INLINE table_copy global_copy(const tally_keys_launch *launch, int64_t number) {
  const int64_t words = launch->program.words;
  return (table_copy){launch->tables + number * launch->cells * words, words};
}

TALLY_INLINE table_copy own_copy(const tally_keys_launch *launch, keys_team *team) {
  return is_cached(launch) ? cached_copy(launch, team)
                           : global_copy(launch, global_copy_number(launch));
}

TALLY_INLINE tally_word *cached_locks(const tally_keys_launch *launch, keys_team *team) {
  return team->words + launch->cached_at + launch->cells * launch->copies * launch->program.words;
}

TALLY_INLINE uint32_t *own_lock(const tally_keys_launch *launch, keys_team *team, int64_t cell) {
  if (!is_cached(launch)) return launch->locks + global_copy_number(launch) * launch->cells + cell;
  return (uint32_t *)cached_locks(launch, team) + cell * launch->copies +
         (afresh(omp_get_thread_num()) & (launch->copies - 1));
}

/* The first copy takes up what the team left in earlier launches. */
TALLY_INLINE void load_cache(const tally_keys_launch *launch, keys_team *team) {
  const tally_cell_program *program = &launch->program;
  const table_copy saved = global_copy(launch, omp_get_team_num());
  const int32_t count = (int32_t)launch->cells * launch->copies;
  TALLY_ROLLED
  for (int32_t s = omp_get_thread_num(); s < count; s += omp_get_num_threads()) {
    tally_word *state = team->words + launch->cached_at + s * saved.pitch;
    if (omp_get_team_num() < launch->written && (s & (launch->copies - 1)) == 0)
      copy_state(program, state, saved.states + divide(s, launch->copies) * saved.pitch);
    else
      clear_state(program, state);
    if (launch->runs) ((uint32_t *)cached_locks(launch, team))[s] = 0;
  }
}

TALLY_INLINE void save_cache(const tally_keys_launch *launch, keys_team *team) {
  const table_copy saved = global_copy(launch, omp_get_team_num());
  const stack all = {team->words + launch->cached_at, launch->copies * saved.pitch, saved.pitch,
                     (int32_t)launch->cells, launch->copies};
  fold_copies(&launch->program, all);
  TALLY_ROLLED
  for (int32_t c = omp_get_thread_num(); c < all.items; c += omp_get_num_threads())
    copy_state(&launch->program, saved.states + c * saved.pitch, all.states + c * all.item_pitch);
}

/* ---- Keys ------------------------------------------------------------------------------------ */

/* Completes each element's cell, or sets it to NO_CELL: no other value reaches a table. Returns the
 * earliest of `first` and any faults here. */
TALLY_INLINE tally_key_fault find_cells(const tally_keys_launch *launch, const strip *at,
                                        tile slots, visit mine, tally_key_fault first) {
  const optional_slot filter = tile_optional(slots, launch->filter);
  tally_word *cells = tile_slot(slots, launch->cell);
  TALLY_ROLLED
  for (int32_t i = mine.first; i < mine.end; i += mine.step) {
    int64_t cell = cells[i].integer;
    bool skipped = !is_selected(filter, i);
    int32_t bad = -1;
    TALLY_ROLLED
    for (int32_t k = launch->nkeys - 1; k >= 0; k--) {
      const tally_cell_key *key = &launch->keys[k];
      const int64_t value = tile_slot(slots, key->slot)[i].integer;
      skipped |= key->binned && value < 0;
      if ((uint64_t)value >= (uint64_t)key->count) bad = k;
      cell = tally_wrap_add(cell, tally_wrap_mul(value, key->pitch));
    }
    cells[i].integer = skipped || bad >= 0 ? NO_CELL : cell;
    if (__builtin_expect(skipped || bad < 0 || launch->element_view < 0, true)) continue;
    const int64_t *view =
        at->record->words + tally_view_offset(launch->source.layout, launch->element_view);
    const int64_t element = tally_view_value(at->record, view, (int64_t)at->quotient[0] + i);
    if (element < first.element)
      first = (tally_key_fault){element, bad, tile_slot(slots, launch->keys[bad].slot)[i].integer};
  }
  return first;
}

/* The whole team calls it, and it is a barrier. */
TALLY_INLINE void report_fault(const tally_keys_launch *launch, keys_team *team,
                               tally_key_fault own) {
  lower_atomically(&team->first_fault, own.element);
#pragma omp barrier
  if (own.element != INT64_MAX && own.element == team->first_fault)
    launch->faults[omp_get_team_num()] = own;
}

/* ---- Adding ---------------------------------------------------------------------------------- */

/* Two calls, so that the compiler knows which kind of memory each atomic operation is on. */
TALLY_INLINE void add_atomically(const tally_keys_launch *launch, keys_team *team, tile slots,
                                 visit mine) {
  const tally_word *cells = tile_slot(slots, launch->cell);
  TALLY_ROLLED
  for (int32_t f = 0; f < launch->program.nfeeds; f++) {
    const tally_cell_feed feed = launch->program.feeds[f];
    mine.first = afresh(mine.first);
    const operands from = operands_of(&launch->program, &feed, slots, mine);
    if (feed.form.primitive == TALLY_EXACT)
      scatter_exact(&feed.form, &from, cells, part_of(own_copy(launch, team), feed.offset));
    else if (is_cached(launch))
      scatter_scalar(feed.form, &from, cells, part_of(cached_copy(launch, team), feed.offset));
    else
      scatter_scalar(feed.form, &from, cells,
                     part_of(global_copy(launch, global_copy_number(launch)), feed.offset));
  }
}

TALLY_INLINE tally_word *own_run(const tally_keys_launch *launch) {
  const int64_t worker =
      (int64_t)afresh(omp_get_team_num()) * launch->workers + omp_get_thread_num();
  return launch->runs + worker * launch->program.words;
}

/* A thread's elements since it last merged are all of one cell, and are in a state of its own. */
typedef struct run {
  visit left;   /* of the tile */
  int64_t cell; /* NO_CELL if there are none */
} run;

/* Adds the next elements for as long as they are of the run's cell. */
TALLY_INLINE run extend_run(const tally_keys_launch *launch, tile slots, int64_t block_id,
                            run own) {
  const tally_word *cells = tile_slot(slots, launch->cell);
  visit left = own.left;
  int64_t cell = own.cell;
  while (left.first < left.end) {
    const int64_t next = cells[left.first].integer;
    if (next != NO_CELL && cell != NO_CELL && next != cell) break;
    const int32_t first = left.first;
    do left.first += left.step;
    while (left.first < left.end && cells[left.first].integer == next);
    if (next == NO_CELL) continue;
    if (cell == NO_CELL) clear_state(&launch->program, own_run(launch));
    cell = next;
    feed_state(&AFRESH(launch)->program, slots, (visit){first, left.first, left.step}, block_id,
               own_run(launch));
  }
  return (run){left, cell};
}

/* One try at merging a run into its cell, by each thread that `wants` to. Returns whether this one
 * did. Nobody spins on a lock, and its holder waits only for its own team's barrier, which all
 * threads reach. So neither a warp in lockstep nor a team that has not started can block it. */
TALLY_INLINE bool try_merging(const tally_keys_launch *launch, keys_team *team, bool wants,
                              int64_t cell) {
  const bool holds =
      wants && !__atomic_exchange_n(own_lock(launch, team, cell), 1, __ATOMIC_ACQUIRE);
  if (holds) {
    const table_copy table = own_copy(launch, team);
    if (!is_cached(launch)) flush_memory();
    merge_state(&launch->program, table.states + cell * table.pitch, own_run(launch));
    if (!is_cached(launch)) flush_memory();
  }
#pragma omp barrier
  if (holds) __atomic_exchange_n(own_lock(launch, team, cell), 0, __ATOMIC_RELEASE);
  return holds;
}

/* Whether it is true of any thread. A barrier must follow a true answer before it is asked again.
 */
TALLY_INLINE bool anyone(keys_team *team, bool wants) {
  if (wants) __atomic_store_n(&team->waiting, true, __ATOMIC_RELAXED);
#pragma omp barrier
  const bool any = team->waiting;
#pragma omp barrier
  if (any && omp_get_thread_num() == 0) team->waiting = false;
  return any;
}

/* The whole team calls it. A run lasts from tile to tile, unless this is the `last`. Returns its
 * cell. */
TALLY_INLINE int64_t add_under_locks(const tally_keys_launch *launch, keys_team *team, tile slots,
                                     run own, int64_t block_id, bool last) {
  for (;;) {
    own = extend_run(AFRESH(launch), slots, block_id, own);
    const bool wants = own.left.first < own.left.end || (last && own.cell != NO_CELL);
    if (!anyone(team, wants)) return own.cell;
    if (try_merging(AFRESH(launch), team, wants, own.cell)) own.cell = NO_CELL;
  }
}

/* ---- The kernel ------------------------------------------------------------------------------ */

/* With fewer `workers` than threads, warps are narrower. */
TALLY_INLINE seat take_working_seat(const tally_keys_launch *launch) {
  seat me = take_seat();
  me.lanes = tally_min(me.lanes, launch->workers / TALLY_TEAM_WARPS);
  me.warp = divide(me.thread, me.lanes);
  me.lane = me.thread & (me.lanes - 1);
  return me;
}

/* What a thread knows after staging a tile. It goes round the tile loop by value: LLVM 19's OpenMP
 * optimiser can lose a callee's store that reaches its caller only through a loop's back edge. */
typedef struct staged {
  int32_t record; /* at or before that of this warp's next strip */
  int32_t count;  /* elements of its last one */
  tally_key_fault fault;
} staged;

TALLY_INLINE tile own_slots(const tally_keys_launch *launch, keys_team *team, seat me) {
  return warp_part(team_tile(&launch->source, team->words), tally_min(me.warp, me.warps - 1));
}

/* Leaves the operands and the cells of this warp's strip in slots. The tile starts at `first`. */
TALLY_INLINE staged stage_tile(const tally_keys_launch *launch, keys_team *team, int64_t first,
                               staged before) {
  const seat me = take_working_seat(launch);
  const int64_t number = first + me.warp;
  if (me.warp >= me.warps || number >= team->end) return (staged){before.record, 0, before.fault};
  int32_t cursor = before.record;
  const tally_record *record = advance_to_strip(&launch->source, number, &cursor);
  const tile slots = own_slots(launch, team, me);
  const strip at = locate_strip(record, number, slots.strip);
  const visit mine = {me.lane, at.count, me.lanes};
  stage_strip(&launch->source, &at, mine, slots);
  return (staged){cursor, at.count, find_cells(AFRESH(launch), &at, slots, mine, before.fault)};
}

/* Takes and returns the cell of the thread's run. */
TALLY_INLINE int64_t add_tile(const tally_keys_launch *launch, keys_team *team, staged tiled,
                              bool last, int64_t cell) {
  const seat me = take_working_seat(launch);
  const tile slots = own_slots(launch, team, me);
  const visit mine = {me.lane, tiled.count, me.lanes};
  if (!launch->runs) {
    add_atomically(launch, team, slots, mine);
    return NO_CELL;
  }
  const tally_source *source = &launch->source;
  const int64_t block_id = tally_record_at(source->table, source->layout, tiled.record)->id;
  return add_under_locks(launch, team, slots, (run){mine, cell}, block_id, last);
}

TALLY_INLINE void reduce_keys(const tally_keys_launch *launch, keys_team *team) {
  const portion share = team_portion(launch->source.nstrips);
  if (omp_get_thread_num() == 0) {
    team->first_fault = INT64_MAX;
    team->end = share.end;
    team->waiting = false;
  }
  if (is_cached(launch)) load_cache(launch, team);
#pragma omp barrier
  staged tiled = {find_record(&launch->source, share.first), 0, {INT64_MAX}};
  int64_t cell = NO_CELL;
  for (int64_t next = share.first; next < team->end;) {
    tiled = stage_tile(AFRESH(launch), team, next, tiled);
    next += take_seat().warps;
    cell = add_tile(AFRESH(launch), team, tiled, next >= team->end, cell);
  }
  report_fault(AFRESH(launch), team, tiled.fault);
  if (is_cached(launch)) save_cache(AFRESH(launch), team);
}

#endif
