/* The main loop over strips of cells: take a strip through all its tiles, then deliver it. */
#include "host/axes/sweeper.h"

/* Real sums are carried after this many tiles, which bounds the length of any plain sum. */
enum { CARRY_TILES = 64 };

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static void add_in_place(const tally_sweeper *sweeper, const tally_area *area,
                         const tally_spot *next, const tally_strip_tile *tile) {
  for (int32_t a = 0; a < sweeper->plan->naccumulators; a++) {
    const tally_feed *feed = &sweeper->feeds[a];
    const int32_t load = feed->operand[TALLY_VALUE];
    const tally_sheet sheet = tally_sheet_of(sweeper, load, area, next);
    const tally_type type = tally_input_of(sweeper->plan, load)->declared.type;
    sweeper->kernels->add_in_place[type][sweeper->nest.along](feed->state.words + tile->lane,
                                                              &sheet, tile->fresh);
  }
}

static void run_tile(tally_sweeper *sweeper, const tally_strip *strip, const tally_area *area,
                     const tally_spot *next, tally_strip_tile *tile) {
  const tally_nest *nest = &sweeper->nest;
  if (nest->along || (nest->in_place && tile->lane + area->lanes >= TALLY_GROUP)) {
    add_in_place(sweeper, area, next, tile);
    return;
  }
  tile->pitch = (area->lanes + TALLY_GROUP - 1) & -TALLY_GROUP;
  tile->rows = area->rows;
  if (sweeper->call->positions)
    tile->rank = tally_spot_offset(&area->corner, sweeper->rank_pitch, sweeper->plan->ndims);
  tally_load_area(sweeper, area, next, tile->pitch);
  for (const tally_strip_step *step = sweeper->steps, *end = step + sweeper->nsteps; step < end;
       step++) {
    if (step->feed && nest->strategy == TALLY_BY_CELLS)
      tally_add_to_cells(sweeper, step->feed, strip, area, tile);
    else if (step->feed)
      step->feed->run(step->feed, tile);
    else if (step->task.run == tally_fill_index)
      tally_index_area(sweeper, &step->task, area, tile->pitch);
    else
      step->task.run(&step->task, tile->at, tile->pitch * tile->rows);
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
  int64_t row_step;
} pass;

/* Starts the strip's first `lanes` afresh. `after` is where the next strip starts. */
static void accumulate(tally_sweeper *sweeper, tally_strip *strip, const pass *p, int64_t lanes,
                       const tally_spot *after) {
  const tally_nest *nest = &sweeper->nest;
  const tally_range *rows = &p->loops.of[0];
  const int32_t across = tally_lane_dimension(nest);
  const int64_t first_lane = strip->corner.at[across];
  tally_strip_tile tile = {sweeper->worker->at, .fresh = true,
                           .rank_step = tally_stride_along(sweeper->rank_pitch, rows->dimension) *
                                        p->row_step};
  tally_area area = {strip->corner, .row_step = p->row_step};
  tally_ranges_start(&p->loops, &area.corner);
  tally_spot next = area.corner;
  strip->carried = false;
  for (int64_t uncarried = 1, more = true; more && !sweeper->worker->failed; uncarried++) {
    const int64_t left = rows->end - area.corner.at[rows->dimension];
    area.rows = left >= rows->step ? nest->tile_rows : p->row_step > 1 ? left / p->row_step : left;
    for (tile.lane = 0; tile.lane < lanes; tile.lane += area.lanes) {
      area.lanes = least(lanes - tile.lane, nest->tile_lanes);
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

/* Folded rows that do not fill the last row of a tile get a pass of their own, with a smaller fold.
 * Returns the number of passes. */
static int make_passes(const tally_nest *nest, pass *passes) {
  passes[0] = (pass){nest->reduced, nest->fold};
  tally_range *folded = &passes[0].loops.of[nest->fold_loop];
  const int64_t rest = nest->fold > 1 ? (folded->end - folded->first) % nest->fold : 0;
  if (rest) {
    passes[1] = (pass){nest->reduced, rest};
    folded->end -= rest;
    passes[1].loops.of[nest->fold_loop].first = folded->end;
    passes[1].loops.of[nest->fold_loop].step = rest;
  }
  for (pass *p = passes; p <= passes + (rest > 0); p++) {
    p->row_step = p->loops.of[0].step;
    p->loops.of[0].step *= nest->tile_rows;
  }
  return 1 + (rest > 0);
}

/* A slab may own only some cells of a folded strip, but its lanes cover them all. */
static void reduce_folded(tally_sweeper *sweeper, const tally_strip *strip, const pass *p,
                          const tally_spot *after) {
  const tally_nest *nest = &sweeper->nest;
  const tally_range *cells = &nest->kept.of[nest->lane_loop];
  const int64_t rank_step = sweeper->rank_pitch[nest->reduced.of[nest->fold_loop].dimension];
  tally_strip whole = *strip;
  whole.corner.at[cells->dimension] = 0;
  accumulate(sweeper, &whole, p, p->fold * cells->extent, after);
  whole.corner = strip->corner;
  for (int64_t k = 0; k < p->fold; k++)
    tally_merge_lanes(sweeper, &whole, k * cells->extent + cells->first, k * rank_step);
}

static void reduce_strip(tally_sweeper *sweeper, tally_strip *strip, const pass *passes,
                         int npasses, const tally_spot *after) {
  const tally_nest *nest = &sweeper->nest;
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
  const tally_nest *nest = &sweeper->nest;
  const tally_range *strips = &nest->kept.of[nest->lane_loop];
  for (int32_t k = 0; k < sweeper->plan->nloads; k++)
    sweeper->worker->at[k] = tally_worker_slot(sweeper->worker, k);
  pass passes[2];
  const int npasses = make_passes(nest, passes);
  tally_spot next = {0};
  tally_ranges_start(&nest->kept, &next);
  tally_ranges_start(&nest->reduced, &next);
  for (bool more = true; more && !sweeper->worker->failed;) {
    tally_strip strip = {next, least(strips->end - next.at[strips->dimension], strips->step)};
    more = tally_ranges_next(&nest->kept, &next);
    reduce_strip(sweeper, &strip, passes, npasses, &next);
  }
}
