/* The kernel of keyed reductions. Each warp loads and evaluates a strip and turns its keys into
 * cells. Then either each thread adds its own elements atomically (atomic.h, or deposit.h for
 * spread keys), or the team sorts the tile (sort.h) and each thread adds the elements of one cell.
 * A small table is cached: each team has copies in team memory, and saves their total at the end.
 * Read it from the end: reduce_keys is what each thread runs. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_KEYS_H
#define TALLY_OFFLOAD_KERNELS_TABLES_KEYS_H

#include "offload/kernels/tables/atomic.h"
#include "offload/kernels/tables/deposit.h"
#include "offload/kernels/tables/feed.h"
#include "offload/kernels/tables/handles.h"
#include "offload/kernels/tables/sort.h"
#include "offload/kernels/tile/tile.h"

typedef struct keys_team {
  /* The slots, then any cached copies, then the sort's arrays. */
  _Alignas(16) tally_word words[TALLY_TEAM_WORDS];
  sort_team sort;
  origin strips[TALLY_TEAM_WARPS];
  int64_t first_bad_element;
  /* These are here to spare registers. */
  int64_t end; /* of the team's share of the strips */
  int32_t warps, lane_bits;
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

/* Empties the cached copies. If the team saved a table in an earlier batch, the first gets that. */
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

/* Notes that element i of the strip has a key out of range, for the host's error message. */
TALLY_INLINE void note_bad_key(const tally_keys_args *args, keys_team *team, const strip *at,
                               tile slots, int32_t i) {
  if (!reaches_table(args, slots, i)) return;
  const int64_t *view =
      tally_record_view(at->record, args->pass.layout, opaque(args->element_view));
  const int64_t element = tally_view_value(at->record, view, (int64_t)at->quotient[0] + i);
  lower_atomically(&team->first_bad_element, element);
  if (element == args->element_to_report) *args->report = first_bad_key(args, slots, i);
}

/* Writes each element's cell to the slot `cell`. That is NO_CELL if the element is left out or has
 * a bad key, so no cell is out of range. If the tile is to be sorted, this is also step 1 of the
 * sort, and the slot gets the element's bucket and rank instead. */
TALLY_INLINE void write_cells(const tally_keys_args *args, keys_team *team, const sorter *sort,
                              const strip *at, tile slots, thread_elements mine) {
  tally_word *cells = tile_slot(slots, args->cell);
  const key_list keys = keys_of(args);
  const int32_t copies = args->copies;
  /* All lanes of a full warp have a group that starts before this, so they can exchange values. */
  const int32_t full_warp_end = mine.step == UNIT * WARP_LANES ? mine.end & -mine.step : 0;
  TALLY_ROLLED
  for (; mine.first < mine.end; mine = after_group(mine)) {
    group_cells found = find_cells(keys, slots, mine);
    TALLY_ROLLED
    for (uint32_t bad = found.bad; bad && args->element_view >= 0; bad &= bad - 1)
      note_bad_key(args, team, at, slots, group_element(mine, __builtin_ctz(bad)));
    if (sort->layout.buckets) {
      count_group(sort, buckets_of(sort, found.cells, copies), mine.first < full_warp_end, mine,
                  cells);
      continue;
    }
    TALLY_UNROLL
    for (int k = 0; k < GROUP; k += UNIT)
      if (group_element(mine, k) < mine.end)
        write_pair(cells + group_element(mine, k), &found.cells.of[k]);
  }
}

/* ---- Adding atomically ----------------------------------------------------------------------- */

/* Two calls, so that the compiler knows which kind of memory each atomic operation is on. */
TALLY_INLINE void add_atomically(const tally_keys_args *args, keys_team *team, tile slots,
                                 thread_elements mine) {
  const tally_word *cells = tile_slot(slots, args->cell);
  TALLY_ROLLED
  for (int32_t f = 0; f < args->plan.naccumulators; f++) {
    const tally_cell_accumulator accumulator = args->plan.accumulators[f];
    mine.first = opaque(mine.first);
    const operand_slots from = operands_of(&args->plan, &accumulator, slots, (element_list){mine});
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

TALLY_INLINE void add_deposits(const tally_keys_args *args, keys_team *team, tile slots,
                               thread_elements mine) {
  if (is_cached(args))
    deposit_elements(args, slots, mine, cached_copy(args, team));
  else
    deposit_elements(args, slots, mine, global_copy(args, global_copy_number(args)));
}

/* ---- Adding a sorted tile -------------------------------------------------------------------- */

/* Returns a state of the cell that no other thread uses until close_cell. For a cached table,
 * `cell` is a bucket's number, which also says which copy. */
TALLY_INLINE tally_word *open_cell(const tally_keys_args *args, keys_team *team, int64_t cell) {
  if (is_cached(args)) {
    const int32_t offset = (int32_t)cell * args->plan.words;
    return team->words + args->cached_at + offset;
  }
  if (args->handles) return take_state(args, cell);
  return global_copy(args, opaque(omp_get_team_num())).states + cell * args->plan.words;
}

TALLY_INLINE void close_cell(const tally_keys_args *args, int64_t cell) {
  if (args->handles) give_state_back(args, cell);
}

TALLY_INLINE tally_word *spare_state(const tally_keys_args *args, keys_team *team, int32_t number) {
  const int32_t words = args->plan.words;
  const int32_t offset = number * words;
  if (!args->spares) return team->words + args->sort.spares + offset;
  return args->spares + ((int64_t)opaque(omp_get_team_num()) * args->sort.nspares + number) * words;
}

/* This thread's share of `count` items, if the team's first `most` threads take them in turn. */
TALLY_INLINE thread_elements share_items(int32_t count, int32_t most) {
  const int32_t thread = opaque(omp_get_thread_num());
  const int32_t threads = opaque(omp_get_num_threads());
  const int32_t working = threads < most ? threads : most;
  return (thread_elements){thread, thread < working ? count : 0, working};
}

/* Adds each bucket's first segment to its cell, and every other segment to its spare state. It
 * leaves the buckets empty. */
TALLY_INLINE void add_segments(const tally_keys_args *args, keys_team *team) {
  const sort_totals totals = team->sort.totals;
  const int32_t filled = (int32_t)(totals.placed >> HALF_BITS);
  const thread_elements mine = share_items(filled + totals.spares, args->workers);
  TALLY_ROLLED
  for (int32_t n = mine.first; n < mine.end; n += mine.step) {
    const sorter sort = sorter_of(OPAQUE(args), team->words);
    filled_bucket own;
    int32_t segment = 0;
    tally_word *state = NULL;
    if (n < filled) {
      own = describe_bucket(&sort, sort.filled[n]);
      empty_bucket(&sort, sort.filled[n]);
      state = open_cell(args, team, own.cell);
    } else {
      own = team->sort.spares[n - filled];
      segment = n - filled - own.before_spares;
      state = spare_state(args, team, n - filled);
      clear_state(&args->plan, state);
    }
    const tile slots = team_tile(&args->pass, team->words);
    const element_list list = {{own.start + segment, own.end, own.segments}, true, sort.order};
    feed_state(&args->plan, slots, list,
               (tile_origins){&args->pass, .by_strip = true, team->strips}, state);
    if (n < filled) close_cell(args, own.cell);
  }
}

/* Merges each bucket's segments into its cell, in a tree. The first warp does that alone, while the
 * others load the next tile. */
TALLY_INLINE void merge_segments(const tally_keys_args *args, keys_team *team) {
  const sort_totals totals = team->sort.totals;
  warp_barrier();
  if (warp_lane() == 0) team->sort.totals = (sort_totals){0};
  if (!totals.spares) return;
  const thread_elements mine =
      share_items(totals.spares, (int32_t)tally_min(args->workers, WARP_LANES));
  TALLY_ROLLED
  for (int32_t distance = round_up_to_power(totals.most_segments) / 2; distance; distance /= 2) {
    TALLY_ROLLED
    for (int32_t n = mine.first; n < mine.end; n += mine.step) {
      const int32_t segment = n - team->sort.spares[n].before_spares;
      if (segment < distance || segment >= 2 * distance) continue;
      const int64_t cell = team->sort.spares[n].cell;
      const bool last = segment == distance;
      merge_state(&args->plan,
                  last ? open_cell(args, team, cell) : spare_state(args, team, n - distance),
                  spare_state(args, team, n));
      if (last) close_cell(args, cell);
    }
    warp_barrier();
  }
}

/* The whole team calls it, when each thread has counted its elements, which are `mine`. */
TALLY_INLINE void add_sorted(const tally_keys_args *args, keys_team *team, const sorter *sort,
                             const tally_word *counted, thread_elements mine) {
#pragma omp barrier
  lay_out_buckets(sort, &team->sort);
#pragma omp barrier
  write_order(sort, counted, mine);
#pragma omp barrier
  add_segments(OPAQUE(args), team);
#pragma omp barrier
  if (opaque(omp_get_thread_num()) < WARP_LANES) merge_segments(OPAQUE(args), team);
}

/* ---- The kernel ------------------------------------------------------------------------------ */

/* The whole team calls it, for the tile that starts at strip `first`. Takes and returns the number
 * of a record at or before that of this warp's next strip. */
TALLY_INLINE int32_t reduce_tile(const tally_keys_args *args, keys_team *team, int64_t first,
                                 int32_t record) {
  const int32_t thread = opaque(omp_get_thread_num());
  const int32_t lanes = 1 << team->lane_bits;
  const thread_place me = {thread, team->warps, lanes, thread >> team->lane_bits,
                           thread & (lanes - 1)};
  const int64_t number = first + me.warp;
  const tile slots = team_tile(&args->pass, team->words);
  thread_elements mine = {UNIT * me.lane, 0, UNIT * me.lanes};
  strip at = {0};
  if (me.warp < me.warps && number < team->end) {
    at = locate_strip(advance_to_strip(&args->pass, number, &record), number, slots.strip);
    if (me.lane == 0)
      team->strips[me.warp] =
          (origin){at.record, (int64_t)at.quotient[0] - (int64_t)me.warp * slots.strip};
    mine.end = at.count;
    load_and_evaluate(&args->pass, &at, mine, warp_part(slots, me.warp));
  }
  const sorter sort = sorter_of(args, team->words);
  write_cells(args, team, &sort, &at, warp_part(slots, me.warp), mine);
  mine.first += me.warp * slots.strip;
  mine.end += me.warp * slots.strip;
  if (sort.layout.buckets)
    add_sorted(args, team, &sort, tile_slot(slots, args->cell), mine);
  else if (args->spread[0].order)
    add_deposits(OPAQUE(args), team, slots, mine);
  else
    add_atomically(args, team, slots, mine);
  return record;
}

TALLY_INLINE void reduce_keys(const tally_keys_args *args, keys_team *team) {
  const tally_index_range share = team_share(args->pass.nstrips);
  if (omp_get_thread_num() == 0) {
    team->first_bad_element = INT64_MAX;
    team->end = share.end;
    team->warps = this_thread().warps;
    team->lane_bits = floor_log2(this_thread().lanes);
    team->sort.totals = (sort_totals){0};
  }
  const sorter sort = sorter_of(args, team->words);
  for (int32_t b = omp_get_thread_num(); b < sort.layout.buckets; b += omp_get_num_threads())
    empty_bucket(&sort, b);
  if (is_cached(args)) load_cache(args, team);
#pragma omp barrier
  int32_t record = first_record(&args->pass, share.first);
  for (int64_t first = share.first; first < team->end; first += team->warps)
    record = reduce_tile(OPAQUE(args), team, first, record);
#pragma omp barrier
  if (opaque(omp_get_thread_num()) == 0)
    args->first_bad_elements[opaque(omp_get_team_num())] = team->first_bad_element;
  if (is_cached(args)) save_cache(OPAQUE(args), team);
}

#endif
