/* The kernel of keyed reductions. Each warp loads and evaluates a strip and turns its keys into
 * cells. Each thread then adds its elements to one copy of the table, atomically or under locks. A
 * small table is cached: each team has copies in team memory, and saves their total at the end. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_KEYS_H
#define TALLY_OFFLOAD_KERNELS_TABLES_KEYS_H

#include "offload/kernels/tables/atomic.h"
#include "offload/kernels/tile/tile.h"
#include "ops/keys.h"

enum { NO_CELL = TALLY_LEFT_OUT };

typedef struct keys_team {
  tally_word words[TALLY_TEAM_WORDS]; /* slots, then any cached copies, then their locks */
  int64_t first_fault;
  int64_t end;      /* of the team's share of the strips */
  uint32_t waiting; /* some thread has a run that it must still merge */
} keys_team;

/* ---- Copies of the table --------------------------------------------------------------------- */

TALLY_INLINE bool is_cached(const tally_keys_args *args) { return args->cached_at >= 0; }

/* A cell's cached copies are neighbours, which keeps a warp's threads in different banks. */
TALLY_INLINE table_copy cached_copy(const tally_keys_args *args, keys_team *team) {
  const int32_t words = args->plan.words;
  const int32_t first =
      args->cached_at + (opaque(omp_get_thread_num()) & (args->copies - 1)) * words;
  const int32_t pitch = args->copies * words;
  return (table_copy){team->words + first, pitch};
}

TALLY_INLINE int64_t global_copy_number(const tally_keys_args *args) {
  return (opaque(omp_get_team_num()) * omp_get_num_threads() + omp_get_thread_num()) &
         (args->copies - 1);
}

TALLY_INLINE table_copy global_copy(const tally_keys_args *args, int64_t number) {
  const int64_t words = args->plan.words;
  return (table_copy){args->tables + number * args->cells * words, words};
}

TALLY_INLINE table_copy own_copy(const tally_keys_args *args, keys_team *team) {
  return is_cached(args) ? cached_copy(args, team) : global_copy(args, global_copy_number(args));
}

TALLY_INLINE tally_word *cached_locks(const tally_keys_args *args, keys_team *team) {
  return team->words + args->cached_at + args->cells * args->copies * args->plan.words;
}

TALLY_INLINE uint32_t *own_lock(const tally_keys_args *args, keys_team *team, int64_t cell) {
  if (!is_cached(args)) return args->locks + global_copy_number(args) * args->cells + cell;
  return (uint32_t *)cached_locks(args, team) + cell * args->copies +
         (opaque(omp_get_thread_num()) & (args->copies - 1));
}

/* Empties the cached copies, except that the first continues from the team's earlier batches. */
TALLY_INLINE void load_cache(const tally_keys_args *args, keys_team *team) {
  const tally_cell_plan *plan = &args->plan;
  const table_copy saved = global_copy(args, omp_get_team_num());
  const int32_t count = (int32_t)args->cells * args->copies;
  TALLY_ROLLED
  for (int32_t s = omp_get_thread_num(); s < count; s += omp_get_num_threads()) {
    tally_word *state = team->words + args->cached_at + s * saved.pitch;
    if (omp_get_team_num() < args->written && (s & (args->copies - 1)) == 0)
      copy_state(plan, state, saved.states + divide(s, args->copies) * saved.pitch);
    else
      clear_state(plan, state);
    if (args->runs) ((uint32_t *)cached_locks(args, team))[s] = 0;
  }
}

TALLY_INLINE void save_cache(const tally_keys_args *args, keys_team *team) {
  const table_copy saved = global_copy(args, opaque(omp_get_team_num()));
  const state_copies all = {team->words + args->cached_at, args->copies * saved.pitch, saved.pitch,
                            (int32_t)args->cells, args->copies};
  fold_copies(&args->plan, all);
  const int32_t threads = opaque(omp_get_num_threads());
  TALLY_ROLLED
  for (int32_t c = opaque(omp_get_thread_num()); c < all.items; c += threads)
    copy_state(&args->plan, saved.states + c * saved.pitch, all.states + c * all.item_pitch);
}

/* ---- Keys ------------------------------------------------------------------------------------ */

/* Completes each element's cell, or sets it to NO_CELL: no other value reaches a table. Returns the
 * earliest of `first` and any faults here. */
TALLY_INLINE tally_key_fault find_cells(const tally_keys_args *args, const strip *at, tile slots,
                                        thread_elements mine, tally_key_fault first) {
  const optional_slot filter = tile_optional(slots, args->filter);
  tally_word *cells = tile_slot(slots, args->cell);
  TALLY_ROLLED
  for (int32_t i = mine.first; i < mine.end; i += mine.step) {
    int64_t cell = cells[i].integer;
    bool skipped = !is_selected(filter, i);
    int32_t bad = -1;
    TALLY_ROLLED
    for (int32_t k = args->nkeys - 1; k >= 0; k--) {
      const tally_cell_key *key = &args->keys[k];
      const int64_t value = tile_slot(slots, key->slot)[i].integer;
      skipped |= tally_key_misses_bins(value, key->binned);
      if (!tally_key_in_range(value, key->count)) bad = k;
      cell = tally_wrap_add(cell, tally_wrap_mul(value, key->pitch));
    }
    cells[i].integer = skipped || bad >= 0 ? NO_CELL : cell;
    if (__builtin_expect(skipped || bad < 0 || args->element_view < 0, true)) continue;
    const int64_t *view = tally_record_view(at->record, args->pass.layout, args->element_view);
    const int64_t element = tally_view_value(at->record, view, (int64_t)at->quotient[0] + i);
    if (element < first.element)
      first = (tally_key_fault){element, bad, tile_slot(slots, args->keys[bad].slot)[i].integer};
  }
  return first;
}

/* Gives the host the team's earliest bad key. The whole team calls it, and it is a barrier. */
TALLY_INLINE void report_fault(const tally_keys_args *args, keys_team *team, tally_key_fault own) {
  lower_atomically(&team->first_fault, own.element);
#pragma omp barrier
  if (own.element != INT64_MAX && own.element == team->first_fault)
    args->faults[opaque(omp_get_team_num())] = own;
}

/* ---- Adding ---------------------------------------------------------------------------------- */

/* Two calls, so that the compiler knows which kind of memory each atomic operation is on. */
TALLY_INLINE void add_atomically(const tally_keys_args *args, keys_team *team, tile slots,
                                 thread_elements mine) {
  const tally_word *cells = tile_slot(slots, args->cell);
  TALLY_ROLLED
  for (int32_t f = 0; f < args->plan.naccumulators; f++) {
    const tally_cell_accumulator accumulator = args->plan.accumulators[f];
    mine.first = opaque(mine.first);
    const operand_slots from = operands_of(&args->plan, &accumulator, slots, mine);
    if (accumulator.form.primitive == TALLY_EXACT)
      scatter_exact(&accumulator.form, &from, cells,
                    part_of(own_copy(args, team), accumulator.offset));
    else if (is_cached(args))
      scatter_scalar(accumulator.form, &from, cells,
                     part_of(cached_copy(args, team), accumulator.offset));
    else
      scatter_scalar(accumulator.form, &from, cells,
                     part_of(global_copy(args, global_copy_number(args)), accumulator.offset));
  }
}

TALLY_INLINE tally_word *own_run(const tally_keys_args *args) {
  const int64_t worker = (int64_t)opaque(omp_get_team_num()) * args->workers + omp_get_thread_num();
  return args->runs + worker * args->plan.words;
}

/* With locks, a thread adds consecutive elements of one cell, a run, to a private state. It locks
 * the cell only to merge that, when the next element belongs to another cell. */
typedef struct cell_run {
  thread_elements left; /* of the tile */
  int64_t cell;         /* NO_CELL if there are none */
} cell_run;

/* Adds the next elements for as long as they are of the run's cell. */
TALLY_INLINE cell_run extend_run(const tally_keys_args *args, tile slots, int64_t block_id,
                                 cell_run own) {
  const tally_word *cells = tile_slot(slots, args->cell);
  thread_elements left = own.left;
  int64_t cell = own.cell;
  while (left.first < left.end) {
    const int64_t next = cells[left.first].integer;
    if (next != NO_CELL && cell != NO_CELL && next != cell) break;
    const int32_t first = left.first;
    do left.first += left.step;
    while (left.first < left.end && cells[left.first].integer == next);
    if (next == NO_CELL) continue;
    if (cell == NO_CELL) clear_state(&args->plan, own_run(args));
    cell = next;
    feed_state(&OPAQUE(args)->plan, slots, (thread_elements){first, left.first, left.step},
               block_id, own_run(args));
  }
  return (cell_run){left, cell};
}

/* One try at merging a run into its cell, by each thread that `wants` to. Returns whether this one
 * did. Nobody spins on a lock, and its holder waits only for its own team's barrier, which all
 * threads reach. So neither a warp in lockstep nor a team that has not started can block it. */
TALLY_INLINE bool try_merging(const tally_keys_args *args, keys_team *team, bool wants,
                              int64_t cell) {
  const bool holds = wants && !__atomic_exchange_n(own_lock(args, team, cell), 1, __ATOMIC_ACQUIRE);
  if (holds) {
    const table_copy table = own_copy(args, team);
    if (!is_cached(args)) flush_memory();
    merge_state(&args->plan, table.states + cell * table.pitch, own_run(args));
    if (!is_cached(args)) flush_memory();
  }
#pragma omp barrier
  if (holds) __atomic_exchange_n(own_lock(args, team, cell), 0, __ATOMIC_RELEASE);
  return holds;
}

/* Whether `wants` is true in any thread of the team. After a true answer, the team must pass a
 * barrier before it asks again. */
TALLY_INLINE bool anyone(keys_team *team, bool wants) {
  if (wants) __atomic_store_n(&team->waiting, true, __ATOMIC_RELAXED);
#pragma omp barrier
  const bool any = team->waiting;
#pragma omp barrier
  if (any && omp_get_thread_num() == 0) team->waiting = false;
  return any;
}

/* The whole team calls it. A thread's last run stays open for the next tile, unless this is the
 * `last`. Returns that run's cell. */
TALLY_INLINE int64_t add_under_locks(const tally_keys_args *args, keys_team *team, tile slots,
                                     cell_run own, int64_t block_id, bool last) {
  for (;;) {
    own = extend_run(OPAQUE(args), slots, block_id, own);
    const bool wants = own.left.first < own.left.end || (last && own.cell != NO_CELL);
    if (!anyone(team, wants)) return own.cell;
    if (try_merging(OPAQUE(args), team, wants, own.cell)) own.cell = NO_CELL;
  }
}

/* ---- The kernel ------------------------------------------------------------------------------ */

/* With fewer `workers` than threads, warps are narrower. */
TALLY_INLINE thread_place this_worker(const tally_keys_args *args) {
  thread_place me = this_thread();
  me.lanes = (int32_t)tally_min(me.lanes, args->workers / TALLY_TEAM_WARPS);
  me.warp = divide(me.thread, me.lanes);
  me.lane = me.thread & (me.lanes - 1);
  return me;
}

/* What a thread knows after preparing a tile. It goes round the tile loop by value: LLVM 19's
 * OpenMP optimiser can lose a callee's store that reaches its caller only through a loop's back
 * edge. */
typedef struct tile_progress {
  int32_t record; /* at or before that of this warp's next strip */
  int32_t count;  /* elements of its last one */
  tally_key_fault fault;
} tile_progress;

TALLY_INLINE tile own_slots(const tally_keys_args *args, keys_team *team, thread_place me) {
  return warp_part(team_tile(&args->pass, team->words), (int32_t)tally_min(me.warp, me.warps - 1));
}

/* Leaves the operands and the cells of this warp's strip in slots. The tile starts at `first`. */
TALLY_INLINE tile_progress prepare_tile(const tally_keys_args *args, keys_team *team, int64_t first,
                                        tile_progress before) {
  const thread_place me = this_worker(args);
  const int64_t number = first + me.warp;
  if (me.warp >= me.warps || number >= team->end)
    return (tile_progress){before.record, 0, before.fault};
  int32_t cursor = before.record;
  const tally_record *record = advance_to_strip(&args->pass, number, &cursor);
  const tile slots = own_slots(args, team, me);
  const strip at = locate_strip(record, number, slots.strip);
  const thread_elements mine = {me.lane, at.count, me.lanes};
  load_and_evaluate(&args->pass, &at, mine, slots);
  return (tile_progress){cursor, at.count,
                         find_cells(OPAQUE(args), &at, slots, mine, before.fault)};
}

/* Takes and returns the cell of the thread's run. */
TALLY_INLINE int64_t add_tile(const tally_keys_args *args, keys_team *team, tile_progress tiled,
                              bool last, int64_t cell) {
  const thread_place me = this_worker(args);
  const tile slots = own_slots(args, team, me);
  const thread_elements mine = {me.lane, tiled.count, me.lanes};
  if (!args->runs) {
    add_atomically(args, team, slots, mine);
    return NO_CELL;
  }
  const tally_pass_args *pass = &args->pass;
  const int64_t block_id = tally_pass_record(pass, tiled.record)->id;
  return add_under_locks(args, team, slots, (cell_run){mine, cell}, block_id, last);
}

TALLY_INLINE void reduce_keys(const tally_keys_args *args, keys_team *team) {
  const tally_index_range share = team_share(args->pass.nstrips);
  if (omp_get_thread_num() == 0) {
    team->first_fault = INT64_MAX;
    team->end = share.end;
    team->waiting = false;
  }
  if (is_cached(args)) load_cache(args, team);
#pragma omp barrier
  tile_progress tiled = {first_record(&args->pass, share.first), 0, {INT64_MAX}};
  int64_t cell = NO_CELL;
  for (int64_t next = share.first; next < team->end;) {
    tiled = prepare_tile(OPAQUE(args), team, next, tiled);
    next += this_thread().warps;
    cell = add_tile(OPAQUE(args), team, tiled, next >= team->end, cell);
  }
  report_fault(OPAQUE(args), team, tiled.fault);
  if (is_cached(args)) save_cache(OPAQUE(args), team);
}

#endif
