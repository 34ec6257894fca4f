/* The main loop over bands of cells: take a band through all its tiles, and then deliver it. */
#include "host/accumulate/plain.h"
#include "host/calls/axes/call.h"

/* Real sums are carried after this many tiles, which bounds the length of any uncompensated sum. */
enum { CARRY_TILES = 64 };

/* Streams at least this many rows apart are set an odd number apart, to keep them out of each
 * other's sets in the cache. */
enum { ODD_GAP = 16 };

static void add_to_whole_states(tally_axes_thread *thread, const tally_band_sink *sink,
                                const tally_band *band, const tally_area *area,
                                const tally_band_tile *tile) {
  const tally_host *host = thread->call->host;
  const tally_accumulator *accumulator = sink->accumulator;
  tally_elements elements =
      tally_tile_elements(tally_axes_evaluator(thread), accumulator, &sink->slots);
  elements.count = area->lanes;
  elements.rows = tile->rows;
  elements.row_pitch = tile->pitch;
  elements.indexed = &tally_axes_evaluator(thread)->indexed;
  elements.states = band->cells + tile->lane * band->cell_words + accumulator->offset;
  elements.pitch = band->cell_words;
  if (accumulator->form.primitive == TALLY_EXACT && !sink->masked && tally_host_is_tuned(host))
    tally_add_exactly(host->kernels, &elements);
  else
    tally_add_plainly(&elements);
}

static void run_tile(tally_axes_thread *thread, const tally_band *band, const tally_area *area,
                     const tally_offsets *next, tally_band_tile *tile) {
  const tally_axes_loops *loops = &thread->loops;
  const bool in_place = loops->in_place && (loops->along || area->lanes % TALLY_GROUP == 0);
  const bool floats = in_place && loops->floats;
  tally_load_area(thread, area, next, in_place, tile);
  tile->lanes = loops->along ? area->lanes : tally_whole_groups(area->lanes);
  const tally_task *task = thread->program.tasks;
  for (const tally_task *end = task + thread->program.count; task < end; task++) {
    const tally_band_sink *sink = task->sink;
    if (!sink)
      task->run(task, tile->at, tile->lanes * tile->rows);
    else if (thread->call->whole_states ||
             (band->lost_bits && sink->accumulator->form.primitive == TALLY_EXACT))
      add_to_whole_states(thread, sink, band, area, tile);
    else if (!band->lost_bits)
      sink->kernels->of[loops->along][floats ? TALLY_FROM_FLOATS : sink->masked](sink, tile);
  }
}

static void carry(const tally_axes_thread *thread, tally_band *band, int64_t lanes) {
  if (thread->call->whole_states) return;
  for (const tally_band_sink *sink = thread->sinks;
       sink < thread->sinks + thread->plan->naccumulators; sink++)
    if (sink->accumulator->form.primitive == TALLY_ADD && sink->accumulator->form.real)
      thread->kernels->carry(sink->state, lanes, !band->carried);
  band->carried = true;
}

/* The reduced loops, with the row loop stepping from tile to tile. */
typedef struct row_tiles {
  tally_loop_list loops;
  int64_t fold;
  int64_t row_step, row_end; /* of the rows within a tile */
} row_tiles;

/* The rows of the tile that starts at this one. */
static int64_t rows_from(const tally_axes_loops *loops, const row_tiles *cut, int64_t row) {
  const tally_axes_loop *tiles = &cut->loops.of[loops->row_loop];
  const int64_t left = cut->row_end - row;
  if (loops->along) return tiles->end - row > tiles->step ? loops->tile_rows : left;
  if (left > (loops->tile_rows - 1) * cut->row_step) return loops->tile_rows;
  return cut->row_step == 1 ? left : (left + cut->row_step - 1) / cut->row_step;
}

/* The lanes of the next tile. In place, those that do not fill a group get a tile of their own,
 * which is copied. */
static int64_t lanes_from(const tally_axes_loops *loops, int64_t left) {
  if (left >= loops->tile_lanes) return loops->tile_lanes;
  return loops->in_place && !loops->along && left > TALLY_GROUP ? left & -TALLY_GROUP : left;
}

/* Takes the band's first `lanes` through all their tiles, from empty. `after` is where the next
 * band starts, for the prefetching of the last tile. */
static void accumulate(tally_axes_thread *thread, tally_band *band, const row_tiles *cut,
                       int64_t lanes, const tally_offsets *after) {
  const tally_axes_loops *loops = &thread->loops;
  const int32_t across = tally_lane_dimension(loops), down = tally_row_dimension(loops);
  const int64_t first_lane = band->corner.at[across];
  tally_band_tile tile = {tally_axes_evaluator(thread)->at, .fresh = true,
                          .rank_step =
                              tally_stride_along(thread->rank_pitch, down) * cut->row_step};
  tally_area area = {band->corner, .row_step = cut->row_step};
  tally_offsets next = band->corner;
  tally_loops_start(&cut->loops, &area.corner);
  tally_loops_start(&cut->loops, &next);
  band->carried = false;
  for (int64_t uncarried = 1, more = true; more && !tally_axes_failed(thread); uncarried++) {
    tile.rows = area.rows = rows_from(loops, cut, area.corner.at[down]);
    if (thread->call->positions)
      tile.rank = tally_strided_offset(area.corner.at, thread->rank_pitch, thread->plan->ndims);
    for (tile.lane = 0; tile.lane < lanes; tile.lane += area.lanes) {
      area.lanes = lanes_from(loops, lanes - tile.lane);
      const bool last = tile.lane + area.lanes == lanes;
      next.at[across] = last ? first_lane : next.at[across] + area.lanes;
      if (last) more = tally_loops_next(&cut->loops, &next);
      run_tile(thread, band, &area, more ? &next : after, &tile);
      area.corner = next;
    }
    tile.fresh = false;
    if (uncarried % CARRY_TILES == 0 || (!more && band->carried)) carry(thread, band, lanes);
  }
}

/* Makes the row loop step from tile to tile. */
static void cut_rows(const tally_axes_thread *thread, row_tiles *cut) {
  const tally_axes_loops *loops = &thread->loops;
  tally_axes_loop *rows = &cut->loops.of[loops->row_loop];
  cut->row_end = rows->end;
  cut->row_step = rows->step;
  if (loops->rows_apart) {
    const int64_t tile = rows->step * loops->tile_rows;
    const int64_t gap = (rows->end - rows->first + tile - 1) / tile;
    cut->row_step *= gap | (gap >= ODD_GAP);
    rows->end = rows->first + cut->row_step;
    return;
  }
  rows->step *= loops->tile_rows;
  /* The last tile takes what would not fill a vector. */
  if (loops->along && rows->extent > loops->tile_rows)
    rows->end -= thread->call->host->kernels->lanes - 1;
}

/* If the fold does not divide the rows, those left over get tiles of their own, with a smaller
 * fold. Returns the number of cuts: 1 or 2. */
static int cut_into_tiles(const tally_axes_thread *thread, row_tiles *cuts) {
  const tally_axes_loops *loops = &thread->loops;
  cuts[0] = (row_tiles){loops->reduced, loops->fold};
  tally_axes_loop *folded = &cuts[0].loops.of[0];
  const int64_t rest = loops->fold > 1 ? (folded->end - folded->first) % loops->fold : 0;
  if (rest) {
    cuts[1] = (row_tiles){loops->reduced, rest};
    folded->end -= rest;
    cuts[1].loops.of[0].first = folded->end;
    cuts[1].loops.of[0].step = rest;
    cut_rows(thread, &cuts[1]);
  }
  cut_rows(thread, &cuts[0]);
  return 1 + (rest > 0);
}

/* The lanes of a folded band cover all the cells of the lane loop, even if this thread's slab has
 * only some of them. Only those are merged. */
static void reduce_folded(tally_axes_thread *thread, const tally_band *band, const row_tiles *cut,
                          const tally_offsets *after) {
  const tally_axes_loops *loops = &thread->loops;
  const tally_axes_loop *cells = &loops->kept.of[loops->lane_loop];
  const int64_t rank_step = thread->rank_pitch[loops->reduced.of[0].dimension];
  tally_band whole = *band;
  whole.corner.at[cells->dimension] = 0;
  accumulate(thread, &whole, cut, cut->fold * cells->extent, after);
  whole.corner = band->corner;
  if (cells->extent == 1 && !thread->call->positions) {
    whole.lanes = cut->fold;
    whole.cell_words = 0;
    tally_merge_lanes(thread, &whole, 0, 0);
    return;
  }
  for (int64_t k = 0; k < cut->fold; k++)
    tally_merge_lanes(thread, &whole, k * cells->extent + cells->first, k * rank_step);
}

static void reduce_band(tally_axes_thread *thread, tally_band *band, const row_tiles *cuts,
                        int ncuts, const tally_offsets *after) {
  const tally_axes_loops *loops = &thread->loops;
  const tally_plan *plan = thread->plan;
  const tally_axes_call *call = thread->call;
  const bool in_lanes = !call->whole_states && loops->fold == 1;
  if (in_lanes) {
    accumulate(thread, band, cuts, band->lanes, after);
    if (tally_axes_failed(thread)) return;
    band->lost_bits = call->exact_sums && tally_exact_lanes_lost_bits(thread, band);
    if (!thread->table && !band->lost_bits && !call->exact_means) {
      tally_finish_lanes(thread, band);
      return;
    }
  }
  const int64_t cell = tally_cell_at(thread, &band->corner);
  const int64_t pitch = thread->call->cell_pitch[tally_lane_dimension(loops)];
  band->cells = thread->table ? thread->table + cell * plan->state_words : thread->states;
  band->cell_words = (thread->table ? pitch : 1) * plan->state_words;
  if (!thread->table) tally_states_empty(plan, band->cells, band->lanes);
  for (int p = 0; loops->fold > 1 && p < ncuts; p++) reduce_folded(thread, band, &cuts[p], after);
  if (in_lanes) tally_merge_lanes(thread, band, 0, 0);
  if (call->whole_states || band->lost_bits) accumulate(thread, band, cuts, band->lanes, after);
  for (int64_t l = 0; !thread->table && !tally_axes_failed(thread) && l < band->lanes; l++)
    tally_table_deliver(thread->call->job, tally_axes_evaluator(thread)->values, cell + l * pitch,
                        1, band->cells + l * plan->state_words);
}

void tally_reduce_bands(tally_axes_thread *thread) {
  const tally_axes_loops *loops = &thread->loops;
  const tally_axes_loop *bands = &loops->kept.of[loops->lane_loop];
  row_tiles cuts[2];
  const int ncuts = cut_into_tiles(thread, cuts);
  tally_offsets next = {0};
  tally_loops_start(&loops->kept, &next);
  tally_loops_start(&loops->reduced, &next);
  for (bool more = true; more && !tally_axes_failed(thread);) {
    tally_band band = {next, tally_min(bands->end - next.at[bands->dimension], bands->step)};
    more = tally_loops_next(&loops->kept, &next);
    reduce_band(thread, &band, cuts, ncuts, &next);
  }
}
