/* The main loop over strips of cells: take a strip through all its tiles, then deliver it. */
#include "host/axes/sweeper.h"

/* Real sums are carried after this many tiles, which bounds the length of any plain sum. */
enum { CARRY_TILES = 64 };

/* Streams at least this many rows apart are set an odd number apart, to keep them out of each
 * other's sets in the cache. */
enum { ODD_GAP = 16 };

static void run_tile(tally_sweeper *sweeper, const tally_strip *strip, const tally_area *area,
                     const tally_spot *next, tally_strip_tile *tile) {
  const tally_axes_nest *nest = &sweeper->nest;
  const bool in_place = nest->in_place && (nest->along || area->lanes % TALLY_GROUP == 0);
  (in_place ? tally_point_at_area : tally_load_area)(sweeper, area, next, tile);
  tile->lanes = nest->along ? area->lanes : tally_whole_groups(area->lanes);
  for (const tally_strip_step *step = sweeper->steps, *end = step + sweeper->nsteps; step < end;
       step++) {
    const tally_feed *feed = step->feed;
    if (feed && nest->strategy == TALLY_BY_CELLS)
      tally_add_to_cells(sweeper, feed, strip, area, tile);
    else if (feed)
      feed->kernels->of[nest->along][in_place && nest->floats ? TALLY_FLOATS : feed->masked](feed,
                                                                                             tile);
    else if (step->task.run == tally_fill_index)
      tally_index_area(sweeper, &step->task, area, tile->pitch);
    else
      step->task.run(&step->task, tile->at, tile->lanes * tile->rows);
  }
}

static void carry(const tally_sweeper *sweeper, tally_strip *strip, int64_t lanes) {
  if (sweeper->nest.strategy == TALLY_BY_CELLS) return;
  for (const tally_feed *feed = sweeper->feeds;
       feed < sweeper->feeds + sweeper->plan->naccumulators; feed++)
    if (feed->accumulator->form.primitive == TALLY_ADD && feed->accumulator->form.real)
      sweeper->kernels->carry(feed->state, lanes, !strip->carried);
  strip->carried = true;
}

/* The reduced loops, by tiles. */
typedef struct pass {
  tally_ranges loops;
  int64_t fold;
  int64_t row_step, row_end; /* along the row loop */
} pass;

static int64_t rows_from(const tally_axes_nest *nest, const pass *p, int64_t row) {
  const tally_range *tiles = &p->loops.of[nest->row_loop];
  const int64_t left = p->row_end - row;
  if (nest->along) return tiles->end - row > tiles->step ? nest->tile_rows : left;
  if (left > (nest->tile_rows - 1) * p->row_step) return nest->tile_rows;
  return p->row_step == 1 ? left : (left + p->row_step - 1) / p->row_step;
}

/* In place, lanes that do not fill a group get a tile of their own, which is copied. */
static int64_t lanes_from(const tally_axes_nest *nest, int64_t left) {
  if (left >= nest->tile_lanes) return nest->tile_lanes;
  return nest->in_place && !nest->along && left > TALLY_GROUP ? left & -TALLY_GROUP : left;
}

/* Starts the strip's first `lanes` afresh. `after` is where the next strip starts. */
static void accumulate(tally_sweeper *sweeper, tally_strip *strip, const pass *p, int64_t lanes,
                       const tally_spot *after) {
  const tally_axes_nest *nest = &sweeper->nest;
  const int32_t across = tally_lane_dimension(nest), down = tally_row_dimension(nest);
  const int64_t first_lane = strip->corner.at[across];
  tally_strip_tile tile = {sweeper->worker->at, .fresh = true,
                           .rank_step =
                               tally_stride_along(sweeper->rank_pitch, down) * p->row_step};
  tally_area area = {strip->corner, .row_step = p->row_step};
  tally_spot next = strip->corner;
  tally_ranges_start(&p->loops, &area.corner);
  tally_ranges_start(&p->loops, &next);
  strip->carried = false;
  for (int64_t uncarried = 1, more = true; more && !sweeper->worker->failed; uncarried++) {
    tile.rows = area.rows = rows_from(nest, p, area.corner.at[down]);
    if (sweeper->call->positions)
      tile.rank = tally_spot_offset(&area.corner, sweeper->rank_pitch, sweeper->plan->ndims);
    for (tile.lane = 0; tile.lane < lanes; tile.lane += area.lanes) {
      area.lanes = lanes_from(nest, lanes - tile.lane);
      const bool last = tile.lane + area.lanes == lanes;
      next.at[across] = last ? first_lane : next.at[across] + area.lanes;
      if (last) more = tally_ranges_next(&p->loops, &next);
      run_tile(sweeper, strip, &area, more ? &next : after, &tile);
      area.corner = next;
    }
    tile.fresh = false;
    if (uncarried % CARRY_TILES == 0 || (!more && strip->carried)) carry(sweeper, strip, lanes);
  }
}

/* Makes the row loop step from tile to tile. */
static void cut_rows(const tally_sweeper *sweeper, pass *p) {
  const tally_axes_nest *nest = &sweeper->nest;
  tally_range *rows = &p->loops.of[nest->row_loop];
  p->row_end = rows->end;
  p->row_step = rows->step;
  if (nest->apart) {
    const int64_t tile = rows->step * nest->tile_rows;
    const int64_t gap = (rows->end - rows->first + tile - 1) / tile;
    p->row_step *= gap | (gap >= ODD_GAP);
    rows->end = rows->first + p->row_step;
    return;
  }
  rows->step *= nest->tile_rows;
  /* The last tile takes what would not fill a vector. */
  if (nest->along && rows->extent > nest->tile_rows)
    rows->end -= sweeper->worker->kernels->lanes - 1;
}

/* Folded rows that do not fill the last row of a tile get a pass of their own, with a smaller fold.
 * Returns the number of passes. */
static int make_passes(const tally_sweeper *sweeper, pass *passes) {
  const tally_axes_nest *nest = &sweeper->nest;
  passes[0] = (pass){nest->reduced, nest->fold};
  tally_range *folded = &passes[0].loops.of[0];
  const int64_t rest = nest->fold > 1 ? (folded->end - folded->first) % nest->fold : 0;
  if (rest) {
    passes[1] = (pass){nest->reduced, rest};
    folded->end -= rest;
    passes[1].loops.of[0].first = folded->end;
    passes[1].loops.of[0].step = rest;
    cut_rows(sweeper, &passes[1]);
  }
  cut_rows(sweeper, &passes[0]);
  return 1 + (rest > 0);
}

/* A slab may own only some cells of a folded strip, but its lanes cover them all. */
static void reduce_folded(tally_sweeper *sweeper, const tally_strip *strip, const pass *p,
                          const tally_spot *after) {
  const tally_axes_nest *nest = &sweeper->nest;
  const tally_range *cells = &nest->kept.of[nest->lane_loop];
  const int64_t rank_step = sweeper->rank_pitch[nest->reduced.of[0].dimension];
  tally_strip whole = *strip;
  whole.corner.at[cells->dimension] = 0;
  accumulate(sweeper, &whole, p, p->fold * cells->extent, after);
  whole.corner = strip->corner;
  if (cells->extent == 1 && !sweeper->call->positions) {
    whole.lanes = p->fold;
    whole.cell_words = 0;
    tally_merge_lanes(sweeper, &whole, 0, 0);
    return;
  }
  for (int64_t k = 0; k < p->fold; k++)
    tally_merge_lanes(sweeper, &whole, k * cells->extent + cells->first, k * rank_step);
}

static void reduce_strip(tally_sweeper *sweeper, tally_strip *strip, const pass *passes,
                         int npasses, const tally_spot *after) {
  const tally_axes_nest *nest = &sweeper->nest;
  const tally_plan *plan = sweeper->plan;
  if (!sweeper->table && nest->strategy == TALLY_BY_LANES && nest->fold == 1) {
    accumulate(sweeper, strip, passes, strip->lanes, after);
    if (!sweeper->worker->failed) tally_finish_lanes(sweeper, strip);
    return;
  }
  const int64_t cell = tally_cell_at(sweeper, &strip->corner);
  const int64_t pitch = sweeper->call->cell_pitch[tally_lane_dimension(nest)];
  strip->cells = sweeper->table ? sweeper->table + cell * plan->state_words : sweeper->batch;
  strip->cell_words = (sweeper->table ? pitch : 1) * plan->state_words;
  if (!sweeper->table) tally_states_empty(plan, strip->cells, strip->lanes);
  if (nest->fold > 1) {
    for (int p = 0; p < npasses; p++) reduce_folded(sweeper, strip, &passes[p], after);
  } else {
    accumulate(sweeper, strip, passes, strip->lanes, after);
    if (nest->strategy == TALLY_BY_LANES && !sweeper->worker->failed)
      tally_merge_lanes(sweeper, strip, 0, 0);
  }
  for (int64_t l = 0; !sweeper->table && !sweeper->worker->failed && l < strip->lanes; l++)
    tally_table_deliver(sweeper->call->job, sweeper->values, cell + l * pitch, 1,
                        strip->cells + l * plan->state_words);
}

void tally_sweep_strips(tally_sweeper *sweeper) {
  const tally_axes_nest *nest = &sweeper->nest;
  const tally_range *strips = &nest->kept.of[nest->lane_loop];
  pass passes[2];
  const int npasses = make_passes(sweeper, passes);
  tally_spot next = {0};
  tally_ranges_start(&nest->kept, &next);
  tally_ranges_start(&nest->reduced, &next);
  for (bool more = true; more && !sweeper->worker->failed;) {
    tally_strip strip = {next, tally_min(strips->end - next.at[strips->dimension], strips->step)};
    more = tally_ranges_next(&nest->kept, &next);
    reduce_strip(sweeper, &strip, passes, npasses, &next);
  }
}
